//! A whole document, walked leniently: an odd operation costs only itself.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use super::{
    credentials::CredentialParameters, google_discovery, operation::Operation, routes::Routes, schema::Schemas,
    servers::Servers,
};
use crate::{
    base::{
        error::{Error, ErrorCode, Result},
        json::text_at,
        text::{one_line, quoted},
        token::Digest,
    },
    connectors::definition::{DocumentedApi, Oddity, address::other_kind, new_app::NewApp},
    model::{
        action::{Action, Definitions, Effect},
        catalog::{browse, effect, outline::MAX_ACTIONS},
    },
    net::AnonymousClient,
};

const METHODS: [&str; 8] = ["get", "head", "post", "put", "patch", "delete", "options", "trace"];
pub(super) const MAX_HOPS: usize = 16;
/// Paths that tell a good key from a bad one and little else.
const PROBES: [&str; 6] = ["/me", "/user", "/@me", "/myself", "/whoami", "/account"];

pub(crate) struct Import {
    pub(crate) title: Option<String>,
    pub(crate) api: DocumentedApi,
    pub(crate) actions: Vec<Action>,
    pub(crate) oddities: Vec<Oddity>,
}

#[derive(Clone, Copy)]
pub(crate) struct Document<'a>(pub(super) &'a Value);

pub(crate) fn import(
    new: &NewApp,
    anonymous: AnonymousClient<'_>,
    tree: Value,
    found_at: Option<&Url>,
) -> Result<Import> {
    let root = google_discovery::to_openapi(tree, new.base_url.is_some() || new.document_use.ignores_servers)?;
    let document = Document(&root);
    match text_at(&root, "openapi").or_else(|| text_at(&root, "swagger")) {
        Some(version) if version.trim().starts_with(['2', '3']) => {}
        Some(version) => {
            return Err(Error::invalid(format!(
                "The document's version is {}. arc0 reads Swagger 2.0 and OpenAPI 3.",
                quoted(&version)
            )));
        }
        None => {
            return Err(other_kind("This is not an OpenAPI document: it has no `openapi` or `swagger` field.".into()));
        }
    }

    let mut oddities = Vec::new();
    let (operations, unwanted) =
        super::picking::pick(document.operations(&mut oddities), &new.document_use.table, &mut oddities);
    if operations.len() > MAX_ACTIONS {
        return Err(Error::new(ErrorCode::LimitExceeded, "The document has more than 20,000 operations."));
    }
    let credentials =
        CredentialParameters::new(document, &operations, new.auth.as_ref()).with_set(&new.document_use.own_parameters);
    let (mut servers, mut schemas) = (Servers::new(document, new, anonymous, found_at), Schemas::new(document));
    let (mut actions, mut probes, mut taken) = (Vec::new(), Vec::new(), HashSet::new());
    let (mut routes, mut left_out) = (Routes::of_file(&new.document_use.own_routes, &unwanted), Vec::new());
    for operation in &operations {
        match operation.action(&credentials, &mut servers, &mut schemas) {
            Ok((mut action, plan)) => {
                // Named after its place, so that a name doesn't move when the document grows.
                if browse::is_reserved(&action.name) || !taken.insert(action.name.clone()) {
                    action.name = operation.name_from_place();
                    if !taken.insert(action.name.clone()) {
                        action.name =
                            format!("{}_{}", action.name, Digest::of(&[operation.method, operation.path]).short(12));
                    }
                }
                routes.add(operation, &plan, actions.len(), &servers.used);
                let is_probe = operation.method == "get"
                    && plan.server == 0
                    && !plan.path.contains('{')
                    && effect::of_operation(&action.name, "GET", &plan.path) == Effect::Read
                    && PROBES.iter().any(|end| plan.path.ends_with(end));
                probes.extend(is_probe.then_some((plan.path, operation)));
                schemas.spend(action.description.len() + action.binding.to_string().len());
                actions.push(action);
            }
            Err(problem) => {
                oddities.push(Oddity { place: operation.place(), problem, skipped: true });
                left_out.push(operation);
            }
        }
        schemas.check_size()?;
    }
    if actions.is_empty() {
        let why = oddities.first().map(|first| format!(" {}: {}.", first.place, first.problem));
        return Err(Error::invalid(format!(
            "The document has no operation that can be used.{}",
            why.unwrap_or_default()
        )));
    }
    let mut definitions = schemas.finish(&mut oddities)?;
    routes.guard(&left_out, &servers.used, &mut actions, &mut definitions);
    let definitions = Definitions::from(definitions);
    actions.iter_mut().for_each(|action| action.definitions = Some(definitions.clone()));
    probes.sort_by_key(|(path, _)| path.len());
    let key_checks = credentials.key_sets.iter().filter(|set| !set.keys.is_empty()).filter_map(|set| {
        let (path, _) = probes.iter().find(|(_, operation)| credentials.opens(set, operation))?;
        Some((set.id.clone(), path.clone()))
    });
    let relative_to = servers.used.first().and_then(|server| server.parse().ok()).or(found_at.cloned());
    let mut api = DocumentedApi {
        oauth: if new.auth.is_none() {
            super::oauth::flows(document, &operations, relative_to.as_ref())
        } else {
            Vec::new()
        },
        servers: servers.used,
        key_checks: key_checks.collect(),
        key_sets: credentials.key_sets,
        probe: probes.into_iter().next().map(|(path, _)| path),
    };
    if let Some(chosen) = &new.check_path {
        api.probe.clone_from(chosen);
        api.key_checks = api.key_sets.iter().filter_map(|set| Some((set.id.clone(), chosen.clone()?))).collect();
    }
    Ok(Import { title: text_at(&root, "info.title").filter(|title| !title.trim().is_empty()), api, actions, oddities })
}

impl<'a> Document<'a> {
    pub(super) fn is_swagger(self) -> bool {
        self.0.get("openapi").is_none()
    }

    /// Returns what a reference points to. Only this tree is looked in: other files have been joined to it by now.
    pub(super) fn target(self, reference: &str) -> Result<&'a Value, String> {
        let pointer_of = |reference: &str| match reference.strip_prefix('#') {
            Some(pointer) => Ok(percent_decode_str(pointer).decode_utf8_lossy().into_owned()),
            None => Err(format!("{} is outside the document, and was not read", quoted(reference))),
        };
        let mut pointer = pointer_of(reference)?;
        for _ in 0..MAX_HOPS {
            let (value, rest) = Self::descend(self.0, &pointer);
            if rest.is_empty() {
                return Ok(value);
            }
            // A whole section, such as `components.schemas`, may be a reference.
            let Some(section) = value.get("$ref").and_then(Value::as_str) else { break };
            pointer = pointer_of(section)? + rest;
        }
        Err(format!("{} points to nothing", quoted(reference)))
    }

    /// Follows a JSON pointer as far as it leads, and returns the value there with the rest of the pointer.
    pub(super) fn descend<'p>(mut value: &'a Value, mut pointer: &'p str) -> (&'a Value, &'p str) {
        while let Some(steps) = pointer.strip_prefix('/') {
            let (step, rest) = pointer.split_at(1 + steps.find('/').unwrap_or(steps.len()));
            let Some(inner) = value.pointer(step) else { break };
            (value, pointer) = (inner, rest);
        }
        (value, pointer)
    }

    pub(super) fn resolve(self, mut value: &'a Value) -> Result<&'a Value, String> {
        for _ in 0..MAX_HOPS {
            match value.get("$ref").and_then(Value::as_str) {
                Some(reference) => value = self.target(reference)?,
                None => return Ok(value),
            }
        }
        Err("its references go round in a circle".into())
    }

    fn operations(self, oddities: &mut Vec<Oddity>) -> Vec<Operation<'a>> {
        let mut operations = Vec::new();
        let mut found = |place: &str, value: &'a Value| {
            let resolved = self.resolve(value);
            resolved
                .map_err(|problem| oddities.push(Oddity { place: one_line(place, 200), problem, skipped: true }))
                .ok()
        };
        let paths = self.0.get("paths").and_then(|paths| found("paths", paths));
        for (path, item) in paths.into_iter().flat_map(|paths| entries(paths, "")) {
            let item = if path.starts_with("x-") { None } else { found(path, item) };
            let Some(item) = item else { continue };
            for (name, source) in entries(item, "") {
                if let Some(method) = METHODS.into_iter().find(|method| name.eq_ignore_ascii_case(method))
                    && let Some(source) = found(&format!("{} {path}", method.to_uppercase()), source)
                {
                    operations.push(Operation { document: self, method, path, item, source });
                }
            }
        }
        // The order of a map depends on the host's features of serde_json.
        operations.sort_by_key(|operation| (operation.path, operation.method));
        operations
    }
}

/// The entries of the map in `field`, or of `value` itself if that is empty.
pub(super) fn entries<'a>(value: &'a Value, field: &str) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    if field.is_empty() { Some(value) } else { value.get(field) }.and_then(Value::as_object).into_iter().flatten()
}

pub(super) fn items<'a>(value: &'a Value, field: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    value.get(field).and_then(Value::as_array).into_iter().flatten()
}

pub(crate) fn text<'a>(value: &'a Value, field: &str) -> &'a str {
    value.get(field).and_then(Value::as_str).unwrap_or_default().trim()
}

/// Some documents quote their booleans.
pub(crate) fn flag(value: &Value, field: &str) -> Option<bool> {
    value.get(field).and_then(|flag| flag.as_bool().or_else(|| flag.as_str()?.parse().ok()))
}
