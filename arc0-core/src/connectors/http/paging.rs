//! Finds out whether a reply has a next page, and says how to get it in the action's own arguments.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use url::Url;

use crate::{
    base::{
        json::entries::{entries, unquoted},
        spelling::letters,
    },
    net::Response,
};

/// The fields in which APIs give a token for the next page, as [`letters`] writes them. `after` counts under `next` only.
const TOKEN_FIELDS: [&str; 10] = [
    "nextpagetoken",
    "nextcursor",
    "nexttoken",
    "endcursor",
    "aftercursor",
    "nextmarker",
    "continuationtoken",
    "nextafter",
    "nextstartingafter",
    "next",
];
/// The parameters that take such a token, the most certain first.
const TOKEN_PARAMETERS: [&str; 13] = [
    "pagetoken",
    "nextpagetoken",
    "cursor",
    "startcursor",
    "nexttoken",
    "continuationtoken",
    "marker",
    "skiptoken",
    "pageafter",
    "pagecursor",
    "after",
    "startingafter",
    "since",
];
const URL_FIELDS: [&str; 9] = [
    "next",
    "nextpage",
    "nextlink",
    "odatanextlink",
    "nextpageurl",
    "nextpageuri",
    "nextrecordsurl",
    "nexturl",
    "nexturi",
];
const OTHER_PARAMETERS: [&str; 7] = ["page", "pagenumber", "offset", "skip", "start", "startat", "startposition"];
/// How deep in objects such fields are looked for. GraphQL's are three or more levels down.
const MAX_DEPTH: usize = 7;

/// How an action's arguments name a page.
pub(super) enum Paging {
    Declared(Vec<PagingArgument>),
    /// A raw request has `path` and `query`, below this base URL.
    Raw(Url),
}

/// The way to a reply's next page.
pub(super) struct NextPage {
    /// What a model is told.
    pub(super) sentence: String,
    /// The arguments that change. It is empty if none of the action's leads there.
    pub(super) changes: Map<String, Value>,
}

pub(super) struct PagingArgument {
    /// What the agent calls it.
    pub(super) argument: String,
    /// What the API calls it.
    pub(super) parameter: String,
    pub(super) is_number: bool,
    /// Whether it is the last part of the path, where Salesforce has its cursor.
    pub(super) ends_path: bool,
}

/// Returns true for the name of a parameter that says which page is wanted. In a body it may be a pointer.
pub(super) fn names_a_page(parameter: &str) -> bool {
    let name = plain_name(parameter);
    TOKEN_PARAMETERS.contains(&&*name) || OTHER_PARAMETERS.contains(&&*name)
}

impl Paging {
    /// Returns the way to the next page, if there is one. `url` is the request's.
    pub(super) fn next_page(&self, url: &Url, response: &Response, json: &str) -> Option<NextPage> {
        let has_paging = match self {
            Self::Declared(arguments) => {
                arguments.iter().any(|own| names_a_page(&own.parameter))
                    || ["\"nextRecordsUrl\"", "\"@odata.nextLink\""].iter().any(|name| json.contains(name))
            }
            Self::Raw(_) => json.contains("ext"),
        };
        if !has_paging && !response.headers.contains_key(http::header::LINK) {
            return None;
        }
        let fields = if has_paging { scalar_fields(json) } else { BTreeMap::new() };
        let is_url = |text: &&str| text.starts_with("http") || text.starts_with('/');
        let in_body = || URL_FIELDS.iter().filter_map(|name| fields.get(*name)?.as_str()).find(is_url);
        // Zendesk gives a link even on the last page.
        let in_body = in_body().filter(|_| has_more(&fields) != Some(false));
        let linked = links(response).find(|(relation, _)| relation == "next").map(|(_, target)| target).or(in_body);
        let changes = match linked.and_then(|target| url.join(target).ok()) {
            Some(next) => match self.changes_for(url, &next).or_else(|| self.changes_from(&fields, response, json)) {
                Some(changes) => changes,
                None => {
                    return beyond_the_action(url, &next).map(|sentence| NextPage { sentence, changes: Map::new() });
                }
            },
            None => self.changes_from(&fields, response, json)?,
        };
        let sentence = format!("There are more results. For the next page, call again with {}", json!(changes));
        Some(NextPage { sentence, changes })
    }

    /// Returns the arguments that turn the request for `url` into one for `next`.
    fn changes_for(&self, url: &Url, next: &Url) -> Option<Map<String, Value>> {
        let arguments = match self {
            Self::Declared(arguments) => arguments,
            Self::Raw(base) => {
                let path = next.path().strip_prefix(base.path().trim_end_matches('/'))?;
                let target = next.query().map_or(path.into(), |query| format!("{path}?{query}"));
                return (next.origin() == base.origin())
                    .then(|| Map::from_iter([("path".into(), target.into()), ("query".into(), json!({}))]));
            }
        };
        let changed: Vec<_> = next.query_pairs().filter(|pair| !url.query_pairs().any(|sent| sent == *pair)).collect();
        if let Some(own) = arguments.iter().find(|own| own.ends_path)
            && let (Some((holder, last)), Some((own_holder, own_last))) = (split_path(next), split_path(url))
            && holder == own_holder
            && last != own_last
        {
            return Some(Map::from_iter([own.with(&last)]));
        }
        let argument_for = |name: &str| {
            // Microsoft writes both `$skiptoken` and `$skipToken`.
            let is_alike = |own: &&PagingArgument| names_a_page(name) && plain_name(&own.parameter) == plain_name(name);
            let in_query = || arguments.iter().filter(|own| !own.ends_path);
            in_query().find(|own| own.parameter == name).or_else(|| in_query().find(is_alike))
        };
        let known: Vec<_> = changed.iter().filter_map(|(name, value)| Some((argument_for(name)?, value))).collect();
        // If a parameter that the action lacks has changed, the others alone might ask for this same page again.
        let is_enough = known.len() == changed.len() || known.iter().any(|(own, _)| names_a_page(&own.parameter));
        (is_enough && !known.is_empty()).then(|| known.into_iter().map(|(own, value)| own.with(value)).collect())
    }

    /// Returns the argument that takes a token or a number which the reply gives.
    fn changes_from(
        &self,
        fields: &BTreeMap<String, Value>,
        response: &Response,
        json: &str,
    ) -> Option<Map<String, Value>> {
        let Self::Declared(arguments) = self else { return None };
        let has_more = has_more(fields);
        let taking = |names: &[&str]| {
            names
                .iter()
                .find_map(|name| arguments.iter().find(|own| !own.ends_path && plain_name(&own.parameter) == *name))
        };
        let text = |name: &str| match fields.get(name)? {
            Value::String(text) if !text.is_empty() => Some(text.clone()),
            number @ Value::Number(_) => Some(number.to_string()),
            _ => None,
        };
        let token = || taking(&TOKEN_PARAMETERS).zip(TOKEN_FIELDS.into_iter().find_map(text));
        let number = || {
            let in_header = response.header("x-next-page").filter(|page| !page.is_empty()).map(String::from);
            taking(&["page"]).zip(in_header.or_else(|| text("nextpage")))
        };
        // Airtable's `offset` is a token, which only a page with a successor has. A number there is the page's own start.
        let offset = || {
            let token =
                fields.get("offset")?.as_str().filter(|text| !text.is_empty() && text.parse::<u64>().is_err())?;
            taking(&["offset"]).zip(Some(token.to_owned()))
        };
        let cursor = || taking(&["cursor"]).zip(has_more.and_then(|_| text("cursor")));
        let last_id = || {
            let last = entries(entries(json).find(|field| field.name() == "data")?.value).last()?;
            let id = unquoted(entries(last.value).find(|field| field.name() == "id")?.value)?;
            taking(&["startingafter"]).zip(has_more.map(|_| id.into_owned()))
        };
        if has_more == Some(false) {
            return None;
        }
        let (own, value) = token().or_else(number).or_else(offset).or_else(cursor).or_else(last_id)?;
        Some(Map::from_iter([own.with(&value)]))
    }
}

impl PagingArgument {
    fn with(&self, value: &str) -> (String, Value) {
        let number = if self.is_number { value.parse::<i64>().ok() } else { None };
        (self.argument.clone(), number.map_or(value.into(), Value::from))
    }
}

/// Returns the relation and the target of each link in the `Link` headers.
pub(super) fn links(response: &Response) -> impl Iterator<Item = (String, &str)> {
    let lines = response.headers.get_all(http::header::LINK).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split('<')).filter_map(|link| {
        let (target, about) = link.split_once('>')?;
        let relation = about.split(';').find_map(|parameter| parameter.trim().strip_prefix("rel="))?;
        Some((relation.trim_matches(['"', ',', ' ']).to_lowercase(), target))
    })
}

/// Says where the next page is, when none of the action's arguments leads there.
fn beyond_the_action(url: &Url, next: &Url) -> Option<String> {
    let start = "There are more results, but this action has no argument for them.";
    match (next.query(), split_path(next)) {
        (Some(query), _) => Some(format!("{start} The next page's query is: {query}")),
        (None, Some((_, last))) if next.path() != url.path() => {
            Some(format!("{start} Give the app's action for further results this cursor: {last}"))
        }
        _ => None,
    }
}

/// Returns a URL's path without its last segment, and that segment decoded.
fn split_path(url: &Url) -> Option<(&str, String)> {
    let (holder, last) = url.path().rsplit_once('/')?;
    Some((holder, percent_encoding::percent_decode_str(last).decode_utf8_lossy().into()))
}

fn has_more(fields: &BTreeMap<String, Value>) -> Option<bool> {
    ["hasmore", "hasnextpage"].iter().find_map(|name| fields.get(*name)?.as_bool())
}

fn plain_name(parameter: &str) -> String {
    letters(parameter.rsplit('/').next().unwrap_or_default())
}

/// Returns the short values that a JSON object has outside of any list, by the letters of their names. The outermost wins.
fn scalar_fields(json: &str) -> BTreeMap<String, Value> {
    const MAX_VALUE_BYTES: usize = 4_000;
    const MAX_FIELDS: usize = 200;
    let mut found = BTreeMap::new();
    let mut objects = if json.trim_ascii_start().starts_with('{') { vec![(String::new(), json)] } else { Vec::new() };
    for _ in 0..MAX_DEPTH {
        let fields = std::mem::take(&mut objects)
            .into_iter()
            .flat_map(|(parent, object)| entries(object).map(move |field| (parent.clone(), field)));
        for (parent, field) in fields.take(MAX_FIELDS) {
            let name = letters(&field.name());
            if field.value.starts_with('{') {
                objects.push((name, field.value));
            } else if !field.value.starts_with('[') && field.value.len() <= MAX_VALUE_BYTES {
                let name = if parent == "next" { parent + &name } else { name };
                found.entry(name).or_insert_with(|| serde_json::from_str(field.value).unwrap_or_default());
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn next(parameter: &str, link: &str, json: &str) -> Option<String> {
        let argument = PagingArgument {
            argument: "at".into(),
            parameter: parameter.into(),
            is_number: parameter == "page",
            ends_path: parameter == "locator",
        };
        let headers = [(http::header::LINK, link.parse().unwrap())].into_iter().collect();
        let response = Response { status: http::StatusCode::OK, headers, body: Default::default(), cut: false };
        let note = Paging::Declared(vec![argument]).next_page(
            &"https://api.test/items?q=a".parse().unwrap(),
            &response,
            json,
        )?;
        Some(note.sentence.rsplit(' ').next().unwrap().into())
    }

    #[test]
    fn each_common_way_to_page_gives_the_actions_own_argument() {
        for (parameter, link, json, expected) in [
            ("page", "</items?q=a&page=2>; rel=\"next\", </items?page=9>; rel=\"last\"", "[]", Some(r#"{"at":2}"#)),
            ("limit", "</items?limit=5&cursor=c>; rel=next", "[]", Some("limit=5&cursor=c")),
            ("pageToken", "", r#"{"items":[],"nextPageToken":"t"}"#, Some(r#"{"at":"t"}"#)),
            ("cursor", "", r#"{"response_metadata":{"next_cursor":"c"}}"#, Some(r#"{"at":"c"}"#)),
            ("cursor", "", r#"{"response_metadata":{"next_cursor":""}}"#, None),
            ("after", "", r#"{"paging":{"next":{"after":"7"}}}"#, Some(r#"{"at":"7"}"#)),
            (
                "/variables/after",
                "",
                r#"{"data":{"issues":{"pageInfo":{"hasNextPage":true,"endCursor":"e"}}}}"#,
                Some(r#"{"at":"e"}"#),
            ),
            ("/variables/after", "", r#"{"data":{"issues":{"pageInfo":{"hasNextPage":false,"endCursor":"e"}}}}"#, None),
            ("starting_after", "", r#"{"data":[{"id":"a"},{"id":"b"}],"has_more":true}"#, Some(r#"{"at":"b"}"#)),
            ("offset", "", r#"{"items":[],"next":"https://api.test/items?q=a&offset=20"}"#, Some(r#"{"at":"20"}"#)),
            (
                "$skiptoken",
                "",
                r#"{"@odata.nextLink":"https://api.test/items?q=a&%24skipToken=t"}"#,
                Some(r#"{"at":"t"}"#),
            ),
            ("$skip", "", r#"{"@odata.nextLink":"https://api.test/items?q=a&$skip=10"}"#, Some(r#"{"at":"10"}"#)),
            ("q", "", r#"{"done":false,"nextRecordsUrl":"/items/01g-2000"}"#, Some("01g-2000")),
            ("locator", "", r#"{"done":false,"nextRecordsUrl":"/01g-4000"}"#, Some(r#"{"at":"01g-4000"}"#)),
            ("offset", "", r#"{"records":[],"offset":"itr1/rec2"}"#, Some(r#"{"at":"itr1/rec2"}"#)),
            ("offset", "", r#"{"records":[],"offset":20}"#, None),
            ("/pagination/starting_after", "", r#"{"pages":{"next":{"starting_after":"s"}}}"#, Some(r#"{"at":"s"}"#)),
            ("page[after]", "", r#"{"meta":{"has_more":true,"after_cursor":"c"}}"#, Some(r#"{"at":"c"}"#)),
            ("page[after]", "", r#"{"meta":{"has_more":false},"links":{"next":"/items?page[after]=c"}}"#, None),
            ("page", "", r#"{"items":[{"next":"https://api.test/items?page=3"}]}"#, None),
        ] {
            assert_eq!(next(parameter, link, json).as_deref(), expected, "{json}");
        }
    }
}
