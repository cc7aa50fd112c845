//! Two processes of `examples/production` on one real PostgreSQL.

use futures_util::future::join_all;
use tokio::process::{Child, Command};

use super::servers::{Home, Postgres, free_port};
use crate::support::*;

pub struct Cluster {
    pub postgres: Postgres,
    pub upstream: Upstream,
    pub replicas: Vec<Replica>,
    pub files: Home,
    pub master_key: String,
}

pub struct Replica {
    pub origin: String,
    pub process: Child,
    pub home: Home,
}

impl Cluster {
    pub async fn start(log: &str) -> Self {
        let file = |url: &str| {
            include_str!("../support/notes.toml")
                .replace("kind = \"url\"", &format!("kind = \"url\"\nvalue = \"{url}\""))
        };
        Self::with_app(log, file).await
    }

    /// `file` makes the app file from the mock's address.
    pub async fn with_app(log: &str, file: impl FnOnce(&str) -> String) -> Self {
        let (files, upstream, master_key) = (Home::new(), Upstream::start().await, new_master_key());
        let app = file(&upstream.url);
        files.write("app.toml", app);
        files.write("keys", &master_key);
        let mut cluster = Self { postgres: Postgres::start().await, upstream, replicas: Vec::new(), files, master_key };
        let start = async |port: u16| {
            let home = Home::new();
            let process = home
                .serve(cluster.program().env("LISTEN", format!("127.0.0.1:{port}")).env("RUST_LOG", log), port)
                .await;
            Replica { origin: format!("http://127.0.0.1:{port}"), process, home }
        };
        cluster.replicas = join_all([free_port(), free_port()].map(start)).await;
        cluster
    }

    /// Ends it as `kill -9` does, and starts another in its place.
    pub async fn kill(&mut self, number: usize) {
        let (mut program, replica) = (self.program(), &mut self.replicas[number]);
        replica.process.kill().await.unwrap();
        let address = replica.origin.trim_start_matches("http://");
        replica.process = replica
            .home
            .serve(
                program.env("LISTEN", address).env("RUST_LOG", "error"),
                address.rsplit(':').next().unwrap().parse().unwrap(),
            )
            .await;
    }

    pub fn program(&self) -> Command {
        let mut command =
            Command::new(std::env::current_exe().unwrap().parent().unwrap().join("../examples/production"));
        command.env("DATABASE_URL", &self.postgres.url).env("PUBLIC_URL", "http://localhost/agents");
        command.env("KEYS_FILE", self.files.path().join("keys")).env("APP_FILE", self.files.path().join("app.toml"));
        command
    }

    /// Connects the user on one replica, and returns their agent at each.
    pub async fn connect(&self, user: &str) -> [Client; 2] {
        let link = self.replicas[0].at(&self.replicas[1].api(user, "POST", "/api/links/notes").await);
        assert_eq!(Browser::forwarded(user).submit(&link, &[("key", KEY)]).await.status, 200);
        let endpoint = self.replicas[0].api(user, "POST", "/api/endpoints").await;
        [0, 1].map(|number| Client {
            url: self.replicas[number].at(&endpoint).into(),
            key: endpoint["key"].as_str().unwrap().into(),
            revision: REVISIONS[0],
        })
    }

    /// Changes the key file, and waits until each replica has read it.
    pub async fn distribute(&self, keyring: &str) {
        let changes =
            || self.replicas.iter().map(|replica| replica.home.log().matches("the keyring has changed").count()).min();
        let before = changes();
        self.files.write("keys", keyring);
        eventually(async || changes() > before).await;
    }
}

impl Replica {
    pub async fn api(&self, user: &str, method: &str, path: &str) -> Value {
        let request =
            http().request(method.parse().unwrap(), format!("{}{path}", self.origin)).header("x-forwarded-user", user);
        request.send().await.unwrap().error_for_status().unwrap().json().await.unwrap()
    }

    /// A public `url`, as the load balancer would send it here.
    pub fn at(&self, reply: &Value) -> Url {
        reply["url"].as_str().unwrap().replace("http://localhost", &self.origin).parse().unwrap()
    }

    pub async fn is_ready(&self) -> bool {
        http().get(format!("{}/healthz", self.origin)).send().await.unwrap().status().is_success()
    }
}
