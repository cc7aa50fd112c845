//! `search_actions`: which actions are searched, and what the agent is told beside the matches.

use std::{collections::HashSet, sync::Arc};

use serde::Deserialize;
use serde_json::Value;

use super::{
    finder::ActionFinder,
    search_reply::{Match, MatchDetail},
};
use crate::{
    base::{error::Result, ids::AppId},
    catalog::Service,
    engine::{
        apps::catalogs::unpack_all,
        calls::usable_connection::UsableConnection,
        embeddings::CatalogSource,
        gate::{
            handler::ActionSet,
            ranking::{Candidate, Progress},
        },
        served_app::ServedApp,
    },
    model::{
        catalog::{Catalog, Entry, ListedAction, built_in},
        output::Output,
        permission::Permission,
        policy::Decision,
    },
};

/// How many chunks of unconnected apps' stored actions one search may load and score. An app takes at least one.
const MAX_ADVISED_CHUNKS: usize = 32;
const MAX_LIMIT: usize = 100;

#[derive(Deserialize)]
pub(super) struct SearchRequest {
    query: String,
    app: Option<String>,
    /// JSON Schema counts 5.0 as an integer.
    limit: Option<f64>,
}

/// The apps that one search covers.
struct SearchScope {
    usable: Vec<UsableConnection>,
    /// Some of the caller's connections can't be used now.
    has_unusable: bool,
    /// The apps that the user could connect. They are ranked too, but only to advise connecting one.
    unconnected: Vec<UnconnectedApp>,
    /// The same for the catalog's services, which are ranked by their descriptions alone.
    services: Vec<&'static Service>,
    service_summaries: Option<Arc<Catalog>>,
}

struct UnconnectedApp {
    app: Arc<ServedApp>,
    /// Its actions, or its name and description where those aren't at hand.
    catalog: Arc<Catalog>,
}

impl ActionFinder<'_> {
    pub(super) async fn search(&self, SearchRequest { query, app, limit }: SearchRequest) -> Result<Output> {
        let Self { gate, admitted } = *self;
        let (query, limit) = (query.trim(), limit.map(|limit| (limit as usize).min(MAX_LIMIT)));
        let asked = app.as_deref().map(str::trim).filter(|app| !app.is_empty());
        let local = [&gate.handlers.capabilities, &gate.handlers.built_ins];
        if let Some(local) = local.into_iter().find(|local| asked == Some(local.app)) {
            return Ok(self.search_in(ActionSet::Local(local), query, limit).await);
        }
        let app = asked.map(|app| gate.apps.named(&admitted.settings, app)).transpose()?.map(|app| &app.id);
        let scope = self.scope(app, query.contains(char::is_alphanumeric).then_some(query)).await?;
        let sets = self.sets_in(&scope, app);
        let mut scores = gate.ranker.score(&admitted.caller.project, query, &candidates(&sets, &scope)).await;
        let of_unconnected = scores.split_off(sets.len().min(scores.len()));
        let found = self.best_matches(query, &sets, scores, limit);

        let advice = self.advice_to_connect(&scope, of_unconnected, found.first());
        let note = if advice.is_some() {
            advice.as_deref()
        } else if scope.has_unusable {
            Some(
                "Some of the user's connections can't be used now, so their actions are left out. They may need a reconnect.",
            )
        } else if scope.usable.is_empty() && gate.handlers.capabilities.catalog.is_empty() {
            Some("No connected app was searched. The user must connect one first.")
        } else {
            found.is_empty().then_some("Nothing matched. Try other words, or an empty query to list everything.")
        };
        Ok(self.reply(query, &found, limit, note))
    }

    /// Searches the actions of one connection, or the host's or arc0's own.
    pub(super) async fn search_in(&self, set: ActionSet<'_>, query: &str, limit: Option<usize>) -> Output {
        let scores = self.gate.ranker.score(&self.admitted.caller.project, query, &[candidate(set)]).await;
        self.reply(query, &self.best_matches(query, &[set], scores, limit), limit, None)
    }

    /// Does the work that the caller's searches would otherwise leave to the background.
    pub(crate) async fn prepare_search(&self, report: &Progress<'_>) -> Result<()> {
        // These are the apps that a search ranks when its query names none.
        let scope = self.scope(None, Some("")).await?;
        let candidates = candidates(&self.sets_in(&scope, None), &scope);
        self.gate.ranker.prepare(&self.admitted.caller.project, &candidates, report).await
    }

    /// Returns every action that a search could give, in one app or in all but the built-ins.
    pub(crate) async fn all_actions(&self, app: Option<&str>) -> Result<Vec<Value>> {
        let Self { gate, admitted } = *self;
        let app = app.map(|app| gate.apps.named(&admitted.settings, app)).transpose()?.map(|app| &app.id);
        let usable =
            gate.visibility.usable_among(admitted, gate.visibility.live_connections(admitted, app).await?).await?;
        for usable in &usable {
            unpack_all(&usable.catalog).await;
        }
        let capabilities = app.is_none().then_some(ActionSet::Local(&gate.handlers.capabilities));
        let sets = capabilities.into_iter().chain(usable.iter().map(ActionSet::Connection));
        let found =
            sets.flat_map(|set| set.catalog().entries().filter_map(move |entry| self.findable(set, entry, 0.0)));
        Ok(found.map(|found| self.describe(&found, MatchDetail::Usual)).collect())
    }

    /// Unconnected apps are included only if there is a `query` to advise on.
    async fn scope(&self, app: Option<&AppId>, query: Option<&str>) -> Result<SearchScope> {
        let Self { gate, admitted } = *self;
        let mut connections = gate.visibility.live_connections(admitted, app).await?;
        let may_execute = admitted.caller.require(&Permission::Execute).is_ok();
        connections.retain(|own| {
            may_execute && own.controls.admits(&admitted.caller.agent) && !own.controls.capabilities_only
        });
        let (count, connected) =
            (connections.len(), HashSet::<AppId>::from_iter(connections.iter().map(|own| own.app.clone())));
        let usable = gate.visibility.usable_among(admitted, connections).await?;

        let could_connect = query.is_some() && may_execute && admitted.caller.user.is_some();
        let is_unconnected = |id: &str| app.is_none_or(|app| *app == id) && !connected.contains(id);
        let mut services = Vec::new();
        if could_connect {
            services.extend(gate.apps.connectable_services(&admitted.settings).filter(|own| is_unconnected(own.id)));
        }
        let service_summaries = (!services.is_empty()).then(|| gate.apps.service_summaries().clone());
        let apps =
            gate.apps.connectable(&admitted.settings).filter(|app| could_connect && is_unconnected(app.id.as_str()));
        let unconnected = self.with_catalogs(apps.collect(), query.unwrap_or_default()).await;
        Ok(SearchScope { has_unusable: usable.len() < count, usable, unconnected, services, service_summaries })
    }

    /// Gives each unconnected app what it is ranked by. Only a bounded amount of stored actions is loaded, so that a user
    /// doesn't pay for every app of their project: first those of apps that the query names, and then the smallest.
    async fn with_catalogs(&self, mut apps: Vec<&Arc<ServedApp>>, query: &str) -> Vec<UnconnectedApp> {
        let chunks = |app: &ServedApp| app.stored_listing().map_or(0, |listing| listing.chunks);
        let query = query.to_lowercase();
        apps.sort_by_cached_key(|app| (!query.contains(&app.app.name.to_lowercase()), chunks(app)));
        let (mut unconnected, mut chunks_left) = (Vec::new(), MAX_ADVISED_CHUNKS);
        for app in apps {
            let mut catalog = None;
            if let Some(left) = chunks_left.checked_sub(chunks(app)) {
                chunks_left = left;
                catalog = self.gate.catalogs.app_catalog(&self.admitted.caller.project, app).await.ok();
            }
            let catalog = catalog.filter(|catalog| catalog.has_operations()).unwrap_or_else(|| app.summary().clone());
            unconnected.push(UnconnectedApp { app: app.clone(), catalog });
        }
        unconnected
    }

    /// Says how to connect the app that has the best match, if that is not a connected one.
    fn advice_to_connect(
        &self,
        scope: &SearchScope,
        mut scores: Vec<Vec<f32>>,
        best_connected: Option<&Match<'_>>,
    ) -> Option<String> {
        let Self { gate, admitted } = *self;
        let is_allowed = |app: &ServedApp, catalog: &Arc<Catalog>, listed: ListedAction<'_>| {
            let is_not_denied = |entry: &Entry| {
                let subject = admitted.subject(&entry.policy_name, admitted.effects(entry).least());
                gate.policy.policies(admitted, false).decide(subject, None).decision != Decision::Deny
            };
            Arc::ptr_eq(catalog, app.summary()) || listed.with_names_and_effects(is_not_denied)
        };
        let (mut best_score, mut best_app) = (best_connected.map_or(0.0, |found| found.score), None);
        let of_services =
            scope.service_summaries.iter().zip(scores.split_off(scope.unconnected.len().min(scores.len())));
        for (UnconnectedApp { app, catalog }, scores) in scope.unconnected.iter().zip(scores) {
            for (score, listed) in scores.into_iter().zip(catalog.listed()) {
                if score > best_score && is_allowed(app, catalog, listed) {
                    (best_score, best_app) = (score, Some((app.id.as_str(), app.app.name.as_str())));
                }
            }
        }
        for (entry, score) in of_services.flat_map(|(summaries, scores)| summaries.entries().zip(scores)) {
            if score > best_score
                && let Some(service) = scope.services.iter().find(|service| service.id == entry.action.name)
            {
                (best_score, best_app) = (score, Some((service.id, service.name)));
            }
        }
        let (id, name) = best_app?;
        let manage = gate.handlers.local(built_in::MANAGE_CONNECTIONS);
        let may_connect = admitted.caller.require(&Permission::Connect).is_ok()
            && manage
                .is_some_and(|(local, entry)| gate.visibility.check_visible(admitted, local.target(entry)).is_ok());
        let how = if may_connect {
            format!("Call manage_connections with operation \"connect\" and app \"{id}\" for a link.")
        } else {
            "Ask the user to connect it in the application that you run in.".into()
        };
        Some(format!("The best match is in {name}, which the user has not connected. {how}"))
    }
}

impl<'a> ActionFinder<'a> {
    fn sets_in(&self, scope: &'a SearchScope, app: Option<&AppId>) -> Vec<ActionSet<'a>> {
        let mut sets: Vec<_> = scope.usable.iter().map(ActionSet::Connection).collect();
        if app.is_none() {
            sets.extend([&self.gate.handlers.capabilities, &self.gate.handlers.built_ins].map(ActionSet::Local));
        }
        sets
    }
}

fn candidates<'a>(sets: &[ActionSet<'a>], scope: &'a SearchScope) -> Vec<Candidate<'a>> {
    let of_app = |UnconnectedApp { app, catalog }: &'a UnconnectedApp| Candidate {
        catalog,
        source: CatalogSource::of_app(app),
        context: String::new(),
    };
    let of_services = |catalog| Candidate { catalog, source: CatalogSource::Host, context: String::new() };
    let unconnected = scope.unconnected.iter().map(of_app).chain(scope.service_summaries.iter().map(of_services));
    sets.iter().copied().map(candidate).chain(unconnected).collect()
}

fn candidate(set: ActionSet<'_>) -> Candidate<'_> {
    match set {
        ActionSet::Local(local) => {
            Candidate { catalog: &local.catalog, source: CatalogSource::Host, context: String::new() }
        }
        ActionSet::Connection(usable) => Candidate {
            catalog: &usable.catalog,
            source: CatalogSource::of_connection(&usable.app, &usable.connection),
            context: own_words(usable),
        },
    }
}

/// What tells this connection from the user's others, so that "work calendar" finds the right one.
fn own_words(UsableConnection { connection, .. }: &UsableConnection) -> String {
    let label = connection.label.iter().map(|label| label.as_str());
    let account = connection.account.iter().map(|account| account.name.as_str());
    label
        .chain(account)
        .chain(connection.description.as_deref())
        .chain(connection.tags.iter().map(String::as_str))
        .collect::<Vec<_>>()
        .join(" ")
}
