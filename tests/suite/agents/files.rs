//! Files move between apps by their handles.

use arc0_core::{net::BodyStream, storage::Storage};
use base64::prelude::*;

use super::*;
use crate::control::held;

fn holds(whole: &[u8], part: &[u8]) -> bool {
    whole.windows(part.len()).any(|window| window == part)
}

#[tokio::test]
async fn a_download_becomes_a_handle_that_each_kind_of_file_argument_takes() {
    let (world, bytes) = (shop().await, binary(600_000));
    let named = download(&world, bytes.clone()).await.unwrap().json().unwrap();
    let id = &named["file"];
    assert_eq!(
        named,
        json!({ "file": id, "name": "a b.pdf", "type": "application/pdf", "size": 600_000, "sha256": sha256(&bytes) })
    );
    let send = async |action, arguments| {
        world.call(action, arguments).await.unwrap();
        let seen = world.upstream.last();
        assert_eq!(seen.header("content-length"), seen.bytes.len().to_string());
        seen
    };

    let form = send("shop_attach_receipt", json!({ "title": "May", "receipt": { "file": id } })).await;
    assert!(holds(
        &form.bytes,
        &[b"filename=\"a b.pdf\"\r\nContent-Type: application/pdf\r\n\r\n", &*bytes, b"\r\n--"].concat()
    ));
    for given in [named.clone(), id.clone(), json!({ "file": id }).to_string().into()] {
        let raw = send("shop_put_logo", json!({ "logo": given })).await;
        assert!(raw.bytes == bytes && raw.header("content-type") == "application/pdf");
    }
    let in_json = send("shop_save_page", json!({ "content": { "file": id } })).await.json();
    assert!(in_json == json!({ "content": BASE64_STANDARD.encode(&bytes) }));

    let attachments = json!([{ "file": id, "filename": "Rechnung ä.pdf" }, { "text": "hi", "filename": "a.txt" }]);
    let mail = send("shop_mail_invoice", json!({ "to": "bob@example.test", "attachments": attachments })).await.json();
    let message = BASE64_URL_SAFE.decode(mail["raw"].as_str().unwrap()).unwrap();
    assert!(message.split(|byte| *byte == b'\n').all(|line| line.len() <= 100));
    let message = mail_parser::MessageParser::default().parse(&message).unwrap();
    let attached: Vec<_> = message
        .attachments()
        .map(|part| (mail_parser::MimeHeaders::attachment_name(part).unwrap(), part.contents()))
        .collect();
    assert!(attached == [("Rechnung ä.pdf", &*bytes), ("a.txt", b"hi")]);

    let refusal = world.call("shop_create_order", json!({ "title": { "file": id } })).await.unwrap_err();
    assert_has(refusal.message(), "`title` doesn't take a file");
}

#[tokio::test]
async fn an_openapi_operation_and_a_raw_request_take_handles() {
    let world = shop().await;
    let body =
        |media: &str, schema| json!({ "post": { "requestBody": { "content": { media: { "schema": schema } } } } });
    let paths = json!({
        "/form": body("multipart/form-data", json!({ "properties": { "file": { "type": "string", "format": "binary" } } })),
        "/csv": body("text/csv", json!({ "type": "string" })),
        "/json": body("application/json", json!({ "properties": { "content": { "type": "string", "description": "Must be Base64 encoded." } } })),
    });
    let document = json!({ "openapi": "3.0.0", "servers": [{ "url": world.upstream.url }], "paths": paths });
    world
        .project(DEFAULT_PROJECT)
        .add_app(NewApp::openapi("docs", document.to_string()).base_url(&world.upstream.url).trusted())
        .await
        .unwrap();
    world.ann().connect("docs").auth_method("key").allow_writes().with_keys([("key", KEY)]).await.unwrap();
    world.connect("acme").await;
    let id = world.ann().files().put("a.csv", "text/csv", "x,y").await.unwrap().id;
    let raw = |body| json!({ "method": "POST", "path": "/x", "body": body });

    for (action, arguments, sent) in [
        (
            "docs_post_form",
            json!({ "body": { "file": { "file": id } } }),
            "filename=\"a.csv\"\r\nContent-Type: text/csv\r\n\r\nx,y\r\n",
        ),
        ("docs_post_form", json!({ "body": { "file": id } }), "\r\n\r\nx,y\r\n"),
        ("docs_post_csv", json!({ "body": { "file": id } }), "x,y"),
        ("docs_post_json", json!({ "body": { "content": { "file": id } } }), r#"{"content":"eCx5"}"#),
        ("acme__request", raw(json!({ "file": id })), "x,y"),
        (
            "acme__request",
            raw(json!({ "title": "T", "upload": { "file": id } })),
            "name=\"upload\"; filename=\"a.csv\"",
        ),
        ("acme__request", raw(json!({ "a": { "b": { "file": id, "encoding": "base64" } } })), r#"{"a":{"b":"eCx5"}}"#),
        // Stripe's own ids look much like handles.
        ("acme__request", raw(json!({ "file": "file_1Mr4LDLkdIwHu7ixFCz0dZiH" })), "file_1Mr4"),
    ] {
        world.call(action, arguments).await.unwrap();
        assert_has(world.upstream.last().body, sent);
    }
    assert_has(json!(world.ann().agent("bot").actions(Some("docs")).await.unwrap()).to_string(), "file_…");
}

#[tokio::test]
async fn small_text_and_images_are_shown_too_and_a_text_file_can_be_read() {
    let world = shop().await;
    let get = async |media_type: &'static str, bytes: Vec<u8>| {
        world
            .upstream
            .answer(move |_| ([("content-type", media_type), ("content-disposition", "attachment")], bytes.clone()));
        world.call("shop_list_orders", json!({})).await.unwrap()
    };
    let text = get("text/csv; charset=ISO-8859-1", b"caf\xe9".into()).await;
    assert_eq!((text.text(), text.files[0].size), ("café".into(), 4));
    let read = |file: &FileInfo| world.call("read_result", json!({ "resultId": file.id }));
    assert_eq!(read(&text.files[0]).await.unwrap().json().unwrap()["result"], "café");

    let image = get("image/png", b"\x89PNG".into()).await;
    assert_eq!(image.content[0], Content::Image(Blob::new("image/png", "iVBORw==")));
    assert_has(read(&image.files[0]).await.unwrap_err().message(), "not text");
}

#[tokio::test]
async fn an_approval_names_the_file_and_policy_sees_its_size() {
    let rule = Rule::ask("large").actions(["shop_put_logo"]).when("args.logo.size > 500");
    let mut limits = Limits::default();
    limits.file_lifetime = seconds(600);
    let world = shop_with(|builder| builder.policy(Policy::new().rule(rule)).limits(limits)).await;
    let file = download(&world, binary(1_000)).await.unwrap().files.remove(0);
    let id = held(world.call("shop_put_logo", json!({ "logo": { "file": file.id, "size": 1, "sha256": "0" } })).await);

    let details = world.ann().approvals().get(&id).await.unwrap();
    assert_eq!((&details.files, details.info.expires_at), (&vec![file.clone()], Some(world.now() + seconds(600))));
    let page = Browser::of("ann").get(details.info.url.unwrap()).await.html;
    assert_has(&page, "a b.pdf</bdi><small>A file of 1 KB");
    assert_has(page, &file.sha256);
    world.ann().approvals().approve(&id).await.unwrap();
    assert!(world.upstream.last().bytes == binary(1_000));
}

#[tokio::test]
async fn a_capability_reads_and_makes_files_and_rest_puts_and_gets_them() {
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Shout {
        text: FileInfo,
    }
    let shout = Capability::new("shout_file", Effect::Read, "Shouts.", async |context: Context, Shout { text }| {
        let bytes = context.files().get(&text.id).await?.bytes().await?;
        Ok(context.files().put("loud.txt", "text/plain", bytes.to_ascii_uppercase()).await?)
    });
    let world = shop_with(|builder| builder.capability(shout)).await;
    let (key, api) = (world.client().await.key, format!("{}/api/agent/v1", world.url));
    let post = async |path: &str, body: String| {
        http()
            .post(format!("{api}{path}"))
            .bearer_auth(&key)
            .body(body)
            .send()
            .await
            .unwrap()
            .json::<Value>()
            .await
            .unwrap()
    };
    let quiet = post("/files?name=../quiet.txt", "hello".into()).await;
    assert_eq!((&quiet["name"], &quiet["size"]), (&json!("quiet.txt"), &json!(5)));
    let loud = post("/capabilities/shout_file", json!({ "text": { "file": quiet["file"] } }).to_string()).await;

    let url = format!("{api}/files/{}", loud["result"]["file"].as_str().unwrap());
    assert_eq!(http().get(&url).bearer_auth(&key).send().await.unwrap().text().await.unwrap(), "HELLO");
    assert_eq!(http().get(&url).send().await.unwrap().status(), 401);
    assert_eq!(http().delete(&url).bearer_auth(&key).send().await.unwrap().status(), 200);
    assert_eq!(http().get(&url).bearer_auth(&key).send().await.unwrap().status(), 404);
    assert_eq!(world.calls().await.last().unwrap().action.as_deref(), Some("read_result"));
}

#[tokio::test]
async fn the_limits_hold_and_a_refused_file_leaves_nothing() {
    let mut limits = Limits::default();
    (limits.file_bytes, limits.file_bytes_per_user) = (700_000, 1_000_000);
    let world = shop_with(|builder| builder.limits(limits)).await;
    let unstated = |length| BodyStream::new(BodyStream::from(binary(length)).into_chunks());
    let files = world.ann().files();
    assert_eq!(code(download(&world, binary(700_001)).await), "limit_exceeded");
    assert_eq!(code(files.put("a", "", unstated(700_001)).await), "limit_exceeded");
    let broken =
        futures_util::stream::iter([Ok(binary(600_000).into()), Err(net::NetError::Interrupted("gone".into()))]);
    assert_has(files.put("a", "", BodyStream::new(broken)).await.unwrap_err().message(), "broke off");
    for kind in ["file", "file-chunk"] {
        assert_eq!(world.storage.scan(kind, None, 9).await.unwrap().len(), 0, "{kind}");
    }

    let first = files.put("a", "", unstated(700_000)).await.unwrap();
    assert_has(files.put("b", "", unstated(300_001)).await.unwrap_err().message(), "no room");
    world.user("bob").files().put("b", "", unstated(300_001)).await.unwrap();
    world.call("manage_files", json!({ "operation": "delete", "file": first.id })).await.unwrap();
    let both = tokio::join!(files.put("a", "", binary(600_000)), files.put("b", "", binary(600_000)));
    assert!(both.0.is_err() || both.1.is_err());
}

#[tokio::test]
async fn a_bucket_holds_the_chunks_and_an_erasure_waits_for_a_replica_that_has_it() {
    use arc0_core::object_store::{ObjectStore, memory::InMemory};
    use futures_util::StreamExt;

    let bucket = std::sync::Arc::new(InMemory::new());
    let world = shop_with(|builder| builder.file_bucket(bucket.clone())).await;
    let id = download(&world, binary(600_000)).await.unwrap().files.remove(0).id;
    assert!(world.ann().files().get(&id).await.unwrap().bytes().await.unwrap() == binary(600_000));
    assert_eq!(
        (bucket.list(None).count().await, world.storage.scan("file-chunk", None, 9).await.unwrap().len()),
        (2, 0)
    );

    world.ann().revoke(world.ann().connections().await.unwrap().remove(0).id).await.unwrap();
    while world.work().await.unwrap() > 0 {}
    let without_bucket = world.replica().build().await.unwrap();
    assert_eq!(without_bucket.user("ann").erase().await.unwrap().stage, ErasureStage::Deleting);
    world.clock.advance(seconds(60));
    assert_eq!(world.ann().erase().await.unwrap().stage, ErasureStage::Deleted);
    assert_eq!(bucket.list(None).count().await, 0);
}
