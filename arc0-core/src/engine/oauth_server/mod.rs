//! arc0 as the OAuth 2.1 server of its own MCP endpoints. The host says who the person is.

mod assertion;
pub(crate) mod client;
pub(crate) mod consent;
#[cfg(any(fuzzing, all(test, feature = "imap", feature = "mcp-client", feature = "openapi", feature = "server")))]
pub(crate) mod fuzz;
pub(crate) mod redirect;
mod registry;
pub(crate) mod settings;
pub(crate) mod tokens;

use std::{collections::BTreeMap, sync::Arc};

use serde_json::Value;

pub(crate) use self::assertion::ALGORITHMS;
use self::{client::ClientMetadata, settings::ClientSignIn};
use super::{environment::Environment, keys::Keys, members::Members, records::Store, sessions::Sessions};
use crate::{
    base::{
        cache::Cache,
        error::{Error, ErrorCode, Result},
        text::quoted,
    },
    model::permission::Permission,
};

const KEY_SETS_BYTES: usize = 32 << 20;

/// A request's parameters. One with no value is left out.
pub(crate) type Parameters = BTreeMap<String, String>;

/// The MCP clients that need no look-up in storage, and the host's settings for all of them.
pub(crate) struct KnownClients {
    pub(crate) settings: ClientSignIn,
    /// Those that the host registered or pinned.
    known: BTreeMap<String, ClientMetadata>,
    /// By address, key id and period.
    key_sets: Cache<(String, String, i64), Value, ()>,
}

/// A refusal in OAuth's words.
#[derive(Debug)]
pub(crate) struct OAuthError {
    pub(crate) error: &'static str,
    pub(crate) description: String,
}

impl KnownClients {
    pub(crate) fn new(mut settings: ClientSignIn) -> Result<Self> {
        let mut known = BTreeMap::new();
        for client in std::mem::take(&mut settings.clients) {
            let client =
                client.checked().map_err(|fault| Error::config(format!("an MCP client: {}", fault.description)))?;
            if let Some(twice) = known.insert(client.id.to_string(), client) {
                return Err(Error::config(format!("the MCP client {} is added twice", quoted(twice.id.as_str()))));
            }
        }
        Ok(Self { settings, known, key_sets: Cache::new(KEY_SETS_BYTES, 1) })
    }
}

/// Signs MCP clients in.
pub(crate) struct OAuthServer {
    pub(in crate::engine) env: Arc<Environment>,
    pub(in crate::engine) store: Arc<Store>,
    pub(in crate::engine) members: Arc<Members>,
    pub(in crate::engine) sessions: Arc<Sessions>,
    pub(in crate::engine) keys: Arc<Keys>,
    pub(crate) clients: KnownClients,
    /// The scopes of the host's capabilities, each with what it allows.
    pub(in crate::engine) host_scopes: BTreeMap<String, String>,
}

impl OAuthServer {
    pub(crate) fn signs_clients_in(&self) -> bool {
        self.sessions.is_set_up() && !self.clients.settings.off
    }

    /// Everything that a key can be given, each with what it allows.
    pub(crate) fn scopes(&self) -> impl Iterator<Item = (Permission, &str)> {
        let own = [
            (Permission::Execute, "Use the apps that you have connected"),
            (Permission::Connect, "Ask you to connect apps, and disconnect them"),
        ];
        own.into_iter()
            .chain(self.host_scopes.iter().map(|(scope, description)| (scope.as_str().into(), description.as_str())))
    }
}

impl OAuthError {
    pub(crate) fn new(error: &'static str, description: impl Into<String>) -> Self {
        Self { error, description: description.into() }
    }
}

impl From<Error> for OAuthError {
    fn from(error: Error) -> Self {
        let word = match error.code() {
            ErrorCode::PermissionDenied | ErrorCode::LimitExceeded => "invalid_grant",
            ErrorCode::InvalidArguments => "invalid_request",
            // A client that hears anything else throws its tokens away.
            _ => "temporarily_unavailable",
        };
        Self::new(word, error.message())
    }
}

/// RFC 6749 forbids a parameter twice, but some clients repeat one as it is.
pub(crate) fn parameters(encoded: &[u8]) -> Result<Parameters, OAuthError> {
    let mut found = Parameters::new();
    for (name, value) in url::form_urlencoded::parse(encoded).filter(|(_, value)| !value.is_empty()) {
        if found.insert(name.to_string(), value.to_string()).is_some_and(|earlier| earlier != value) {
            return Err(OAuthError::new("invalid_request", format!("{} is given twice.", quoted(&name))));
        }
    }
    Ok(found)
}
