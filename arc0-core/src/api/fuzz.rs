//! The parsers that arc0 wrote, as fuzz targets for `benches/fuzz/run`. Each panics if it finds a fault.

#![expect(clippy::unwrap_used, reason = "a panic is how a target reports")]

use std::sync::LazyLock;

use crate::{
    auth::{oauth::reply, token_source::Tokens},
    base,
    connectors::{http, mail, mcp, openapi},
    engine::oauth_server,
    model::{self, oauth::OAuth},
    server,
};

/// Runs one target on one input.
pub fn fuzz(target: &str, input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    match target {
        "app-file" => http::fuzz::app_file(text),
        "arguments" => request(text),
        "challenge" => mcp::fuzz::challenge(text),
        "client" => oauth_server::fuzz::client(text),
        "http-reply" => http::fuzz::reply(text),
        "imap" => mail::imap::fuzz::line(input),
        "json" => base::fuzz::json_text(text),
        "long-result" => model::fuzz::long_result(text),
        "mail" => mail::fuzz::mail(text),
        "mcp-reply" => mcp::fuzz::reply(text),
        "mcp-request" => server::mcp::fuzz::request(text),
        "openapi" => openapi::fuzz::document(input),
        "openapi-files" => openapi::fuzz::files(text),
        "policy" => model::fuzz::policy(text),
        "schema" => model::fuzz::schema(text),
        "scrubber" => base::fuzz::scrubber(text),
        "selection" => base::fuzz::selection(text),
        "template" => base::fuzz::template(text),
        "token-reply" => token_reply(text),
        "trigger-page" => http::fuzz::trigger_page(text),
        "webhook" => http::fuzz::webhook(text),
        _ => unreachable!("there is no target {target}"),
    }
}

/// The first line picks one of the catalog's actions by its number. The other lines are the arguments.
fn request(input: &str) {
    let (choice, values) = base::fuzz::first_line(input);
    http::fuzz::request(choice.parse().unwrap_or_default(), values);
    openapi::fuzz::request(values);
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
    // `database-url` and `http-request` need a storage crate, so tests beside those targets replay their inputs.
    for target in targets.filter(|target| target.file_name() != "database-url" && target.file_name() != "http-request")
    {
        for input in std::fs::read_dir(target.path()).unwrap().flatten() {
            fuzz(&target.file_name().to_string_lossy(), &std::fs::read(input.path()).unwrap());
        }
    }
}
