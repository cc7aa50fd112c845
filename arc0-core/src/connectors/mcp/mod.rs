//! An MCP server as an app, over Streamable HTTP or the older HTTP+SSE.

mod authority;
mod content;
pub(crate) mod discovery;
#[cfg(any(fuzzing, all(test, feature = "imap", feature = "mcp-client", feature = "openapi", feature = "server")))]
pub(crate) mod fuzz;
mod http_sse;
mod message;
mod request;
pub(crate) mod tools;
mod transport;

use std::{borrow::Cow, time::Duration};

use async_trait::async_trait;
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use url::Url;

pub(super) use self::discovery::inspect;
use self::transport::{ExchangeError, McpSession, McpTransport};
use super::{
    definition::{
        keys::{KeySet, NO_KEYS},
        server::McpServer,
    },
    http::{
        Auth,
        executor::HttpApi,
        file::source::{McpTable, WhoAmI},
    },
};
use crate::{
    auth::signer::Signing,
    base::{
        cache::Cache,
        error::Result,
        json::{MAX_VALUES, count_values},
        template::Template,
        token::Digest,
    },
    model::{
        action::{Action, Arguments},
        app::{Account, App, AuthMethod},
        output::Output,
    },
    provider::{Access, Grant, Provider, ProviderError},
};

const MAX_PAGES: usize = 64;
const MAX_TOOLS: usize = 5_000;
const MAX_ROUNDS: usize = 10;
const SESSION_CACHE_BYTES: usize = 4 << 20;
/// The memory that one session takes, apart from the id that its server gave it.
const SESSION_OVERHEAD_BYTES: usize = 256;
const SESSION_IDLE: Duration = Duration::from_secs(600);

pub(super) struct McpApp {
    app: App,
    address: ServerAddress,
    /// How each auth method signs, and an app file's rules for errors.
    api: HttpApi,
    who_am_i: Option<WhoAmI>,
    /// By connection and credential: a server may tie a session to the account that began it.
    sessions: Cache<String, McpSession>,
}

enum ServerAddress {
    Fixed(Url),
    /// It is filled from each connection's fields.
    WithFields(Template),
}

impl McpApp {
    pub(super) fn new(app: App, server: &McpServer) -> Result<Self> {
        let method = match &server.authority {
            Some(authority) => AuthMethod::oauth("oauth", authority.oauth()?),
            None => server.keys.method(),
        };
        let own = if server.authority.is_some() { Signing::bearer_token() } else { server.keys.signing() };
        let signing = [(NO_KEYS.into(), Signing::default()), (method.id.clone(), own)].into();
        let mut app = app.base_url(&server.url[..url::Position::AfterPath]).auth_method(method);
        if server.was_open {
            app = app.auth_method(KeySet::from(&Auth::None).method());
        }
        let api = HttpApi { signing, ..HttpApi::default() };
        Ok(Self::at(app, ServerAddress::Fixed(server.url.clone()), api, server.who_am_i.clone()))
    }

    /// Serves an app file's server, with the file's auth methods.
    pub(super) fn for_file(app: App, table: McpTable, api: HttpApi) -> Result<Self> {
        Ok(Self::at(app, ServerAddress::WithFields(Template::parse(table.url.trim())?), api, table.who_am_i))
    }

    fn at(app: App, address: ServerAddress, api: HttpApi, who_am_i: Option<WhoAmI>) -> Self {
        let sessions = Cache::new(SESSION_CACHE_BYTES, 1).time_to_idle(SESSION_IDLE);
        Self { app, address, api, who_am_i, sessions }
    }

    fn url(&self, access: &Access) -> Result<Cow<'_, Url>, ProviderError> {
        match &self.address {
            ServerAddress::Fixed(url) => Ok(Cow::Borrowed(url)),
            ServerAddress::WithFields(template) => {
                let url = template.fill_with(|name| access.field(name).unwrap_or_default()).parse();
                url.map(Cow::Owned).map_err(|_| ProviderError::failed("the server's address is not a URL"))
            }
        }
    }

    /// Applies an app file's rules to a tool's error. A refused key is confirmed, so that a tool can't end a connection.
    async fn classify(&self, access: &Access, error: ProviderError) -> ProviderError {
        let ProviderError::Failed { status: None, message } = error else { return error };
        match self.api.errors.of_tool_error(message) {
            ProviderError::Rejected(message)
                if !access.context().can_renew_credential()
                    && self.api.probe.is_some()
                    && !self.api.key_is_dead(access).await =>
            {
                ProviderError::failed(message)
            }
            error => error,
        }
    }

    async fn request(
        &self,
        access: &Access,
        method: &str,
        params: &Value,
        headers: &[(String, String)],
    ) -> Result<Value, ProviderError> {
        let (signer, url) = (self.api.signer(access)?, self.url(access)?);
        let transport = McpTransport {
            http: access.http(),
            url: &url,
            signer: Some(&signer),
            now: access.now(),
            call: Some(access.context()),
        };
        let secrets = access.credential.keys.values().map(ExposeSecret::expose_secret);
        let key = Digest::of(&secrets.chain([access.connection().as_str()]).collect::<Vec<_>>()).as_str().to_owned();
        if let Some(session) = self.sessions.get(&key) {
            match transport.request(&session, method, params, headers).await {
                // The server has not acted, so even a write can go again.
                Err(ExchangeError::SessionLost) => self.sessions.remove(&key),
                outcome => return Ok(outcome?),
            }
        }
        let session = Box::pin(transport.handshake()).await.map_err(|fault| match fault.into() {
            ProviderError::Interrupted(message) => ProviderError::Unreachable(message),
            error => error,
        })?;
        self.sessions.insert(key, session.clone(), SESSION_OVERHEAD_BYTES + session.id.as_ref().map_or(0, String::len));
        Ok(Box::pin(transport.request(&session, method, params, headers)).await?)
    }

    async fn call(
        &self,
        access: &Access,
        tool: &str,
        arguments: Arguments,
        headers: &[(String, String)],
    ) -> Result<Output, ProviderError> {
        let mut params = Value::from_iter([("name", tool.into()), ("arguments", Value::Object(arguments))]);
        for _ in 0..MAX_ROUNDS {
            let result = self.request(access, "tools/call", &params, headers).await?;
            if result.get("resultType").is_none_or(|kind| kind != "input_required") {
                return content::output(result);
            }
            let asks = result.get("inputRequests").and_then(Value::as_object).is_some_and(|asks| !asks.is_empty());
            if asks {
                break;
            }
            let Some((params, state)) = params.as_object_mut().zip(result.get("requestState")) else { break };
            params.insert("requestState".into(), state.clone());
        }
        Err(ProviderError::failed("the server wants further input for this call, which can't be given here"))
    }
}

#[async_trait]
impl Provider for McpApp {
    fn app(&self) -> App {
        self.app.clone()
    }

    fn actions(&self) -> Vec<Action> {
        Vec::new()
    }

    fn lists_actions(&self) -> bool {
        true
    }

    async fn list_actions(&self, access: &Access) -> Result<Vec<Action>, ProviderError> {
        let (mut actions, mut params, mut bytes, mut values) = (std::collections::BTreeMap::new(), json!({}), 0, 0);
        for _ in 0..MAX_PAGES {
            let page = self.request(access, "tools/list", &params, &[]).await?;
            let tools = page.get("tools").and_then(Value::as_array).into_iter().flatten();
            actions.extend(
                tools.filter_map(|tool| tools::action(&self.app, tool)).map(|action| (action.name.clone(), action)),
            );
            let text = page.to_string();
            (bytes, values) = (bytes + text.len(), values + count_values(text.as_bytes()));
            if actions.len() > MAX_TOOLS || bytes > crate::net::MAX_REPLY_BYTES || values > MAX_VALUES {
                break;
            }
            match page.get("nextCursor").and_then(Value::as_str).filter(|cursor| !cursor.is_empty()) {
                Some(cursor) => params = json!({ "cursor": cursor }),
                None => return Ok(actions.into_values().collect()),
            }
        }
        Err(ProviderError::failed("the server's list of tools passes 5,000 tools, 64 pages, 8 MiB or a million values"))
    }

    async fn execute(&self, access: &Access, action: &Action, arguments: Arguments) -> Result<Output, ProviderError> {
        let headers = tools::mirrored_headers(action, &arguments);
        match self.call(access, &action.name, arguments, &headers).await {
            Err(error) => Err(Box::pin(self.classify(access, error)).await),
            output => output,
        }
    }

    /// The tools are listed next. That tries the credential only if the server doesn't list them to anyone.
    async fn check(&self, access: &Access) -> Result<Grant, ProviderError> {
        if access.auth_method() == NO_KEYS {
            return Ok(Grant::unchecked());
        }
        let url = self.url(access)?;
        let transport = McpTransport { http: access.http(), url: &url, signer: None, now: access.now(), call: None };
        match discovery::anonymous_challenge(&transport, false).await {
            Ok(Some(_)) | Err(ProviderError::Failed { status: Some(403), .. }) => Ok(Grant::default()),
            _ => Ok(Grant::unchecked()),
        }
    }

    async fn account(&self, access: &Access) -> Result<Option<Account>, ProviderError> {
        let Some(who_am_i_tool) = &self.who_am_i else { return Ok(None) };
        match self.call(access, &who_am_i_tool.tool, who_am_i_tool.arguments.clone(), &[]).await {
            Ok(output) => Ok(content::account(&output)),
            // A vendor that renames its tool mustn't stop anyone from connecting.
            Err(ProviderError::Failed { status: None | Some(400..500), .. } | ProviderError::NeedsScopes { .. }) => {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    fn can_revoke(&self, _: &str) -> bool {
        false
    }
}
