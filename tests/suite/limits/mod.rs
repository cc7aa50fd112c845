//! Each bound in `docs/security.md`, just under and far over. `tests/real/capped` runs these with a cap on memory
//! and time. Rates, and the lifetimes of links, keys and events, are tested with their subjects.

mod apps;
mod backends;
mod lifetimes;
mod mail;
mod replies;
mod requests;
mod settings;
mod waits;

use crate::support::*;

/// `attempt` must work at `limit`, and at `far_over` be refused with these words.
async fn bound<T, E: ToString>(
    what: &str,
    limit: usize,
    far_over: usize,
    words: &str,
    attempt: impl AsyncFn(usize) -> Result<T, E>,
) {
    assert_eq!(attempt(limit).await.err().map(|error| error.to_string()), None, "{what} at its limit");
    let refusal = attempt(far_over).await.err().map(|error| error.to_string()).unwrap_or_default();
    assert!(
        !refusal.is_empty() && refusal.contains(words) && refusal.len() < 3_000,
        "{what} far over its limit: {refusal:.3000}"
    );
}

fn text(bytes: usize) -> String {
    "x".repeat(bytes)
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("n{number}")).collect()
}

/// JSON that counts as this many values, of the kind that takes the most memory for its size.
fn dense(values: usize) -> String {
    format!("[{}0]", r#"{"":0},"#.repeat(values / 11))
}

fn nested(depth: usize) -> String {
    format!("{}{}", "[".repeat(depth), "]".repeat(depth))
}

/// The page, or its text if it is a refusal.
fn shown(page: Page) -> Result<Page, String> {
    let text =
        || page.html.split_once("<main").map_or(&*page.html, |(_, main)| main).split("<script").take(1).collect();
    if page.status < 400 { Ok(page) } else { Err(text()) }
}

fn uncut(result: Result<Output>) -> Result<Output, String> {
    result.map_err(|error| error.to_string()).and_then(|output| if output.cut { Err("cut".into()) } else { Ok(output) })
}
