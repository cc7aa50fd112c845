//! arc0 as hosts, agents and people meet it. `docs/security.md` maps each promise to its tests.

mod admin;
mod agents;
mod app_files;
mod apps;
mod audit;
mod built_in_apps;
#[cfg(unix)]
mod command;
mod connections;
mod control;
mod declared_actions;
mod erasure;
mod events;
mod exact;
mod faults;
mod formats;
#[path = "../../benches/fuzz/http_request.rs"]
mod fuzzed_requests;
mod gmail;
mod hand_off;
mod handles;
mod isolation;
mod keys;
mod layers;
mod limits;
mod links;
mod lists;
mod mail;
mod mcp;
mod mounting;
mod neighbours;
mod network;
mod oauth;
mod operating;
mod own_provider;
mod pace;
mod pages;
mod policy;
#[cfg(unix)]
mod real;
mod records;
mod results;
mod rotation;
mod search;
mod secrets;
mod selection;
mod services;
mod signin;
mod slow_providers;
mod storage;
mod support;
mod telemetry;
mod tools;
mod triggers;
mod vendor_documents;
