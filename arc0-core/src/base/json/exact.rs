//! Keeps numbers exact. A parsed [`Value`] holds 64-bit integers and floats, and rounds any other number. So JSON with
//! such a number is refused in a request, and stays text in a result.

use serde_json::{Number, Value};

use super::tokens::{JsonToken, tokens};
use crate::base::{
    error::{Error, Result},
    text::shortened,
};

/// A decimal of up to this many characters, with no exponent, always survives parsing.
const ALWAYS_EXACT_CHARS: usize = 15;

/// Parses a call's arguments from JSON text. Unlike `serde_json::from_str`, it refuses a number that a [`Value`] would
/// round, so that the provider never gets a number other than the one that was written.
///
/// ```
/// assert!(arc0_core::parse_arguments(r#"{"amount": 10.25}"#).is_ok());
/// assert!(arc0_core::parse_arguments(r#"{"amount": 25000000000000000001}"#).is_err());
/// ```
pub fn parse_arguments(text: &str) -> Result<Value> {
    let arguments = serde_json::from_str(text.trim_start_matches('\u{FEFF}'))
        .map_err(|fault| Error::invalid(format!("The arguments are not JSON: {fault}.")))?;
    check_arguments_are_exact(text)?;
    Ok(arguments)
}

pub(crate) fn check_arguments_are_exact(text: &str) -> Result<()> {
    match inexact_number(text) {
        Some(number) => Err(Error::invalid(format!("Invalid arguments: {}.", describe_inexact(number)))),
        None => Ok(()),
    }
}

/// Says why a number is refused, and what to do.
pub(crate) fn describe_inexact(number: &str) -> String {
    format!(
        "the number {} would be rounded, so nothing was sent. An integer must fit 64 bits, and a decimal is safe up to \
         15 significant digits. Give it as a string if the action takes one, or with fewer digits",
        shortened(number, 60)
    )
}

/// Returns true if a parsed value holds a float. Every number that parsing has rounded is one.
#[cfg(any(feature = "server", feature = "mcp-client"))]
pub(crate) fn has_float(value: &Value) -> bool {
    match value {
        Value::Number(number) => number.is_f64(),
        Value::Array(items) => items.iter().any(has_float),
        Value::Object(fields) => fields.values().any(has_float),
        _ => false,
    }
}

/// The first number in the text that would change if it were parsed and written again.
pub(crate) fn inexact_number(text: &str) -> Option<&str> {
    tokens(text).find_map(|token| match token {
        JsonToken::Number(number) if !is_exact(number) => Some(number),
        _ => None,
    })
}

fn is_exact(written: &str) -> bool {
    if written.len() <= ALWAYS_EXACT_CHARS && !written.contains(['e', 'E']) {
        return true;
    }
    let Ok(parsed) = written.parse::<Number>() else { return false };
    let rewritten = parsed.to_string();
    if written.contains(['.', 'e', 'E']) {
        significand_and_exponent(written) == significand_and_exponent(&rewritten)
    } else {
        // An integer must stay one: `2.5e19` has the value of `25000000000000000000`, but not its type.
        written == rewritten
    }
}

/// The magnitude as digits with no zero at either end, and the power of ten of the last digit.
fn significand_and_exponent(number: &str) -> Option<(String, i64)> {
    let (mantissa, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{}{fraction}", whole.trim_start_matches('-'));
    let significand = digits.trim_matches('0');
    if significand.is_empty() {
        return Some((String::new(), 0));
    }
    let trailing_zeros = digits.len() - digits.trim_end_matches('0').len();
    let exponent = exponent.parse::<i64>().ok()?.checked_add(trailing_zeros as i64 - fraction.len() as i64)?;
    Some((significand.to_owned(), exponent))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_number_that_would_change_is_inexact() {
        let exact = "0 -0 1.10 1e3 1E+3 0.0e999 18446744073709551615 -9223372036854775808 0.30000000000000004 \
                     1.500000000000000000000 5e-324";
        for number in exact.split(' ') {
            assert_eq!(inexact_number(&format!("[{number}]")), None);
        }
        let inexact = "25000000000000000001 25000000000000000000 18446744073709551616 -9223372036854775809 \
                       1.234567890123456789 9007199254740993.0 1e400 1e-400 1e-99999999999999999999";
        for number in inexact.split(' ') {
            assert_eq!(inexact_number(&format!(r#"{{"a\"":[true,false,{number}]}}"#)), Some(number));
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn whatever_a_value_holds_is_exact(float: f64, signed: i64, unsigned: u64, text in r#"[\\"0-9.e]{0,40}"#) {
            let written = json!({ &text: [float, signed, unsigned, text] }).to_string();
            prop_assert_eq!(inexact_number(&written), None);
        }

        #[test]
        fn twenty_significant_digits_are_never_exact(number in r"-?[1-9]\.[0-9]{18}[1-9](e-?[0-9]{1,2})?") {
            prop_assert_eq!(inexact_number(&number), Some(number.as_str()));
        }
    }
}
