//! The README and `docs/`, as a reader would use them. Rustdoc runs their Rust, through `tests/docs.rs`, and
//! `clients/check` checks the types of their TypeScript and Python.
//!
//! A page's `sh` blocks run in order, in a new folder and with a new home. A block marked `toml NAME` is first saved
//! there under that name. A block that needs an account, a server or a build is marked `sh no_run`.

use std::path::{Path, PathBuf};

use super::*;

/// A page of the manual, split at its code fences.
struct Manual {
    path: PathBuf,
    prose: String,
    /// What follows each opening fence, and the block's lines.
    blocks: Vec<(String, String)>,
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn pages() -> Vec<Manual> {
    let docs = std::fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let docs = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    docs.chain(["README.md", "CHANGELOG.md"].map(|name| root().join(name))).map(Manual::read).collect()
}

impl Manual {
    fn read(path: PathBuf) -> Self {
        let text = std::fs::read_to_string(&path).unwrap();
        let parts: Vec<&str> = text.split("\n```").collect();
        let blocks = parts.iter().skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
        Self {
            prose: parts.iter().step_by(2).copied().collect(),
            blocks: blocks.map(|(info, body)| (info.to_owned(), format!("{body}\n"))).collect(),
            path,
        }
    }

    /// The commands that no test runs: the lines of `no_run` blocks, and whatever is in backticks.
    fn unrun_lines(&self) -> Vec<String> {
        let in_blocks = self.blocks.iter().filter(|(info, _)| info == "sh no_run").flat_map(|(_, body)| body.lines());
        let lines = in_blocks.chain(self.prose.split('`').skip(1).step_by(2));
        let commands = lines.flat_map(|line| line.split(" #").next().unwrap().split("&&"));
        commands.map(|command| command.trim().replace('\n', " ")).collect()
    }

    /// The fragments that GitHub gives the headings.
    fn anchors(&self) -> Vec<String> {
        let headings = self.prose.lines().filter_map(|line| line.strip_prefix('#'));
        let words = headings.map(|heading| heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-"));
        words
            .map(|words| words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), ""))
            .collect()
    }
}

#[tokio::test]
async fn shell_blocks_work_as_typed() {
    let mut count = 0;
    for page in pages() {
        let mut cli = Cli::new();
        cli.env.push(("PATH", format!("{}:/usr/bin:/bin", Cli::program().parent().unwrap().display())));
        for (info, body) in &page.blocks {
            if let Some(name) = info.strip_prefix("toml ") {
                cli.write(name, body);
            } else if info == "sh" {
                let mut bash = cli.command(Command::new("bash"), "-euo pipefail -c");
                let running = bash.arg(body).stdin(Stdio::null()).output();
                let ran = tokio::time::timeout(seconds(120), running).await.expect(body).unwrap();
                assert!(ran.status.success(), "{:?}:\n{body}{}", page.path, String::from_utf8_lossy(&ran.stderr));
                count += 1;
            }
        }
    }
    assert!(count >= 10, "only {count} blocks were found");
}

#[tokio::test]
async fn other_commands_name_subcommands_and_options_that_exist() {
    let lines: std::collections::BTreeSet<String> = pages().iter().flat_map(Manual::unrun_lines).collect();
    let commands: Vec<&str> = lines.iter().filter_map(|line| line.strip_prefix("arc0 ")).collect();
    assert!(commands.len() >= 30, "only {commands:?} were found");
    let (cli, mut wrong) = (Cli::new(), Vec::new());
    for command in commands {
        // Of `a|b`, the first is tried. Options in brackets are tried too.
        let words =
            command.split(' ').map(|word| word.split(['\\', '|']).next().unwrap().trim_matches(['[', ']', '…']));
        let said = cli.piped(&format!("{} --help", words.collect::<Vec<_>>().join(" ")), None).await.err;
        if said.contains("unexpected argument") || said.contains("unrecognized subcommand") {
            wrong.push(format!("{command}: {said}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn commands_name_scripts_and_programs_that_exist() {
    let manifests = ["benches", "examples"].map(|folder| root().join(folder).join("Cargo.toml"));
    let manifests = manifests.map(|path| std::fs::read_to_string(path).unwrap()).concat();
    for line in pages().iter().flat_map(Manual::unrun_lines) {
        let words: Vec<&str> = line.split(' ').collect();
        for pair in words.windows(2).filter(|pair| ["--example", "--bench", "--bin"].contains(&pair[0])) {
            assert!(pair[1] == "NAME" || manifests.contains(&format!("name = \"{}\"", pair[1])), "{line}");
        }
        let folders = [".ci/", "benches/", "deploy/", "docs/", "examples/", "tests/"];
        for path in words.iter().filter(|word| folders.iter().any(|folder| word.starts_with(folder))) {
            assert!(path.contains(['*', '{', 'N']) || path.ends_with(".env") || root().join(path).exists(), "{line}");
        }
    }
}

#[test]
fn other_blocks_parse_and_rustdoc_is_given_every_page_with_rust() {
    for Manual { path, blocks, .. } in pages() {
        let name = path.strip_prefix(root()).unwrap().to_str().unwrap();
        for (info, body) in blocks {
            match info.split([' ', ',']).next().unwrap() {
                "json" => assert!(serde_json::from_str::<Value>(&body).is_ok(), "{name}: {body}"),
                "toml" => assert!(body.parse::<toml::Table>().is_ok(), "{name}: {body}"),
                "rust" => assert!(include_str!("../../docs.rs").contains(name), "add {name} to tests/docs.rs"),
                language => assert_ne!(language, "", "{name} has a block with no language: {body}"),
            }
        }
    }
}

#[test]
fn links_lead_to_files_and_headings_that_exist() {
    let mut broken = Vec::new();
    for page in pages() {
        let links = page.prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            if !target.exists() || !anchor.is_empty() && !Manual::read(target).anchors().iter().any(|own| own == anchor)
            {
                broken.push(format!("{:?}: {link}", page.path));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
