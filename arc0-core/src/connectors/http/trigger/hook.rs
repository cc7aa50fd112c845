//! Registers and removes a trigger's webhook through the provider's API.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use time::format_description::well_known::Rfc3339;

use super::{TriggerCall, table::Method};
use crate::{
    base::{
        error::{Error, Result},
        http::{BodyType, Verb},
        ids::random_id,
        json::paths::scalar_at,
        template::Template,
        text::quoted,
    },
    connectors::http::{
        fixed_request::ValueRequest,
        plan::{encode, fixed_pairs},
    },
    model::action::Arguments,
    net::{Request, Response},
    provider::{NewHook, ProviderError, RegisteredHook},
};

const CURSOR: &str = "$cursor";

/// How a trigger's webhook is registered and removed.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct HookTable {
    #[serde(default)]
    pub(super) scopes: Vec<String>,
    register: HookRequest,
    /// The values of the reply that `remove` needs, each with its dotted path.
    keep: BTreeMap<String, String>,
    secret: Option<ChosenSecret>,
    /// How long the provider keeps it.
    lifetime_hours: Option<std::num::NonZeroU16>,
    remove: HookRequest,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct HookRequest {
    method: Verb,
    path: Template,
    #[serde(default)]
    query: Map<String, Value>,
    body: Option<Value>,
    #[serde(default)]
    body_type: BodyType,
}

/// Where the secret is that the provider has chosen: in the reply to `register`, or to a GET of `path`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ChosenSecret {
    path: Option<Template>,
    at: String,
}

/// What each placeholder stands for.
type Placeholders = BTreeMap<String, String>;

impl HookTable {
    /// Returns every dotted path that is looked up in the provider's replies.
    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.keep.values().chain(self.secret.iter().map(|secret| &secret.at)).map(String::as_str)
    }

    /// Refuses a path with a placeholder that has no value. `is_known` says that of arguments and fields.
    pub(super) fn check(&self, is_known: impl Fn(&str) -> bool) -> Result<()> {
        let is_kept = |name: &str| name.strip_prefix('$').is_some_and(|name| self.keep.contains_key(name));
        let later = self
            .remove
            .path
            .names()
            .chain(self.secret.iter().flat_map(|secret| &secret.path).flat_map(Template::names));
        match self.register.path.names().chain(later.filter(|name| !is_kept(name))).find(|name| !is_known(name)) {
            Some(name) => {
                Err(Error::invalid(format!("`hook`: {} is not an argument, a field or in `keep`", quoted(name))))
            }
            None => Ok(()),
        }
    }
}

impl TriggerCall<'_> {
    pub(in crate::connectors::http) async fn register_hook(
        &self,
        arguments: &Arguments,
        new: &NewHook,
    ) -> Result<RegisteredHook, ProviderError> {
        let hook = self.declared.hook.as_ref().ok_or_else(|| ProviderError::failed("the trigger has no webhook"))?;
        let mut values = self.placeholders(arguments);
        let own =
            [("$url", new.url.as_str()), ("$secret", new.secret.expose_secret()), ("$channel", &random_id("arc0"))];
        values.extend(own.map(|(name, value)| (name.into(), value.into())));
        let expires_at = hook
            .lifetime_hours
            .map(|hours| self.access.now().truncate_to_second() + time::Duration::hours(hours.get().into()));
        if let Some(at) = expires_at {
            values.insert("$expires".into(), at.format(&Rfc3339).unwrap_or_default());
            values.insert("$expires_ms".into(), (at.unix_timestamp() * 1_000).to_string());
        }
        if let Method::Cursor(by_cursor) = &self.declared.method
            && json!([hook.register.query, hook.register.body]).to_string().contains(CURSOR)
        {
            values.insert(CURSOR.into(), self.ask(&by_cursor.start, arguments).await?);
        }
        let mut reply = self.send(self.request(&hook.register, &values)?).await?;
        let kept = hook.keep.iter().map(|(name, path)| Ok((format!("${name}"), value_at(&reply, path)?)));
        let kept: Placeholders = kept.collect::<Result<_, ProviderError>>()?;
        let id = json!(kept).to_string();
        values.extend(kept);
        if let Some(path) = hook.secret.as_ref().and_then(|secret| secret.path.as_ref()) {
            reply = self
                .send(Request::below(http::Method::GET, self.access.base_url()?, &filled_path(path, &values)?)?)
                .await?;
        }
        let secret = hook.secret.as_ref().map(|secret| value_at(&reply, &secret.at)).transpose()?;
        Ok(RegisteredHook { id, secret: secret.map(Into::into), expires_at })
    }

    pub(in crate::connectors::http) async fn remove_hook(
        &self,
        arguments: &Arguments,
        id: &str,
    ) -> Result<(), ProviderError> {
        let Some(hook) = &self.declared.hook else { return Ok(()) };
        let mut values = self.placeholders(arguments);
        values.extend(serde_json::from_str::<Placeholders>(id).unwrap_or_default());
        match self.send(self.request(&hook.remove, &values)?).await {
            Ok(_) | Err(ProviderError::Failed { status: Some(404 | 410), .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// Makes a request for one value. Its path may hold the trigger's arguments.
    pub(in crate::connectors::http) async fn ask(
        &self,
        question: &ValueRequest,
        arguments: &Arguments,
    ) -> Result<String, ProviderError> {
        let ValueRequest { method, path, query, body, at } = question.clone();
        let request = HookRequest { method: method.unwrap_or(Verb::Get), path, query, body, body_type: BodyType::Json };
        value_at(&self.send(self.request(&request, &self.placeholders(arguments))?).await?, &at)
    }

    fn placeholders(&self, arguments: &Arguments) -> Placeholders {
        let fields = self.access.fields.iter().map(|(name, value)| (name.clone(), value.clone()));
        fields.chain(arguments.iter().map(|(name, value)| (name.clone(), encode::scalar(value).into()))).collect()
    }

    fn request(&self, own: &HookRequest, values: &Placeholders) -> Result<Request, ProviderError> {
        let query = own.query.iter().map(|(name, value)| (name.clone(), filled(value, values))).collect();
        let target =
            format!("{}?{}", filled_path(&own.path, values)?, fixed_pairs(&query).collect::<Vec<_>>().join("&"));
        let request = Request::below(own.method.method(), self.access.base_url()?, target.trim_end_matches('?'))?;
        own.body
            .iter()
            .try_fold(request, |request, body| encode::with_body(request, &filled(body, values), own.body_type))
    }
}

fn value_at(reply: &Response, path: &str) -> Result<String, ProviderError> {
    let missing = || ProviderError::failed(format!("the reply has nothing at {}", quoted(path)));
    scalar_at(&reply.text(), path).map(String::from).ok_or_else(missing)
}

fn filled_path(path: &Template, values: &Placeholders) -> Result<String, ProviderError> {
    path.fill(|name| encode::in_path(name, values.get(name).map_or("", String::as_str), false))
}

/// Fills each `{name}` that has a value. Other braces stay, because a GraphQL document is full of them.
fn filled(value: &Value, values: &Placeholders) -> Value {
    match value {
        Value::String(text) => {
            let mut pieces = text.split('{');
            let start = pieces.next().unwrap_or_default().to_owned();
            let fill =
                |piece: &str| piece.split_once('}').and_then(|(name, rest)| Some(values.get(name)?.clone() + rest));
            pieces.fold(start, |text, piece| text + &fill(piece).unwrap_or_else(|| format!("{{{piece}"))).into()
        }
        Value::Array(items) => items.iter().map(|item| filled(item, values)).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), filled(field, values))).collect(),
        other => other.clone(),
    }
}
