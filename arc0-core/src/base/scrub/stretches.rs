//! Finds the stretches of a text that could hold a secret, without decoding anything.
//!
//! However a secret is encoded, it gets no shorter, and it is written only with its own bytes, those of base64 and those of
//! escapes. Any other byte, such as a space, a comma or a colon, stays itself under every decoding, so no secret runs across
//! it. Most of a reply has such a byte every few places.

use std::ops::Range;

use super::escapes::ESCAPE_PUNCTUATION;

/// Past this length a stretch is extended in steps of the same size, because looking at each byte of a long one would take
/// longer than searching it. Searching too much is harmless.
const LONG_STRETCH_BYTES: usize = 512;

/// The bytes that the encodings of any secret may have.
const ENCODING_BYTES: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    let mut rest = table.as_mut_slice();
    while let [is_used, others @ ..] = rest {
        *is_used = matches!(byte as u8, b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | b'-' | b'_');
        (rest, byte) = (others, byte + 1);
    }
    table
};

/// The bytes that some encoding of a connection's secrets may have.
pub(super) struct Alphabet {
    has: [bool; 256],
    /// The length of the shortest secret.
    shortest: usize,
}

impl Alphabet {
    /// Returns `None` if there are no secrets.
    pub(super) fn of<'a>(secrets: impl Iterator<Item = &'a str> + Clone, has_utf_16: bool) -> Option<Self> {
        let (mut has, shortest) = (ENCODING_BYTES, secrets.clone().map(str::len).min()?);
        for byte in
            secrets.flat_map(str::bytes).chain(ESCAPE_PUNCTUATION.iter().copied()).chain(has_utf_16.then_some(0))
        {
            has.get_mut(usize::from(byte)).into_iter().for_each(|has| *has = true);
        }
        Some(Self { has, shortest })
    }

    /// Returns ranges that don't overlap, and that together cover every run of these bytes which is long enough for a secret.
    pub(super) fn stretches(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let is_separator = |byte: &u8| self.has.get(usize::from(*byte)) == Some(&false);
        let mut start = 0;
        std::iter::from_fn(move || {
            // Looking backwards from where the shortest secret would end skips most bytes.
            while let Some(last) = text.get(start..start + self.shortest)?.iter().rposition(is_separator) {
                start += last + 1;
            }
            let mut end = start + self.shortest;
            while let Some(rest) = text.get(end..) {
                match rest.iter().take(LONG_STRETCH_BYTES / 8).position(is_separator) {
                    Some(offset) => {
                        end += offset;
                        break;
                    }
                    None if end - start < LONG_STRETCH_BYTES => end += LONG_STRETCH_BYTES / 8,
                    None => end += LONG_STRETCH_BYTES,
                }
            }
            let stretch = start..end.min(text.len());
            start = stretch.end;
            Some(stretch)
        })
    }
}
