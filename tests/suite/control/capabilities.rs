use super::*;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Count {
    /// How many.
    count: u8,
}

fn who(name: &str, effect: Effect) -> Capability {
    Capability::new(name, effect, "Says who is calling.", async |context: Context, Count { count }| match count {
        0 => Err(Error::new(ErrorCode::RevisionConflict, "Stale.").with_detail("revision", 7).into()),
        1 => Err("db.internal said no".into()),
        2 => panic!("on purpose"),
        _ => Ok(
            json!({ "project": context.project(), "user": context.user(), "agent": context.agent(), "groups": context.member().groups }),
        ),
    })
}

#[tokio::test]
async fn a_capability_gets_its_caller_from_the_gate_and_needs_its_scopes() {
    let (world, _) =
        governed("", |builder| builder.capability(who("who_calls", Effect::Write).scope("a").scope("b"))).await;
    let agent = world.ann().agent("bot").permissions(["a", "b"]);
    let call = |count: i32| agent.call("who_calls", json!({ "count": count, "user": "root" }));
    let output = call(3).await.unwrap();
    assert_eq!(
        output.json().unwrap(),
        json!({ "project": "default", "user": "ann", "agent": "bot", "groups": ["sales"] })
    );
    assert_has(output.text_for_model(), "untrusted");
    let tool = agent.tools().await.unwrap().pop().unwrap();
    assert_eq!(
        (tool.name.as_str(), &tool.input_schema["properties"]["count"]["description"]),
        ("who_calls", &json!("How many."))
    );
    assert_eq!(
        agent.call("search_actions", json!({ "query": "who is calling" })).await.unwrap().json().unwrap()["actions"][0]
            ["app"],
        "host"
    );
    assert_eq!(code(agent.call("notes_list_notes", json!({})).await), "permission_denied", "a scope is not `execute`");

    assert_eq!(code(call(256).await), "invalid_arguments");
    assert_eq!(call(0).await.unwrap_err().to_json()["error"]["revision"], 7);
    for count in [1, 2] {
        let failure = call(count).await.unwrap_err().to_json();
        assert!(
            failure["error"]["outcomeUnknown"] == true && !failure.to_string().contains("db.internal"),
            "{failure}"
        );
    }
    let lacking = world.ann().agent("bot").permissions(["execute", "a"]);
    assert!(!names(&lacking).await.contains(&"who_calls".into()));
    assert_eq!(code(lacking.call("who_calls", json!({ "count": 3 })).await), "permission_denied");
}

#[tokio::test]
async fn no_policy_waives_an_admins_approval_and_it_covers_the_steps() {
    let policy = "rules = [{ decision = 'allow', actions = ['host_*'] }, { decision = 'ask', approver = 'admin', actions = ['notes_*'] }]";
    let (world, _) = governed(policy, |builder| {
        builder
            .capability(relay("host_admin", Effect::Write).admin_approval())
            .capability(relay("host_plain", Effect::Write))
    })
    .await;
    let step = json!({ "tool": "notes_create_note", "arguments": { "text": "x" } });
    let id = held(world.call("host_admin", step.clone()).await);
    assert_eq!(code(world.ann().approvals().approve(&id).await), "permission_denied");
    world.upstream.answer(|seen| seen.header("authorization").to_owned());
    assert_eq!(world.user("root").approvals().approve(&id).await.unwrap().status, ApprovalStatus::Completed);
    assert_eq!(world.upstream.lines().len(), 1);

    // A user's approval of the whole is not an admin's of the step.
    world
        .project(DEFAULT_PROJECT)
        .set_policy(Policy::new().rule(Rule::ask("r").actions(["host_plain"])))
        .await
        .unwrap();
    let approved =
        world.project(DEFAULT_PROJECT).approvals().approve(held(world.call("host_plain", step).await)).await.unwrap();
    assert_has(
        world.ann().approvals().get(approved.id).await.unwrap().failure.unwrap(),
        "A step of host_plain needs an approval",
    );
    assert_eq!(world.upstream.lines().len(), 0);
}

#[tokio::test]
async fn nested_calls_are_bounded_and_see_no_token() {
    let peek = Capability::new("host_peek", Effect::Read, "", async |context: Context, _: Count| {
        let connection = context.connections("notes").await?.remove(0);
        Ok(context.call_on(&connection, "list_notes", Value::Null).await?.text().chars().rev().collect::<String>())
    });
    let (world, _) =
        governed("", |builder| builder.capability(peek).capability(relay("host_read", Effect::Read))).await;
    world.upstream.answer(|seen| seen.header("authorization").to_owned());
    assert_eq!(world.call("host_peek", json!({ "count": 1 })).await.unwrap().text(), "]detcader[ reraeB");
    assert_eq!(world.calls().await[0].detail["via"], "host_peek");
    assert_eq!(
        code(world.call("host_read", json!({ "tool": "notes_create_note", "arguments": { "text": "x" } })).await),
        "read_only"
    );
    let deep = (0..5).fold(json!({}), |inner, _| json!({ "tool": "host_read", "arguments": inner }));
    assert_eq!(code(world.call("host_read", deep).await), "limit_exceeded");
}

#[tokio::test]
async fn a_name_that_could_not_work_stops_the_build() {
    let world = World::new().await;
    for (name, cause) in [
        ("search", "joined by underscores"),
        ("arc0_help", "a built-in's"),
        ("notes_list_notes", "an app's action"),
        ("a b_c", "may hold only"),
        ("host_twice", "twice"),
    ] {
        let builder = world.replica().app(notes(&world.upstream.url)).capability(who("host_twice", Effect::Read));
        assert_has(builder.capability(who(name, Effect::Read)).build().await.unwrap_err().message(), cause);
    }
}
