use std::sync::Arc;

use serde_json::Value;

use crate::{
    connection::ConnectionInfo,
    engine::{
        Engine,
        connections::Among,
        gate::{Admitted, Call, Caller, Purpose, Via},
    },
    host::Member,
    policy::Approver,
    types::{
        action::Effect,
        error::{Error, ErrorCode, Result},
        ids::{AgentName, ProjectId, UserId},
        output::Output,
        permission::Permission,
        text::quoted,
    },
};

const MAX_DEPTH: u8 = 4;

/// Who called a capability, as the gate found them, and a way to act through their connections.
#[derive(Clone)]
pub struct Context(Arc<Inner>);

struct Inner {
    engine: Arc<Engine>,
    caller: Caller,
    member: Member,
    via: Via,
    approved_by: Option<Approver>,
}

impl Context {
    /// The project that the credential belongs to.
    pub fn project(&self) -> &ProjectId {
        &self.0.caller.project
    }

    /// The user that the agent acts for. A service has none.
    pub fn user(&self) -> Option<&UserId> {
        self.0.caller.user.as_ref()
    }

    /// The agent's name.
    pub fn agent(&self) -> &AgentName {
        &self.0.caller.agent
    }

    /// The user's groups, and whether they are an admin.
    pub fn member(&self) -> &Member {
        &self.0.member
    }

    /// Whether the agent has this permission or scope.
    pub fn has(&self, permission: impl Into<Permission>) -> bool {
        self.0.caller.permissions.contains(&permission.into())
    }

    /// The connections to `app` that are the caller's or are shared with them, oldest first.
    pub async fn connections(&self, app: &str) -> Result<Vec<ConnectionInfo>> {
        let Inner { engine, caller, member, .. } = &*self.0;
        let settings = engine.settings(&caller.project).await?;
        let among = Among::LiveOn(&engine.apps.named(&settings, app)?.id);
        let found = engine
            .connections_in(&caller.project, &crate::engine::gate::circles(caller.user.as_ref(), member), among)
            .await?;
        let usable = found.iter().filter(|connection| connection.controls.admits(&caller.agent));
        Ok(usable.map(|connection| engine.describe(&settings, connection)).collect())
    }

    /// Runs one of a connection's actions, by its name within the app, such as `create_contact`.
    ///
    /// It takes the whole gate as the caller, so policy and the connection's controls hold, but it needs
    /// no `execute` permission. It can't be held: if policy asks, the capability's own call must have been
    /// approved, by an admin where the rule wants one.
    pub async fn call_on(&self, connection: &ConnectionInfo, action: &str, arguments: Value) -> Result<Output> {
        let (engine, admitted) = (&self.0.engine, self.admit(action).await?);
        let connection = engine.usable_connection(&admitted, &connection.id).await?;
        let reach = engine.reach(&admitted, &connection).await?;
        let entry = reach.catalog.named(action).or_else(|| reach.catalog.operation(reach.namespace(), action));
        let missing = || {
            Error::new(ErrorCode::UnknownAction, format!("{} has no action {}.", reach.app.app.name, quoted(action)))
        };
        let tool = entry.and_then(|entry| engine.tool_name(&reach, entry)).ok_or_else(missing)?;
        self.send(admitted, tool, arguments).await
    }

    /// The same for any action or capability, by the name that an agent would use.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Output> {
        self.send(self.admit(tool).await?, tool.into(), arguments).await
    }

    pub(super) fn new(engine: Arc<Engine>, admitted: &Admitted, name: &str, effect: Effect) -> Result<Self> {
        let depth = admitted.via.as_ref().map_or(1, |outer| outer.depth + 1);
        if depth > MAX_DEPTH {
            return Err(Error::new(ErrorCode::LimitExceeded, "Capabilities can be nested four deep."));
        }
        Ok(Self(Arc::new(Inner {
            engine,
            caller: admitted.caller.clone(),
            member: admitted.member.clone(),
            via: Via { name: name.into(), effect, depth },
            approved_by: admitted.approved_by,
        })))
    }

    async fn admit(&self, tool: &str) -> Result<Admitted> {
        let admitted = self.0.engine.admit(self.0.caller.clone(), Purpose::Call(Some(tool))).await?;
        Ok(Admitted { via: Some(self.0.via.clone()), approved_by: self.0.approved_by, ..admitted })
    }

    async fn send(&self, admitted: Admitted, tool: String, arguments: Value) -> Result<Output> {
        self.0.engine.call(Arc::new(admitted), Call::new(tool, arguments)).await
    }
}

impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Context").field(&self.0.caller).finish()
    }
}
