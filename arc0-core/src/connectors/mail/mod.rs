//! Email: writing and reading messages, and mailboxes over IMAP.

pub(crate) mod compose;
#[cfg(any(fuzzing, all(test, feature = "imap", feature = "mcp-client", feature = "openapi", feature = "server")))]
pub(crate) mod fuzz;
pub(crate) mod gmail;
mod html;
#[cfg(feature = "imap")]
pub(crate) mod imap;
pub(crate) mod original;
