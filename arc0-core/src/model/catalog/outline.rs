//! The part of a catalog that is always at hand: its actions' names and effects, and its search index.

use std::{
    collections::HashSet,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    sync::{Arc, OnceLock},
};

use super::{
    Entry, browse, naming,
    packed::{PARSED_SIZE_FACTOR, PackableActions, PackedActions},
    relevance::CatalogIndex,
};
use crate::{
    base::{
        error::{Error, Result},
        text::quoted,
    },
    model::{
        action::{Action, Effect},
        app::App,
    },
};

pub(crate) const MAX_ACTIONS: usize = 20_000;
/// An estimate of the memory that an action takes when it is not packed, with its schemas.
const WHOLE_ENTRY_BYTES: usize = 16 << 10;

/// What a [`Catalog`](super::Catalog) is opened from.
pub(crate) struct Outline {
    /// In order of name.
    pub(super) slots: Vec<Slot>,
    pub(super) packed: Option<Arc<PackedActions>>,
    /// Empty for actions that belong to no app.
    pub(super) app: String,
    /// Words that find any of the actions, such as the app's name.
    pub(super) keywords: String,
    pub(super) index: OnceLock<CatalogIndex>,
    /// The same actions with the app's raw tools beside them.
    with_raw_tools: OnceLock<Arc<Self>>,
}

/// One action's place in an outline.
#[derive(Clone)]
pub(super) enum Slot {
    Whole(Arc<Entry>),
    Packed(PackedSlot),
}

#[derive(Clone)]
pub(super) struct PackedSlot {
    pub(super) name: Box<str>,
    /// Among the packed texts.
    pub(super) position: u32,
    pub(super) effect: Effect,
    pub(super) strongest_effect: Effect,
    /// The [`alias_hash`] of the name that it was declared with, and of its method and path.
    pub(super) aliases: [u32; 2],
}

impl Outline {
    pub(super) fn whole(app: &App, actions: Vec<Action>) -> Result<Self> {
        Ok(Self::of_app(app, entries_of(app, actions)?.into_iter().map(Slot::from).collect(), None))
    }

    pub(crate) fn packed(app: &App, packable: PackableActions) -> Result<Self> {
        let PackableActions { actions, write, read, reader_bytes } = packable;
        let definitions = actions.iter().find_map(|action| action.definitions.as_deref());
        let definitions = definitions.and_then(|table| serde_json::to_string(table).ok());
        let (mut texts, mut whole_bytes, mut keeps_definitions) = (Vec::new(), reader_bytes, false);
        let mut slots = Vec::new();
        for entry in entries_of(app, actions)? {
            let Entry { name, action, .. } = &entry;
            let can_be_packed = !action.generic && action.definitions.is_some() == definitions.is_some();
            let Some(text) = can_be_packed.then(|| write(action)).flatten() else {
                whole_bytes += WHOLE_ENTRY_BYTES;
                keeps_definitions |= action.definitions.is_some();
                slots.push(entry.into());
                continue;
            };
            whole_bytes += name.len().next_multiple_of(16);
            slots.push(Slot::Packed(PackedSlot {
                name: name.as_str().into(),
                position: texts.len() as u32,
                effect: action.effect,
                strongest_effect: action.strongest_effect(),
                aliases: [&action.name, action.operation.as_ref().unwrap_or(&action.name)].map(|own| alias_hash(own)),
            }));
            texts.push(text);
        }
        if keeps_definitions {
            whole_bytes += PARSED_SIZE_FACTOR * definitions.as_ref().map_or(0, String::len);
        }
        Ok(Self::of_app(app, slots, Some(PackedActions::new(&texts, definitions, read, whole_bytes).into())))
    }

    pub(super) fn new(mut slots: Vec<Slot>, packed: Option<Arc<PackedActions>>, app: &str, keywords: String) -> Self {
        slots.sort_by(|a, b| a.name().cmp(b.name()));
        slots.shrink_to_fit();
        Self { slots, packed, app: app.into(), keywords, index: OnceLock::new(), with_raw_tools: OnceLock::new() }
    }

    fn of_app(app: &App, slots: Vec<Slot>, packed: Option<Arc<PackedActions>>) -> Self {
        Self::new(slots, packed, &app.id, format!("{} {}", app.id, app.name))
    }

    pub(super) fn with_raw_tools(&self, app: &App) -> Arc<Self> {
        let make = || {
            // An action that is called `get` or `request` keeps its name, which rules may use.
            let mut taken = self.slots.iter().map(|slot| slot.name().to_owned()).collect();
            let raw = app.raw_tools.iter().map(|action| {
                let name = naming::unique_action_name(&action.name, &mut taken);
                Entry::new(format!("{}_{name}", app.id), name, action.clone()).into()
            });
            let slots = self.slots.iter().cloned().chain(raw).collect();
            Arc::new(Self::new(slots, self.packed.clone(), &self.app, self.keywords.clone()))
        };
        self.with_raw_tools.get_or_init(make).clone()
    }

    /// Returns about how much memory it holds. That grows when its index is built.
    pub(crate) fn bytes(&self) -> usize {
        let own = |outline: &Self| size_of_val(&*outline.slots) + outline.index.get().map_or(0, CatalogIndex::bytes);
        self.packed.as_ref().map_or(0, |packed| packed.bytes)
            + own(self)
            + self.with_raw_tools.get().map_or(0, |raw| own(raw))
    }
}

impl Slot {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Whole(entry) => &entry.name,
            Self::Packed(slot) => &slot.name,
        }
    }

    pub(super) fn is_generic(&self) -> bool {
        matches!(self, Self::Whole(entry) if entry.action.generic)
    }
}

impl From<Entry> for Slot {
    fn from(entry: Entry) -> Self {
        Self::Whole(Arc::new(entry))
    }
}

/// Hashes an action's declared name, or its method and path. A lookup by either unpacks only the actions whose hash matches.
pub(super) fn alias_hash(alias: &str) -> u32 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(alias) as u32
}

/// Gives each of an app's actions a name that is fit for a tool, and adds the tools that browse a large app.
fn entries_of(App { id: app, browsed, .. }: &App, mut actions: Vec<Action>) -> Result<Vec<Entry>> {
    if actions.len() > MAX_ACTIONS {
        return Err(Error::invalid(format!("it has more than {MAX_ACTIONS} actions")));
    }
    actions.extend(browsed.then(browse::actions).into_iter().flatten());
    let mut declared = HashSet::new();
    if let Some(twice) = actions.iter().find(|action| !declared.insert((&action.name, action.generic))) {
        return Err(Error::invalid(format!("action {} is declared twice", quoted(&twice.name))));
    }
    // Names that are fit as they stand go first, so that an odd one never displaces them.
    actions.sort_by_cached_key(|action| (!action.generic, !naming::is_action_name(&action.name), action.name.clone()));
    let mut taken = HashSet::new();
    let entries = actions.into_iter().map(|action| {
        let name = naming::unique_action_name(&action.name, &mut taken);
        Entry::new(format!("{app}_{name}"), name, action)
    });
    Ok(entries.collect())
}
