use std::{fmt::Display, sync::Arc};

use github_sim::{GithubSim, Repository, Selection, Visibility};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::OnceCell;

use crate::{Client, Offer, Run, Server, Settings, eventually, text};

/// Not a secret: it seals throwaway databases.
const MASTER_KEY: &str = "dGhpcnR5LXR3byBieXRlcywgZm9yIHRlc3RzIG9ubHk=";

/// GitHub with the organization `acme`, owned by `owner`, and a gateway that has its App.
/// Dropping it fails the test if the gateway logged one of GitHub's secrets.
pub struct World {
    pub server: Server,
    pub github: Arc<GithubSim>,
    /// `acme/app`: private and empty. Agents are narrowed to it unless a test says otherwise.
    pub app: Repository,
    /// `acme/other`: private and empty.
    pub other: Repository,
    /// An admin key of the Novo organization `acme`.
    pub admin: Client,
    connection: OnceCell<String>,
    pub folder: TempDir,
}

#[derive(Default)]
pub struct Setup {
    on_postgres: bool,
    settings: Vec<(String, String)>,
}

impl Setup {
    /// For loads: the log is at its default level, and neither writes nor calls are paced.
    pub fn unpaced() -> Self {
        Self::default()
            .with("NOVO_LOG_LEVEL", "info")
            .with("NOVO_GITHUB_WRITES_PER_MINUTE", 0)
            .with("NOVO_RUN_CALLS_PER_MINUTE", 0)
    }

    pub fn on_postgres(self) -> Self {
        Self { on_postgres: true, ..self }
    }

    /// The settings name no App, so the gateway has the one that its console created, or none.
    pub fn without_app(self) -> Self {
        ["APP_ID", "APP_SLUG", "CLIENT_ID", "CLIENT_SECRET", "PRIVATE_KEY_FILE", "WEBHOOK_SECRET"]
            .iter()
            .fold(self, |setup, name| setup.with(&format!("NOVO_GITHUB_{name}"), ""))
    }

    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        self.settings.push((name.to_owned(), value.to_string()));
        self
    }

    pub async fn start(self) -> World {
        let github = Arc::new(GithubSim::start().await);
        github.add_organization("acme", "owner");
        let [app, other] =
            ["acme/app", "acme/other"].map(|name| github.add_repository(name, Visibility::Private));

        let folder = tempfile::tempdir().expect("a temporary folder");
        let (credentials, key_file) = (github.app(), folder.path().join("app.pem"));
        std::fs::write(&key_file, &credentials.private_key_pem).expect("the key is written");
        let mut settings = Settings::new(&folder.path().join("data"))
            .with("NOVO_GITHUB_WEB_URL", github.web_url())
            .with("NOVO_GITHUB_API_URL", github.api_url())
            .with("NOVO_GITHUB_APP_ID", credentials.id)
            .with("NOVO_GITHUB_APP_SLUG", credentials.slug)
            .with("NOVO_GITHUB_CLIENT_ID", credentials.client_id)
            .with("NOVO_GITHUB_CLIENT_SECRET", credentials.client_secret)
            .with("NOVO_GITHUB_PRIVATE_KEY_FILE", key_file.display())
            .with("NOVO_GITHUB_WEBHOOK_SECRET", credentials.webhook_secret)
            .with("NOVO_LOG_LEVEL", "trace");
        if self.on_postgres {
            settings = settings
                .with("NOVO_DATABASE_URL", test_postgres::new_database().await)
                .with("NOVO_MASTER_KEY", MASTER_KEY);
        }
        let settings = self
            .settings
            .iter()
            .fold(settings, |settings, (name, value)| settings.with(name, value));

        let server = Server::start(settings).await;
        github.set_callback_url(&format!("{}/v1/github/callback", server.url));
        // A start logs a sign-in link only if it finds no organization, so it must look first.
        let has_looked = async || server.log().contains("/console").then_some(());
        eventually("the console is announced", has_looked).await;
        let key =
            server.settings.stdout(&["keys", "create", "--org", "acme", "--role", "admin"]).await;
        let admin = Client::new(&server.url).watching(github.clone()).with_key(&key);
        World { server, github, app, other, admin, connection: OnceCell::new(), folder }
    }
}

impl World {
    /// On SQLite, with default settings. [`Setup`] has the choices.
    pub async fn start() -> Self {
        Setup::default().start().await
    }

    /// Another node on the same PostgreSQL database, with a data folder of its own.
    pub async fn add_node(&self, name: &str) -> Server {
        let settings = self
            .server
            .settings
            .clone()
            .with("NOVO_DATA_DIR", self.folder.path().join(name).display());
        Server::start(settings.with("NOVO_LISTEN", "127.0.0.1:0")).await
    }

    /// An admin of another Novo organization.
    pub async fn admin_of(&self, organization: &str) -> Client {
        self.admin.with_key(
            &self
                .server
                .settings
                .stdout(&["keys", "create", "--org", organization, "--role", "admin"])
                .await,
        )
    }

    /// A new key, such as `{"role": "approver"}`, and its id.
    pub async fn key(&self, request: Value) -> (Client, String) {
        let key = self.admin.post("/v1/keys", request).await.ok();
        (self.admin.with_key(text(&key["key"])), text(&key["id"]).to_owned())
    }

    /// The id of a ready connection to all of `acme`. It is made on first use, so add repositories before.
    pub async fn connection(&self) -> &str {
        let connect = async || {
            let request = json!({"name": "acme-github", "returnUrl": "http://127.0.0.1:1/done"});
            let links = self.admin.post("/v1/github-connections/authorize", request).await.ok();
            let callback =
                self.github.browser("owner").install(text(&links["url"]), "acme", Selection::All);
            let mut landing =
                self.admin.anonymous().get(callback.expect("an owner may install").as_str()).await;
            // With several organizations, the owner is asked first.
            if landing.status == 200 {
                let installation = self.github.installation("acme").expect("it is installed");
                landing = Offer::on(landing).choose(self, &installation).await;
            }
            assert!((300..400).contains(&landing.status), "{landing:?}");
            text(&links["id"]).to_owned()
        };
        self.connection.get_or_init(connect).await
    }

    /// The body that creates an agent on `acme/app`, with `github` laid over its capability.
    pub async fn agent_body(&self, github: Value) -> Value {
        let mut capability =
            json!({"connectionId": self.connection().await, "repositories": ["acme/app"]});
        for (name, value) in github.as_object().expect("a capability is an object") {
            capability[name] = value.clone();
        }
        let workspace = json!({"type": "managed", "filesystem": true, "shell": true});
        json!({"context": "Fix issues.", "band": "core", "workspace": workspace, "capabilities": {"github": capability}})
    }

    /// Creates a local agent, as [`agent_body`](Self::agent_body) describes, and returns its id.
    pub async fn local_agent(&self, github: Value) -> String {
        let mut body = self.agent_body(github).await;
        body["workspace"] = json!({"type": "local"});
        self.create_agent(body).await
    }

    /// A client with a new key of the agent.
    pub async fn agent_key(&self, agent: &str) -> Client {
        self.key(json!({"role": "agent", "agentId": agent})).await.0
    }

    /// Creates a resource under `/v1/{kind}` and returns its id.
    pub async fn create(&self, kind: &str, body: Value) -> String {
        text(&self.admin.post(&format!("/v1/{kind}"), body).await.ok()["id"]).to_owned()
    }

    pub async fn create_agent(&self, body: Value) -> String {
        self.create("agents", body).await
    }

    pub async fn open_run(&self, agent: &str) -> Run {
        Run::open(&self.admin, json!({"agentId": agent})).await
    }

    /// A run of a new agent; see [`agent_body`](Self::agent_body).
    pub async fn run(&self, github: Value) -> Run {
        self.open_run(&self.create_agent(self.agent_body(github).await).await).await
    }

    /// Another run of the same thread.
    pub async fn resume(&self, run: &Run) -> Run {
        Run::open(&self.admin, json!({"agentId": run.agent, "threadId": run.thread})).await
    }

    pub async fn approve(&self, approval: &str) -> Value {
        self.admin.post(&format!("/v1/approvals/{approval}/approve"), json!({})).await.ok()
    }

    pub async fn approve_with(&self, approval: &str, scope: &str) -> Value {
        let path = format!("/v1/approvals/{approval}/approve");
        self.admin.post(&path, json!({"scope": scope})).await.ok()
    }

    pub async fn reconcile(&self, call: &Value) -> Value {
        self.admin
            .post(&format!("/v1/actions/{}/reconcile", text(&call["actionId"])), json!({}))
            .await
            .ok()
    }
}

impl Drop for World {
    fn drop(&mut self) {
        let log = self.server.log();
        if std::thread::panicking() {
            eprintln!("The gateway's log:\n{log}");
        } else {
            assert_eq!(self.github.find_secret(log), None, "the log holds a secret");
        }
    }
}
