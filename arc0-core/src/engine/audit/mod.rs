//! Making and reading audit entries.

mod batch;

use std::sync::atomic::{AtomicU32, Ordering};

use serde::Serialize;
use serde_json::{Map, json};

pub(crate) use self::batch::Batcher;
use super::{Engine, ask};
use crate::{
    connection::Connection,
    types::{
        audit::{AuditEntry, AuditFilter},
        error::Result,
        ids::{AgentName, ProjectId, UserId},
        keyword::keyword_enum,
        text::one_line,
    },
};

const MAX_PAGE: usize = 1_000;

keyword_enum! {
    pub(crate) enum Outcome {
        Started = "started",
        Ok = "ok",
        Refused = "refused",
        Held = "held",
        Failed = "failed",
        Unknown = "unknown",
    }
}

/// The agent's call that caused a change. Empty when the host, a person or the worker did.
#[derive(Clone, Debug)]
pub(crate) struct Cause {
    pub(crate) agent: Option<AgentName>,
    pub(crate) call_id: Option<String>,
}

impl Cause {
    pub(crate) const NONE: &Self = &Self { agent: None, call_id: None };
}

/// An audit entry in the making.
pub(crate) struct Note(AuditEntry);

impl Engine {
    pub(crate) fn note(&self, project: &str, event: &str) -> Note {
        // Keeps entries of one microsecond in order. The random part keeps replicas apart.
        static SEQUENCE: AtomicU32 = AtomicU32::new(0);
        let at = self.now();
        Note(AuditEntry {
            id: format!(
                "{}{:08x}{:08x}",
                id_prefix(at),
                SEQUENCE.fetch_add(1, Ordering::Relaxed),
                rand::random::<u32>()
            ),
            at,
            project: project.into(),
            event: event.into(),
            outcome: Outcome::Ok.as_str().into(),
            call_id: None,
            user: None,
            agent: None,
            action: None,
            connection: None,
            detail: Map::new(),
        })
    }

    /// Writes an entry that goes with no other change.
    pub(crate) async fn log(&self, Note(entry): Note) -> Result<()> {
        // It may wait for the batch before its own.
        ask("storage", 2 * self.limits.backend_timeout, self.audit.write(entry, &self.tasks)).await
    }

    pub(crate) async fn read_audit(
        &self,
        project: &ProjectId,
        filter: &AuditFilter,
        limit: usize,
    ) -> Result<Vec<AuditEntry>> {
        if filter
            .exact_columns()
            .map(|(_, value)| value)
            .chain(filter.before_id.as_deref())
            .chain(filter.after_id.as_deref())
            .any(|value| value.contains('\0'))
        {
            return Ok(Vec::new());
        }
        // Ids start with their time, so a store can seek by id where it would have had to scan.
        let filter = &AuditFilter {
            before_id: filter.before_id.clone().into_iter().chain(filter.until.map(id_prefix)).min(),
            after_id: filter.after_id.clone().max(filter.since.map(id_prefix)),
            ..filter.clone()
        };
        self.store.run(|storage| storage.audit(project.as_str(), filter, limit.min(MAX_PAGE))).await
    }
}

impl Note {
    pub(crate) fn outcome(mut self, outcome: Outcome) -> Self {
        self.0.outcome = outcome.as_str().into();
        self
    }

    pub(crate) fn user<'a>(mut self, user: impl Into<Option<&'a UserId>>) -> Self {
        self.0.user = user.into().map(ToString::to_string);
        self
    }

    pub(crate) fn cause(mut self, cause: &Cause) -> Self {
        self.0.agent = cause.agent.as_ref().map(ToString::to_string);
        self.0.call_id = cause.call_id.clone();
        self
    }

    /// An agent may have made the name up, so it is cleaned.
    pub(crate) fn action(mut self, action: Option<&str>) -> Self {
        self.0.action = action.map(|action| one_line(action, 200));
        self
    }

    pub(crate) fn connection_id(mut self, id: Option<&impl ToString>) -> Self {
        self.0.connection = id.map(ToString::to_string);
        self
    }

    pub(crate) fn connection(mut self, connection: &Connection) -> Self {
        self.0.user = connection.owner.user().map(ToString::to_string);
        self.connection_id(Some(&connection.id)).detail("app", &connection.app)
    }

    /// Left out if it is null.
    pub(crate) fn detail(mut self, name: &str, value: impl Serialize) -> Self {
        self.0.detail.extend(Some(json!(value)).filter(|value| !value.is_null()).map(|value| (name.to_owned(), value)));
        self
    }
}

impl From<Note> for AuditEntry {
    fn from(Note(entry): Note) -> Self {
        entry
    }
}

fn id_prefix(at: time::OffsetDateTime) -> String {
    format!("{:014x}", (at.unix_timestamp_nanos() / 1_000).clamp(0, (1 << 56) - 1))
}
