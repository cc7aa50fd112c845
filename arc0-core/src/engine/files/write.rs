//! Stores a file as it arrives.
//!
//! Its record is written first and reserves room, so the quota holds for files that arrive at once, and the worker finds
//! whatever a crash leaves behind.

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use tokio::time::Instant;

use super::{
    FileOwner, FileStore,
    record::{CHUNK_BYTES, FileOrigin, FileRecord, FileSecrets, FileState},
    sealer::{ChunkSealer, holds_credential},
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        scrub::Scrubber,
        text::one_line,
    },
    engine::records::entity::Stored,
    model::file::{FILE_PREFIX, FileInfo, new_handle},
    net::BodyStream,
    provider::{CallContext, Progress},
};

const MAX_FILES_PER_USER: usize = 1_000;
const MAX_NAME_BYTES: usize = 200;
const UPLOAD_LINK_LIFETIME: Duration = Duration::from_secs(3_600);

/// What is known of a file before its bytes come. Its name and type come with those.
pub(crate) struct NewFile {
    /// What its handle starts with.
    pub(crate) prefix: &'static str,
    /// `None` for the host's setting.
    pub(crate) lifetime: Option<Duration>,
    pub(crate) origin: FileOrigin,
    /// Its content is in the result too.
    pub(crate) is_shown: bool,
    /// Finds the credential of the connection that it comes from.
    pub(crate) scrubber: Scrubber,
    /// Of the call that waits for it.
    pub(crate) context: CallContext,
}

impl NewFile {
    /// A file that comes from no connection.
    pub(crate) fn file() -> Self {
        let (origin, scrubber, context) = Default::default();
        Self { prefix: FILE_PREFIX, lifetime: None, is_shown: false, origin, scrubber, context }
    }
}

impl FileStore {
    /// Stores a file. If it fails, nothing of it stays.
    pub(crate) async fn write(&self, owner: &FileOwner, new: NewFile, body: BodyStream) -> Result<FileInfo> {
        let record =
            FileRecord { origin: new.origin.clone(), is_shown: new.is_shown, ..self.new_record(owner, new.prefix) };
        let mut file = self.save(owner, self.for_writing(record, &body)?, None).await?;
        let written = self.write_chunks(owner, &mut file, new, body).await;
        if written.is_err() {
            self.discard(owner, file).await;
        }
        written
    }

    /// Makes the handle of a file that its owner is still to upload.
    pub(crate) async fn await_upload(&self, owner: &FileOwner) -> Result<FileRecord> {
        let file = self.save(owner, self.new_record(owner, FILE_PREFIX), None).await?;
        if let Err(error) = self.check_quota(owner, &file).await {
            self.discard(owner, file).await;
            return Err(error);
        }
        Ok(file.value)
    }

    /// Stores the bytes of an awaited file. Of two uploads at once, one is refused. After a failure it is awaited again.
    ///
    /// It runs in a task of its own, so that an upload which is broken off gives its room back at once.
    pub(crate) async fn upload(self: &Arc<Self>, owner: FileOwner, id: String, body: BodyStream) -> Result<FileInfo> {
        let files = self.clone();
        let uploading = async move {
            let Stored { value: awaited, original } = files.find(&owner, &id).await?;
            if awaited.state != FileState::Awaited {
                return Err(Error::new(
                    ErrorCode::LinkExpired,
                    "A file has been uploaded here already, or is on its way.",
                )
                .shown_as("error-file-uploaded"));
            }
            let writing = Stored { value: files.for_writing(awaited.clone(), &body)?, original };
            let mut file = files.save(&owner, writing.value.clone(), Some(&writing)).await?;
            let written = files.write_chunks(&owner, &mut file, NewFile::file(), body).await;
            // If this fails too, the worker removes the file when its time for writing is over.
            if written.is_err()
                && let Ok(unchanged) = files.save(&owner, file.value.clone(), Some(&file)).await
                && files.delete_chunks(&owner.project, &file).await.is_ok()
            {
                let _ = files.save(&owner, awaited, Some(&unchanged)).await;
            }
            written
        };
        self.env.run_detached(uploading).await
    }

    fn new_record(&self, owner: &FileOwner, prefix: &str) -> FileRecord {
        FileRecord {
            id: new_handle(prefix),
            user: owner.user.clone(),
            origin: FileOrigin::default(),
            state: FileState::Awaited,
            bytes: 0,
            in_bucket: self.bucket.is_some(),
            is_shown: false,
            contents: None,
            expires_at: self.env.after(UPLOAD_LINK_LIFETIME),
        }
    }

    fn for_writing(&self, file: FileRecord, body: &BodyStream) -> Result<FileRecord> {
        let bytes = self.check_size(body.length.unwrap_or_default())?;
        let (in_bucket, expires_at) = (self.bucket.is_some(), self.env.after(self.env.longest_call()));
        Ok(FileRecord { state: FileState::Writing, bytes, in_bucket, expires_at, ..file })
    }

    /// Stores a file's record, in place of `read` if there is one.
    async fn save(
        &self,
        owner: &FileOwner,
        value: FileRecord,
        read: Option<&Stored<FileRecord>>,
    ) -> Result<Stored<FileRecord>> {
        let mut change = self.store.begin_addition(&owner.project, owner.user.as_ref()).await?;
        let original = change.put(&value, read.map(|read| read.original.clone()))?;
        self.store.commit(change).await.map(|()| Stored { value, original })
    }

    async fn write_chunks(
        &self,
        owner: &FileOwner,
        file: &mut Stored<FileRecord>,
        NewFile { lifetime, scrubber, context, .. }: NewFile,
        mut body: BodyStream,
    ) -> Result<FileInfo> {
        self.check_quota(owner, file).await?;
        let (name, media_type) = (file_name(&body, &scrubber), media_type(&body, &scrubber));
        let (chunks, key, began) = (self.chunks_of(file)?, rand::random(), Instant::now());
        let mut sealer = ChunkSealer::new(&key, &owner.project, &file.id, scrubber);
        let (mut position, mut has_ended, mut piece) = (0, false, Bytes::new());
        while !has_ended {
            let mut batch = Vec::new();
            while !has_ended && batch.len() < CHUNK_BYTES {
                if piece.is_empty() {
                    let next = self.next_piece(&mut body, began, &context).await?;
                    (has_ended, piece) = (next.is_none(), next.unwrap_or_default());
                }
                batch.extend_from_slice(&piece.split_to(piece.len().min(CHUNK_BYTES - batch.len())));
            }
            let budget = &self.env.network.reply_budget;
            let sealing = budget.process(batch.len(), move || (sealer.push(&batch, has_ended), sealer));
            let sealed;
            (sealed, sealer) =
                sealing.await.ok_or_else(|| Error::internal("A file could not be sealed.", "its thread panicked"))?;
            let sealed = sealed?.ok_or_else(holds_credential)?;
            let size = self.check_size(sealer.size())?;
            if size > file.bytes {
                // Room is reserved in growing steps, so a file of unknown size takes few commits.
                let bytes = if has_ended { size } else { (size + size / 2).min(self.env.limits.file_bytes) };
                *file = self.save(owner, FileRecord { bytes, ..file.value.clone() }, Some(file)).await?;
                self.check_quota(owner, file).await?;
            }
            for chunk in sealed {
                chunks.put(owner, &file.id, position, chunk, file.original.version).await?;
                position += 1;
            }
            if !has_ended {
                context.report_progress(Progress {
                    total: body.length.map(|length| length as f64),
                    ..Progress::new(size as f64)
                });
            }
        }
        let info = FileInfo { id: file.id.clone(), name, media_type, size: sealer.size(), sha256: sealer.sha256() };
        let mut change = self.store.begin_addition(&owner.project, owner.user.as_ref()).await?;
        let secrets = FileSecrets { info, key };
        let ready = FileRecord {
            state: FileState::Ready,
            bytes: secrets.info.size,
            contents: Some(
                self.secrets.seal_json::<FileRecord>(&owner.project, &file.id, &secrets, &mut change).await?,
            ),
            expires_at: self.env.after(lifetime.unwrap_or(self.env.limits.file_lifetime)),
            ..file.value.clone()
        };
        change.put(&ready, file.original.clone())?;
        self.store.commit(change).await.map(|()| secrets.info)
    }

    async fn next_piece(&self, body: &mut BodyStream, began: Instant, context: &CallContext) -> Result<Option<Bytes>> {
        let limits = &self.env.limits;
        let latest = began + limits.slow_call_timeout.max(limits.provider_timeout);
        let waiting = tokio::time::timeout_at(latest.min(Instant::now() + limits.provider_timeout), body.chunk());
        let why = tokio::select! {
            biased;
            () = context.cancelled() => "the call was cancelled",
            piece = waiting => match piece {
                Ok(Ok(piece)) if Instant::now() < latest => return Ok(piece),
                Ok(Err(_)) => "it broke off",
                _ => "it came too slowly",
            },
        };
        Err(Error::new(ErrorCode::ProviderError, format!("The file was not kept, because {why}.")).retryable())
    }

    fn check_size(&self, bytes: u64) -> Result<u64> {
        let limit = self.env.limits.file_bytes;
        if bytes > limit {
            return Err(Error::new(
                ErrorCode::LimitExceeded,
                format!("The file is larger than the limit of {limit} bytes."),
            )
            .shown_as("error-file-too-large"));
        }
        Ok(bytes)
    }

    /// Refuses a file whose record has been stored, if the records that share its quota now take too much.
    async fn check_quota(&self, owner: &FileOwner, file: &FileRecord) -> Result<()> {
        let mut sharing = self.store.find::<FileRecord>(owner.project.as_str(), &file.quota_key()).await?;
        sharing.retain(|other| other.is_live(self.env.now()));
        let limit = self.env.limits.file_bytes_per_user / if file.is_result() || file.is_shown { 4 } else { 1 };
        if sharing.len() <= MAX_FILES_PER_USER && sharing.iter().map(|other| other.bytes).sum::<u64>() <= limit {
            return Ok(());
        }
        let message = format!(
            "This user has no room for more: the limit is {MAX_FILES_PER_USER} handles and {limit} bytes. \
             Delete some with manage_files, or wait until they expire."
        );
        Err(Error::new(ErrorCode::LimitExceeded, message))
    }
}

/// Returns a name with no folder, no credential and nothing that could hide text.
fn file_name(body: &BodyStream, scrubber: &Scrubber) -> String {
    let given = scrubber.scrub_prefix(body.file_name.as_deref().unwrap_or_default(), 10 * MAX_NAME_BYTES);
    let name = one_line(given.rsplit(['/', '\\']).next().unwrap_or_default(), MAX_NAME_BYTES);
    if name.trim_matches(['.', ' ']).is_empty() { "file".into() } else { name }
}

fn media_type(body: &BodyStream, scrubber: &Scrubber) -> String {
    let given = body.content_type.as_deref().filter(|given| given.len() <= MAX_NAME_BYTES && !scrubber.finds(given));
    given.and_then(|given| given.parse().ok()).unwrap_or(mime::APPLICATION_OCTET_STREAM).to_string()
}
