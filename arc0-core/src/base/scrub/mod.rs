//! Removes credentials from whatever a provider sends back.
//!
//! Encoders differ in which characters they escape, so no list of encoded forms is complete.
//! Instead the text is decoded, up to two layers deep, and searched; a match is traced back to the
//! bytes that it came from. That is slow, so it is done only for the [stretches](stretches) of the text that could hold a secret.

mod escapes;
mod stretches;

use std::{
    borrow::Cow,
    ops::Range,
    sync::{Arc, OnceLock},
};

use base64::{Engine as _, prelude::BASE64_STANDARD_NO_PAD};
use memchr::memmem;
use secrecy::zeroize::Zeroizing;
use serde_json::Value;

use self::{
    escapes::{Decoded, ESCAPES},
    stretches::Alphabet,
};
use super::text;

/// Anything shorter can't be told from ordinary text, so it can't be kept out of results.
pub(crate) const MIN_KEY_BYTES: usize = 4;

const REDACTED: &str = "[redacted]";
const LAYERS: u8 = 2;
/// Two layers of `\u00XX` make one byte this long.
const MAX_GROWTH: usize = 36;

/// It is cheap to make and to clone. The default finds nothing.
#[derive(Clone, Default)]
pub(crate) struct Scrubber(Option<Arc<Secrets>>);

struct Secrets {
    plain: Vec<Zeroizing<String>>,
    /// Whether they are searched for in UTF-16 too.
    has_utf_16: bool,
    alphabet: Alphabet,
    /// Each form of the secrets that is searched for. They are made on first use, because most replies have no stretch to search.
    needles: OnceLock<Vec<Zeroizing<String>>>,
}

impl Scrubber {
    pub(crate) fn new<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        Self::of(secrets, false)
    }

    fn of<'a>(secrets: impl IntoIterator<Item = &'a str>, has_utf_16: bool) -> Self {
        let real = secrets.into_iter().filter(|secret| secret.len() >= MIN_KEY_BYTES);
        let plain: Vec<Zeroizing<String>> = real.map(|secret| secret.to_owned().into()).collect();
        let alphabet = Alphabet::of(plain.iter().map(|secret| secret.as_str()), has_utf_16);
        Self(alphabet.map(|alphabet| Arc::new(Secrets { plain, has_utf_16, alphabet, needles: OnceLock::new() })))
    }

    pub(crate) fn scrub<'a>(&self, text: impl Into<Cow<'a, str>>) -> String {
        self.scrub_prefix(text, usize::MAX)
    }

    /// Scrubs the first `max_bytes`. It looks beyond them, so that the cut can't leave half a secret.
    /// An owned text that holds no secret is not copied.
    pub(crate) fn scrub_prefix<'a>(&self, text: impl Into<Cow<'a, str>>, max_bytes: usize) -> String {
        let text = text.into();
        let kept = text::prefix(&text, max_bytes);
        let searched = if kept.len() == text.len() { kept } else { text::prefix(&text, max_bytes + self.reach()) };
        let mut found = self.find(searched.as_bytes(), LAYERS);
        if found.is_empty() && kept.len() == text.len() {
            return text.into_owned();
        }
        found.sort_by_key(|range| range.start);

        let mut scrubbed = String::with_capacity(kept.len());
        let mut position = 0;
        for range in found.into_iter().take_while(|range| range.start < kept.len()) {
            if let Some(before) = kept.get(position..kept.floor_char_boundary(range.start)) {
                scrubbed.extend([before, REDACTED]);
            }
            position = position.max(kept.ceil_char_boundary(range.end));
        }
        scrubbed + kept.get(position..).unwrap_or_default()
    }

    /// Scrubs names, strings and numbers.
    pub(crate) fn scrub_json(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.scrub(text).into(),
            Value::Number(number) if self.finds(&number.to_string()) => REDACTED.into(),
            Value::Array(items) => items.into_iter().map(|item| self.scrub_json(item)).collect(),
            Value::Object(fields) => {
                fields.into_iter().map(|(name, field)| (self.scrub(name), self.scrub_json(field))).collect()
            }
            other => other,
        }
    }

    /// Takes from the front of `pending` as much as is certain to hold no part of a secret that goes on
    /// in later bytes, and returns it scrubbed.
    pub(crate) fn scrub_front(&self, pending: &mut Vec<u8>, is_last: bool) -> Vec<u8> {
        let mut end = if is_last { pending.len() } else { pending.len().saturating_sub(self.reach()) };
        // Waiting for as much again keeps the cost linear.
        if !is_last && end < self.reach() {
            return Vec::new();
        }
        let mut found = self.find(pending, LAYERS);
        found.sort_by_key(|range| range.start);
        let (mut scrubbed, mut position) = (Vec::with_capacity(end), 0);
        for range in found {
            if range.start >= end {
                break;
            }
            if let Some(before) = pending.get(position..range.start) {
                scrubbed.extend_from_slice(before);
                scrubbed.extend_from_slice(REDACTED.as_bytes());
            }
            position = position.max(range.end);
            end = end.max(position);
        }
        scrubbed.extend_from_slice(pending.get(position..end).unwrap_or_default());
        pending.drain(..end);
        scrubbed
    }

    /// Returns a scrubber that also finds the secrets in UTF-16, as a file may hold them.
    pub(crate) fn with_utf_16(self) -> Self {
        Self::of(self.0.iter().flat_map(|secrets| &secrets.plain).map(|secret| secret.as_str()), true)
    }

    /// Returns true if binary data holds a secret. `before` is the end of the data so far, and is updated.
    ///
    /// Only one layer of escapes is undone, because random bytes are full of what looks like one.
    pub(crate) fn finds_in_stream(&self, before: &mut Vec<u8>, piece: &[u8]) -> bool {
        before.extend_from_slice(piece);
        let is_found = !self.find(before, 1).is_empty();
        before.drain(..before.len().saturating_sub(self.reach()));
        is_found
    }

    /// The most bytes that one secret can take up.
    fn reach(&self) -> usize {
        self.0.iter().flat_map(|secrets| secrets.needles()).map(|needle| needle.len()).max().unwrap_or(0) * MAX_GROWTH
    }

    pub(crate) fn finds(&self, text: &str) -> bool {
        !self.find(text.as_bytes(), LAYERS).is_empty()
    }

    fn find(&self, text: &[u8], layers: u8) -> Vec<Range<usize>> {
        let Some(secrets) = &self.0 else { return Vec::new() };
        let mut found = Vec::new();
        for stretch in secrets.alphabet.stretches(text) {
            let inside = secrets.find(text.get(stretch.clone()).unwrap_or_default(), layers);
            found.extend(inside.into_iter().map(|range| stretch.start + range.start..stretch.start + range.end));
        }
        found
    }
}

impl Secrets {
    fn needles(&self) -> &[Zeroizing<String>] {
        self.needles.get_or_init(|| {
            let mut needles = self.plain.clone();
            for form in self.plain.iter().flat_map(|secret| as_sent(secret)) {
                for encoded in (0..3).map(|offset| base64_at(&form, offset)) {
                    if encoded.contains(['+', '/']) {
                        needles.push(encoded.replace('+', "-").replace('/', "_").into());
                    }
                    needles.push(encoded);
                }
            }
            if self.has_utf_16 {
                let widened = |needle: &Zeroizing<String>| {
                    Zeroizing::new(needle.chars().flat_map(|c| ['\0', c]).skip(1).collect::<String>())
                };
                needles.extend(needles.iter().map(widened).collect::<Vec<_>>());
            }
            needles
        })
    }

    /// Searches the text as it is, and with up to this many layers of escapes undone.
    fn find(&self, text: &[u8], layers: u8) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        // A needle longer than the text is skipped, because starting a search takes time in proportion to the needle.
        for needle in self.needles().iter().map(|needle| needle.as_bytes()).filter(|needle| needle.len() <= text.len())
        {
            // An iterator takes longer to set up than a short text takes to search.
            if let Some(first) = memmem::find(text, needle) {
                let starts = memmem::find_iter(text.get(first..).unwrap_or_default(), needle);
                found.extend(starts.map(|start| first + start..first + start + needle.len()));
            }
        }
        if layers == 0 {
            return found;
        }
        for view in ESCAPES.iter().filter_map(|escape| Decoded::new(text, escape)) {
            found.extend(self.find(&view.bytes, layers - 1).into_iter().map(|range| {
                let Range { start, end } = view.source_of(range);
                // The line break after a secret is not part of it.
                let breaks = text.iter().take(end).rev().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
                start..end - breaks
            }));
        }
        found
    }
}

/// The secret as it stands in a request: bare, in a URL or in JSON. Base64 isn't decoded but
/// searched for, so each of these needs its own needle.
fn as_sent(secret: &str) -> Vec<Zeroizing<String>> {
    if secret.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.')) {
        return vec![secret.to_owned().into()];
    }
    let in_json = secret.replace('\\', "\\\\").replace('"', "\\\"");
    let in_query = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    let mut forms = vec![secret.to_owned(), in_query, text::path_segment(secret), in_json.replace('/', "\\/"), in_json];
    forms.sort();
    forms.dedup();
    forms.into_iter().map(Zeroizing::new).collect()
}

/// The base64 digits that `secret` alone decides when it starts `offset` bytes into a group.
fn base64_at(secret: &str, offset: usize) -> Zeroizing<String> {
    let shifted = Zeroizing::new(" ".repeat(offset) + secret);
    let encoded = Zeroizing::new(BASE64_STANDARD_NO_PAD.encode(shifted.as_bytes()));
    let decided = (offset * 8).div_ceil(6)..shifted.len() * 8 / 6;
    encoded.get(decided).unwrap_or_default().to_owned().into()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;

    use super::*;

    const ENCODERS: [fn(&str) -> String; 8] = [
        str::to_owned,
        |text| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string(),
        |text| text.bytes().map(|byte| format!("%{byte:02x}")).collect(),
        |text| url::form_urlencoded::byte_serialize(text.as_bytes()).collect(),
        |text| text.replace('\\', "\\\\").replace('"', "\\\"").replace('/', "\\/"),
        |text| text.encode_utf16().map(|unit| format!("\\u{unit:04X}")).collect(),
        |text| text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&#34;"),
        |text| text.chars().map(|c| format!("&#x{:x};", c as u32)).collect(),
    ];
    const SECRET: &str = "[a-zA-Z0-9 +/%&<\"\\\\=é😀]{12,40}";

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_two_layers_of_escaping_are_seen_through(secret in SECRET, inner in 0..8usize, outer in 0..8usize) {
            let echoed = format!("(before) {} (after)", ENCODERS[outer](&ENCODERS[inner](&secret)));
            let scrubbed = Scrubber::new([secret.as_str()]).scrub(&echoed);
            prop_assert_eq!(scrubbed, "(before) [redacted] (after)");
        }

        #[test]
        fn base64_is_found_at_any_alignment(secret in SECRET, before in "[a-z:]{0,7}", inner in prop::sample::select(vec![0, 3, 4]), outer in 0..8usize) {
            let plain = format!("{before}{}!", ENCODERS[inner](&secret));
            let standard = BASE64_STANDARD.encode(&plain);
            let wrapped = <[&str; 2]>::from(standard.split_at(14)).join("\r\n");
            for encoded in [standard, BASE64_URL_SAFE_NO_PAD.encode(&plain)] {
                prop_assert!(Scrubber::new([secret.as_str()]).finds(&ENCODERS[outer](&encoded)));
            }
            prop_assert!(Scrubber::new([secret.as_str()]).finds(&Value::from(wrapped).to_string()));
        }

        #[test]
        fn searching_the_stretches_finds_what_searching_everything_does(
            secret in "[ab +/%é]{4,9}",
            parts in prop::collection::vec((r#"[ab%20\\u&#;,:. \n]{0,12}"#, 0..200usize, 0..8usize, 0..8usize), 0..5),
        ) {
            let part = |(filler, times, inner, outer): &(String, usize, usize, usize)| {
                filler.repeat(*times) + &ENCODERS[*outer](&ENCODERS[*inner](&secret))
            };
            let (text, scrubber) = (parts.iter().map(part).collect::<String>(), Scrubber::new([secret.as_str()]));
            let sorted = |found: Vec<Range<usize>>| BTreeSet::from_iter(found.into_iter().map(|own| (own.start, own.end)));
            let everywhere = scrubber.0.as_ref().unwrap().find(text.as_bytes(), LAYERS);
            prop_assert_eq!(sorted(scrubber.find(text.as_bytes(), LAYERS)), sorted(everywhere));
        }

        #[test]
        fn other_text_is_untouched(text in "[a-f0-9%\\\\&#;u+\n é]{0,60}") {
            prop_assert_eq!(Scrubber::new(["the-real-secret"]).scrub(&text), text);
        }
    }

    #[test]
    fn a_cut_leaves_no_part_of_a_secret() {
        let scrubber = Scrubber::new(["0123456789abcdef"]);
        assert_eq!(scrubber.scrub_prefix("key=0123456789abcdef;", 12), "key=[redacted]");
    }

    #[test]
    fn json_names_and_numbers_are_scrubbed() {
        let scrubbed = Scrubber::new(["90210555"]).scrub_json(serde_json::json!({ "90210555": [90210555, 7] }));
        assert_eq!(scrubbed, serde_json::json!({ "[redacted]": ["[redacted]", 7] }));
    }
}
