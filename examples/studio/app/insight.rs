//! Analytics and funnels, and under a scope of their own the people behind them.

use std::collections::{BTreeMap, BTreeSet};

use arc0_core::{Capability, Effect::Read, Result};
use serde_json::{Value, json};

use super::{
    Studio,
    model::{Nothing, OneDemo, Workspace},
};

pub fn all(studio: &Studio) -> Vec<Capability> {
    vec![
        studio.capability("get_analytics", Read, "A demo's views and completions.", analytics).scope("analytics:read"),
        studio
            .capability("get_step_funnel", Read, "How many visitors reached each step of a demo.", funnel)
            .scope("analytics:read"),
        studio
            .capability("list_visitors", Read, "List who visited which demo, and how far they got.", visitors)
            .scope("leads:read"),
        studio
            .capability("list_accounts", Read, "List the companies that visitors came from.", accounts)
            .scope("leads:read"),
        studio
            .capability("list_leads", Read, "List the leads, and whether the CRM has them.", leads)
            .scope("leads:read"),
    ]
}

fn reached(workspace: &Workspace, demo: &str, step: usize) -> usize {
    workspace.visits.iter().filter(|visit| visit.demo == demo && visit.steps_seen >= step).count()
}

fn analytics(workspace: &mut Workspace, OneDemo { demo }: OneDemo) -> Result<Value> {
    let last = workspace.demo(&demo)?.steps.len();
    Ok(json!({ "views": reached(workspace, &demo, 0), "completions": reached(workspace, &demo, last) }))
}

fn funnel(workspace: &mut Workspace, OneDemo { demo }: OneDemo) -> Result<Value> {
    let steps = 1..=workspace.demo(&demo)?.steps.len();
    Ok(
        json!({ "funnel": steps.map(|step| json!({ "step": step, "visitors": reached(workspace, &demo, step) })).collect::<Value>() }),
    )
}

fn visitors(workspace: &mut Workspace, _: Nothing) -> Result<Value> {
    Ok(json!({ "visits": workspace.visits }))
}

fn accounts(workspace: &mut Workspace, _: Nothing) -> Result<Value> {
    let mut accounts: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for visit in &workspace.visits {
        if let Some(account) = &visit.account {
            accounts.entry(account).or_default().insert(&visit.visitor);
        }
    }
    let accounts = accounts.iter().map(|(account, visitors)| json!({ "account": account, "visitors": visitors.len() }));
    Ok(json!({ "accounts": accounts.collect::<Value>() }))
}

fn leads(workspace: &mut Workspace, _: Nothing) -> Result<Value> {
    Ok(json!({ "leads": workspace.leads }))
}
