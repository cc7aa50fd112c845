//! Holds a stored app's actions as compressed text, and makes an action again when it is first needed.
//!
//! As values, an app's actions take over ten times their text, and most of them are never used. Packed, thousands of apps
//! fit in a replica, and the rest of its memory goes to the actions that callers do use.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::Entry;
use crate::{
    base::compressed::CompressedTexts,
    model::action::{Action, Definitions, Effect},
};

/// About how many bytes of memory one byte of text takes once it is parsed.
pub(crate) const PARSED_SIZE_FACTOR: usize = 16;
/// Shared schemas that are longer than this are parsed when the catalog is opened, because that happens off the runtime's
/// threads and their first use does not.
const LONGEST_PARSED_ON_USE: usize = 512 << 10;

type WriteAction = Box<dyn Fn(&Action) -> Option<String>>;
type ReadAction = Box<dyn Fn(&str) -> Option<Action> + Send + Sync>;

/// An app's actions, with the way to write one as text and to read it back.
pub(crate) struct PackableActions {
    pub(crate) actions: Vec<Action>,
    /// Returns `None` for an action that has no text, which then stays as it is.
    pub(crate) write: WriteAction,
    pub(crate) read: ReadAction,
    /// The memory that `read` holds.
    pub(crate) reader_bytes: usize,
}

/// The texts of one catalog's actions. They never change.
pub(super) struct PackedActions {
    texts: CompressedTexts,
    /// The one text of the schemas that the actions share, and its length.
    definitions: Option<(CompressedTexts, usize)>,
    read: ReadAction,
    /// The memory that all of this holds.
    pub(super) bytes: usize,
}

/// The entries that have been made from packed actions so far.
pub(super) struct UnpackedActions {
    packed: Arc<PackedActions>,
    entries: Box<[OnceLock<Arc<Entry>>]>,
    definitions: Option<Definitions>,
    pub(super) growth: Growth,
}

/// Counts the memory that one open catalog has gained, and adds it to a count that its cache watches.
#[derive(Clone)]
pub(super) struct Growth {
    /// What this catalog has gained since it was opened.
    own: Arc<AtomicUsize>,
    /// What all catalogs have gained since the cache last measured them. Past a threshold, the cache measures again.
    of_all: Arc<AtomicUsize>,
}

impl PackableActions {
    /// Packs each action as JSON. An action with a compiled request stays unpacked, because JSON would lose that request.
    pub(crate) fn as_json(actions: Vec<Action>) -> Self {
        Self {
            actions,
            write: Box::new(|action| if action.plan.is_made() { None } else { serde_json::to_string(action).ok() }),
            read: Box::new(|text| serde_json::from_str(text).ok()),
            reader_bytes: 0,
        }
    }
}

impl PackedActions {
    /// `whole_bytes` is the memory of the catalog's parts that are not packed.
    pub(super) fn new(texts: &[String], definitions: Option<String>, read: ReadAction, whole_bytes: usize) -> Self {
        let texts: CompressedTexts = texts.iter().collect();
        let definitions = definitions.map(|text| (CompressedTexts::from_iter([&text]), text.len()));
        let bytes = whole_bytes + texts.bytes() + definitions.as_ref().map_or(0, |(text, _)| text.bytes());
        Self { texts, definitions, read, bytes }
    }

    fn parse_definitions(&self) -> Option<serde_json::Map<String, serde_json::Value>> {
        serde_json::from_str(&self.definitions.as_ref()?.0.get(0)?).ok()
    }
}

impl UnpackedActions {
    pub(super) fn new(packed: Arc<PackedActions>, growth_of_all: Arc<AtomicUsize>) -> Self {
        let entries: Box<[_]> = (0..packed.texts.len()).map(|_| OnceLock::new()).collect();
        let growth = Growth { own: Arc::new(size_of_val(&*entries).into()), of_all: growth_of_all };
        let definitions = packed.definitions.as_ref().map(|&(_, length)| {
            let (packed, growth) = (packed.clone(), growth.clone());
            let parse = move || {
                growth.add(PARSED_SIZE_FACTOR * length);
                packed.parse_definitions().unwrap_or_default()
            };
            if length > LONGEST_PARSED_ON_USE { parse().into() } else { Definitions::parsed_on_use(parse) }
        });
        Self { packed, entries, definitions, growth }
    }

    pub(super) fn get(&self, position: usize) -> Option<&Arc<Entry>> {
        self.entries.get(position)?.get()
    }

    /// Returns the entry at `position`, which `make_entry` makes from its action if this is its first use.
    pub(super) fn get_or_unpack(
        &self,
        position: usize,
        make_entry: impl FnOnce(Action) -> Entry,
    ) -> Option<&Arc<Entry>> {
        Some(self.entries.get(position)?.get_or_init(|| {
            let text = self.packed.texts.get(position).unwrap_or_default();
            self.growth.add(size_of::<Entry>() + PARSED_SIZE_FACTOR * text.len());
            let action = (self.packed.read)(&text).unwrap_or_else(unreadable);
            Arc::new(make_entry(Action { definitions: self.definitions.clone(), ..action }))
        }))
    }
}

/// Stands for an action whose text can't be read back. Its schema matches no value, so every call is refused.
pub(super) fn unreadable() -> Action {
    tracing::error!("an action could not be read back from its packed form");
    Action::new("", Effect::Destructive, "").input_schema(serde_json::json!({ "type": "object", "not": {} }))
}

impl Growth {
    pub(super) fn bytes(&self) -> usize {
        self.own.load(Relaxed)
    }

    fn add(&self, bytes: usize) {
        self.own.fetch_add(bytes, Relaxed);
        self.report(bytes);
    }

    /// Adds to the count for all catalogs only. It is for memory that the outline counts, such as a new search index.
    pub(super) fn report(&self, bytes: usize) {
        self.of_all.fetch_add(bytes, Relaxed);
    }
}
