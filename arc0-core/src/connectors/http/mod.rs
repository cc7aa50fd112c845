//! HTTP APIs: any API by its base URL, and apps declared in a file.

mod argument;
mod argument_schema;
mod auth;
pub(crate) mod classify_error;
mod declared_action;
mod download;
mod embedded_file;
pub(crate) mod executor;
pub(crate) mod file;
pub(crate) mod fixed_request;
#[cfg(any(fuzzing, all(test, feature = "imap", feature = "mcp-client", feature = "openapi", feature = "server")))]
pub(crate) mod fuzz;
pub(crate) mod generic;
mod paging;
pub(crate) mod plan;
pub(crate) mod reply;
mod shape;
mod trigger;

use std::{collections::BTreeMap, sync::Arc};

use async_trait::async_trait;
use secrecy::SecretString;

pub use self::auth::Auth;
#[cfg(feature = "mcp-client")]
use self::{classify_error::ErrorBody, classify_error::Errors, classify_error::RateLimit};
use self::{
    executor::{Execution, HttpApi},
    file::{Inherited, ParsedFile},
    fixed_request::{FixedRequest, Trial},
    plan::RequestPlan,
    reply::ReplyForm,
    trigger::{DeclaredTrigger, TriggerCall, signature::WebhooksTable},
};
#[cfg(feature = "mcp-client")]
use crate::net::Response;
use crate::{
    base::{
        error::{Error, Result},
        text::quoted,
    },
    model::{
        action::{Action, Arguments},
        app::{Account, App, AuthMethod},
        look_up::Choice,
        oauth::{OAuthClient, OAuthHook, split_scopes},
        output::Output,
        trigger::{Polled, Trigger},
    },
    net::Request,
    provider::{
        Access, Grant, HookOutcome, HookRequest, NewHook, Prepared, Provider, ProviderError, RegisteredHook, Reply,
        Revocation,
    },
};

/// An app that is an HTTP API.
///
/// ```
/// use arc0_core::{Auth, HttpApp};
///
/// let acme = HttpApp::new("acme", "https://api.acme.example/v1")
///     .name("Acme")
///     .auth(Auth::Header("X-API-Key".into()))
///     .check_path("/me");
/// ```
#[derive(Clone, Debug)]
pub struct HttpApp {
    app: App,
    pub(super) api: HttpApi,
    /// By name. An app with none gets the generic tools.
    actions: BTreeMap<String, Action>,
    trial: Trial,
    /// For the auth methods that have their own.
    trials_by_method: BTreeMap<String, Trial>,
    revoke: Option<FixedRequest>,
    /// By name.
    triggers: BTreeMap<String, DeclaredTrigger>,
    webhooks: Option<WebhooksTable>,
    webhook_secret: Option<SecretString>,
}

impl HttpApp {
    /// Any API, by its base URL. Agents get `{id}__get` and `{id}__request`, which reach only paths
    /// under it. The key is sent as a bearer token unless [`auth`](Self::auth) says otherwise.
    pub fn new(id: impl Into<String>, base_url: impl Into<String>) -> Self {
        let id = id.into();
        let app = App::new(&id, &id).base_url(base_url);
        Self {
            app,
            api: HttpApi::default(),
            actions: BTreeMap::new(),
            trial: Trial::default(),
            trials_by_method: BTreeMap::new(),
            revoke: None,
            triggers: BTreeMap::new(),
            webhooks: None,
            webhook_secret: None,
        }
        .auth(Auth::Bearer)
    }

    /// An app from a file of up to 1 MiB, in the format that `docs/writing-an-app.md` describes.
    pub fn from_toml(source: &str) -> Result<Self> {
        let parsed = ParsedFile::parse(source)?;
        if !parsed.file.is_self_contained() {
            let message =
                "app file: its actions come from a document or an MCP server, so give it to `NewApp::from_toml`";
            return Err(Error::config(message));
        }
        parsed.compile(Inherited::default())
    }

    /// Sets what people call it.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.app.name = name.into();
        self
    }

    /// Sets the line that tells agents what it is for.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.app.description = description.into();
        self
    }

    /// Sets how the key is sent, in place of any other auth method.
    pub fn auth(mut self, auth: Auth) -> Self {
        let (method, signing) = auth.into_method();
        self.api.signing = [(method.id.clone(), signing)].into();
        self.app.auth_methods = vec![method];
        self.app.fields.retain(|field| field.auth_methods.is_empty());
        self.trials_by_method.clear();
        self
    }

    /// Sets a path that answers a GET with success only if the key is good, so that a mistyped key
    /// is caught on the form.
    pub fn check_path(mut self, path: &str) -> Self {
        self.trial.check = Some(FixedRequest::get(path));
        self.api.probe.clone_from(&self.trial.check);
        self
    }

    /// Fixes a field for every connection. The form no longer asks for it, and an address in it is
    /// trusted, so it may be a private one.
    pub fn with_field(mut self, name: &str, value: &str) -> Result<Self> {
        let value = self.app.field_named(name)?.accept(value)?;
        for field in self.app.fields.iter_mut().filter(|field| field.name == name) {
            field.fixed = Some(value.clone());
        }
        Ok(self)
    }

    /// Gives the app the host's OAuth client. Register `{public URL}/oauth/callback/{app}` with it.
    pub fn oauth_client(self, id: impl Into<String>, secret: impl Into<SecretString>) -> Self {
        Self { app: self.app.oauth_client(OAuthClient::new(id, secret)), ..self }
    }

    /// Gives the secret with which the provider signs the webhooks of the host's own app there, such as Slack's signing
    /// secret. Register `{public URL}/hooks/{app}` with it.
    pub fn webhook_secret(self, secret: impl Into<SecretString>) -> Self {
        Self { webhook_secret: Some(secret.into()), ..self }
    }

    /// Sets a hook on its OAuth exchanges.
    pub fn oauth_hook(mut self, hook: impl OAuthHook) -> Self {
        let hook: Arc<dyn OAuthHook> = Arc::new(hook);
        self.app
            .auth_methods
            .iter_mut()
            .flat_map(|method| &mut method.oauth)
            .for_each(|oauth| oauth.hook = Some(hook.clone()));
        self
    }

    /// Changes each of its URLs that starts with `prefix`, the OAuth ones too, for a test or a
    /// self-hosted edition. It is an error if none does.
    pub fn replace_url(mut self, prefix: &str, with: &str) -> Result<Self> {
        let (prefix, with) = (prefix.trim().trim_end_matches('/'), with.trim().trim_end_matches('/'));
        let of_methods = self.app.auth_methods.iter_mut().flat_map(AuthMethod::urls_mut);
        let mut replaced = false;
        for url in self.app.base_urls.iter_mut().chain(of_methods) {
            if let Some(rest) = url.strip_prefix(prefix).filter(|rest| rest.is_empty() || rest.starts_with('/')) {
                (*url, replaced) = (format!("{with}{rest}"), true);
            }
        }
        if replaced {
            Ok(self)
        } else {
            Err(Error::config(format!("none of {}'s URLs starts with {}", self.app.name, quoted(prefix))))
        }
    }

    /// Drops the limits that its file puts on actions, for a client that the provider has exempted.
    pub fn without_action_limits(mut self) -> Self {
        self.actions.values_mut().for_each(|action| action.limit = None);
        self.triggers.values_mut().for_each(|declared| declared.trigger.limit = None);
        self
    }

    /// Returns a declared action, if this is the app `id` and has one of that name.
    #[cfg(feature = "apps")]
    pub(super) fn action_mut(&mut self, id: &str, name: &str) -> Option<&mut Action> {
        if self.app.id == id { self.actions.get_mut(name) } else { None }
    }

    /// Returns the actions that its file declares.
    pub(super) fn declared(&self) -> &BTreeMap<String, Action> {
        &self.actions
    }

    /// Returns true if its file says how to try a key.
    #[cfg(any(feature = "openapi", feature = "mcp-client"))]
    pub(super) fn tries_keys(&self, access: &Access) -> bool {
        self.trial(access).requests().next().is_some()
    }

    fn trial(&self, access: &Access) -> &Trial {
        self.trials_by_method.get(access.auth_method()).unwrap_or(&self.trial)
    }

    /// Returns the plan of a declared action, or `None` for a generic tool.
    fn plan_of<'a>(&'a self, action: &'a Action) -> Result<Option<&'a RequestPlan>, ProviderError> {
        if action.generic {
            return Ok(None);
        }
        // A project's app is served without its actions, which are loaded apart and bring their plans with them.
        let plan = self.actions.get(&action.name).unwrap_or(action).plan.get_or_make(|| None);
        plan.map(Some).ok_or_else(|| ProviderError::failed("the app has no such action"))
    }

    fn trigger_call<'a>(&'a self, access: &'a Access, trigger: &Trigger) -> Result<TriggerCall<'a>, ProviderError> {
        let declared =
            self.triggers.get(&trigger.name).ok_or_else(|| ProviderError::failed("the app has no such trigger"))?;
        Ok(TriggerCall { declared, api: &self.api, access })
    }

    async fn run(
        &self,
        access: &Access,
        action: &Action,
        arguments: Arguments,
        form: ReplyForm,
    ) -> Result<Reply, ProviderError> {
        let execution = Execution { api: &self.api, access, action, form };
        match self.plan_of(action)? {
            Some(plan) => execution.run(plan, arguments).await,
            None => execution.run_raw(arguments).await,
        }
    }
}

/// The failure that a reply's status stands for, at an API with no quirks.
#[cfg(feature = "mcp-client")]
pub(super) fn check_status(response: &Response, now: time::OffsetDateTime) -> Result<(), ProviderError> {
    classify_error::check(response, &Errors::default(), &RateLimit::default(), ErrorBody::Whole, now)
}

#[async_trait]
impl Provider for HttpApp {
    fn app(&self) -> App {
        App { streams_base64: true, ..self.app.clone() }
    }

    fn actions(&self) -> Vec<Action> {
        if self.actions.is_empty() { generic::actions(&self.app) } else { self.actions.values().cloned().collect() }
    }

    fn prepare(&self, action: &Action, arguments: Arguments) -> Result<Prepared, ProviderError> {
        match self.plan_of(action)? {
            Some(plan) => plan.prepare(action, arguments),
            None => generic::prepare(action, arguments),
        }
    }

    async fn execute(&self, access: &Access, action: &Action, arguments: Arguments) -> Result<Output, ProviderError> {
        self.run(access, action, arguments, ReplyForm::Whole).await?.into_output()
    }

    async fn stream(&self, access: &Access, action: &Action, arguments: Arguments) -> Result<Reply, ProviderError> {
        self.run(access, action, arguments, ReplyForm::streamed(access)).await
    }

    async fn look_up(&self, access: &Access) -> Result<Vec<Choice>, ProviderError> {
        let method = self.app.method(access.auth_method()).ok();
        let Some(look_up) = method.and_then(|method| method.look_up.clone()) else { return Ok(Vec::new()) };
        let request =
            Request::new(http::Method::GET, access.base_url()?.clone()).header("accept", "application/json")?;
        // A header such as Xero's tenant is made from a field that this is about to fill.
        let mut api = self.api.clone();
        api.signing.values_mut().for_each(|signing| signing.leave_out(|name| look_up.keep.contains_key(name)));
        let response = api.send_own(access, request).await?;
        Ok(access
            .http()
            .allowance
            .process(response.body.len(), move || fixed_request::choices(&look_up, &response))
            .await?)
    }

    async fn check(&self, access: &Access) -> Result<Grant, ProviderError> {
        let Some(check) = &self.trial(access).check else { return Ok(Grant::unchecked()) };
        let response = self.api.send_fixed(access, check).await?;
        let scopes = check.scopes_header.as_ref().and_then(|name| response.header(name));
        Ok(Grant { scopes: scopes.and_then(split_scopes), ..Grant::default() })
    }

    async fn account(&self, access: &Access) -> Result<Option<Account>, ProviderError> {
        let Some(look_up) = &self.trial(access).account else { return Ok(None) };
        let (response, look_up) = (self.api.send_fixed(access, &look_up.endpoint).await?, look_up.clone());
        access.http().allowance.process(response.body.len(), move || look_up.read(&response)).await?.map(Some)
    }

    fn can_revoke(&self, _: &str) -> bool {
        self.revoke.is_some()
    }

    async fn revoke(&self, access: &Access) -> Result<Revocation, ProviderError> {
        let Some(revoke) = &self.revoke else { return Ok(Revocation::Unsupported) };
        match self.api.send_fixed(access, revoke).await {
            Ok(_) => Ok(Revocation::Confirmed),
            Err(ProviderError::Rejected(_)) if self.api.probe.is_some() && self.api.key_is_dead(access).await => {
                Ok(Revocation::Confirmed)
            }
            Err(error) => Err(error),
        }
    }

    fn triggers(&self) -> Vec<Trigger> {
        let can_check_hooks =
            self.webhooks.as_ref().is_some_and(|own| !own.uses_app_secret || self.webhook_secret.is_some());
        let mut triggers: Vec<Trigger> = self.triggers.values().map(|declared| declared.trigger.clone()).collect();
        if !can_check_hooks {
            triggers.iter_mut().for_each(|trigger| trigger.hook_scopes = None);
        }
        triggers
    }

    async fn poll(
        &self,
        access: &Access,
        trigger: &Trigger,
        arguments: &Arguments,
        cursor: Option<&str>,
    ) -> Result<Polled, ProviderError> {
        self.trigger_call(access, trigger)?.poll(arguments, cursor).await
    }

    async fn register_hook(
        &self,
        access: &Access,
        trigger: &Trigger,
        arguments: &Arguments,
        hook: &NewHook,
    ) -> Result<RegisteredHook, ProviderError> {
        self.trigger_call(access, trigger)?.register_hook(arguments, hook).await
    }

    async fn remove_hook(
        &self,
        access: &Access,
        trigger: &Trigger,
        arguments: &Arguments,
        id: &str,
    ) -> Result<(), ProviderError> {
        self.trigger_call(access, trigger)?.remove_hook(arguments, id).await
    }

    async fn hook_account(&self, access: &Access) -> Result<Option<String>, ProviderError> {
        let question = self.webhooks.as_ref().and_then(|webhooks| webhooks.own_account.as_ref());
        let (Some(question), Some(declared), Some(_)) = (question, self.triggers.values().next(), &self.webhook_secret)
        else {
            return Ok(None);
        };
        TriggerCall { declared, api: &self.api, access }.ask(question, &Arguments::new()).await.map(Some)
    }

    fn read_hook(&self, request: &HookRequest, secret: Option<&SecretString>) -> HookOutcome {
        let Some(webhooks) = &self.webhooks else { return HookOutcome::Refused };
        let of_hook = if webhooks.uses_app_secret { None } else { secret };
        webhooks.read(&self.app.id, request, of_hook.or(self.webhook_secret.as_ref()))
    }
}
