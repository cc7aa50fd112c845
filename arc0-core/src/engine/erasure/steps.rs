//! An erasure's steps. Each does a bounded amount, and is harmless to repeat.

use std::{sync::Arc, time::Duration};

use futures_util::future::try_join_all;

use super::{ErasureStage, Job};
use crate::{
    connection::{Connection, Move, Owner, ProviderRevocation, State},
    engine::{
        Engine,
        audit::Cause,
        store::{Change, LATEST_COMMIT, Stored, kind},
    },
    storage::{Prune, Query, Record, Write},
    types::{
        error::{ErrorCode, Result},
        ids::ProjectId,
    },
};

const PAGE: usize = 100;
/// All are tried at once, so a step lasts no longer than one provider's timeout.
const CONNECTIONS_PER_STEP: usize = 16;
const AUDIT_PAGE: usize = 5_000;
const PROVIDER_WAIT: Duration = Duration::from_secs(10);
const EVENT_WAIT: Duration = Duration::from_secs(60);
/// How long a connection that can't be read is kept, in case a later release that can comes back.
const UNREADABLE_WAIT: Duration = Duration::from_secs(86_400);

impl Engine {
    pub(in crate::engine) async fn erasure_step(
        self: &Arc<Self>,
        project: &ProjectId,
        stored: Stored<Job>,
    ) -> Result<()> {
        let mut job = stored.value.clone();
        let mut change = Change::new(project.as_str());
        match job.progress.stage {
            ErasureStage::Revoking => self.revoke_page(project, &mut job, &mut change).await?,
            _ if self.delete_page(project, &job, &mut change).await? => {}
            ErasureStage::Deleting => {
                job.progress.stage = ErasureStage::Deleted;
                job.next_step = self.after(self.longest_call() + LATEST_COMMIT);
            }
            // The host is still to hear of the revocations. Delivery deletes each event, or gives it up.
            ErasureStage::Deleted if !self.page_to_erase(project, &job, kind::EVENT, None).await?.is_empty() => {
                job.next_step = self.after(EVENT_WAIT)
            }
            ErasureStage::Deleted => {
                change.delete(&stored);
                if job.user.is_some() {
                    change.audit(self.note(project.as_str(), "user.erased"));
                }
                return self.store.commit(change).await;
            }
        }
        change.put(&job, stored.version)?;
        self.store.commit(change).await
    }

    /// Deletes connections only once they are revoked: their credential is needed until then.
    async fn revoke_page(self: &Arc<Self>, project: &ProjectId, job: &mut Job, change: &mut Change<'_>) -> Result<()> {
        let mut page = self.page_to_erase(project, job, kind::CONNECTION, job.after.as_deref()).await?;
        page.truncate(CONNECTIONS_PER_STEP);
        job.after = page.last().filter(|_| page.len() == CONNECTIONS_PER_STEP).map(|record| record.key.id.clone());
        let settled = try_join_all(page.iter().map(|record| self.revoke_now(project, record))).await?;
        for (record, connection) in page.into_iter().zip(settled) {
            match connection.as_ref().map(|connection| (connection, &connection.state)) {
                None if self.now() >= job.began_at + UNREADABLE_WAIT => {
                    tracing::error!(
                        connection = record.key.id,
                        "an unreadable connection is erased without being revoked"
                    );
                    change.write(Write::Delete(record.key, record.version));
                }
                Some((connection, State::Revoked { provider, .. })) => {
                    job.progress
                        .unconfirmed_apps
                        .extend((*provider != ProviderRevocation::Confirmed).then(|| connection.app.clone()));
                    change.delete(connection);
                }
                _ => job.waiting = true,
            }
        }
        if job.after.is_none() {
            match std::mem::take(&mut job.waiting) {
                true => job.next_step = self.after(PROVIDER_WAIT),
                false => job.progress.stage = ErasureStage::Deleting,
            }
        }
        Ok(())
    }

    /// The connection after it is blocked and, if that is due, its provider has been tried once.
    async fn revoke_now(self: &Arc<Self>, project: &ProjectId, record: &Record) -> Result<Option<Stored<Connection>>> {
        let Ok(connection) = Stored::<Connection>::decode(record) else { return Ok(None) };
        let read = || self.store.get::<Connection>(project.as_str(), &record.key.id);
        let attempt = async {
            self.advance(project, &connection.id, Move::Revoke, Cause::NONE).await?;
            match read().await? {
                Some(due) if matches!(due.state, State::Revoking { next_attempt, .. } if next_attempt <= self.now()) => {
                    self.clean_up(project, due).await
                }
                _ => Ok(()),
            }
        };
        match attempt.await {
            Err(error) if !matches!(error.code(), ErrorCode::RevisionConflict | ErrorCode::NotFound) => Err(error),
            _ => read().await,
        }
    }

    /// Whether there was anything left to delete.
    async fn delete_page(&self, project: &ProjectId, job: &Job, change: &mut Change<'_>) -> Result<bool> {
        // By the last stage, any replica that listens has had time to take the events.
        let events = (self.sinks.is_empty() && job.progress.stage == ErasureStage::Deleted).then_some(&kind::EVENT);
        let mut found = false;
        for kind in kind::ERASED.iter().chain(events) {
            for record in self.page_to_erase(project, job, kind, None).await? {
                change.write(Write::Delete(record.key, record.version));
                found = true;
            }
        }
        if let Some(user) = &job.user {
            found |= self.end_shares_with(project, user, change).await?;
        }
        let entries = Prune::AuditOf { project: project.to_string(), user: job.user.as_ref().map(ToString::to_string) };
        Ok(self.store.run(|storage| storage.prune(&entries, AUDIT_PAGE)).await? > 0 || found)
    }

    async fn page_to_erase(
        &self,
        project: &ProjectId,
        job: &Job,
        kind: &str,
        after: Option<&str>,
    ) -> Result<Vec<Record>> {
        let Some(user) = &job.user else {
            let from = (project.as_str(), after.unwrap_or_default());
            let mut page = self.store.run(|storage| storage.scan(kind, Some(from), PAGE)).await?;
            page.retain(|record| record.key.project == project.as_str());
            return Ok(page);
        };
        let lookup = Owner::User(user.clone()).key();
        let query = Query::Lookup {
            project: project.to_string(),
            kind: kind.into(),
            lookup,
            after: after.map(Into::into),
            limit: PAGE,
        };
        self.store.read([query]).await.map(|[page]| page)
    }
}
