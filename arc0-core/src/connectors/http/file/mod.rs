//! Reads an app file. Whatever is wrong with one is found here, and not when an agent calls.

mod auth;
pub(crate) mod check;
pub(crate) mod faults;
pub(crate) mod packing;
pub(crate) mod source;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, de::IgnoredAny};
use toml::Spanned;

use self::{
    auth::{AuthTable, check_signing},
    faults::{FileFault, FileFaults},
    source::{DocumentTable, McpTable, OperationEdit},
};
use super::{
    HttpApp,
    argument::Argument,
    auth::Auth,
    classify_error::{Errors, RateLimit},
    declared_action::ActionTable,
    executor::HttpApi,
    fixed_request::{AccountLookUp, FixedRequest, Trial},
    trigger::{DeclaredTrigger, signature::WebhooksTable, table::TriggerTable},
};
use crate::{
    auth::signer::{Signing, ValueTemplate},
    base::{
        error::{Error, Result},
        ids::AppId,
        text::quoted,
    },
    model::{
        action::Action,
        app::{App, AuthMethod},
        field::Field,
    },
};

const MAX_FILE_BYTES: usize = 1 << 20;
/// The name of an MCP server among the `[servers]` of a file that also has a `base_url`.
const MCP_SERVER: &str = "mcp";

/// An app for arc0: how to connect a service, and what agents can do there.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct AppFile {
    /// Up to 32 lower-case letters, digits and hyphens. It starts the name of each action.
    #[schemars(with = "String")]
    id: Spanned<String>,
    /// What people call it.
    name: Option<String>,
    /// One line on what it is for.
    #[serde(default)]
    description: String,
    /// Where calls go. It may hold fields, as `{name}`. With a document, it replaces the document's servers.
    #[schemars(with = "Option<String>")]
    base_url: Option<Spanned<String>>,
    /// Further base URLs, by the name that actions choose them with.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, String>")]
    servers: IndexMap<String, Spanned<String>>,
    /// Headers of every request.
    #[serde(default)]
    headers: BTreeMap<String, ValueTemplate>,
    /// The settings that each connection has.
    #[serde(default)]
    #[schemars(with = "Vec<Field>")]
    fields: Vec<Spanned<Field>>,
    /// The ways to connect. The first that can be used is the default.
    #[serde(default)]
    #[schemars(with = "Vec<AuthTable>")]
    auth: Vec<Spanned<AuthTable>>,
    /// For each scope, the narrower ones that it includes.
    #[serde(default)]
    implied_scopes: BTreeMap<String, Vec<String>>,
    #[serde(default)]
    errors: Errors,
    #[serde(default)]
    rate_limit: RateLimit,
    /// A request that every good key may make.
    #[schemars(with = "Option<FixedRequest>")]
    check: Option<Spanned<FixedRequest>>,
    /// A request whose reply names the account.
    #[schemars(with = "Option<AccountLookUp>")]
    account: Option<Spanned<AccountLookUp>>,
    /// A request that ends the key.
    #[schemars(with = "Option<FixedRequest>")]
    revoke: Option<Spanned<FixedRequest>>,
    #[schemars(with = "Option<DocumentTable>")]
    pub(crate) document: Option<Spanned<DocumentTable>>,
    /// Changes to the document's operations, by their names.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, OperationEdit>")]
    pub(crate) operations: IndexMap<String, Spanned<OperationEdit>>,
    #[schemars(with = "Option<McpTable>")]
    pub(crate) mcp: Option<Spanned<McpTable>>,
    /// Arguments that several actions take.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Argument>")]
    arguments: IndexMap<String, Argument>,
    #[serde(default)]
    #[schemars(with = "Vec<ActionTable>")]
    actions: Vec<Spanned<ActionTable>>,
    #[serde(default)]
    #[schemars(with = "Vec<TriggerTable>")]
    triggers: Vec<Spanned<TriggerTable>>,
    #[schemars(with = "Option<WebhooksTable>")]
    webhooks: Option<Spanned<WebhooksTable>>,
    /// What arc0's catalog says about the app. It changes nothing.
    #[serde(default, rename = "catalog")]
    #[schemars(with = "BTreeMap<String, serde_json::Value>")]
    _catalog: IgnoredAny,
}

/// What a file takes from its document, where it says nothing itself.
#[derive(Default)]
pub(crate) struct Inherited {
    pub(crate) base_urls: Vec<String>,
    pub(crate) methods: Vec<(AuthMethod, Signing)>,
}

/// An app file that has been parsed, with its text, by which a fault gets its line.
pub(crate) struct ParsedFile<'a> {
    pub(crate) file: AppFile,
    source: &'a str,
}

impl<'a> ParsedFile<'a> {
    pub(crate) fn parse(source: &'a str) -> Result<Self> {
        Self::parse_or_fault(source).map_err(|(_, error)| error)
    }

    /// Returns a failure both as one line and as an error that shows the place in the text.
    pub(crate) fn parse_or_fault(source: &'a str) -> Result<Self, (FileFault, Error)> {
        if source.len() > MAX_FILE_BYTES {
            let message = "it is larger than 1 MiB";
            return Err((FileFault::at(source, 0, message), Error::config(format!("app file: {message}"))));
        }
        match toml::from_str(source) {
            Ok(file) => Ok(Self { file, source }),
            Err(error) => {
                let fault = FileFault::at(source, error.span().map_or(0, |span| span.start), error.message());
                Err((fault, Error::config(format!("app file: {error}"))))
            }
        }
    }

    /// Leaves out its actions and triggers, which are most of the work of compiling it, for a caller that only describes the app.
    pub(crate) fn without_actions(mut self) -> Self {
        self.file.actions.clear();
        self.file.triggers.clear();
        self
    }

    /// Returns the part of the app that arc0 makes HTTP requests for, or the file's first fault.
    pub(crate) fn compile(self, inherited: Inherited) -> Result<HttpApp> {
        let place = format!("app {}", quoted(self.file.id.get_ref()));
        let (app, faults) = self.compile_with_faults(inherited);
        match faults.into_iter().next() {
            Some(FileFault { line, message }) => Err(Error::config(format!("{place}: {message} (line {line})"))),
            None => Ok(app),
        }
    }

    /// Returns all that could be compiled, and every fault.
    pub(crate) fn compile_with_faults(self, inherited: Inherited) -> (HttpApp, Vec<FileFault>) {
        let (Self { mut file, source }, mut signing) = (self, BTreeMap::new());
        let mut faults = FileFaults::new(source);
        file.check_source(&mut faults);
        let mut app = file.described(inherited.base_urls, &mut faults);
        let own_trials = file.auth.iter().filter_map(|table| Some((table.span(), table.get_ref().own_trial()?)));
        let own_trials: Vec<_> = own_trials.collect();
        let mut methods: Vec<_> =
            file.auth.drain(..).map(|table| (table.span(), table.into_inner().into_method())).collect();
        if methods.is_empty() {
            let usual = Some(inherited.methods).filter(|methods| !methods.is_empty());
            let usual = usual.unwrap_or_else(|| vec![Auth::Bearer.into_method()]);
            methods.extend(usual.into_iter().map(|method| (file.id.span(), method)));
        }
        for (span, (method, mut own)) in methods {
            for (name, value) in &file.headers {
                own.add_default_header(name.trim(), value);
            }
            let place = format!("auth {}", quoted(&method.id));
            faults.note(&span, check_signing(&app, &method, &own).map_err(|error| error.in_config(place)));
            faults.note(&span, app.check_method(&method));
            signing.insert(method.id.clone(), own);
            app.auth_methods.push(method);
        }
        if faults.is_empty() {
            faults.note(&file.fields.first().map_or(file.id.span(), Spanned::span), app.check());
        }
        let of_account = file.account.iter().map(|account| (account.span(), &account.get_ref().endpoint));
        let requests = file.check.iter().chain(&file.revoke).map(|request| (request.span(), request.get_ref()));
        let of_methods =
            own_trials.iter().flat_map(|(span, (_, trial))| trial.requests().map(|own| (span.clone(), own)));
        for (span, request) in requests.chain(of_account).chain(of_methods) {
            faults.note(&span, request.path.names().try_for_each(|name| app.field_named(name).map(drop)));
        }
        let actions = file.compile_actions(&app, &mut faults);
        if !actions.is_empty() {
            app.raw_tools = super::generic::beside_actions(&app);
        }
        let triggers = file.compile_triggers(&app, &actions, &mut faults);
        let webhooks = file.webhooks.map(Spanned::into_inner);
        let trial =
            Trial { check: file.check.map(Spanned::into_inner), account: file.account.map(Spanned::into_inner) };
        let probe = trial.requests().next().cloned();
        let api = HttpApi { signing, errors: file.errors, rate_limit: file.rate_limit, probe };
        let trials_by_method = own_trials.into_iter().map(|(_, own)| own).collect();
        let revoke = file.revoke.map(Spanned::into_inner);
        (
            HttpApp { app, api, actions, trial, trials_by_method, revoke, triggers, webhooks, webhook_secret: None },
            faults.into_list(),
        )
    }
}

impl AppFile {
    pub(crate) fn has_base_url(&self) -> bool {
        self.base_url.is_some()
    }

    pub(crate) fn has_auth(&self) -> bool {
        !self.auth.is_empty()
    }

    /// Returns true if all of its actions are declared in it.
    pub(crate) fn is_self_contained(&self) -> bool {
        self.document.is_none() && self.mcp.is_none()
    }

    /// Returns the app with its addresses and fields, and no auth method yet.
    fn described(&self, inherited_urls: Vec<String>, faults: &mut FileFaults<'_>) -> App {
        let id = self.id.get_ref().trim();
        faults.note(&self.id.span(), id.parse::<AppId>());
        let mut app = App::new(id, self.name.as_deref().unwrap_or(id).trim()).description(self.description.trim());
        app.fields = self.fields.iter().map(|field| field.get_ref().clone()).collect();
        app.implied_scopes = self.implied_scopes.clone();
        let of_mcp = self.mcp.iter().map(|mcp| (mcp.span(), mcp.get_ref().url_without_query()));
        let own = self.base_url.iter().chain(self.servers.values()).map(|url| (url.span(), url.get_ref().trim()));
        for (span, url) in own.chain(of_mcp) {
            faults.note(&span, app.check_url(url));
            app.base_urls.push(url.to_owned());
        }
        app.server_names = self.servers.keys().cloned().collect();
        app.server_names.extend((self.mcp.is_some() && self.has_base_url()).then(|| MCP_SERVER.into()));
        if app.base_urls.is_empty() {
            app.base_urls = inherited_urls;
        }
        app
    }

    fn compile_actions(&mut self, app: &App, faults: &mut FileFaults<'_>) -> BTreeMap<String, Action> {
        let mut actions = BTreeMap::new();
        for table in self.actions.drain(..) {
            let (span, place) = (table.span(), format!("action {}", quoted(&table.get_ref().name)));
            let compiled = table.into_inner().compile(&self.arguments, app).map_err(|error| error.in_config(&place));
            if let Some(action) = faults.note(&span, compiled)
                && actions.insert(action.name.clone(), action).is_some()
            {
                faults.add(&span, format!("{place} is declared twice"));
            }
        }
        actions
    }

    fn compile_triggers(
        &mut self,
        app: &App,
        actions: &BTreeMap<String, Action>,
        faults: &mut FileFaults<'_>,
    ) -> BTreeMap<String, DeclaredTrigger> {
        self.webhooks.iter().for_each(|webhooks| _ = faults.note(&webhooks.span(), webhooks.get_ref().check()));
        // A document or a server has further actions, and one that has a fault is missing here. So are all of them when a
        // project's file is read apart from its listing.
        let knows_all = self.is_self_contained() && faults.is_empty() && !actions.is_empty();
        let is_action = |name: &str| if actions.contains_key(name) { Some(true) } else { knows_all.then_some(false) };
        let mut triggers = BTreeMap::new();
        for table in self.triggers.drain(..) {
            let (span, place) = (table.span(), format!("trigger {}", quoted(&table.get_ref().name)));
            let compiled =
                table.into_inner().compile(&self.arguments, app, is_action).map_err(|error| error.in_config(&place));
            let Some(declared) = faults.note(&span, compiled) else { continue };
            if declared.trigger.hook_scopes.is_some() && self.webhooks.is_none() {
                faults.add(&span, format!("{place} has a `hook`, so the file needs `[webhooks]`"));
            }
            if triggers.insert(declared.trigger.name.clone(), declared).is_some() {
                faults.add(&span, format!("{place} is declared twice"));
            }
        }
        triggers
    }
}
