//! `arc0 audit`.

use std::{collections::BTreeMap, time::Duration};

use arc0_core::{AuditEntry, AuditFilter};
use serde_json::json;

use super::Run;
use crate::{
    arguments::Audit,
    failure::Result,
    terminal::table,
    words::{self, joined},
};

const PAGE: usize = 1_000;
const POLL: Duration = Duration::from_millis(500);
/// An entry has its time before it is committed, so a later look can find an earlier one.
const OVERLAP: Duration = Duration::from_secs(25);

impl Run {
    pub(super) async fn audit(&self, Audit { follow, limit, agent, action, outcome }: Audit) -> Result {
        let filter = AuditFilter { user: self.only_user.clone(), agent, action, outcome, ..AuditFilter::default() };
        let (began, mut entries) = (self.host.arc0.now(), self.host.project.audit(&filter, limit.into()).await?);
        entries.reverse();
        if !follow {
            let head = ["TIME (UTC)", "OUTCOME", "USER", "AGENT", "WHAT", "DETAIL"];
            self.terminal.show(json!({ "entries": entries }), || {
                table(
                    head,
                    entries.iter().map(row),
                    "The log has no such entry. It names actions as policy does, with no label: acme_request.",
                )
            });
            return Ok(());
        }

        let floor = entries.first().filter(|_| entries.len() == usize::from(limit)).map(|oldest| oldest.id.clone());
        let (mut seen, mut looked_at) = (BTreeMap::new(), began);
        loop {
            for entry in entries.iter().filter(|entry| seen.insert(entry.id.clone(), entry.at).is_none()) {
                let [time, outcome, user, agent, what, detail] = row(entry);
                let line =
                    format!("{time}  {outcome:<7}  {user:<10}  {agent:<14}  {what:<32}  {detail}").replace('\n', " ");
                if !if self.terminal.json {
                    self.terminal.print_json(&json!(entry).to_string())
                } else {
                    self.terminal.print(line.trim_end())
                } {
                    return Ok(());
                }
            }
            tokio::time::sleep(POLL).await;
            let since = std::mem::replace(&mut looked_at, self.host.arc0.now()) - OVERLAP;
            seen.retain(|_, at| *at >= since);
            entries =
                self.all_entries(AuditFilter { since: Some(since), after_id: floor.clone(), ..filter.clone() }).await?;
        }
    }

    /// Oldest first.
    async fn all_entries(&self, mut filter: AuditFilter) -> Result<Vec<AuditEntry>> {
        let mut all = Vec::new();
        loop {
            let page = self.host.project.audit(&filter, PAGE).await?;
            filter.before_id = page.last().filter(|_| page.len() == PAGE).map(|last| last.id.clone());
            all.extend(page);
            if filter.before_id.is_none() {
                all.reverse();
                return Ok(all);
            }
        }
    }
}

fn row(entry: &AuditEntry) -> [String; 6] {
    [
        words::timestamp(entry.at),
        entry.outcome.clone(),
        joined(&entry.user),
        joined(&entry.agent),
        words::what(entry),
        words::details(entry),
    ]
}
