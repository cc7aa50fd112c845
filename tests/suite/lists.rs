//! No update replaces a list unasked, and editing one keeps its other items.

use std::sync::{Arc, Mutex};

use arc0_core::provider::Provider;
use axum::Json;

use crate::support::*;

async fn connected(app: HttpApp) -> World {
    let described = app.app();
    let world = World::bare(|builder, upstream| {
        let on_mock = app.clone().with_field("url", &upstream.url);
        let app = on_mock.or_else(|_| app.replace_url(&described.base_urls[0], &upstream.url)).unwrap();
        let has_oauth = described.auth_methods.iter().any(|method| method.oauth.is_some());
        builder.app(if has_oauth { app.oauth_client("id", "secret") } else { app })
    })
    .await;
    ReadyConnection::new(world.ann().connect(&described.id)).add().await.unwrap();
    world.upstream.answer(|_| "{}");
    world
}

/// An event with two guests. Somebody else adds one just before each of the first `races` writes.
async fn calendar(races: usize) -> (World, Arc<Mutex<Value>>) {
    let world = connected(apps::google_calendar()).await;
    let guests = json!([{ "email": "A@example.com", "responseStatus": "accepted" }, { "email": "b@example.com", "optional": true }]);
    let event = Arc::new(Mutex::new(json!({ "id": "e1", "etag": "\"0\"", "attendees": guests })));
    let (stored, writes) = (event.clone(), Mutex::new(0..));
    world.upstream.answer(move |seen| {
        let mut event = stored.lock().unwrap();
        if seen.method == "PATCH" {
            let number = writes.lock().unwrap().next().unwrap();
            if number < races {
                event["attendees"]
                    .as_array_mut()
                    .unwrap()
                    .push(json!({ "email": format!("late{number}@example.com") }));
                event["etag"] = format!("\"{}\"", number + 1).into();
            }
            if event["etag"] != seen.header("if-match") {
                return StatusCode::PRECONDITION_FAILED.into_response();
            }
            event["attendees"] = seen.json()["attendees"].take();
        }
        Json(event.clone()).into_response()
    });
    (world, event)
}

async fn edit(world: &World, action: &str, guests: &[&str]) -> Result<Output> {
    world.call(&format!("google-calendar_{action}"), json!({ "event_id": "e1", "guests": guests })).await
}

fn methods(world: &World) -> String {
    world.upstream.take().iter().map(|seen| seen.method.as_str()).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn adding_or_removing_a_guest_keeps_the_others_and_their_answers() {
    let (world, event) = calendar(0).await;
    edit(&world, "add_guests", &["c@example.com", "a@example.com", "C@example.com"]).await.unwrap();
    edit(&world, "remove_guests", &["B@example.com"]).await.unwrap();
    assert_eq!(
        event.lock().unwrap()["attendees"],
        json!([{ "email": "A@example.com", "responseStatus": "accepted" }, { "email": "c@example.com" }])
    );
    assert_eq!(methods(&world), "GET PATCH GET PATCH");

    let unchanged = edit(&world, "add_guests", &["c@example.com"]).await.unwrap().json().unwrap();
    assert_eq!(strings(&unchanged["attendees"], "email"), ["A@example.com", "c@example.com"]);
    assert_eq!(methods(&world), "GET");
}

#[tokio::test]
async fn a_change_between_the_read_and_the_write_is_not_overwritten() {
    let (world, event) = calendar(1).await;
    edit(&world, "add_guests", &["c@example.com"]).await.unwrap();
    assert_eq!(strings(&event.lock().unwrap()["attendees"], "email")[2..], ["late0@example.com", "c@example.com"]);

    let (world, _) = calendar(usize::MAX).await;
    let error = edit(&world, "add_guests", &["c@example.com"]).await.unwrap_err();
    assert_has(error.message(), "nothing was changed");
    assert_eq!(methods(&world), "GET PATCH GET PATCH GET PATCH");
}

#[tokio::test]
async fn nothing_is_written_after_a_read_that_cannot_be_trusted() {
    let world = connected(apps::google_calendar()).await;
    for (status, reply) in [
        (200, r#"{"attendees": []}"#),
        (200, r#"{"etag": "1", "attendeesOmitted": true, "attendees": []}"#),
        (200, r#"{"etag": "1", "attendees": "many"}"#),
        (200, r#"{"etag": "1", "attendees": [{"id": 25000000000000000001}]}"#),
        (200, r#"{"etag": "1", "attendees": [{"email": "#),
        (500, "Oops"),
    ] {
        world.upstream.answer(move |_| (StatusCode::from_u16(status).unwrap(), reply));
        let error = edit(&world, "add_guests", &["c@example.com"]).await.unwrap_err();
        assert!(error.message().contains("nothing was changed") && !error.message().contains("may have"), "{error}");
        assert_eq!(methods(&world), "GET", "{reply}");
    }
}

#[tokio::test]
async fn a_conditional_write_that_may_have_arrived_is_not_sent_again() {
    let world = connected(apps::google_calendar()).await;
    world.upstream.answer(|seen| match seen.method.as_str() {
        "GET" => (StatusCode::OK, r#"{"etag": "1"}"#),
        _ => (StatusCode::BAD_GATEWAY, ""),
    });
    assert_has(edit(&world, "add_guests", &["c@example.com"]).await.unwrap_err().message(), "may have been made");
    assert_eq!(methods(&world), "GET PATCH");
}

#[tokio::test]
async fn a_built_in_update_asks_only_if_it_would_replace_a_list() {
    let issue = json!({ "owner": "o", "repo": "r", "number": 1 });
    let with = |properties: Value| json!({ "properties": properties });
    for (app, action, target, runs, asks) in [
        (
            apps::google_calendar(),
            "update_event",
            json!({ "event_id": "e" }),
            json!({ "summary": "s" }),
            vec![json!({ "attendees": ["a@example.com"] }), json!({ "attendees": [] }), json!({ "recurrence": [] })],
        ),
        (
            apps::github(),
            "update_issue",
            issue.clone(),
            json!({ "state": "closed" }),
            vec![json!({ "labels": ["bug"] }), json!({ "assignees": ["a"] })],
        ),
        (apps::gitea(), "update_issue", issue, json!({ "state": "closed" }), vec![json!({ "assignees": ["a"] })]),
        (
            apps::channel_talk(),
            "update_user",
            json!({ "user_id": "u" }),
            json!({ "profile": { "name": "n" } }),
            vec![json!({ "tags": ["vip"] }), json!({ "profile": { "plans": ["a"] } })],
        ),
        (
            apps::notion(),
            "update_page",
            json!({ "page_id": "p" }),
            with(json!({ "Name": { "title": [] } })),
            ["multi_select", "people", "relation", "files"].map(|kind| with(json!({ "P": { kind: [] } }))).into(),
        ),
        (
            apps::hubspot(),
            "update_contact",
            json!({ "contact_id": "1" }),
            with(json!({ "phone": "1", "hs_buying_role": ";A;B" })),
            vec![with(json!({ "colors": "A;B" })), with(json!({ "hs_buying_role": "A" }))],
        ),
        (
            apps::hubspot(),
            "update_company",
            json!({ "company_id": "1" }),
            with(json!({ "name": "n" })),
            vec![with(json!({ "hs_additional_domains": "example.com" }))],
        ),
        (
            apps::hubspot(),
            "update_deal",
            json!({ "deal_id": "1" }),
            with(json!({ "amount": "1" })),
            vec![with(json!({ "hs_tag_ids": "1" }))],
        ),
    ] {
        let tool = format!("{}_{action}", app.app().id);
        let world = connected(app).await;
        let call = async |mut arguments: Value| {
            arguments.as_object_mut().unwrap().extend(target.as_object().unwrap().clone());
            world.call(&tool, arguments).await
        };
        call(runs).await.unwrap_or_else(|error| panic!("{tool}: {error}"));
        for arguments in asks {
            assert_eq!(code(call(arguments.clone()).await), "approval_required", "{tool} {arguments}");
        }
        assert_eq!(world.upstream.take().len(), 1, "{tool}");
    }
}

#[test]
fn a_place_in_the_body_that_is_nested_too_deep_is_refused() {
    for entries in [
        "arguments.a = { as = 'PLACE' }",
        "arguments.a = { type = 'array', item = 'PLACE' }",
        "arguments.a = { beside = { 'PLACE' = 1 } }",
        "email_as = 'PLACE'\narguments.to = { in = 'email' }",
    ] {
        let action = "[[actions]]\nname = 'a'\ndescription = 'A.'\nmethod = 'PATCH'\npath = '/a'";
        let file = format!("id = 'x'\nbase_url = 'https://x.test'\n{action}\n{entries}");
        let load = |steps| HttpApp::from_toml(&file.replace("PLACE", &"/a".repeat(steps)));
        load(32).unwrap();
        [33, 100_000]
            .into_iter()
            .for_each(|steps| assert_has(load(steps).unwrap_err().message(), "more than 32 steps"));
    }
}

#[test]
fn a_mistake_in_a_condition_or_an_edit_is_found_when_the_file_is_loaded() {
    for (entries, fault) in [
        ("destructive_if = ['tag']\narguments.tags = {}", "not one of the action's arguments"),
        ("destructive_if = [{ argument = 'a', above = 1 }]\narguments.a = {}", "not a JSON Schema keyword"),
        ("destructive_if = [{ argument = 'a', minimum = 'x' }]\narguments.a = {}", "not valid"),
        ("read_first = {}", "go together"),
        ("arguments.a = { type = 'array', edit = 'add' }", "go together"),
        ("read_first = {}\narguments.a = { edit = 'add' }", "must be a list in a JSON body"),
    ] {
        let action = "[[actions]]\nname = 'a'\ndescription = 'A.'\nmethod = 'PATCH'\npath = '/a'";
        let file = format!("id = 'x'\nbase_url = 'https://x.test'\n{action}\n{entries}");
        assert_has(HttpApp::from_toml(&file).unwrap_err().message(), fault);
    }
}
