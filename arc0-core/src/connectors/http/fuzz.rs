//! Fuzz targets for app files, for an API's replies and for its webhooks. Each panics if it finds a fault.

use std::sync::{Arc, LazyLock};

use http::{HeaderMap, Method, StatusCode};
use serde_json::Map;
use time::OffsetDateTime;
use url::Url;

use super::{
    HttpApp,
    classify_error::{self, ErrorBody},
    download,
    embedded_file::Scanner,
    file::packing::packable_actions,
    paging::{Paging, PagingArgument},
};
use crate::{
    base::fuzz::first_line,
    model::{
        catalog::{Catalog, outline::Outline},
        fuzz::check_catalog,
    },
    net::{BodyFilter, Response},
    provider::{HookOutcome, HookRequest, Provider},
};

/// The catalog's apps that check webhooks or have rules for errors.
static APPS: LazyLock<Vec<HttpApp>> = LazyLock::new(|| {
    let files =
        ["github", "hubspot", "linear", "notion", "shopify", "slack", "stripe", "zendesk"].map(crate::catalog::get);
    files.into_iter().filter_map(|service| HttpApp::from_toml(service?.file).ok()).collect()
});

/// Whatever is accepted must make a catalog, whose actions are the same once they have been packed.
pub(crate) fn app_file(source: &str) {
    let Ok(app) = HttpApp::from_toml(source) else { return };
    let Ok(whole) = Catalog::new(&app.app(), app.actions()) else { return };
    check_catalog(&whole, &Map::new());
    let outline = packable_actions(source).and_then(|actions| Outline::packed(&app.app(), actions));
    let actions = |catalog: &Catalog| Vec::from_iter(catalog.entries().map(|entry| format!("{:?}", entry.action)));
    let packed = outline.ok().map(|outline| Catalog::open(outline.into(), Arc::default()));
    assert_eq!(packed.as_ref().map(actions), Some(actions(&whole)));
}

/// The first line is the path of a file in the body. Then come headers, a blank line and the body. The file must be the
/// same however the body is cut into pieces.
pub(crate) fn reply(input: &str) {
    let (path, message) = first_line(input);
    let (headers, body) = split_message(message);
    let Ok(url) = Url::parse("https://api.test/items?q=a") else { return };
    let status = [StatusCode::OK, StatusCode::FORBIDDEN, StatusCode::TOO_MANY_REQUESTS].get(path.len() % 3).copied();
    let response = Response { status: status.unwrap_or_default(), headers, body: body.to_owned().into(), cut: false };
    let _ = (download::is_download(&response), download::file_name(&response.headers, &url), download::link_in(body));
    let argument = |name: &str| PagingArgument {
        argument: name.into(),
        parameter: name.into(),
        is_number: name == "page",
        ends_path: name == "locator",
    };
    let declared = ["page", "cursor", "starting_after", "offset", "locator"].map(argument);
    for paging in [Paging::Declared(declared.into()), Paging::Raw(url.clone())] {
        paging.next_page(&url, &response, body);
    }
    for HttpApp { api, .. } in &*APPS {
        let _ = classify_error::check(
            &response,
            &api.errors,
            &api.rate_limit,
            ErrorBody::Whole,
            OffsetDateTime::UNIX_EPOCH,
        );
    }
    let file_in = |piece_bytes: usize| {
        let (mut scanner, pieces) = (Scanner::new(path), body.as_bytes().chunks(piece_bytes).map(Some).chain([None]));
        Some(pieces.map(|piece| scanner.filter(piece).ok()).collect::<Option<Vec<_>>>()?.concat())
    };
    assert_eq!(file_in(3), file_in(usize::MAX));
}

/// The input is headers, a blank line and a body. With no knowledge of the secret, it must never be accepted.
pub(crate) fn webhook(input: &str) {
    let (headers, body) = split_message(input);
    let Ok(url) = Url::parse("https://host.test/hooks/app") else { return };
    let request = HookRequest {
        method: Method::POST,
        url,
        headers,
        body: body.to_owned().into(),
        now: OffsetDateTime::UNIX_EPOCH,
    };
    // It is random, so that the fuzzer can't learn it from a comparison.
    let secret = hex::encode(rand::random::<[u8; 16]>()).into();
    assert!(APPS.iter().all(|app| !matches!(app.read_hook(&request, Some(&secret)), HookOutcome::Accepted(_))));
}

/// Reads lines of `name: value` up to a blank one, and returns them with the rest.
pub(crate) fn split_message(message: &str) -> (HeaderMap, &str) {
    let (head, body) = message.split_once("\n\n").unwrap_or(("", message));
    let header = |line: &str| {
        let (name, value) = line.split_once(": ")?;
        Some((name.parse::<http::HeaderName>().ok()?, value.parse().ok()?))
    };
    (head.lines().filter_map(header).collect(), body)
}
