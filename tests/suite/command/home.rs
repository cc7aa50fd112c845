//! The home folder and its master key.

use std::{fs, os::unix::fs::PermissionsExt};

use super::*;

fn files(cli: &Cli) -> Vec<(String, Vec<u8>)> {
    let mut files: Vec<_> = fs::read_dir(cli.home())
        .unwrap()
        .map(|file| file.unwrap().path())
        .map(|path| (path.display().to_string(), fs::read(path).unwrap()))
        .collect();
    files.sort();
    files
}

#[tokio::test]
async fn only_its_owner_can_read_it_and_it_holds_no_secret_in_the_clear() {
    let (cli, _upstream) = Cli::with_notes().await;
    let (_served, client, link) = (cli.serve().await, cli.client("").await, cli.link("").await);
    assert_eq!(cli.home().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    for (path, bytes) in files(&cli) {
        assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o077, 0, "{path}");
        for secret in ["s3cr3t", &client.key, link.rsplit('/').next().unwrap()] {
            assert!(!String::from_utf8_lossy(&bytes).contains(secret), "{path}");
        }
    }
}

#[tokio::test]
async fn commands_that_start_at_once_agree_on_one_key() {
    let cli = Cli::new();
    futures_util::future::join_all((0..6).map(|_| cli.text("endpoint"))).await;
    assert_eq!(cli.json("agents").await["agents"].as_array().unwrap().len(), 6);
}

#[tokio::test]
async fn a_database_whose_key_is_missing_is_left_as_it_is() {
    let (mut cli, _upstream) = Cli::with_notes().await;
    let (path, rows) = (cli.home().join("keys"), |cli: &Cli| {
        let database = rusqlite::Connection::open(cli.home().join("arc0.db")).unwrap();
        database
            .query_row(
                "select group_concat(version) || (select count(*) from arc0_audit) from arc0_records",
                [],
                |row| row.get::<_, String>(0),
            )
            .unwrap()
    });
    let (keyring, before) = (fs::read_to_string(&path).unwrap(), rows(&cli));
    fs::remove_file(&path).unwrap();
    for line in ["connections", "serve --listen 127.0.0.1:0", "vault rotate"] {
        assert_has(cli.fails(1, line).await, "Nothing was changed");
    }
    cli.env.push(("ARC0_KEYS", new_master_key()));
    assert_has(cli.fails(1, "endpoint").await, "it is not in ARC0_KEYS");
    assert_eq!((rows(&cli), path.exists()), (before, false));

    cli.env.push(("ARC0_KEYS", keyring));
    cli.text("call notes_list_notes").await;
}

#[tokio::test]
async fn a_running_server_goes_on_through_rotations_and_everything_outlasts_a_kill() {
    let (cli, upstream) = Cli::with_notes().await;
    let mut served = cli.serve().await;
    let (client, visitor, old) =
        (cli.client("").await, cli.visitor("").await, fs::read_to_string(cli.home().join("keys")).unwrap());
    for round in 0..2 {
        assert_eq!(cli.json("vault rotate").await["retired"].as_array().unwrap().len(), 1);
        assert_eq!(client.call("notes_list_notes", json!({})).await["isError"], false);
        // The server seals this one.
        let link = cli.json(&format!("connect notes --label n{round} --field url={} --yes", upstream.url)).await;
        let page = visitor
            .browser
            .submit(&link["url"].as_str().unwrap().parse().unwrap(), &[("url", &upstream.url), ("key", BOBS_KEY)])
            .await;
        assert_has(page.html, "is connected");
    }
    let keyring = fs::read_to_string(cli.home().join("keys")).unwrap();
    assert!(keyring.lines().count() == 1 && keyring != old);

    served.process.kill().await.unwrap();
    let _served = cli.serve_with(&format!("--listen {}", served.url.trim_start_matches("http://"))).await;
    for tool in ["notes_list_notes", "notes__n0__list_notes", "notes__n1__list_notes"] {
        assert_eq!(client.call(tool, json!({})).await["isError"], false);
    }
    assert_eq!(visitor.get("").await.status, 200);
}
