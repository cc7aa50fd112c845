//! Fills a store with projects, apps, users, connections and keys.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use arc0_core::{
    AppInfo, Arc0, Auth, BoxError, DEFAULT_PROJECT, ExposeSecret, NewApp, Policy, Project, ToolMode, storage::Storage,
};
use futures_util::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;

/// The second rule's condition is evaluated on every call of an item.
const POLICY: &str = r#"
    [[rules]]
    decision = "deny"
    actions = ["*_drop_*"]

    [[rules]]
    decision = "deny"
    actions = ["shop_*_item*"]
    when = "args.id > 1000000"
"#;

/// What each project gets.
#[derive(Deserialize)]
pub struct Population {
    apps: Vec<App>,
    users: usize,
    projects: Option<usize>,
    /// How many accounts each user connects on each app, under the labels `a1`, `a2` and so on after the first.
    accounts: Option<usize>,
    /// How many of the apps each user but the first connects. The first connects them all.
    apps_of_others: Option<usize>,
    tool_mode: Option<ToolMode>,
    /// Rules beside the usual two.
    #[serde(default)]
    rules: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum App {
    /// `PROJECT` in it is replaced, so that no two projects have the same file.
    File(String),
    Mcp(String),
    Document {
        id: String,
        path: PathBuf,
        base_url: String,
    },
}

impl Population {
    /// Returns a key for each user of each project. The first project is the default one.
    pub async fn add_to(&self, arc0: &Arc0) -> Result<Vec<String>, BoxError> {
        let mut keys = Vec::new();
        for number in 0..self.projects.unwrap_or(1) {
            let name = if number == 0 { DEFAULT_PROJECT.into() } else { format!("project-{number}") };
            let project = arc0.project(&name);
            let mut apps = Vec::new();
            for app in &self.apps {
                apps.push(project.add_app(app.for_project(&name)?.trusted().in_place_of_hosts()).await?.app);
            }
            project.set_policy(Policy::from_toml(&format!("{POLICY}{}", self.rules))?).await?;
            project.set_tool_mode(self.tool_mode.unwrap_or(ToolMode::Direct)).await?;
            // Every call is still counted.
            project.set_rate_limit(u32::MAX).await?;
            let users = stream::iter(0..self.users).map(|user| self.add_user(&project, &apps, user));
            keys.extend(users.buffered(8).try_collect::<Vec<_>>().await?);
        }
        Ok(keys)
    }

    async fn add_user(&self, project: &Project, apps: &[AppInfo], number: usize) -> Result<String, BoxError> {
        let user = project.user(format!("user-{number}"));
        for app in apps.iter().take(self.apps_of_others.filter(|_apps| number > 0).unwrap_or(usize::MAX)) {
            for account in 0..self.accounts.unwrap_or(1) {
                let key = (&app.methods[0].keys[0].name, format!("upstream-key-{number:08}-{account:02}-letters"));
                let connect = user.connect(app.id.as_str()).allow_writes();
                if account == 0 { connect } else { connect.label(format!("a{account}")) }.with_keys([key]).await?;
            }
        }
        let endpoint = user.mcp_endpoint("bench").expires_in(std::time::Duration::from_secs(86_400));
        Ok(endpoint.await?.key.expose_secret().to_owned())
    }
}

impl App {
    fn for_project(&self, project: &str) -> Result<NewApp, BoxError> {
        Ok(match self {
            Self::File(source) => NewApp::from_toml(&source.replace("PROJECT", project))?,
            Self::Mcp(url) => NewApp::mcp("shop", url).auth(Auth::Bearer),
            Self::Document { id, path, base_url } => {
                NewApp::openapi(id, std::fs::read(path)?).base_url(base_url).auth(Auth::Bearer)
            }
        })
    }
}

/// Writes the users' records as rows for PostgreSQL's `COPY`, which loads a million far faster than arc0 could add them.
pub async fn export_users(storage: &dyn Storage, to: &Path) -> Result<(), BoxError> {
    let mut file = BufWriter::new(File::create(to)?);
    for kind in ["connection", "key", "user"] {
        let mut last = String::new();
        loop {
            let page = storage.scan(kind, Some((DEFAULT_PROJECT, &last)), 10_000).await?;
            let Some(end) = page.last() else { break };
            last.clone_from(&end.key.id);
            for record in &page {
                let (id, version, body) = (&record.key.id, record.version.0, hex::encode(&record.body));
                let lookups = record.lookups.join(",");
                writeln!(file, "{kind}\t{DEFAULT_PROJECT}\t{id}\t{version}\t\\\\x{body}\t{{{lookups}}}\t\\N")?;
            }
        }
    }
    Ok(file.flush()?)
}
