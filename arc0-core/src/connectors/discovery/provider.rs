//! Makes the provider that serves a stored definition.

use std::sync::Arc;

use toml::Spanned;

#[cfg(any(feature = "openapi", feature = "mcp-client"))]
use super::file_app::FileApp;
use super::operation_edits::{self, EditReport};
#[cfg(feature = "mcp-client")]
use crate::connectors::mcp::McpApp;
#[cfg(feature = "openapi")]
use crate::connectors::openapi::OpenApiApp;
use crate::{
    base::{
        error::{Error, Result},
        text::quoted,
    },
    connectors::{
        definition::{Definition, DefinitionKind, DocumentedApi, Oddity},
        http::{
            HttpApp,
            file::{Inherited, ParsedFile, packing::packable_actions},
            generic,
        },
    },
    model::{action::Action, app::App, catalog::packed::PackableActions, listing::Listing},
    provider::Provider,
};

impl Definition {
    pub(crate) fn provider(&self) -> Result<(App, Arc<dyn Provider>)> {
        let app = App::new(self.id.as_str(), &self.name).description(&self.description);
        let provider: Arc<dyn Provider> = match &self.kind {
            DefinitionKind::Api { url, auth } => {
                Arc::new(HttpApp::new(app.id, url).name(app.name).description(app.description).auth(auth.parse()?))
            }
            DefinitionKind::File { source, trusted, api } => {
                let parsed = ParsedFile::parse(source)?;
                let vouches_for_all = *trusted && parsed.file.is_self_contained();
                let provider = file_provider(parsed, api.as_deref())?;
                let own = provider.app();
                // The file's actions are elsewhere, so its provider doesn't know that it has any.
                let raw_tools = if provider.lists_actions() { Vec::new() } else { generic::beside_actions(&own) };
                let trusted_origins = (!vouches_for_all).then(|| self.trusted_origins.clone());
                return Ok((App { id: app.id, trusted_origins, raw_tools, ..own }, provider));
            }
            #[cfg(feature = "openapi")]
            DefinitionKind::OpenApi(api) => Arc::new(OpenApiApp::new(app, api.clone())),
            #[cfg(not(feature = "openapi"))]
            DefinitionKind::OpenApi(_) => return Err(needs_feature("openapi")),
            #[cfg(feature = "mcp-client")]
            DefinitionKind::Mcp(server) => Arc::new(McpApp::new(app, server)?),
            #[cfg(not(feature = "mcp-client"))]
            DefinitionKind::Mcp(_) => return Err(needs_feature("mcp-client")),
        };
        Ok((App { trusted_origins: Some(self.trusted_origins.clone()), ..provider.app() }, provider))
    }
}

#[cfg(not(all(feature = "mcp-client", feature = "openapi")))]
pub(super) fn needs_feature(feature: &str) -> Error {
    Error::config(format!("This kind of app needs arc0's `{feature}` feature."))
}

fn file_provider(parsed: ParsedFile<'_>, api: Option<&DocumentedApi>) -> Result<Arc<dyn Provider>> {
    let (document, server) = (parsed.file.document.clone(), parsed.file.mcp.clone());
    match (document.map(Spanned::into_inner).zip(api), server.map(Spanned::into_inner)) {
        (None, None) => Ok(Arc::new(parsed.compile(Inherited::default())?)),
        #[cfg(feature = "openapi")]
        (Some((table, api)), _) => {
            let has_auth = parsed.file.has_auth();
            let own = parsed.compile(Inherited { base_urls: api.servers.clone(), methods: api.methods() })?;
            let source = OpenApiApp::for_file(own.app(), api.clone(), own.api.clone(), has_auth);
            // Someone who has picked the operations has also looked at them, so their writes aren't hidden.
            let app = App { browsed: table.only.is_none(), ..own.app() };
            Ok(Arc::new(FileApp { app, own, source: Arc::new(source) }))
        }
        #[cfg(not(feature = "openapi"))]
        (Some(_), _) => Err(needs_feature("openapi")),
        #[cfg(feature = "mcp-client")]
        (_, Some(table)) => {
            let own = parsed.compile(Inherited::default())?;
            let app = App { streams_base64: false, ..own.app() };
            let source = McpApp::for_file(app.clone(), table, own.api.clone())?;
            Ok(Arc::new(FileApp { app, own, source: Arc::new(source) }))
        }
        #[cfg(not(feature = "mcp-client"))]
        (_, Some(_)) => Err(needs_feature("mcp-client")),
    }
}

impl Definition {
    /// Reads the actions from the text of its listing.
    pub(crate) fn actions(&self, listing: &str) -> Result<PackableActions> {
        match &self.kind {
            // A file with an MCP server has no listing of its own. Those of its connections are lists of actions.
            DefinitionKind::File { api: None, .. } if self.listing.is_some() => packable_actions(listing),
            _ => Ok(PackableActions::as_json(self.edited(listed_actions(listing)?)?.0)),
        }
    }

    /// Returns what an app file says about operations that its document doesn't have.
    pub(super) fn check_operation_edits(&self) -> Result<Vec<Oddity>> {
        let text = self.listing.as_ref().and_then(|listing| listing.text.as_deref()).unwrap_or_default();
        let (_, EditReport { unused, lowered }) = self.edited(listed_actions(text)?)?;
        match lowered.first() {
            Some(name) => {
                Err(Error::config(format!("operation {}: only the host's own file may lower an effect", quoted(name))))
            }
            None => Ok(unused),
        }
    }

    /// Applies an app file to its document's operations. Any other app's actions stay as they are.
    fn edited(&self, operations: Vec<Action>) -> Result<(Vec<Action>, EditReport)> {
        let DefinitionKind::File { source, trusted, api: Some(_) } = &self.kind else {
            return Ok((operations, EditReport::default()));
        };
        operation_edits::apply(ParsedFile::parse(source)?, *trusted, operations)
    }
}

fn listed_actions(listing: &str) -> Result<Vec<Action>> {
    Listing::actions(listing).map_err(|error| Error::internal("An app's actions can't be read.", error))
}
