//! Fuzz targets for OpenAPI documents, and for their operations' requests. Each panics if it finds a fault.

#![expect(clippy::unwrap_used, reason = "a panic is how a target reports")]

use std::sync::{Arc, LazyLock};

use serde_json::Map;
use url::Url;

use super::{binding::Binding, bundle::Files, files::FileOutcome, parse};
use crate::{
    connectors::{
        definition::new_app::NewApp,
        http::{file::check::example_access, fuzz::check_request},
    },
    model::{
        action::Action,
        app::App,
        catalog::{Catalog, outline::Outline, packed::PackableActions},
        fuzz::check_catalog,
    },
    net::{Network, NetworkSettings},
    provider::Access,
};

/// The operations of the documents that are the seeds of [`document`], with a connection for each document.
static OPERATIONS: LazyLock<Vec<(Vec<Action>, Access)>> = LazyLock::new(|| {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../benches/fuzz/inputs/openapi")).unwrap();
    let apps = folder.filter_map(|file| import(&std::fs::read(file.unwrap().path()).unwrap()));
    apps.map(|(app, packable)| (packable.actions, example_access(&app).unwrap())).collect()
});

/// The input is an OpenAPI or Discovery document. Whatever is accepted must come back from storage, and make a catalog.
pub(crate) fn document(input: &[u8]) {
    let Some((app, actions)) = import(input) else { return };
    let catalog = Catalog::open(Outline::packed(&app, actions).unwrap().into(), Arc::default());
    assert!(catalog.entries().all(|entry| !entry.action.name.is_empty()), "an action could not be unpacked");
    check_catalog(&catalog, &Map::new());
}

/// The input is the files `0`, `1` and so on of one document, with a line of `===` between them. Joining them must ask for
/// each file at most once, and give a tree that passes as [`document`].
pub(crate) fn files(input: &str) {
    let texts: Vec<&str> = input.split("\n===\n").collect();
    let Ok(tree) = parse::tree(texts.first().unwrap().as_bytes()) else { return };
    let (mut files, mut asked) = (Files::new("https://a.test/0".parse().unwrap(), tree), Vec::<Url>::new());
    while let Some(url) = files.follow_references().pop_first() {
        assert!(!asked.contains(&url), "{url}");
        let outcome = match url.path().trim_start_matches('/').parse().ok().and_then(|number: usize| texts.get(number))
        {
            Some(text) => FileOutcome::Read { url: url.clone(), bytes: text.to_string().into() },
            None => FileOutcome::Unread("it is missing".into()),
        };
        if files.add(url.path(), url.clone(), outcome).is_err() {
            return;
        }
        asked.push(url);
    }
    document(files.join().tree.to_string().as_bytes());
}

/// Builds each operation's request from the lines of `values`.
pub(crate) fn request(values: &str) {
    for (actions, access) in &*OPERATIONS {
        for action in actions.iter().filter(|action| !action.generic) {
            check_request(Binding::plan_of(action).unwrap(), action, access, values);
        }
    }
}

fn import(document: &[u8]) -> Option<(App, PackableActions)> {
    static RUNTIME: LazyLock<tokio::runtime::Runtime> =
        LazyLock::new(|| tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap());
    static NETWORK: LazyLock<Arc<Network>> =
        LazyLock::new(|| Network::new(&NetworkSettings::default()).unwrap().into());
    let definition = RUNTIME.block_on(NewApp::openapi("app", document.to_vec()).inspect(&NETWORK)).ok()?.definition;
    let actions = definition.actions(definition.listing.as_ref().unwrap().text.as_ref().unwrap()).unwrap();
    Some((definition.provider().unwrap().0, actions))
}
