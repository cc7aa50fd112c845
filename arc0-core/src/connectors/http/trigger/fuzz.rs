//! Part of the fuzz target for the pages of a trigger's list. It panics if it finds a fault.

use serde_json::json;

use super::{DeclaredTrigger, table::Method};
use crate::{
    base::{json::paths::parse_keeping_digits, scrub::Scrubber},
    model::trigger::{Occurrence, time_window::TimeWindow},
    net::Response,
};

/// Each item must make an event that can be stored, and none may be new when the same page is read again.
pub(in crate::connectors::http) fn check_page(declared: &DeclaredTrigger, response: &Response) {
    let Ok(page) = declared.list.read(response, None) else { return };
    let now = page.date.unwrap_or(time::OffsetDateTime::UNIX_EPOCH);
    for item in &page.items {
        let data = parse_keeping_digits(&declared.list.selection.apply(&item.json).take_output()).unwrap_or_default();
        let event = Occurrence::new(&item.id, item.time.unwrap_or(now), data).cleaned(&Scrubber::default());
        assert!(json!(event).get("data").is_some_and(serde_json::Value::is_object));
    }
    if let Method::Time(by_time) = &declared.method {
        let items = page.items.iter().map(|item| (item.id.as_str(), item.time.unwrap_or(now).unix_timestamp()));
        let mut window = TimeWindow::from(0);
        window.read_page(now.unix_timestamp(), items.clone());
        assert!(page.items.len() > 1_000 || !window.read_page(now.unix_timestamp(), items).contains(&true));
        window.end_scan(300);
        by_time.since(window.floor());
    }
}
