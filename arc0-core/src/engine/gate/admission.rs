//! The gate's first steps: the credential, the rate limit, and whether the caller still belongs.

use std::sync::Arc;

use super::{
    call_audit::{CallAudit, unadmitted},
    caller_rate_limit::CallerRateLimit,
};
#[cfg(feature = "server")]
use crate::{base::token::Token, engine::keys::usage::KeyUsage};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::ProjectId,
        token::UserTag,
    },
    engine::{
        audit::AuditLog,
        calls::admitted::{Admitted, Purpose},
        environment::Environment,
        keys::{AgentKey, KeyInfo},
        members::Members,
        projects::{
            Projects,
            records::revision_query,
            settings::{AgentAccess, Settings},
        },
        records::{Store, decoded::DecodeCache, entity::Entity, erasure_block::ErasureBlocks},
    },
    host::Member,
    model::caller::Caller,
    storage::Record,
};

/// What one read says of a caller.
struct CallerRecords {
    /// The key if it has not expired, and its record.
    key: Option<(Arc<AgentKey>, Record)>,
    settings: Arc<Settings>,
    member: Vec<Record>,
    not_erasing: Result<()>,
}

/// Lets callers in.
pub(crate) struct Admission {
    pub(in crate::engine) env: Arc<Environment>,
    pub(in crate::engine) store: Arc<Store>,
    pub(in crate::engine) projects: Arc<Projects>,
    pub(in crate::engine) audit: Arc<AuditLog>,
    pub(in crate::engine) members: Arc<Members>,
    #[cfg(feature = "server")]
    pub(in crate::engine) key_usage: KeyUsage,
    pub(in crate::engine) decoded_keys: DecodeCache<AgentKey>,
    pub(in crate::engine) caller_rate_limit: Arc<CallerRateLimit>,
}

impl Admission {
    /// Admits the holder of a key. If the request names a user, it must be the key's.
    #[cfg(feature = "server")]
    pub(crate) async fn admit_key(
        &self,
        token: &Token,
        named_user: Option<&str>,
        purpose: Purpose<'_>,
    ) -> Result<Admitted> {
        let id = token.key_id();
        let CallerRecords { key, settings, member, not_erasing } =
            self.read_caller_records(&token.project, Some(token.user), &id).await?;
        let now = self.env.now();
        let (key, record) =
            key.filter(|(key, _)| not_erasing.is_ok() && key.admits(token, named_user, now)).ok_or_else(bad_key)?;
        self.key_usage.note(&token.project, &key, &record, now).await;
        let caller = key.info.caller(&token.project);
        self.admit_holder(caller, Some(&key.info), settings, &member, named_user, purpose).await
    }

    /// Admits an agent in the host's own process, or again one that was admitted before.
    pub(crate) async fn admit(&self, caller: Caller, purpose: Purpose<'_>) -> Result<Admitted> {
        let user = caller.user.as_ref().map(|user| UserTag::of(&caller.project, user));
        let id = caller.key.as_ref().map_or("", |id| id.as_str());
        let CallerRecords { key, settings, member, not_erasing } =
            self.read_caller_records(&caller.project, user, id).await?;
        // Not logged: the entry would bring back the name that is being erased.
        not_erasing?;
        if caller.key.is_some() && key.is_none() {
            return Err(bad_key());
        }
        self.admit_holder(caller, key.as_ref().map(|(key, _)| &key.info), settings, &member, None, purpose).await
    }

    /// Reads a caller's authority again, after their call has had to wait.
    pub(super) async fn readmit(&self, admitted: &Admitted, tool: &str) -> Result<Admitted> {
        let again = self.admit(admitted.caller.clone(), Purpose::Again(tool)).await?;
        Ok(Admitted { via: admitted.via.clone(), approved_by: admitted.approved_by, ..again })
    }

    /// Returns a caller as they would be admitted, without counting a request or logging a refusal.
    pub(super) async fn preview(&self, caller: Caller) -> Result<Admitted> {
        let member = match &caller.user {
            Some(user) => self.members.member(&caller.project, user).await?,
            None => Member::default(),
        };
        let settings = self.projects.settings(&caller.project).await?;
        Ok(Admitted::new(caller, settings, member, None))
    }

    async fn read_caller_records(
        &self,
        project: &ProjectId,
        user: Option<UserTag>,
        key: &str,
    ) -> Result<CallerRecords> {
        let [project_block, user_block] = ErasureBlocks::of(project, user).queries();
        let queries = [
            AgentKey::get(project.as_str(), key),
            revision_query(project),
            Members::query(project, user),
            project_block,
            user_block,
        ];
        let [mut key, settings, member, blocks @ ..] = self.store.read(queries).await.map_err(unadmitted)?;
        let (record, now) = (key.pop(), self.env.now());
        let key = record.as_ref().map(|record| self.decoded_keys.decode(record)).transpose()?;
        Ok(CallerRecords {
            key: key.filter(|key| now < key.info.expires_at).zip(record),
            settings: self.projects.settings_at(project, &settings).await?,
            member,
            not_erasing: ErasureBlocks::check(blocks),
        })
    }

    async fn admit_holder(
        &self,
        caller: Caller,
        key: Option<&KeyInfo>,
        settings: Arc<Settings>,
        stored_member: &[Record],
        named_user: Option<&str>,
        purpose: Purpose<'_>,
    ) -> Result<Admitted> {
        self.caller_rate_limit.count_request(&caller, &settings, purpose).await?;
        let refused = |message: &str| Err(Error::new(ErrorCode::PermissionDenied, message));
        let member = match &caller.user {
            user if named_user.is_some_and(|named| user.as_ref().is_none_or(|user| *user != named)) => {
                refused("This key is not for the user in the URL. Use the URL that came with it.")
            }
            _ if settings.agent_access == AgentAccess::Off => {
                refused("Agent access is switched off here. Tell the user.")
            }
            Some(user) => self.members.member_given(&caller.project, user, stored_member).await,
            None => Ok(Member::default()),
        };
        match member {
            Ok(member) => Ok(Admitted::new(caller, settings, member, key)),
            Err(refusal) if matches!(purpose, Purpose::Deferred) => Err(refusal),
            Err(refusal) => Box::pin(CallAudit::new(&self.audit, &caller, purpose.tool()).finish(Err(refusal))).await,
        }
    }
}

fn bad_key() -> Error {
    Error::new(
        ErrorCode::Unauthenticated,
        "The key is unknown, expired or revoked, or is for another endpoint. Ask for a new one.",
    )
}
