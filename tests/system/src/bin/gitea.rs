//! `cargo xtask gitea`: the real binary against a git server that this project did not write.
//!
//! Gitea serves git on loopback. The simulator stays the API, and hands out Gitea's tokens.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
};

use github_sim::Fault;
use serde_json::{Value, json};
use system_tests::{Client, Run, World, eventually, local_command, local_shell, text};
use tokio::process::{Child, Command};

const MINT: &str = "/app/installations/*/access_tokens";
const PUSH: &str = "github_push_branch";
const REPOSITORY: &str = "/api/v1/repos/acme/app";

#[tokio::main]
async fn main() {
    let program = std::env::args_os().nth(1).expect("the path of the `gitea` program");
    let mut world = World::start().await;
    let gitea = Gitea::start(program.into(), &world.folder.path().join("gitea")).await;
    let agent = world.create_agent(world.agent_body(json!({"approval": "never"})).await).await;
    gitea.stand_in_for_git(&mut world).await;

    check_checkouts(&world, &gitea, &agent).await;
    let run = world.open_run(&agent).await;
    check_pushes(&gitea, &run).await;
    check_refusals(&world, &gitea, &run).await;
    println!(
        "Every check passed against Gitea {}.",
        text(&gitea.api.get("/api/v1/version").await.ok()["version"])
    );
}

async fn check_checkouts(world: &World, gitea: &Gitea, agent: &str) {
    let run = world.open_run(agent).await;
    let checkout = async |tool, input| run.completed(tool, input).await["output"]["sha"].take();
    assert_eq!(checkout("github_checkout", json!({})).await, Value::Null);
    println!("ok: checkout of an empty repository");

    let first = world.app.write("README.md", "# App\n");
    local_shell(&world.app.bare_path(), "git tag -am Release v1 main");
    gitea.copy_from(world);
    assert_eq!(checkout("github_checkout", json!({})).await, first);
    let second = world.app.write("README.md", "# App\n\nMore.\n");
    gitea.copy_from(world);
    assert_eq!(checkout("github_checkout", json!({})).await, second);
    assert_eq!(checkout("github_checkout", json!({"ref": "v1"})).await, first);
    println!("ok: first checkout, update, annotated tag");

    let head = world.app.open_pull_request("contributor", "idea", "Idea", "").head_sha();
    gitea.copy_from(world);
    let pull = json!({"title": "Idea", "head": "idea", "base": "main"});
    gitea.api.post(&format!("{REPOSITORY}/pulls"), pull).await.ok();
    assert_eq!(checkout("github_checkout_pull_request", json!({"number": 1})).await, head);
    run.shell("cd app; git fsck --strict").await;
    println!("ok: pull request through its ref");
}

async fn check_pushes(gitea: &Gitea, run: &Run) {
    run.completed("github_checkout", json!({})).await;
    for (what, change, force) in [
        ("new branch", "echo one >notes.txt; git add -A; git commit -qm One", false),
        ("fast-forward", "echo two >>notes.txt; git commit -qam Two", false),
        ("rewrite", "git commit -q --amend -m Better", true),
        ("20 MB", "head -c 20000000 /dev/urandom >data; git add -A; git commit -qm Data", false),
    ] {
        let head = run.shell(&format!("set -e; cd app; {change}; git rev-parse HEAD")).await;
        run.completed(PUSH, json!({"branch": "novo/fix", "force": force})).await;
        assert!(gitea.refs().contains(&format!("{head}\trefs/heads/novo/fix\n")));
        println!("ok: push, {what}");
    }
}

async fn check_refusals(world: &World, gitea: &Gitea, run: &Run) {
    run.shell("cd app; git commit -q --allow-empty -m More").await;
    let before = gitea.refs();
    let refused = async |branch, cause| {
        let error = run.failed(PUSH, json!({"branch": branch}), "github_rejected").await;
        assert!(text(&error["message"]).contains(cause), "{error}");
    };
    let rule = json!({"rule_name": "novo/locked"});
    gitea.api.post(&format!("{REPOSITORY}/branch_protections"), rule).await.ok();
    refused("novo/locked", "protected branch").await;
    println!("ok: a protected branch's refusal, with its reason");

    gitea.api.patch(REPOSITORY, json!({"name": "product"})).await.ok();
    refused("novo/fix", "renamed").await;
    gitea.api.patch("/api/v1/repos/acme/product", json!({"name": "app"})).await.ok();
    println!("ok: the redirect after a rename is not followed");

    world.github.clear_faults();
    hand_out(world, "contents", &gitea.read_token);
    refused("novo/fix", "403").await;
    assert_eq!(gitea.refs(), before);
    println!("ok: a read-only token's push is refused, and no refusal moved a ref");
}

/// Answers each mint whose request holds `wanted` with `token`.
fn hand_out(world: &World, wanted: &str, token: &str) {
    let repositories = json!([{"id": world.app.id(), "full_name": "acme/app", "private": true}]);
    let listed = json!({"repositories": repositories}).to_string();
    world
        .github
        .inject(Fault::on("GET", "/installation/repositories").always().answer(200, listed));
    let minted = json!({
        "token": token,
        "expires_at": "2999-01-01T00:00:00Z",
        "permissions": {"contents": "read"},
        "repositories": repositories,
    });
    let fault = Fault::on("POST", MINT).body_containing(wanted).always();
    world.github.inject(fault.answer(201, minted.to_string()));
}

struct Gitea {
    api: Client,
    /// With a token in it, for this program's own git commands.
    clone_url: String,
    read_token: String,
    write_token: String,
    _process: Child,
}

impl Gitea {
    /// With the user `acme` and its private, empty repository `app`.
    async fn start(program: PathBuf, home: &Path) -> Self {
        let free = std::net::TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr());
        let address = free.expect("a free port");
        std::fs::create_dir_all(home).expect("a folder");
        std::fs::write(home.join("app.ini"), configuration(address.port())).expect("a file");
        let command = |arguments: &str| {
            let mut command = Command::from(local_command(&program.to_string_lossy(), home));
            command.env("HOME", home).env("GITEA_WORK_DIR", home).kill_on_drop(true);
            command.arg("--config").arg(home.join("app.ini")).args(arguments.split(' '));
            command
        };
        let run = async |arguments: &str| {
            let output = command(arguments).output().await.expect("Gitea runs");
            assert!(output.status.success(), "{output:?}");
            // Its log comes first.
            String::from_utf8_lossy(&output.stdout).lines().last().unwrap_or_default().to_owned()
        };
        run("migrate").await;
        run("admin user create --username acme --email acme@example.com --random-password --must-change-password=false").await;
        let token = "admin user generate-access-token --username acme --raw --token-name";
        let read_token = run(&format!("{token} read --scopes read:repository")).await;
        let write_token = run(&format!("{token} write --scopes write:repository,write:user")).await;

        let process = command("web").stdout(Stdio::null()).spawn().expect("Gitea runs");
        let api = Client::new(&format!("http://{address}")).with_key(&write_token);
        eventually("Gitea answers", async || {
            api.try_send(api.request(reqwest::Method::GET, "/api/healthz")).await.ok()
        })
        .await;
        let repository = json!({"name": "app", "private": true, "default_branch": "main"});
        api.post("/api/v1/user/repos", repository).await.ok();
        let clone_url = format!("http://acme:{write_token}@{address}/acme/app.git");
        Self { api, clone_url, read_token, write_token, _process: process }
    }

    async fn stand_in_for_git(&self, world: &mut World) {
        hand_out(world, r#"{"contents":"write"}"#, &self.write_token);
        hand_out(world, r#"{"contents":"read"}"#, &self.read_token);
        let settings = world.server.settings.clone().with("NOVO_GITHUB_WEB_URL", &self.api.url);
        world.server.settings = settings.with("NOVO_GITHUB_TOKEN_REUSE_SECONDS", 0);
        world.server.restart().await;
    }

    /// Gives Gitea the branches and tags that the simulator has.
    fn copy_from(&self, world: &World) {
        let script = format!("git push -q {} 'refs/heads/*' 'refs/tags/*'", self.clone_url);
        local_shell(&world.app.bare_path(), &script);
    }

    fn refs(&self) -> String {
        let listed = local_shell(Path::new("/"), &format!("git ls-remote {}", self.clone_url));
        String::from_utf8_lossy(&listed).into_owned()
    }
}

/// Loopback only, with everything off that would reach out.
fn configuration(port: u16) -> String {
    format!(
        "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[mirror]
ENABLED = false
[repository]
DISABLE_MIGRATIONS = true
[log]
LEVEL = error
"
    )
}
