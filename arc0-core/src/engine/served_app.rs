//! An app with the provider that serves it.

use std::sync::{Arc, OnceLock};

use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        ids::AppId,
        token::Digest,
    },
    connectors::{
        definition::{Definition, Oddity, effects, new_app::NewApp},
        discovery::inspect::Inspected,
    },
    model::{
        action::{Action, Effect},
        app::{App, Destination, FieldValues},
        catalog::{Catalog, Entry, built_in, naming},
        connection::{Connection, ConnectionState},
        connection_settings::ConnectionSettings,
        listing::Listing,
        oauth::Revoke,
        trigger::{Trigger, list_watch},
    },
    net::Network,
    provider::Provider,
};

pub(crate) struct ServedApp {
    pub(crate) id: AppId,
    pub(crate) app: App,
    pub(crate) provider: Arc<dyn Provider>,
    /// Empty if its actions are stored, or are each connection's own.
    pub(super) catalog: Arc<Catalog>,
    summary: OnceLock<Arc<Catalog>>,
    triggers: OnceLock<Vec<ServedTrigger>>,
    /// For an app that is stored with its project.
    pub(super) definition: Option<Definition>,
    /// A digest of the settings that change how its stored actions are compiled: its names, its rules on effects and its app file.
    pub(super) listing_settings: Arc<str>,
    /// Where a connection with no settings of its own goes, as most do. Worked out once.
    usual_destinations: Option<Arc<[Destination]>>,
}

/// A trigger, with the entry under which policy judges it.
#[derive(Clone)]
pub(crate) struct ServedTrigger {
    pub(crate) trigger: Arc<Trigger>,
    pub(crate) entry: Arc<Entry>,
}

impl ServedApp {
    pub(crate) fn new(mut app: App, actions: Vec<Action>, provider: Arc<dyn Provider>) -> Result<Self> {
        let id = app.check()?;
        if id == built_in::APP || id == built_in::HOST_APP {
            return Err(Error::invalid("that id is reserved"));
        }
        app.oauth_client = app.oauth_client.take().map(|client| app.accept_client(client)).transpose()?;
        let (catalog, usual_destinations) =
            (Arc::new(Catalog::new(&app, actions)?), destinations(&app, &ConnectionSettings::default()));
        Ok(Self {
            catalog,
            summary: OnceLock::new(),
            triggers: OnceLock::new(),
            listing_settings: listing_settings(&app, None),
            id,
            app,
            provider,
            definition: None,
            usual_destinations,
        })
    }

    pub(super) fn defined(definition: Definition) -> Result<Self> {
        let (app, provider) = definition.provider()?;
        let mut actions = if definition.listing.is_some() { Vec::new() } else { provider.actions() };
        effects::raise_operations(&definition, &mut actions);
        let listing_settings = listing_settings(&app, Some(&definition));
        Ok(Self { definition: Some(definition), listing_settings, ..Self::new(app, actions, provider)? })
    }

    pub(crate) fn of(provider: Arc<dyn Provider>) -> Result<Self> {
        Self::new(provider.app(), provider.actions(), provider)
    }

    /// Reads an app that the builder offers to every project.
    pub(crate) async fn offered(offer: &NewApp, network: &Arc<Network>) -> Result<Self> {
        let Inspected { definition, oddities } = offer.inspect(network).await?;
        for Oddity { place, problem, skipped } in oddities {
            tracing::warn!(app = offer.id, place, problem, skipped, "part of an OpenAPI document can't be used");
        }
        Self::shared(&definition, offer)
    }

    /// Serves a definition that is not stored, with the host's OAuth client.
    pub(crate) fn shared(definition: &Definition, offer: &NewApp) -> Result<Self> {
        let (app, provider) = definition.provider()?;
        let mut actions = match definition.listing.as_ref().and_then(|listing| listing.text.as_deref()) {
            Some(text) => definition.actions(text)?.actions,
            None => provider.actions(),
        };
        effects::raise_operations(definition, &mut actions);
        Self::new(App { oauth_client: offer.client.clone(), ..app }, actions, provider)
    }

    pub(crate) fn check_active(&self, connection: &Connection) -> Result<()> {
        match connection.state {
            ConnectionState::Active { .. } => Ok(()),
            ConnectionState::ReconnectRequired { .. } => Err(self.reconnect_required(connection)),
            ConnectionState::Revoking { .. } | ConnectionState::Revoked { .. } => {
                let message = format!(
                    "This {} connection has been revoked. To go on, the user must connect the app again.",
                    self.app.name
                );
                Err(Error::new(ErrorCode::ConnectionRevoked, message).with_detail("connectionId", &connection.id))
            }
        }
    }

    pub(crate) fn reconnect_required(&self, connection: &Connection) -> Error {
        let message = format!(
            "This {} connection needs fresh authorization. Ask the user to reconnect it, then call again.",
            self.app.name
        );
        Error::new(ErrorCode::ReconnectRequired, message).with_detail("connectionId", &connection.id)
    }

    /// Whether its provider may have a way to end this connection's credential.
    pub(crate) fn can_revoke(&self, connection: &Connection) -> bool {
        self.oauth_revoke(connection).is_some() || self.provider.can_revoke(&connection.auth_method)
    }

    pub(crate) fn oauth_revoke(&self, connection: &Connection) -> Option<&Revoke> {
        self.app.method(&connection.auth_method).ok()?.oauth.as_ref()?.revoke.as_ref()
    }

    pub(crate) fn check_client_fits(&self, registered_at: &FieldValues, fields: &FieldValues) -> Result<()> {
        match registered_at.iter().find(|(name, value)| fields.get(*name) != Some(value)) {
            Some((_, value)) => Err(Error::invalid(format!(
                "{}'s OAuth client is registered at {value}, and works only there.",
                self.app.name
            ))),
            None => Ok(()),
        }
    }

    pub(crate) fn needs_client(&self) -> Error {
        Error::new(
            ErrorCode::InvalidConfig,
            format!("{} can't be signed in to yet: an administrator must give it an OAuth client.", self.app.name),
        )
    }

    /// Returns the catalog that stands for it in a search while its actions aren't at hand.
    pub(crate) fn summary(&self) -> &Arc<Catalog> {
        self.summary.get_or_init(|| Arc::new(Catalog::summary_of(&self.app)))
    }

    /// Returns its provider's triggers, and then the one that watches any list.
    ///
    /// A file that the host has not vouched for can't pass a write off as a poll, and registers no hooks.
    pub(crate) fn triggers(&self) -> &[ServedTrigger] {
        let serve = |mut trigger: Trigger| {
            let mut action = trigger.as_action();
            if self.definition.as_ref().is_some_and(effects::raises_operations) {
                effects::raise_operation(&mut action);
                trigger.hook_scopes = None;
            }
            if action.effect != Effect::Read || !naming::is_action_name(&action.name) {
                tracing::warn!(app = %self.id, trigger = action.name, "a trigger is left out: its name is not valid, or its request may write");
                return None;
            }
            Some(ServedTrigger {
                entry: Arc::new(Entry::of_trigger(self.id.as_str(), action)),
                trigger: Arc::new(trigger),
            })
        };
        self.triggers.get_or_init(|| {
            let own = self.provider.triggers().into_iter().filter(|trigger| trigger.name != list_watch::ITEM_ADDED);
            own.chain([list_watch::item_added()]).filter_map(serve).collect()
        })
    }

    pub(crate) fn trigger(&self, name: &str) -> Option<&ServedTrigger> {
        self.triggers().iter().find(|served| served.trigger.name == name)
    }

    /// Returns the text of its stored app file, apart from the actions.
    pub(super) fn file(&self) -> Option<&str> {
        self.definition.as_ref()?.file()
    }

    pub(crate) fn stored_listing(&self) -> Option<&Listing> {
        self.definition.as_ref()?.listing.as_ref()
    }

    /// The first scope of `needed` that the connection is known to lack.
    pub(crate) fn missing_scope<'a>(&self, connection: &Connection, needed: &'a [String]) -> Option<&'a String> {
        let granted = connection.scopes.as_ref()?;
        needed.iter().find(|needed| {
            !granted.contains(needed) && !granted.iter().any(|granted| self.app.scope_covers(granted, needed))
        })
    }

    /// Where the connection's calls go. `None` if the app has since changed so that they would go
    /// somewhere that its owner never agreed to.
    pub(crate) fn agreed_destinations(&self, connection: &Connection) -> Option<Arc<[Destination]>> {
        self.app.method(&connection.auth_method).ok()?;
        let destinations = if connection.fields.is_empty() && connection.fields.allowed_hosts.is_empty() {
            self.usual_destinations.clone()?
        } else {
            destinations(&self.app, &connection.fields)?
        };
        let agreed = destinations.iter().take_while(|own| connection.destinations.contains(&own.url)).count();
        if agreed == destinations.len() {
            return Some(destinations);
        }
        let needed = destinations.len() - self.app.server_names.len();
        (agreed >= needed).then(|| destinations.iter().take(agreed).cloned().collect())
    }
}

fn listing_settings(app: &App, definition: Option<&Definition>) -> Arc<str> {
    let rules = format!("{} {}", definition.is_some_and(effects::raises_operations), app.browsed);
    Digest::of(&[&app.id, &app.name, &rules, definition.and_then(Definition::file).unwrap_or_default()]).as_str().into()
}

fn destinations(app: &App, fields: &ConnectionSettings) -> Option<Arc<[Destination]>> {
    Some(app.destinations(&app.with_fixed(fields).ok()?).ok()?.into())
}

impl PartialEq for ServedApp {
    fn eq(&self, other: &Self) -> bool {
        (&self.id, &self.definition) == (&other.id, &other.definition)
    }
}

impl std::fmt::Debug for ServedApp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.id.fmt(f)
    }
}
