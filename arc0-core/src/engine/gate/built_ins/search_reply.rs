//! The reply to a search: the best few matches with their schemas under `actions`, and a line for each of the next
//! under `more`. A model reads a long list well, so most of the bytes go to those lines.

use std::{cmp::Reverse, collections::BinaryHeap};

use serde_json::{Value, json};

use super::{finder::ActionFinder, list_fields};
use crate::{
    base::text::shortened,
    engine::calls::usable_connection::UsableConnection,
    engine::gate::handler::ActionSet,
    model::{
        catalog::{Entry, browse, built_in, relevance::title_of, schema::ShortSchema},
        output::Output,
        policy::{Decision, Verdict},
    },
};

/// The size up to which a reply is filled with lines under `more`.
const REPLY_BYTES: usize = 6_000;
/// How many `actions` a reply has by default.
const BEST_MATCHES: usize = 3;
/// Up to this many matches are all given as `actions`, if they fit the reply.
const FEW_MATCHES: usize = 8;
const MAX_MORE: usize = 50;
/// How many lines `more` has after an action that was asked for by name, or after a `limit` that filled the reply.
const MIN_MORE: usize = 5;
const MAX_LINE_TITLE_BYTES: usize = 56;
const MAX_WHOLE_DESCRIPTION_BYTES: usize = 8_000;

/// An action that a search may show to this caller.
pub(super) struct Match<'a> {
    /// Infinite for the action whose name is the query.
    pub(super) score: f32,
    set: ActionSet<'a>,
    entry: &'a Entry,
    /// Its tool's name.
    name: String,
    /// The mildest verdict that a call of it can get.
    verdict: Verdict,
}

/// How much is said of one of `actions`.
#[derive(Clone, Copy)]
pub(super) enum MatchDetail {
    /// The start of its description, and a schema of this size.
    Short(ShortSchema),
    /// Its schema as a list of tools has it. That of an OpenAPI operation is cut to 4,000 bytes.
    Usual,
    /// All of its schema that a result has room for.
    Whole,
}

impl ActionFinder<'_> {
    /// Returns the matches that the caller can see, best first, and no more than a reply could hold.
    pub(super) fn best_matches<'a>(
        &self,
        query: &str,
        sets: &[ActionSet<'a>],
        scores: Vec<Vec<f32>>,
        limit: Option<usize>,
    ) -> Vec<Match<'a>> {
        // A positive float's bits sort as its value does. Among equal scores, the earlier action is the greater.
        let mut scored = Vec::new();
        for (number, (&set, mut scores)) in (0_u32..).zip(sets.iter().zip(scores)) {
            let named = match set {
                ActionSet::Local(local) => local.catalog.named(query),
                ActionSet::Connection(usable) => usable.catalog.resolve(usable.namespace(), query),
            };
            if let Some(score) = named.and_then(|named| scores.get_mut(set.catalog().position_of(&named.name)?)) {
                *score = f32::INFINITY;
            }
            let matching = (0_u32..).zip(scores).filter(|(_, score)| *score > 0.0);
            scored.extend(matching.map(|(position, score)| (score.to_bits(), Reverse((number, position)))));
        }
        // Only the first few of many matches are needed, so they are not all sorted.
        let mut best_first = BinaryHeap::from(scored);
        let visible = std::iter::from_fn(|| best_first.pop()).filter_map(|(score, Reverse((number, position)))| {
            let set = *sets.get(number as usize)?;
            let listed = set.catalog().listed_at(position as usize)?;
            let entry = self.gate.visibility.unpack_unless_hidden(self.admitted, set, listed)?;
            self.findable(set, entry, f32::from_bits(score))
        });
        visible.take(limit.unwrap_or(BEST_MATCHES) + MAX_MORE).collect()
    }

    pub(super) fn findable<'a>(&self, set: ActionSet<'a>, entry: &'a Entry, score: f32) -> Option<Match<'a>> {
        if entry.is_navigation() || (set.connection().is_none() && built_in::is_meta(&entry.name)) {
            return None;
        }
        let (name, verdict) = self.gate.visibility.visible(self.admitted, set.target(&self.gate.handlers, entry))?;
        Some(Match { score, set, entry, name, verdict })
    }

    pub(super) fn reply(&self, query: &str, found: &[Match<'_>], limit: Option<usize>, note: Option<&str>) -> Output {
        let limits = &self.gate.env.limits;
        let is_by_name = found.first().is_some_and(|first| first.name == query);
        let actions = if is_by_name || limit.is_some() {
            let detail = |found: &Match<'_>| if found.name == query { MatchDetail::Whole } else { MatchDetail::Usual };
            found.iter().take(limit.unwrap_or(1)).map(|found| self.describe(found, detail(found))).collect()
        } else {
            self.default_actions(found, REPLY_BYTES.saturating_sub(note.map_or(0, str::len) + 50))
        };
        let (mut reply, cut) = list_fields(limits, "actions", actions, note);

        let shown = reply.get("actions").and_then(Value::as_array).map_or(0, Vec::len);
        let mut bytes = json!(reply).to_string().len() + r#","more":[]"#.len();
        let mut more = Vec::new();
        for found in found.iter().skip(shown).take(if is_by_name { MIN_MORE } else { MAX_MORE }) {
            let line = self.line(found);
            bytes += line.to_string().len() + 1;
            if bytes > limits.result_bytes || (bytes > REPLY_BYTES && more.len() >= MIN_MORE) {
                break;
            }
            more.push(line);
        }
        if !more.is_empty() {
            reply.insert("more".into(), more.into());
        }
        Output { cut, ..Output::from_structured(reply.into()) }
    }

    /// Returns `actions` for a search that set no limit.
    fn default_actions(&self, found: &[Match<'_>], max_bytes: usize) -> Vec<Value> {
        if found.len() <= FEW_MATCHES {
            let all: Vec<_> = found.iter().map(|found| self.describe(found, MatchDetail::Usual)).collect();
            if json!(all).to_string().len() <= max_bytes {
                return all;
            }
        }
        let sizes: [_; BEST_MATCHES] = [ShortSchema::BestMatch, ShortSchema::RunnerUp, ShortSchema::RunnerUp];
        found.iter().zip(sizes).map(|(found, size)| self.describe(found, MatchDetail::Short(size))).collect()
    }

    /// Returns a match as one of `more`.
    fn line(&self, Match { entry, name, .. }: &Match<'_>) -> Value {
        let mut line = json!({
            "name": name,
            "description": shortened(&title_of(&entry.action), MAX_LINE_TITLE_BYTES),
            "effect": self.admitted.effects(entry).least(),
        });
        if let (Some(line), Some(operation)) = (line.as_object_mut(), &entry.action.operation) {
            line.insert("operation".into(), operation.as_str().into());
        }
        line
    }

    /// Returns a match as one of `actions`.
    pub(super) fn describe(&self, Match { set, entry, name, verdict, .. }: &Match<'_>, detail: MatchDetail) -> Value {
        let (usable, always_asks) = (set.connection(), verdict.decision == Decision::Ask);
        let app = match set {
            ActionSet::Local(local) => local.app,
            ActionSet::Connection(usable) => usable.app.id.as_str(),
        };
        let result_bytes = self.gate.env.limits.result_bytes;
        let description_bytes = match detail {
            MatchDetail::Short(ShortSchema::BestMatch) => 200,
            MatchDetail::Short(ShortSchema::RunnerUp) => 100,
            MatchDetail::Usual => 1_500,
            MatchDetail::Whole => MAX_WHOLE_DESCRIPTION_BYTES.min(result_bytes / 4),
        };
        let description = shortened(&entry.action.description, description_bytes);
        let browsed = usable.filter(|usable| usable.app.app.browsed);
        let (schema, is_shortened) = match detail {
            MatchDetail::Short(size) => entry.short_schema(size),
            MatchDetail::Usual if browsed.is_some() => entry.brief_schema(),
            MatchDetail::Usual => (entry.input_schema().clone(), false),
            MatchDetail::Whole => entry.whole_schema(result_bytes.saturating_sub(description.len() + 1_000)),
        };
        let mut found = json!({
            "name": name,
            "app": app,
            "description": description,
            "effect": self.admitted.effects(entry).least(),
            "inputSchema": schema,
            "requiresApproval": always_asks,
        });
        if let Some(found) = found.as_object_mut() {
            found.extend((verdict.may_ask && !always_asks).then(|| ("mayRequireApproval".to_owned(), true.into())));
            found.extend(usable.map(|usable| ("connection".to_owned(), describe_connection(usable))));
            found.extend(is_shortened.then(|| ("note".to_owned(), shortened_note(detail, browsed).into())));
            found.extend(entry.action.operation.as_deref().map(|operation| ("operation".to_owned(), operation.into())));
        }
        found
    }
}

/// Says how to get the rest of a shortened schema.
fn shortened_note(detail: MatchDetail, browsed: Option<&UsableConnection>) -> String {
    let describer = browsed
        .and_then(|usable| usable.catalog.tool_name(usable.namespace(), usable.catalog.named(browse::DESCRIBE)?));
    match (detail, describer) {
        (MatchDetail::Usual, Some(tool)) => {
            format!("The schema is shortened. For all of it, run {tool} with this name as `operation`.")
        }
        (MatchDetail::Whole, Some(tool)) => {
            format!("The schema is too large for one result. Run {tool} with this name as `operation`, and a `part`.")
        }
        (MatchDetail::Whole, None) => {
            "The schema is too large for one result, so its deepest parts are left out.".into()
        }
        _ => "Search this name for the whole schema.".into(),
    }
}

fn describe_connection(UsableConnection { connection, is_shared, .. }: &UsableConnection) -> Value {
    json!({
        "connectionId": connection.id,
        "label": connection.label,
        "account": connection.account.as_ref().map(|account| &account.name),
        "description": connection.description,
        "tags": connection.tags,
        "sharedBy": is_shared.then(|| connection.owner.to_string()),
    })
}
