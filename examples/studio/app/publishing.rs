//! What leaves the workspace. Each call needs an admin's approval, which works once.

use arc0_core::{BoxError, Capability, Context, Effect::Write, Error, ErrorCode, Owner, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Studio,
    model::{Lead, OneDemo, ShareLink, Workspace, not_found},
};

#[derive(Deserialize, JsonSchema)]
struct Publish {
    demo: String,
    /// The demo's current revision, so that what is published is what was approved.
    revision: u32,
}

#[derive(Deserialize, JsonSchema)]
struct OneLink {
    /// The id from list_share_links.
    link: String,
}

#[derive(Deserialize, JsonSchema)]
struct Sync {
    /// Ids from list_leads.
    #[schemars(length(min = 1, max = 50))]
    leads: Vec<String>,
}

pub fn all(studio: &Studio) -> Vec<Capability> {
    let publishing = [
        studio.capability("publish_demo", Write, "Make a demo public.", publish),
        studio.capability("unpublish_demo", Write, "Take a demo offline.", unpublish),
        studio.capability("create_share_link", Write, "Make a link that shares a demo.", create_link),
        studio.capability("revoke_share_link", Write, "Stop a share link from working.", revoke_link),
    ];
    let studio = studio.clone();
    let sync = Capability::new("sync_leads", Write, "Send leads to the workspace's CRM.", move |context, leads| {
        sync(studio.clone(), context, leads)
    });
    let all =
        publishing.into_iter().map(|capability| capability.scope("demos:publish")).chain([sync.scope("crm:sync")]);
    all.map(Capability::admin_approval).collect()
}

fn publish(workspace: &mut Workspace, Publish { demo, revision }: Publish) -> Result<Value> {
    let demo = workspace.demo(&demo)?;
    demo.check_revision(revision)?;
    demo.published_revision = Some(revision);
    Ok(demo.summary())
}

fn unpublish(workspace: &mut Workspace, OneDemo { demo }: OneDemo) -> Result<Value> {
    let demo = workspace.demo(&demo)?;
    demo.published_revision = None;
    Ok(demo.summary())
}

fn create_link(workspace: &mut Workspace, OneDemo { demo }: OneDemo) -> Result<Value> {
    workspace.demo(&demo)?;
    workspace.share_links.push(ShareLink {
        id: format!("link-{}", workspace.share_links.len() + 1),
        demo,
        revoked: false,
    });
    Ok(json!(workspace.share_links.last()))
}

fn revoke_link(workspace: &mut Workspace, OneLink { link }: OneLink) -> Result<Value> {
    let link = workspace.share_links.iter_mut().find(|own| own.id == link).ok_or_else(|| not_found("share link"))?;
    link.revoked = true;
    Ok(json!(link))
}

/// Acts through the workspace's connection, and never sees its key.
async fn sync(studio: Studio, context: Context, Sync { leads }: Sync) -> std::result::Result<Value, BoxError> {
    let crm = context.connections("crm").await?.into_iter().find(|connection| connection.owner == Owner::Project);
    let crm = crm.ok_or_else(|| {
        Error::new(ErrorCode::NotFound, "No CRM is connected. An admin can connect one in the settings.")
    })?;
    let find =
        |id: &String| studio.with(&context, |workspace| workspace.leads.iter().find(|lead| lead.id == *id).cloned());
    let mut leads: Vec<Lead> =
        leads.iter().map(|id| find(id).ok_or_else(|| not_found("lead"))).collect::<Result<_>>()?;
    leads.sort_by(|a, b| a.id.cmp(&b.id));
    leads.dedup_by(|a, b| a.id == b.id);
    leads.retain(|lead| !lead.synced);
    for lead in &leads {
        context.call_on(&crm, "create_contact", json!({ "email": lead.email, "company": lead.account })).await?;
        studio.with(&context, |workspace| {
            workspace.leads.iter_mut().filter(|own| own.id == lead.id).for_each(|own| own.synced = true)
        });
    }
    Ok(json!({ "synced": leads.len() }))
}
