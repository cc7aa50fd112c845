use std::collections::BTreeSet;

use serde_json::{Value, json};
use time::OffsetDateTime;

use super::{
    pins::{GIVES_WAY_AFTER, MAX_ACCEPTED_VERSIONS, MAX_CHANGES_OF_TOOL, Pins},
    version::{ToolVersion, ToolVersions},
};
use crate::model::{
    action::{Action, Effect},
    app::App,
    catalog::Catalog,
};

const NOW: OffsetDateTime = OffsetDateTime::UNIX_EPOCH;

fn versions(actions: impl IntoIterator<Item = Action>) -> ToolVersions {
    ToolVersion::all_in(&Catalog::new(&App::new("wiki", "Wiki"), actions.into_iter().collect()).unwrap())
}

fn described(description: impl ToString) -> ToolVersions {
    versions([Action::new("get", Effect::Read, description.to_string())])
}

fn pinned(first: &ToolVersions) -> Pins {
    let mut pins = Pins::new("wiki".parse().unwrap(), false);
    pins.trust_list(first);
    pins
}

#[test]
fn a_hash_covers_the_shared_schemas_that_an_operation_reaches_and_no_others() {
    let hash = |table: Value| {
        let action = Action::new("add", Effect::Write, "").input_schema(json!({ "items": { "$ref": "#/$defs/A" } }));
        versions([Action { definitions: table.as_object().cloned().map(Into::into), ..action }])["add"].hash()
    };
    let table = |b: u8, c: u8| {
        let cycle = json!({ "$ref": "#/$defs/A" });
        json!({ "A": { "items": { "$ref": "#/$defs/B" } }, "B": { "maxItems": b, "items": cycle }, "C": { "maxItems": c } })
    };
    assert_eq!(hash(table(1, 1)), hash(table(1, 2)));
    assert_ne!(hash(table(1, 1)), hash(table(2, 1)));
}

#[test]
fn a_tool_that_changes_all_the_time_has_few_open_changes_and_stays_unaccepted() {
    let (mut pins, none) = (pinned(&described("first")), ToolVersions::new());
    let found: usize = (0..20).map(|number| pins.compare_list(&none, &described(number), NOW).len()).sum();
    assert_eq!((found, pins.open_changes()), (MAX_CHANGES_OF_TOOL, MAX_CHANGES_OF_TOOL));
    assert_eq!(pins.unaccepted_in(&described(19)).len(), 1);
    assert_eq!(pins.compare_list(&none, &described(19), NOW + GIVES_WAY_AFTER).len(), 1);
    assert_eq!(pins.open_changes(), 1);
}

#[test]
fn the_version_that_was_accepted_first_gives_way() {
    let mut pins = pinned(&described("first"));
    for number in 0..MAX_ACCEPTED_VERSIONS {
        assert!(pins.unaccepted_in(&described("first")).is_empty());
        let found = pins.compare_list(&ToolVersions::new(), &described(number), NOW);
        pins.accept(&BTreeSet::from([found[0].hash.clone()])).unwrap();
    }
    assert_eq!(pins.unaccepted_in(&described("first")).len(), 1);
}

#[test]
fn a_server_has_at_most_5000_open_changes() {
    let list = |stem: &str| versions((0..3_000).map(|number| Action::new(format!("{stem}{number}"), Effect::Read, "")));
    let (mut pins, none) = (pinned(&described("first")), ToolVersions::new());
    assert_eq!(["a", "b", "c"].map(|stem| pins.compare_list(&none, &list(stem), NOW).len()), [3_000, 2_000, 0]);
}

#[test]
fn definitions_past_their_limits_are_cut_or_left_out_and_say_so() {
    let long = |number| Action::new(format!("get{number:03}"), Effect::Read, "x".repeat(70_000));
    let mut pins = pinned(&described("first"));
    pins.compare_list(&ToolVersions::new(), &versions((0..130).map(long)), NOW);
    let changes = pins.into_changes(false);
    assert!(changes.iter().all(|change| change.incomplete));
    assert_eq!(changes.iter().flat_map(|change| &change.after).map(String::len).sum::<usize>(), 8 << 20);
    assert_eq!(changes[129].after, None);
}
