//! The audit log and the counters: the two tables that are pruned.

use std::sync::LazyLock;

use arc0_storage::{AuditEntry, AuditFilter, Counter, Prune};
use rusqlite::{Connection, Result, Row, TransactionBehavior, params, params_from_iter, types::Value};

use crate::{
    columns::{self, micros, unreadable},
    file::{empty_log, flush_commits},
};

const COLUMNS: &str = "project, id, at, event, outcome, call_id, user_id, agent, action, connection, detail";

/// Parts of a WHERE clause, each with one parameter.
#[derive(Default)]
struct Conditions(Vec<String>, Vec<Value>);

pub(crate) fn append(connection: &Connection, entry: &AuditEntry) -> Result<()> {
    let AuditEntry { id, at, project, event, outcome, call_id, user, agent, action, connection: used, detail } = entry;
    static SQL: LazyLock<String> = LazyLock::new(|| {
        format!("INSERT INTO arc0_audit ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING")
    });
    let values = params![
        project,
        id,
        micros(*at),
        event,
        outcome,
        call_id,
        user,
        agent,
        action,
        used,
        serde_json::to_string(detail).map_err(unreadable)?
    ];
    connection.prepare_cached(&SQL)?.execute(values).map(drop)
}

pub(crate) fn read(
    connection: &Connection,
    project: &str,
    filter: &AuditFilter,
    limit: usize,
) -> Result<Vec<AuditEntry>> {
    let mut conditions = Conditions::default().and("project =", Some(project.to_owned()));
    for (column, value) in filter.exact_columns() {
        conditions = conditions.and(&format!("{column} ="), Some(value.to_owned()));
    }
    let Conditions(parts, values) = conditions
        .and("at >=", filter.since.map(micros))
        .and("at <", filter.until.map(micros))
        .and("id <", filter.before_id.clone())
        .and("id >", filter.after_id.clone());
    let sql = format!("SELECT {COLUMNS} FROM arc0_audit WHERE {} ORDER BY id DESC LIMIT ?", parts.join(" AND "));
    connection.prepare_cached(&sql)?.query_map(with_limit(values, limit), from_row)?.collect()
}

/// In one transaction that is not flushed: counters need not be durable, and in WAL mode that harms nothing else.
pub(crate) fn count(connection: &mut Connection, additions: &[(Counter, u32)]) -> Result<Vec<u64>> {
    const ADD: &str = "INSERT INTO arc0_counters VALUES (?, ?, ?, ?) \
        ON CONFLICT (project, name) DO UPDATE SET total = total + excluded.total";
    // `RETURNING` would make a temporary table each time, which costs more than this.
    const TOTAL: &str = "SELECT total FROM arc0_counters WHERE project = ? AND name = ?";
    flush_commits(connection, false)?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let totals = {
        let (mut add, mut total) = (transaction.prepare_cached(ADD)?, transaction.prepare_cached(TOTAL)?);
        let count = |(counter, amount): &(Counter, u32)| {
            add.execute(params![counter.project, counter.name, amount, micros(counter.expires_at)])?;
            total.query_row([&counter.project, &counter.name], |row| row.get(0).map(i64::unsigned_abs))
        };
        additions.iter().map(count).collect::<Result<_>>()?
    };
    transaction.commit().map(|()| totals)
}

pub(crate) fn prune(connection: &Connection, prune: &Prune, limit: usize) -> Result<usize> {
    flush_commits(connection, true)?;
    let all = Conditions::default();
    let (table, Conditions(parts, values)) = match prune {
        Prune::CountersExpiredBy(now) => ("arc0_counters", all.and("expires_at <=", Some(micros(*now)))),
        Prune::AuditBefore(time) => ("arc0_audit", all.and("at <", Some(micros(*time)))),
        Prune::AuditOf { project, user } => {
            ("arc0_audit", all.and("project =", Some(project.clone())).and("user_id =", user.clone()))
        }
    };
    let sql =
        format!("DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE {} LIMIT ?)", parts.join(" AND "));
    let pruned = connection.prepare_cached(&sql)?.execute(with_limit(values, limit))?;
    if matches!(prune, Prune::AuditOf { .. }) && pruned < limit {
        // The log still holds pages as they were before. If a slow reader is in the way, later writes cover them.
        empty_log(connection)?;
    }
    Ok(pruned)
}

impl Conditions {
    fn and(mut self, test: &str, value: Option<impl Into<Value>>) -> Self {
        if let Some(value) = value {
            self.0.push(format!("{test} ?"));
            self.1.push(value.into());
        }
        self
    }
}

fn with_limit(values: Vec<Value>, limit: usize) -> impl rusqlite::Params {
    params_from_iter(values.into_iter().chain([columns::limit(limit).into()]))
}

fn from_row(row: &Row<'_>) -> Result<AuditEntry> {
    Ok(AuditEntry {
        project: row.get(0)?,
        id: row.get(1)?,
        at: columns::time(row.get(2)?)?,
        event: row.get(3)?,
        outcome: row.get(4)?,
        call_id: row.get(5)?,
        user: row.get(6)?,
        agent: row.get(7)?,
        action: row.get(8)?,
        connection: row.get(9)?,
        detail: serde_json::from_str(&row.get::<_, String>(10)?).map_err(unreadable)?,
    })
}
