//! Undoes one layer of escapes in a text, and remembers where each byte came from.

use std::ops::Range;

/// Every byte that an escape can be written with, besides letters and digits.
pub(super) const ESCAPE_PUNCTUATION: &[u8] = b"%+\\\"'/&#;\r\n";

/// One way of escaping: the bytes that can start an escape, and how to read one.
pub(super) struct Escape {
    starts: (u8, u8),
    read: fn(&[u8]) -> Option<(Unit, usize)>,
}

enum Unit {
    Byte(u8),
    Char(char),
    Nothing,
}

pub(super) const ESCAPES: [Escape; 5] = [
    Escape { starts: (b'%', b'%'), read: percent },
    Escape {
        starts: (b'%', b'+'),
        read: |text| percent(text).or(text.starts_with(b"+").then_some((Unit::Byte(b' '), 1))),
    },
    Escape { starts: (b'\\', b'\\'), read: json },
    Escape { starts: (b'&', b'&'), read: html },
    // Long base64 is wrapped into lines.
    Escape { starts: (b'\r', b'\n'), read: |_| Some((Unit::Nothing, 1)) },
];

fn percent(text: &[u8]) -> Option<(Unit, usize)> {
    let byte = number(text.strip_prefix(b"%")?.get(..2)?, 16)?;
    Some((Unit::Byte(byte.try_into().ok()?), 3))
}

fn json(text: &[u8]) -> Option<(Unit, usize)> {
    let code_unit = |at: usize| u16::try_from(number(text.get(at..at + 6)?.strip_prefix(b"\\u")?, 16)?).ok();
    let byte = match *text.get(1)? {
        b'u' => {
            let decoded = char::decode_utf16([code_unit(0)?, code_unit(6).unwrap_or(0)]).next()?.ok()?;
            return Some((Unit::Char(decoded), 6 * decoded.len_utf16()));
        }
        b'n' => b'\n',
        b'r' => b'\r',
        byte @ (b'"' | b'\'' | b'\\' | b'/') => byte,
        _ => return None,
    };
    Some((Unit::Byte(byte), 2))
}

fn html(text: &[u8]) -> Option<(Unit, usize)> {
    let end = text.iter().take(12).position(|&byte| byte == b';')?;
    let decoded = match text.get(1..end)? {
        b"amp" => '&',
        b"lt" => '<',
        b"gt" => '>',
        b"quot" => '"',
        b"apos" => '\'',
        [b'#', b'x' | b'X', digits @ ..] => char::from_u32(number(digits, 16)?)?,
        [b'#', digits @ ..] => char::from_u32(number(digits, 10)?)?,
        _ => return None,
    };
    Some((Unit::Char(decoded), end + 1))
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}

/// Text with one kind of escape undone.
pub(super) struct Decoded {
    pub(super) bytes: Vec<u8>,
    /// After each escape, the offset here and the offset in the source.
    marks: Vec<(usize, usize)>,
}

impl Decoded {
    /// `None` if the text holds no such escape.
    pub(super) fn new(text: &[u8], escape: &Escape) -> Option<Self> {
        let mut view = Self { bytes: Vec::new(), marks: Vec::new() };
        let mut copied = 0;
        for start in memchr::memchr2_iter(escape.starts.0, escape.starts.1, text) {
            let Some(before) = text.get(copied..start) else { continue };
            let Some((unit, length)) = text.get(start..).and_then(escape.read) else { continue };
            view.bytes.extend_from_slice(before);
            match unit {
                Unit::Byte(byte) => view.bytes.push(byte),
                Unit::Char(c) => view.bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
                Unit::Nothing => {}
            }
            copied = start + length;
            view.marks.push((view.bytes.len(), copied));
        }
        if view.marks.is_empty() {
            return None;
        }
        view.bytes.extend_from_slice(text.get(copied..)?);
        Some(view)
    }

    pub(super) fn source_of(&self, range: Range<usize>) -> Range<usize> {
        let source = |offset: usize| {
            let passed = self.marks.partition_point(|&(here, _)| here <= offset);
            let (here, there) = passed.checked_sub(1).and_then(|last| self.marks.get(last)).unwrap_or(&(0, 0));
            there + (offset - here)
        };
        source(range.start)..source(range.end)
    }
}
