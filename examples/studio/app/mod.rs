//! All that Studio offers to agents. There is no tool that deletes, and none that administers.

mod editing;
mod guidance;
mod insight;
mod model;
mod publishing;
mod reading;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, PoisonError},
};

use arc0_core::{Builder, Capability, Context, Effect, HttpApp, Result};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::model::Workspace;

const SCOPES: [(&str, &str); 6] = [
    ("demos:read", "Read demos, steps, collections and share links"),
    ("analytics:read", "Read analytics and step funnels"),
    ("leads:read", "Read visitors, accounts and leads"),
    ("demos:write", "Draft, apply and revert edits"),
    ("demos:publish", "Publish demos and manage share links, with an admin's approval"),
    ("crm:sync", "Send leads to the CRM, with an admin's approval"),
];

/// Stands in for the host's database. Each arc0 project is a workspace, and starts with sample data.
#[derive(Clone, Default)]
struct Studio(Arc<Mutex<BTreeMap<String, Workspace>>>);

pub fn offer(builder: Builder, crm_url: &str) -> Result<Builder> {
    let studio = Studio::default();
    let capabilities =
        [reading::all, insight::all, editing::all, publishing::all].into_iter().flat_map(|all| all(&studio));
    let builder = capabilities.fold(builder, Builder::capability);
    let builder = SCOPES.into_iter().fold(builder, |builder, (scope, description)| builder.scope(scope, description));
    let crm = HttpApp::from_toml(include_str!("crm.toml"))?.with_field("url", crm_url)?;
    Ok(guidance::offer(builder, &studio).app(crm).manage_connections(false))
}

impl Studio {
    /// The workspace comes from the credential, never from arguments.
    fn with<T>(&self, context: &Context, work: impl FnOnce(&mut Workspace) -> T) -> T {
        let mut workspaces = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        work(workspaces.entry(context.project().to_string()).or_insert_with(Workspace::sample))
    }

    /// A capability that is one step on the caller's workspace.
    fn capability<A: DeserializeOwned + JsonSchema + 'static>(
        &self,
        name: &str,
        effect: Effect,
        description: &str,
        step: fn(&mut Workspace, A) -> Result<Value>,
    ) -> Capability {
        let studio = self.clone();
        Capability::new(name, effect, description, move |context: Context, arguments: A| {
            std::future::ready(studio.with(&context, |workspace| step(workspace, arguments)).map_err(Into::into))
        })
    }
}
