//! A fetched message as an agent reads it.

use mail_parser::{Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};
use serde_json::{Value, json};

use super::reply::Item;
use crate::{base::text::shortened, connectors::mail::html};

const PREVIEW_BYTES: usize = 160;

pub(super) struct Fetched {
    pub(super) uid: u32,
    unread: bool,
    bytes: Vec<u8>,
}

impl Fetched {
    /// `None` for a line with no body, such as news of a flag that another client changed.
    pub(super) fn from_line(mut line: Vec<Item>) -> Option<Self> {
        let Item::List(items) = line.pop()? else { return None };
        let (mut items, mut uid, mut unread, mut bytes) = (items.into_iter(), None, true, None);
        while let Some((name, value)) = items.next().zip(items.next()) {
            match value {
                Item::List(flags) if name.is("FLAGS") => unread = !flags.iter().any(|flag| flag.is("\\Seen")),
                Item::Text(body) if name.is("BODY[]<0>") || name.is("BODY[]") => bytes = Some(body),
                number if name.is("UID") => uid = number.number(),
                _ => {}
            }
        }
        Some(Self { uid: uid?, unread, bytes: bytes? })
    }

    pub(super) fn summary(&self) -> Value {
        let message = self.parse();
        let text = text(&message).split_whitespace().take(PREVIEW_BYTES).collect::<Vec<_>>().join(" ");
        json!({
            "uid": self.uid,
            "date": message.date().map(|date| date.to_rfc3339()),
            "from": addresses(message.from()),
            "subject": message.subject(),
            "unread": self.unread,
            "preview": shortened(&text, PREVIEW_BYTES),
        })
    }

    pub(super) fn whole(&self, max_bytes: usize) -> Value {
        let message = self.parse();
        let attachments = message
            .attachments()
            .map(|part| json!({ "name": part.attachment_name(), "type": media_type(part), "bytes": part.len() }));
        let is_cut = self.bytes.len() >= max_bytes;
        let note =
            if is_cut { "\n[The message is too large to read whole, so some attachments may be missing.]" } else { "" };
        json!({
            "uid": self.uid,
            "date": message.date().map(|date| date.to_rfc3339()),
            "from": addresses(message.from()),
            "recipients": { "to": addresses(message.to()), "cc": addresses(message.cc()) },
            "subject": message.subject(),
            "unread": self.unread,
            "attachments": attachments.collect::<Value>(),
            "text": text(&message).trim().to_owned() + note,
        })
    }

    /// Returns an attachment's name, type and bytes, or why it can't be had.
    pub(super) fn attachment(&self, position: usize, max_bytes: usize) -> Result<(String, String, Vec<u8>), String> {
        if self.bytes.len() >= max_bytes {
            return Err("the message is too large to read whole".into());
        }
        let message = self.parse();
        let part = message.attachments().nth(position);
        let part = part.ok_or_else(|| format!("the message has {} attachments", message.attachment_count()))?;
        let name = part.attachment_name().unwrap_or("attachment");
        Ok((name.into(), media_type(part).unwrap_or_default(), part.contents().into()))
    }

    /// Returns true if the part of the message that a search key names holds `wanted`, which is in lower case.
    pub(super) fn has_text(&self, key: &str, wanted: &str) -> bool {
        let message = self.parse();
        let holds = |text: &str| text.to_lowercase().contains(wanted);
        let searches = |part: &str| key == part || key == "TEXT";
        (searches("FROM") && holds(&addresses(message.from())))
            || (searches("TO") && holds(&addresses(message.to())))
            || (searches("SUBJECT") && message.subject().is_some_and(holds))
            || (key == "TEXT" && holds(&text(&message)))
    }

    /// A message with no headers reads as an empty one. That needs a part, because the parser's methods panic without one.
    fn parse(&self) -> Message<'_> {
        let empty = || Message { parts: vec![MessagePart::default()], ..Message::default() };
        MessageParser::default().parse(&self.bytes).unwrap_or_else(empty)
    }
}

/// Returns the text part, or the HTML part as text if the text part is only a stub.
fn text(message: &Message<'_>) -> String {
    let plain = joined(message.text_bodies());
    if !html::is_stub(&plain) || message.html_body == message.text_body {
        return plain;
    }
    let rendered = joined(message.html_bodies());
    if rendered.trim().is_empty() { plain } else { rendered }
}

fn joined<'a>(parts: impl Iterator<Item = &'a MessagePart<'a>>) -> String {
    let parts = parts.filter_map(|part| match &part.body {
        PartType::Text(text) => Some(text.replace("\r\n", "\n")),
        PartType::Html(markup) => Some(html::to_text(markup)),
        _ => None,
    });
    parts.collect::<Vec<_>>().join("\n")
}

fn media_type(part: &MessagePart<'_>) -> Option<String> {
    part.content_type().map(|media| format!("{}/{}", media.ctype(), media.subtype().unwrap_or_default()))
}

fn addresses(header: Option<&Address<'_>>) -> String {
    let each = header.into_iter().flat_map(Address::iter).map(|one| match (one.name(), one.address()) {
        (Some(name), Some(address)) => format!("{name} <{address}>"),
        (name, address) => name.or(address).unwrap_or_default().to_owned(),
    });
    each.collect::<Vec<_>>().join(", ")
}
