//! The audit log and the counters: the two tables that are pruned.

use arc0_storage::{AuditEntry, AuditFilter, Counter, Prune, StorageError};
use tokio_postgres::{Row, types::Type};

use crate::{failed, schema::SchemaName, statement::Statement};

const TEXT_COLUMNS: &str = "project, id, event, outcome, call_id, user_id, agent, action, connection";

/// One statement however many entries there are, with an array for each column.
pub(crate) fn append<'a>(schema: &SchemaName, entries: &'a [AuditEntry]) -> Statement<'a> {
    let columns: [fn(&AuditEntry) -> Option<&String>; 9] = [
        |entry| Some(&entry.project),
        |entry| Some(&entry.id),
        |entry| Some(&entry.event),
        |entry| Some(&entry.outcome),
        |entry| entry.call_id.as_ref(),
        |entry| entry.user.as_ref(),
        |entry| entry.agent.as_ref(),
        |entry| entry.action.as_ref(),
        |entry| entry.connection.as_ref(),
    ];
    let mut statement = Statement::default();
    let texts = columns
        .map(|column| statement.bind(entries.iter().map(column).collect::<Vec<_>>(), Type::TEXT_ARRAY))
        .join(", ");
    let times = statement.bind(entries.iter().map(|entry| entry.at).collect::<Vec<_>>(), Type::TIMESTAMPTZ_ARRAY);
    let details = entries.iter().map(|entry| serde_json::to_string(&entry.detail).unwrap_or_default());
    let details = statement.bind(details.collect::<Vec<_>>(), Type::TEXT_ARRAY);
    statement.sql(format!("SELECT {schema}.arc0_append({texts}, {times}, {details}::json[])"))
}

pub(crate) fn read<'a>(schema: &SchemaName, project: &'a str, filter: &'a AuditFilter, limit: usize) -> Statement<'a> {
    let mut statement = Statement::default();
    let mut conditions = vec![format!("project = {}", statement.text(project))];
    conditions.extend(filter.exact_columns().map(|(column, value)| format!("{column} = {}", statement.text(value))));
    conditions.extend(filter.since.map(|since| format!("at >= {}", statement.time(since))));
    conditions.extend(filter.until.map(|until| format!("at < {}", statement.time(until))));
    conditions.extend(filter.before_id.as_ref().map(|id| format!("id < {}", statement.text(id))));
    conditions.extend(filter.after_id.as_ref().map(|id| format!("id > {}", statement.text(id))));
    let (conditions, limit) = (conditions.join(" AND "), statement.limit(limit));
    statement.sql(format!("SELECT {TEXT_COLUMNS}, at, detail::text FROM {schema}.arc0_audit WHERE {conditions} ORDER BY id DESC LIMIT {limit}"))
}

pub(crate) fn from_row(row: &Row) -> Result<AuditEntry, StorageError> {
    let text = |column: usize| row.try_get::<_, String>(column).map_err(failed);
    let optional = |column: usize| row.try_get::<_, Option<String>>(column).map_err(failed);
    Ok(AuditEntry {
        project: text(0)?,
        id: text(1)?,
        event: text(2)?,
        outcome: text(3)?,
        call_id: optional(4)?,
        user: optional(5)?,
        agent: optional(6)?,
        action: optional(7)?,
        connection: optional(8)?,
        at: row.try_get(9).map_err(failed)?,
        detail: serde_json::from_str(&text(10)?).map_err(StorageError::new)?,
    })
}

/// Returns the project, name and total of each. They must be distinct, and in order so that two can't deadlock.
pub(crate) fn count<'a>(schema: &SchemaName, additions: &[(&'a Counter, i64)]) -> Statement<'a> {
    let (mut statement, counters) = (Statement::default(), additions.iter().map(|(counter, _)| *counter));
    let columns = [
        statement.bind(counters.clone().map(|counter| &counter.project).collect::<Vec<_>>(), Type::TEXT_ARRAY),
        statement.bind(counters.clone().map(|counter| &counter.name).collect::<Vec<_>>(), Type::TEXT_ARRAY),
        statement.bind(additions.iter().map(|(_, amount)| *amount).collect::<Vec<_>>(), Type::INT8_ARRAY),
        statement.bind(counters.map(|counter| counter.expires_at).collect::<Vec<_>>(), Type::TIMESTAMPTZ_ARRAY),
    ];
    statement.sql(format!("SELECT project, name, total FROM {schema}.arc0_count({})", columns.join(", ")))
}

/// Rows that another replica is pruning are left to it.
pub(crate) fn prune<'a>(schema: &SchemaName, prune: &'a Prune, limit: usize) -> Statement<'a> {
    let mut statement = Statement::default();
    let (table, condition) = match prune {
        Prune::CountersExpiredBy(now) => ("counters", format!("expires_at <= {}", statement.time(*now))),
        Prune::AuditBefore(time) => ("audit", format!("at < {} ORDER BY at", statement.time(*time))),
        Prune::AuditOf { project, user } => {
            let user = user.as_ref().map(|user| format!("AND user_id = {}", statement.text(user))).unwrap_or_default();
            ("audit", format!("project = {} {user} ORDER BY id", statement.text(project)))
        }
    };
    let (table, limit) = (format!("{schema}.arc0_{table}"), statement.limit(limit));
    statement.sql(format!(
        "WITH gone AS (DELETE FROM {table} WHERE ctid = ANY (ARRAY(\
             SELECT ctid FROM {table} WHERE {condition} LIMIT {limit} FOR UPDATE SKIP LOCKED)) RETURNING 1) \
         SELECT count(*) FROM gone"
    ))
}
