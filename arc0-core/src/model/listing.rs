//! A list of actions that is too large for a record, and is stored apart under its hash.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::action::{Action, Definitions};
use crate::base::{text, token::Digest};

/// Escaped as a JSON string, a chunk may double and must still fit a record.
const CHUNK_BYTES: usize = 480 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Listing {
    pub(crate) digest: Digest,
    pub(crate) chunks: usize,
    /// The list itself, until it has been stored.
    #[serde(skip)]
    pub(crate) text: Option<Arc<str>>,
}

#[derive(Serialize, Deserialize)]
struct Contents<D> {
    actions: Vec<Action>,
    definitions: Option<D>,
}

impl Listing {
    pub(crate) fn of(actions: Vec<Action>) -> serde_json::Result<Self> {
        let definitions = actions.first().and_then(|action| action.definitions.clone());
        serde_json::to_string(&Contents { actions, definitions: definitions.as_deref() }).map(Self::of_text)
    }

    /// Makes the listing of an app whose actions are in a format of their own, such as an app file.
    pub(crate) fn of_text(text: String) -> Self {
        Self { digest: Digest::of(&[&text]), chunks: chunks(&text).count(), text: Some(text.into()) }
    }

    pub(crate) fn actions(text: &str) -> serde_json::Result<Vec<Action>> {
        let Contents::<Map<String, Value>> { actions, definitions } = serde_json::from_str(text)?;
        let definitions = definitions.map(Definitions::from);
        Ok(actions.into_iter().map(|action| Action { definitions: definitions.clone(), ..action }).collect())
    }
}

impl PartialEq for Listing {
    fn eq(&self, other: &Self) -> bool {
        self.digest == other.digest
    }
}

pub(crate) fn chunks(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let chunk;
        (chunk, rest) = rest.split_at(text::prefix(rest, CHUNK_BYTES).len());
        (!chunk.is_empty()).then_some(chunk)
    })
}
