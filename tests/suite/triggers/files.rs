//! Triggers in app files.

use super::*;

#[test]
fn a_faulty_trigger_is_named_with_its_line() {
    for (from, to, cause) in [
        ("by_time = {", "by_position = true\nby_time = {", "exactly one of"),
        ("time = \"at\"\n", "", "needs `time`"),
        ("id = \"id\"\ntime", "time", "needs `id`"),
        ("newest_first = true, since = { as = \"since\", format = \"seconds\" }, ", "", "whole list"),
        ("format = \"seconds\"", "template = \"after\"", "no `{}`"),
        ("reads = [\"list_tickets\"]", "reads = [\"list_ticket\"]", "list_ticket"),
        ("name = \"logged\"", "name = \"list_tickets\"", "same name"),
        ("name = \"logged\"", "name = \"ticket_created\"", "declared twice"),
        ("method = \"GET\"\npath = \"/log\"", "method = \"DELETE\"\npath = \"/log\"", "GET or POST"),
        ("list = \"tickets\"", "page = { as = \"page\" }", "`page` takes"),
        ("payload = { id = \"integer\" }", "payload = { id = \"int\" }", "integer"),
        (
            "payload = { id = \"integer\" }",
            &format!("payload = {{ '{}' = 'string' }}", ".a".repeat(100_000)),
            "32 steps",
        ),
        ("time = \"at\"", &format!("time = '{}'", ".a".repeat(33)), "32 steps"),
        ("keep = { id = \"id\" }", &format!("keep = {{ id = '{}' }}", ".a".repeat(33)), "32 steps"),
        ("/hooks/{$id}", "/hooks/{$hook}", "$hook"),
        ("[webhooks]\nheader = \"X-Signature\"", "", "needs `[webhooks]`"),
        ("header = \"X-Signature\"", "header = \"X\"\nsigned = \"{timestamp}\"", "must hold `{body}`"),
    ] {
        assert!(FILE.contains(from), "{from}");
        let faults = AppFileCheck::of(&FILE.replace(from, to)).faults;
        assert!(
            matches!(&faults[..], [fault] if fault.message.contains(cause) && fault.line > 20),
            "{cause}: {faults:?}"
        );
    }
}

#[test]
fn a_file_as_people_save_it_has_the_same_triggers() {
    use provider::Provider;
    let saved = format!(
        "\u{FEFF}{}",
        FILE.replace('\n', " \r\n").replace("\"seconds\"", "\" Seconds\"").replace("\"GET\"", "\"get\"")
    );
    assert_eq!(HttpApp::from_toml(&saved).unwrap().triggers(), HttpApp::from_toml(FILE).unwrap().triggers());
}

#[tokio::test]
async fn a_projects_own_file_registers_no_hook_and_cannot_poll_with_a_write() {
    let upstream = Upstream::start().await;
    let desk = Desk::with(|builder| builder.allow_host(upstream.host())).await;
    let tickets = desk.tickets.clone();
    upstream.answer(move |seen| tickets.answer(seen, system_time()));
    let file =
        FILE.replace("id = \"desk\"", "id = \"own\"").replace("\"GET\"\npath = \"/log\"", "\"POST\"\npath = \"/log\"");
    desk.project(DEFAULT_PROJECT).add_app(NewApp::from_toml(&file).unwrap()).await.unwrap();
    desk.ann().connect("own").field("url", &upstream.url).with_keys([("key", KEY)]).await.unwrap();
    assert_eq!(code(desk.ann().subscribe("own.logged", json!({})).await), "unknown_action");
    desk.ann().subscribe("own.ticket_created", json!({})).await.unwrap();
    desk.open(1);
    assert_eq!(ids(&desk.after(60).await), [1]);
    assert!(upstream.take().iter().all(|seen| seen.method == "GET"));
}

#[tokio::test]
async fn rows_are_told_by_their_position_even_after_one_above_is_deleted() {
    let heard = Heard::default();
    let trigger = "[[triggers]]\nname = 'row_added'\ndescription = ''\nmethod = 'GET'\npath = '/rows'\nby_position = true\npayload = { position = 'integer', values = 'array' }";
    let world = World::bare(|builder, upstream| {
        builder
            .on_event(heard.clone())
            .app(HttpApp::from_toml(&format!("id = 'sheet'\nbase_url = '{}'\n{trigger}", upstream.url)).unwrap())
    })
    .await;
    world.connect("sheet").await;
    world.upstream.answer(|_| r#"[["a"], ["b"]]"#);
    world.ann().subscribe("sheet.row_added", Value::Null).await.unwrap();
    for (rows, expected) in [
        (r#"[["a"], ["b"], [], ["b"]]"#, json!([{ "position": 4, "values": ["b"] }])),
        (r#"[["b"], [], ["b"], ["c"]]"#, json!([{ "position": 4, "values": ["c"] }])),
        (r#"[["b"], [], ["b"], ["c", "edited"]]"#, json!([])),
        ("[]", json!([])),
        (r#"[["d"]]"#, json!([{ "position": 1, "values": ["d"] }])),
    ] {
        world.upstream.answer(move |_| rows);
        world.clock.advance(seconds(60));
        while world.work().await.unwrap() > 0 {}
        assert_eq!(fired(&heard.take()).iter().map(|own| own.payload.clone()).collect::<Value>(), expected, "{rows}");
    }
}

/// Ann's subscription to a trigger with these further keys, on a provider that answers each list request so.
async fn subscribed_with(keys: &str, reply: impl Fn(OffsetDateTime) -> Value + Send + Sync + 'static) -> Desk {
    let file = format!(
        "id = 'own'\nbase_url = 'URL'\n[[triggers]]\nname = 'added'\ndescription = 'An item is added.'\nmethod = 'GET'\n\
         path = '/items'\nid = 'id'\ntime = 'at'\nby_time = {{ newest_first = true }}\npayload = {{ id = 'integer' }}\n{keys}"
    );
    let mut desk = Desk::new().await;
    let heard = desk.heard.clone();
    desk.world = World::bare(|builder, upstream| {
        builder.app(HttpApp::from_toml(&file.replace("URL", &upstream.url)).unwrap()).on_event(heard)
    })
    .await;
    desk.upstream.answer(|_| Json(json!({ "items": [] })));
    desk.connect("own").await;
    desk.ann().subscribe("own.added", Value::Null).await.unwrap();
    let reply = reply(desk.clock.now());
    desk.upstream.answer(move |_| Json(reply.clone()));
    desk.upstream.take();
    desk
}

#[tokio::test]
async fn paging_that_repeats_itself_ends() {
    let keys = "list = 'items'\npage = { as = 'page', numbered = true }";
    let desk = subscribed_with(keys, |now| json!({ "items": [{ "id": 1, "at": now.unix_timestamp() }] })).await;
    assert_eq!((ids(&desk.after(60).await), desk.upstream.take().len()), (vec![1], 2));
}

#[tokio::test]
async fn a_reply_without_its_list_is_a_failure_unless_the_file_expects_that() {
    for (keys, status) in [("", SubscriptionStatus::Failing), ("may_omit_list = true", SubscriptionStatus::Active)] {
        let desk = subscribed_with(&format!("list = 'items'\n{keys}"), |_| json!({ "error": "down" })).await;
        desk.after(60).await;
        assert_eq!(desk.status().await.status, status);
    }
}

#[tokio::test]
async fn details_are_read_once_for_each_item_of_a_burst() {
    let items = |now: OffsetDateTime| json!({ "items": Value::from_iter((1..=35).map(|id| json!({ "id": id, "at": now.unix_timestamp() }))) });
    let desk = subscribed_with("list = 'items'\ndetails = { path = '/items/{id}' }", items).await;
    assert_eq!((ids(&desk.after(60).await), desk.upstream.take().len()), (Vec::from_iter(1..=35), 35 + 4));
}
