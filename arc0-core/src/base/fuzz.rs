//! Fuzz targets for the readers of JSON text and templates, and for the scrubber. Each panics if it finds a fault.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::{
    json::{
        self,
        entries::{entries, is_json},
        paths,
        selection::{Selection, Selector},
    },
    scrub::Scrubber,
    template::{Piece, Template},
};

/// Splits an input into its first line, which says what to do, and the rest.
pub(crate) fn first_line(text: &str) -> (&str, &str) {
    text.split_once('\n').unwrap_or(("", text))
}

/// The first line is a dotted path. What is read from the text must agree with a parser that builds the whole tree.
pub(crate) fn json_text(input: &str) {
    let (path, text) = first_line(input);
    let _ = (json::raw_at(text, path), paths::has_list_at(text, path), paths::scalar_at(text, path));
    let (compact, found) = (json::compact(text), paths::values_at(text, path));
    let (items, inexact) = (entries(text).collect::<Vec<_>>(), json::inexact_number(text));
    let Ok(tree) = serde_json::from_str::<Value>(text) else { return };
    assert_eq!(json::parse(&compact).as_ref(), Some(&tree));
    assert!(found.iter().chain(&json::raw_at(text, path)).all(|value| is_json(value)), "{found:?}");
    assert!(inexact.is_some() || paths::parse_keeping_digits(text).as_ref() == Some(&tree));
    let value_of = |item: &json::entries::JsonEntry<'_>| json::parse(item.value).unwrap_or_default();
    match tree {
        Value::Array(list) => assert_eq!(Vec::from_iter(items.iter().map(value_of)), list),
        Value::Object(fields) => {
            assert_eq!(
                serde_json::Map::from_iter(items.iter().map(|item| (item.name().into(), value_of(item)))),
                fields
            )
        }
        _ => assert!(items.is_empty()),
    }
}

/// The first line has the paths. The result must be JSON, and the same however the text is cut into pieces.
pub(crate) fn selection(input: &str) {
    let (paths, text) = first_line(input);
    let selection = Selection::from_paths(&paths.split(',').map(String::from).collect::<Vec<_>>());
    let (mut whole, mut in_pieces) = (selection.apply(text), Selector::new(selection, encoding_rs::UTF_8));
    text.as_bytes().chunks(1 + paths.len() % 7).for_each(|piece| in_pieces.push(piece, false));
    in_pieces.push(&[], true);
    let selected = whole.take_output();
    assert_eq!(whole.is_malformed(), in_pieces.is_malformed());
    assert!(
        whole.is_malformed() || (selected == in_pieces.take_output() && (selected.is_empty() || is_json(&selected)))
    );
}

/// The first line is a secret. Wherever it is put into the text, and in whichever encoding, it must be found.
pub(crate) fn scrubber(input: &str) {
    let (start, text) = first_line(input);
    let secret = format!("secret-{start}");
    let scrubber = Scrubber::new([secret.as_str()]);
    let (before, after) = text.split_at(text.floor_char_boundary(text.len() / 2));
    let in_url = utf8_percent_encode(&secret, NON_ALPHANUMERIC).to_string();
    let in_json: String = in_url.chars().map(|c| format!("\\u{:04x}", c as u32)).collect();
    for form in [&secret, &in_url, &in_json, &BASE64_STANDARD.encode(format!("user:{secret}"))] {
        // The space keeps an escape that the text has begun from swallowing the secret's start.
        let echoed = format!("{before} {form}{after}");
        // The scrubber undoes two layers of escapes. If the fuzzer's text has this form of the secret after a backslash,
        // that copy is under three layers and may stay, so the check below would be wrong.
        if form == &in_json && text.contains(&format!("\\{form}")) {
            continue;
        }
        assert!(!scrubber.scrub(&echoed).contains(form), "{echoed}");
        let (mut pending, mut streamed) = (Vec::new(), Vec::new());
        for piece in echoed.as_bytes().chunks(997) {
            pending.extend_from_slice(piece);
            streamed.extend(scrubber.scrub_front(&mut pending, false));
        }
        streamed.extend(scrubber.scrub_front(&mut pending, true));
        assert!(!String::from_utf8_lossy(&streamed).contains(form), "{echoed}");
    }
}

/// Written out again, it must mean the same.
pub(crate) fn template(text: &str) {
    let Ok(template) = Template::parse(text) else { return };
    let written = template.pieces().iter().map(|piece| match piece {
        Piece::Text(text) => text.replace('{', "{{").replace('}', "}}"),
        Piece::Name(name) => format!("{{{name}}}"),
    });
    let fill = |template: &Template| template.fill_with(|name| format!("<{name}>"));
    assert_eq!(Template::parse(&written.collect::<String>()).ok().as_ref().map(fill), Some(fill(&template)));
}
