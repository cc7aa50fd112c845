//! A `[[triggers]]` table as it is written, and its compilation.

use std::{collections::BTreeMap, sync::Arc};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    DeclaredTrigger, PAGE, POSITION,
    hook::HookTable,
    page::{Condition, ItemDetails, ListRules, PageTable},
};
use crate::{
    base::{
        error::{Error, Result},
        http::Verb,
        json::{paths::check_depth, selection::Selection},
        keyword::keyword_enum,
        text::quoted,
    },
    connectors::http::{
        argument::{Argument, ArgumentPlace},
        declared_action::ActionTable,
        fixed_request::{Paths, ValueRequest},
        plan::text_form::SLOT,
        shape::ReadAs,
    },
    model::{
        action::{ActionLimit, Effect},
        app::App,
        trigger::Trigger,
    },
};

/// Something that can be watched: a request that lists things, and a way to tell which of them are new.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::connectors::http) struct TriggerTable {
    pub(in crate::connectors::http) name: String,
    description: String,
    method: Verb,
    path: String,
    /// One of the file's `[servers]`, in place of its `base_url`.
    server: Option<String>,
    #[serde(default)]
    scopes: Vec<String>,
    /// The actions that show the same data.
    #[serde(default)]
    reads: Vec<String>,
    /// Shared arguments that it takes, besides those in its path.
    #[serde(default)]
    with: Vec<String>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Argument>")]
    arguments: IndexMap<String, Argument>,
    #[serde(default)]
    query: Map<String, Value>,
    body: Option<Map<String, Value>>,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    limit: Option<ActionLimit>,
    /// The dotted path of the list in the reply.
    #[serde(default)]
    list: String,
    /// The provider leaves the list out when it is empty.
    #[serde(default)]
    may_omit_list: bool,
    id: Option<Paths>,
    /// The dotted path of an item's time.
    time: Option<String>,
    /// What an item must have to count.
    #[serde(default, rename = "where")]
    conditions: BTreeMap<String, Condition>,
    /// The paths that an event has, each with its type.
    payload: BTreeMap<String, JsonType>,
    details: Option<ItemDetails>,
    read_as: Option<ReadAs>,
    page: Option<PageTable>,
    by_time: Option<ByTime>,
    by_cursor: Option<ByCursor>,
    /// For rows that have no id and are added at the end.
    #[serde(default)]
    by_position: bool,
    hook: Option<HookTable>,
}

/// The way to tell which items are new.
#[derive(Clone, Debug)]
pub(super) enum Method {
    Time(ByTime),
    Cursor(ByCursor),
    Position,
}

/// Fires for each id once, among the items whose time is recent.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ByTime {
    pub(super) since: Option<Since>,
    /// The list is sorted by `time`, newest first.
    #[serde(default)]
    pub(super) newest_first: bool,
    /// How long after its time an item may first appear. Default 300.
    pub(super) late_seconds: Option<u32>,
    /// How long an item is held back, because it may change again under the same time.
    pub(super) settle_seconds: Option<u32>,
    /// How far back the provider's list goes.
    pub(super) kept_days: Option<u16>,
}

/// The parameter that takes the earliest time wanted.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Since {
    #[serde(rename = "as")]
    pub(super) sent_as: String,
    #[serde(rename = "in")]
    place: Option<ArgumentPlace>,
    pub(super) format: Option<TimeFormat>,
    /// Text in which `{}` stands for the time.
    pub(super) template: Option<String>,
    /// What follows an argument that is sent in the same parameter.
    #[serde(default)]
    pub(super) join: String,
}

/// Uses the provider's own position in its history.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ByCursor {
    #[serde(rename = "as")]
    pub(super) sent_as: String,
    #[serde(rename = "in")]
    place: Option<ArgumentPlace>,
    /// Where the last page has the new position.
    next: String,
    pub(super) start: ValueRequest,
    /// The statuses with which the provider refuses a position that is too old.
    #[serde(default)]
    pub(super) gone: Vec<u16>,
}

keyword_enum! {
    pub(super) enum TimeFormat {
        Rfc3339 = "rfc3339",
        Seconds = "seconds",
        Milliseconds = "milliseconds",
    }
}

keyword_enum! {
    enum JsonType {
        String = "string",
        Integer = "integer",
        Number = "number",
        Boolean = "boolean",
        Array = "array",
        Object = "object",
    }
}

impl TriggerTable {
    /// Checks the table. `is_action` says whether the app has an action of a name, if that is known.
    pub(in crate::connectors::http) fn compile(
        mut self,
        shared: &IndexMap<String, Argument>,
        app: &App,
        is_action: impl Fn(&str) -> Option<bool>,
    ) -> Result<DeclaredTrigger> {
        let method = self.method()?;
        if is_action(self.name.trim()) == Some(true) {
            return Err(Error::invalid("an action has the same name, so a rule could not tell them apart"));
        }
        if let Some(unknown) = self.reads.iter().find(|name| is_action(name.trim()) == Some(false)) {
            return Err(Error::invalid(format!("`reads` names {}, which is not one of the actions", quoted(unknown))));
        }
        let position = match &method {
            Method::Time(by_time) => by_time.since.as_ref().map(|since| (&since.sent_as, since.place)),
            Method::Cursor(by_cursor) => Some((&by_cursor.sent_as, by_cursor.place)),
            Method::Position => None,
        };
        let page = self.page.as_ref().map(PageTable::parameter).transpose()?.flatten();
        for (name, parameter) in [(POSITION, position), (PAGE, page)] {
            self.arguments.extend(parameter.map(|(sent_as, place)| (name.into(), Argument::sent_as(sent_as, place))));
        }
        self.payload.keys().try_for_each(|path| check_depth(path, '.'))?;
        let paths: Vec<String> = self.payload.keys().map(|path| path.replace("[]", "")).collect();
        let request = ActionTable {
            server: self.server,
            effect: Some(Effect::Read),
            scopes: self.scopes,
            with: self.with,
            arguments: self.arguments,
            query: self.query,
            body: self.body,
            headers: self.headers,
            // It is never applied to a page. With it, a failure shows only its explanation and no data.
            result: Some(paths.clone()),
            ..ActionTable::new(self.name, self.description, self.method, self.path)
        };
        let request = request.compile(shared, app)?;
        let mut input_schema = request.input_schema.clone();
        let Some(Value::Object(arguments)) = input_schema.get_mut("properties") else {
            return Err(Error::invalid("it has no schema"));
        };
        arguments.retain(|name, _| ![POSITION, PAGE].contains(&name.as_str()));
        if let Some(hook) = &self.hook {
            hook.check(|name| arguments.contains_key(name) || app.field_named(name).is_ok())?;
        }
        let trigger = Trigger {
            input_schema,
            payload_schema: payload_schema(&self.payload),
            scopes: request.scopes.clone(),
            reads: self.reads.iter().map(|name| name.trim().into()).collect(),
            limit: self.limit,
            hook_scopes: self.hook.as_ref().map(|hook| hook.scopes.clone()),
            operation: request.operation.clone(),
            ..Trigger::new(&request.name, &request.description)
        };
        let by_cursor = if let Method::Cursor(by_cursor) = &method { Some(by_cursor) } else { None };
        let list = ListRules {
            list: self.list,
            may_omit_list: self.may_omit_list,
            id: self.id.map_or_else(Vec::new, Paths::into_list),
            time: self.time,
            conditions: self.conditions,
            selection: Selection::from_paths(&paths),
            details: self.details,
            read_as: self.read_as,
            page: self.page.unwrap_or_default(),
            next_cursor: by_cursor.map(|by_cursor| by_cursor.next.clone()),
        };
        list.paths()
            .chain(by_cursor.map(|by_cursor| by_cursor.start.at.as_str()))
            .chain(self.hook.iter().flat_map(HookTable::paths))
            .try_for_each(|path| check_depth(path, '.'))?;
        Ok(DeclaredTrigger { trigger, request, method, list: Arc::new(list), hook: self.hook })
    }

    fn method(&mut self) -> Result<Method> {
        let fault = match (self.by_time.take(), self.by_cursor.take(), self.by_position) {
            _ if !matches!(self.method, Verb::Get | Verb::Post) => "its `method` must be GET or POST",
            _ if self.payload.is_empty() => "`payload` must name at least one path",
            (None, None, true) if self.page.is_some() => {
                "`by_position` needs the whole list in one reply, so it takes no `page`"
            }
            (None, None, true) => return Ok(Method::Position),
            (Some(_), None, false) | (None, Some(_), false) if self.id.is_none() => "it needs `id`",
            (None, Some(by_cursor), false) => return Ok(Method::Cursor(by_cursor)),
            (Some(_), None, false) if self.time.is_none() => "`by_time` needs `time`",
            (Some(ByTime { since: None, newest_first: false, .. }), None, false) => {
                "`by_time` needs `since` or `newest_first`, or each poll would read the whole list"
            }
            (Some(ByTime { since: Some(Since { template: Some(template), .. }), .. }), None, false)
                if !template.contains(SLOT) =>
            {
                "the `template` of `since` has no `{}` in it"
            }
            (Some(by_time), None, false) => return Ok(Method::Time(by_time)),
            _ => "it needs exactly one of `by_time`, `by_cursor` and `by_position`",
        };
        Err(Error::invalid(fault))
    }
}

/// Returns the schema of an object that has these paths. Any of them may be absent or null.
fn payload_schema(paths: &BTreeMap<String, JsonType>) -> Value {
    fn child<'a>(parent: &'a mut Value, keyword: &str) -> Option<&'a mut Value> {
        Some(parent.as_object_mut()?.entry(keyword).or_insert_with(|| json!({})))
    }
    fn set_type(schema: &mut Value, kind: JsonType) -> Option<&mut Value> {
        *child(schema, "type")? = json!([kind, "null"]);
        Some(schema)
    }
    let mut root = json!({});
    for (path, kind) in paths {
        let leaf = path.trim().split('.').try_fold(&mut root, |parent, step| {
            let field = child(child(set_type(parent, JsonType::Object)?, "properties")?, step.trim_end_matches("[]"))?;
            if step.ends_with("[]") { child(set_type(field, JsonType::Array)?, "items") } else { Some(field) }
        });
        leaf.and_then(|leaf| set_type(leaf, *kind));
    }
    child(&mut root, "type").into_iter().for_each(|kind| *kind = "object".into());
    root
}
