//! Tools for whoever writes an app file. None of them uses the network.

use std::{collections::BTreeMap, sync::Arc};

use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::{Value, json};
use time::OffsetDateTime;

use super::{AppFile, Inherited, ParsedFile, faults::FileFault};
use crate::{
    base::{error::BoxError, ids::ConnectionId, scrub::Scrubber, text::shortened},
    connectors::http::HttpApp,
    model::{
        action::{Action, Effect},
        app::App,
        connection_settings::ConnectionSettings,
        field::{Field, FieldKind},
        oauth::ACCESS_TOKEN,
    },
    net::{HttpClient, Network, NetworkSettings, Signer},
    provider::{Access, CallContext, Credential, Provider},
};

const MAX_BODY_BYTES: usize = 2_000;
/// How deep an example of an object's fields goes.
const MAX_DEPTH: usize = 6;
const DOCUMENTS_SERVER: &str = "https://server-of-the-document.example";

/// What checking an app file has found.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct AppFileCheck {
    /// What is wrong with it, in the order of its lines.
    pub faults: Vec<FileFault>,
    /// A request for each action that it declares, if it has no faults.
    pub requests: Vec<ExampleRequest>,
}

/// The request that an action makes from an example of every argument. Keys and most text stand as their names, in capitals.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ExampleRequest {
    /// The action's name.
    pub action: String,
    /// Its declared effect.
    pub effect: Effect,
    /// The request as HTTP writes it, or why the examples make none.
    pub request: String,
}

impl AppFileCheck {
    /// Checks an app file. A document or an MCP server that it names is not asked.
    pub fn of(source: &str) -> Self {
        let inherited = Inherited { base_urls: vec![DOCUMENTS_SERVER.into()], methods: Vec::new() };
        let (app, mut faults) = match ParsedFile::parse_or_fault(source) {
            Ok(parsed) => parsed.compile_with_faults(inherited),
            Err((fault, _)) => return Self { faults: vec![fault], requests: Vec::new() },
        };
        if !faults.is_empty() {
            faults.sort_by_key(|fault| fault.line);
            return Self { faults, requests: Vec::new() };
        }
        let access = example_access(&app.app).map_err(|error| error.to_string());
        let example = |action: &Action| {
            let request = access.as_ref().map_err(String::clone);
            let request =
                request.and_then(|access| example_request(&app, access, action).map_err(|error| error.to_string()));
            let request = request.unwrap_or_else(|why| format!("No example can be made: {why}"));
            ExampleRequest { action: action.name.clone(), effect: action.effect, request }
        };
        Self { requests: app.actions.values().map(example).collect(), faults }
    }

    /// Returns the JSON Schema of an app file, for editors.
    pub fn schema() -> Value {
        // Editors' TOML plug-ins read draft 7.
        let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<AppFile>().to_value();
        schema.sort_all_objects();
        schema
    }
}

/// Returns a connection whose keys and fields are their own names.
pub(crate) fn example_access(app: &App) -> Result<Access, BoxError> {
    let method = app.auth_methods.first().ok_or("it has no auth method")?;
    let example = |field: &Field| match field.kind {
        FieldKind::Url | FieldKind::Host => format!("{}.example", field.name.replace('_', "-")),
        FieldKind::Text | FieldKind::Name => field.name.to_uppercase(),
    };
    let value = |field: &Field| {
        Ok::<_, BoxError>((field.name.clone(), field.accept(field.default.as_ref().unwrap_or(&example(field)))?))
    };
    let values: BTreeMap<String, String> = app.fields.iter().map(value).collect::<Result<_, _>>()?;
    let fields = app.with_fixed(&ConnectionSettings::from(values))?;
    let keys = method.key_names().chain([ACCESS_TOKEN]).map(|name| (name.to_owned(), name.to_uppercase().into()));
    Ok(Access {
        connection: ConnectionId::random(),
        auth_method: method.id.clone(),
        http: HttpClient::new(Arc::new(Network::new(&NetworkSettings::default())?), app.destinations(&fields)?),
        fields,
        credential: Credential { keys: keys.collect() },
        now: OffsetDateTime::UNIX_EPOCH,
        context: CallContext::default(),
        scrubber: Scrubber::default(),
        trusted_origins: Vec::new(),
    })
}

fn example_request(app: &HttpApp, access: &Access, action: &Action) -> Result<String, BoxError> {
    let arguments = example_value("", &action.input_schema, 0).as_object().cloned().unwrap_or_default();
    let plan = app.plan_of(action)?.ok_or("it has no request of its own")?;
    let request = app.api.signer(access)?.sign(plan.request(
        access,
        app.prepare(action, arguments)?.arguments,
        Default::default(),
    )?)?;
    let mut lines = vec![format!("{} {}", request.method(), request.url())];
    lines.extend(
        request.headers().iter().map(|(name, value)| format!("{name}: {}", String::from_utf8_lossy(value.as_bytes()))),
    );
    if let Some(body) = request.body_bytes().filter(|body| !body.is_empty()) {
        lines.extend([String::new(), shortened(&String::from_utf8_lossy(body).replace("\r\n", "\n"), MAX_BODY_BYTES)]);
    }
    Ok(lines.join("\n"))
}

fn example_value(name: &str, schema: &Value, depth: usize) -> Value {
    if let Some(given) = ["/const", "/default", "/enum/0"].iter().find_map(|place| schema.pointer(place)) {
        return given.clone();
    }
    if let Some(first) = schema.pointer("/anyOf/0").or(schema.pointer("/oneOf/0")) {
        return example_value(name, first, depth + 1);
    }
    let is_address =
        matches!(name, "to" | "cc" | "bcc") || schema.get("format").is_some_and(|format| format == "email");
    match schema.pointer("/type/0").or(schema.get("type")).and_then(Value::as_str) {
        Some("integer" | "number") => schema.get("minimum").cloned().unwrap_or(json!(1)),
        Some("boolean") => json!(true),
        Some("array") => json!([example_value(name, schema.get("items").unwrap_or(&Value::Null), depth + 1)]),
        Some("object") => {
            let properties = schema.get("properties").and_then(Value::as_object).filter(|_| depth < MAX_DEPTH);
            let fields =
                properties.into_iter().flatten().map(|(name, own)| (name.clone(), example_value(name, own, depth + 1)));
            Value::Object(fields.collect())
        }
        _ if is_address => format!("{name}@example.com").into(),
        _ => name.to_uppercase().into(),
    }
}
