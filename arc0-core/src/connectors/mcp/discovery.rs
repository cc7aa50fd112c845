//! Whether a server is open and, if not, who signs its users in: RFC 9728, then RFC 8414.

use serde_json::{Value, json};
use time::OffsetDateTime;
use url::{Position, Url};

use super::transport::{ExchangeError, McpTransport};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        json::text_at,
        text::{one_line, quoted, words},
    },
    connectors::{
        definition::{
            address::{address, other_kind, unreached},
            new_app::NewApp,
            server::{Authority, McpServer, OpenBecause},
        },
        http::Auth,
    },
    model::oauth::split_scopes,
    net::AnonymousClient,
    provider::ProviderError,
};

const MAX_METADATA_BYTES: usize = 256 << 10;
/// Called to see whether a server takes calls with no credential. No server has it, so nothing runs.
const NO_SUCH_TOOL: &str = "arc0-sign-in-probe";

/// What a `WWW-Authenticate` header says.
#[derive(Default)]
pub(crate) struct BearerChallenge {
    metadata: Option<String>,
    pub(crate) scopes: Vec<String>,
    pub(super) lacks_scope: bool,
}

impl BearerChallenge {
    pub(crate) fn parse(header: &str) -> Self {
        let parameter =
            |name: &str| parameters(header).find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value);
        Self {
            metadata: parameter("resource_metadata").map(String::from),
            scopes: parameter("scope").and_then(split_scopes).unwrap_or_default(),
            lacks_scope: parameter("error") == Some("insufficient_scope"),
        }
    }
}

/// Returns each `name=value` of a `WWW-Authenticate` header. It accepts a value without the quotes that it should have.
fn parameters(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (before, after) = rest.split_once('=')?;
        let (value, next) = match after.strip_prefix('"') {
            Some(quoted) => {
                let mut is_escaped = false;
                let is_end = |c: char| {
                    let ends = c == '"' && !is_escaped;
                    is_escaped = c == '\\' && !is_escaped;
                    ends
                };
                quoted.split_once(is_end).unwrap_or((quoted, ""))
            }
            None => after.split_once([',', ' ']).unwrap_or((after, "")),
        };
        rest = next;
        Some((before.rsplit([',', ' ']).next()?, value))
    })
}

pub(crate) async fn inspect(new: &NewApp, anonymous: AnonymousClient<'_>, url: &Url) -> Result<McpServer> {
    let is_secret = |name: &str| {
        words(name).iter().any(|word| ["key", "apikey", "token", "secret", "password"].contains(&word.as_str()))
    };
    if let Some((name, _)) = url.query_pairs().find(|(name, _)| is_secret(name)) {
        return Err(Error::invalid(format!(
            "The address seems to hold a key in {}, which would be stored in the clear. Leave it out, and set the auth to query:NAME.",
            quoted(&name)
        )));
    }
    let server = |auth: &Auth, authority: Option<Authority>| {
        let is_open = *auth == Auth::None && authority.is_none();
        let because = if new.auth.is_some() { OpenBecause::Told } else { OpenBecause::Found };
        McpServer {
            url: url.clone(),
            keys: auth.into(),
            authority,
            needs_own_client: new.needs_own_client,
            who_am_i: new.who_am_i.clone(),
            open_because: is_open.then_some(because),
            was_open: false,
        }
    };
    let is_known = new.is_mcp();
    if let Some(auth) = new.auth.as_ref()
        && is_known
    {
        return Ok(server(auth, None));
    }

    let transport =
        McpTransport { http: &anonymous.client(url), url, signer: None, now: OffsetDateTime::UNIX_EPOCH, call: None };
    let challenge =
        match anonymous_challenge(&transport, new.probes_calls).await.map_err(|error| no_server(url, error))? {
            Some(challenge) => challenge,
            None if new.signs_in => BearerChallenge::default(),
            None => {
                return match &new.auth {
                    Some(auth) => Ok(server(auth, None)),
                    None => Ok(server(&Auth::None, advertised_authority(anonymous, url).await?)),
                };
            }
        };
    // Any API answers 401, so an address of unknown kind needs some other sign.
    let names_mcp = words(&url[Position::BeforeHost..Position::AfterPath]).contains(&"mcp".to_owned())
        || url.path().trim_end_matches('/').ends_with("/sse");
    if !is_known && !names_mcp && challenge.metadata.is_none() {
        return Err(other_kind(format!("{} wants a key, and may not be an MCP server.", url.authority())));
    }
    match discover(anonymous, url, challenge).await? {
        Some(found) if new.auth.is_none() => Ok(server(&Auth::None, Some(found))),
        None if new.signs_in => {
            Err(Error::invalid(format!("{} doesn't say where its users sign in.", url.authority())))
        }
        _ => Ok(server(new.auth.as_ref().unwrap_or(&Auth::Bearer), None)),
    }
}

/// What the server answers to someone with no credential who lists its tools and, with `probes_calls`, calls one.
/// `None` if it lets them.
pub(super) async fn anonymous_challenge(
    transport: &McpTransport<'_>,
    probes_calls: bool,
) -> Result<Option<BearerChallenge>, ProviderError> {
    let asking = async {
        let session = transport.handshake().await?;
        transport.request(&session, "tools/list", &json!({}), &[]).await?;
        if probes_calls {
            let call = json!({ "name": NO_SUCH_TOOL, "arguments": {} });
            // Any other failure is the server saying that it has no such tool.
            if let Err(fault @ ExchangeError::Challenged(..)) =
                transport.request(&session, "tools/call", &call, &[]).await
            {
                return Err(fault);
            }
        }
        Ok(())
    };
    match asking.await {
        Ok(()) => Ok(None),
        Err(ExchangeError::Challenged(challenge, _)) => Ok(Some(challenge)),
        Err(fault) => Err(fault.into()),
    }
}

/// Who signs in the users of a server that lists its tools to anyone. Such a server may still refuse their calls, and
/// its resource metadata is the sign of that. Metadata that can't be read or is another server's is no such sign.
async fn advertised_authority(anonymous: AnonymousClient<'_>, server: &Url) -> Result<Option<Authority>> {
    let Ok(about @ Some(_)) = resource_metadata(anonymous, server, None).await else { return Ok(None) };
    if resource_of(server, about.as_ref()).is_err() {
        return Ok(None);
    }
    authority_of(anonymous, server, about, Vec::new()).await.map_err(|error| {
        if error.is_retryable() {
            return error;
        }
        Error::new(error.code(), format!("{error} If its tools work with no sign-in, set the auth to none."))
    })
}

fn no_server(url: &Url, error: ProviderError) -> Error {
    let said = one_line(&error.to_string(), 200);
    match error {
        // The body isn't quoted: it may be a private server's.
        ProviderError::Failed { status: Some(status @ ..500), .. } => {
            other_kind(format!("{} is not an MCP server: it answered HTTP {status}.", url.authority()))
        }
        ProviderError::Failed { status: None, .. } => {
            other_kind(format!("{} can't be used as an MCP server: {said}.", url.authority()))
        }
        _ => Error::new(ErrorCode::ProviderError, format!("The MCP server can't be asked: {said}.")).retryable(),
    }
}

async fn discover(
    anonymous: AnonymousClient<'_>,
    server: &Url,
    challenge: BearerChallenge,
) -> Result<Option<Authority>> {
    let about = resource_metadata(anonymous, server, challenge.metadata).await?;
    authority_of(anonymous, server, about, challenge.scopes).await
}

/// The server's RFC 9728 metadata, from the place that its challenge `named` or from the usual ones.
async fn resource_metadata(
    anonymous: AnonymousClient<'_>,
    server: &Url,
    named: Option<String>,
) -> Result<Option<Value>> {
    let origin = server.origin().ascii_serialization();
    let usual = [server.path().trim_end_matches('/'), ""]
        .map(|path| format!("{origin}/.well-known/oauth-protected-resource{path}"));
    first_document(anonymous, named.into_iter().chain(usual), "authorization_servers").await
}

/// The resource that tokens are asked for. It must be the server, or hold it.
fn resource_of(server: &Url, about: Option<&Value>) -> Result<String> {
    let resource =
        about.and_then(|about| text_at(about, "resource")).unwrap_or_else(|| server[..Position::AfterPath].to_owned());
    let covers = |own: Url| {
        own.origin() == server.origin()
            && format!("{}/", server.path()).starts_with(&format!("{}/", own.path().trim_end_matches('/')))
    };
    if !Url::parse(&resource).is_ok_and(covers) {
        return Err(Error::invalid(format!(
            "The server asks for tokens that are meant for {}, which is another server.",
            quoted(&resource)
        )));
    }
    Ok(resource)
}

/// The authorization server that the resource metadata `about` names. `scopes` are those of the server's challenge.
async fn authority_of(
    anonymous: AnonymousClient<'_>,
    server: &Url,
    about: Option<Value>,
    scopes: Vec<String>,
) -> Result<Option<Authority>> {
    let resource = resource_of(server, about.as_ref())?;
    let origin = server.origin().ascii_serialization();
    // Before 2025-06-18, the server's own origin signed users in.
    let issuer = about.as_ref().and_then(|about| text_at(about, "authorization_servers.0")).unwrap_or(origin);
    let issuer_url = address(&issuer)?;
    let (root, path) = (issuer_url.origin().ascii_serialization(), issuer_url.path().trim_end_matches('/'));
    let mut places = vec![
        format!("{root}/.well-known/oauth-authorization-server{path}"),
        format!("{root}/.well-known/openid-configuration{path}"),
        format!("{root}{path}/.well-known/openid-configuration"),
    ];
    places.dedup();
    let Some(metadata) = first_document(anonymous, places, "token_endpoint").await? else {
        return about
            .map_or(Ok(None), |_| Err(Error::invalid(format!("{} publishes no OAuth metadata.", quoted(&issuer)))));
    };
    if about.is_some()
        && text_at(&metadata, "issuer").is_none_or(|own| own.trim_end_matches('/') != issuer.trim_end_matches('/'))
    {
        return Err(Error::invalid(format!("The metadata of {} names another issuer.", quoted(&issuer))));
    }
    let listed = about.as_ref().map(|about| strings(about, "scopes_supported")).unwrap_or_default();
    let scopes = if scopes.is_empty() { listed.clone() } else { scopes };
    Authority::new(&metadata, resource, scopes, listed).map(Some)
}

async fn first_document(
    anonymous: AnonymousClient<'_>,
    places: impl IntoIterator<Item = String>,
    field: &str,
) -> Result<Option<Value>> {
    for place in places {
        let (url, response) = anonymous.get(&address(&place)?, MAX_METADATA_BYTES).await.map_err(unreached)?;
        if response.cut
            && response.status.is_success()
            && response.media_type().is_some_and(|media| media.subtype() == mime::JSON)
        {
            let message = format!("The OAuth metadata at {} is larger than 256 KiB.", url.authority());
            return Err(Error::new(ErrorCode::LimitExceeded, message));
        }
        if response.status.is_server_error() {
            // Passing this by would settle on the wrong way to sign in.
            return Err(Error::new(
                ErrorCode::ProviderError,
                format!("{} answered {}.", url.authority(), response.status),
            )
            .retryable());
        }
        if let Some(document) =
            response.json().filter(|document| response.status.is_success() && document.get(field).is_some())
        {
            return Ok(Some(document));
        }
    }
    Ok(None)
}

pub(super) fn strings(document: &Value, field: &str) -> Vec<String> {
    document
        .get(field)
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .map(String::from)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::BearerChallenge;

    #[test]
    fn a_challenge_is_read_in_any_case_and_never_inside_a_quoted_value() {
        let header =
            r#"Bearer error_description="needs \" scope=x", Scope="a b" resource_metadata=https://m.test/?a=b"#;
        let challenge = BearerChallenge::parse(header);
        assert_eq!(
            (challenge.scopes, challenge.metadata.unwrap()),
            (vec!["a".into(), "b".into()], "https://m.test/?a=b".into())
        );
    }
}
