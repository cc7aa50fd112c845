//! Making other people's text fit for messages, pages and the audit log.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// The longest prefix of at most `max_bytes` that ends between characters.
pub(crate) fn prefix(text: &str, max_bytes: usize) -> &str {
    text.get(..text.floor_char_boundary(max_bytes)).unwrap_or(text)
}

/// At most `max_bytes` of `text`, ending in an ellipsis if any was left out.
pub(crate) fn shortened(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    format!("{}…", prefix(text, max_bytes.saturating_sub('…'.len_utf8())))
}

/// One short line with no control or direction-changing characters.
pub(crate) fn one_line(text: &str, max_bytes: usize) -> String {
    let hides_text = |c: char| c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    let line = shortened(text, max_bytes);
    if line.contains(hides_text) { line.replace(hides_text, " ") } else { line }
}

/// Indented JSON in which every character can be seen: those that hide or reorder text are escaped.
pub(crate) fn visible_json(value: &serde_json::Value) -> String {
    let mut shown = String::new();
    for c in format!("{value:#}").chars() {
        if is_invisible(c) {
            shown.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")))
        } else {
            shown.push(c)
        }
    }
    shown
}

/// Returns true for a character that shows nothing, or that reorders the text around it. ASCII controls don't count.
pub(crate) fn is_invisible(c: char) -> bool {
    // What `Debug` escapes, it can't print. A letter before it keeps accents from counting.
    let is_unprintable = !c.is_ascii() && format!("a{c}").escape_debug().count() > 2;
    is_unprintable
        || matches!(c, '\u{7F}' | '\u{34F}' | '\u{115F}' | '\u{1160}' | '\u{2800}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FFA0}' | '\u{E0100}'..)
}

/// `text` as it is cited in an error message.
pub(crate) fn quoted(text: &str) -> String {
    format!("`{}`", one_line(text, 80))
}

/// `text` percent-encoded, so that it is one segment of a URL's path.
pub(crate) fn path_segment(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, RESERVED).collect()
}

/// Lower-case words, with `camelCase`, `HTMLPage` and `snake_case` taken apart.
pub(crate) fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()) {
        let (mut word, mut before) = (String::new(), ' ');
        for (at, c) in run.char_indices() {
            // Two more letters, so that `URLs` stays whole.
            let starts_a_word = || {
                run.get(at..).is_some_and(|rest| rest.chars().skip(1).take(2).filter(|c| c.is_lowercase()).count() == 2)
            };
            if c.is_uppercase() && (before.is_lowercase() || (before.is_alphanumeric() && starts_a_word())) {
                words.push(std::mem::take(&mut word));
            }
            before = c;
            word.extend(c.to_lowercase());
        }
        words.push(word);
    }
    words
}

/// Returns true if the start of a file is UTF-8 with no NUL. It may end in the middle of a character.
pub(crate) fn starts_as_text(start: &[u8]) -> bool {
    !start.contains(&0) && str::from_utf8(start).err().is_none_or(|fault| fault.error_len().is_none())
}
