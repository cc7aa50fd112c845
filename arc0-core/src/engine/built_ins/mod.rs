//! What arc0's own tools do.

mod manage;
mod search;

use std::sync::Arc;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    Engine,
    gate::{Admitted, Trail},
};
use crate::{
    catalog::{Entry, built_in, guide::GUIDE},
    types::{
        action::Arguments,
        error::{Error, Result},
        output::Output,
    },
};

const HELP_EXCERPTS: usize = 3;

#[derive(Deserialize)]
struct Question {
    query: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Held {
    approval_id: String,
}

impl Engine {
    pub(super) async fn run_built_in(
        self: &Arc<Self>,
        admitted: &Admitted,
        entry: &Entry,
        arguments: Arguments,
        trail: &mut Trail<'_>,
    ) -> Result<Output> {
        match entry.name.as_str() {
            built_in::SEARCH_ACTIONS => self.search_actions(admitted, parse(arguments)?).await,
            built_in::MANAGE_CONNECTIONS => self.manage_connections(admitted, parse(arguments)?, trail).await,
            built_in::CHECK_APPROVAL => self.check_approval(admitted, &parse::<Held>(arguments)?.approval_id).await,
            _ => Ok(self.help(&parse(arguments)?)),
        }
    }

    fn help(&self, question: &Question) -> Output {
        let mut sections: Vec<_> = GUIDE.search(&question.query).take(HELP_EXCERPTS).collect();
        if sections.is_empty() {
            sections.extend(GUIDE.sections.first());
        }
        let url = self.public_url.route("/help");
        let excerpts = sections.iter().map(|section| json!({ "title": section.title, "text": section.text, "url": format!("{url}#{}", section.anchor) }));
        self.list_result("excerpts", excerpts, None)
    }

    /// `{name: [...]}` with as many whole items as fit a result.
    fn list_result(&self, name: &str, items: impl IntoIterator<Item = Value>, note: Option<&str>) -> Output {
        let mut bytes = 0;
        let mut kept = Vec::new();
        let mut cut = false;
        for item in items {
            bytes += item.to_string().len() + 1;
            cut = bytes > self.limits.result_bytes && !kept.is_empty();
            if cut {
                break;
            }
            kept.push(item);
        }
        let mut result = Arguments::from_iter([(name.to_owned(), kept.into())]);
        let note = if cut {
            Some("This list was cut to fit the limit on a result's size. Narrow the request to see the rest.")
        } else {
            note
        };
        result.extend(note.map(|note| ("note".to_owned(), note.into())));
        Output { cut, ..Output::from_structured(result.into()) }
    }
}

fn parse<T: DeserializeOwned>(arguments: Arguments) -> Result<T> {
    serde_json::from_value(arguments.into()).map_err(|error| Error::invalid(format!("Invalid arguments: {error}.")))
}
