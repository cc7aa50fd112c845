//! Studio makes product demos, and opens itself to agents with arc0's capabilities. It runs on loopback
//! with sample data, and prints what a client needs.
//!
//! ```sh
//! cargo run --example studio               # or `-- read_only`, or `-- off`
//! ```

mod app;
mod people;

use arc0_core::{AgentAccess, Arc0, BoxError, Brand, ExposeSecret, LocalVault, ToolMode};
use arc0_storage_memory::MemoryStorage;
use axum::routing::post;

use crate::people::{ADMIN, EDITOR, People, WORKSPACE};

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let access: AgentAccess = std::env::args().nth(1).as_deref().unwrap_or("full").parse()?;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    let builder = Arc0::builder(&url)
        .storage(MemoryStorage::new())
        .vault(LocalVault::ephemeral())
        .sign_in(People)
        .directory(People)
        .brand(Brand::new("Studio").accent("#7c3aed"))
        .tool_mode(ToolMode::Direct)
        .agent_access(access);
    let arc0 = app::offer(builder, &format!("{url}/crm"))?.build().await?;

    // Only `sync_leads` can use the CRM, so no agent gets around its approval.
    let workspace = arc0.project(WORKSPACE);
    workspace
        .user(ADMIN)
        .connect("crm")
        .for_project()
        .capabilities_only()
        .with_keys([("key", "sample-crm-key")])
        .await?;

    let scopes = ["demos:read", "analytics:read", "leads:read", "demos:write", "demos:publish", "crm:sync"];
    let agent = workspace.user(EDITOR).personal_token("sample").permissions(scopes).await?;
    let service = workspace.service_credential("ci").permissions(["demos:read"]).await?;
    println!("Sign in at {url}. Held calls print their link in the agent's reply.\n");
    println!("MCP   {url}/mcp, with OAuth or the editor's personal token\n      {}\n", agent.key.expose_secret());
    println!("REST  {}\n      {}", service.url, service.key.expose_secret());

    let crm = post(async |contact: String| {
        println!("The sample CRM got {contact}");
        contact
    });
    let router = people::routes().route("/crm/contacts", crm).merge(arc0.router());
    axum::serve(listener, router).with_graceful_shutdown(async { _ = tokio::signal::ctrl_c().await }).await?;
    arc0.shutdown().await;
    Ok(())
}
