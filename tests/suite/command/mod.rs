//! The `arc0` program. `cargo test --workspace` builds it, and `ARC0_PROGRAM` names another.

mod adding;
mod app_files;
pub mod audit;
mod backup;
mod configuration;
mod connecting;
mod dashboard;
mod deployment;
mod editing;
mod files;
mod formats;
mod home;
mod manual;
mod operating;
mod pages;
mod policy;
mod policy_page;
mod running;
mod search;
mod sessions;
pub mod sockets;
pub mod triggers;
mod upstream_changes;

use std::{path::PathBuf, process::Stdio};

use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{Child, Command},
};

use crate::support::*;

/// The program, with a data folder of its own and no terminal.
pub struct Cli {
    pub folder: tempfile::TempDir,
    pub env: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

pub struct Served {
    pub process: Child,
    pub url: String,
}

/// A browser that `arc0 open` has signed in.
pub struct Visitor {
    pub browser: Browser,
    pub root: String,
}

impl Cli {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), env: vec![("ARC0_REGISTRY", "off".into())] }
    }

    pub fn program() -> PathBuf {
        let built = || std::env::current_exe().unwrap().ancestors().nth(2).unwrap().join("arc0");
        std::env::var_os("ARC0_PROGRAM").map_or_else(built, PathBuf::from)
    }

    pub fn home(&self) -> PathBuf {
        self.folder.path().join(if cfg!(target_os = "macos") {
            "Library/Application Support/arc0"
        } else {
            ".local/share/arc0"
        })
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.folder.path().join(name), content).unwrap();
    }

    /// `line` is split at spaces, except within single quotes.
    pub fn command(&self, mut command: Command, line: &str) -> Command {
        let parts = line.split('\'').zip([false, true].into_iter().cycle());
        command.args(
            parts.flat_map(|(part, is_quoted)| if is_quoted { vec![part] } else { part.split_whitespace().collect() }),
        );
        command
            .env_clear()
            .env("HOME", self.folder.path())
            .env("ARC0_SEARCH_MODEL", "off")
            .envs(self.env.clone())
            .current_dir(&self.folder)
            .kill_on_drop(true);
        command
    }

    pub fn start(&self, line: &str) -> Child {
        self.command(Command::new(Self::program()), line)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    /// With no `input`, standard input stays open, so a prompt would hang.
    pub async fn piped(&self, line: &str, input: Option<&str>) -> Ran {
        let mut child = self.start(line);
        let mut stdin = child.stdin.take();
        if let Some(input) = input {
            stdin.take().unwrap().write_all(input.as_bytes()).await.unwrap();
        }
        let output = tokio::time::timeout(seconds(60), child.wait_with_output()).await.expect(line).unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), out, err }
    }

    pub async fn text(&self, line: &str) -> String {
        self.piped(line, None).await.ok().out
    }

    pub async fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{line} --json")).await).unwrap()
    }

    /// What it says on standard error.
    pub async fn fails(&self, status: i32, line: &str) -> String {
        let ran = self.piped(line, None).await;
        assert_eq!((ran.status, ran.out.as_str()), (status, ""), "{line}: {}", ran.err);
        ran.err
    }

    pub async fn key(&self, line: &str, key: &str) -> Value {
        serde_json::from_str(
            &self.piped(&format!("key {line} --stdin --json"), Some(&format!("{key}\n"))).await.ok().out,
        )
        .unwrap()
    }

    /// The app `notes` on a new mock, connected.
    pub async fn with_notes() -> (Self, Upstream) {
        let (cli, upstream) = (Self::new(), Upstream::start().await);
        cli.write("notes.toml", include_str!("../support/notes.toml"));
        cli.text("app add notes.toml").await;
        cli.key(&format!("notes --field url={}", upstream.url), KEY).await;
        (cli, upstream)
    }

    pub async fn serve(&self) -> Served {
        self.serve_with("--listen 127.0.0.1:0").await
    }

    pub async fn serve_with(&self, options: &str) -> Served {
        let mut process = self
            .command(Command::new(Self::program()), &format!("serve --json {options}"))
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let line = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next_line()
            .await
            .unwrap()
            .expect("it did not start");
        Served {
            process,
            url: format!("http://{}", serde_json::from_str::<Value>(&line).unwrap()["listen"].as_str().unwrap()),
        }
    }

    pub async fn client(&self, options: &str) -> Client {
        let issued = self.json(&format!("endpoint {options}")).await;
        Client {
            url: issued["url"].as_str().unwrap().into(),
            key: issued["key"].as_str().unwrap().into(),
            revision: REVISIONS[0],
        }
    }

    pub async fn link(&self, options: &str) -> String {
        self.text(&format!("open --print {options}")).await.trim().into()
    }

    pub async fn visitor(&self, options: &str) -> Visitor {
        let (browser, link) = (Browser::default(), self.link(options).await);
        assert_eq!(browser.get(&link).await.status, 303);
        Visitor { browser, root: link.split("/enter/").next().unwrap().into() }
    }

    pub async fn actions(&self) -> Vec<String> {
        strings(&self.json("actions").await["actions"], "name")
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, 0, "{self:?}");
        self
    }
}

impl Visitor {
    pub async fn get(&self, route: &str) -> Page {
        self.browser.get(format!("{}{route}", self.root)).await
    }

    pub async fn form(&self, route: &str, values: &[(&str, &str)]) -> reqwest::RequestBuilder {
        let token = field(&self.get("").await, "token");
        http().post(format!("{}{route}", self.root)).form(&[&[("token", token.as_str())], values].concat())
    }

    pub async fn post(&self, route: &str, values: &[(&str, &str)]) -> Page {
        self.browser.send(self.form(route, values).await).await
    }
}

pub fn field(page: &Page, name: &str) -> String {
    page.html.split_once(&format!("name=\"{name}\" value=\"")).unwrap().1.split('"').next().unwrap().into()
}
