//! One gate: no door lets through what another refuses.

use proptest::{prelude::*, strategy::ValueTree, test_runner::TestRunner};

use super::*;
use crate::services::PETS;

const POLICY: &str = r#"
    rules = [
        { decision = "deny", actions = ["notes_list_notes", "acme_get", "pets_listPets", "host_hidden"] },
        { decision = "deny", actions = ["notes_create_note", "host_denied"], when = "args.text == 'no'" },
        { decision = "deny", actions = ["acme_request"], when = "args.path.startsWith('/admin')" },
        { decision = "ask", actions = ["host_held"] },
    ]
"#;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Text {
    text: String,
}

#[tokio::test]
async fn no_hidden_denied_or_held_call_reaches_its_provider_by_any_door() {
    let (world, _) = governed(POLICY, |builder| {
        let reaching_out = ["host_hidden", "host_denied", "host_held"].map(|name| {
            Capability::new(name, Effect::Write, "", async |context: Context, Text { text }| {
                Ok(context.call("notes_create_note", json!({ "text": text + "!" })).await?.text())
            })
        });
        reaching_out.into_iter().fold(builder.capability(relay("host_relay", Effect::Write)), Builder::capability)
    })
    .await;
    world
        .project(DEFAULT_PROJECT)
        .add_app(NewApp::openapi("pets", PETS).base_url(&world.upstream.url).trusted())
        .await
        .unwrap();
    world.ann().connect("pets").allow_writes().with_keys([("key", KEY)]).await.unwrap();
    world.connect("acme").await;
    let off = world.ann().connect("notes").label("off").with_keys([("key", KEY)]).await.unwrap();
    world.ann().edit(off.id).tools_off(["create_note"]).await.unwrap();
    world.ann().connect("notes").label("ro").read_only().with_keys([("key", KEY)]).await.unwrap();
    let pet = world
        .ann()
        .connection_actions(
            &world.ann().connections().await.unwrap().into_iter().find(|own| own.app == "pets").unwrap().id,
        )
        .await
        .unwrap();
    let delete_pet = pet.into_iter().find(|action| action.effect == Effect::Destructive).unwrap().name;
    let client = world.client().await;
    world.upstream.take();

    let cases = [
        ("notes_list_notes", json!({}), "policy_denied"),
        ("acme__get", json!({ "path": "/x" }), "policy_denied"),
        ("pets_listPets", json!({}), "policy_denied"),
        ("pets__call", json!({ "operation": "listPets" }), "policy_denied"),
        ("host_hidden", json!({ "text": "x" }), "policy_denied"),
        ("notes__off__create_note", json!({ "text": "x" }), "tool_disabled"),
        ("notes__ro__create_note", json!({ "text": "x" }), "read_only"),
        ("notes_create_note", json!({ "text": "no" }), "policy_denied"),
        ("acme__request", json!({ "method": "POST", "path": "admin/x" }), "policy_denied"),
        ("host_denied", json!({ "text": "no" }), "policy_denied"),
        ("notes_delete_note", json!({ "id": "1" }), "approval_required"),
        ("acme__request", json!({ "method": "DELETE", "path": "/x" }), "approval_required"),
        ("pets__call_write", json!({ "operation": delete_pet, "arguments": { "id": "1" } }), "approval_required"),
        ("host_held", json!({ "text": "x", "confirmed": true }), "approval_required"),
    ];
    for (tool, arguments, refusal) in cases {
        let wrapped = json!({ "action": tool, "arguments": arguments });
        let nested = json!({ "tool": tool, "arguments": arguments });
        for (tool, arguments) in [(tool, arguments), ("execute_action", wrapped), ("host_relay", nested)] {
            let mut seen = Vec::new();
            for client in client.in_each_revision() {
                seen.push(client.refusal(tool, arguments.clone()).await);
            }
            let message = json!([{ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": tool, "arguments": arguments } }]);
            let batch = answer(http().post(&client.url).bearer_auth(&client.key).json(&message)).await.1;
            let over_rest = answer(rest(&world, &client.key, tool).json(&arguments)).await.1;
            seen.extend(
                [&batch[0]["result"]["structuredContent"], &over_rest]
                    .map(|body| body["error"]["code"].as_str().unwrap().to_owned()),
            );
            let job = world.ann().service("job");
            seen.push(code(world.call(tool, arguments.clone()).await).into());
            seen.push(code(job.call(tool, arguments.clone()).await).into());
            seen.push(code(job.stream(tool, arguments.clone()).await).into());
            // A step of a capability can't be held.
            let refusal = if tool == "host_relay" {
                refusal.replace("approval_required", "policy_denied")
            } else {
                refusal.into()
            };
            assert_eq!(seen, [refusal.as_str(); 9], "{tool} {arguments}");
        }
    }
    assert_eq!(world.upstream.lines(), [""; 0]);
    world.call("host_denied", json!({ "text": "yes" })).await.unwrap();
    assert_eq!(world.upstream.lines(), ["POST /v1/notes"], "the same doors are open to what is allowed");
}

#[tokio::test]
async fn an_action_that_is_missing_from_the_list_is_always_refused() {
    let (world, _) = governed("rules = [{ decision = 'allow', effects = ['destructive'] }]", |builder| builder).await;
    let (project, id) = (world.project(DEFAULT_PROJECT), world.ann().connections().await.unwrap().remove(0).id);
    let calls = [("notes_list_notes", None), ("notes_create_note", Some("text")), ("notes_delete_note", Some("id"))];
    let pick = |items: &'static [&'static str]| prop::sample::select(items);
    let rule = (
        pick(&["allow", "ask", "deny"]),
        pick(&["*", "*_notes", "*_note", "*create*"]),
        pick(&["true", "agent == 'x'", "args.text == 'a'", "!has(args.id)", "args.id != 'a' || 'sales' in groups"]),
    );
    let setting = (
        prop::collection::vec(rule, 0..4),
        pick(&["allow", "ask", "deny"]),
        prop::array::uniform4(prop::bool::weighted(0.15)),
    );
    let (mut runner, mut outcomes) = (TestRunner::deterministic(), [0; 2]);
    for _ in 0..150 {
        let (rules, default, [read_only, off, other_agent, deployment_reads]) =
            setting.new_tree(&mut runner).unwrap().current();
        let rules: Value = rules
            .iter()
            .map(|(decision, pattern, when)| json!({ "decision": decision, "actions": [pattern], "when": when }))
            .collect();
        project
            .set_policy(
                Policy::from_json(&json!({ "default": { "write": default }, "rules": rules }).to_string()).unwrap(),
            )
            .await
            .unwrap();
        project
            .set_agent_access(if deployment_reads { AgentAccess::ReadOnly } else { AgentAccess::Full })
            .await
            .unwrap();
        let edit =
            world.ann().edit(&id).read_only(read_only).tools_on(["list_notes"]).tools_off(off.then_some("list_notes"));
        edit.only_agents([if other_agent { "other" } else { "bot" }]).await.unwrap();
        world.clock.advance(seconds(60));

        let listed = names(&world.ann().agent("bot")).await;
        let found = world.call("search_actions", json!({ "query": "", "app": "notes" })).await.unwrap().json().unwrap();
        assert_eq!(strings(&found["actions"], "name"), listed);
        for (tool, argument) in calls {
            let is_listed = listed.contains(&tool.into());
            outcomes[usize::from(is_listed)] += 1;
            for value in ["a", "b"].into_iter().filter(|_| !is_listed) {
                let refusal = code(world.call(tool, argument.map_or(json!({}), |name| json!({ name: value }))).await);
                assert!(
                    ["policy_denied", "read_only", "tool_disabled", "permission_denied"].contains(&refusal),
                    "{tool}: {refusal}"
                );
            }
        }
    }
    assert!(outcomes.iter().all(|count| *count > 100), "{outcomes:?}");
    assert_eq!(world.upstream.lines(), [""; 0]);
}
