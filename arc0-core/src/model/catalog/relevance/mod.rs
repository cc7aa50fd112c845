//! The evidence that an action is the one that a request asks for: its words, its meaning, and what kind of action it
//! is. The gate's ranker weighs these against each other.

mod action_text;
mod intent;
mod prior;
pub(crate) mod vectors;

use std::sync::Arc;

pub(crate) use self::{
    action_text::{ActionText, title_of},
    intent::RequestIntent,
    prior::Prior,
};
use super::{Entry, search::Index};
use crate::base::token::Digest;

/// What a search needs to know of one catalog. It is built once, when the catalog is first searched.
pub(crate) struct CatalogIndex {
    pub(crate) words: Index,
    /// One for each entry.
    pub(crate) priors: Vec<Prior>,
    /// The same for any two catalogs whose actions have the same vectors.
    pub(crate) digest: Digest,
}

impl CatalogIndex {
    /// `app` is empty for actions that belong to none. `keywords` are words that find any of the entries.
    pub(super) fn new(app: &str, keywords: &str, entries: &[Arc<Entry>]) -> Self {
        let texts: Vec<_> = entries.iter().map(|entry| ActionText::of(entry)).collect();
        let digests: Vec<_> = texts.iter().map(|text| Digest::of(&[&text.to_embed(app).join("\n")])).collect();
        Self {
            words: Index::new(ActionText::FIELD_WEIGHTS, texts.iter().map(|text| text.fields(keywords))),
            priors: Prior::of_catalog(&texts),
            digest: Digest::of(&digests.iter().map(Digest::as_str).collect::<Vec<_>>()),
        }
    }

    /// Returns about how much memory it holds.
    pub(super) fn bytes(&self) -> usize {
        self.words.bytes + size_of_val(&*self.priors)
    }
}
