//! BM25F over short documents. Each catalog has its own index; a query spans those that one caller
//! can see.

use std::{
    collections::{HashMap, HashSet},
    sync::LazyLock,
};

use frostem::{Algorithm, Stemmer};

use super::synonyms::{STOP_WORDS, SYNONYMS};
use crate::base::text::{prefix, words};

const K1: f32 = 1.0;
const B: f32 = 0.4;
const MAX_FIELD_BYTES: usize = 4_000;
/// The memory that a term takes in an index, without its documents.
const BYTES_PER_TERM: usize = 80;

/// How much a synonym counts, beside the word itself.
const SYNONYM_WEIGHT: f32 = 0.6;

static GROUPS: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| SYNONYMS.lines().map(terms).collect());
static STOPPED: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split(' ').collect());

pub(crate) struct Index {
    documents: usize,
    /// For each term, the documents that hold it and its saturated weight there.
    postings: HashMap<Box<str>, Box<[(u32, f32)]>>,
    /// The memory that those take.
    pub(crate) bytes: usize,
}

/// Gives each term a number while an index is built. Stemming takes long, so it remembers each word's.
#[derive(Default)]
struct Vocabulary {
    /// `None` for a stop word.
    by_word: HashMap<String, Option<usize>>,
    by_term: HashMap<String, usize>,
}

pub(crate) struct SearchQuery {
    /// For each word, itself and then its synonyms, with their weights.
    terms: Vec<Vec<(String, f32)>>,
}

impl Index {
    pub(crate) fn new<const FIELDS: usize>(
        weights: [f32; FIELDS],
        documents: impl Iterator<Item = [impl AsRef<str>; FIELDS]>,
    ) -> Self {
        let mut vocabulary = Vocabulary::default();
        let documents: Vec<[Vec<usize>; FIELDS]> =
            documents.map(|fields| fields.map(|field| vocabulary.numbers_in(field.as_ref()))).collect();
        let mut mean_lengths = [0.0; FIELDS];
        for fields in &documents {
            for (mean, field) in mean_lengths.iter_mut().zip(fields) {
                *mean += field.len() as f32 / documents.len() as f32;
            }
        }
        let mut frequencies: Vec<Vec<(u32, f32)>> = vec![Vec::new(); vocabulary.by_term.len()];
        for (document, fields) in (0..).zip(&documents) {
            for ((field, weight), mean) in fields.iter().zip(weights).zip(mean_lengths) {
                let share = weight / (1.0 - B + B * field.len() as f32 / mean);
                for term in field {
                    let Some(holders) = frequencies.get_mut(*term) else { continue };
                    match holders.last_mut() {
                        Some((last, frequency)) if *last == document => *frequency += share,
                        _ => holders.push((document, share)),
                    }
                }
            }
        }
        let saturated = |&(document, frequency): &(u32, f32)| (document, frequency * (K1 + 1.0) / (frequency + K1));
        let posting = |(term, number): (String, usize)| {
            (term.into_boxed_str(), frequencies.get(number).into_iter().flatten().map(saturated).collect())
        };
        let postings: HashMap<_, Box<[_]>> = vocabulary.by_term.into_iter().map(posting).collect();
        let bytes = postings.values().map(|holders| BYTES_PER_TERM + size_of_val(&**holders)).sum();
        Self { documents: documents.len(), postings, bytes }
    }

    fn holders(&self, term: &str) -> &[(u32, f32)] {
        self.postings.get(term).map_or(&[], |holders| holders)
    }
}

impl Vocabulary {
    fn numbers_in(&mut self, text: &str) -> Vec<usize> {
        let number = |word: String| {
            *self.by_word.entry(word).or_insert_with_key(|word| {
                let next = self.by_term.len();
                Some(*self.by_term.entry(term_of(word)?).or_insert(next))
            })
        };
        words(prefix(text, MAX_FIELD_BYTES)).into_iter().filter_map(number).collect()
    }
}

impl SearchQuery {
    pub(crate) fn new(text: &str, over: &[&Index]) -> Self {
        let documents: usize = over.iter().map(|index| index.documents).sum();
        let mut words = terms(text);
        words.sort();
        words.dedup();
        let rarity = |term: &String| {
            let holding: usize = over.iter().map(|index| index.holders(term).len()).sum();
            (((documents - holding) as f32 + 0.5) / (holding as f32 + 0.5)).ln_1p()
        };
        let rated = words.iter().map(|word| {
            let (own, group) = (rarity(word), GROUPS.iter().filter(|group| group.contains(word)).flatten());
            // A rare synonym mustn't outweigh the common word that was asked for.
            let synonyms = group
                .filter(|other| !words.contains(other))
                .map(|other| (other.clone(), SYNONYM_WEIGHT * rarity(other).min(own)));
            [(word.clone(), own)].into_iter().chain(synonyms).collect()
        });
        Self { terms: rated.collect() }
    }

    /// Returns how many different words it has, without those that say nothing.
    pub(crate) fn len(&self) -> usize {
        self.terms.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    /// A score for each document of `index`, zero where no term occurs.
    pub(crate) fn scores(&self, index: &Index) -> Vec<f32> {
        let mut scores = vec![0.0; index.documents];
        for forms in &self.terms {
            let mut best = vec![0.0_f32; index.documents];
            for (term, rarity) in forms {
                for (document, weight) in index.holders(term) {
                    if let Some(best) = best.get_mut(*document as usize) {
                        *best = best.max(rarity * weight);
                    }
                }
            }
            scores.iter_mut().zip(best).for_each(|(score, best)| *score += best);
        }
        scores
    }

    /// Returns the score that no document can pass.
    pub(crate) fn highest_score(&self) -> f32 {
        self.terms.iter().filter_map(|forms| forms.first()).map(|(_, rarity)| rarity * (K1 + 1.0)).sum()
    }

    /// How many of the query's words occur in `text`.
    pub(crate) fn overlap(&self, text: &str) -> f32 {
        let words = terms(text);
        self.terms.iter().filter_map(|forms| forms.first()).filter(|(term, _)| words.contains(term)).count() as f32
    }
}

fn terms(text: &str) -> Vec<String> {
    words(prefix(text, MAX_FIELD_BYTES)).iter().filter_map(|word| term_of(word)).collect()
}

/// Returns a word's stem, unless it is a stop word.
fn term_of(word: &str) -> Option<String> {
    (!STOPPED.contains(word)).then(|| Stemmer::new(Algorithm::English).stem(word).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stems_and_names_find_the_action() {
        let documents = [
            ["listIssues", "Shows open issues"],
            ["create_issue", "Opens an issue"],
            ["create_repo", "Makes a repository"],
        ];
        let index = Index::new([3.0, 1.0], documents.into_iter());
        let scores = SearchQuery::new("Creating the issues", &[&index]).scores(&index);
        assert!(scores[1] > scores[0] && scores[1] > scores[2], "{scores:?}");
        assert_eq!(SearchQuery::new("weather", &[&index]).scores(&index), [0.0; 3]);
    }
}
