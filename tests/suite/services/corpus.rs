//! Published documents, which are not ours to ship.

use std::collections::{BTreeMap, BTreeSet};

use super::*;

#[derive(serde::Deserialize)]
struct Outline {
    paths: BTreeMap<String, BTreeMap<String, serde::de::IgnoredAny>>,
}

#[tokio::test]
#[ignore = "needs the vendors' documents in $ARC0_TEST_DATA"]
async fn all_vendor_documents_load_whole_with_portable_names_and_schemas() {
    let folder = format!("{}/openapi", std::env::var("ARC0_TEST_DATA").expect("set ARC0_TEST_DATA"));
    let mut total = 0;
    for line in std::fs::read_to_string(format!("{folder}/MANIFEST.tsv")).unwrap().lines().skip(1) {
        let columns: Vec<&str> = line.split('\t').collect();
        let (file, count) = (columns[0], columns[7].parse::<usize>().unwrap());
        let (world, bytes) = (open_world().await, std::fs::read(format!("{folder}/{file}")).unwrap());
        world.project(DEFAULT_PROJECT).set_rate_limit(u32::MAX).await.unwrap();
        let added = world.add(NewApp::openapi("api", bytes.clone()).base_url(&world.upstream.url)).await.unwrap();
        assert!(added.oddities.iter().all(|odd| !odd.skipped), "{file}: {:?}", added.oddities);
        ReadyConnection::new(world.ann().connect("api").allow_writes()).add().await.unwrap();
        world.upstream.answer(|_| "ok");

        let Outline { paths } =
            serde_json::from_slice(&bytes).unwrap_or_else(|_| yaml_serde::from_slice(&bytes).unwrap());
        let mut names = BTreeSet::new();
        for (path, item) in &paths {
            for method in ["get", "head", "post", "put", "patch", "delete", "options"]
                .into_iter()
                .filter(|method| item.contains_key(*method))
            {
                let operation = format!("{} {path}", method.to_uppercase());
                let about =
                    world.call("api__describe", json!({ "operation": operation })).await.unwrap().json().unwrap();
                let (name, schema) = (about["name"].as_str().unwrap(), &about["inputSchema"]);
                assert!(is_portable(name, 48) && !name.contains('.') && names.insert(name.to_owned()), "{file} {name}");
                assert!(schema["type"] == "object" && schema.to_string().len() <= 16_000, "{file} {name}");
                check_portable(schema);
                // Elsewhere, `token` is often plain data.
                for key in ["access_token", "oauth_token", "Authorization"]
                    .into_iter()
                    .chain((file == "slack.json").then_some("token"))
                {
                    let offers = |schema: &Value| schema["properties"].get(key).is_some();
                    assert!(
                        !(offers(schema) || key == "token" && offers(&schema["properties"]["body"])),
                        "{file} {name} offers {key}"
                    );
                }
                if let Err(error) = world.call(name, json!({})).await {
                    assert!(error.message().contains("is a required property"), "{file} {name}: {error}");
                }
            }
        }
        assert_eq!(names.len(), count, "{file}");
        println!("{file}: {count} operations, {} oddities, auth {:?}", added.oddities.len(), added.app.auth_methods);
        total += count;
    }
    assert_eq!(total, 4_189);
}

fn is_portable(name: &str, longest: usize) -> bool {
    (1..=longest).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

fn check_portable(schema: &Value) {
    assert!(
        schema.is_object()
            && schema.get("$ref").is_none()
            && (schema["type"] != "array" || schema.get("items").is_some()),
        "{schema}"
    );
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        assert!(is_portable(name, 64), "{name}");
        check_portable(property);
    }
    schema["anyOf"].as_array().into_iter().flatten().chain(schema.get("items")).for_each(check_portable);
}
