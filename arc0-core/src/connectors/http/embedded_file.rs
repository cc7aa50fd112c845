//! Takes a file out of a JSON reply that holds it in base64, for an action's `file_at`.
//!
//! The file is decoded as the reply arrives, because a JSON parser would hold all of the string in memory.

use base64::{Engine as _, prelude::BASE64_STANDARD_NO_PAD};
use bytes::Bytes;
use http::{HeaderValue, header};

use super::{
    download,
    reply::{self, Exchange, ReplyForm},
};
use crate::{
    base::{spelling::letters, text::quoted},
    net::{BodyFilter, NetError, PartialReply},
    provider::{Access, ProviderError, Reply},
};

const MAX_DEPTH: usize = 256;
/// A longer key, name or media type is cut.
const MAX_STRING_BYTES: usize = 1_000;

/// The name and the media type of a file.
#[derive(Clone, Default)]
pub(crate) struct FileLabel {
    pub(crate) name: Option<String>,
    pub(crate) media_type: Option<String>,
}

/// Returns the file at the dotted `path`. What the call doesn't say about it is taken from the fields before it.
pub(super) async fn extract(
    access: &Access,
    path: &str,
    exchange: Exchange,
    PartialReply { mut head, rest }: PartialReply,
) -> Result<Reply, ProviderError> {
    let (mut scanner, start, is_whole) = (Scanner::new(path), std::mem::take(&mut head.body), rest.is_none());
    let bytes = start.len();
    let scan = move || {
        let content = scanner.filter(Some(&start))?;
        Ok::<_, NetError>((scanner, content))
    };
    let (mut scanner, content) = access.http().allowance.process(bytes, scan).await??;
    if !scanner.has_found_file || (is_whole && scanner.is_in_file) {
        return Err(ProviderError::failed(format!("the reply has an unexpected shape: no file at {}", quoted(path))));
    }
    let (given, stated) = (exchange.label.clone(), std::mem::take(&mut scanner.label));
    let media_type = given.media_type.or(stated.media_type).and_then(|text| HeaderValue::try_from(text).ok());
    head.headers.clear();
    head.headers
        .insert(header::CONTENT_TYPE, media_type.unwrap_or(HeaderValue::from_static("application/octet-stream")));
    let rest = if scanner.is_in_file { rest.map(|incoming| incoming.filtered(scanner)) } else { None };
    (head.body, head.cut) = (content, rest.is_some());
    let name = given.name.or(stated.name).unwrap_or_else(|| download::file_name(&head.headers, &exchange.url));
    let file = PartialReply { head, rest };
    if exchange.form == ReplyForm::Whole {
        return reply::whole(access, exchange, file).await;
    }
    Ok(Reply::Stream(file.into_stream().file_name(name)))
}

/// Walks JSON text, and decodes the string at one path.
#[derive(Default)]
pub(super) struct Scanner {
    wanted: Vec<String>,
    /// The objects and lists that are open, the outermost first.
    open: Vec<Container>,
    /// The start of the string that is being read, as it is written.
    string: Option<Vec<u8>>,
    /// The escape sequence that is being read, after its backslash.
    escape: Option<Vec<u8>>,
    has_found_file: bool,
    is_in_file: bool,
    /// Base64 digits that have not been decoded yet.
    digits: Vec<u8>,
    label: FileLabel,
}

enum Container {
    /// With the name of the field whose value is being read.
    Object(Option<String>),
    List(usize),
}

impl Scanner {
    pub(super) fn new(path: &str) -> Self {
        Self { wanted: path.trim().split('.').map(String::from).collect(), ..Self::default() }
    }

    fn read_structure(&mut self, byte: u8) -> Result<(), NetError> {
        match (byte, self.open.last_mut()) {
            (b'{', _) => self.open.push(Container::Object(None)),
            (b'[', _) => self.open.push(Container::List(0)),
            (b'}' | b']', _) => _ = self.open.pop(),
            (b',', Some(Container::Object(field))) => *field = None,
            (b',', Some(Container::List(index))) => *index += 1,
            (b'"', _) => {
                self.is_in_file = self.open.len() == self.wanted.len() && self.follows_path(self.open.len());
                self.has_found_file = self.is_in_file;
                self.string = (!self.is_in_file).then(Vec::new);
            }
            _ => {}
        }
        if self.open.len() > MAX_DEPTH { Err(malformed()) } else { Ok(()) }
    }

    /// Returns true if the first `depth` steps to the present place are those of the wanted path.
    fn follows_path(&self, depth: usize) -> bool {
        self.open.iter().zip(&self.wanted).take(depth).all(|(container, step)| match container {
            Container::Object(field) => field.as_ref() == Some(step),
            Container::List(index) => step.parse() == Ok(*index),
        })
    }

    fn read_string(&mut self, byte: u8) {
        let is_escaped = self.escape.take().is_some();
        if byte == b'"' && !is_escaped {
            return self.end_string();
        }
        if byte == b'\\' && !is_escaped {
            self.escape = Some(Vec::new());
        }
        if let Some(written) = self.string.as_mut().filter(|written| written.len() < MAX_STRING_BYTES) {
            written.push(byte);
        }
    }

    fn end_string(&mut self) {
        let written = self.string.take().unwrap_or_default();
        let text: Option<String> = serde_json::from_slice(&[b"\"", written.as_slice(), b"\""].concat()).ok();
        let is_beside_file = self.open.len() == self.wanted.len() && self.follows_path(self.wanted.len() - 1);
        match self.open.last_mut() {
            Some(Container::Object(field @ None)) => *field = Some(text.unwrap_or_default()),
            Some(Container::Object(Some(field))) if is_beside_file => match letters(field).as_str() {
                "name" | "filename" => self.label.name = text,
                "contenttype" | "mimetype" => self.label.media_type = text,
                _ => {}
            },
            _ => {}
        }
    }

    fn read_file(&mut self, byte: u8) -> Result<(), NetError> {
        let Some(sequence) = &mut self.escape else {
            match byte {
                b'"' => self.is_in_file = false,
                b'\\' => self.escape = Some(Vec::new()),
                _ => self.add_digit(byte),
            }
            return Ok(());
        };
        sequence.push(byte);
        let meant = match sequence.as_slice() {
            [b'u', b'0', b'0', high, low] => hex::decode([*high, *low]).ok().and_then(|code| code.first().copied()),
            [b'u', ..] if sequence.len() < 5 => return Ok(()),
            [b'/'] => Some(b'/'),
            [b'n' | b'r' | b't'] => Some(b' '),
            _ => None,
        };
        self.escape = None;
        self.add_digit(meant.ok_or_else(malformed)?);
        Ok(())
    }

    fn add_digit(&mut self, byte: u8) {
        match byte {
            b'-' => self.digits.push(b'+'),
            b'_' => self.digits.push(b'/'),
            b'=' | b' ' | b'\r' | b'\n' => {}
            _ => self.digits.push(byte),
        }
    }
}

impl BodyFilter for Scanner {
    fn filter(&mut self, chunk: Option<&[u8]>) -> Result<Bytes, NetError> {
        if chunk.is_none() && self.is_in_file {
            return Err(malformed());
        }
        for &byte in chunk.unwrap_or_default() {
            if self.is_in_file {
                self.read_file(byte)?;
            } else if self.has_found_file {
                break;
            } else if self.string.is_some() {
                self.read_string(byte);
            } else {
                self.read_structure(byte)?;
            }
        }
        let ready = if self.is_in_file { self.digits.len() / 4 * 4 } else { self.digits.len() };
        let later = self.digits.split_off(ready);
        let digits = std::mem::replace(&mut self.digits, later);
        BASE64_STANDARD_NO_PAD.decode(digits).map(Bytes::from).map_err(|_| malformed())
    }
}

fn malformed() -> NetError {
    NetError::Interrupted("the reply doesn't hold a whole file in base64".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_is_the_same_however_the_reply_is_cut_and_escaped() {
        let reply =
            r#"{"data":"x","list":[{"data":"no"},{"a\"":"}","name":"é \"b\".bin","data":"\u002B\/-_\r\naGk\u003d"}]}"#;
        for size in 1..reply.len() {
            let mut scanner = Scanner::new("list.1.data");
            let pieces = reply.as_bytes().chunks(size).map(Some).chain([None]);
            let content: Vec<u8> = pieces.flat_map(|piece| scanner.filter(piece).unwrap()).collect();
            assert_eq!(content, b"\xfb\xff\xbfhi");
            assert_eq!(scanner.label.name.as_deref(), Some("é \"b\".bin"));
        }
    }

    #[test]
    fn a_file_that_breaks_off_or_is_not_base64_is_an_error() {
        assert!(Scanner::new("data").filter(Some(br#"{"data":"not base64!"}"#)).is_err());
        let mut scanner = Scanner::new("data");
        scanner.filter(Some(br#"{"data":"aGkh"#)).unwrap();
        assert!(scanner.filter(None).is_err());
    }
}
