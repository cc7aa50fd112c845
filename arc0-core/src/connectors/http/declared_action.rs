//! An action that an app file declares.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    argument::{Argument, ArgumentPlace},
    plan::{
        BodySource, RequestPlan,
        condition::{ConditionEntry, DestructiveCondition},
        merge::WHOLE_BODY,
        parameter::{Location, Parameter},
        payload::BodyEncoding,
        read_first::ReadFirst,
        upload_first::UploadFirst,
    },
    shape::{Details, ReadAs, Shape},
};
use crate::{
    base::{
        error::{Error, Result},
        http::Verb,
        json::paths::check_depth,
        template::Template,
        text::quoted,
    },
    model::{
        action::{Action, ActionLimit, Compiled, Effect},
        app::App,
        catalog::naming,
        summary::SummaryEntry,
    },
};

/// An `[[actions]]` table.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ActionTable {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) summary: Option<SummaryEntry>,
    pub(super) method: Verb,
    pub(super) path: String,
    /// One of the file's `[servers]`, in place of its `base_url`.
    pub(super) server: Option<String>,
    pub(super) effect: Option<Effect>,
    #[serde(default)]
    pub(super) destructive_if: Vec<ConditionEntry>,
    pub(super) read_first: Option<ReadFirst>,
    #[serde(default)]
    pub(super) scopes: Vec<String>,
    /// Shared arguments that it takes, besides those in its path.
    #[serde(default)]
    pub(super) with: Vec<String>,
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, Argument>")]
    pub(super) arguments: IndexMap<String, Argument>,
    #[serde(default)]
    pub(super) query: Map<String, Value>,
    pub(super) body: Option<Map<String, Value>>,
    pub(super) body_type: Option<BodyEncoding>,
    #[serde(default)]
    pub(super) headers: BTreeMap<String, String>,
    /// Where in the body the message goes that the `email` arguments make.
    pub(super) email_as: Option<String>,
    pub(super) read_as: Option<ReadAs>,
    pub(super) result: Option<Vec<String>>,
    /// Where the JSON reply holds a file in base64.
    pub(super) file_at: Option<String>,
    /// Where the JSON reply has the link to a file.
    pub(super) download_at: Option<String>,
    pub(super) details: Option<Details>,
    pub(super) upload_first: Option<UploadFirst>,
    /// The service from which the message is read that the email answers or forwards.
    pub(super) write_as: Option<ReadAs>,
    pub(super) limit: Option<ActionLimit>,
}

impl ActionTable {
    /// A table that has only what is required.
    pub(super) fn new(name: String, description: String, method: Verb, path: String) -> Self {
        Self {
            name,
            description,
            method,
            path,
            summary: None,
            server: None,
            effect: None,
            destructive_if: Vec::new(),
            read_first: None,
            scopes: Vec::new(),
            with: Vec::new(),
            arguments: IndexMap::new(),
            query: Map::new(),
            body: None,
            body_type: None,
            headers: BTreeMap::new(),
            email_as: None,
            read_as: None,
            result: None,
            file_at: None,
            download_at: None,
            details: None,
            upload_first: None,
            write_as: None,
            limit: None,
        }
    }

    /// Returns its method and path, unless it is sent to another server than the base URL.
    pub(super) fn route(&self) -> Option<(Verb, String)> {
        self.server.is_none().then(|| (self.method, self.path.trim().to_owned()))
    }

    /// Checks the table, and returns its action with the request plan compiled.
    pub(super) fn compile(self, shared: &IndexMap<String, Argument>, app: &App) -> Result<Action> {
        let name = self.name.trim();
        if !naming::is_action_name(name) {
            return Err(Error::invalid(
                "its name must be up to 128 letters, digits, `-` and single `_`, and can't start with `_`",
            ));
        }
        let (verb, path) = (self.method, Template::parse(self.path.trim())?);
        if self.path.contains(['?', '#']) {
            return Err(Error::invalid("its path holds `?` or `#`. Put parameters in `query` or `arguments`"));
        }
        let mut declared = self.arguments;
        let from_path = path.names().filter(|name| app.field_named(name).is_err());
        for name in from_path.chain(self.with.iter().map(|name| name.trim())) {
            if !declared.contains_key(name) {
                let missing =
                    || Error::invalid(format!("{} is not an argument, a shared argument or a field", quoted(name)));
                declared.insert(name.to_owned(), shared.get(name).ok_or_else(missing)?.clone());
            }
        }
        let arguments = declared.into_iter().map(|(name, argument)| {
            let place = place(&name, &argument, verb, &path)?;
            if let Some(fault) = argument.fault(&name, place) {
                return Err(Error::invalid(format!("argument {} {fault}", quoted(&name))));
            }
            Ok((name, (place, argument)))
        });
        let arguments: IndexMap<_, _> = arguments.collect::<Result<_>>()?;

        let effect = self.effect.unwrap_or(match verb {
            Verb::Get | Verb::Head => Effect::Read,
            Verb::Post | Verb::Put | Verb::Patch => Effect::Write,
            Verb::Delete => Effect::Destructive,
        });
        let conditions = self
            .destructive_if
            .into_iter()
            .map(|entry| DestructiveCondition::new(entry, |name| arguments.contains_key(name)));
        let destructive_if: Vec<_> =
            conditions.collect::<Result<_>>().map_err(|error| error.in_config("`destructive_if`"))?;
        let input_schema = input_schema(&arguments)?;
        let action = Action {
            summary: self.summary.map(|entry| entry.compile(&input_schema)).transpose()?.unwrap_or_default(),
            strongest_effect: (!destructive_if.is_empty()).then_some(Effect::Destructive),
            input_schema,
            scopes: self.scopes.iter().map(|scope| scope.trim().to_owned()).collect(),
            limit: self.limit,
            operation: Some(format!("{verb} {}", self.path.trim())),
            ..Action::new(name, effect, self.description.split_whitespace().collect::<Vec<_>>().join(" "))
        };
        if self.email_as.is_some() != arguments.values().any(|(place, _)| *place == ArgumentPlace::Email) {
            return Err(Error::invalid("`email_as` and arguments with `in = \"email\"` go together"));
        }
        let encoding = self.body_type.unwrap_or(BodyEncoding::Json);
        check_edits(&arguments, self.read_first.is_some(), encoding)?;
        let files = file_fields(&arguments, encoding, self.upload_first.as_ref())?;
        let shape = Shape {
            details: self.details,
            file_at: self.file_at,
            download_at: self.download_at,
            ..Shape::new(self.read_as, self.result)
        };
        check_shape(&shape, effect)?;
        if self.write_as.is_some() && self.email_as.is_none() {
            return Err(Error::invalid("`write_as` needs `email_as`"));
        }
        let parameters: Vec<_> =
            arguments.iter().map(|(name, (place, argument))| argument.parameter(name, *place)).collect();
        check_parameters(&parameters, &self.headers, &shape)?;
        parameters
            .iter()
            .flat_map(Parameter::places)
            .chain(&self.email_as)
            .filter(|place| place.starts_with('/'))
            .try_for_each(|place| check_depth(place, '/'))?;
        let has_body = self.body.is_some()
            || parameters.iter().any(|own| own.constants_in(Location::Body).next().is_some())
            || arguments.values().any(|(place, _)| matches!(place, ArgumentPlace::Body | ArgumentPlace::Email));
        let assembled = BodySource::Fields { fixed: self.body, encoding, files, email_as: self.email_as };
        let plan = RequestPlan {
            server: self.server.map_or(Ok(0), |name| app.server_named(name.trim()))?,
            parameters,
            query: self.query,
            headers: self.headers,
            body: if has_body { assembled } else { BodySource::None },
            destructive_if,
            read_first: self.read_first,
            upload_first: self.upload_first,
            reads_original: self.write_as.is_some(),
            shape,
            ..RequestPlan::new(verb.method(), path)
        };
        Ok(Action { request_digest: Some(plan.digest()), plan: Compiled::of(plan), ..action })
    }
}

fn check_shape(shape: &Shape, effect: Effect) -> Result<()> {
    let is_json = shape.selection.is_some() || shape.reading.is_some() || shape.details.is_some();
    let results = [shape.file_at.is_some(), shape.download_at.is_some(), is_json];
    if results.into_iter().filter(|is_given| *is_given).count() > 1 {
        return Err(Error::invalid(
            "with `file_at` or `download_at` the result is that file, so nothing else can shape it",
        ));
    }
    // A later request that failed would make a write that was made look as if it had failed.
    if effect != Effect::Read && (shape.details.is_some() || shape.download_at.is_some()) {
        return Err(Error::invalid("`details` and `download_at` are only for actions that read"));
    }
    Ok(())
}

fn check_parameters(parameters: &[Parameter], headers: &BTreeMap<String, String>, shape: &Shape) -> Result<()> {
    for Parameter { argument, name, location, .. } in parameters {
        let fault = match location {
            Location::Header if headers.keys().any(|constant| constant.trim().eq_ignore_ascii_case(name)) => {
                "would replace one of the action's `headers`. Give it a `default` instead"
            }
            Location::Result => match name.as_str() {
                "name" | "type" if shape.file_at.is_some() => continue,
                "find" if shape.selection.is_some() => continue,
                _ => "is in the result, so it must be `name` or `type` with `file_at`, or `find` with `result`",
            },
            _ => continue,
        };
        return Err(Error::invalid(format!("argument {} {fault}", quoted(argument))));
    }
    if parameters.iter().filter(|own| own.name == WHOLE_BODY).count() > 1 {
        return Err(Error::invalid("only one argument can have `as = \"/\"`"));
    }
    Ok(())
}

fn check_edits(
    arguments: &IndexMap<String, (ArgumentPlace, Argument)>,
    reads_first: bool,
    encoding: BodyEncoding,
) -> Result<()> {
    let edits: Vec<_> = arguments.iter().filter(|(_, (_, argument))| argument.edit.is_some()).collect();
    if reads_first == edits.is_empty() {
        return Err(Error::invalid("`read_first` and arguments with `edit` go together"));
    }
    for (name, (place, argument)) in edits {
        if *place != ArgumentPlace::Body || encoding != BodyEncoding::Json || !argument.is_list() {
            return Err(Error::invalid(format!(
                "argument {} has `edit`, so it must be a list in a JSON body",
                quoted(name)
            )));
        }
    }
    Ok(())
}

/// Returns the body's fields that are files, if they fit its type.
fn file_fields(
    arguments: &IndexMap<String, (ArgumentPlace, Argument)>,
    encoding: BodyEncoding,
    upload: Option<&UploadFirst>,
) -> Result<Vec<String>> {
    let uploaded = upload.map(|upload| &upload.argument);
    if uploaded.is_some_and(|name| arguments.get(name).is_none_or(|(_, own)| !own.takes_files() || own.is_list())) {
        return Err(Error::invalid("the `argument` of `upload_first` must be one of type `file`"));
    }
    let mut files = Vec::new();
    for (name, (place, argument)) in arguments.iter().filter(|(_, (_, argument))| argument.takes_files()) {
        match (place, encoding) {
            _ if uploaded == Some(name) => {}
            (ArgumentPlace::Email, _) => {}
            (ArgumentPlace::Body, BodyEncoding::Json | BodyEncoding::Form) if argument.encode.is_some() => {}
            (ArgumentPlace::Body, BodyEncoding::Multipart | BodyEncoding::Raw | BodyEncoding::Related) => {
                files.push(argument.sent_as.clone().unwrap_or(name.clone()));
            }
            _ => {
                return Err(Error::invalid(format!(
                    "argument {} is a file, so it must be in an email, or in a body whose `body_type` is `multipart`, \
                     `related` or `raw`. For a file in base64, add `encode = \"base64\"`",
                    quoted(name)
                )));
            }
        }
    }
    let in_body = arguments.values().filter(|(place, _)| *place == ArgumentPlace::Body).count();
    if encoding == BodyEncoding::Raw && (files.len(), in_body) != (1, 1) {
        return Err(Error::invalid("a `raw` body is one argument of type `file`. Give the others `in = \"query\"`"));
    }
    if encoding == BodyEncoding::Related && files.len() != 1 {
        return Err(Error::invalid("a `related` body has one argument of type `file`"));
    }
    Ok(files)
}

fn place(name: &str, argument: &Argument, verb: Verb, path: &Template) -> Result<ArgumentPlace> {
    let fault = match (path.names().any(|own| own == name), argument.place) {
        (true, None | Some(ArgumentPlace::Path)) => return Ok(ArgumentPlace::Path),
        (true, Some(_)) => "is in the path, so it can't go elsewhere",
        (false, Some(ArgumentPlace::Path)) => "is not in the path",
        (false, Some(ArgumentPlace::Body)) if matches!(verb, Verb::Get | Verb::Head) => {
            "can't go in the body of a GET or HEAD"
        }
        (false, Some(place)) => return Ok(place),
        (false, None) => return Ok(if verb.takes_a_body() { ArgumentPlace::Body } else { ArgumentPlace::Query }),
    };
    Err(Error::invalid(format!("argument {} {fault}", quoted(name))))
}

fn input_schema(arguments: &IndexMap<String, (ArgumentPlace, Argument)>) -> Result<Value> {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for (name, (place, argument)) in arguments {
        let schema = argument.schema().map_err(|error| error.in_config(format_args!("argument {}", quoted(name))))?;
        properties.insert(name.clone(), schema);
        if (argument.required || *place == ArgumentPlace::Path) && argument.default_value().is_none() {
            required.push(name);
        }
    }
    Ok(json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false }))
}
