use std::{path::PathBuf, sync::Arc, time::Duration};

use secrecy::SecretString;

use super::{
    DATA_KEY_BYTES, TransitVault,
    api::{Api, VaultTokenSource},
};
use crate::{
    base::{
        address::{base_url, is_loopback},
        cache::Cache,
        error::{Error, Result},
        text::quoted,
    },
    model::app::Destination,
    net::{HttpClient, Network, NetworkSettings},
};

const MAX_DATA_KEYS: usize = 10_000;
/// How soon a replica starts to seal under a new version of the transit key.
const VERSION_CHECK: Duration = Duration::from_secs(300);

/// Sets up a [`TransitVault`].
#[derive(Debug)]
#[must_use]
pub struct TransitOptions {
    address: String,
    key: String,
    mount: String,
    namespace: Option<String>,
    token: Option<VaultTokenSource>,
    root_certificates: Vec<Vec<u8>>,
    allow_http: bool,
    cache_for: Duration,
}

impl TransitOptions {
    pub(super) fn new(address: String, key: String) -> Self {
        let (mount, cache_for) = ("transit".into(), Duration::from_secs(3_600));
        Self {
            address,
            key,
            mount,
            namespace: None,
            token: None,
            root_certificates: Vec::new(),
            allow_http: false,
            cache_for,
        }
    }

    /// The token to send. arc0 doesn't renew it.
    pub fn token(self, token: impl Into<SecretString>) -> Self {
        Self { token: Some(VaultTokenSource::Fixed(token.into())), ..self }
    }

    /// A file that holds the token, such as Vault Agent keeps fresh. It is read for each request.
    pub fn token_file(self, path: impl Into<PathBuf>) -> Self {
        Self { token: Some(VaultTokenSource::File(path.into())), ..self }
    }

    /// Where the transit engine is mounted. The default is `transit`.
    pub fn mount(self, path: impl Into<String>) -> Self {
        Self { mount: path.into(), ..self }
    }

    /// The namespace to send.
    pub fn namespace(self, namespace: impl Into<String>) -> Self {
        Self { namespace: Some(namespace.into()), ..self }
    }

    /// Trusts the certificate authorities in `pem`, besides the system's.
    pub fn root_certificate(mut self, pem: impl Into<Vec<u8>>) -> Self {
        self.root_certificates.push(pem.into());
        self
    }

    /// How long a data key is used before it is unwrapped again: an hour by default, a day at most. It is how long calls
    /// can outlast an outage of the server, and also how long they outlast a withdrawal of access.
    pub fn cache_for(self, lifetime: Duration) -> Self {
        Self { cache_for: lifetime, ..self }
    }

    /// Accepts an `http` address that is not on loopback. Data keys then cross the network in the clear.
    pub fn dangerous_allow_http(self) -> Self {
        Self { allow_http: true, ..self }
    }

    /// Checks the settings. The server is first asked when arc0 is built.
    pub fn build(self) -> Result<TransitVault> {
        let refuse = |fault: String| Error::config(format!("transit vault: {fault}"));
        let url =
            base_url(self.address.trim()).filter(|url| url.scheme() == "https" || is_loopback(url) || self.allow_http);
        let url = url.ok_or_else(|| refuse(format!("the address {} must be an https URL", quoted(&self.address))))?;
        let (mount, key) = (self.mount.trim().trim_matches('/'), self.key.trim());
        let is_name = |name: &str| {
            (1..=100).contains(&name.len()) && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_.".contains(&b))
        };
        if let Some(odd) = mount.split('/').chain([key]).find(|name| !is_name(name)) {
            return Err(refuse(format!("{} must be 1 to 100 letters, digits and `-_.`", quoted(odd))));
        }
        if self.cache_for > Duration::from_secs(86_400) {
            return Err(refuse("cache_for must be at most a day".into()));
        }
        let network =
            Network::new(&NetworkSettings { root_certificates: self.root_certificates, ..NetworkSettings::default() })?;
        let api = Api {
            token: self.token.ok_or_else(|| refuse("it needs `token` or `token_file`".into()))?,
            http: HttpClient::new(Arc::new(network), vec![Destination { url: url.clone(), trusted: true }]),
            url,
            mount: mount.into(),
            key: key.into(),
            namespace: self.namespace,
        };
        let capacity = MAX_DATA_KEYS * DATA_KEY_BYTES;
        Ok(TransitVault {
            api: Arc::new(api),
            unwrapped: Cache::new(capacity, 1).time_to_live(self.cache_for).into(),
            current: Cache::new(capacity, 1).time_to_live(VERSION_CHECK.min(self.cache_for)).into(),
        })
    }
}
