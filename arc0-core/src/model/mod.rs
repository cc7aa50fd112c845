//! What arc0 is about: apps, actions, connections, approvals and policy. Nothing here does I/O or reads a clock.

pub(crate) mod action;
pub(crate) mod action_role;
pub(crate) mod activity;
pub(crate) mod app;
mod app_check;
pub(crate) mod approval;
pub(crate) mod audit;
pub(crate) mod call_totals;
pub(crate) mod caller;
pub(crate) mod catalog;
pub(crate) mod connection;
pub(crate) mod connection_settings;
pub(crate) mod effect_overrides;
pub(crate) mod field;
pub(crate) mod file;
#[cfg(any(fuzzing, all(test, feature = "imap", feature = "mcp-client", feature = "openapi", feature = "server")))]
pub(crate) mod fuzz;
pub(crate) mod listing;
pub(crate) mod login;
pub(crate) mod long_result;
pub(crate) mod look_up;
pub(crate) mod oauth;
pub(crate) mod output;
pub(crate) mod page;
pub(crate) mod permission;
pub(crate) mod policy;
pub(crate) mod subscription;
pub(crate) mod summary;
pub(crate) mod trigger;
pub(crate) mod upstream;
