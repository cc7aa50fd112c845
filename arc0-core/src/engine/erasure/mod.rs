//! Erasing a user or a project. One record is both the block and the job: the gate refuses while it
//! exists, and any worker can take up its next step.

mod steps;

use std::{collections::BTreeSet, sync::Arc};

use serde::{Deserialize, Serialize};
use time::OffsetDateTime;

use super::{
    Engine,
    store::{Change, Entity, Stored, kind, until_no_conflict},
};
use crate::{
    storage::{Expect, Query, Record, Write},
    types::{
        error::{Error, ErrorCode, Result},
        ids::{AppId, ProjectId, UserId},
        keyword::keyword_enum,
        token::UserTag,
    },
};

/// Enough for any one user. The worker goes on with a large project.
const STEPS_AT_ONCE: usize = 100;
const WHOLE_PROJECT: &str = "project";

/// How far an erasure has come.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Erasure {
    /// What is being done.
    pub stage: ErasureStage,
    /// The apps that did not confirm the end of a credential. It should be removed in their settings.
    pub unconfirmed_apps: BTreeSet<AppId>,
}

keyword_enum! {
    /// The stages of an [`Erasure`], in order. Access is blocked in all of them.
    #[non_exhaustive]
    pub enum ErasureStage {
        /// Credentials are being ended at their providers.
        Revoking = "revoking",
        /// Records and audit entries are being deleted.
        Deleting = "deleting",
        /// All is deleted. The block stays about 20 minutes, to clear what calls and commits under way leave behind.
        Deleted = "deleted",
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Job {
    id: String,
    /// `None` for the whole project.
    user: Option<UserId>,
    progress: Erasure,
    /// The last connection looked at in this round of revoking.
    after: Option<String>,
    /// Whether this round has passed a connection that is not yet revoked.
    waiting: bool,
    #[serde(with = "time::serde::rfc3339")]
    began_at: OffsetDateTime,
    #[serde(with = "time::serde::rfc3339")]
    next_step: OffsetDateTime,
}

impl Entity for Job {
    const KIND: &'static str = kind::ERASURE;

    fn id(&self) -> String {
        self.id.clone()
    }

    fn due(&self) -> Option<OffsetDateTime> {
        Some(self.next_step)
    }
}

/// The records that would block a user: their project's erasure, and their own.
pub(super) struct Blocks<'a> {
    project: &'a ProjectId,
    ids: [String; 2],
}

impl<'a> Blocks<'a> {
    pub(super) fn of(project: &'a ProjectId, user: Option<UserTag>) -> Self {
        Self { project, ids: [WHOLE_PROJECT.into(), job_id(user)] }
    }

    pub(super) fn queries(&self) -> [Query; 2] {
        self.ids.each_ref().map(|id| Job::get(self.project.as_str(), id))
    }

    /// Refuses if the answers to [`Self::queries`] hold an erasure.
    pub(super) fn check(answers: [Vec<Record>; 2]) -> Result<()> {
        match answers.iter().all(Vec::is_empty) {
            true => Ok(()),
            false => Err(Error::new(ErrorCode::PermissionDenied, "This user's data is being erased.")),
        }
    }
}

impl Engine {
    pub(super) async fn check_not_erasing(&self, project: &ProjectId, user: &UserId) -> Result<()> {
        Blocks::check(self.store.read(Blocks::of(project, Some(UserTag::of(project, user))).queries()).await?)
    }

    /// Starts a change that adds to a user's or project's data, and can't slip in behind an erasure.
    pub(super) async fn addition<'a>(&self, project: &'a ProjectId, user: Option<&UserId>) -> Result<Change<'a>> {
        let blocks = Blocks::of(project, user.map(|user| UserTag::of(project, user)));
        Blocks::check(self.store.read(blocks.queries()).await?)?;
        let mut change = Change::new(project.as_str());
        for id in BTreeSet::from(blocks.ids) {
            change.write(Write::Check(Job::key(project.as_str(), &id), Expect::Absent));
        }
        Ok(change)
    }

    pub(crate) async fn erasure(&self, project: &ProjectId, user: Option<&UserId>) -> Result<Option<Erasure>> {
        Ok(self.erasure_job(project, user).await?.map(|job| job.value.progress))
    }

    /// Blocks, and then goes as far as it can without waiting for a provider to come back.
    pub(crate) async fn erase(self: &Arc<Self>, project: &ProjectId, user: Option<&UserId>) -> Result<Erasure> {
        let mut progress = until_no_conflict(|| self.begin_erasure(project, user)).await?;
        let began = tokio::time::Instant::now();
        for _ in 0..STEPS_AT_ONCE {
            let Some(job) = self.erasure_job(project, user).await? else { break };
            progress = job.progress.clone();
            if job.next_step > self.now() || began.elapsed() >= self.limits.provider_timeout {
                break;
            }
            match self.erasure_step(project, job).await {
                Err(error) if error.code() != ErrorCode::RevisionConflict => return Err(error),
                _ => {}
            }
        }
        Ok(progress)
    }

    async fn begin_erasure(&self, project: &ProjectId, user: Option<&UserId>) -> Result<Erasure> {
        if let Some(job) = self.erasure_job(project, user).await? {
            return Ok(job.value.progress);
        }
        let job = Job {
            id: job_id(user.map(|user| UserTag::of(project, user))),
            user: user.cloned(),
            progress: Erasure { stage: ErasureStage::Revoking, unconfirmed_apps: BTreeSet::new() },
            after: None,
            waiting: false,
            began_at: self.now(),
            next_step: self.now(),
        };
        let mut change = Change::new(project.as_str());
        change.create(&job)?;
        self.store.commit(change).await.map(|()| job.progress)
    }

    async fn erasure_job(&self, project: &ProjectId, user: Option<&UserId>) -> Result<Option<Stored<Job>>> {
        self.store.get(project.as_str(), &job_id(user.map(|user| UserTag::of(project, user)))).await
    }
}

fn job_id(user: Option<UserTag>) -> String {
    user.map_or(WHOLE_PROJECT.into(), |user| user.to_string())
}
