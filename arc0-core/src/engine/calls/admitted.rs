//! A caller that has been let in, and what is known of them for one request.

use std::sync::Arc;

use super::usable_connection::ToolNames;
use crate::{
    base::error::{Error, ErrorCode, Result},
    engine::{
        files::FileOwner,
        keys::KeyInfo,
        projects::settings::{AgentAccess, Settings},
        served_app::ServedApp,
    },
    host::{Member, principals},
    model::{
        action::Effect,
        caller::Caller,
        catalog::{Catalog, Entry},
        connection::{Connection, Owner},
        effect_overrides::Effects,
        permission::Permission,
        policy::{Approver, Budget, Subject},
    },
};

/// A caller whose key, membership and project settings have just been read. It is good for one request.
#[derive(Clone)]
pub(crate) struct Admitted {
    pub(crate) caller: Caller,
    pub(crate) settings: Arc<Settings>,
    pub(crate) member: Member,
    pub(crate) key: Option<PresentedKey>,
    pub(crate) via: Option<ParentCall>,
    /// Who was asked, and approved this call, or the capability's call that it is part of.
    pub(crate) approved_by: Option<Approver>,
    /// What policy's conditions may spend on finding out which actions this request can see.
    pub(crate) budget: Budget,
}

/// What a call needs to know of its key, beyond who the caller is.
#[derive(Clone)]
pub(crate) struct PresentedKey {
    pub(crate) expires_at: time::OffsetDateTime,
    pub(crate) client_name: Option<String>,
}

/// The host's code that a nested call comes from.
#[derive(Clone)]
pub(crate) struct ParentCall {
    pub(crate) name: String,
    pub(crate) effect: Effect,
    pub(crate) depth: u8,
}

impl Admitted {
    pub(crate) fn new(caller: Caller, settings: Arc<Settings>, member: Member, key: Option<&KeyInfo>) -> Self {
        let key = key.map(|key| PresentedKey { expires_at: key.expires_at, client_name: key.client_name.clone() });
        Self { caller, settings, member, key, via: None, approved_by: None, budget: Budget::for_request() }
    }

    /// Returns the owners whose connections this caller may use.
    pub(crate) fn principals(&self) -> Vec<Owner> {
        principals(self.caller.user.as_ref(), &self.member)
    }

    pub(crate) fn owns(&self, owner: &Owner) -> bool {
        owner.user().is_some() && owner.user() == self.caller.user.as_ref()
    }

    /// Whether this caller could decide a call of its own that is held for `approver`.
    #[cfg(feature = "server")]
    pub(crate) fn may_decide(&self, approver: Approver) -> bool {
        self.caller.user.is_some() && (approver == Approver::User || self.member.admin)
    }

    pub(crate) fn subject<'a>(&'a self, action: &'a str, effect: Effect) -> Subject<'a> {
        let user = self.caller.user.as_ref().map(|user| user.as_str());
        Subject { action, effect, agent: self.caller.agent.as_str(), user, groups: &self.member.groups }
    }

    /// Returns the effects that calls of an action have in this caller's project.
    pub(crate) fn effects(&self, entry: &Entry) -> Effects {
        self.settings.effects.of(entry)
    }

    pub(crate) fn names<'a>(&self, connection: &'a Connection) -> ToolNames<'a> {
        ToolNames::of(connection, !self.owns(&connection.owner))
    }

    /// What asks for no scope needs `execute`, as any action does.
    pub(crate) fn require_scopes(&self, scopes: &[String]) -> Result<()> {
        if scopes.is_empty() && self.via.is_none() {
            return self.caller.require(&Permission::Execute);
        }
        scopes.iter().try_for_each(|scope| self.caller.require(&scope.as_str().into()))
    }

    /// Returns true for a background job and for a capability's nested call. No model chose the action or reads its result.
    pub(crate) fn is_host_code(&self) -> bool {
        self.caller.in_background || self.via.is_some()
    }

    /// Returns an app's actions as this caller has them. The host's own code always has the raw tools too.
    pub(crate) fn catalog(&self, app: &ServedApp, declared: Arc<Catalog>) -> Arc<Catalog> {
        if self.is_host_code() { declared.with_raw_tools(&app.app) } else { self.settings.catalog(app, declared) }
    }

    pub(crate) fn file_owner(&self) -> FileOwner {
        FileOwner { project: self.caller.project.clone(), user: self.caller.user.clone() }
    }

    /// Refuses a change where nothing may be changed.
    pub(crate) fn check_effect(&self, effect: Effect) -> Result<()> {
        let message = match &self.via {
            _ if effect == Effect::Read => return Ok(()),
            Some(via) if via.effect == Effect::Read => format!("{} only reads, so it can't change data.", via.name),
            _ if self.settings.agent_access == AgentAccess::Full => return Ok(()),
            _ => "This changes data, and agents have read-only access here. Tell the user.".into(),
        };
        Err(Error::new(ErrorCode::ReadOnly, message))
    }
}

/// What a request is for. Calls are counted apart from the rest, so that lists don't use them up.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// Of this tool, if its name has been read yet.
    Call(Option<&'a str>),
    /// A call that was counted before it waited its turn.
    Again(&'a str),
    /// The run of an approved call, or a subscription's poll or delivery. It was counted when it was asked for, and
    /// whatever goes on with it logs a refusal.
    Deferred,
    Other,
}

impl<'a> Purpose<'a> {
    pub(crate) fn tool(self) -> Option<&'a str> {
        match self {
            Self::Call(tool) => tool,
            Self::Again(tool) => Some(tool),
            Self::Deferred | Self::Other => None,
        }
    }
}
