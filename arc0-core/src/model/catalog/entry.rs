//! One action of a catalog, with its schema in the forms that agents and the gate need.

use std::{
    borrow::Cow,
    sync::{Arc, OnceLock},
};

use serde_json::Value;

use super::schema::{self, Schema, ShortSchema};
use crate::{
    base::{error::Result, spelling, token::Digest},
    model::{
        action::{Action, Arguments, Effect},
        action_role::Role,
    },
};

const MAX_EXTRA_FIELDS: usize = 200;

pub(crate) struct Entry {
    /// The action's name, made fit to be part of a tool's.
    pub(crate) name: String,
    /// What policy and the audit log call it.
    pub(crate) policy_name: String,
    pub(crate) action: Action,
    schema: OnceLock<Schema>,
}

impl Entry {
    pub(super) fn new(policy_name: String, name: String, action: Action) -> Self {
        Self { name, policy_name, action, schema: OnceLock::new() }
    }

    /// Makes the entry under which policy judges one of an app's triggers. It is in no catalog.
    pub(crate) fn of_trigger(app: &str, action: Action) -> Self {
        Self::new(format!("{app}_{}", action.name), action.name.clone(), action)
    }

    /// Returns true for a tool that only leads to other actions, so that policy never judges a call of it as its own.
    pub(crate) fn is_navigation(&self) -> bool {
        self.action.role != Role::Action
    }

    pub(crate) fn input_schema(&self) -> &Arc<Arguments> {
        self.schema().published()
    }

    /// Checks an agent's arguments, and gives them back converted to their types and under the provider's own names.
    pub(crate) fn accept(&self, mut arguments: Arguments) -> Result<Arguments> {
        self.take_extra_fields(&mut arguments);
        self.schema().accept(&self.action, || self.declared(), arguments)
    }

    /// Takes out the fields that some clients add to every call, if this is one of arc0's own tools and changes nothing
    /// itself. A field that looks like a misspelt argument stays, so that it is refused.
    pub(crate) fn take_extra_fields(&self, arguments: &mut Arguments) -> Vec<(String, Value)> {
        let Some(Value::Object(known)) = self.action.input_schema.get("properties") else { return Vec::new() };
        if !self.action.is_own_tool || (self.action.effect != Effect::Read && !self.action.role.forwards()) {
            return Vec::new();
        }
        let absent = || known.keys().map(String::as_str).filter(|name| !arguments.contains_key(*name));
        let is_extra = |key: &&String| !known.contains_key(*key) && spelling::meant(key, absent()).is_none();
        let extra: Vec<String> = arguments.keys().take(MAX_EXTRA_FIELDS).filter(is_extra).cloned().collect();
        extra.iter().filter_map(|key| arguments.remove_entry(key)).collect()
    }

    /// Returns why [`Self::accept`] has checked arguments only against a simplified schema, if it has.
    pub(crate) fn schema_fault(&self) -> Option<&str> {
        self.schema.get()?.fault()
    }

    /// Finds out whether [`Self::accept`] would have to, and why. It compiles the schema and keeps nothing.
    pub(crate) fn find_schema_fault(&self) -> Option<String> {
        schema::fault_of(&self.declared())
    }

    /// A form that is small enough for a search result, and whether that left anything out.
    pub(crate) fn brief_schema(&self) -> (Arc<Arguments>, bool) {
        self.schema().brief()
    }

    /// A still smaller form, for the default reply to a search, and whether that left anything out.
    pub(crate) fn short_schema(&self, size: ShortSchema) -> (Arc<Arguments>, bool) {
        self.schema().short(size)
    }

    /// The fullest form that fits `max_bytes`, and whether even that left anything out.
    pub(crate) fn whole_schema(&self, max_bytes: usize) -> (Arc<Arguments>, bool) {
        self.schema().whole(|| self.declared(), max_bytes)
    }

    /// The schema of the arguments or of a part such as `body.address`, and whether it is shortened.
    pub(crate) fn schema_part(&self, path: &str) -> Option<(Value, bool)> {
        if path.is_empty() {
            return Some((Value::Object((**self.input_schema()).clone()), self.schema().is_shortened()));
        }
        schema::part(&self.action.input_schema, self.action.definitions.as_deref()?, path, schema::MAX_PART_BYTES)
    }

    /// Returns a digest that changes if anything changes about what a call of it does, taking its effect to be `effect`.
    pub(crate) fn fingerprint(&self, effect: Effect) -> Digest {
        // A new summary line doesn't change what is sent, so it ends no approval.
        let action = Action { effect, summary: Default::default(), ..self.action.clone() };
        let mut definition = serde_json::json!([action, self.declared()]);
        definition.sort_all_objects();
        Digest::of(&[&self.policy_name, &definition.to_string()])
    }

    /// Returns the arguments with the defaults that its schema declares filled in.
    pub(crate) fn with_defaults(&self, arguments: &Arguments) -> Arguments {
        schema::with_defaults(&self.declared(), arguments)
    }

    /// The names of its arguments, unless it may take others too.
    pub(crate) fn argument_names(&self) -> Option<Vec<String>> {
        let schema = &self.action.input_schema;
        let is_open = ["$ref", "allOf", "anyOf", "oneOf", "patternProperties"]
            .iter()
            .any(|keyword| schema.get(keyword).is_some())
            || schema.get("additionalProperties").is_some_and(|more| more != false);
        if is_open {
            return None;
        }
        Some(schema.get("properties")?.as_object()?.keys().cloned().collect())
    }

    /// Returns its schema as the provider gave it, with the shared schemas that it refers to.
    pub(crate) fn declared(&self) -> Cow<'_, Value> {
        let own = &self.action.input_schema;
        self.action.definitions.as_ref().map_or(Cow::Borrowed(own), |table| Cow::Owned(schema::standalone(own, table)))
    }

    fn schema(&self) -> &Schema {
        self.schema.get_or_init(|| Schema::new(&self.declared()))
    }
}
