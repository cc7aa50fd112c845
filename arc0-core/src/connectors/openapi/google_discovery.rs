//! Converts a Google Discovery document to OpenAPI 3, so that one importer serves both.

use serde_json::{Map, Value, json};

use super::document::{entries, flag, items, text};
use crate::{
    base::error::{Error, ErrorCode, Result},
    model::catalog::outline::MAX_ACTIONS,
};

const AUTHORIZATION_URL: &str = "https://accounts.google.com/o/oauth2/v2/auth?access_type=offline&prompt=consent";
const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";
const SCHEME: &str = "oauth2";
/// The parameters of all methods that an agent has a use for. The others are credentials, or change the reply's format.
const COMMON_PARAMETERS: [&str; 1] = ["fields"];
/// A method's name and address repeat text from above it, so that text must be short.
const MAX_SHARED_TEXT_BYTES: usize = 1_000;

/// Returns a Discovery document as OpenAPI 3, and any other document as it is.
///
/// `has_own_base_url` says that the host replaces the document's servers. Uploads that are not below the API's own
/// address are then left out, because there is no telling where they go.
pub(super) fn to_openapi(mut root: Value, has_own_base_url: bool) -> Result<Value> {
    match text(&root, "kind") {
        _ if root.get("openapi").or(root.get("swagger")).is_some() => return Ok(root),
        "discovery#directoryList" => {
            return Err(Error::invalid("This is Google's list of APIs. Give the `discoveryRestUrl` of one of them."));
        }
        "discovery#restDescription" => {}
        _ if root.get("discoveryVersion").is_some() => {}
        _ => return Ok(root),
    }
    let mut schemas = root.get_mut("schemas").map(Value::take).unwrap_or_default();
    schemas.as_object_mut().into_iter().flat_map(Map::values_mut).for_each(convert_schema);

    let mut api = Api::new(&root, has_own_base_url)?;
    api.add_resource("", &root)?;
    if api.operations == 0 {
        return Err(Error::invalid("The Discovery document describes no methods."));
    }
    let scopes = root.pointer("/auth/oauth2").into_iter().flat_map(|oauth| entries(oauth, "scopes"));
    let scopes: Map<String, Value> =
        scopes.map(|(scope, about)| (scope.clone(), text(about, "description").into())).collect();
    let flow = json!({ "authorizationUrl": AUTHORIZATION_URL, "tokenUrl": TOKEN_URL, "scopes": scopes });
    let common = api.common_parameters().map(|(name, source)| (name.to_owned(), parameter(name, source))).collect();
    // `json!` would copy the large parts.
    let components = Value::from_iter([
        ("schemas", schemas),
        ("parameters", Value::Object(common)),
        ("securitySchemes", json!({ SCHEME: { "type": "oauth2", "flows": { "authorizationCode": flow } } })),
    ]);
    Ok(Value::from_iter([
        ("openapi", json!("3.0.3")),
        ("info", json!({ "title": text(&root, "title"), "description": text(&root, "description") })),
        ("servers", json!([{ "url": format!("{}{}", api.root_url, api.service_path) }])),
        ("paths", api.paths.into()),
        ("components", components),
    ]))
}

struct Api<'a> {
    source: &'a Value,
    /// It has no slash at its end.
    root_url: &'a str,
    /// It is empty, or starts with a slash and has none at its end.
    service_path: String,
    has_own_base_url: bool,
    paths: Map<String, Value>,
    operations: usize,
}

impl<'a> Api<'a> {
    fn new(source: &'a Value, has_own_base_url: bool) -> Result<Self> {
        let (root_url, service_path) = match text(source, "rootUrl") {
            "" => (text(source, "baseUrl"), ""),
            root_url => (root_url, text(source, "servicePath").trim_matches('/')),
        };
        check_length(root_url)?;
        check_length(service_path)?;
        Ok(Self {
            source,
            root_url: root_url.trim_end_matches('/'),
            service_path: if service_path.is_empty() { String::new() } else { format!("/{service_path}") },
            has_own_base_url,
            paths: Map::new(),
            operations: 0,
        })
    }

    fn common_parameters(&self) -> impl Iterator<Item = (&'static str, &'a Value)> + use<'a> {
        let source = self.source;
        COMMON_PARAMETERS.into_iter().filter_map(move |name| Some((name, source.get("parameters")?.get(name)?)))
    }

    /// Adds the methods of a resource and of those in it. Each is named after its resources, as in `users_messages_list`.
    fn add_resource(&mut self, prefix: &str, resource: &Value) -> Result<()> {
        check_length(prefix)?;
        for (name, method) in entries(resource, "methods") {
            let name = format!("{prefix}{name}");
            let mut operation = self.operation(&name, method);
            if let Some(request) = request_schema(method) {
                let content = json!({ "application/json": { "schema": request } });
                operation.insert("requestBody".into(), json!({ "content": content }));
            }
            self.add(&format!("/{}", text(method, "path").trim_start_matches('/')), &name, method, operation)?;
            self.add_upload(&format!("{name}_media"), method)?;
        }
        entries(resource, "resources")
            .try_for_each(|(name, inner)| self.add_resource(&format!("{prefix}{name}_"), inner))
    }

    /// Adds the form of a method that takes a file, which has an address of its own.
    fn add_upload(&mut self, name: &str, method: &Value) -> Result<()> {
        let Some(upload) = method.get("mediaUpload") else { return Ok(()) };
        let Some(protocol) = upload.pointer("/protocols/simple") else { return Ok(()) };
        let whole_path = format!("/{}", text(protocol, "path").trim_start_matches('/'));
        let mut operation = self.operation(name, method);
        operation.insert("summary".into(), "Uploads a file.".into());

        let mut path = whole_path.as_str();
        if !self.service_path.is_empty() {
            if self.has_own_base_url {
                return Ok(());
            }
            let usual_start = format!("/upload{}", self.service_path);
            let rest = whole_path.strip_prefix(&usual_start).filter(|rest| rest.starts_with('/'));
            let start = if rest.is_some() { usual_start.as_str() } else { "" };
            path = rest.unwrap_or(path);
            operation.insert("servers".into(), json!([{ "url": format!("{}{start}", self.root_url) }]));
        }

        let file = json!({ "type": "string", "format": "binary" });
        let (upload_type, content) = match request_schema(method).filter(|_| flag(protocol, "multipart") != Some(false))
        {
            Some(metadata) => {
                let parts = json!({ "metadata": metadata, "media": file });
                let schema = json!({ "type": "object", "properties": parts, "required": ["metadata", "media"] });
                ("multipart", json!({ "multipart/related": { "schema": schema } }))
            }
            None => {
                let accepted: Vec<&str> = items(upload, "accept").filter_map(Value::as_str).collect();
                // With no media type stated, the file's own is sent.
                let media_type = match accepted.as_slice() {
                    [only] if !only.contains('*') => *only,
                    _ => "",
                };
                ("media", json!({ media_type: { "schema": file } }))
            }
        };
        operation.insert("requestBody".into(), json!({ "required": true, "content": content }));
        self.add(&format!("{path}?uploadType={upload_type}"), name, method, operation)
    }

    /// Returns what both forms of a method have.
    fn operation(&self, name: &str, method: &Value) -> Map<String, Value> {
        let mut parameters: Vec<Value> =
            entries(method, "parameters").map(|(name, own)| parameter(name, own)).collect();
        // The order of a map depends on the host's features of serde_json.
        parameters.sort_by(|a, b| text(a, "name").cmp(text(b, "name")));
        let common =
            self.common_parameters().map(|(name, _)| json!({ "$ref": format!("#/components/parameters/{name}") }));
        parameters.extend(common);
        if flag(method, "supportsMediaDownload") == Some(true) {
            let description = "Give `media` to download the content, in place of the JSON that describes it.";
            let schema = json!({ "type": "string", "enum": ["json", "media"] });
            parameters.push(json!({ "name": "alt", "in": "query", "description": description, "schema": schema }));
        }
        if let Some(version) = method.get("apiVersion") {
            let schema = json!({ "type": "string", "enum": [version] });
            parameters.push(json!({ "name": "X-Goog-Api-Version", "in": "header", "schema": schema }));
        }
        // Any one of a method's scopes is enough.
        let security = items(method, "scopes").map(|scope| json!({ SCHEME: [scope] }));
        Map::from_iter([
            ("operationId".into(), name.into()),
            ("description".into(), text(method, "description").into()),
            ("deprecated".into(), (flag(method, "deprecated") == Some(true)).into()),
            ("parameters".into(), parameters.into()),
            ("security".into(), security.collect()),
        ])
    }

    fn add(&mut self, path: &str, name: &str, method: &Value, operation: Map<String, Value>) -> Result<()> {
        self.operations += 1;
        if self.operations > MAX_ACTIONS {
            return Err(Error::new(ErrorCode::LimitExceeded, "The document has more than 20,000 operations."));
        }
        let verb = text(method, "httpMethod").to_lowercase();
        // Many methods share a path such as `v1/{+name}`, and differ only in the pattern of its value.
        let may_be_shared = path.contains("{+") || self.paths.get(path).is_some_and(|item| item.get(&verb).is_some());
        let key = if may_be_shared { format!("{path}#{name}") } else { path.to_owned() };
        if let Value::Object(item) = self.paths.entry(key).or_insert_with(|| Map::new().into()) {
            item.insert(verb, operation.into());
        }
        Ok(())
    }
}

fn check_length(text: &str) -> Result<()> {
    if text.len() > MAX_SHARED_TEXT_BYTES {
        let message = "The Discovery document's address, or the name of a resource, is longer than 1,000 bytes.";
        return Err(Error::new(ErrorCode::LimitExceeded, message));
    }
    Ok(())
}

fn request_schema(method: &Value) -> Option<Value> {
    let mut schema = method.get("request")?.clone();
    convert_schema(&mut schema);
    Some(schema)
}

/// Converts a parameter, which in a Discovery document is its own schema.
fn parameter(name: &str, source: &Value) -> Value {
    let is_of_the_value = |keyword: &str| {
        matches!(keyword, "$ref" | "default" | "enum" | "format" | "maximum" | "minimum" | "pattern" | "type")
    };
    let keywords = entries(source, "").filter(|(keyword, _)| is_of_the_value(keyword));
    let mut schema: Value = keywords.map(|(keyword, value)| (keyword.clone(), value.clone())).collect();
    convert_schema(&mut schema);
    if flag(source, "repeated") == Some(true) {
        schema = Value::from_iter([("type", "array".into()), ("items", schema)]);
    }
    Value::from_iter([
        ("name", name.into()),
        ("in", text(source, "location").into()),
        ("required", (flag(source, "required") == Some(true)).into()),
        ("description", text(source, "description").into()),
        ("schema", schema),
    ])
}

/// Rewrites what differs from OpenAPI: a reference is a bare name, `any` is a type, and every default is quoted.
fn convert_schema(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    if let Some(Value::String(name)) = keywords.get_mut("$ref") {
        *name = format!("#/components/schemas/{}", name.replace('~', "~0").replace('/', "~1").replace('%', "%25"));
    }
    match keywords.get("type").and_then(Value::as_str) {
        Some("any") => _ = keywords.remove("type"),
        Some("boolean" | "integer" | "number") => {
            let unquoted = keywords.get("default").and_then(Value::as_str).and_then(|text| text.parse::<Value>().ok());
            keywords.extend(unquoted.map(|default| ("default".to_owned(), default)));
        }
        _ => {}
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(properties)) => properties.values_mut().for_each(convert_schema),
            ("items" | "additionalProperties", inner) => convert_schema(inner),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::connectors::openapi::document::Document;

    #[test]
    fn each_scope_is_a_requirement_of_its_own() {
        let method = json!({ "path": "a", "httpMethod": "GET", "scopes": ["all", "read"] });
        let auth = json!({ "oauth2": { "scopes": { "all": { "description": "Everything" }, "read": {} } } });
        let source = json!({ "discoveryVersion": "v1", "auth": auth, "methods": { "get": method } });
        let converted = to_openapi(source, false).unwrap();
        assert_eq!(converted["paths"]["/a"]["get"]["security"], json!([{ "oauth2": ["all"] }, { "oauth2": ["read"] }]));
        let flow = json!({
            "authorizationUrl": "https://accounts.google.com/o/oauth2/v2/auth?access_type=offline&prompt=consent",
            "tokenUrl": "https://oauth2.googleapis.com/token",
            "scopes": { "all": "Everything", "read": "" },
        });
        assert_eq!(
            converted["components"]["securitySchemes"],
            json!({ "oauth2": { "type": "oauth2", "flows": { "authorizationCode": flow } } })
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_schema_of_any_name_is_found(name in "[a~/%01#. é]{1,8}") {
            let method = json!({ "path": "a", "httpMethod": "POST", "request": { "$ref": name } });
            let schemas = json!({ name: { "type": "object" } });
            let source = json!({ "discoveryVersion": "v1", "schemas": schemas, "methods": { "make": method } });
            let converted = to_openapi(source, false).unwrap();
            let schema = &converted["paths"]["/a"]["post"]["requestBody"]["content"]["application/json"]["schema"];
            prop_assert_eq!(Document(&converted).resolve(schema), Ok(&json!({ "type": "object" })));
        }
    }
}
