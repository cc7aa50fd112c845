//! Keys: what an agent shows to be let in.

pub(super) mod grant;

use std::{collections::BTreeSet, time::Duration};

use serde::{Deserialize, Serialize};
use time::OffsetDateTime;

use self::grant::Grant;
use super::{
    Engine,
    audit::Note,
    gate::Caller,
    store::{Change, Entity, Stored, kind, until_no_conflict},
};
use crate::{
    connection::Owner,
    types::{
        error::{Error, ErrorCode, Result},
        ids::{AgentName, KeyId, ProjectId, UserId},
        keyword::keyword_enum,
        permission::Permission,
        token::{Digest, Token, TokenKind},
    },
};

const MAX_LIFETIME: Duration = Duration::from_secs(366 * 86_400);
const MAX_PERMISSIONS: usize = 200;
/// What the agent name of a personal token starts with.
pub(crate) const PERSONAL: &str = "personal:";
/// Of those that a person makes for themselves: personal tokens and signed-in clients.
const MAX_OWN_KEYS: usize = 200;
/// How stale a key's last use may be, so that few calls pay for a write.
const USE_NOTED_EVERY: Duration = Duration::from_secs(300);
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    pub created_at: OffsetDateTime,
    /// When it was last used, to within five minutes.
    #[serde(with = "time::serde::rfc3339::option")]
    pub last_used_at: Option<OffsetDateTime>,
    /// When it stops working. A signed-in client moves that on with each refresh.
    #[serde(with = "time::serde::rfc3339")]
    pub expires_at: OffsetDateTime,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Key {
    pub(super) secret: Secret,
    pub(super) info: KeyInfo,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Secret {
    Fixed(Digest),
    Rotating(Grant),
}

impl Key {
    pub(super) fn admits(&self, token: &Token, named_user: Option<&str>, now: OffsetDateTime) -> bool {
        match &self.secret {
            Secret::Fixed(digest) => *digest == token.digest,
            Secret::Rotating(grant) => grant.admits(token, named_user, now),
        }
    }
}

impl Entity for Key {
    const KIND: &'static str = kind::KEY;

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

impl Engine {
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
        if let Some(user) = user.as_ref().filter(|_| kind == KeyKind::Personal) {
            self.check_room_for_key(&project, user).await?;
        }
        let info = KeyInfo {
            id,
            kind,
            user,
            agent,
            client_name: None,
            permissions,
            created_at: self.now(),
            last_used_at: None,
            expires_at: self.after(lifetime),
        };

        let mut change = self.addition(&project, info.user.as_ref()).await?;
        change.create(&Key { secret: Secret::Fixed(token.digest.clone()), info: info.clone() })?;
        change.audit(self.key_note(&project, "key.issued", &info).detail("permissions", &info.permissions));
        self.store.commit(change).await?;
        Ok((info, token))
    }

    /// One user's keys, or the whole project's.
    pub(crate) async fn keys_of(&self, project: &ProjectId, user: Option<&UserId>) -> Result<Vec<KeyInfo>> {
        let stored = self.store.find::<Key>(project.as_str(), &user.map_or(EVERY_KEY.into(), of_user)).await?;
        let now = self.now();
        let mut keys: Vec<KeyInfo> =
            stored.into_iter().map(|key| key.value.info).filter(|key| now < key.expires_at).collect();
        keys.sort_by_key(|key| key.created_at);
        Ok(keys)
    }

    /// With a `user`, only one of theirs.
    pub(crate) async fn revoke_key(&self, project: &ProjectId, user: Option<&UserId>, id: &KeyId) -> Result<()> {
        let read = || self.store.get::<Key>(project.as_str(), id.as_str());
        if read().await?.is_none_or(|key| user.is_some() && key.info.user.as_ref() != user) {
            return Err(Error::new(ErrorCode::NotFound, "There is no such key. It may have expired or been revoked."));
        }
        until_no_conflict(|| async {
            let Some(key) = read().await? else { return Ok(()) };
            let mut change = Change::new(project.as_str());
            change.delete(&key);
            change.audit(self.key_note(project, "key.revoked", &key.info));
            self.store.commit(change).await
        })
        .await
    }

    pub(super) async fn check_room_for_key(&self, project: &ProjectId, user: &UserId) -> Result<()> {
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

    /// A failure is no reason to refuse the call, and the next one tries again.
    pub(super) async fn note_use(
        &self,
        project: &ProjectId,
        Stored { value: mut key, version }: Stored<Key>,
    ) -> KeyInfo {
        if key.info.last_used_at.is_none_or(|at| at + USE_NOTED_EVERY <= self.now()) {
            key.info.last_used_at = Some(self.now());
            let mut change = Change::new(project.as_str());
            if change.put(&key, version).is_ok() {
                let _ = self.store.commit(change).await;
            }
        }
        key.info
    }

    pub(super) fn key_note(&self, project: &ProjectId, event: &str, key: &KeyInfo) -> Note {
        self.note(project.as_str(), event)
            .user(key.user.as_ref())
            .detail("key", &key.id)
            .detail("kind", key.kind)
            .detail("for", &key.agent)
    }
}

fn of_user(user: &UserId) -> String {
    Owner::User(user.clone()).key()
}
