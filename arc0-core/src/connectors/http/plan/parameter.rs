//! One argument of an action, and its place in the request.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    encode::{self, scalar},
    read_first::ListEdit,
    style::Style,
    text_form::TextForm,
};
use crate::{
    base::{error::Result, keyword::keyword_enum, text::path_segment},
    provider::ProviderError,
};

keyword_enum! {
    /// Where in a request an argument goes.
    pub(crate) enum Location {
        Path = "path",
        Query = "query",
        Header = "header",
        Cookie = "cookie",
        /// A field of a body that is put together from several arguments.
        Body = "body",
        /// A part of the email that is put in such a body.
        Email = "email",
        /// It is not sent, and says what to make of the reply.
        Result = "result",
    }
}

/// An argument as the API takes it. An OpenAPI operation's are stored in this form.
#[derive(Serialize, Deserialize)]
pub(crate) struct Parameter {
    /// What the agent calls it.
    pub(crate) argument: String,
    /// What the API calls it. In a body, `/a/b` nests it.
    pub(crate) name: String,
    pub(crate) location: Location,
    pub(crate) style: Style,
    /// Whether a path value may span segments.
    pub(crate) slashes: bool,
    /// Sent if the agent gives nothing.
    pub(crate) fallback: Option<Value>,
    #[serde(skip)]
    pub(crate) list: ListForm,
    #[serde(skip)]
    pub(crate) extras: Extras,
}

/// What else an app file can say about how an argument is sent.
#[derive(Default, PartialEq, Serialize)]
pub(crate) struct Extras {
    pub(crate) text: TextForm,
    /// Constants that are sent only along with the argument.
    pub(crate) beside: Map<String, Value>,
}

/// How an app file sends an argument that is a list.
#[derive(Default)]
pub(crate) struct ListForm {
    /// As one value, with this between its items.
    pub(crate) join: Option<String>,
    /// With each item as an object that has this one field, which `/a/b` nests.
    pub(crate) item: Option<String>,
    /// As an edit of the list that the resource has.
    pub(crate) edit: Option<ListEdit>,
    /// Makes `edit` take items that differ only in letter case for the same.
    pub(crate) ignore_case: bool,
}

impl Parameter {
    /// Returns what the agent gave, or else the default, with the meaning that the API will find in it.
    pub(crate) fn prepare(&self, mut given: Option<Value>) -> Result<Option<Value>, ProviderError> {
        // In an app file, null is a value that clears a field. To an OpenAPI parameter it means that there is none.
        given.take_if(|value| value.is_null() && self.style != Style::BRACKETS);
        let value = given.or_else(|| self.fallback.clone());
        if let (Some(Value::Array(items)), Some(separator)) = (&value, &self.list.join)
            && !separator.is_empty()
            && items.iter().any(|item| scalar(item).contains(separator.as_str()))
        {
            // The API would read it as two items, while a rule on the list saw one.
            return Err(ProviderError::InvalidArguments(format!(
                "an item of `{}` holds {separator:?}, which separates the items. Give each as an item of its own",
                self.argument
            )));
        }
        if let Some(fault) = value.as_ref().and_then(|value| self.extras.text.fault_in(value)) {
            return Err(ProviderError::InvalidArguments(format!("`{}`: {fault}", self.argument)));
        }
        Ok(match value {
            Some(Value::String(path)) if self.slashes && self.location == Location::Path => {
                Some(path.trim_matches('/').into())
            }
            value => value,
        })
    }

    /// Returns each name or JSON pointer that this parameter writes to: `as`, `item` and the keys of `beside` in an app file.
    pub(crate) fn places(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.list.item).chain(self.extras.beside.keys())
    }

    /// Returns those of the constants beside it that go in `location`. A pointer is in the body, and a plain name is where the
    /// argument is, or in the query if that is the path.
    pub(crate) fn constants_in(&self, location: Location) -> impl Iterator<Item = (&String, &Value)> {
        let own = if self.location == Location::Path { Location::Query } else { self.location };
        let location_of = move |name: &str| if name.starts_with('/') { Location::Body } else { own };
        self.extras.beside.iter().filter(move |(name, _)| location_of(name) == location)
    }

    /// Returns a prepared value as the part of the path that `placeholder` stands for.
    pub(crate) fn in_path(&self, placeholder: &str, value: &Value) -> Result<String, ProviderError> {
        if self.slashes {
            // An empty default says that the path may end here, as it does for a repository's root.
            if value == "" && self.fallback.as_ref() == Some(value) {
                return Ok(String::new());
            }
            return encode::in_path(placeholder, &scalar(value), true);
        }
        // An empty segment would make this another operation.
        let segment = self.style.joined(placeholder, value, path_segment);
        encode::in_path(placeholder, &segment, false).map(|_| segment)
    }
}

impl ListForm {
    /// Returns a prepared value in the shape that the API takes.
    pub(crate) fn to_send(&self, value: Value) -> Value {
        match (value, &self.join, &self.item) {
            (Value::Array(items), Some(separator), _) => {
                items.iter().map(scalar).collect::<Vec<_>>().join(separator).into()
            }
            (Value::Array(items), _, Some(field)) => {
                let wrap = |item| {
                    let mut wrapped = Value::Null;
                    encode::put(&mut wrapped, field, item);
                    wrapped
                };
                items.into_iter().map(wrap).collect()
            }
            (value, ..) => value,
        }
    }

    /// Returns what tells an item of the API's list from the others.
    pub(crate) fn identity(&self, item: &Value) -> String {
        let inside = |field: &String| if field.starts_with('/') { item.pointer(field) } else { item.get(field) };
        let identity = scalar(self.item.as_ref().and_then(inside).unwrap_or(item));
        if self.ignore_case { identity.to_lowercase() } else { identity.into_owned() }
    }
}
