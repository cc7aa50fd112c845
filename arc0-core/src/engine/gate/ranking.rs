//! The seam for how a search orders actions, and the ranker that weighs their words, their meaning and their kind.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::join_all;

use crate::{
    base::{error::Result, ids::ProjectId},
    engine::{
        apps::catalogs,
        embeddings::{CatalogSource, Embeddings},
    },
    model::catalog::{
        Catalog,
        relevance::{RequestIntent, vectors::Vector},
        search::SearchQuery,
    },
};

// The weights are in units of cosine similarity, like those of an action's prior.
/// What the best match by words gets, beside its meaning, and in a search by words alone.
const WORDS_WITH_MEANING: f32 = 0.18;
const WORDS_ALONE: f32 = 0.6;
/// The weight of how well a catalog fits the request as a whole: the mean similarity of its few closest actions.
const CATALOG_FIT: f32 = 0.41;
const CLOSEST_ACTIONS: usize = 5;
/// Where no action reaches this share of the highest score that the query's words allow, words count for less.
const STRONG_WORD_MATCH: f32 = 0.25;
/// A query with more terms than this says enough for itself, so priors count for less in proportion.
const SHORT_QUERY_TERMS: f32 = 4.0;
/// Every model's similarities are rescaled so that its [`min_similarity`](crate::Embedder::min_similarity) is this.
const CLEARLY_RELATED: f32 = 0.33;
/// The similarity from which an action is listed, once the query has matched anything.
const POSSIBLY_RELATED: f32 = 0.22;
/// The least similarity that stands in for the best match by words, in a catalog whose vectors aren't ready.
const ASSUMED_SIMILARITY: f32 = 0.5;
/// Keeps the score of every match above zero.
const MATCH: f32 = 4.0;

/// Scores actions against what an agent asked for.
#[async_trait]
pub(crate) trait Ranker: Send + Sync + 'static {
    /// Returns a score for each entry of each candidate's catalog, in their order. Zero is no match, and scores of
    /// different catalogs can be compared. Everything matches a query that has no words.
    async fn score(&self, project: &ProjectId, query: &str, candidates: &[Candidate<'_>]) -> Vec<Vec<f32>>;

    /// Does the work that [`Self::score`] would leave to the background, and reports how many actions are done.
    async fn prepare(&self, project: &ProjectId, candidates: &[Candidate<'_>], report: &Progress<'_>) -> Result<()>;
}

/// Is told how many actions are done, and how many there are.
pub(crate) type Progress<'a> = dyn Fn(usize, usize) + Sync + 'a;

/// The actions of one connection, one app or the host.
pub(crate) struct Candidate<'a> {
    pub(crate) catalog: &'a Arc<Catalog>,
    pub(crate) source: CatalogSource<'a>,
    /// Words that count for each of its actions, such as a connection's label.
    pub(crate) context: String,
}

/// Ranks by the words that a query and an action share, and by their meaning too if the host has an embedder.
pub(crate) struct HybridRanker {
    pub(in crate::engine) embeddings: Option<Arc<Embeddings>>,
}

#[async_trait]
impl Ranker for HybridRanker {
    async fn score(&self, project: &ProjectId, query: &str, candidates: &[Candidate<'_>]) -> Vec<Vec<f32>> {
        build_indexes(candidates).await;
        let indexes: Vec<_> = candidates.iter().map(|own| &own.catalog.index().words).collect();
        let terms = SearchQuery::new(query, &indexes);
        if terms.is_empty() {
            return candidates.iter().map(|own| vec![MATCH; own.catalog.len()]).collect();
        }
        let word_scores = |Candidate { catalog, context, .. }: &Candidate<'_>| {
            let bonus = terms.overlap(context);
            terms.scores(&catalog.index().words).into_iter().map(|score| score + bonus).collect()
        };
        let by_words: Vec<Vec<f32>> = candidates.iter().map(word_scores).collect();
        let mut scores = match self.similarities(project, query, candidates).await {
            Some(by_meaning) => fused(by_words, by_meaning, terms.highest_score()),
            None => words_alone(by_words),
        };

        let intent = RequestIntent::of(query);
        let prior_weight = (SHORT_QUERY_TERMS / terms.len() as f32).min(1.0);
        for (scores, candidate) in scores.iter_mut().zip(candidates) {
            for (score, prior) in scores.iter_mut().zip(&candidate.catalog.index().priors) {
                if *score > 0.0 {
                    *score += prior_weight * prior.for_request(&intent);
                }
            }
        }
        scores
    }

    async fn prepare(&self, project: &ProjectId, candidates: &[Candidate<'_>], report: &Progress<'_>) -> Result<()> {
        build_indexes(candidates).await;
        let Some(embeddings) = &self.embeddings else { return Ok(()) };
        let total = candidates.iter().map(|own| own.catalog.len()).sum();
        let mut before = 0;
        for Candidate { catalog, source, .. } in candidates {
            embeddings.compute(project, catalog, *source, |done| report(before + done, total)).await?;
            before += catalog.len();
        }
        Ok(())
    }
}

impl HybridRanker {
    /// Returns each action's similarity to the query, for the catalogs whose vectors are ready. It is `None` if there
    /// are none, or the query can't be embedded now.
    async fn similarities(
        &self,
        project: &ProjectId,
        query: &str,
        candidates: &[Candidate<'_>],
    ) -> Option<Vec<Option<Vec<f32>>>> {
        let embeddings = self.embeddings.as_ref()?;
        let catalogs =
            join_all(candidates.iter().map(|own| embeddings.of_catalog(project, own.catalog, own.source))).await;
        let dimensions = catalogs.iter().flatten().find_map(|vectors| vectors.first())?.dimensions();
        let query = embeddings.of_query(query, dimensions).await?;
        let stretch = (1.0 - CLEARLY_RELATED) / (1.0 - embeddings.min_similarity());
        let similarity = |action: &Vector| (1.0 - (1.0 - action.similarity(&query)) * stretch).max(0.0);
        Some(catalogs.iter().map(|vectors| Some(vectors.as_ref()?.iter().map(similarity).collect())).collect())
    }
}

async fn build_indexes(candidates: &[Candidate<'_>]) {
    for Candidate { catalog, .. } in candidates {
        catalogs::build_index(catalog).await;
    }
}

fn words_alone(mut by_words: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
    let best = highest(by_words.iter().flatten());
    for score in by_words.iter_mut().flatten().filter(|score| **score > 0.0) {
        *score = MATCH + WORDS_ALONE * *score / best;
    }
    by_words
}

/// Adds up the evidence of words and of meaning. `highest_word_score` is the most that the query's words could score.
fn fused(by_words: Vec<Vec<f32>>, by_meaning: Vec<Option<Vec<f32>>>, highest_word_score: f32) -> Vec<Vec<f32>> {
    let best_by_words = highest(by_words.iter().flatten());
    let best_by_meaning = highest(by_meaning.iter().flatten().flatten());
    if best_by_words == 0.0 && best_by_meaning < CLEARLY_RELATED {
        return by_words;
    }
    let full_word_score = best_by_words.max(STRONG_WORD_MATCH * highest_word_score);
    let assumed = best_by_meaning.max(ASSUMED_SIMILARITY) / best_by_words.max(f32::EPSILON);
    let of_catalog = |(words, similarities): (Vec<f32>, Option<Vec<f32>>)| {
        let similarities = similarities.unwrap_or_else(|| words.iter().map(|score| score * assumed).collect());
        let shared = MATCH + CATALOG_FIT * mean_of_closest(similarities.clone());
        let score = |(words, similarity): (f32, f32)| {
            let matches = words > 0.0 || similarity >= POSSIBLY_RELATED;
            if matches { shared + similarity + WORDS_WITH_MEANING * words / full_word_score } else { 0.0 }
        };
        words.into_iter().zip(similarities).map(score).collect()
    };
    by_words.into_iter().zip(by_meaning).map(of_catalog).collect()
}

fn mean_of_closest(mut similarities: Vec<f32>) -> f32 {
    if similarities.len() > CLOSEST_ACTIONS {
        similarities.select_nth_unstable_by(CLOSEST_ACTIONS, |a, b| b.total_cmp(a));
        similarities.truncate(CLOSEST_ACTIONS);
    }
    similarities.iter().sum::<f32>() / similarities.len().max(1) as f32
}

fn highest<'a>(scores: impl Iterator<Item = &'a f32>) -> f32 {
    scores.copied().fold(0.0, f32::max)
}
