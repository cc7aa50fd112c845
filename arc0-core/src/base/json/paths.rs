//! Finds the values at a dotted path in JSON text, through any lists on the way.

use std::borrow::Cow;

use serde_json::Value;

use super::{
    entries::{entries, unquoted},
    inexact_number, parse,
};
use crate::base::{
    error::{Error, Result},
    text::quoted,
};

/// Searching, building and dropping a nested value each recurse once for every step, so a long path could overflow the stack.
const MAX_STEPS: usize = 32;

/// Refuses a path that has too many steps. `separator` is the character between two steps.
pub(crate) fn check_depth(path: &str, separator: char) -> Result<()> {
    match path.strip_prefix(separator).unwrap_or(path).split(separator).nth(MAX_STEPS) {
        Some(_) => Err(Error::invalid(format!("the path {} has more than {MAX_STEPS} steps", quoted(path)))),
        None => Ok(()),
    }
}

/// Returns the values at `path`, or their items if they are lists. Null is left out, and a name may itself hold dots.
/// A path that is [too deep](check_depth) finds nothing, so that no caller can overflow the stack.
pub(crate) fn values_at<'a>(json: &'a str, path: &str) -> Vec<&'a str> {
    let mut found = Vec::new();
    if check_depth(path, '.').is_ok() {
        collect(json.trim_ascii(), path.trim(), &mut found);
    }
    found.retain(|value| *value != "null");
    found
}

/// Returns the first value at `path`, if it is a number or a string that is not empty.
pub(crate) fn scalar_at<'a>(json: &'a str, path: &str) -> Option<Cow<'a, str>> {
    values_at(json, path).into_iter().next().and_then(scalar).filter(|text| !text.is_empty())
}

/// Returns true if `path` leads to a list or through one, even an empty one. Some APIs write an empty list as null.
pub(crate) fn has_list_at(json: &str, path: &str) -> bool {
    let (json, path) = (json.trim_ascii(), path.trim());
    let leads_on = |field: super::entries::JsonEntry<'_>| {
        let rest = path
            .strip_prefix(&*field.name())
            .and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') });
        rest.is_some_and(|rest| has_list_at(field.value, rest))
    };
    json.starts_with('[')
        || if path.is_empty() {
            json == "null"
        } else {
            json.starts_with('{') && check_depth(path, '.').is_ok() && entries(json).any(leads_on)
        }
}

/// Returns the text of a string or a number.
pub(crate) fn scalar(json: &str) -> Option<Cow<'_, str>> {
    unquoted(json)
        .or_else(|| json.starts_with(|first: char| first == '-' || first.is_ascii_digit()).then(|| json.into()))
}

/// Parses JSON. A number that a `Value` would round becomes a string, so that it keeps its digits.
pub(crate) fn parse_keeping_digits(json: &str) -> Option<Value> {
    let parsed = parse(json)?;
    if inexact_number(json).is_none() {
        return Some(parsed);
    }
    match parsed {
        Value::Array(_) => entries(json).map(|item| parse_keeping_digits(item.value)).collect(),
        Value::Object(_) => {
            entries(json).map(|field| Some((field.name(), parse_keeping_digits(field.value)?))).collect()
        }
        _ => Some(json.trim_ascii().into()),
    }
}

fn collect<'a>(json: &'a str, path: &str, found: &mut Vec<&'a str>) {
    let after = |name: &str| {
        path.strip_prefix(name).and_then(|rest| if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') })
    };
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    match (json.starts_with('['), first.parse::<usize>()) {
        (true, _) if path.is_empty() => found.extend(entries(json).map(|item| item.value)),
        (false, _) if path.is_empty() => found.push(json),
        (true, Ok(position)) => {
            entries(json).nth(position).into_iter().for_each(|item| collect(item.value, rest, found))
        }
        // Only objects are entered, so the path bounds the depth.
        (true, Err(_)) => {
            entries(json).filter(|item| item.value.starts_with('{')).for_each(|item| collect(item.value, path, found));
        }
        (false, _) => {
            entries(json)
                .for_each(|field| after(&field.name()).into_iter().for_each(|rest| collect(field.value, rest, found)));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_that_would_overflow_the_stack_finds_nothing() {
        let found = |steps: usize| {
            let (json, path) =
                (format!("{}[1]{}", r#"{"a":"#.repeat(steps), "}".repeat(steps)), vec!["a"; steps].join("."));
            (values_at(&json, &path).len(), has_list_at(&json, &path))
        };
        assert_eq!([32, 33, 100_000].map(found), [(1, true), (0, false), (0, false)]);
    }

    #[test]
    fn a_path_passes_through_lists_and_may_hold_a_name_with_dots() {
        let text = r#"{"a": [{"b": [{"c": 1}, {"c": null}]}, {"b": {"c": "2"}}], "@x.y": "z", "rows": [[1], [2]]}"#;
        assert_eq!(values_at(text, "a.b.c"), ["1", "\"2\""]);
        assert_eq!(values_at(text, "rows"), ["[1]", "[2]"]);
        assert_eq!(
            ["@x.y", "a.1.b.c", "a", "ab"].map(|path| scalar_at(text, path)),
            [Some("z".into()), Some("2".into()), None, None]
        );
    }

    #[test]
    fn a_number_that_would_be_rounded_becomes_text() {
        let parsed = parse_keeping_digits(r#"{"a": [1, 123456789012345678901234567890]}"#);
        assert_eq!(parsed, Some(json!({ "a": [1, "123456789012345678901234567890"] })));
    }
}
