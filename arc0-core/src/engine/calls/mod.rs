//! What is known of a call while it is under way. The gate makes these values, and approvals read them.

pub(crate) mod admitted;
#[cfg(feature = "server")]
pub(crate) mod cancellations;
pub(crate) mod judged_call;
pub(crate) mod stored_outcome;
pub(crate) mod usable_connection;
