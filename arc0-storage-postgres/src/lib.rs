//! arc0's [`Storage`] on PostgreSQL, for any number of replicas.
//!
//! ```no_run
//! # async fn example() -> Result<(), arc0_storage_postgres::Error> {
//! use arc0_storage_postgres::PostgresStorage;
//!
//! let storage = PostgresStorage::connect("postgres://app@db.example.com/app?sslmode=verify-full").await?;
//! # Ok(()) }
//! ```
//!
//! It keeps no session state and prepares no statement, so it works behind PgBouncer in transaction
//! mode.

mod audit;
mod commit;
mod database_url;
mod gather;
mod options;
mod records;
mod schema;
mod session;
mod statement;
mod tls;

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use arc0_storage::{
    AuditEntry, AuditFilter, Commit, CommitError, Counter, OffsetDateTime, Prune, Query, Record, Storage, StorageError,
    async_trait,
};
pub use deadpool_postgres;
use tokio_postgres::Row;

#[cfg(fuzzing)]
pub use crate::database_url::fuzz;
pub use crate::options::Options;
use crate::{
    gather::Gatherer,
    schema::SchemaName,
    session::{SessionPool, describe},
    statement::Statement,
};

/// A larger read has a statement of its own.
const MAX_SHARED_QUERIES: usize = 8;

/// A store in PostgreSQL. It is cheap to clone.
#[derive(Clone)]
pub struct PostgresStorage {
    sessions: SessionPool,
    schema: SchemaName,
    reads: Arc<Gatherer<Vec<Query>, Vec<Vec<Record>>>>,
    counts: Arc<Gatherer<(Counter, u32), u64>>,
}

/// Why the store could not be opened. It never holds the password.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The URL or an option is not valid.
    #[error("{0}")]
    Config(String),
    /// The database could not be reached, or refused.
    #[error("PostgreSQL: {0}")]
    Database(String),
    /// A later release of arc0 has migrated the schema.
    #[error(
        "the database's arc0 schema is at version {found}, but this release knows only up to {known}. Upgrade arc0"
    )]
    SchemaTooNew {
        /// The database's version.
        found: u32,
        /// This release's.
        known: u32,
    },
    /// Migrations are needed, and were turned off.
    #[error("the database's arc0 schema is at version {found}, but this release needs {needed}. Run its migrations")]
    SchemaTooOld {
        /// The database's version, or 0 if it has no arc0 tables.
        found: u32,
        /// This release's.
        needed: u32,
    },
}

impl PostgresStorage {
    /// Connects with the default [`Options`]: the schema `arc0`, migrated if need be.
    pub async fn connect(url: &str) -> Result<Self, Error> {
        Options::new().connect(url).await
    }

    async fn rows(&self, statement: Statement<'_>) -> Result<Vec<Row>, StorageError> {
        let session = self.sessions.start().await.map_err(StorageError::new)?;
        let rows = statement.rows(&session).await.map_err(failed)?;
        session.finish();
        Ok(rows)
    }

    async fn records(&self, statement: Statement<'_>) -> Result<Vec<Record>, StorageError> {
        self.rows(statement).await?.iter().map(records::from_row).collect::<Result<_, _>>().map_err(failed)
    }

    /// A query that several have in common, such as for their project's settings, is asked once.
    async fn read_all(self, reads: Vec<Vec<Query>>) -> Result<Vec<Vec<Vec<Record>>>, StorageError> {
        let (mut places, mut distinct) = (HashMap::new(), Vec::new());
        for query in reads.iter().flatten() {
            places.entry(query).or_insert_with(|| (distinct.len(), distinct.push(query)).0);
        }
        let answers = records::answers(distinct.len(), &self.rows(records::read(&self.schema, &distinct)).await?)
            .map_err(failed)?;
        let answer =
            |query: &Query| places.get(query).and_then(|place| answers.get(*place)).cloned().unwrap_or_default();
        Ok(reads.iter().map(|read| read.iter().map(answer).collect()).collect())
    }

    /// Each gets the total that it would have had alone, in their order.
    async fn count_all(self, additions: Vec<(Counter, u32)>) -> Result<Vec<u64>, StorageError> {
        let mut sums: BTreeMap<(&str, &str), (&Counter, i64)> = BTreeMap::new();
        for (counter, amount) in &additions {
            sums.entry((&counter.project, &counter.name)).or_insert((counter, 0)).1 += i64::from(*amount);
        }
        let rows = self.rows(audit::count(&self.schema, &sums.values().copied().collect::<Vec<_>>())).await?;
        let mut totals = HashMap::new();
        for row in &rows {
            let name: (&str, &str) = (row.try_get(0).map_err(failed)?, row.try_get(1).map_err(failed)?);
            totals.insert(name, row.try_get::<_, i64>(2).map_err(failed)? - sums.get(&name).map_or(0, |(_, sum)| *sum));
        }
        let each = additions.iter().map(|(counter, amount)| {
            let total = totals.get_mut(&(&*counter.project, &*counter.name))?;
            *total += i64::from(*amount);
            Some(total.unsigned_abs())
        });
        each.collect::<Option<_>>().ok_or_else(|| StorageError::new("no row came back"))
    }

    async fn number(&self, statement: Statement<'_>) -> Result<u64, StorageError> {
        let rows = self.rows(statement).await?;
        let row = rows.first().ok_or_else(|| StorageError::new("no row came back"))?;
        row.try_get(0).map(i64::unsigned_abs).map_err(failed)
    }
}

#[async_trait]
impl Storage for PostgresStorage {
    async fn read(&self, queries: &[Query]) -> Result<Vec<Vec<Record>>, StorageError> {
        if queries.is_empty() {
            return Ok(Vec::new());
        }
        let (own, queries) = (self.clone(), queries.to_vec());
        if queries.len() > MAX_SHARED_QUERIES || queries.iter().any(has_nul) {
            return Ok(own.read_all(vec![queries]).await?.pop().unwrap_or_default());
        }
        self.reads.submit(queries, |reads| own.read_all(reads)).await
    }

    async fn commit(&self, commit: &Commit) -> Result<(), CommitError> {
        let session = self.sessions.start().await.map_err(|error| CommitError::Failed(StorageError::new(error)))?;
        let outcome = commit::apply(&session, &self.schema, commit).await;
        if matches!(outcome, Ok(()) | Err(CommitError::Conflict)) {
            session.finish();
        }
        outcome
    }

    async fn scan(&self, kind: &str, after: Option<(&str, &str)>, limit: usize) -> Result<Vec<Record>, StorageError> {
        self.records(records::scan(&self.schema, kind, after, limit)).await
    }

    async fn due(&self, kind: &str, now: OffsetDateTime, limit: usize) -> Result<Vec<Record>, StorageError> {
        self.records(records::due(&self.schema, kind, now, limit)).await
    }

    async fn audit(&self, project: &str, filter: &AuditFilter, limit: usize) -> Result<Vec<AuditEntry>, StorageError> {
        self.rows(audit::read(&self.schema, project, filter, limit)).await?.iter().map(audit::from_row).collect()
    }

    async fn count(&self, counter: &Counter, amount: u32) -> Result<u64, StorageError> {
        let own = self.clone();
        self.counts.submit((counter.clone(), amount), |additions| own.count_all(additions)).await
    }

    async fn prune(&self, prune: &Prune, limit: usize) -> Result<usize, StorageError> {
        Ok(self.number(audit::prune(&self.schema, prune, limit)).await? as usize)
    }
}

impl std::fmt::Debug for PostgresStorage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PostgresStorage").field("schema", &self.schema).finish_non_exhaustive()
    }
}

/// PostgreSQL refuses such a query, and would refuse the rest of its group with it.
fn has_nul(query: &Query) -> bool {
    match query {
        Query::Get(key) => [&key.project, &key.id].iter().any(|text| text.contains('\0')),
        Query::Lookup { project, lookup, after, .. } => {
            [project, lookup].into_iter().chain(after).any(|text| text.contains('\0'))
        }
    }
}

fn failed(error: tokio_postgres::Error) -> StorageError {
    StorageError::new(describe(&error))
}
