//! Reads what arc0 uses of a request's `_meta` straight from its text, with no tree of values in between.

use std::fmt;

use rmcp::model::{ClientCapabilities, Implementation, ProgressToken, ProtocolVersion};
use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, Visitor},
};
use serde_json::Value;

/// A request's `_meta`. It can't be read if a field of the protocol's own has the wrong type.
#[derive(Default)]
pub(super) struct RequestMeta {
    pub(super) revision: Option<ProtocolVersion>,
    pub(super) capabilities: Option<ClientCapabilities>,
    pub(super) progress_token: Option<ProgressToken>,
    pub(super) traceparent: Option<Value>,
    /// Whether it has any key that revision 2026-07-28 reserves.
    pub(super) has_reserved_key: bool,
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "camelCase")]
enum Key {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    Revision,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    Capabilities,
    #[serde(rename = "io.modelcontextprotocol/clientInfo")]
    ClientInfo,
    ProgressToken,
    Traceparent,
    Other(String),
}

impl<'de> Deserialize<'de> for RequestMeta {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for RequestMeta {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        while let Some(key) = fields.next_key::<Key>()? {
            self.has_reserved_key |= match &key {
                Key::Revision | Key::Capabilities | Key::ClientInfo => true,
                Key::ProgressToken | Key::Traceparent => false,
                Key::Other(name) => name.starts_with("io.modelcontextprotocol/"),
            };
            match key {
                Key::Revision => self.revision = Some(fields.next_value()?),
                Key::Capabilities => self.capabilities = Some(fields.next_value()?),
                Key::ClientInfo => _ = fields.next_value::<Implementation>()?,
                Key::ProgressToken => self.progress_token = fields.next_value()?,
                Key::Traceparent => self.traceparent = fields.next_value()?,
                Key::Other(_) => _ = fields.next_value::<IgnoredAny>()?,
            }
        }
        Ok(self)
    }
}
