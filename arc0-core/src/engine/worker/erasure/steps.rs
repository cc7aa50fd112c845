//! An erasure's steps. Each does a bounded amount, and is harmless to repeat.

use std::time::Duration;

use futures_util::future::try_join_all;

use super::{ErasureJob, ErasureStage, Erasures};
use crate::{
    base::{
        error::{ErrorCode, Result},
        ids::ProjectId,
    },
    engine::{
        audit::Cause,
        files::FileRecord,
        job::Job,
        records::{
            LATEST_COMMIT,
            change::Change,
            entity::{DEPLOYMENT, Stored},
            erasure_block::owner_lookup,
            kind::OnErasure,
            kinds,
            kinds_in_use::KindInUse,
        },
    },
    model::connection::{Connection, ConnectionState, ConnectionTransition, Owner, ProviderRevocation},
    storage::{Prune, Query, Record, Write},
};

const PAGE: usize = 100;
/// All are tried at once, so a step lasts no longer than one provider's timeout.
const CONNECTIONS_PER_STEP: usize = 16;
const FILES_PER_STEP: usize = 20;
const AUDIT_PAGE: usize = 5_000;
const PROVIDER_WAIT: Duration = Duration::from_secs(10);
const EVENT_WAIT: Duration = Duration::from_secs(60);
/// How long a connection that can't be read is kept, in case a later release that can comes back.
const UNREADABLE_WAIT: Duration = Duration::from_secs(86_400);

impl Erasures {
    pub(crate) async fn erasure_step(&self, project: &ProjectId, stored: Stored<ErasureJob>) -> Result<()> {
        let mut job = stored.value.clone();
        let mut change = Change::new(project.as_str());
        match job.progress.stage {
            ErasureStage::Revoking => self.revoke_page(project, &mut job, &mut change).await?,
            // Each user's erasure ends with an audit entry, which the project's must then delete.
            ErasureStage::Deleted if self.waits_for_users_erasures(project, &job).await? => {
                job.next_step = self.env.after(EVENT_WAIT);
            }
            _ if self.delete_page(project, &job, &mut change).await? => {}
            ErasureStage::Deleting if self.waits_for_another_release(project, &job).await? => {
                job.next_step = self.env.after(EVENT_WAIT);
            }
            ErasureStage::Deleting => {
                job.progress.stage = ErasureStage::Deleted;
                job.next_step = self.env.after(self.env.longest_call() + LATEST_COMMIT);
            }
            // The host is still to hear of the revocations. Delivery deletes each event, or gives it up.
            ErasureStage::Deleted if !self.page_to_erase(project, &job, kinds::EVENT.name, None).await?.is_empty() => {
                job.next_step = self.env.after(EVENT_WAIT)
            }
            ErasureStage::Deleted if self.waits_for_another_release(project, &job).await? => {
                job.next_step = self.env.after(EVENT_WAIT);
            }
            ErasureStage::Deleted => {
                change.delete(&stored);
                if job.user.is_some() {
                    change.audit(self.audit.entry(project.as_str(), "user.erased"));
                }
                return self.store.commit(change).await;
            }
        }
        change.put(&job, stored.original)?;
        self.store.commit(change).await
    }

    /// Deletes connections only once they are revoked: their credential is needed until then.
    async fn revoke_page(&self, project: &ProjectId, job: &mut ErasureJob, change: &mut Change<'_>) -> Result<()> {
        let mut page = self.page_to_erase(project, job, kinds::CONNECTION.name, job.after.as_deref()).await?;
        page.truncate(CONNECTIONS_PER_STEP);
        job.after = page.get(CONNECTIONS_PER_STEP - 1).map(|record| record.key.id.clone());
        let settled = try_join_all(page.iter().map(|record| self.revoke_now(project, record))).await?;
        for (record, connection) in page.into_iter().zip(settled) {
            match connection.as_ref().map(|connection| (connection, &connection.state)) {
                None if self.env.now() >= job.began_at + UNREADABLE_WAIT => {
                    tracing::error!(
                        connection = record.key.id,
                        "an unreadable connection is erased without being revoked"
                    );
                    change.write(Write::Delete(record.key, record.version));
                }
                Some((connection, ConnectionState::Revoked { provider, .. })) => {
                    job.progress
                        .unconfirmed_apps
                        .extend((*provider != ProviderRevocation::Confirmed).then(|| connection.app.clone()));
                    change.delete(connection);
                }
                _ => job.waiting = true,
            }
        }
        if job.after.is_none() {
            if std::mem::take(&mut job.waiting) {
                job.next_step = self.env.after(PROVIDER_WAIT);
            } else {
                job.progress.stage = ErasureStage::Deleting;
            }
        }
        Ok(())
    }

    /// The connection after it is blocked and, if that is due, its provider has been tried once.
    async fn revoke_now(&self, project: &ProjectId, record: &Record) -> Result<Option<Stored<Connection>>> {
        let Ok(connection) = Stored::<Connection>::decode(record) else { return Ok(None) };
        let read = || self.store.get::<Connection>(project.as_str(), &record.key.id);
        let attempt = async {
            self.connections.advance(project, &connection.id, ConnectionTransition::Revoke, Cause::NONE).await?;
            match read().await? {
                Some(due) if matches!(due.state, ConnectionState::Revoking { next_attempt, .. } if next_attempt <= self.env.now()) => {
                    self.credentials.clean_up(project, due).await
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
    async fn delete_page(&self, project: &ProjectId, job: &ErasureJob, change: &mut Change<'_>) -> Result<bool> {
        // By the last stage, any replica that listens has had time to take the events.
        let deletes_events = !self.events.is_served() && job.progress.stage == ErasureStage::Deleted;
        let subscriptions = self.page_to_erase(project, job, kinds::SUBSCRIPTION.name, None).await?;
        let watches = self.page_to_erase(project, job, kinds::WATCH.name, None).await?;
        if !subscriptions.is_empty() || !watches.is_empty() {
            return self.triggers.erase(project, subscriptions, watches, change).await.map(|()| true);
        }
        let mut found = self.remove_files(project, job, change).await?;
        for (name, kind) in self.store.kinds_in_use().await? {
            let is_deleted = kind.holds_user_data && !kind.needs_erasure_step;
            if !is_deleted && (!deletes_events || name != kinds::EVENT.name) {
                continue;
            }
            for record in self.records_of(project, job, &name, &kind).await? {
                change.write(Write::Delete(record.key, record.version));
                found = true;
            }
        }
        if let Some(user) = &job.user {
            found |= self.connections.end_shares_with(project, user, change).await?;
        }
        let entries = Prune::AuditOf { project: project.to_string(), user: job.user.as_ref().map(ToString::to_string) };
        Ok(self.store.run(|storage| storage.prune(&entries, AUDIT_PAGE)).await? > 0 || found)
    }

    /// Removes a few files. Returns whether there were any that this replica can remove.
    async fn remove_files(&self, project: &ProjectId, job: &ErasureJob, change: &mut Change<'_>) -> Result<bool> {
        let mut found = 0;
        for record in self.page_to_erase(project, job, kinds::FILE.name, None).await? {
            match Stored::<FileRecord>::decode(&record) {
                Ok(file) if self.files.can_remove(&file) => self.files.remove(project, file).await?,
                Ok(_) => continue,
                // The record holds the only key to the file's chunks.
                Err(_) => change.write(Write::Delete(record.key, record.version)),
            }
            found += 1;
            if found == FILES_PER_STEP {
                break;
            }
        }
        Ok(found > 0)
    }

    async fn waits_for_users_erasures(&self, project: &ProjectId, job: &ErasureJob) -> Result<bool> {
        if job.user.is_some() {
            return Ok(false);
        }
        let erasures = self.page_to_erase(project, job, kinds::ERASURE.name, None).await?;
        Ok(erasures.iter().any(|record| record.key.id != job.id))
    }

    /// Returns true if there are records that only a replica which knows their kind can erase. That replica's worker then
    /// finishes the erasure.
    async fn waits_for_another_release(&self, project: &ProjectId, job: &ErasureJob) -> Result<bool> {
        if !self.page_to_erase(project, job, kinds::FILE.name, None).await?.is_empty() {
            tracing::warn!(%project, "an erasure waits for a replica that has the file bucket");
            return Ok(true);
        }
        for (name, kind) in self.store.kinds_in_use().await? {
            let has_step = self.store.kind_named(&name).is_some_and(|own| own.on_erasure == OnErasure::OwnStep);
            if kind.needs_erasure_step && !has_step && !self.records_of(project, job, &name, &kind).await?.is_empty() {
                tracing::warn!(%project, kind = name, "an erasure waits for a replica that knows this kind of record");
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns a page of the records of one kind that are to be erased.
    async fn records_of(
        &self,
        project: &ProjectId,
        job: &ErasureJob,
        name: &str,
        kind: &KindInUse,
    ) -> Result<Vec<Record>> {
        if !kind.deployment_wide {
            return self.page_to_erase(project, job, name, None).await;
        }
        let lookup = owner_lookup(project, job.user.as_ref());
        let query = Query::Lookup { project: DEPLOYMENT.into(), kind: name.into(), lookup, after: None, limit: PAGE };
        self.store.read([query]).await.map(|[page]| page)
    }

    async fn page_to_erase(
        &self,
        project: &ProjectId,
        job: &ErasureJob,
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
