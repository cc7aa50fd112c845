//! Changing a connection's controls, words and sharing.

mod check;

use std::{collections::BTreeSet, sync::Arc};

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    apps::{Apps, catalogs::unpack_all},
    audit::{AuditLog, actor::Actor},
    calls::usable_connection::ToolNames,
    connections::Connections,
    credentials::Credentials,
    members::Members,
    projects::Projects,
    records::{Store, entity::Stored, until_no_conflict},
    secrets::Secrets,
    tool_lists::ToolLists,
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::{ProjectId, UserId},
        text::{one_line, quoted},
    },
    host::principals,
    model::{
        action::Effect,
        catalog::{Catalog, Entry},
        connection::{Connection, ConnectionInfo, Owner},
    },
};

const MAX_DESCRIPTION_BYTES: usize = 1_000;
const MAX_TAG_BYTES: usize = 100;
/// Of tags, of agents, and of those that it is shared with.
const MAX_ITEMS: usize = 100;

/// One change, as the host asked for it.
#[derive(Clone, Debug)]
pub(crate) enum Edit {
    ReadOnly(bool),
    AllowWrites(bool),
    CapabilitiesOnly(bool),
    Tools {
        names: Vec<String>,
        on: bool,
    },
    Description(String),
    Tags(Vec<String>),
    Agents(Option<Vec<String>>),
    Share {
        with: ShareWith,
        shared: bool,
    },
    /// Refuses the edits after it, unless the description, tags and agents are still these.
    IfUnchanged(Box<ConnectionInfo>),
}

#[derive(Clone, Debug)]
pub(crate) enum ShareWith {
    User(String),
    Group(String),
    Project,
}

/// One of a connection's actions, from [`User::connection_actions`](crate::User::connection_actions).
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ConnectionAction {
    /// Its name within the app, by which it is switched.
    pub name: String,
    /// The name that policy rules and the audit log know it by, such as `gitea_create_issue`.
    pub policy_name: String,
    /// What it does. An app's own words are untrusted.
    pub description: String,
    /// What it does to the app's data.
    pub effect: Effect,
    /// Whether its switch is on.
    pub on: bool,
}

/// Edits and checks a connection for whoever manages it.
pub(crate) struct ConnectionAdmin {
    pub(in crate::engine) store: Arc<Store>,
    pub(in crate::engine) projects: Arc<Projects>,
    pub(in crate::engine) secrets: Arc<Secrets>,
    pub(in crate::engine) audit: Arc<AuditLog>,
    pub(in crate::engine) members: Arc<Members>,
    pub(in crate::engine) apps: Arc<Apps>,
    pub(in crate::engine) connections: Arc<Connections>,
    pub(in crate::engine) credentials: Arc<Credentials>,
    pub(in crate::engine) tool_lists: Arc<ToolLists>,
}

impl ConnectionAdmin {
    /// Makes all of the changes, or none. With a `user`, it must be a connection that they manage.
    pub(crate) async fn edit_connection(
        &self,
        project: &ProjectId,
        user: Option<&UserId>,
        id: &str,
        edits: &[Edit],
        as_admin: bool,
    ) -> Result<Connection> {
        until_no_conflict(|| async {
            let Stored { value: mut connection, original } = match user {
                Some(user) => self.connections.managed_connection(project, user, id).await?,
                None => self.connections.find_connection(project, id).await?,
            };
            if !connection.state.is_live() {
                return Err(Error::new(ErrorCode::ConnectionRevoked, "A revoked connection can't be changed."));
            }
            let before = connection.clone();
            for edit in edits {
                self.apply(project, &mut connection, edit, as_admin).await?;
            }
            let mut change = self.store.begin_addition(project, user.or(connection.owner.user())).await?;
            change.put(&connection, original)?;
            let controls = &connection.controls;
            let audit_entry = self.audit.entry(project.as_str(), "connection.changed").connection(&connection);
            let audit_entry = audit_entry
                .actor(user.map_or_else(Actor::current, |user| Actor::managing(&connection, user)))
                .connection_changes(&before, &connection);
            let audit_entry =
                audit_entry.detail("allowWrites", connection.allow_writes).detail("readOnly", controls.read_only);
            let audit_entry =
                audit_entry.detail("toolsOff", controls.tools_off.len()).detail("agents", &controls.agents);
            change.audit(
                audit_entry
                    .detail("capabilitiesOnly", controls.capabilities_only)
                    .detail("sharedWith", controls.shared_with.len()),
            );
            self.store.commit(change).await.map(|()| connection)
        })
        .await
    }

    pub(crate) async fn connection_actions(
        &self,
        project: &ProjectId,
        user: Option<&UserId>,
        id: &str,
    ) -> Result<Vec<ConnectionAction>> {
        let connection = match user {
            Some(user) => self.connections.managed_connection(project, user, id).await?,
            None => self.connections.find_connection(project, id).await?,
        };
        let catalog = self.switchable(project, &connection).await?;
        let settings = self.projects.settings(project).await?;
        unpack_all(&catalog).await;
        let actions = catalog.entries().filter(|entry| !entry.is_navigation()).map(|entry| ConnectionAction {
            name: entry.name.clone(),
            policy_name: entry.policy_name.clone(),
            description: entry.action.description.clone(),
            effect: settings.effects.of(entry).strongest(),
            on: !connection.controls.tools_off.contains(&entry.name),
        });
        Ok(actions.collect())
    }

    async fn apply(&self, project: &ProjectId, connection: &mut Connection, edit: &Edit, as_admin: bool) -> Result<()> {
        match edit {
            Edit::IfUnchanged(read) => {
                if read.description != connection.description
                    || read.tags != connection.tags
                    || read.controls.agents != connection.controls.agents
                {
                    let message = "Someone else has changed this connection, so nothing was saved.";
                    return Err(Error::new(ErrorCode::RevisionConflict, message));
                }
            }
            Edit::ReadOnly(on) => connection.controls.read_only = *on,
            Edit::AllowWrites(on) => connection.allow_writes = *on,
            Edit::CapabilitiesOnly(on) => connection.controls.capabilities_only = *on,
            Edit::Description(text) => connection.description = line(text, MAX_DESCRIPTION_BYTES, "A description")?,
            Edit::Tags(tags) => {
                let mut seen = BTreeSet::new();
                let tags = few(tags, "tags")?.iter().filter_map(|tag| line(tag, MAX_TAG_BYTES, "A tag").transpose());
                connection.tags = tags.collect::<Result<_>>()?;
                connection.tags.retain(|tag| seen.insert(tag.to_lowercase()));
            }
            Edit::Agents(None) => connection.controls.agents = None,
            Edit::Agents(Some(agents)) => {
                connection.controls.agents =
                    Some(few(agents, "agents")?.iter().map(|agent| agent.trim().parse()).collect::<Result<_>>()?);
            }
            Edit::Tools { names, on } => {
                let catalog = self.switchable(project, connection).await?;
                for name in names.iter().map(|name| name.trim()) {
                    // An action that its server no longer lists can still be switched back on.
                    if *on && connection.controls.tools_off.remove(name) {
                        continue;
                    }
                    let name = switched(&catalog, connection, name)?.name.clone();
                    _ = if *on {
                        connection.controls.tools_off.remove(&name)
                    } else {
                        connection.controls.tools_off.insert(name)
                    };
                }
            }
            Edit::Share { with, shared: false } => _ = connection.controls.shared_with.remove(&with.parse()?),
            Edit::Share { with, shared: true } => {
                let with = with.parse()?;
                if let Some(user) = with.user() {
                    self.store.check_not_erasing(project, user).await?;
                    self.members.member(project, user).await?;
                }
                if !as_admin && !self.may_share(project, connection, &with).await? {
                    return Err(Error::new(
                        ErrorCode::PermissionDenied,
                        "Only an admin can share a connection with the whole project, or with a group that they are not in.",
                    ));
                }
                connection.controls.shared_with.extend(Some(with).filter(|with| *with != connection.owner));
                few(&Vec::from_iter(&connection.controls.shared_with), "users and groups to share with")?;
            }
        }
        Ok(())
    }

    /// Otherwise any member could put their tools before everyone's agents.
    async fn may_share(&self, project: &ProjectId, connection: &Connection, with: &Owner) -> Result<bool> {
        let (Some(owner), None) = (connection.owner.user(), with.user()) else { return Ok(true) };
        let member = self.members.member(project, owner).await?;
        Ok(member.admin || (*with != Owner::Project && principals(None, &member).contains(with)))
    }

    async fn switchable(&self, project: &ProjectId, connection: &Connection) -> Result<Arc<Catalog>> {
        let settings = self.projects.settings(project).await?;
        let app = self.apps.known(&settings, connection.app.as_str())?;
        Ok(settings.catalog(app, self.tool_lists.catalog_of(project, app, connection).await?))
    }
}

impl ShareWith {
    fn parse(&self) -> Result<Owner> {
        Ok(match self {
            Self::User(user) => Owner::User(user.parse()?),
            Self::Group(group) => Owner::Group(group.trim().parse()?),
            Self::Project => Owner::Project,
        })
    }
}

/// The action that goes by `name` in the app, in policy or as a tool.
fn switched<'a>(catalog: &'a Catalog, connection: &Connection, name: &str) -> Result<&'a Entry> {
    let as_tool = |is_shared| {
        let names = ToolNames::of(connection, is_shared);
        catalog.resolve(names.namespace(), name).or_else(|| catalog.operation(names.namespace(), name))
    };
    let in_policy = || {
        let mut actions = catalog.listed();
        Some(
            actions
                .find(|own| own.policy_name().eq_ignore_ascii_case(name) || own.name().eq_ignore_ascii_case(name))?
                .entry(),
        )
    };
    match catalog.named(name).or_else(|| as_tool(false)).or_else(|| as_tool(true)).or_else(in_policy) {
        Some(entry) if entry.is_navigation() => Err(Error::invalid(format!(
            "{} stands for many operations. Switch those, or make the connection read-only.",
            quoted(name)
        ))),
        Some(entry) => Ok(entry),
        None => {
            let some: Vec<&str> = catalog.listed().take(20).map(|listed| listed.name()).collect();
            Err(Error::invalid(format!(
                "{} has no action {}. Among its actions are: {}.",
                connection.app,
                quoted(name),
                some.join(", ")
            )))
        }
    }
}

fn line(text: &str, max_bytes: usize, what: &str) -> Result<Option<String>> {
    if text.trim().len() > max_bytes {
        return Err(Error::new(ErrorCode::LimitExceeded, format!("{what} can be {max_bytes} bytes long.")));
    }
    Ok(Some(one_line(text.trim(), max_bytes)).filter(|text| !text.is_empty()))
}

fn few<'a, T>(items: &'a [T], what: &str) -> Result<&'a [T]> {
    if items.len() > MAX_ITEMS {
        return Err(Error::new(ErrorCode::LimitExceeded, format!("A connection can have {MAX_ITEMS} {what}.")));
    }
    Ok(items)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Edit;
    use crate::{
        base::error::ErrorCode,
        engine::fixture::{Fixture, KEY, code},
    };

    #[tokio::test]
    async fn only_its_owner_edits_a_connection_and_the_edit_holds_at_the_gate() {
        let fixture = Fixture::new().await;
        let id = fixture.connect(None, KEY).await.unwrap().id;
        let edits = [Edit::ReadOnly(true)];
        let edit = async |user| {
            fixture.connection_admin.edit_connection(&fixture.project, Some(user), id.as_str(), &edits, false).await
        };
        assert_eq!(code(edit(&fixture.bob).await), Some(ErrorCode::NotFound));
        edit(&fixture.ann).await.unwrap();
        assert_eq!(code(fixture.call("notes_write", json!({})).await), Some(ErrorCode::ReadOnly));
    }
}
