//! Joins a document in several files into one tree, in which every reference that could be followed is a local one.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    time::Duration,
};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use url::Url;

use super::{
    document::{Document, MAX_HOPS},
    files::FileOutcome,
    parse,
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        json::VALUES_IN_AN_OBJECT,
        text::{one_line, quoted},
    },
    connectors::definition::{Oddity, location::DocumentLocation},
    net::AnonymousClient,
};

/// The size of all of a document's files together.
pub(super) const MAX_BYTES: usize = 64 << 20;
const MAX_FILES: usize = 5_000;
const LONGEST_READING: Duration = Duration::from_secs(90);
const FILES_AT_ONCE: usize = 6;
const MAX_UNREAD_REPORTED: usize = 100;
/// The field of the joined tree that lists the files after the first.
const FILES: &str = "x-arc0-files";
/// The parts of a document that the import reads without resolving a reference first.
const READ_IN_PLACE: [&str; 3] = ["/info", "/securityDefinitions", "/components/securitySchemes"];
/// The fields that the import never reads. Large documents keep most of their files behind these.
const UNUSED: [&str; 8] = ["callbacks", "const", "default", "description", "enum", "example", "examples", "responses"];

/// A document as one tree.
pub(crate) struct Bundle {
    pub(crate) tree: Value,
    /// The files that could not be read, each with the reason.
    pub(crate) oddities: Vec<Oddity>,
}

/// Parses a document, and adds the files that its operations refer to. A document with no location has no other files.
pub(crate) async fn bundle(
    bytes: Bytes,
    location: Option<&DocumentLocation>,
    anonymous: AnonymousClient<'_>,
) -> Result<Bundle> {
    let bytes_left = MAX_BYTES.saturating_sub(bytes.len());
    let tree = off_the_runtime(move || parse::tree(&bytes)).await?;
    let is_openapi = tree.get("openapi").or(tree.get("swagger")).is_some();
    let Some(location) = location.filter(|_| is_openapi) else { return Ok(Bundle { tree, oddities: Vec::new() }) };
    let joining = read_all(Files::new(location.url().clone(), tree), bytes_left, location, anonymous);
    tokio::time::timeout(LONGEST_READING, joining).await.map_err(|_| {
        Error::new(ErrorCode::ProviderError, "The document's files were not all read within 90 seconds.").retryable()
    })?
}

async fn read_all(
    mut files: Files,
    mut bytes_left: usize,
    location: &DocumentLocation,
    anonymous: AnonymousClient<'_>,
) -> Result<Bundle> {
    loop {
        let wanted;
        (wanted, files) = off_the_runtime(move || Ok((files.follow_references(), files))).await?;
        if wanted.is_empty() {
            return off_the_runtime(move || Ok(files.join())).await;
        }
        if files.by_address.len() + wanted.len() > MAX_FILES {
            return Err(over_limit("The document refers to more than 5,000 files."));
        }
        let most = bytes_left;
        let reads = stream::iter(wanted).map(|url| async move { (location.read(&url, most, anonymous).await, url) });
        let mut reads = reads.buffered(FILES_AT_ONCE);
        let mut outcomes = Vec::new();
        while let Some((outcome, url)) = reads.next().await {
            let outcome = outcome?;
            if let FileOutcome::Read { bytes, .. } = &outcome {
                let too_large = || over_limit("The document's files are too large: the limit is 64 MiB in all.");
                bytes_left = bytes_left.checked_sub(bytes.len()).ok_or_else(too_large)?;
            }
            outcomes.push((location.name_of(&url), url, outcome));
        }
        files = off_the_runtime(move || {
            outcomes.into_iter().try_for_each(|(name, url, outcome)| files.add(&name, url, outcome))?;
            Ok(files)
        })
        .await?;
    }
}

struct File {
    /// What its references are relative to.
    url: Url,
    /// It is boxed so that the addresses in `Files::visited` stay true.
    tree: Box<Value>,
}

/// A place that a reference names.
struct Target {
    file: Url,
    pointer: String,
    /// How many references were met in the middle of the pointer.
    hops: usize,
}

/// The files that have been read so far, the document's own first.
pub(super) struct Files {
    read: Vec<File>,
    /// The position in `read` of each file that was asked for. It is `None` for one that could not be read.
    by_address: HashMap<Url, Option<usize>>,
    pending: Vec<Target>,
    /// The addresses in memory of the values whose references have been collected.
    visited: HashSet<usize>,
    /// The size of the trees after the first. Each file's YAML aliases are bounded alone, so their sum needs a bound too.
    size: TreeSize,
    oddities: Vec<Oddity>,
}

impl Files {
    pub(super) fn new(url: Url, tree: Value) -> Self {
        let start = |pointer: &str| Target { file: url.clone(), pointer: pointer.into(), hops: 0 };
        Self {
            pending: READ_IN_PLACE.into_iter().chain(["/paths"]).map(start).collect(),
            by_address: [(url.clone(), Some(0))].into(),
            read: vec![File { url, tree: tree.into() }],
            visited: HashSet::new(),
            size: TreeSize::default(),
            oddities: Vec::new(),
        }
    }

    /// Follows references as far as the files in hand allow, and returns the files that are needed next.
    pub(super) fn follow_references(&mut self) -> BTreeSet<Url> {
        let mut waiting = Vec::new();
        while let Some(target) = self.pending.pop() {
            let Some(position) = self.by_address.get(&target.file) else {
                waiting.push(target);
                continue;
            };
            let Some(file) = position.and_then(|position| self.read.get(position)) else { continue };
            match Document::descend(&file.tree, &target.pointer) {
                (value, "") if self.visited.insert(std::ptr::from_ref(value).addr()) => {
                    let mut references = BTreeSet::new();
                    collect_references(value, false, &mut references);
                    self.pending.extend(references.into_iter().filter_map(|own| Target::of(&file.url, own)));
                }
                (value, rest) if !rest.is_empty() && target.hops < MAX_HOPS => {
                    let next = reference_in(value).and_then(|own| Target::of(&file.url, own));
                    let onward = |next: Target| Target { pointer: next.pointer + rest, hops: target.hops + 1, ..next };
                    self.pending.extend(next.map(onward));
                }
                _ => {}
            }
        }
        self.pending = waiting;
        self.pending.iter().map(|target| target.file.clone()).collect()
    }

    pub(super) fn add(&mut self, name: &str, asked_at: Url, outcome: FileOutcome) -> Result<()> {
        let problem = match outcome {
            FileOutcome::Read { url, bytes } => match parse::tree(&bytes) {
                Ok(tree) => {
                    self.size.add(&tree);
                    self.size.check()?;
                    // After a redirect or a symbolic link, the file's own references name it by its final address.
                    let position = self.by_address.get(&url).copied().flatten().unwrap_or(self.read.len());
                    self.by_address.extend([(asked_at, Some(position)), (url.clone(), Some(position))]);
                    if position == self.read.len() {
                        self.read.push(File { url, tree: tree.into() });
                    }
                    return Ok(());
                }
                Err(error) if error.code() == ErrorCode::LimitExceeded => {
                    return Err(over_limit(&format!("In {}: {}", quoted(name), error.message())));
                }
                // The parser's message is not passed on, because it may quote a file that is no part of the document.
                Err(_) => "it is not valid JSON or YAML".to_owned(),
            },
            FileOutcome::Unread(problem) => problem,
        };
        self.by_address.insert(asked_at, None);
        if self.oddities.len() < MAX_UNREAD_REPORTED {
            let problem = format!("this file was not read, because {problem}");
            self.oddities.push(Oddity { place: one_line(name, 200), problem, skipped: false });
        }
        Ok(())
    }

    pub(super) fn join(self) -> Bundle {
        let has_others = self.read.len() > 1;
        let mut trees = self.read.into_iter().map(|File { url, mut tree }| {
            if has_others {
                make_references_local(&mut tree, &url, &self.by_address);
            }
            *tree
        });
        let mut tree = trees.next().unwrap_or_default();
        if let Some(fields) = tree.as_object_mut().filter(|_| has_others) {
            fields.insert(FILES.into(), trees.collect());
            READ_IN_PLACE.into_iter().for_each(|pointer| put_in_place(&mut tree, pointer));
        }
        Bundle { tree, oddities: self.oddities }
    }
}

impl Target {
    fn of(holder: &Url, reference: &str) -> Option<Self> {
        let (file, fragment) = split(holder, reference)?;
        Some(Self { file, pointer: percent_decode_str(fragment).decode_utf8_lossy().into(), hops: 0 })
    }
}

/// Returns the file that a reference in `holder` names, and its fragment as it was written.
fn split<'a>(holder: &Url, reference: &'a str) -> Option<(Url, &'a str)> {
    let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
    Some((if file.is_empty() { holder.clone() } else { holder.join(file).ok()? }, fragment))
}

fn reference_in(value: &Value) -> Option<&str> {
    value.get("$ref")?.as_str()
}

/// Collects the references that the import may meet. `has_free_names` says that the keys are names and not keywords.
fn collect_references<'a>(value: &'a Value, has_free_names: bool, found: &mut BTreeSet<&'a str>) {
    found.extend(reference_in(value));
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_references(item, false, found)),
        Value::Object(fields) => {
            for (name, field) in fields {
                if has_free_names || !(name.starts_with("x-") || UNUSED.contains(&name.as_str())) {
                    let holds_names = matches!(name.as_str(), "properties" | "patternProperties");
                    collect_references(field, holds_names && !has_free_names, found);
                }
            }
        }
        _ => {}
    }
}

/// Rewrites each reference to a file that was read as a pointer into the joined tree. The others stay as they are.
fn make_references_local(value: &mut Value, holder: &Url, by_address: &HashMap<Url, Option<usize>>) {
    let local = reference_in(value).and_then(|reference| {
        let (file, fragment) = split(holder, reference)?;
        Some(match by_address.get(&file).copied()?? {
            0 => format!("#{fragment}"),
            position => format!("#/{FILES}/{}{fragment}", position - 1),
        })
    });
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| make_references_local(item, holder, by_address)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| make_references_local(field, holder, by_address));
            fields.extend(local.map(|local| ("$ref".to_owned(), local.into())));
        }
        _ => {}
    }
}

/// Copies what `pointer` leads to into that very place.
fn put_in_place(tree: &mut Value, pointer: &str) {
    let document = Document(tree);
    let Ok(value) = document.target(&format!("#{pointer}")).and_then(|value| document.resolve(value)).cloned() else {
        return;
    };
    let place = pointer
        .split('/')
        .skip(1)
        .try_fold(tree, |holder, name| Some(holder.as_object_mut()?.entry(name).or_insert_with(|| Map::new().into())));
    if let Some(place) = place {
        *place = value;
    }
}

#[derive(Default)]
struct TreeSize {
    values: usize,
    text_bytes: usize,
}

impl TreeSize {
    fn add(&mut self, value: &Value) {
        self.values += if value.is_object() { VALUES_IN_AN_OBJECT } else { 1 };
        match value {
            Value::String(text) => self.text_bytes += text.len(),
            Value::Array(items) => items.iter().for_each(|item| self.add(item)),
            Value::Object(fields) => {
                self.text_bytes += fields.keys().map(String::len).sum::<usize>();
                fields.values().for_each(|field| self.add(field));
            }
            _ => {}
        }
    }

    fn check(&self) -> Result<()> {
        if self.values > parse::MAX_VALUES || self.text_bytes > 2 * MAX_BYTES {
            return Err(over_limit("The document's files expand to more than 8 million values or 128 MiB."));
        }
        Ok(())
    }
}

fn over_limit(message: &str) -> Error {
    Error::new(ErrorCode::LimitExceeded, message.to_owned())
}

pub(super) async fn off_the_runtime<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Error::internal("The document can't be read.", error))?
}
