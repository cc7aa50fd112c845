//! Keys: what an agent shows to be let in.

pub(crate) mod token_family;
#[cfg(feature = "server")]
pub(crate) mod usage;

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use time::OffsetDateTime;

use self::token_family::TokenFamily;
use super::{
    audit::{AuditLog, EntryBuilder},
    environment::Environment,
    records::{Store, change::Change, entity::Entity, kind::RecordKind, kinds, until_no_conflict},
};
use crate::{
    base::{
        clock::Timestamp,
        error::{Error, ErrorCode, Result},
        ids::{AgentName, KeyId, ProjectId, UserId},
        keyword::keyword_enum,
        token::{Digest, Token, TokenKind},
    },
    model::{
        caller::Caller,
        connection::Owner,
        page::{ListPage, page_size},
        permission::Permission,
    },
};

const MAX_LIFETIME: Duration = Duration::from_secs(366 * 86_400);
const MAX_PERMISSIONS: usize = 200;
/// What the agent name of a personal token starts with.
pub(crate) const PERSONAL: &str = "personal:";
/// Of those that a person makes for themselves: personal tokens and signed-in clients.
const MAX_OWN_KEYS: usize = 200;
const EVERY_KEY: &str = "all";

keyword_enum! {
    /// How a key came to be, which decides where it is accepted.
    #[non_exhaustive]
    pub enum KeyKind {
        /// The host issued it for one user's agent. It works over MCP and REST.
        Runtime = "runtime",
        /// A personal MCP token. It works over MCP alone.
        Personal = "personal",
        /// An MCP client that the user signed in by OAuth. It works at the endpoint that it asked for.
        Client = "client",
        /// A service credential. It has no user, and reaches capabilities and the project's connections.
        Service = "service",
    }
}

/// A key, without its secret.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct KeyInfo {
    /// What to revoke it by.
    pub id: KeyId,
    /// What sort of key it is.
    pub kind: KeyKind,
    /// The user that it acts for. A service credential has none.
    pub user: Option<UserId>,
    /// The name that policy knows its holder by.
    pub agent: AgentName,
    /// What a signed-in client is called. Unless the host registered it, that is its own word.
    pub client_name: Option<String>,
    /// What it may do.
    pub permissions: BTreeSet<Permission>,
    /// When it was issued.
    #[serde(with = "time::serde::rfc3339")]
    #[schemars(with = "Timestamp")]
    pub created_at: OffsetDateTime,
    /// When it was last used, to within five minutes.
    #[serde(with = "time::serde::rfc3339::option")]
    #[schemars(with = "Option<Timestamp>")]
    pub last_used_at: Option<OffsetDateTime>,
    /// When it stops working. A signed-in client moves that on with each refresh.
    #[serde(with = "time::serde::rfc3339")]
    #[schemars(with = "Timestamp")]
    pub expires_at: OffsetDateTime,
}

#[derive(Serialize, Deserialize)]
pub(super) struct AgentKey {
    pub(super) secret: Secret,
    pub(super) info: KeyInfo,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Secret {
    Fixed(Digest),
    Rotating(TokenFamily),
}

#[cfg(feature = "server")]
impl AgentKey {
    pub(super) fn admits(&self, token: &Token, named_user: Option<&str>, now: OffsetDateTime) -> bool {
        match &self.secret {
            Secret::Fixed(digest) => *digest == token.digest,
            Secret::Rotating(grant) => grant.admits(token, named_user, now),
        }
    }
}

impl Entity for AgentKey {
    const KIND: RecordKind = kinds::KEY;

    fn id(&self) -> String {
        self.info.id.to_string()
    }

    fn lookups(&self) -> Vec<String> {
        self.info.user.iter().map(of_user).chain([EVERY_KEY.into()]).collect()
    }

    fn due(&self) -> Option<OffsetDateTime> {
        Some(self.info.expires_at)
    }
}

impl KeyInfo {
    /// What a person knows its holder as: a signed-in client's own name, a personal token's without `personal:`, or else the
    /// agent's name. Policy goes by [`agent`](Self::agent) alone.
    pub fn display_name(&self) -> &str {
        self.client_name.as_deref().unwrap_or(agent_display_name(&self.agent))
    }
}

/// Returns an agent's name as a person knows it.
pub(crate) fn agent_display_name(agent: &AgentName) -> &str {
    agent.as_str().strip_prefix(PERSONAL).unwrap_or(agent.as_str())
}

impl KeyKind {
    pub(crate) fn usual_lifetime(self) -> Duration {
        Duration::from_secs(if self == Self::Runtime { 3_600 } else { 30 * 86_400 })
    }

    fn token_kind(self) -> TokenKind {
        match self {
            Self::Runtime => TokenKind::RuntimeKey,
            Self::Personal => TokenKind::PersonalToken,
            Self::Client => TokenKind::Access,
            Self::Service => TokenKind::ServiceCredential,
        }
    }
}

#[cfg(feature = "server")]
impl KeyInfo {
    pub(super) fn caller(&self, project: &ProjectId) -> Caller {
        Caller {
            project: project.clone(),
            user: self.user.clone(),
            agent: self.agent.clone(),
            permissions: self.permissions.clone(),
            key: Some(self.id.clone()),
            in_background: false,
        }
    }
}

/// Issues, lists and revokes the keys that agents are let in by.
pub(crate) struct Keys {
    pub(in crate::engine) env: Arc<Environment>,
    pub(in crate::engine) store: Arc<Store>,
    pub(in crate::engine) audit: Arc<AuditLog>,
}

impl Keys {
    pub(crate) async fn issue_key(
        &self,
        kind: KeyKind,
        caller: Caller,
        lifetime: Duration,
    ) -> Result<(KeyInfo, Token)> {
        let Caller { project, user, agent, permissions, .. } = caller;
        if lifetime.is_zero() || lifetime > MAX_LIFETIME {
            return Err(Error::invalid("A key's lifetime must be more than zero and at most 366 days."));
        }
        if !(1..=MAX_PERMISSIONS).contains(&permissions.len()) {
            return Err(Error::invalid("A key needs at least one permission, and can have 200."));
        }
        permissions.iter().try_for_each(Permission::check)?;
        let token = Token::generate(kind.token_kind(), &project, user.as_ref());
        let id = token.key_id().parse()?;
        if let Some(user) = user.as_ref()
            && kind == KeyKind::Personal
        {
            self.check_key_limit(&project, user).await?;
        }
        let info = KeyInfo {
            id,
            kind,
            user,
            agent,
            client_name: None,
            permissions,
            created_at: self.env.now(),
            last_used_at: None,
            expires_at: self.env.after(lifetime),
        };

        until_no_conflict(|| async {
            let mut change = self.store.begin_addition(&project, info.user.as_ref()).await?;
            if let Some(user) = &info.user {
                self.store.index_user(&project, user, &mut change).await?;
            }
            change.create(&AgentKey { secret: Secret::Fixed(token.digest.clone()), info: info.clone() })?;
            change.audit(self.key_entry(&project, "key.issued", &info).detail("permissions", &info.permissions));
            self.store.commit(change).await
        })
        .await?;
        Ok((info, token))
    }

    /// One user's keys, or the whole project's.
    pub(crate) async fn keys_of(&self, project: &ProjectId, user: Option<&UserId>) -> Result<Vec<KeyInfo>> {
        let stored = self.store.find::<AgentKey>(project.as_str(), &user.map_or(EVERY_KEY.into(), of_user)).await?;
        let now = self.env.now();
        let mut keys: Vec<KeyInfo> =
            stored.into_iter().map(|key| key.value.info).filter(|key| now < key.expires_at).collect();
        keys.sort_by_key(|key| key.created_at);
        Ok(keys)
    }

    /// Returns up to `limit` of them, in order of id.
    pub(crate) async fn page(
        &self,
        project: &ProjectId,
        user: Option<&UserId>,
        after: Option<&str>,
        limit: usize,
    ) -> Result<ListPage<KeyInfo>> {
        let lookup = user.map_or(EVERY_KEY.into(), of_user);
        let (stored, next) =
            self.store.page::<AgentKey>(project.as_str(), lookup, after.map(Into::into), page_size(limit)).await?;
        let keys = stored.into_iter().map(|key| key.value.info).filter(|key| self.env.now() < key.expires_at);
        Ok(ListPage { items: keys.collect(), next })
    }

    /// With a `user`, only one of theirs.
    pub(crate) async fn revoke_key(&self, project: &ProjectId, user: Option<&UserId>, id: &KeyId) -> Result<()> {
        let read = || self.store.get::<AgentKey>(project.as_str(), id.as_str());
        if read().await?.is_none_or(|key| user.is_some() && key.info.user.as_ref() != user) {
            return Err(Error::new(ErrorCode::NotFound, "There is no such key. It may have expired or been revoked."));
        }
        until_no_conflict(|| async {
            let Some(key) = read().await? else { return Ok(()) };
            let mut change = Change::new(project.as_str());
            change.delete(&key);
            change.audit(self.key_entry(project, "key.revoked", &key.info));
            self.store.commit(change).await
        })
        .await
    }

    pub(super) async fn check_key_limit(&self, project: &ProjectId, user: &UserId) -> Result<()> {
        if self.keys_of(project, Some(user)).await?.iter().filter(|key| key.kind != KeyKind::Runtime).count()
            < MAX_OWN_KEYS
        {
            return Ok(());
        }
        Err(Error::new(
            ErrorCode::LimitExceeded,
            "A user can have 200 personal tokens and signed-in clients. Remove one first.",
        ))
    }

    pub(super) fn key_entry(&self, project: &ProjectId, event: &str, key: &KeyInfo) -> EntryBuilder {
        self.audit
            .entry(project.as_str(), event)
            .user(key.user.as_ref())
            .detail("key", &key.id)
            .detail("kind", key.kind)
            .detail("for", &key.agent)
    }
}

fn of_user(user: &UserId) -> String {
    Owner::User(user.clone()).key()
}

#[cfg(all(test, feature = "server"))]
mod tests {
    use std::time::Duration;

    use super::KeyKind;
    use crate::{
        base::error::ErrorCode,
        engine::{
            calls::admitted::Purpose,
            fixture::{Fixture, code},
        },
    };

    #[tokio::test]
    async fn a_key_admits_its_own_user_until_it_expires_or_they_revoke_it() {
        let fixture = Fixture::new().await;
        let issue = async || {
            fixture.keys.issue_key(KeyKind::Runtime, fixture.caller(), Duration::from_secs(3_600)).await.unwrap()
        };
        let ((revoked, revoked_token), (_, token)) = (issue().await, issue().await);
        let admits =
            async |token, user| fixture.gate.admission.admit_key(token, Some(user), Purpose::Other).await.is_ok();
        let revoke = async |user| fixture.keys.revoke_key(&fixture.project, Some(user), &revoked.id).await;

        assert_eq!(code(revoke(&fixture.bob).await), Some(ErrorCode::NotFound));
        revoke(&fixture.ann).await.unwrap();
        assert_eq!(
            [admits(&token, "ann").await, admits(&token, "bob").await, admits(&revoked_token, "ann").await],
            [true, false, false]
        );
        fixture.advance(3_600);
        assert!(!admits(&token, "ann").await);
    }
}
