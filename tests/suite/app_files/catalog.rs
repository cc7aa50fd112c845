//! The catalog: its files, the page that lists them, and what enabling it does.

use std::fmt::Write as _;

use arc0_core::{
    catalog::{self, Kind, Service},
    provider::Provider,
};

use super::*;

const MOST_USED: &str = "gmail github google-calendar notion slack google-drive hubspot linear stripe jira confluence airtable \
    asana monday figma supabase sentry clickup google-sheets google-docs outlook teams onedrive salesforce shopify calendly \
    intercom zendesk docusign discord";

/// Compares a file in `docs/` with what it is generated from. `UPDATE_DOCS=1` writes it.
pub fn check_generated(name: &str, expected: &str) {
    let path = format!("{}/../docs/{name}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, expected).unwrap();
    }
    assert!(
        std::fs::read_to_string(&path).unwrap() == expected,
        "run this test with UPDATE_DOCS=1 to write docs/{name}"
    );
}

#[test]
fn it_has_the_most_used_services_and_no_file_has_a_fault() {
    assert!(catalog::all().count() >= 220);
    assert_eq!(Vec::from_iter(MOST_USED.split(' ').filter(|id| catalog::get(id).is_none())), [""; 0]);
    let mut faults = Vec::new();
    for service in catalog::all().chain(catalog::alternatives()) {
        let check = AppFileCheck::of(service.file);
        faults.extend(check.faults.iter().map(|fault| format!("{}:{}: {}", service.id, fault.line, fault.message)));
        let unshown = check.requests.iter().filter(|example| example.request.starts_with("No example"));
        faults.extend(unshown.map(|example| format!("{} {}: {}", service.id, example.action, example.request)));
        assert!(service.docs.starts_with("https://") && !service.checked.is_empty(), "{}", service.id);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn the_docs_list_is_generated_from_it() {
    let mut page = String::from(
        "# The catalog\n\nThis page lists the services that arc0 knows by name, with the set-up of each and how it was checked. For \
         example,\n`builder.catalog(catalog::get(\"jira\"))` enables Jira, and [Apps](apps.md) has the other ways. The page is \
         generated from\nthe files in [`arc0-apps/apps`](../arc0-apps/apps). Google's scopes are written without `https://www.googleapis.com/auth/`.\n",
    );
    let tried: Vec<_> = catalog::all().filter(|service| service.tried).map(|service| service.name).collect();
    let count = catalog::all().count();
    writeln!(
        page,
        "\nOf these {count} services, **only {} met a real server.** The others were checked as each one says.",
        tried.join(" and ")
    )
    .unwrap();
    page += "\n## With actions of their own\n";
    for service in catalog::all().filter(|service| service.kind == Kind::Actions) {
        let Service { id, name, category, docs, description, setup, checked, .. } = service;
        writeln!(page, "\n### {name}\n\n`{id}`, in {category}. {description} [Its docs]({docs}).\n").unwrap();
        page.extend((!setup.is_empty()).then(|| format!("{setup}\n\n")));
        let mut rows: BTreeMap<_, Vec<String>> = BTreeMap::new();
        for action in apps::named(id).unwrap().actions() {
            let scopes = action
                .scopes
                .iter()
                .map(|scope| format!("`{}`", scope.trim_start_matches("https://www.googleapis.com/auth/")));
            rows.entry((action.effect, scopes.collect::<Vec<_>>().join(", ")))
                .or_default()
                .push(format!("`{}`", action.name));
        }
        page += "| Effect | Scopes | Actions |\n|---|---|---|\n";
        rows.iter().for_each(|((effect, scopes), names)| {
            writeln!(page, "| {effect} | {scopes} | {} |", names.join(", ")).unwrap()
        });
        let triggers = Vec::from_iter(apps::named(id).unwrap().triggers().iter().map(|own| format!("`{}`", own.name)));
        page.extend((!triggers.is_empty()).then(|| format!("\n[Triggers](triggers.md): {}.\n", triggers.join(", "))));
        writeln!(page, "\nChecked: {checked}").unwrap();
    }
    let of_kind = |kind| catalog::all().filter(|service| service.kind == kind).collect::<Vec<_>>();
    let tables = [
        ("From the vendor's document", of_kind(Kind::Document)),
        ("From the vendor's MCP server", of_kind(Kind::McpServer)),
        ("MCP servers that are only presets", catalog::alternatives().collect()),
    ];
    for (title, services) in tables {
        writeln!(page, "\n## {title}\n\n| Id | Category | What | Setup | Checked |\n|---|---|---|---|---|").unwrap();
        for Service { id, name, category, docs, description, setup, checked, needs_oauth_client, .. } in services {
            let cell = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").replace('|', "\\|");
            let setup = cell(&format!("{} {setup}", if *needs_oauth_client { "Needs an OAuth client." } else { "" }));
            writeln!(
                page,
                "| `{id}` | {category} | [{name}]({docs}): {} | {setup} | {} |",
                cell(description),
                cell(checked)
            )
            .unwrap();
        }
    }
    check_generated("catalog.md", &page);
}

#[tokio::test]
async fn the_whole_catalog_is_listed_and_agents_are_told_of_what_they_can_connect() {
    let world = World::with(|builder, _| builder.catalog(catalog::all())).await;
    let apps = world.project(DEFAULT_PROJECT).apps().await.unwrap();
    assert_eq!(apps.len(), catalog::all().count() + 2);
    for service in catalog::all().filter(|service| service.kind != Kind::McpServer) {
        let app = apps.iter().find(|app| app.id == service.id).unwrap();
        assert_eq!(
            (app.auth_methods.is_empty(), app.category.as_deref()),
            (service.needs_oauth_client, Some(service.category)),
            "{}",
            app.id
        );
    }
    let list = async |app: &str| {
        let listed = world.call("manage_connections", json!({ "operation": "list_apps", "app": app })).await.unwrap();
        assert!(!listed.cut);
        listed.json().unwrap()
    };
    let note = list("").await["note"].as_str().unwrap().to_owned();
    assert!(note.contains(" zendesk,") && !note.contains(" outlook,"), "{note}");
    assert!(strings(&list("support").await["apps"], "app").contains(&"zendesk".into()));
    assert_has(
        world.search("zendesk tickets").await["note"].as_str().unwrap(),
        "Zendesk, which the user has not connected",
    );
    assert_has(world.ann().connect("zendsk").await.unwrap_err().message(), "nearest names are: zendesk");
    let found = world.project(DEFAULT_PROJECT).find("Zendesk").await.unwrap();
    assert_eq!(found.best().unwrap().kind, WayKind::App);

    world.project(DEFAULT_PROJECT).enable_only(["jira"]).await.unwrap();
    assert_eq!(world.project(DEFAULT_PROJECT).apps().await.unwrap().len(), 1);
    assert_eq!(code(world.ann().connect("zendesk").await), "not_found");
}

#[tokio::test]
async fn a_projects_own_app_keeps_its_id_and_can_take_one_that_nobody_there_uses() {
    let world = World::bare(|builder, _| builder).await;
    let own = |id: &str| NewApp::api(id, format!("{}/v1", world.upstream.url)).trusted().unless_different();
    world.add(own("zendesk")).await.unwrap();
    world.connect("zendesk").await;

    let later = world.replica().catalog(catalog::all()).build().await.unwrap();
    later.user("ann").agent("bot").call("zendesk__get", json!({ "path": "/me" })).await.unwrap();
    assert!(later.project(DEFAULT_PROJECT).add_app(own("discord")).await.unwrap().app.is_projects);
    let other = later.project("other");
    ReadyConnection::new(other.user("bob").connect("airtable")).add().await.unwrap();
    assert_has(other.add_app(own("airtable")).await.unwrap_err().message(), "which has connections");
}

#[tokio::test]
async fn a_catalogs_document_is_fetched_when_a_project_first_connects_and_only_then() {
    let policy = Policy::new().rule(Rule::deny("no").actions(["pets_deletePet"]));
    let world = World::bare(|builder, upstream| {
        let offer = NewApp::from_catalog("rocket-chat").unwrap().with_field("url", &upstream.url).unwrap();
        builder.offer(offer.id("pets").document_at(format!("{}/pets.yaml", upstream.url))).policy(policy)
    })
    .await;
    assert!(world.upstream.take().is_empty());
    world.upstream.answer(|_| StatusCode::BAD_GATEWAY);
    assert_has(world.ann().connect("pets").method().await.unwrap_err().message(), "can't be fetched");
    world.upstream.answer(|seen| if seen.uri.path() == "/pets.yaml" { PETS } else { "[]" });
    world.upstream.take();
    let connect = |user| ReadyConnection::new(world.user(user).connect("pets")).add();
    tokio::try_join!(connect("ann"), connect("bob")).unwrap();
    world.call("pets_listPets", json!({})).await.unwrap();
    assert_eq!(world.upstream.lines().iter().filter(|line| line.ends_with(".yaml")).count(), 1);
    assert!(!world.project(DEFAULT_PROJECT).app("pets").await.unwrap().is_projects);
}

#[tokio::test]
#[ignore = "needs copies of the catalog's documents, as {id}.json or {id}.yaml in $ARC0_CATALOG_DOCUMENTS"]
async fn the_catalogs_documents_load() {
    let (world, mut faults) = (World::bare(|builder, _| builder).await, Vec::new());
    for file in std::fs::read_dir(std::env::var("ARC0_CATALOG_DOCUMENTS").unwrap()).unwrap() {
        let path = file.unwrap().path();
        let id = path.file_stem().unwrap().to_str().unwrap();
        let new = NewApp::from_catalog(id).unwrap().document(std::fs::read(&path).unwrap()).trusted();
        match world.project(id).add_app(new).await {
            Ok(AddedApp { app, oddities, .. }) => {
                let skipped: Vec<_> = oddities.iter().filter(|oddity| oddity.skipped).collect();
                let methods = Vec::from_iter(app.methods.iter().map(|method| &method.id));
                println!("{id}: {:?} {methods:?}, {} left out {:?}", app.base_urls, skipped.len(), skipped.first());
            }
            Err(error) => faults.push(format!("{id}: {error}")),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[tokio::test]
async fn the_hosts_client_for_a_catalogs_document_counts_at_once_and_can_be_changed() {
    let offer = |upstream: &Upstream, client: &str| {
        NewApp::from_catalog("xero").unwrap().document_at(&upstream.url).oauth_client(client, "client-secret")
    };
    let world = World::bare(|builder, upstream| builder.offer(offer(upstream, "first"))).await;
    world.upstream.answer(|_| PETS);
    assert!(world.project(DEFAULT_PROJECT).app("xero").await.unwrap().auth_methods.contains(&"oauth".into()));
    let later = world.replica().offer(offer(&world.upstream, "second")).build().await.unwrap();
    let client_after_a_link = async |arc0: &Arc0| {
        arc0.user("ann").connect("xero").method().await.unwrap();
        arc0.project(DEFAULT_PROJECT).settings().await.unwrap().oauth_clients["xero"].id.clone()
    };
    assert_eq!([client_after_a_link(&world).await, client_after_a_link(&later).await], ["first", "second"]);
    later.project(DEFAULT_PROJECT).set_oauth_client("xero", OAuthClient::new("own", "its-secret")).await.unwrap();
    assert_eq!(client_after_a_link(&later).await, "own");
}
