//! Fuzz targets for app files, and for an API's requests, replies and webhooks. Each panics if it finds a fault.

use std::sync::{Arc, LazyLock};

use futures_util::FutureExt;
use http::{HeaderMap, Method, StatusCode};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use time::OffsetDateTime;
use url::Url;

use super::{
    HttpApp,
    classify_error::{self, ErrorBody},
    download,
    embedded_file::Scanner,
    file::{check::example_access, packing::packable_actions},
    generic,
    paging::{Paging, PagingArgument},
    plan::RequestPlan,
    trigger::fuzz::check_page,
};
use crate::{
    base::fuzz::first_line,
    model::{
        action::{Action, Arguments},
        catalog::{Catalog, outline::Outline},
        fuzz::check_catalog,
    },
    net::{BodyFilter, Response},
    provider::{Access, HookOutcome, HookRequest, Provider},
};

/// The catalog's apps that check webhooks or have rules for errors.
static APPS: LazyLock<Vec<HttpApp>> = LazyLock::new(|| {
    let files =
        ["github", "hubspot", "linear", "notion", "shopify", "slack", "stripe", "zendesk"].map(crate::catalog::get);
    files.into_iter().filter_map(|service| HttpApp::from_toml(service?.file).ok()).collect()
});

/// Every app of the catalog that declares its actions, with a connection to it.
static CONNECTED: LazyLock<Vec<(HttpApp, Access)>> = LazyLock::new(|| {
    let apps = crate::catalog::all().filter_map(|service| HttpApp::from_toml(service.file).ok());
    apps.filter_map(|app| example_access(&app.app).ok().map(|access| (app, access))).collect()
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

/// The input is headers, a blank line and a body. It is read as a page of each trigger of the catalog.
pub(crate) fn trigger_page(input: &str) {
    let (headers, body) = split_message(input);
    let response = Response { status: StatusCode::OK, headers, body: body.to_owned().into(), cut: false };
    CONNECTED.iter().flat_map(|(app, _)| app.triggers.values()).for_each(|declared| check_page(declared, &response));
}

/// Builds the request of the catalog's action number `choice`, and a raw request, from the lines of `values`.
pub(crate) fn request(choice: usize, values: &str) {
    let count: usize = CONNECTED.iter().map(|(app, _)| app.actions.len()).sum();
    let mut actions =
        CONNECTED.iter().flat_map(|(app, access)| app.actions.values().map(move |action| (app, access, action)));
    let Some((app, access, action)) = actions.nth(choice % count) else { return };
    if let Ok(Some(plan)) = app.plan_of(action) {
        check_request(plan, action, access, values);
    }
    for raw in generic::beside_actions(&app.app) {
        let Ok(prepared) = generic::prepare(&raw, arguments_from(&raw, values)) else { continue };
        if let Some(Ok(request)) = generic::request(access, &raw, prepared.arguments).now_or_never() {
            check_is_confined(request.url(), access);
        }
    }
}

/// Whatever the arguments are, the request must stay under one of the app's base URLs.
pub(crate) fn check_request(plan: &RequestPlan, action: &Action, access: &Access, values: &str) {
    let prepared = plan.prepare(action, arguments_from(action, values));
    if let Ok(request) = prepared.and_then(|prepared| plan.request(access, prepared.arguments, Default::default())) {
        check_is_confined(request.url(), access);
    }
}

/// Gives each of an action's arguments one line, which is JSON or else text. An empty line leaves its argument out.
fn arguments_from(action: &Action, values: &str) -> Arguments {
    let names = action.input_schema.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys);
    let given = names.zip(values.split('\n')).filter(|(_, line)| !line.is_empty());
    given.map(|(name, line)| (name.clone(), serde_json::from_str(line).unwrap_or_else(|_| line.into()))).collect()
}

fn check_is_confined(url: &Url, access: &Access) {
    let is_under =
        |base: &Url| url.origin() == base.origin() && url.path().starts_with(base.path().trim_end_matches('/'));
    let decoded = percent_decode_str(url.path()).decode_utf8_lossy();
    assert!(access.http().base_urls().any(is_under) && !decoded.split(['/', '\\']).any(|step| step == ".."), "{url}");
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
