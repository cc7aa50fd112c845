//! Polls a declared trigger: reads pages from a cursor on, and makes events of the new items.

use futures_util::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use time::{OffsetDateTime, format_description::well_known::Rfc3339};

use super::{
    PAGE, POSITION, TriggerCall,
    page::{Item, ItemDetails, NextPage, Page},
    table::{ByTime, Method, Since, TimeFormat},
};
use crate::{
    base::{
        json::paths::{parse_keeping_digits, scalar_at},
        token::Digest,
    },
    connectors::{
        http::{
            plan::{encode, fixed_pairs, text_form::SLOT},
            shape::ReadAs,
        },
        mail::gmail,
    },
    model::{
        action::Arguments,
        trigger::{
            Occurrence, Polled,
            id_set::IdSet,
            position::{Batch, BatchLimit, Position},
            time_window::TimeWindow,
        },
    },
    net::Request,
    provider::ProviderError,
};

/// A poll stops after this many pages or events, and the next goes on at once.
const MAX_PAGES: usize = 10;
const ENOUGH_EVENTS: usize = 200;
/// A longer scan is given up, and reported as a gap.
const MAX_PAGES_OF_A_SCAN: usize = 2_000;
/// A caller that takes only part of a poll has the rest read again, so one poll asks for few details.
const DETAILS_OF_A_POLL: BatchLimit = BatchLimit { events: 10, bytes: usize::MAX };
const DETAILS_AT_ONCE: usize = 5;
const USUAL_LATENESS: u32 = 300;
/// A page's token that is refused after this many seconds has probably expired, and its scan starts over.
const TOKEN_LIFETIME: i64 = 120;

/// What a trigger's cursor holds.
#[derive(Serialize, Deserialize)]
struct Cursor {
    state: State,
    /// The page at which a scan goes on, and when that was learnt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    page: Option<(NextPage, i64)>,
    /// Stands for each page that the scan has read, so that paging which goes round in a circle ends.
    #[serde(default, skip_serializing_if = "IdSet::is_empty")]
    pages_read: IdSet,
}

/// What has been taken from a page.
struct Taken {
    new: Vec<Item>,
    /// The next page, if the scan goes on.
    next: Option<NextPage>,
    gap: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum State {
    Time(TimeWindow),
    Provider(String),
    /// The number of rows, and a digest of the last.
    Rows(usize, String),
}

impl TriggerCall<'_> {
    pub(in crate::connectors::http) async fn poll(
        &self,
        arguments: &Arguments,
        cursor: Option<&str>,
    ) -> Result<Polled, ProviderError> {
        let arguments = &self.plan()?.prepare(&self.declared.request, arguments.clone())?.arguments;
        let mut polled = match self.declared.list.details {
            None => self.find_items(arguments, cursor).await?,
            Some(_) => self.find_few_items(arguments, cursor).await?,
        };
        let events: Vec<_> = polled.events.drain(..).map(|found| self.with_payload(found, arguments)).collect();
        Ok(Polled { events: stream::iter(events).buffered(DETAILS_AT_ONCE).try_collect().await?, ..polled })
    }

    /// Does what [`find_items`](Self::find_items) does, but leaves the rest of a page for the next poll.
    async fn find_few_items(&self, arguments: &Arguments, cursor: Option<&str>) -> Result<Polled, ProviderError> {
        let from = cursor.map(|cursor| serde_json::from_str(cursor).unwrap_or_else(|_| Position::at(String::new())));
        let found = self.find_items(arguments, from.as_ref().map(|from| from.cursor.as_str())).await?;
        let Batch { events, position, has_more, gap } =
            from.unwrap_or_else(|| Position::at(String::new())).advance(found, DETAILS_OF_A_POLL);
        Ok(Polled { events, cursor: json!(position).to_string(), has_more, gap })
    }

    /// Returns events whose data is still the item's whole text.
    async fn find_items(&self, arguments: &Arguments, cursor: Option<&str>) -> Result<Polled, ProviderError> {
        let Some(cursor) = cursor else { return Ok(Polled::new(Vec::new(), self.start(arguments).await?)) };
        let polled = match serde_json::from_str(cursor) {
            Ok(cursor) => self.scan(arguments, cursor).await?,
            Err(_) => None,
        };
        match polled {
            Some(polled) => Ok(polled),
            None => Ok(Polled::gap(Box::pin(self.start(arguments)).await?)),
        }
    }

    /// Returns the cursor of the present.
    async fn start(&self, arguments: &Arguments) -> Result<String, ProviderError> {
        let state = match &self.declared.method {
            Method::Time(by_time) => State::Time(self.present_window(by_time, arguments).await?),
            Method::Cursor(by_cursor) => State::Provider(self.ask(&by_cursor.start, arguments).await?),
            Method::Position => rows_state(&self.read_page(arguments, None, None).await?.items),
        };
        Ok(json!(Cursor { state, page: None, pages_read: IdSet::default() }).to_string())
    }

    /// Returns a window that has seen the recent items, so that only those which appear after now are new.
    async fn present_window(&self, by_time: &ByTime, arguments: &Arguments) -> Result<TimeWindow, ProviderError> {
        let (late, mut began_at) = (lateness(by_time), self.access.now().unix_timestamp());
        let (mut window, mut next) = (TimeWindow::from(began_at - late), None);
        for _ in 0..MAX_PAGES {
            let page = match self.read_page(arguments, by_time.since(window.floor()), next.as_ref()).await {
                Err(ProviderError::RateLimited { .. }) if next.is_some() => break,
                page => page?,
            };
            if next.is_none() && self.clock(&page) < began_at - late / 2 - 2 {
                // The provider's clock is behind, so its present would lie under the floor.
                began_at = self.clock(&page);
                window = TimeWindow::from(began_at - late);
                continue;
            }
            next = self.take_by_time(by_time, &mut window, page).next;
            if next.is_none() {
                return Ok(window);
            }
        }
        // The recent items can't all be read, so late arrivals count from now on only.
        window.end_scan(late);
        window.raise_floor(began_at);
        Ok(window)
    }

    /// Reads on from a cursor. Returns `None` if the provider, or this version of the trigger, no longer accepts it.
    async fn scan(
        &self,
        arguments: &Arguments,
        Cursor { mut state, page, mut pages_read }: Cursor,
    ) -> Result<Option<Polled>, ProviderError> {
        let (now, time_to_stop) = (self.access.now().unix_timestamp(), self.access.context().time_left() * 2 / 3);
        let mut may_start_over = page.as_ref().is_some_and(|(_, learnt_at)| now > learnt_at + TOKEN_LIFETIME);
        let (mut next, mut found) = (page.map(|(next, _)| next), Vec::new());
        let mut gap = self.skip_what_is_gone(&mut state, now);
        // A limit of its own is counted once for each poll.
        let most_pages = if self.declared.trigger.limit.is_some() { 1 } else { MAX_PAGES };
        let mut requests = 0;
        while requests < most_pages {
            let position = match (&self.declared.method, &state) {
                (Method::Time(by_time), State::Time(window)) => by_time.since(window.floor()),
                (Method::Cursor(_), State::Provider(cursor)) => Some(cursor.clone()),
                (Method::Position, State::Rows(..)) => None,
                _ => return Ok(None),
            };
            let is_gone = |status| matches!(&self.declared.method, Method::Cursor(own) if own.gone.contains(&status));
            let mut page = match self.read_page(arguments, position, next.as_ref()).await {
                Ok(page) => page,
                // What has been found is delivered, and the next poll meets the failure.
                Err(_) if !found.is_empty() => break,
                Err(ProviderError::RateLimited { .. }) if requests > 0 && next.is_some() => break,
                Err(ProviderError::Failed { status: Some(400..500), .. }) if may_start_over => {
                    (next, may_start_over, pages_read) = (None, false, IdSet::default());
                    continue;
                }
                Err(ProviderError::Failed { status: Some(status), .. }) if next.is_none() && is_gone(status) => {
                    return Ok(None);
                }
                Err(error) => return Err(error),
            };
            if pages_read.len() >= MAX_PAGES_OF_A_SCAN {
                return Ok(None);
            }
            let ids: Vec<_> =
                page.items.iter().filter(|item| !item.id.is_empty()).map(|item| item.id.as_str()).collect();
            if !pages_read.insert(&if ids.is_empty() { json!(page.next) } else { json!(ids) }.to_string()) {
                page.next = None;
            }
            let taken = self.take(&mut state, page)?;
            (next, may_start_over, gap, requests) = (taken.next, false, gap || taken.gap, requests + 1);
            found.extend(taken.new);
            let enough = if self.declared.list.details.is_some() { 1 } else { ENOUGH_EVENTS };
            if next.is_none() || found.len() >= enough || self.access.context().time_left() < time_to_stop {
                break;
            }
        }
        if matches!(&self.declared.method, Method::Time(by_time) if by_time.newest_first) {
            found.reverse();
        }
        found.sort_by_key(|item| item.time);
        let event = |item: Item| Occurrence::new(item.id, item.time.unwrap_or(self.access.now()), item.json.into());
        let (events, has_more) = (found.into_iter().map(event).collect(), next.is_some());
        let pages_read = if has_more { pages_read } else { IdSet::default() };
        let cursor = json!(Cursor { state, page: next.map(|next| (next, now)), pages_read }).to_string();
        Ok(Some(Polled { events, cursor, has_more, gap }))
    }

    /// Returns true if the window began before what the provider keeps, and moves it on.
    fn skip_what_is_gone(&self, state: &mut State, now: i64) -> bool {
        const DAY: i64 = 86_400;
        let (Method::Time(ByTime { kept_days: Some(days), .. }), State::Time(window)) = (&self.declared.method, state)
        else {
            return false;
        };
        let oldest = now - DAY * i64::from(*days);
        let is_gap = window.floor() < oldest;
        if is_gap {
            // With an hour to spare, the same gap is not reported again while the rest is read.
            window.raise_floor(oldest + DAY / 24);
        }
        is_gap
    }

    /// Moves the state past a page.
    fn take(&self, state: &mut State, page: Page) -> Result<Taken, ProviderError> {
        match (&self.declared.method, &mut *state) {
            (Method::Time(by_time), State::Time(window)) => Ok(self.take_by_time(by_time, window, page)),
            (_, State::Rows(count, last)) => {
                let (start, after) = (first_new_row(&page.items, *count, last), rows_state(&page.items));
                *state = after;
                let row = |(position, row): (usize, Item)| Item {
                    id: format!("{position}/{}", digest_of(&row)),
                    json: format!(r#"{{"position":{position},"values":{}}}"#, row.json),
                    ..row
                };
                let new = (1..).zip(page.items).skip(start).filter(|(_, own)| own.counts && own.json != "[]");
                Ok(Taken { new: new.map(row).collect(), next: None, gap: false })
            }
            _ => {
                if page.next.is_none() {
                    let missing = || ProviderError::failed("the last page doesn't give the provider's new position");
                    *state = State::Provider(page.cursor.ok_or_else(missing)?);
                }
                Ok(Taken {
                    new: page.items.into_iter().filter(|item| item.counts).collect(),
                    next: page.next,
                    gap: false,
                })
            }
        }
    }

    fn take_by_time(&self, by_time: &ByTime, window: &mut TimeWindow, page: Page) -> Taken {
        let (clock, second) = (self.clock(&page), |item: &Item| item.time.map(OffsetDateTime::unix_timestamp));
        let is_past_floor =
            by_time.newest_first && page.items.last().and_then(second).is_some_and(|time| time < window.floor());
        let has_settled = |item: &Item| {
            by_time.settle_seconds.zip(second(item)).is_none_or(|(wait, time)| time + i64::from(wait) <= clock)
        };
        let items: Vec<Item> = page.items.into_iter().filter(|item| item.counts && has_settled(item)).collect();
        let is_new =
            window.read_page(clock, items.iter().map(|item| (item.id.as_str(), second(item).unwrap_or(clock))));
        let next = if is_past_floor { None } else { page.next };
        let gap = next.is_none() && window.end_scan(lateness(by_time));
        Taken {
            new: items.into_iter().zip(is_new).filter_map(|(item, is_new)| is_new.then_some(item)).collect(),
            next,
            gap,
        }
    }

    /// Returns the earlier of arc0's time and the provider's, because a window that is too wide loses nothing.
    fn clock(&self, page: &Page) -> i64 {
        page.date.into_iter().fold(self.access.now(), Ord::min).unix_timestamp()
    }

    async fn read_page(
        &self,
        arguments: &Arguments,
        position: Option<String>,
        page: Option<&NextPage>,
    ) -> Result<Page, ProviderError> {
        let (plan, list, mut values) = (self.plan()?, self.declared.list.clone(), arguments.clone());
        let name_of = |argument: &str| plan.parameters.iter().find(|own| own.argument == argument).map(|own| &own.name);
        // Google Drive takes its position and its next page in one parameter.
        if let Some(mut position) = position.filter(|_| page.is_none() || name_of(POSITION) != name_of(PAGE)) {
            let join = if let Method::Time(ByTime { since: Some(since), .. }) = &self.declared.method {
                &*since.join
            } else {
                ""
            };
            for own in plan.parameters.iter().rev().filter(|own| Some(&own.name) == name_of(POSITION)) {
                if let Some(value) = values.remove(&own.argument) {
                    position =
                        [&encode::scalar(&own.list.to_send(own.extras.text.to_send(value))), join, &position].concat();
                }
            }
            values.insert(POSITION.into(), position.into());
        }
        match page {
            Some(NextPage::Token(token)) => _ = values.insert(PAGE.into(), token.as_str().into()),
            Some(NextPage::Number(number)) => _ = values.insert(PAGE.into(), (*number).into()),
            Some(NextPage::Query(_)) | None => {}
        }
        let mut request = plan.request(self.access, values, Default::default())?;
        if let Some(NextPage::Query(query)) = page {
            request = request.replace_query(query);
        }
        let (response, asked) = (self.send(request).await?, page.cloned());
        self.access.http().allowance.process(response.body.len(), move || list.read(&response, asked.as_ref())).await?
    }

    async fn with_payload(&self, found: Occurrence, arguments: &Arguments) -> Result<Occurrence, ProviderError> {
        let list = &self.declared.list;
        let mut json = found.data.as_str().unwrap_or_default().to_owned();
        if let Some(details) = &list.details
            && let Some(Value::Object(more)) = self.details(details, &json, arguments).await?
            && let Some(Value::Object(mut fields)) = parse_keeping_digits(&json)
        {
            fields.extend(more);
            json = Value::Object(fields).to_string();
        }
        let data = parse_keeping_digits(&list.selection.apply(&json).take_output()).unwrap_or_else(|| json!({}));
        Ok(Occurrence { data, ..found })
    }

    /// Returns `None` for details that can never be had, as of an item that has been deleted since.
    async fn details(
        &self,
        details: &ItemDetails,
        item: &str,
        arguments: &Arguments,
    ) -> Result<Option<Value>, ProviderError> {
        let value_of =
            |name: &str| scalar_at(item, name).or_else(|| arguments.get(name).map(encode::scalar)).unwrap_or_default();
        let Ok(path) = details.path.fill(|name| encode::in_path(name, &value_of(name), false)) else { return Ok(None) };
        let target = format!("{path}?{}", fixed_pairs(&details.query).collect::<Vec<_>>().join("&"));
        let request = Request::below(http::Method::GET, self.access.base_url()?, target.trim_end_matches('?'))?;
        let response = match self.send(request).await {
            Err(ProviderError::Failed { status: Some(400..500), .. } | ProviderError::TooLarge(_)) => return Ok(None),
            response => response?,
        };
        let read_as = self.declared.list.read_as;
        let bytes = response.body.len();
        let read = move || match (parse_keeping_digits(&response.text()), read_as) {
            (Some(mail), Some(ReadAs::Gmail)) => Some(gmail::readable(mail)),
            (parsed, _) => parsed,
        };
        Ok(self.access.http().allowance.process(bytes, read).await?)
    }
}

impl ByTime {
    /// Returns the value of the `since` parameter. It is a second early, because some APIs leave out the time itself.
    pub(super) fn since(&self, floor: i64) -> Option<String> {
        let (Since { format, template, .. }, second) = (self.since.as_ref()?, floor - 1);
        let time = match format.unwrap_or(TimeFormat::Rfc3339) {
            TimeFormat::Rfc3339 => OffsetDateTime::from_unix_timestamp(second).ok()?.format(&Rfc3339).ok()?,
            TimeFormat::Seconds => second.to_string(),
            TimeFormat::Milliseconds => (second * 1_000).to_string(),
        };
        Some(template.as_deref().unwrap_or(SLOT).replace(SLOT, &time))
    }
}

fn lateness(by_time: &ByTime) -> i64 {
    i64::from(by_time.late_seconds.unwrap_or(USUAL_LATENESS)) + i64::from(by_time.settle_seconds.unwrap_or(0))
}

fn digest_of(row: &Item) -> String {
    Digest::of(&[&crate::base::json::compact(&row.json)]).short(16).into()
}

fn rows_state(rows: &[Item]) -> State {
    State::Rows(rows.len(), rows.last().map(digest_of).unwrap_or_default())
}

/// Returns how many rows are old. Rows above the one that was last may have been added or deleted, so that is looked for.
fn first_new_row(rows: &[Item], count: usize, last: &str) -> usize {
    let places = (1..).zip(rows).filter(|(_, row)| digest_of(row) == last).map(|(position, _)| position);
    places.min_by_key(|position: &usize| position.abs_diff(count)).unwrap_or(count)
}
