//! A request to a server, in the form in which it is written.

use serde::Serialize;
use serde_json::Value;

#[derive(Serialize)]
pub(super) struct RequestMessage<'a> {
    jsonrpc: &'static str,
    id: u32,
    method: &'a str,
    params: Params<'a>,
}

#[derive(Serialize)]
struct Params<'a> {
    #[serde(flatten)]
    own: &'a Value,
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    meta: Option<Meta>,
}

#[derive(Serialize)]
struct Meta {
    #[serde(flatten)]
    client: Option<Client>,
    #[serde(rename = "progressToken", skip_serializing_if = "Option::is_none")]
    progress_token: Option<u32>,
}

/// What each request says of its client on a revision that has no `initialize`.
#[derive(Serialize)]
struct Client {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    revision: &'static str,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    capabilities: NoCapabilities,
    #[serde(rename = "io.modelcontextprotocol/clientInfo")]
    info: ClientInfo,
}

#[derive(Serialize)]
struct NoCapabilities {}

#[derive(Serialize)]
pub(super) struct ClientInfo {
    name: &'static str,
    version: &'static str,
}

pub(super) const CLIENT_INFO: ClientInfo = ClientInfo { name: "arc0", version: env!("CARGO_PKG_VERSION") };

impl<'a> RequestMessage<'a> {
    /// `params` is an object. `stateless_revision` is the session's revision if that has no `initialize`. The token for
    /// progress is the request's id.
    pub(super) fn new(
        id: u32,
        method: &'a str,
        params: &'a Value,
        stateless_revision: Option<&'static str>,
        wants_progress: bool,
    ) -> Self {
        let client =
            stateless_revision.map(|revision| Client { revision, capabilities: NoCapabilities {}, info: CLIENT_INFO });
        let meta =
            (client.is_some() || wants_progress).then(|| Meta { client, progress_token: wants_progress.then_some(id) });
        Self { jsonrpc: "2.0", id, method, params: Params { own: params, meta } }
    }
}
