//! Reading JSON from outside.

pub(crate) mod entries;
mod exact;
pub(crate) mod paths;
mod raw;
pub(crate) mod selection;
mod tokens;

use serde_json::Value;

#[cfg(any(feature = "server", feature = "mcp-client"))]
pub(crate) use self::exact::has_float;
pub use self::exact::parse_arguments;
pub(crate) use self::{
    exact::{check_arguments_are_exact, describe_inexact, inexact_number},
    raw::raw_at,
    tokens::compact,
};
use super::error::Result;

/// How much of a provider's JSON is parsed, by [`count_values`]. That many can take 80 MB.
pub(crate) const MAX_VALUES: usize = 1_000_000;
pub(crate) const MAX_REQUEST_VALUES: usize = 250_000;
/// Parsed, an object takes this many times the memory of another value.
pub(crate) const VALUES_IN_AN_OBJECT: usize = 10;

pub(crate) struct TooManyValues;

/// `None` if the text is not JSON, or has too many values.
pub(crate) fn parse(text: &str) -> Option<Value> {
    parse_within(text, MAX_VALUES).ok().flatten()
}

/// For a caller that must tell the two apart.
pub(crate) fn parse_within(text: &str, limit: usize) -> Result<Option<Value>, TooManyValues> {
    if has_more_values(text.as_bytes(), limit) { Err(TooManyValues) } else { Ok(serde_json::from_str(text).ok()) }
}

/// A text of tiny values grows a hundredfold when it is parsed, so a bound on its bytes is not enough.
pub(crate) fn has_more_values(text: &[u8], limit: usize) -> bool {
    text.len() > limit / VALUES_IN_AN_OBJECT && count_values(text) > limit
}

/// The values inside the text's outermost, near enough, without parsing it.
pub(crate) fn count_values(text: &[u8]) -> usize {
    let (mut count, mut in_string, mut bytes) = (0, false, text.iter());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' => _ = bytes.next(),
            b',' | b'[' if !in_string => count += 1,
            b'{' if !in_string => count += VALUES_IN_AN_OBJECT,
            _ => {}
        }
    }
    count
}

/// The value at a dotted path such as `errors.0.code`, unless it is null.
pub(crate) fn at<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    let step = |value: &'a Value, name: &str| value.get(name).or_else(|| value.get(name.parse::<usize>().ok()?));
    path.trim().split('.').try_fold(value, step).filter(|found| !found.is_null())
}

/// The same, if it is a string or a number.
pub(crate) fn text_at(value: &Value, path: &str) -> Option<String> {
    match at(value, path)? {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_a_string_holds_does_not_change_the_count(text in r#"[\\",{\[a]{0,12}"#) {
            let json = serde_json::json!([{ &text: [&text, 1] }, &text]).to_string();
            prop_assert_eq!(count_values(json.as_bytes()), VALUES_IN_AN_OBJECT + 4);
        }
    }
}
