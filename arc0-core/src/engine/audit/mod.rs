//! Making and reading audit entries.

pub(crate) mod actor;
pub(crate) mod changes;
pub(crate) mod people;
pub(crate) mod retention;

use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::Duration,
};

use serde::Serialize;
use serde_json::{Map, json};

use self::actor::Actor;
use super::{
    environment::Environment,
    records::{Store, batch::Batcher, change::Change},
};
use crate::{
    base::{
        error::Result,
        ids::{AgentName, ProjectId, UserId},
        keyword::keyword_enum,
        telemetry,
        text::one_line,
    },
    model::{
        audit::{AuditEntry, AuditFilter},
        connection::Connection,
    },
};

const MAX_PAGE: usize = 1_000;
const READS_AT_ONCE: usize = 8;

keyword_enum! {
    pub(crate) enum Outcome {
        Started = "started",
        Ok = "ok",
        Refused = "refused",
        Held = "held",
        Failed = "failed",
        Unknown = "unknown",
        Denied = "denied",
        Expired = "expired",
        Repeated = "repeated",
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
pub(crate) struct EntryBuilder {
    entry: AuditEntry,
    actor: Actor,
    /// Others whom it names, each with their role.
    people: Vec<(&'static str, UserId)>,
}

/// Writes and reads the audit log.
pub(crate) struct AuditLog {
    pub(in crate::engine) env: Arc<Environment>,
    pub(in crate::engine) store: Arc<Store>,
    pub(in crate::engine) batcher: Arc<Batcher<AuditEntry>>,
    /// The builder's setting. A stored one takes its place.
    pub(in crate::engine) default_retention: Option<Duration>,
}

impl AuditLog {
    pub(in crate::engine) fn batcher(store: Arc<Store>) -> Arc<Batcher<AuditEntry>> {
        Batcher::new(store, |entries| {
            telemetry::audit_batch(entries.len());
            let mut change = Change::across_projects();
            change.audit(entries);
            change
        })
    }

    /// Starts an entry, which names the current [`Actor`].
    pub(crate) fn entry(&self, project: &str, event: &str) -> EntryBuilder {
        // Keeps entries of one microsecond in order. The random part keeps replicas apart.
        static SEQUENCE: AtomicU32 = AtomicU32::new(0);
        let (at, sequence) = (self.env.now(), SEQUENCE.fetch_add(1, Ordering::Relaxed).to_be_bytes());
        let entry = AuditEntry {
            id: hex::encode([&microseconds(at), &sequence[..], &rand::random::<[u8; 4]>()].concat()),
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
        };
        EntryBuilder { entry, actor: Actor::current(), people: Vec::new() }
    }

    /// Writes an entry that goes with no other change.
    pub(crate) async fn write(&self, audit_entry: EntryBuilder) -> Result<()> {
        for entry in audit_entry {
            self.batcher.commit(entry).await?;
        }
        Ok(())
    }

    /// Returns up to `limit` entries with the people that they name, newest first.
    pub(crate) async fn read(
        &self,
        project: &ProjectId,
        filter: &AuditFilter,
        limit: usize,
    ) -> Result<Vec<AuditEntry>> {
        let (mut filter, limit, mut entries) = (filter.clone(), limit.min(MAX_PAGE), Vec::new());
        let mut page_size = limit;
        while entries.len() < limit {
            let page = self.stored_entries(project, &filter, page_size).await?;
            filter.before_id = page.get(page_size - 1).map(|last| last.id.clone());
            entries.extend(page.into_iter().filter(|entry| entry.event != people::PERSON));
            if filter.before_id.is_none() {
                break;
            }
            page_size = (2 * page_size).min(MAX_PAGE);
        }
        entries.truncate(limit);
        self.name_people(project, &mut entries).await?;
        Ok(entries)
    }

    pub(crate) async fn stored_entries(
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

impl EntryBuilder {
    pub(crate) fn outcome(mut self, outcome: Outcome) -> Self {
        self.entry.outcome = outcome.as_str().into();
        self
    }

    pub(crate) fn user<'a>(mut self, user: impl Into<Option<&'a UserId>>) -> Self {
        self.entry.user = user.into().map(|user| user.as_str().into());
        self
    }

    /// Names this actor in place of the current one.
    pub(crate) fn actor(self, actor: Actor) -> Self {
        Self { actor, ..self }
    }

    /// Names another user, in a way that their erasure removes.
    pub(crate) fn person(mut self, role: &'static str, user: &UserId) -> Self {
        self.people.push((role, user.clone()));
        self
    }

    pub(crate) fn cause(mut self, cause: &Cause) -> Self {
        self.entry.agent = cause.agent.as_ref().map(|agent| agent.as_str().into());
        self.entry.call_id = cause.call_id.clone();
        self
    }

    /// An agent may have made the name up, so it is cleaned.
    pub(crate) fn action(mut self, action: Option<&str>) -> Self {
        self.entry.action = action.map(|action| one_line(action, 200));
        self
    }

    pub(crate) fn connection_id(mut self, id: Option<&impl AsRef<str>>) -> Self {
        self.entry.connection = id.map(|id| id.as_ref().into());
        self
    }

    pub(crate) fn connection(mut self, connection: &Connection) -> Self {
        self.entry.user = connection.owner.user().map(ToString::to_string);
        self.connection_id(Some(&connection.id)).detail("app", &connection.app)
    }

    /// Left out if it is null.
    pub(crate) fn detail(mut self, name: &str, value: impl Serialize) -> Self {
        self.entry
            .detail
            .extend(Some(json!(value)).filter(|value| !value.is_null()).map(|value| (name.to_owned(), value)));
        self
    }
}

/// Gives the entries to store.
impl IntoIterator for EntryBuilder {
    type Item = AuditEntry;
    type IntoIter = std::vec::IntoIter<AuditEntry>;

    fn into_iter(mut self) -> Self::IntoIter {
        let Actor { user, through } = std::mem::take(&mut self.actor);
        self.people.extend(user.map(|user| (people::BY, user)));
        let Self { entry, people, .. } = self.detail("through", through);
        people::with_people(entry, people).into_iter()
    }
}

fn id_prefix(at: time::OffsetDateTime) -> String {
    hex::encode(microseconds(at))
}

/// Returns the time since 1970 as the bytes that start an entry's id.
fn microseconds(at: time::OffsetDateTime) -> [u8; 7] {
    let count = at.unix_timestamp().saturating_mul(1_000_000).saturating_add(at.microsecond().into());
    let [_, bytes @ ..] = count.clamp(0, (1 << 56) - 1).to_be_bytes();
    bytes
}

#[cfg(test)]
mod tests {
    use crate::{engine::fixture::Fixture, model::audit::AuditFilter};

    #[tokio::test]
    async fn entries_are_read_newest_first_and_only_in_their_project() {
        let fixture = Fixture::new().await;
        for (project, event) in [("acme", "first"), ("other", "foreign"), ("acme", "second")] {
            fixture.advance(1);
            fixture.audit.write(fixture.audit.entry(project, event)).await.unwrap();
        }
        let read = fixture.audit.read(&fixture.project, &AuditFilter::default(), 10).await.unwrap();
        assert_eq!(read.iter().map(|entry| entry.event.as_str()).collect::<Vec<_>>(), ["second", "first"]);
    }
}
