//! An HTTP reply as an action's result.

use std::collections::BTreeMap;

use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use url::Url;

use super::mail::gmail;
use crate::{
    net::Response,
    types::{
        keyword::keyword_enum,
        output::{Blob, Content, Output},
    },
};

keyword_enum! {
    /// A kind of reply that arc0 knows how to make readable.
    pub(super) enum Reading {
        Gmail = "gmail",
    }
}

/// What becomes of an action's JSON reply.
#[derive(Clone, Debug, Default)]
pub(in crate::providers) struct Shape {
    reading: Option<Reading>,
    selection: Selection,
}

/// The parts of a reply that an agent needs. Lists are passed through, and `*` is any field.
#[derive(Clone, Debug, Default)]
struct Selection(BTreeMap<String, Selection>);

impl Shape {
    /// From paths such as `user.login`.
    pub(super) fn new(reading: Option<Reading>, paths: Option<Vec<String>>) -> Self {
        let mut selection = Selection::default();
        for path in paths.unwrap_or_default() {
            path.trim().split('.').fold(&mut selection, |node, name| node.0.entry(name.to_owned()).or_default());
        }
        Self { reading, selection }
    }

    /// `None` if the reply is better shown whole, as when it has none of the fields that were expected.
    fn apply(&self, response: &Response) -> Option<Value> {
        if self.reading.is_none() && self.selection.0.is_empty() {
            return None;
        }
        let body = self.reading.into_iter().fold(response.json()?, |body, Reading::Gmail| gmail::readable(body));
        Some(self.selection.apply(&body)).filter(|kept| kept.as_object().is_none_or(|fields| !fields.is_empty()))
    }
}

impl Selection {
    fn apply(&self, value: &Value) -> Value {
        match value {
            _ if self.0.is_empty() => value.clone(),
            Value::Array(items) => items.iter().map(|item| self.apply(item)).collect(),
            Value::Object(fields) => {
                let kept = fields
                    .iter()
                    .filter_map(|(name, field)| Some((name, self.0.get(name).or(self.0.get("*"))?.apply(field))));
                kept.filter(|(_, value)| !value.is_null()).collect()
            }
            other => other.clone(),
        }
    }
}

pub(in crate::providers) fn output(url: &Url, response: Response, shape: Option<&Shape>) -> Output {
    let cut = response.cut;
    let more = next_page(url, &response)
        .map(|query| Content::Text(format!("[There are more results. The next page's query is: {query}]")));
    let first = match shape.and_then(|shape| shape.apply(&response)) {
        Some(shaped) => Content::Text(shaped.to_string()),
        None if response.body.is_empty() => Content::Text(json!({ "status": response.status.as_u16() }).to_string()),
        None => content(url, response),
    };
    Output { cut, ..Output::new(std::iter::once(first).chain(more)) }
}

/// JSON stays the text that it came as, so that no number loses a digit.
fn content(url: &Url, response: Response) -> Content {
    let media = response.media_type().unwrap_or(mime::APPLICATION_OCTET_STREAM);
    let is_textual = [Some(media.type_()), Some(media.subtype()), media.suffix()]
        .into_iter()
        .flatten()
        .any(|part| matches!(part.as_str(), "text" | "json" | "xml"));
    let blob = || Blob { mime_type: media.essence_str().to_owned(), base64: BASE64_STANDARD.encode(&response.body) };
    match media.type_() {
        _ if is_textual => Content::Text(response.into_text()),
        mime::IMAGE => Content::Image(blob()),
        mime::AUDIO => Content::Audio(blob()),
        _ if str::from_utf8(&response.body).is_ok() => Content::Text(response.into_text()),
        _ => Content::File { uri: url[..url::Position::AfterPath].to_owned(), blob: blob() },
    }
}

fn next_page(url: &Url, response: &Response) -> Option<String> {
    let mut links = response.header("link")?.split('<').filter_map(|link| link.split_once('>'));
    let (target, _) = links.find(|(_, about)| about.contains("rel=\"next\"") || about.contains("rel=next"))?;
    Some(url.join(target).ok()?.query()?.to_owned())
}
