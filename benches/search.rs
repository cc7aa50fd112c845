//! How well `search_actions` ranks, on the labelled sets in `$ARC0_TEST_DATA/search`: each set alone,
//! and among the documents in `$ARC0_TEST_DATA/openapi`.

use std::{fs, path::Path};

use arc0_core::{provider::*, testing::ReadyConnection, *};
use arc0_storage_memory::MemoryStorage;
use serde_json::{Value, json};

/// An address that is never called.
const NOWHERE: &str = "https://api.example";

/// A set whose tools have only names and descriptions.
struct Described(Vec<Value>);

#[async_trait]
impl Provider for Described {
    fn app(&self) -> App {
        App::new("set", "Set").auth_method(AuthMethod::keys("none", []))
    }

    fn actions(&self) -> Vec<Action> {
        let action = |tool: &Value| {
            let mut action = Action::new(text(&tool["name"]), Effect::Read, text(&tool["description"]));
            // Results give this back as it is. Spelt in symbols, it is no help to the search.
            action.operation = Some(in_symbols(text(&tool["name"])));
            action
        };
        self.0.iter().map(action).collect()
    }

    async fn execute(&self, _: &Access, _: &Action, _: Arguments) -> Result<Output, ProviderError> {
        Err(ProviderError::failed("these tools are only searched"))
    }
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let data = std::env::var("ARC0_TEST_DATA").map_err(|_| "set ARC0_TEST_DATA")?;
    let data = Path::new(&data);
    println!("| Set | Among | hit@1 | hit@5 | nDCG@10 |\n|---|---|---|---|---|");
    for set in ["restbench-spotify", "metatool"] {
        let folder = data.join("search").join(set);
        let mut limits = Limits::default();
        (limits.result_bytes, limits.calls_per_minute) = (1 << 20, u32::MAX);
        let builder =
            Arc0::builder(NOWHERE).storage(MemoryStorage::new()).vault(LocalVault::ephemeral()).limits(limits);
        let builder =
            builder.manage_connections(false).policy(Policy::new().by_default(Effect::Destructive, Decision::Allow));
        let arc0 = match fs::read(folder.join("openapi.json")) {
            Ok(document) => builder.offer(NewApp::openapi("set", document).base_url(NOWHERE)),
            Err(_) => builder.app(Described(lines(&folder.join("tools.jsonl"))?)),
        };
        let (arc0, queries) = (arc0.build().await?, lines(&folder.join("queries.jsonl"))?);
        let user = arc0.user("u");
        ReadyConnection::new(user.connect("set").allow_writes()).add().await?;
        report(&user, set, "alone", &queries).await?;

        let mut documents: Vec<_> =
            fs::read_dir(data.join("openapi"))?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<_>>()?;
        documents.sort();
        for path in documents {
            let id = path.file_stem().unwrap_or_default().to_string_lossy();
            // A second copy of the set's own API would be a right answer that the labels lack.
            if id != "MANIFEST" && !set.ends_with(&*id) {
                arc0.project(DEFAULT_PROJECT)
                    .add_app(NewApp::openapi(&*id, fs::read(&path)?).base_url(NOWHERE))
                    .await?;
                ReadyConnection::new(user.connect(id).allow_writes()).add().await?;
            }
        }
        report(&user, set, "the corpus", &queries).await?;
    }
    Ok(())
}

async fn report(user: &User, set: &str, among: &str, queries: &[Value]) -> Result<(), BoxError> {
    let gain = |rank: usize| 1.0 / (rank as f64 + 2.0).log2();
    let mut totals = [0.0; 3];
    for query in queries {
        let relevant: Vec<&str> = query["relevant"].as_array().into_iter().flatten().map(text).collect();
        let words: String = text(&query["query"]).chars().take(1_000).collect();
        let found = user
            .agent("bench")
            .call("search_actions", json!({ "query": words, "limit": 10 }))
            .await?
            .json()
            .unwrap_or_default();
        let is_relevant = |action: &Value| {
            action["app"] == "set"
                && relevant
                    .iter()
                    .any(|label| action["operation"] == *label || action["operation"] == in_symbols(label))
        };
        let hits: Vec<usize> = found["actions"]
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .filter(|(_, action)| is_relevant(action))
            .map(|(rank, _)| rank)
            .collect();
        let ideal: f64 = (0..relevant.len().min(10)).map(gain).sum();
        let within = |depth: usize| f64::from(hits.first().is_some_and(|rank| *rank < depth));
        let scores = [within(1), within(5), hits.iter().copied().map(gain).sum::<f64>() / ideal];
        totals.iter_mut().zip(scores).for_each(|(total, score)| *total += score / queries.len() as f64);
    }
    println!("| {set} | {among} | {:.3} | {:.3} | {:.3} |", totals[0], totals[1], totals[2]);
    Ok(())
}

fn lines(path: &Path) -> Result<Vec<Value>, BoxError> {
    fs::read_to_string(path)?.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn in_symbols(name: &str) -> String {
    name.bytes().map(|byte| format!("{byte:08b}").replace('0', ".").replace('1', "-")).collect()
}
