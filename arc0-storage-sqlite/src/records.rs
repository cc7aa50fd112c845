use std::collections::{HashMap, hash_map::Entry};

use arc0_storage::{Expect, OffsetDateTime, Query, Record, RecordKey, Version, Write};
use rusqlite::{Connection, OptionalExtension, Params, Result, Row, Statement, params};

use crate::columns::{self, micros, unreadable};

const IS_KEY: &str = "kind = ?1 AND project = ?2 AND id = ?3";

/// Makes the statement that reads whole records from what follows its `FROM`.
macro_rules! select_from {
    ($($rest:literal),+) => {
        concat!("SELECT kind, project, id, version, lookups, due, body FROM ", $($rest),+)
    };
}

/// Answers the queries of several reads from one snapshot. Each read has its own outcome, so that one damaged record fails
/// no other's. A query that they have in common, such as for their project's settings, is asked once.
pub(crate) fn read_all(connection: &mut Connection, reads: &[Vec<Query>]) -> Result<Vec<crate::ReadOutcome>> {
    let snapshot = connection.transaction()?;
    let mut get = snapshot.prepare_cached(select_from!("arc0_records WHERE kind = ? AND project = ? AND id = ?"))?;
    let mut known: HashMap<&Query, Vec<Record>> = HashMap::new();
    let mut outcomes = Vec::with_capacity(reads.len());
    for read in reads {
        let answers = read.iter().map(|query| match known.entry(query) {
            Entry::Occupied(earlier) => Ok(earlier.get().clone()),
            Entry::Vacant(place) => {
                let records = answer(&snapshot, &mut get, query)?;
                Ok(if reads.len() > 1 { place.insert(records).clone() } else { records })
            }
        });
        outcomes.push(answers.collect());
    }
    Ok(outcomes)
}

fn answer(connection: &Connection, get: &mut Statement<'_>, query: &Query) -> Result<Vec<Record>> {
    match query {
        Query::Get(RecordKey { kind, project, id }) => get.query_map([kind, project, id], from_row)?.collect(),
        Query::Lookup { project, kind, lookup, after, limit } => {
            let sql = select_from!(
                "arc0_lookups CROSS JOIN arc0_records USING (kind, project, id) ",
                "WHERE kind = ? AND project = ? AND lookup = ? AND id >= ? ORDER BY id LIMIT ?"
            );
            select(
                connection,
                sql,
                params![kind, project, lookup, first_after(after.as_deref()), columns::limit(*limit)],
            )
        }
    }
}

/// Returns the least text that comes after an id, which holds no NUL.
fn first_after(id: Option<&str>) -> String {
    id.map(|id| format!("{id}\u{1}")).unwrap_or_default()
}

pub(crate) fn scan(
    connection: &Connection,
    kind: &str,
    after: Option<(String, String)>,
    limit: usize,
) -> Result<Vec<Record>> {
    let (project, id) = after.unzip();
    let sql = select_from!("arc0_records WHERE kind = ? AND (project, id) >= (?, ?) ORDER BY project, id LIMIT ?");
    select(
        connection,
        sql,
        params![kind, project.unwrap_or_default(), first_after(id.as_deref()), columns::limit(limit)],
    )
}

pub(crate) fn due(connection: &Connection, kind: &str, now: OffsetDateTime, limit: usize) -> Result<Vec<Record>> {
    select(
        connection,
        select_from!("arc0_records WHERE kind = ? AND due <= ? ORDER BY due LIMIT ?"),
        params![kind, micros(now), columns::limit(limit)],
    )
}

/// Applies the write, unless its expectation doesn't hold. The caller has the write lock.
pub(crate) fn apply(connection: &Connection, write: &Write) -> Result<bool> {
    let RecordKey { kind, project, id } = write.key();
    let execute = |sql: &str, parameters: &[&dyn rusqlite::ToSql]| connection.prepare_cached(sql)?.execute(parameters);
    let mut current =
        connection.prepare_cached(&format!("SELECT version, lookups FROM arc0_records WHERE {IS_KEY}"))?;
    let found =
        current.query_row([kind, project, id], |row| Ok((Version(row.get(0)?), lookups(row, 1)?))).optional()?;
    let (version, listed) = found.unzip();
    if Expect::from(version) != write.expects() {
        return Ok(false);
    }
    let wanted = match write {
        Write::Check(..) => return Ok(true),
        Write::Delete(..) => {
            execute(&format!("DELETE FROM arc0_records WHERE {IS_KEY}"), params![kind, project, id])?;
            &[]
        }
        Write::Put(Record { version, body, lookups, due, .. }, _) => {
            let values =
                params![kind, project, id, version.0, serde_json::json!(lookups).to_string(), due.map(micros), &**body];
            execute("INSERT OR REPLACE INTO arc0_records VALUES (?, ?, ?, ?, ?, ?, ?)", values)?;
            lookups.as_slice()
        }
    };
    let listed = listed.unwrap_or_default();
    for lookup in listed.iter().filter(|lookup| !wanted.contains(lookup)) {
        execute(
            &format!("DELETE FROM arc0_lookups WHERE {IS_KEY} AND lookup = ?4"),
            params![kind, project, id, lookup],
        )?;
    }
    for lookup in wanted.iter().filter(|lookup| !listed.contains(lookup)) {
        execute("INSERT INTO arc0_lookups VALUES (?, ?, ?, ?)", params![kind, project, lookup, id])?;
    }
    Ok(true)
}

fn select(connection: &Connection, sql: &str, parameters: impl Params) -> Result<Vec<Record>> {
    connection.prepare_cached(sql)?.query_map(parameters, from_row)?.collect()
}

fn from_row(row: &Row<'_>) -> Result<Record> {
    Ok(Record {
        key: RecordKey { kind: row.get(0)?, project: row.get(1)?, id: row.get(2)? },
        version: Version(row.get(3)?),
        lookups: lookups(row, 4)?,
        due: row.get::<_, Option<i64>>(5)?.map(columns::time).transpose()?,
        body: row.get::<_, Vec<u8>>(6)?.into(),
    })
}

fn lookups(row: &Row<'_>, column: usize) -> Result<Vec<String>> {
    serde_json::from_str(&row.get::<_, String>(column)?).map_err(unreadable)
}
