//! What a host or a user sets and reads.

use super::*;

#[tokio::test]
#[ignore = "takes large inputs: tests/real/capped"]
async fn connections_keys_and_ids() {
    let world = World::new().await;
    let (ann, id) = (world.ann(), world.connect("acme").await.id);
    bound("a description", 1_000, 1 << 24, "1000", async |size| ann.edit(&id).description(text(size)).await).await;
    bound("tags", 100, 100_000, "100", async |count| ann.edit(&id).tags(names(count)).await).await;
    bound("agents", 100, 100_000, "100", async |count| ann.edit(&id).only_agents(names(count)).await).await;
    bound("shares", 100, 2_000, "100", async |count| {
        names(count).into_iter().fold(ann.edit(&id), |edit, name| edit.share_with_user(name, true)).await
    })
    .await;
    bound("a label", 32, 1 << 24, "32", async |size| ann.rename(&id, Some(&text(size))).await).await;
    bound("a key", 8_192, 1 << 24, "8192", async |size| ann.reconnect(&id).with_keys([("key", text(size))]).await)
        .await;
    let with_key = async |size| ann.reconnect(&id).with_keys([("key", text(size))]).await;
    assert_has(with_key(4).await.and(with_key(1).await).unwrap_err().message(), "short");
    bound("a field", 512, 1 << 24, "512", async |size| {
let app = HttpApp::from_toml("id = 'a'\nbase_url = 'https://a.test'\nfields = [{ name = 'team', label = 'Team' }]\n[[auth]]\nid = 'none'");
app.unwrap().with_field("team", &text(size))
}).await;
    bound("an app's id", 32, 1 << 24, "32", async |size| world.add(NewApp::api(text(size), "https://a.test")).await)
        .await;
    bound("a project's id", 128, 1 << 24, "128", async |size| world.project(text(size)).settings().await).await;
    bound("a user's id", 255, 1 << 24, "255", async |size| world.user(text(size)).mcp_endpoint("bot").await).await;
    bound("an agent's name", 255, 1 << 24, "255", async |size| ann.mcp_endpoint(text(size)).await).await;
    bound("permissions", 200, 100_000, "200", async |count| ann.mcp_endpoint("bot").permissions(names(count)).await)
        .await;
    bound("a key's days", 366, usize::MAX / 86_400, "366", async |days| {
        ann.mcp_endpoint("bot").expires_in(seconds(days as u64 * 86_400)).await
    })
    .await;
    bound("connections", 200, 1_000, "200", async |count| {
        for label in names(count) {
            world.user(count.to_string()).connect("acme").label(label).with_keys([("key", KEY)]).await?;
        }
        Ok::<_, Error>(())
    })
    .await;
}

#[tokio::test]
#[ignore = "takes large inputs: tests/real/capped"]
async fn policies() {
    let world = World::new().await;
    let set = async |text: String| world.project(DEFAULT_PROJECT).set_policy(Policy::from_toml(&text)?).await;
    let when = |condition: String| set(format!("[[rules]]\ndecision = 'deny'\nwhen = '{condition}'"));
    bound("a policy", (512 << 10) - 1, 64 << 20, "512 KiB", async |size| set(format!("#{}", text(size))).await).await;
    bound("rules", 2_000, 10_000, "2000", async |count| {
        set("[[rules]]\ndecision='deny'\nusers=['u']\n".repeat(count)).await
    })
    .await;
    bound("a condition", 1_980, 400_000, "000", async |size| when(format!("args.a == \"{}\"", text(size))).await).await;
    bound("a condition's nesting", 20, 900, "24", async |depth| {
        when(format!("{}args.a{}", "(".repeat(depth), ")".repeat(depth))).await
    })
    .await;

    world.connect("acme").await;
    when("args.body.items.exists(a, args.body.items.exists(b, a + b < 0))".into()).await.unwrap();
    bound("a condition's iterations, as their root", 310, 100_000, "Policy", async |count| {
        world.call("acme__request", json!({ "method": "POST", "path": "/", "body": { "items": vec![1; count] } })).await
    })
    .await;
}

#[tokio::test]
#[ignore = "takes large inputs: tests/real/capped"]
async fn the_audit_log() {
    use arc0_core::storage::{Commit, Storage};

    let storage = arc0_storage_memory::MemoryStorage::new();
    let world = World::bare(|builder, _| builder.storage(storage.clone())).await;
    world.ann().mcp_endpoint("bot").await.unwrap();
    let entry = world.log().await.remove(0);
    for thousand in 0..500 {
        let audit = (0..1_000).map(|number| AuditEntry { id: format!("z{thousand:03}{number:03}"), ..entry.clone() });
        storage.commit(&Commit { writes: Vec::new(), audit: audit.collect() }).await.unwrap();
    }
    let (project, all) = (world.project(DEFAULT_PROJECT), AuditFilter::default());
    for (asked, given) in [(999, 999), (usize::MAX, 1_000)] {
        assert_eq!(project.audit(&all, asked).await.unwrap().len(), given);
    }
    let kept = storage.audit(DEFAULT_PROJECT, &all, usize::MAX).await.unwrap();
    assert_eq!((kept.len(), kept[0].id.as_str()), (100_000, "z499999"));
}
