//! Finding out what a new app is: reading its document, or asking its server.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use url::Url;

use super::{
    Definition, Kind, Oddity,
    new_app::{NewApp, Source},
};
use crate::{
    net::{NetError, Network, Outside},
    types::{
        error::{Error, ErrorCode, Result},
        field::base_url,
        listing::Listing,
        text::{one_line, quoted},
    },
};

pub(crate) const MAX_DOCUMENT_BYTES: usize = 64 << 20;
/// Enough to fetch and read the largest document.
const LONGEST_INSPECTION: Duration = Duration::from_secs(120);
const MAX_ADDRESS_BYTES: usize = 2_000;

pub(crate) struct Inspected {
    pub(crate) definition: Definition,
    pub(crate) oddities: Vec<Oddity>,
}

impl NewApp {
    /// The origins of the addresses that the host vouched for.
    fn trusted_origins(&self) -> Vec<String> {
        let given = self.address().into_iter().chain(self.base_url.as_deref()).filter(|_| self.trusted);
        let given = given.filter_map(|text| address(text).ok()).map(|url| url.origin().ascii_serialization());
        given
            .chain(self.allowed_origins.iter().cloned())
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    pub(crate) fn is_mcp(&self) -> bool {
        matches!(self.source, Source::Mcp(_))
    }

    pub(crate) async fn inspect(&self, network: &Arc<Network>) -> Result<Inspected> {
        let trusted = self.trusted_origins();
        let inspecting = tokio::time::timeout(LONGEST_INSPECTION, self.ask(Outside { network, trusted: &trusted }));
        inspecting.await.map_err(|_| {
            Error::new(ErrorCode::ProviderError, "The service gave no full answer within two minutes.").retryable()
        })?
    }

    async fn ask(&self, outside: Outside<'_>) -> Result<Inspected> {
        // Checked first, so that a bad id costs no request.
        self.id.trim().to_lowercase().parse::<crate::types::ids::AppId>()?;
        match &self.source {
            Source::Api(url) => self.plain_api(url),
            Source::File(source) => {
                self.defined(Kind::File { source: source.clone(), trusted: self.trusted }, None, None)
            }
            Source::Document(bytes) => self.read_document(outside, bytes.clone(), None).await,
            Source::DocumentAt(url) => self.fetch_document(outside, &address(url)?).await,
            Source::Mcp(url) => self.ask_server(outside, &address(url)?).await,
            Source::Unknown(text) => match self.recognize(outside, &address(text)?).await? {
                Some(found) => Ok(found),
                None => self.plain_api(text),
            },
        }
    }

    /// The MCP server or OpenAPI document at `url`, if it is one of those.
    pub(crate) async fn recognize(&self, outside: Outside<'_>, url: &Url) -> Result<Option<Inspected>> {
        let is_other = |error: &Error| error.detail(OTHER_KIND).is_some() || error.code() == ErrorCode::InvalidConfig;
        let found = match self.fetch_document(outside, url).await {
            Err(error) if is_other(&error) => self.ask_server(outside, url).await,
            found => found,
        };
        match found {
            Err(error) if is_other(&error) => Ok(None),
            found => found.map(Some),
        }
    }

    pub(crate) async fn ask_server(&self, outside: Outside<'_>, url: &Url) -> Result<Inspected> {
        #[cfg(feature = "mcp-client")]
        return self.defined(Kind::Mcp(crate::providers::mcp::inspect(self, outside, url).await?.into()), None, None);
        #[cfg(not(feature = "mcp-client"))]
        Err(super::needs_feature("mcp-client"))
    }

    fn plain_api(&self, text: &str) -> Result<Inspected> {
        let auth = self.auth.clone().unwrap_or_default().to_string();
        self.defined(Kind::Api { url: base(text)?, auth }, None, None)
    }

    async fn fetch_document(&self, outside: Outside<'_>, url: &Url) -> Result<Inspected> {
        let (url, response) = outside.get(url, MAX_DOCUMENT_BYTES + 1).await.map_err(unreached)?;
        if !response.status.is_success() {
            return Err(other_kind(format!(
                "The document can't be fetched: {} answered {}.",
                url.authority(),
                response.status
            )));
        }
        self.read_document(outside, response.body, Some(url)).await
    }

    async fn read_document(&self, outside: Outside<'_>, bytes: Bytes, found_at: Option<Url>) -> Result<Inspected> {
        if bytes.len() > MAX_DOCUMENT_BYTES {
            return Err(Error::new(ErrorCode::LimitExceeded, "The document is too large: the limit is 64 MiB."));
        }
        #[cfg(feature = "openapi")]
        {
            let (new, network, trusted) = (self.clone(), outside.network.clone(), outside.trusted.to_vec());
            let reading = tokio::task::spawn_blocking(move || {
                let read = crate::providers::openapi::import(
                    &new,
                    Outside { network: &network, trusted: &trusted },
                    &bytes,
                    found_at.as_ref(),
                )?;
                let listing = Listing::of(read.actions)
                    .map_err(|error| Error::internal("The document can't be stored.", error))?;
                Ok(Inspected {
                    oddities: read.oddities,
                    ..new.defined(Kind::OpenApi(read.api), Some(listing), read.title)?
                })
            });
            reading.await.map_err(|error| Error::internal("The document can't be read.", error))?
        }
        #[cfg(not(feature = "openapi"))]
        Err(super::needs_feature("openapi"))
    }

    fn defined(&self, kind: Kind, listing: Option<Listing>, title: Option<String>) -> Result<Inspected> {
        let id = self.id.trim().to_lowercase();
        let definition = Definition {
            name: one_line(self.name.as_ref().or(title.as_ref()).unwrap_or(&id).trim(), 80),
            description: one_line(self.description.as_deref().unwrap_or_default(), 300),
            id: id.parse()?,
            trusted_origins: self.trusted_origins(),
            offered: false,
            kind,
            listing,
        };
        Ok(Inspected { definition, oddities: Vec::new() })
    }
}

const OTHER_KIND: &str = "otherKind";

/// The address answered, but not as the kind of thing that was asked for.
pub(crate) fn other_kind(message: String) -> Error {
    Error::invalid(message).with_detail(OTHER_KIND, true)
}

pub(crate) fn unreached(error: NetError) -> Error {
    match error {
        NetError::Refused(_) => other_kind(format!("The address can't be read: {error}.")),
        NetError::Blocked(_) => Error::invalid(format!("{error}.")),
        _ => Error::new(ErrorCode::ProviderError, format!("{error}.")).retryable(),
    }
}

/// An address as people type one.
pub(crate) fn address(typed: &str) -> Result<Url> {
    let typed = typed.trim();
    let url = Url::parse(&if typed.contains("://") { typed.to_owned() } else { format!("https://{typed}") }).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https") && typed.len() <= MAX_ADDRESS_BYTES);
    let mut url =
        url.ok_or_else(|| Error::invalid(format!("{} is not a web address of up to 2,000 bytes.", quoted(typed))))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::invalid(
            "An address can't hold a user name or password. Keys are asked for on the hosted page.",
        ));
    }
    url.set_fragment(None);
    Ok(url)
}

pub(crate) fn base(typed: &str) -> Result<String> {
    let url = base_url(address(typed)?.as_str()).ok_or_else(|| Error::invalid("A base URL can't have a query."))?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}
