//! The `arc0` command and its dashboard. It is a host like any other, on the library's public API.

mod arguments;
mod commands;
mod dashboard;
mod failure;
mod host;
mod terminal;
mod words;

use std::io::IsTerminal;

use clap::Parser;
use tracing_subscriber::EnvFilter;

use crate::{arguments::Arguments, terminal::Terminal};

#[tokio::main]
async fn main() {
    let Arguments { global, command } = Arguments::parse();
    let filter = EnvFilter::try_from_env("ARC0_LOG")
        .unwrap_or_else(|_| if command.is_serve() { "warn" } else { "error" }.into());
    tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).init();
    let terminal =
        Terminal { json: global.json, can_ask: std::io::stdin().is_terminal() && std::io::stderr().is_terminal() };
    let status = match commands::run(&global, command, terminal).await {
        Ok(()) => 0,
        Err(failure) => terminal.fail(&failure),
    };
    // A prompt that was interrupted still has a thread waiting for input.
    std::process::exit(status)
}
