//! Fuzz targets for schemas, policies and long results. Each panics if it finds a fault.

use serde_json::{Map, Value, json};

use super::{
    action::{Action, Effect},
    app::App,
    catalog::Catalog,
    long_result::{self, PageQuery},
    policy::{Budget, Policies, Policy, Rule, Subject},
};
use crate::base::{fuzz::first_line, json::entries::is_json};

/// The input is a schema and arguments for it.
pub(crate) fn schema(input: &str) {
    let Ok((declared, arguments)) = serde_json::from_str(input) else { return };
    let action = Action::new("action", Effect::Read, "An action.").input_schema(declared);
    Catalog::new(&App::new("app", "App"), vec![action]).iter().for_each(|catalog| check_catalog(catalog, &arguments));
}

/// Each of its schemas must be one that every client accepts.
pub(crate) fn check_catalog(catalog: &Catalog, arguments: &Map<String, Value>) {
    for entry in catalog.entries() {
        let published = Value::Object((**entry.input_schema()).clone());
        assert!(
            published.get("type").is_some_and(|kind| kind == "object") && published.to_string().len() <= 16_384,
            "{published}"
        );
        check_portable(&published);
        let _ = (entry.accept(arguments.clone()), entry.brief_schema(), entry.schema_part("body"));
    }
}

fn check_portable(schema: &Value) {
    let is_absent = |keyword: &&str| schema.get(keyword).is_none();
    assert!(schema.is_object() && ["$ref", "$schema", "$defs", "oneOf", "allOf"].iter().all(is_absent), "{schema}");
    for (name, property) in schema.get("properties").and_then(Value::as_object).into_iter().flatten() {
        assert!(
            (1..=64).contains(&name.len()) && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_.-".contains(&b)),
            "{name}"
        );
        check_portable(property);
    }
    let branches = schema.get("anyOf").and_then(Value::as_array).into_iter().flatten();
    schema.get("items").into_iter().chain(branches).for_each(check_portable);
}

/// The input is a policy file or one condition. No call may get a milder verdict than a list of tools has said is possible.
pub(crate) fn policy(input: &str) {
    let as_condition = || Some(Policy::new().rule(Rule::deny("fuzzed").when(input))).filter(|own| own.check().is_ok());
    let Some(policy) = Policy::from_toml(input).ok().or_else(as_condition) else { return };
    assert_eq!(Policy::from_toml(&policy.to_toml()).ok().as_ref(), Some(&policy));
    let arguments = json!({ "id": 7, "to": ["ann@example.com"], "body": { "text": "héllo", "amount": 1.5 } });
    for effect in Effect::ALL {
        let subject =
            Subject { action: "app_send", effect, agent: "bot", user: Some("ann"), groups: &["sales".into()] };
        let decide = |arguments| {
            let (budget, project) = (&Budget::quick(), None);
            let policies =
                Policies { host: &policy, project, by_name_only: false, project_sets_defaults: false, budget };
            Some(policies.decide(subject, arguments).decision).filter(|_decision| !budget.is_spent())
        };
        assert!(decide(None).zip(decide(arguments.as_object())).is_none_or(|(mildest, actual)| mildest <= actual));
    }
}

/// The first line is `path|find|select|offset`. An outline and a page must be JSON within their size.
pub(crate) fn long_result(input: &str) {
    const MAX_BYTES: usize = 1_000;
    let (line, text) = first_line(input);
    let mut parts = line.split('|').map(|part| Some(part.to_owned()).filter(|part| !part.is_empty()));
    let mut next = || parts.next().flatten();
    let (path, find, select) = (next(), next(), Vec::from_iter(next()));
    let query = PageQuery { path, find, select, offset: next().and_then(|offset| offset.parse().ok()).unwrap_or(0) };
    for shown in long_result::page(text, &query, MAX_BYTES).into_iter().chain([long_result::outline(text, MAX_BYTES)]) {
        assert!(shown.len() <= MAX_BYTES && is_json(&shown), "{} bytes: {shown}", shown.len());
    }
}
