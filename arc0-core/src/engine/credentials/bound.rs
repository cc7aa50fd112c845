//! Takes the credential out of a result, and cuts it to the most that arc0 holds of one.

use crate::{
    base::{scrub::Scrubber, text},
    model::output::{Blob, Content, Output},
    net::MAX_REPLY_BYTES,
};

const MAX_PARTS: usize = 100;
/// In base64.
const MAX_BLOB_BYTES: usize = MAX_REPLY_BYTES.div_ceil(3) * 4;
const MAX_NAME_BYTES: usize = 1_000;

struct ResultBudget<'a> {
    scrubber: &'a Scrubber,
    text_bytes: usize,
    blob_bytes: usize,
    cut: bool,
}

pub(crate) fn scrub_and_bound(mut output: Output, scrubber: &Scrubber) -> Output {
    if output.content.len() > MAX_PARTS {
        output.join_json_parts();
    }
    let mut budget = ResultBudget {
        scrubber,
        text_bytes: MAX_REPLY_BYTES,
        blob_bytes: MAX_BLOB_BYTES,
        cut: output.cut || output.content.len() > MAX_PARTS,
    };
    let mut content: Vec<Content> =
        output.content.into_iter().take(MAX_PARTS).filter_map(|part| budget.part(part)).collect();
    let cut = budget.cut;
    if cut {
        let note = "[This result was cut: the limit is 8 MiB of text, 8 MiB of files and 100 parts. \
            Ask for less, with a filter, a smaller page or a single item.]";
        content.push(Content::Text(note.into()));
    }
    // Clients that prefer the structured form would not see that the result was cut.
    let structured = if cut { None } else { output.structured.map(|value| scrubber.scrub_json(value)) };
    Output { content, structured, cut, next_page: output.next_page, ..Output::default() }
}

/// About how much [`scrub_and_bound`] will search for the credential.
pub(super) fn bytes_to_scrub(output: &Output) -> usize {
    let text: usize = output.texts().map(str::len).sum();
    let files = output.attachments().map(|part| match part {
        Content::Image(blob) | Content::Audio(blob) | Content::File { blob, .. } => blob.base64.len(),
        _ => 0,
    });
    text.min(MAX_REPLY_BYTES) + files.filter(|bytes| *bytes <= MAX_BLOB_BYTES).sum::<usize>()
}

impl ResultBudget<'_> {
    fn part(&mut self, part: Content) -> Option<Content> {
        match part {
            Content::Text(text) => self.text(text).map(Content::Text),
            Content::Note(note) => self.text(note).map(Content::Note),
            Content::Document { uri, mime_type, text } => Some(Content::Document {
                text: self.text(text)?,
                uri: self.name(&uri),
                mime_type: mime_type.map(|name| self.name(&name)),
            }),
            Content::Link { uri, name, description, mime_type } => Some(Content::Link {
                uri: self.text(uri)?,
                name: self.name(&name),
                description: description.and_then(|text| self.text(text)),
                mime_type: mime_type.map(|name| self.name(&name)),
            }),
            Content::Image(blob) => self.blob(blob, Content::Image),
            Content::Audio(blob) => self.blob(blob, Content::Audio),
            Content::File { uri, blob } => {
                let uri = self.name(&uri);
                self.blob(blob, |blob| Content::File { uri, blob })
            }
        }
    }

    fn text(&mut self, whole: String) -> Option<String> {
        let whole_bytes = whole.len();
        let mut kept = self.scrubber.scrub_prefix(whole, self.text_bytes);
        self.cut |= whole_bytes.max(kept.len()) > self.text_bytes;
        kept.truncate(text::prefix(&kept, self.text_bytes).len());
        self.text_bytes -= kept.len();
        (whole_bytes == 0 || !kept.is_empty()).then_some(kept)
    }

    fn blob(&mut self, mut blob: Blob, as_part: impl FnOnce(Blob) -> Content) -> Option<Content> {
        // Line breaks could hide the credential, and clients refuse them.
        blob.base64.retain(|letter| !letter.is_ascii_whitespace());
        let Some(left) = self.blob_bytes.checked_sub(blob.base64.len()) else {
            self.cut = true;
            return None;
        };
        self.blob_bytes = left;
        if self.scrubber.finds(&blob.base64) {
            return Some(Content::Text("[A file was withheld because it holds the connection's credential.]".into()));
        }
        Some(as_part(Blob { mime_type: self.name(&blob.mime_type), base64: blob.base64 }))
    }

    fn name(&self, name: &str) -> String {
        self.scrubber.scrub_prefix(name, MAX_NAME_BYTES)
    }
}
