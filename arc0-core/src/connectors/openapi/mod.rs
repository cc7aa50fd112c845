//! An API from its OpenAPI document. The document is read once, into actions that each carry the
//! [`Binding`](binding::Binding) of their request.

mod binding;
mod body;
pub(super) mod bundle;
mod credentials;
pub(crate) mod document;
mod files;
#[cfg(any(fuzzing, all(test, feature = "imap", feature = "mcp-client", feature = "openapi", feature = "server")))]
pub(crate) mod fuzz;
mod google_discovery;
mod key_check;
mod keywords;
mod oauth;
mod operation;
mod parse;
mod picking;
mod routes;
mod schema;
mod servers;
mod style;

use async_trait::async_trait;

use self::binding::Binding;
pub(super) use self::{binding::select_result, document::import};
use super::{
    definition::DocumentedApi,
    http::{
        executor::{Execution, HttpApi},
        fixed_request::FixedRequest,
        generic,
        reply::ReplyForm,
    },
};
use crate::{
    auth::signer::ValueTemplate,
    base::{error::Result, template::Template},
    model::{
        action::{Action, Arguments},
        app::App,
        output::Output,
    },
    provider::{Access, Grant, Prepared, Provider, ProviderError, Reply},
};

pub(crate) struct OpenApiApp {
    app: App,
    api: DocumentedApi,
    http: HttpApi,
}

impl OpenApiApp {
    pub(crate) fn new(app: App, api: DocumentedApi) -> Self {
        let signing = api.methods().into_iter().map(|(method, signing)| (method.id, signing)).collect();
        Self::for_file(app, api, HttpApi { signing, ..HttpApi::default() }, false)
    }

    /// Serves a document's operations with an app file's way of signing and its rules for errors.
    pub(crate) fn for_file(app: App, mut api: DocumentedApi, mut http: HttpApi, has_own_auth: bool) -> Self {
        if has_own_auth {
            // The document's choice of a path to try keys at was made for its own schemes.
            api.key_sets.clear();
        }
        let probe = api.probe.as_deref().filter(|path| key_check::only_reads(path)).map(FixedRequest::get);
        http.probe = http.probe.or(probe);
        let accept = ValueTemplate::Plain(Template::literal(binding::ACCEPT));
        http.signing.values_mut().for_each(|signing| signing.add_default_header("accept", &accept));
        Self { app, api, http }
    }

    async fn run(
        &self,
        access: &Access,
        action: &Action,
        arguments: Arguments,
        form: ReplyForm,
    ) -> Result<Reply, ProviderError> {
        let execution = Execution { api: &self.http, access, action, form };
        if action.generic {
            execution.run_raw(arguments).await
        } else {
            execution.run(Binding::plan_of(action)?, arguments).await
        }
    }
}

#[async_trait]
impl Provider for OpenApiApp {
    fn app(&self) -> App {
        App {
            base_urls: self.api.servers.clone(),
            auth_methods: self.api.methods().into_iter().map(|(method, _)| method).collect(),
            browsed: true,
            raw_tools: generic::beside_actions(&self.app),
            streams_base64: true,
            ..self.app.clone()
        }
    }

    /// They are in the definition's listing.
    fn actions(&self) -> Vec<Action> {
        Vec::new()
    }

    fn prepare(&self, action: &Action, arguments: Arguments) -> Result<Prepared, ProviderError> {
        if action.generic {
            generic::prepare(action, arguments)
        } else {
            Binding::plan_of(action)?.prepare(action, arguments)
        }
    }

    async fn execute(&self, access: &Access, action: &Action, arguments: Arguments) -> Result<Output, ProviderError> {
        self.run(access, action, arguments, ReplyForm::Whole).await?.into_output()
    }

    async fn stream(&self, access: &Access, action: &Action, arguments: Arguments) -> Result<Reply, ProviderError> {
        self.run(access, action, arguments, ReplyForm::streamed(access)).await
    }

    async fn check(&self, access: &Access) -> Result<Grant, ProviderError> {
        key_check::check(&self.api, &self.http, access).await
    }

    fn can_revoke(&self, _: &str) -> bool {
        false
    }
}
