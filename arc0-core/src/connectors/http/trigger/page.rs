//! Reads one page of a trigger's list: its items, their ids and times, and the way to the next page.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use time::{
    OffsetDateTime,
    format_description::well_known::{Iso8601, Rfc2822},
};

use crate::{
    base::{
        error::{Error, Result},
        json::{
            entries::is_json,
            paths::{has_list_at, scalar, scalar_at, values_at},
            selection::Selection,
        },
        template::Template,
        text::quoted,
    },
    connectors::http::{argument::ArgumentPlace, paging, shape::ReadAs},
    net::Response,
    provider::ProviderError,
};

const LAST_ID: &str = "$last_id";
/// A greater number of seconds would be after the year 5000, so it counts milliseconds.
const MAX_SECONDS: f64 = 1e11;

/// How a trigger's list is read.
#[derive(Debug)]
pub(super) struct ListRules {
    pub(super) list: String,
    pub(super) may_omit_list: bool,
    /// Empty for rows that are known by their position.
    pub(super) id: Vec<String>,
    pub(super) time: Option<String>,
    pub(super) conditions: BTreeMap<String, Condition>,
    pub(super) selection: Selection,
    pub(super) details: Option<ItemDetails>,
    pub(super) read_as: Option<ReadAs>,
    pub(super) page: PageTable,
    pub(super) next_cursor: Option<String>,
}

/// Whether a field must be set, or the text or texts that it must be.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "true, false, a text or a list of texts")]
pub(super) enum Condition {
    IsSet(bool),
    Is(String),
    IsOneOf(Vec<String>),
}

/// A GET for each new item, whose reply is merged into it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ItemDetails {
    /// Each placeholder is a path in the item, or an argument.
    pub(super) path: Template,
    #[serde(default)]
    pub(super) query: Map<String, Value>,
}

/// The way to the next page. By default it is in the `Link` header.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PageTable {
    /// The parameter that takes a token or a number.
    #[serde(rename = "as")]
    pub(super) sent_as: Option<String>,
    #[serde(rename = "in")]
    place: Option<ArgumentPlace>,
    /// Where the reply has the token, or `$last_id`.
    next: Option<String>,
    /// Pages are counted from 1, until one is empty.
    #[serde(default)]
    numbered: bool,
    /// Where the reply has the next page's URL.
    link: Option<String>,
    /// A field that is false on the last page.
    more: Option<String>,
}

/// Names a page after the first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum NextPage {
    Token(String),
    Number(u32),
    /// The query of the link to it. The rest of the link isn't used, because a server may not know its own address.
    Query(String),
}

pub(super) struct Page {
    pub(super) items: Vec<Item>,
    pub(super) next: Option<NextPage>,
    /// The provider's own position after this page, if it gives one.
    pub(super) cursor: Option<String>,
    /// The provider's clock, from the `Date` header.
    pub(super) date: Option<OffsetDateTime>,
}

pub(super) struct Item {
    pub(super) id: String,
    pub(super) time: Option<OffsetDateTime>,
    /// Whether it meets the trigger's `where`.
    pub(super) counts: bool,
    pub(super) json: String,
}

impl PageTable {
    /// Checks the table, and returns the parameter that names a page, if one does.
    pub(super) fn parameter(&self) -> Result<Option<(&String, Option<ArgumentPlace>)>> {
        match (&self.sent_as, self.next.is_some(), self.numbered, self.link.is_some()) {
            (Some(name), true, false, false) | (Some(name), false, true, false) => Ok(Some((name, self.place))),
            (None, false, false, _) => Ok(None),
            _ => Err(Error::invalid("`page` takes `link`, or `as` with one of `next` and `numbered`")),
        }
    }
}

impl ListRules {
    /// Returns every dotted path that is looked up in a page or in its items.
    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        let optional = [&self.time, &self.next_cursor, &self.page.next, &self.page.link, &self.page.more];
        let own = [&self.list]
            .into_iter()
            .chain(&self.id)
            .chain(self.conditions.keys())
            .chain(optional.into_iter().flatten());
        own.map(String::as_str).chain(self.details.iter().flat_map(|details| details.path.names()))
    }

    /// Reads the reply to the request for the page `asked`. An item that can't be placed is an error, so none is passed over.
    pub(super) fn read(&self, response: &Response, asked: Option<&NextPage>) -> Result<Page, ProviderError> {
        let text = response.text();
        let starts_right =
            text.trim_ascii_start().starts_with(if self.list.is_empty() { &['['][..] } else { &['[', '{'] });
        if response.status != http::StatusCode::NO_CONTENT && !(starts_right && is_json(&text)) {
            return Err(ProviderError::failed("the reply is not the JSON list that the trigger expects"));
        }
        let items: Vec<Item> =
            values_at(&text, &self.list).into_iter().map(|json| self.item(json)).collect::<Result<_, _>>()?;
        if items.is_empty() && !self.may_omit_list && !text.trim().is_empty() && !has_list_at(&text, &self.list) {
            return Err(ProviderError::failed(format!("the reply has no list at {}", quoted(&self.list))));
        }
        let next = self.next_page(response, &text, &items, asked);
        if next.is_some() && next.as_ref() == asked {
            return Err(ProviderError::failed("the reply gives itself as its next page"));
        }
        Ok(Page {
            next,
            cursor: self.next_cursor.as_ref().and_then(|path| scalar_at(&text, path)).map(String::from),
            date: response.header("date").and_then(|date| OffsetDateTime::parse(date, &Rfc2822).ok()),
            items,
        })
    }

    fn item(&self, json: &str) -> Result<Item, ProviderError> {
        let counts = self.conditions.iter().all(|(path, condition)| condition.holds(&values_at(json, path)));
        let id =
            self.id.iter().map(|path| scalar_at(json, path)).collect::<Option<Vec<_>>>().map(|parts| parts.join("/"));
        let time = self.time.as_ref().and_then(|path| parse_time(&scalar_at(json, path)?));
        match (id, &self.time) {
            (None, _) if counts => {
                Err(ProviderError::failed(format!("an item has no id at {}", quoted(&self.id.join(", ")))))
            }
            (_, Some(path)) if counts && time.is_none() => {
                Err(ProviderError::failed(format!("an item has no time that can be read at {}", quoted(path))))
            }
            (id, _) => Ok(Item { id: id.unwrap_or_default(), time, counts, json: json.into() }),
        }
    }

    fn next_page(&self, response: &Response, text: &str, items: &[Item], asked: Option<&NextPage>) -> Option<NextPage> {
        let PageTable { next, numbered, link, more, .. } = &self.page;
        if more.as_ref().is_some_and(|path| values_at(text, path).first() == Some(&"false")) {
            return None;
        }
        if *numbered {
            let number = if let Some(NextPage::Number(number)) = asked { *number } else { 1 };
            let is_all =
                number == 1 && response.header("x-total-count").is_some_and(|total| total == items.len().to_string());
            return (!items.is_empty() && !is_all).then_some(NextPage::Number(number.saturating_add(1)));
        }
        let target = match (next.as_deref(), link) {
            (Some(LAST_ID), _) => {
                return Some(NextPage::Token(scalar_at(&items.last()?.json, self.id.first()?)?.into()));
            }
            (Some(path), _) => return Some(NextPage::Token(scalar_at(text, path)?.into())),
            (None, Some(path)) => scalar_at(text, path)?,
            (None, None) => paging::links(response).find(|(relation, _)| relation == "next")?.1.into(),
        };
        Some(NextPage::Query(target.split_once('?').map_or("", |(_, query)| query).into()))
    }
}

impl Condition {
    fn holds(&self, values: &[&str]) -> bool {
        let has = |wanted: &String| values.iter().any(|value| scalar(value).is_some_and(|text| text == *wanted));
        match self {
            Self::IsSet(wanted) => values.iter().any(|value| *value != "false") == *wanted,
            Self::Is(wanted) => has(wanted),
            Self::IsOneOf(wanted) => wanted.iter().any(has),
        }
    }
}

/// Reads ISO 8601, or seconds or milliseconds since 1970.
pub(super) fn parse_time(text: &str) -> Option<OffsetDateTime> {
    let Ok(number) = text.parse::<f64>() else { return OffsetDateTime::parse(text, &Iso8601::DEFAULT).ok() };
    let milliseconds = if number > MAX_SECONDS { number } else { number * 1_000.0 };
    OffsetDateTime::from_unix_timestamp_nanos(i128::from(milliseconds as u64) * 1_000_000).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_time_that_providers_use_is_read() {
        for text in [
            "2027-01-15T12:00:00Z",
            "2027-01-15T13:00:00.250+0100",
            "2027-01-15T07:00:00-05:00",
            "1800014400",
            "1800014400.000200",
            "1800014400999",
        ] {
            assert_eq!(parse_time(text).map(OffsetDateTime::unix_timestamp), Some(1_800_014_400), "{text}");
        }
        assert_eq!(["yesterday", "2027-01-15", "1e300"].map(parse_time), [None; 3]);
    }
}
