//! `novo login` and `novo logout`, and the commands that use a login.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Stdio};

use futures_util::future::join_all;
use reqwest::Url;
use serde_json::{Value, json};
use system_tests::{Laptop, Settings, text};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStderr, ChildStdout},
};

use super::{Scene, is_accepted};

const LOGIN_FILE: &str = ".config/novo/login.json";

/// A person's shell, whose "browser" does nothing.
fn shell(home: &Path) -> Settings {
    Settings::new(&home.join("unused")).with("HOME", home.display()).with("BROWSER", "true")
}

struct Signing {
    novo: Child,
    says: Lines<BufReader<ChildStderr>>,
}

impl Signing {
    fn start(scene: &Scene, shell: &Settings) -> Self {
        let mut command = shell.command(&["login", "--url", &scene.world.server.url]);
        let mut novo = command.stderr(Stdio::piped()).spawn().unwrap();
        Self { says: BufReader::new(novo.stderr.take().unwrap()).lines(), novo }
    }

    async fn line_with(&mut self, words: &str) -> String {
        loop {
            let line = self.says.next_line().await.unwrap().unwrap_or_else(|| panic!("no {words}"));
            if line.contains(words) {
                return line;
            }
        }
    }

    async fn link(&mut self) -> Url {
        self.line_with("/oauth/authorize").await.parse().unwrap()
    }

    async fn succeeds(mut self) {
        self.line_with("Signed in.").await;
        assert!(self.novo.wait().await.unwrap().success());
    }
}

async fn log_in(scene: &Scene, shell: &Settings, agent: &str) {
    let mut signing = Signing::start(scene, shell);
    let landing = scene.ada.allow_client(&signing.link().await, agent).await;
    assert_eq!(scene.client.gateway.get(landing.as_str()).await.status, 200);
    signing.succeeds().await;
}

fn stored(home: &Path) -> Value {
    serde_json::from_slice(&fs::read(home.join(LOGIN_FILE)).unwrap()).unwrap()
}

/// As if the access token's hour had passed, both here and on the gateway.
async fn outlive_access_token(scene: &Scene, home: &Path) {
    let mut login = stored(home);
    login["refresh_at"] = json!("2020-01-01T00:00:00Z");
    fs::write(home.join(LOGIN_FILE), login.to_string()).unwrap();
    scene.world.sql("UPDATE access_tokens SET expires_at = 0").await;
}

/// A running `novo mcp`.
struct Bridge(Child, Lines<BufReader<ChildStdout>>);

impl Bridge {
    fn start(shell: &Settings) -> Self {
        let mut command = shell.command(&["mcp"]);
        let mut novo = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(novo.stdout.take().unwrap()).lines();
        Self(novo, replies)
    }

    /// The refusal of a request for the tools, if there is one.
    async fn refusal(&mut self) -> Option<String> {
        let request = format!("{}\n", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}));
        self.0.stdin.as_mut().unwrap().write_all(request.as_bytes()).await.unwrap();
        let reply: Value =
            serde_json::from_str(&self.1.next_line().await.unwrap().unwrap()).unwrap();
        (!reply["result"]["tools"].is_array()).then(|| text(&reply["error"]["message"]).to_owned())
    }
}

#[tokio::test]
async fn a_login_is_kept_privately_replaces_the_one_before_and_ends_with_logout() {
    let (scene, home) = (Scene::start().await, tempfile::tempdir().unwrap());
    let (home, shell) = (home.path(), shell(home.path()));
    assert!(shell.refusal(&["mcp"]).await.contains("novo login"));
    log_in(&scene, &shell, &scene.agent).await;
    let mode = |path| fs::metadata(home.join(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(".config/novo"), mode(LOGIN_FILE)], [0o700, 0o600]);
    let (first, mut bridge) = (scene.client.holding(&stored(home)), Bridge::start(&shell));
    assert_eq!(bridge.refusal().await, None);

    log_in(&scene, &shell, &scene.agent).await;
    let second = scene.client.holding(&stored(home));
    assert!(!is_accepted(&first).await && is_accepted(&second).await);
    assert_eq!(bridge.refusal().await, None);

    shell.stdout(&["logout"]).await;
    assert!(!is_accepted(&second).await && !home.join(LOGIN_FILE).exists());
    assert!(bridge.refusal().await.unwrap().contains("novo login"));
    shell.stdout(&["logout"]).await;
}

#[tokio::test]
async fn over_ssh_a_login_takes_a_code_that_is_entered_elsewhere() {
    let (scene, home) = (Scene::start().await, tempfile::tempdir().unwrap());
    let mut signing = Signing::start(&scene, &shell(home.path()).with("SSH_CONNECTION", "yes"));
    let line = signing.line_with("/console/connect").await;
    let answer = json!({"asking": {"userCode": line.rsplit(' ').next()}, "agentId": scene.agent});
    scene.ada.post("/console/consent/answer", answer).await.ok();
    signing.succeeds().await;
    assert!(is_accepted(&scene.client.holding(&stored(home.path()))).await);
}

#[tokio::test]
async fn a_reply_with_another_state_is_ignored_and_one_from_another_issuer_refused() {
    let (scene, home) = (Scene::start().await, tempfile::tempdir().unwrap());
    let mut signing = Signing::start(&scene, &shell(home.path()));
    let landing = scene.ada.allow_client(&signing.link().await, &scene.agent).await;
    let browser = &scene.client.gateway;
    assert_eq!(browser.get(&landing.as_str().replace("state=", "state=0")).await.status, 404);
    browser.get(&landing.as_str().replace("iss=http", "iss=https")).await;
    signing.line_with("another server answered").await;
    assert!(!home.path().join(LOGIN_FILE).exists());
}

#[tokio::test]
async fn commands_that_run_side_by_side_outlive_access_tokens_and_share_each_refresh() {
    let (scene, home) = (Scene::start().await, tempfile::tempdir().unwrap());
    let (home, shell) = (home.path(), shell(home.path()));
    log_in(&scene, &shell, &scene.agent).await;
    let mut bridges = [(); 4].map(|()| Bridge::start(&shell));
    for _hour in 0..3 {
        let before = stored(home);
        // To the gateway these refreshes are early, so it would forgive no second use.
        outlive_access_token(&scene, home).await;
        assert_eq!(join_all(bridges.iter_mut().map(Bridge::refusal)).await, [const { None }; 4]);
        assert_ne!(stored(home)["refresh_token"], before["refresh_token"]);
    }
    assert_eq!(scene.revocations().await, [] as [Value; 0]);
}

#[tokio::test]
async fn a_login_goes_to_no_other_gateway_and_a_running_command_to_no_other_agent() {
    let (scene, home) = (Scene::start().await, tempfile::tempdir().unwrap());
    let shell = shell(home.path());
    log_in(&scene, &shell, &scene.agent).await;
    let elsewhere = shell.clone().with("NOVO_URL", "http://127.0.0.1:1");
    assert!(elsewhere.refusal(&["mcp"]).await.contains("you are signed in to"));

    let mut bridge = Bridge::start(&shell);
    assert_eq!(bridge.refusal().await, None);
    let other = scene.world.local_agent(json!({})).await;
    let agents = json!({"agentIds": [scene.agent, other]});
    scene.world.admin.patch(&format!("/v1/people/{}", scene.ada_id), agents).await.ok();
    log_in(&scene, &shell, &other).await;
    assert!(bridge.refusal().await.unwrap().contains("another agent"));
}

#[tokio::test]
async fn exec_works_by_the_login_and_hides_it_from_the_command() {
    let scene = Scene::start().await;
    scene.world.app.write("README.md", "Hello");
    scene.world.app.add_collaborator("ada", github_sim::Role::Push);
    let laptop = Laptop::new(&scene.world, &scene.world.admin).await;
    let laptop = laptop.with("NOVO_API_KEY", "").with("NOVO_URL", "");
    log_in(&scene, &shell(&laptop.home()), &scene.agent).await;
    outlive_access_token(&scene, &laptop.home()).await;
    let script = "git clone -q https://github.com/acme/app; cat app/README.md; ls -A .config/novo";
    assert_eq!(laptop.ok(script).await, "Hello");
    assert_eq!(scene.ada.get("/v1/runs").await.items().len(), 1);
}
