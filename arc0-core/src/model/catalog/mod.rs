//! An app's actions as agents meet them: named, described by portable schemas, and searchable.

pub(crate) mod browse;
pub(crate) mod built_in;
pub(crate) mod effect;
mod entry;
pub(crate) mod guide;
pub(crate) mod naming;
pub(crate) mod outline;
pub(crate) mod packed;
pub(crate) mod relevance;
pub(crate) mod schema;
pub(crate) mod search;
mod synonyms;
mod tool;

use std::sync::{Arc, LazyLock, OnceLock, atomic::AtomicUsize};

pub(crate) use self::entry::Entry;
pub use self::tool::{Tool, ToolMode};
use self::{
    naming::Namespace,
    outline::{Outline, Slot, alias_hash},
    packed::UnpackedActions,
    relevance::CatalogIndex,
};
use super::{
    action::{Action, Effect},
    action_role::Role,
    app::App,
};
use crate::base::error::Result;

/// One app's actions, shared by everyone who has connected it.
///
/// Those of a stored app are [packed], and each is unpacked when it is first asked for. So code that looks at every action
/// of a large app on a caller's behalf should go through [`listed`](Self::listed), and unpack only those that it needs.
pub(crate) struct Catalog {
    outline: Arc<Outline>,
    unpacked: Option<Arc<UnpackedActions>>,
    /// The same actions with the app's raw tools beside them.
    with_raw_tools: OnceLock<Arc<Catalog>>,
}

/// An action of a catalog that may still be packed.
#[derive(Clone, Copy)]
pub(crate) struct ListedAction<'a> {
    catalog: &'a Catalog,
    slot: &'a Slot,
}

impl Catalog {
    pub(crate) fn new(app: &App, actions: Vec<Action>) -> Result<Self> {
        Ok(Self::open(Outline::whole(app, actions)?.into(), Arc::default()))
    }

    /// Makes a catalog in which nothing is unpacked yet. The memory that it gains is added to `growth`.
    pub(crate) fn open(outline: Arc<Outline>, growth: Arc<AtomicUsize>) -> Self {
        let unpacked = outline.packed.clone().map(|packed| Arc::new(UnpackedActions::new(packed, growth)));
        Self { outline, unpacked, with_raw_tools: OnceLock::new() }
    }

    /// Returns the same actions for one pass over all of them. What that unpacks is freed with the copy.
    pub(crate) fn temporary_copy(&self) -> Self {
        Self::open(self.outline.clone(), Arc::default())
    }

    /// A catalog whose one entry stands for a whole app, so that a search can match an app whose actions aren't at hand.
    pub(crate) fn summary_of(App { id, name, description, .. }: &App) -> Self {
        let action = Action { role: Role::Lookup, ..Action::new(id, Effect::Read, description) };
        Self::under_own_names([action], id, name.clone())
    }

    /// The same for several apps, each given by its id, its name and its description.
    pub(crate) fn summaries_of<'a>(apps: impl IntoIterator<Item = [&'a str; 3]>) -> Self {
        let action = |[id, name, description]: [&str; 3]| Action {
            role: Role::Lookup,
            ..Action::new(id, Effect::Read, format!("{name}: {description}"))
        };
        Self::unprefixed(apps.into_iter().map(action), String::new())
    }

    /// Actions that belong to no app, and so go by their own names.
    pub(crate) fn unprefixed(actions: impl IntoIterator<Item = Action>, keywords: String) -> Self {
        Self::under_own_names(actions, "", keywords)
    }

    fn under_own_names(actions: impl IntoIterator<Item = Action>, app: &str, keywords: String) -> Self {
        let slot = |action: Action| Entry::new(action.name.clone(), action.name.clone(), action).into();
        Self::open(Outline::new(actions.into_iter().map(slot).collect(), None, app, keywords).into(), Arc::default())
    }

    /// Returns this catalog with the raw tools that the app has besides its actions, if it has any.
    pub(crate) fn with_raw_tools(self: &Arc<Self>, app: &App) -> Arc<Self> {
        if app.raw_tools.is_empty() || !self.has_operations() {
            return self.clone();
        }
        let make = || {
            let (outline, unpacked) = (self.outline.with_raw_tools(app), self.unpacked.clone());
            Arc::new(Self { outline, unpacked, with_raw_tools: OnceLock::new() })
        };
        self.with_raw_tools.get_or_init(make).clone()
    }

    pub(crate) fn len(&self) -> usize {
        self.outline.slots.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.outline.slots.is_empty()
    }

    /// Returns every action in order of name, and unpacks none.
    pub(crate) fn listed(&self) -> impl Iterator<Item = ListedAction<'_>> {
        self.outline.slots.iter().map(|slot| ListedAction { catalog: self, slot })
    }

    /// Returns the action at a position among [`listed`](Self::listed).
    pub(crate) fn listed_at(&self, position: usize) -> Option<ListedAction<'_>> {
        Some(ListedAction { catalog: self, slot: self.outline.slots.get(position)? })
    }

    /// Returns the position of the action with this name.
    pub(crate) fn position_of(&self, name: &str) -> Option<usize> {
        self.outline.slots.binary_search_by(|slot| slot.name().cmp(name)).ok()
    }

    /// Returns every entry in order of name, and unpacks each as it is reached.
    pub(crate) fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.listed().map(ListedAction::entry)
    }

    /// Returns the same for those that are the provider's own.
    pub(crate) fn operations(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.listed().filter(|listed| !listed.is_generic()).map(ListedAction::entry)
    }

    pub(crate) fn has_packed_actions(&self) -> bool {
        self.listed().any(ListedAction::is_packed)
    }

    pub(crate) fn has_operations(&self) -> bool {
        self.listed().any(|listed| !listed.is_generic())
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Arc<Entry>> {
        self.listed_at(self.position_of(name)?).map(ListedAction::entry)
    }

    /// By its tool's name, its own, the document's, or its method and path.
    pub(crate) fn operation(&self, namespace: Namespace<'_>, name: &str) -> Option<&Arc<Entry>> {
        let as_documented = || {
            let hash = alias_hash(name);
            let candidates = self.listed().filter(|listed| match listed.slot {
                Slot::Whole(entry) => !entry.action.generic,
                Slot::Packed(slot) => slot.aliases.contains(&hash),
            });
            let is_named = |action: &Action| action.name == name || action.operation.as_deref() == Some(name);
            candidates.map(ListedAction::entry).find(|entry| is_named(&entry.action))
        };
        self.resolve(namespace, name)
            .or_else(|| self.named(name))
            .filter(|entry| !entry.action.generic)
            .or_else(as_documented)
    }

    /// The entry that goes by the name `tool` on a connection.
    pub(crate) fn resolve(&self, namespace: Namespace<'_>, tool: &str) -> Option<&Arc<Entry>> {
        let named = |listed: &ListedAction<'_>| namespace.tool_name(listed.name(), listed.is_generic()) == tool;
        let whole = namespace.action_part(tool).and_then(|name| self.starting_with(name).next()).filter(named);
        whole.or_else(|| self.starting_with(namespace.cut_action_part(tool)?).find(named)).map(ListedAction::entry)
    }

    /// The entry's tool name on a connection, unless that name reaches another entry.
    pub(crate) fn tool_name(&self, namespace: Namespace<'_>, entry: &Entry) -> Option<String> {
        let tool = namespace.tool_name(&entry.name, entry.action.generic);
        let is_whole = namespace.action_part(&tool) == Some(&entry.name);
        (is_whole || self.resolve(namespace, &tool).is_some_and(|found| found.name == entry.name)).then_some(tool)
    }

    /// The id of its app, or nothing for actions that belong to none.
    pub(crate) fn app(&self) -> &str {
        &self.outline.app
    }

    /// Returns its search index, which it builds the first time.
    pub(crate) fn index(&self) -> &CatalogIndex {
        self.outline.index.get_or_init(|| {
            let entries: Vec<_> = self.temporary_copy().entries().cloned().collect();
            let index = CatalogIndex::new(self.app(), &self.outline.keywords, &entries);
            self.unpacked.iter().for_each(|unpacked| unpacked.growth.report(index.bytes()));
            index
        })
    }

    pub(crate) fn has_index(&self) -> bool {
        self.outline.index.get().is_some()
    }

    /// Returns about how much memory it holds, with its outline and what has been unpacked.
    pub(crate) fn bytes(&self) -> usize {
        self.outline.bytes() + self.unpacked.as_ref().map_or(0, |unpacked| unpacked.growth.bytes())
    }

    fn starting_with<'a>(&'a self, stem: &str) -> impl Iterator<Item = ListedAction<'a>> {
        let first = self.outline.slots.partition_point(|slot| slot.name() < stem);
        let from_first = self.outline.slots.get(first..).unwrap_or_default().iter();
        from_first
            .take_while(move |slot| slot.name().starts_with(stem))
            .map(|slot| ListedAction { catalog: self, slot })
    }
}

impl<'a> ListedAction<'a> {
    pub(crate) fn name(self) -> &'a str {
        self.slot.name()
    }

    /// Returns what policy and the audit log call it.
    pub(crate) fn policy_name(self) -> String {
        match self.slot {
            Slot::Whole(entry) => entry.policy_name.clone(),
            Slot::Packed(slot) => [self.catalog.app(), "_", &slot.name].concat(),
        }
    }

    pub(crate) fn is_generic(self) -> bool {
        self.slot.is_generic()
    }

    /// Returns its entry, which it unpacks if need be.
    pub(crate) fn entry(self) -> &'a Arc<Entry> {
        static MISSING: LazyLock<Arc<Entry>> =
            LazyLock::new(|| Entry::new(String::new(), String::new(), packed::unreadable()).into());
        let slot = match self.slot {
            Slot::Whole(entry) => return entry,
            Slot::Packed(slot) => slot,
        };
        // The packed text may have the declared effect. The slot has the effect as arc0 raised it when loading the app.
        let make =
            |action| Entry::new(self.policy_name(), self.name().into(), Action { effect: slot.effect, ..action });
        match self.catalog.unpacked.as_ref().and_then(|unpacked| unpacked.get_or_unpack(slot.position as usize, make)) {
            Some(entry) => entry,
            None => &MISSING,
        }
    }

    /// Returns true for a tool that only browses its app. Those are never packed.
    pub(crate) fn is_navigation(self) -> bool {
        matches!(self.slot, Slot::Whole(entry) if entry.is_navigation())
    }

    pub(crate) fn is_packed(self) -> bool {
        let (Slot::Packed(slot), Some(unpacked)) = (self.slot, &self.catalog.unpacked) else { return false };
        unpacked.get(slot.position as usize).is_none()
    }

    /// Gives `read` an entry that may have only the action's names and effects, and unpacks nothing. Those are all that
    /// policy and a connection's controls need in order to hide an action.
    pub(crate) fn with_names_and_effects<T>(self, read: impl FnOnce(&Entry) -> T) -> T {
        match self.slot {
            Slot::Packed(slot) if self.is_packed() => {
                let action = Action::new("", slot.effect, "").effect_up_to(slot.strongest_effect);
                read(&Entry::new(self.policy_name(), self.name().into(), action))
            }
            _ => read(self.entry()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;
    use serde_json::json;

    use super::{packed::PackableActions, *};

    fn catalog(app: &str, names: impl IntoIterator<Item = String>) -> Catalog {
        packed(app, names.into_iter().map(|name| Action::new(name, Effect::Read, "")).collect())
    }

    fn packed(app: &str, actions: Vec<Action>) -> Catalog {
        let outline = Outline::packed(&App::new(app, app), PackableActions::as_json(actions)).unwrap();
        Catalog::open(outline.into(), Arc::default())
    }

    #[test]
    fn only_the_action_that_is_asked_for_is_unpacked_and_counted() {
        let definitions = json!({ "Pet": { "type": "object" } }).as_object().cloned().unwrap();
        let action = |number: usize| Action {
            operation: Some(format!("GET /pets/{number}")),
            definitions: Some(definitions.clone().into()),
            ..Action::new(format!("get pet {number}"), Effect::Read, "Reads a pet.")
        };
        let catalog = packed("zoo", (0..100).map(action).collect());
        catalog.index();
        let (namespace, bytes_before) = (Namespace { app: "zoo", label: None }, catalog.bytes());
        for name in ["zoo_get_pet_7", "get_pet_7", "get pet 7", "GET /pets/7"] {
            assert_eq!(catalog.operation(namespace, name).unwrap().action, action(7), "{name}");
        }
        assert_eq!(catalog.listed().filter(|listed| listed.is_packed()).count(), 99);
        assert!(catalog.bytes() > bytes_before && catalog.temporary_copy().bytes() == bytes_before);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_action_has_one_portable_name_that_leads_back_to_it(
            app in "[a-b]{1,32}",
            labels in prop::collection::btree_set(prop::option::of("a{0,30}[ab]{1,2}"), 1..4),
            names in prop::collection::btree_set("(x{40})?[abA_. é/-]{0,6}", 1..12),
        ) {
            let catalog = catalog(&app, names.iter().cloned());
            prop_assert_eq!(catalog.len(), names.len());
            let mut seen = HashSet::new();
            for label in &labels {
                let namespace = Namespace { app: &app, label: label.as_deref() };
                for entry in catalog.entries() {
                    let tool = catalog.tool_name(namespace, entry).unwrap();
                    prop_assert!(tool.len() <= 48 && tool.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b)));
                    prop_assert!(namespace.may_hold(&tool));
                    prop_assert_eq!(naming::app_of(&tool), Some(app.as_str()));
                    prop_assert_eq!(&catalog.resolve(namespace, &tool).unwrap().name, &entry.name);
                    for other in labels.iter().filter(|other| *other != label) {
                        let elsewhere = Namespace { app: &app, label: other.as_deref() };
                        prop_assert!(catalog.resolve(elsewhere, &tool).is_none());
                    }
                    prop_assert!(seen.insert(tool));
                }
            }
        }
    }

    #[test]
    fn a_built_ins_name_is_never_taken() {
        let catalog = catalog("search", ["actions".to_owned()]);
        let namespace = Namespace { app: "search", label: None };
        let tool = catalog.tool_name(namespace, catalog.entries().next().unwrap()).unwrap();
        assert!(tool.starts_with("search_actions_"), "{tool}");
        assert!(catalog.resolve(namespace, &tool).is_some());
        assert!(catalog.resolve(namespace, "search_actions").is_none());
    }
}
