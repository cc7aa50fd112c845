//! Plain types and helpers that know nothing of apps, connections or calls.

pub(crate) mod address;
pub(crate) mod cache;
pub(crate) mod clock;
pub(crate) mod compressed;
pub(crate) mod error;
#[cfg(feature = "server")]
pub(crate) mod finishing;
#[cfg(any(fuzzing, all(test, feature = "imap", feature = "mcp-client", feature = "openapi", feature = "server")))]
pub(crate) mod fuzz;
pub(crate) mod http;
pub(crate) mod ids;
pub(crate) mod json;
pub(crate) mod keyword;
pub(crate) mod limits;
pub(crate) mod public_url;
pub(crate) mod scrub;
pub(crate) mod secret;
pub(crate) mod spelling;
pub(crate) mod telemetry;
pub(crate) mod template;
pub(crate) mod text;
pub(crate) mod token;
pub(crate) mod validator;
