//! The parsers that arc0 wrote, as fuzz targets for `benches/fuzz/run`. Each panics if it finds a fault.

#![expect(clippy::unwrap_used, reason = "a panic is how a target reports")]

use std::sync::{Arc, LazyLock};

use serde_json::Map;

use crate::{
    auth::{oauth::reply, token_source::Tokens},
    base,
    connectors::{definition::new_app::NewApp, http, mail, mcp},
    engine::oauth_server,
    model::{
        self,
        catalog::{Catalog, outline::Outline},
        oauth::OAuth,
    },
    net::{Network, NetworkSettings},
    server,
};

/// Runs one target on one input.
pub fn fuzz(target: &str, input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    match target {
        "app-file" => http::fuzz::app_file(text),
        "challenge" => mcp::fuzz::challenge(text),
        "client" => oauth_server::fuzz::client(text),
        "http-reply" => http::fuzz::reply(text),
        "imap" => mail::imap::fuzz::line(input),
        "json" => base::fuzz::json_text(text),
        "long-result" => model::fuzz::long_result(text),
        "mail" => mail::fuzz::mail(text),
        "mcp-reply" => mcp::fuzz::reply(text),
        "mcp-request" => server::mcp::fuzz::request(text),
        "openapi" => openapi(input),
        "policy" => model::fuzz::policy(text),
        "schema" => model::fuzz::schema(text),
        "scrubber" => base::fuzz::scrubber(text),
        "selection" => base::fuzz::selection(text),
        "template" => base::fuzz::template(text),
        "token-reply" => token_reply(text),
        "webhook" => http::fuzz::webhook(text),
        _ => unreachable!("there is no target {target}"),
    }
}

/// The input is an OpenAPI or Discovery document. Whatever is accepted must come back from storage, and make a catalog.
fn openapi(document: &[u8]) {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> =
        LazyLock::new(|| tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap());
    static NETWORK: LazyLock<Arc<Network>> =
        LazyLock::new(|| Network::new(&NetworkSettings::default()).unwrap().into());
    if let Ok(read) = RUNTIME.block_on(NewApp::openapi("app", document.to_vec()).inspect(&NETWORK)) {
        let (app, _) = read.definition.provider().unwrap();
        let actions =
            read.definition.actions(read.definition.listing.as_ref().unwrap().text.as_ref().unwrap()).unwrap();
        let catalog = Catalog::open(Outline::packed(&app, actions).unwrap().into(), Arc::default());
        assert!(catalog.entries().all(|entry| !entry.action.name.is_empty()), "an action could not be unpacked");
        model::fuzz::check_catalog(&catalog, &Map::new());
    }
}

fn token_reply(text: &str) {
    const SETTINGS: &str = "token_url = 'https://a.test'\nauthorize_url = 'https://a.test'\ntoken_path = 'authed_user'";
    static CONFIG: LazyLock<OAuth> = LazyLock::new(|| OAuth::from_toml(SETTINGS).unwrap());
    let reply = reply::parse(text);
    reply::error_text(&reply);
    if let Some(Tokens { access, lifetime, .. }) = Tokens::read(&reply, &CONFIG, "client") {
        assert!(!secrecy::ExposeSecret::expose_secret(&access).contains(char::is_control));
        assert!(lifetime.is_none_or(|lifetime| (1..400_000_000).contains(&lifetime.as_secs())));
    }
}

/// The seeds, and every input that has found a fault.
#[test]
fn no_kept_input_finds_a_fault() {
    let targets = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../benches/fuzz/inputs")).unwrap().flatten();
    // The PostgreSQL store has that target.
    for target in targets.filter(|target| target.file_name() != "database-url") {
        for input in std::fs::read_dir(target.path()).unwrap().flatten() {
            fuzz(&target.file_name().to_string_lossy(), &std::fs::read(input.path()).unwrap());
        }
    }
}
