//! arc0's [`Storage`] in one SQLite file. Several processes on one machine can share it.
//!
//! ```no_run
//! # async fn example() -> Result<(), arc0_storage_sqlite::Error> {
//! let storage = arc0_storage_sqlite::SqliteStorage::open("arc0.db").await?;
//! # Ok(()) }
//! ```
//!
//! Enable the `bundled` feature to compile SQLite in. Otherwise the system's is used, and it must be
//! 3.35 or later.

mod audit;
mod columns;
mod file;
mod gather;
mod records;
mod threads;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use arc0_storage::{
    AuditEntry, AuditFilter, Commit, CommitError, Counter, OffsetDateTime, Prune, Query, Record, Storage, StorageError,
    async_trait,
};
use rusqlite::{Connection, TransactionBehavior};

use crate::{gather::Gatherer, threads::Threads};

const READERS: usize = 2;

type ReadOutcome = rusqlite::Result<Vec<Vec<Record>>>;

/// A store in a SQLite file. It is cheap to clone, and closes the file when the last clone is dropped.
/// If no other process has it open, that one file then holds everything.
#[derive(Clone, Debug)]
pub struct SqliteStorage {
    path: Arc<Path>,
    writer: Threads,
    readers: Threads,
    /// A search of the audit log can be slow, and calls must not queue behind it.
    audit_reader: Threads,
    reads: Arc<Gatherer<Vec<Query>, ReadOutcome>>,
    counts: Arc<Gatherer<(Counter, u32), u64>>,
}

/// Why the store could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file can't be made, read or used as a database.
    #[error("{} can't be opened as arc0's database: {cause}", path.display())]
    Open {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: String,
    },
    /// A later release of arc0 has migrated the file.
    #[error("the file's arc0 schema is at version {found}, but this release knows only up to {known}. Upgrade arc0")]
    SchemaTooNew {
        /// The file's version.
        found: u32,
        /// This release's.
        known: u32,
    },
}

impl SqliteStorage {
    /// Opens the file and migrates it. A new file is readable by its owner alone. It must be on a
    /// local disk, because WAL mode doesn't work over a network file system.
    pub async fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref().to_owned();
        let own = path.clone();
        let opening = tokio::task::spawn_blocking(move || {
            let start = |connections| Threads::start(connections).map_err(|error| file::cannot_open(&own, error));
            let writer = start(vec![file::open_and_migrate(&own)?])?;
            let reading = |count: usize| start((0..count).map(|_| file::connect(&own)).collect::<Result<_, _>>()?);
            let readers = reading(READERS)?;
            Ok(Self {
                path: std::path::absolute(&own).map_err(|error| file::cannot_open(&own, error))?.into(),
                reads: Gatherer::new(readers.clone(), records::read_all),
                counts: Gatherer::new(writer.clone(), audit::count),
                readers,
                writer,
                audit_reader: reading(1)?,
            })
        });
        opening.await.map_err(|error| file::cannot_open(&path, error))?
    }

    /// Moves every commit so far from SQLite's log into the file itself. Call it before
    /// [`std::process::exit`], which closes nothing. It fails if a reader is in the way for about eight seconds, and
    /// the commits then stay safely in the log.
    pub async fn checkpoint(&self) -> Result<(), StorageError> {
        if self.writer.run(|connection| file::checkpoint(connection)).await? {
            return Ok(());
        }
        Err(StorageError::new("another program is in the middle of reading or writing it"))
    }

    /// Writes a consistent copy of the database to a new file, while this and other processes go on writing.
    /// The copy is one file, which only its owner can read. A file that has content is never overwritten.
    pub async fn backup(&self, to: impl AsRef<Path>) -> Result<(), StorageError> {
        let (from, to) = (self.path.clone(), to.as_ref().to_owned());
        let copying = tokio::task::spawn_blocking(move || file::copy(&from, &to));
        copying.await.map_err(StorageError::new)?.map_err(StorageError::new)
    }
}

#[async_trait]
impl Storage for SqliteStorage {
    async fn read(&self, queries: &[Query]) -> Result<Vec<Vec<Record>>, StorageError> {
        self.reads.submit(queries.to_vec()).await?.map_err(StorageError::new)
    }

    async fn commit(&self, commit: &Commit) -> Result<(), CommitError> {
        let commit = commit.clone();
        self.writer.run(move |connection| Ok(apply(connection, &commit))).await.map_err(CommitError::Unknown)?
    }

    async fn scan(&self, kind: &str, after: Option<(&str, &str)>, limit: usize) -> Result<Vec<Record>, StorageError> {
        let (kind, after) = (kind.to_owned(), after.map(|(project, id)| (project.to_owned(), id.to_owned())));
        self.readers.run(move |connection| records::scan(connection, &kind, after, limit)).await
    }

    async fn due(&self, kind: &str, now: OffsetDateTime, limit: usize) -> Result<Vec<Record>, StorageError> {
        let kind = kind.to_owned();
        self.readers.run(move |connection| records::due(connection, &kind, now, limit)).await
    }

    async fn audit(&self, project: &str, filter: &AuditFilter, limit: usize) -> Result<Vec<AuditEntry>, StorageError> {
        let (project, filter) = (project.to_owned(), filter.clone());
        self.audit_reader.run(move |connection| audit::read(connection, &project, &filter, limit)).await
    }

    async fn count(&self, counter: &Counter, amount: u32) -> Result<u64, StorageError> {
        self.counts.submit((counter.clone(), amount)).await
    }

    async fn prune(&self, prune: &Prune, limit: usize) -> Result<usize, StorageError> {
        let prune = prune.clone();
        self.writer.run(move |connection| audit::prune(connection, &prune, limit)).await
    }
}

fn apply(connection: &mut Connection, commit: &Commit) -> Result<(), CommitError> {
    let failed = |error| CommitError::Failed(StorageError::new(error));
    file::flush_commits(connection, true).map_err(failed)?;
    // The write lock is taken first: a transaction that began as a read can't wait for it.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(failed)?;
    for write in &commit.writes {
        if !records::apply(&transaction, write).map_err(failed)? {
            return Err(CommitError::Conflict);
        }
    }
    commit.audit.iter().try_for_each(|entry| audit::append(&transaction, entry)).map_err(failed)?;
    transaction.commit().map_err(|error| CommitError::Unknown(StorageError::new(error)))
}
