use std::{
    any::Any,
    num::NonZeroU32,
    ops::Deref,
    sync::{Arc, LazyLock, OnceLock},
};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{action_role::Role, summary::Summary};
use crate::base::{keyword::keyword_enum, token::Digest};

/// The arguments of a call.
pub type Arguments = Map<String, Value>;

keyword_enum! {
    /// What an action does to the provider's data.
    pub enum Effect {
        /// Changes nothing.
        Read = "read",
        /// Adds or changes data.
        Write = "write",
        /// Deletes data, or does something else that can't be undone.
        Destructive = "destructive",
    }
}

/// One thing that an agent can do with an app.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Action {
    /// The name within its app, such as `create_issue`: up to 128 of `A-Za-z0-9_-`, with no leading
    /// or doubled underscore.
    pub name: String,
    /// Tells an agent what it does and when to use it.
    pub description: String,
    /// What it does to the provider's data.
    pub effect: Effect,
    /// A JSON Schema for the arguments. Calls are checked against it, and agents see a portable
    /// form of it.
    pub input_schema: Value,
    /// The provider's scopes that it needs, all of them.
    pub scopes: Vec<String>,
    /// The HTTP operation behind it, such as `GET /repos/{owner}`.
    pub operation: Option<String>,
    /// How often one connection may call it.
    pub limit: Option<ActionLimit>,
    /// What an approval page calls it.
    #[serde(default, skip_serializing_if = "Summary::is_empty")]
    pub(crate) summary: Summary,
    /// A generic tool's name is joined to its app's by two underscores.
    pub(crate) generic: bool,
    #[serde(skip)]
    pub(crate) role: Role,
    /// It is one of arc0's own tools, so a handle in its arguments is only an id.
    #[serde(skip)]
    pub(crate) is_own_tool: bool,
    /// An argument, and the value of it that makes a call destructive.
    pub(crate) destructive_when: Option<(String, Value)>,
    /// The strongest effect that [`Provider::prepare`](crate::provider::Provider::prepare) gives a call of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) strongest_effect: Option<Effect>,
    /// What its provider needs to make the request, for an action that is stored.
    pub(crate) binding: Value,
    /// What its provider has compiled it to.
    #[serde(skip)]
    pub(crate) plan: Compiled,
    /// Stands for how an app file has its request made, which the other fields don't say.
    #[serde(skip)]
    pub(crate) request_digest: Option<Digest>,
    /// The fingerprint that it had in format 1, if it has been reworded since and still makes the same request.
    #[serde(skip)]
    pub(crate) earlier_fingerprint: Option<&'static str>,
    /// What `#/$defs/…` in its schema refers to. All the actions of a document share one copy, which also lists
    /// their routes if a path value may hold slashes.
    #[serde(skip)]
    pub(crate) definitions: Option<Definitions>,
}

/// A provider's limit on one action, which arc0 keeps to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ActionLimit {
    /// This many calls…
    pub calls: NonZeroU32,
    /// …in this many seconds.
    pub seconds: NonZeroU32,
    /// Whether it holds only for connections made with the host's own OAuth client.
    #[serde(default)]
    pub host_client_only: bool,
}

impl ActionLimit {
    /// At most `calls` in any period of `seconds`.
    pub fn new(calls: NonZeroU32, seconds: NonZeroU32) -> Self {
        Self { calls, seconds, host_client_only: false }
    }
}

impl Action {
    /// An action that takes any object and needs no scope.
    pub fn new(name: impl Into<String>, effect: Effect, description: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            description: description.into(),
            effect,
            input_schema: json!({ "type": "object" }),
            scopes: Vec::new(),
            operation: None,
            limit: None,
            summary: Summary::default(),
            generic: false,
            role: Role::Action,
            is_own_tool: false,
            destructive_when: None,
            strongest_effect: None,
            binding: Value::Null,
            plan: Compiled::default(),
            request_digest: None,
            earlier_fingerprint: None,
            definitions: None,
        }
    }

    /// Sets the JSON Schema of the arguments.
    pub fn input_schema(mut self, schema: Value) -> Self {
        self.input_schema = schema;
        self
    }

    /// Sets how an approval page ends the sentence "The agent wants to…" in one language, as in
    /// `summary("en", "send an email")`. The line may hold `{argument}` and `{$account}`.
    pub fn summary(mut self, language: &str, line: &str) -> Self {
        self.summary.set(language, line);
        self
    }

    /// Adds a scope that the action needs.
    pub fn scope(mut self, scope: impl Into<String>) -> Self {
        self.scopes.push(scope.into());
        self
    }

    /// Declares that some arguments give a call a stronger effect than the action's own, as
    /// [`Provider::prepare`](crate::provider::Provider::prepare) decides. Lists of tools then show that effect.
    pub fn effect_up_to(mut self, effect: Effect) -> Self {
        self.strongest_effect = Some(effect);
        self
    }

    pub(crate) fn effect_of(&self, arguments: &Arguments) -> Effect {
        match &self.destructive_when {
            Some((name, value)) if arguments.get(name) == Some(value) => Effect::Destructive,
            _ => self.effect,
        }
    }

    /// Returns the strongest effect that a call of it is declared to have.
    pub(crate) fn strongest_effect(&self) -> Effect {
        if self.destructive_when.is_some() {
            return Effect::Destructive;
        }
        self.strongest_effect.unwrap_or(self.effect).max(self.effect)
    }
}

impl Effect {
    /// Every effect, the mildest first.
    pub(crate) const ALL: [Self; 3] = [Self::Read, Self::Write, Self::Destructive];
}

type Schemas = Map<String, Value>;

/// The schemas that the actions of one document share, by name.
#[derive(Clone, Debug)]
pub(crate) struct Definitions(Arc<LazyLock<Schemas, Box<dyn FnOnce() -> Schemas + Send>>>);

impl Definitions {
    pub(crate) fn parsed_on_use(parse: impl FnOnce() -> Schemas + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(parse))))
    }
}

impl From<Schemas> for Definitions {
    fn from(schemas: Schemas) -> Self {
        Self::parsed_on_use(|| schemas)
    }
}

impl Deref for Definitions {
    type Target = Schemas;

    fn deref(&self) -> &Schemas {
        &self.0
    }
}

impl PartialEq for Definitions {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

/// A value that is made once from an action, and that copies of the action share. Its type is its provider's business.
#[derive(Clone, Debug, Default)]
pub(crate) struct Compiled(Arc<OnceLock<Option<Box<dyn Any + Send + Sync>>>>);

impl Compiled {
    pub(crate) fn of(value: impl Any + Send + Sync) -> Self {
        Self(Arc::new(OnceLock::from(Some(Box::new(value) as _))))
    }

    pub(crate) fn is_made(&self) -> bool {
        self.0.get().is_some()
    }

    /// Returns the value, making it if this is the first time. `None` if it can't be made.
    pub(crate) fn get_or_make<T: Any + Send + Sync>(&self, make: impl FnOnce() -> Option<T>) -> Option<&T> {
        self.0.get_or_init(|| Some(Box::new(make()?))).as_ref()?.downcast_ref()
    }
}

/// It follows from the action's other fields, so it doesn't count in a comparison.
impl PartialEq for Compiled {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
