//! Calls, refusals and errors over time, as stacked bars.

use std::time::Duration;

use arc0_core::{AuditFilter, OffsetDateTime, Project};
use serde_json::Value;

use crate::{failure::Result, words};

const BARS: u32 = 48;
const PAGE: usize = 1_000;
/// Storage can't count, so a busy log is charted only this far back.
const MAX_ENTRIES: usize = 20_000;
const SERIES: [&str; 3] = ["ok", "refused", "failed"];

pub struct Chart {
    pub bars: Vec<Bar>,
    /// What the chart's full height stands for.
    pub top: u64,
    /// If there were too many entries, the time before which none was counted.
    pub cut_at: Option<String>,
}

pub struct Bar {
    pub from: String,
    /// As in `SERIES`.
    pub counts: [u64; 3],
}

/// Part of a bar, in hundredths of the chart's height from its top.
pub struct Piece {
    pub series: &'static str,
    pub y: f64,
    pub height: f64,
}

impl Chart {
    pub async fn count(
        project: &Project,
        mut filter: AuditFilter,
        now: OffsetDateTime,
        span: Duration,
    ) -> Result<Self> {
        let (start, step) = (now - span, span / BARS);
        let mut bars: Vec<Bar> =
            (0..BARS).map(|index| Bar { from: minute(start + step * index), counts: [0; 3] }).collect();
        let (mut read, mut cut_at) = (0, None);

        while cut_at.is_none() {
            let entries = project.audit(&filter, PAGE).await?;
            for entry in &entries {
                let index = (((entry.at - start) / step) as usize).min(bars.len() - 1);
                let Some(Bar { counts: [ok, refused, failed], .. }) = bars.get_mut(index) else { continue };
                match (entry.event.as_str(), entry.outcome.as_str()) {
                    ("call", "ok") => *ok += 1,
                    ("call", "refused") => *refused += 1,
                    ("call", "failed" | "unknown") => *failed += 1,
                    // The first of them has an entry of its own.
                    ("rate_limit.exceeded", _) => {
                        *refused += entry.detail.get("refusals").and_then(Value::as_u64).unwrap_or(1).saturating_sub(1)
                    }
                    _ => {}
                }
            }
            let Some(last) = entries.last().filter(|_| entries.len() == PAGE) else { break };
            read += PAGE;
            (filter.before_id, cut_at) = (Some(last.id.clone()), (read >= MAX_ENTRIES).then(|| minute(last.at)));
        }
        let tallest = bars.iter().map(|bar| bar.counts.iter().sum()).max().unwrap_or_default();
        Ok(Self { bars, top: round_up(tallest), cut_at })
    }

    pub fn totals(&self) -> [u64; 3] {
        self.bars
            .iter()
            .fold([0; 3], |[a, b, c], Bar { counts: [ok, refused, failed], .. }| [a + ok, b + refused, c + failed])
    }

    pub fn pieces(&self, bar: &Bar) -> Vec<Piece> {
        let stacked = SERIES.into_iter().zip(bar.counts).filter(|(_, count)| *count > 0).scan(
            100.0,
            |y: &mut f64, (series, count)| {
                let height = count as f64 * 100.0 / self.top as f64;
                *y -= height;
                Some(Piece { series, y: *y, height })
            },
        );
        stacked.collect()
    }
}

/// To a number whose half is whole and easy to read.
fn round_up(count: u64) -> u64 {
    let unit = 10_u64.pow(count.max(1).ilog10());
    [2, 4, 6, 8].into_iter().map(|times| times * unit).find(|top| *top >= count).unwrap_or(10 * unit)
}

fn minute(time: OffsetDateTime) -> String {
    words::timestamp(time).chars().take(16).collect()
}
