//! Auditing a demo, drafting edits, and change sets: previewed, applied against a revision, reverted.

use arc0_core::{
    Capability,
    Effect::{Read, Write},
    Error, ErrorCode, Result,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Studio,
    model::{Change, ChangeSet, Field, OneDemo, Workspace, not_found},
};

const LONGEST_COPY: usize = 160;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Edit {
    /// The step's number, from 1.
    step: usize,
    field: Field,
    /// What the field is to become.
    #[schemars(length(max = 20_000))]
    text: String,
}

#[derive(Deserialize, JsonSchema)]
struct Replacement {
    demo: String,
    /// The text to look for in the captured pages.
    #[schemars(length(min = 1))]
    find: String,
    #[schemars(length(max = 200))]
    replace: String,
}

#[derive(Deserialize, JsonSchema)]
struct Proposal {
    demo: String,
    #[schemars(length(min = 1, max = 100))]
    edits: Vec<Edit>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OneChangeSet {
    /// The id from preview_change_set.
    change_set: String,
}

pub fn all(studio: &Studio) -> Vec<Capability> {
    let all = [
        studio.capability(
            "draft_copy",
            Read,
            "Draft copy for the steps that lack it, as edits to preview.",
            draft_copy,
        ),
        studio.capability(
            "plan_html_edits",
            Read,
            "Plan a replacement in a demo's captured pages, as edits to preview.",
            plan_html_edits,
        ),
        studio.capability(
            "preview_change_set",
            Write,
            "Make edits into a change set, and show each before and after. The demo stays as it is.",
            preview,
        ),
        studio.capability(
            "apply_change_set",
            Write,
            "Apply a change set, if the demo is still as it was previewed.",
            apply,
        ),
        studio.capability(
            "revert_change_set",
            Write,
            "Undo a change set, if nothing has changed since it was applied.",
            revert,
        ),
    ];
    let audit = studio.capability(
        "audit_demo",
        Read,
        "Find what is weak in a demo: missing or long copy, and images with no text.",
        audit,
    );
    all.into_iter()
        .map(|capability| capability.scope("demos:write"))
        .chain([audit])
        .map(|capability| capability.scope("demos:read"))
        .collect()
}

fn audit(workspace: &mut Workspace, OneDemo { demo }: OneDemo) -> Result<Value> {
    let findings = workspace.demo(&demo)?.steps.iter().zip(1..).flat_map(|(step, number)| {
        let checks = [
            (step.copy.is_empty(), "It has no copy."),
            (step.copy.chars().count() > LONGEST_COPY, "Its copy is too long to read at a glance."),
            (
                step.html.matches("<img").count() > step.html.matches(" alt=").count(),
                "An image has no alternative text.",
            ),
        ];
        checks
            .into_iter()
            .filter(|(found, _)| *found)
            .map(move |(_, finding)| json!({ "step": number, "finding": finding }))
    });
    Ok(json!({ "findings": findings.collect::<Value>() }))
}

fn draft_copy(workspace: &mut Workspace, OneDemo { demo }: OneDemo) -> Result<Value> {
    let bare = workspace.demo(&demo)?.steps.iter().zip(1..).filter(|(step, _)| step.copy.is_empty());
    let edits: Vec<Edit> =
        bare.map(|(bare, step)| Edit { step, field: Field::Copy, text: format!("{} to go on.", bare.title) }).collect();
    Ok(json!({ "demo": demo, "edits": edits }))
}

fn plan_html_edits(workspace: &mut Workspace, Replacement { demo, find, replace }: Replacement) -> Result<Value> {
    let pages = workspace.demo(&demo)?.steps.iter().zip(1..).filter(|(step, _)| step.html.contains(&find));
    let edits: Vec<Edit> =
        pages.map(|(page, step)| Edit { step, field: Field::Html, text: page.html.replace(&find, &replace) }).collect();
    Ok(json!({ "demo": demo, "edits": edits }))
}

fn preview(workspace: &mut Workspace, Proposal { demo, edits }: Proposal) -> Result<Value> {
    let mut draft = workspace.demo(&demo)?.clone();
    let changes = edits.into_iter().map(|Edit { step, field, text }| {
        Ok(Change { before: std::mem::replace(draft.field(step, field)?, text.clone()), step, field, after: text })
    });
    let (changes, id) = (changes.collect::<Result<_>>()?, format!("change-{}", workspace.change_sets.len() + 1));
    workspace.change_sets.push(ChangeSet { id, demo, base_revision: draft.revision, applied_revision: None, changes });
    Ok(json!(workspace.change_sets.last()))
}

fn apply(workspace: &mut Workspace, OneChangeSet { change_set: id }: OneChangeSet) -> Result<Value> {
    let set = change_set(workspace, &id)?.clone();
    let demo = workspace.demo(&set.demo)?;
    demo.check_revision(set.base_revision)?;
    for change in set.changes {
        *demo.field(change.step, change.field)? = change.after;
    }
    demo.revision += 1;
    let (revision, summary) = (demo.revision, demo.summary());
    change_set(workspace, &id)?.applied_revision = Some(revision);
    Ok(summary)
}

fn revert(workspace: &mut Workspace, OneChangeSet { change_set: id }: OneChangeSet) -> Result<Value> {
    let set = change_set(workspace, &id)?.clone();
    let demo = workspace.demo(&set.demo)?;
    demo.check_revision(
        set.applied_revision
            .ok_or_else(|| Error::new(ErrorCode::InvalidArguments, "That change set was never applied."))?,
    )?;
    for change in set.changes.into_iter().rev() {
        *demo.field(change.step, change.field)? = change.before;
    }
    demo.revision += 1;
    Ok(demo.summary())
}

fn change_set<'a>(workspace: &'a mut Workspace, id: &str) -> Result<&'a mut ChangeSet> {
    workspace.change_sets.iter_mut().find(|set| set.id == id).ok_or_else(|| not_found("change set"))
}
