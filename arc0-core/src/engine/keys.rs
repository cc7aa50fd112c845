//! Keys: what an agent shows to be let in.

use std::{collections::BTreeSet, time::Duration};

use serde::{Deserialize, Serialize};
use time::OffsetDateTime;

use super::{
    Engine,
    audit::Note,
    gate::Caller,
    store::{Change, Entity, kind, until_no_conflict},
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
const EVERY_KEY: &str = "all";

keyword_enum! {
    /// How a key came to be, which decides where it is accepted.
    #[non_exhaustive]
    pub enum KeyKind {
        /// The host issued it for one user's agent. It works over MCP and REST.
        Runtime = "runtime",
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
    /// What it may do.
    pub permissions: BTreeSet<Permission>,
    /// When it was issued.
    #[serde(with = "time::serde::rfc3339")]
    pub created_at: OffsetDateTime,
    /// When it stops working.
    #[serde(with = "time::serde::rfc3339")]
    pub expires_at: OffsetDateTime,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Key {
    pub(super) digest: Digest,
    pub(super) info: KeyInfo,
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
        let id = token.digest.record_id(Key::KIND).parse()?;
        let info =
            KeyInfo { id, kind, user, agent, permissions, created_at: self.now(), expires_at: self.after(lifetime) };

        let mut change = self.addition(&project, info.user.as_ref()).await?;
        change.create(&Key { digest: token.digest.clone(), info: info.clone() })?;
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

    pub(super) fn key_note(&self, project: &ProjectId, event: &str, key: &KeyInfo) -> Note {
        self.note(project.as_str(), event).user(key.user.as_ref()).detail("key", &key.id).detail("for", &key.agent)
    }
}

fn of_user(user: &UserId) -> String {
    Owner::User(user.clone()).key()
}
