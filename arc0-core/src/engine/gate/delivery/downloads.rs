//! Keeps what a call has downloaded as files, and names their handles in its result.

use base64::{
    Engine as _,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD},
};
use serde_json::json;

use super::{Delivery, Recipient, add_note, long_text::KEPT_FOR};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        scrub::Scrubber,
    },
    engine::files::write::NewFile,
    model::{
        file::{FILE_PREFIX, FileInfo, as_text, encoding_of},
        output::{Blob, Content, Output},
    },
    net::BodyStream,
};

/// The most of one result's files that is also given inline. In base64 this is 5 MiB, Claude's limit for an image.
const MAX_INLINE_BYTES: u64 = (5 << 20) / 4 * 3;

impl Delivery {
    /// Keeps a reply that is still arriving. One that is small enough is shown as well, if it is text or an image.
    pub(super) async fn keep_download(
        &self,
        to: &Recipient<'_>,
        mut body: BodyStream,
        scrubber: Scrubber,
        output: &mut Output,
    ) -> Result<()> {
        let (limits, media_type) = (&self.env.limits, body.content_type.clone().unwrap_or_default());
        let max_inline =
            if to.takes_bytes_of(&media_type) { MAX_INLINE_BYTES as usize } else { limits.result_bytes * 3 / 4 };
        let note = body.note.take().map(|note| Content::Note(scrubber.scrub(&note)));
        let kept = match body.peek(max_inline, limits.provider_timeout / 2).await {
            Ok(whole) => {
                let name = body.file_name.as_deref().unwrap_or("file");
                output.content.extend(whole.and_then(|bytes| to.inline(name, &media_type, &bytes, &scrubber)));
                self.keep_file(to, body, scrubber, !output.content.is_empty()).await
            }
            Err(_) => Err(Error::new(ErrorCode::ProviderError, "The download broke off.").retryable()),
        };
        match kept {
            Ok(info) => name_file(output, info),
            Err(error) if to.has_changed_data => {
                add_note(output, format!("The call was made, so don't repeat it. {error}"))
            }
            Err(error) if !output.content.is_empty() => add_note(output, format!("It has no handle. {error}")),
            Err(error) => return Err(error),
        }
        output.content.extend(note);
        if !to.select.is_empty() {
            add_note(output, "This is a file, so `select` was not applied. If it holds JSON, select with read_result.");
        }
        Ok(())
    }

    /// Keeps each file that a result holds in base64. Only small images, and sounds for clients that play them, stay in it.
    pub(super) async fn keep_attachments(&self, to: &Recipient<'_>, scrubber: &Scrubber, output: &mut Output) {
        let (mut kept, mut room) = (Vec::new(), MAX_INLINE_BYTES);
        for part in std::mem::take(&mut output.content) {
            let (name, blob) = match &part {
                Content::File { uri, blob } => (uri.split(['?', '#']).next().unwrap_or_default(), blob),
                Content::Image(blob) => ("image", blob),
                Content::Audio(blob) => ("audio", blob),
                _ => {
                    output.content.push(part);
                    continue;
                }
            };
            let Ok(bytes) = BASE64_STANDARD_NO_PAD.decode(blob.base64.trim_end_matches('=')) else {
                kept.push(Err("A file was left out, because it is not valid base64.".into()));
                continue;
            };
            let is_shown = !matches!(part, Content::File { .. }) || to.admitted.is_host_code();
            let left = room.checked_sub(bytes.len() as u64);
            let body = BodyStream::from(bytes).content_type(&blob.mime_type).file_name(name);
            kept.push(
                self.keep_file(to, body, scrubber.clone(), is_shown && left.is_some())
                    .await
                    .map_err(|error| error.to_string()),
            );
            if is_shown && let Some(left) = left {
                room = left;
                output.content.push(part);
            }
        }
        for file in kept {
            match file {
                Ok(info) => name_file(output, info),
                Err(why) => add_note(output, why),
            }
        }
    }

    /// A file that `is_shown` in the result is kept only for an hour, and takes no room from those that have only a handle.
    async fn keep_file(
        &self,
        to: &Recipient<'_>,
        body: BodyStream,
        scrubber: Scrubber,
        is_shown: bool,
    ) -> Result<FileInfo> {
        let lifetime = self.env.limits.file_lifetime;
        let lifetime = if is_shown { lifetime.min(KEPT_FOR) } else { lifetime };
        let new = NewFile { scrubber, is_shown, ..to.new_file(FILE_PREFIX, lifetime) };
        self.files.write(&to.admitted.file_owner(), new, body).await
    }
}

impl Recipient<'_> {
    /// Returns true if the caller gets the bytes of a small file of this type. A model can't use those of a PDF or a ZIP.
    fn takes_bytes_of(&self, media_type: &str) -> bool {
        self.admitted.is_host_code()
            || ((media_type.starts_with("image/") || media_type.starts_with("audio/")) && !media_type.contains("xml"))
    }

    /// Returns a small file as a part of the result, if the caller can use it so.
    fn inline(&self, name: &str, media_type: &str, bytes: &[u8], scrubber: &Scrubber) -> Option<Content> {
        let essence = scrubber.scrub(media_type.split(';').next().unwrap_or_default());
        let is_media = !essence.ends_with("xml") && (essence.starts_with("image/") || essence.starts_with("audio/"));
        if !is_media && let Some(text) = as_text(bytes, encoding_of(media_type)) {
            return Some(Content::Text(scrubber.scrub(text)));
        }
        if !self.takes_bytes_of(media_type) || scrubber.clone().with_utf_16().finds_in_stream(&mut Vec::new(), bytes) {
            return None;
        }
        let blob = Blob::new(&essence, BASE64_STANDARD.encode(bytes));
        Some(match essence.split_once('/') {
            Some(("image", _)) => Content::Image(blob),
            Some(("audio", _)) => Content::Audio(blob),
            _ => Content::File { uri: scrubber.scrub(name), blob },
        })
    }
}

fn name_file(output: &mut Output, info: FileInfo) {
    let described = json!(info);
    // Some clients show the model only the structured form.
    if let Some(fields) = output.structured.as_mut().and_then(|structured| structured.as_object_mut()) {
        let files = fields.entry("arc0/files").or_insert_with(|| json!([]));
        files.as_array_mut().into_iter().for_each(|files| files.push(described.clone()));
    }
    // Beside text, the handle is only a note, so that code which reads a file's text gets nothing else.
    let as_part = if output.texts().next().is_some() { Content::Note } else { Content::Text };
    output.content.push(as_part(described.to_string()));
    output.files.push(info);
}
