//! Stock git against `/OWNER/NAME.git`.

mod approvals;
mod fetches;
mod foreign_commits;
mod guards;
mod laptops;
mod pushes;
mod takeovers;

use std::process::Output;

use serde_json::{Value, json};
use system_tests::{Client, Setup, World, eventually, local_command, text};
use tempfile::TempDir;

const PUSHES: &str = "/*/*/git-receive-pack";
/// `change PATH` commits a new line in that file.
const PRELUDE: &str = r#"change() { mkdir -p "$(dirname "$1")"; echo line >>"$1"; git add -A; git commit -qm "Change $1"; }"#;

/// A world whose `acme/app` has two commits.
async fn world_with(setup: Setup) -> World {
    let world = setup.with("NOVO_GITHUB_WRITES_PER_MINUTE", 0).start().await;
    world.app.write("README.md", "# First\n");
    world.app.write("README.md", "# App\n");
    world
}

async fn world() -> World {
    world_with(Setup::default()).await
}

/// A folder with git, whose `$URL` is `acme/app` at the gateway with an agent's key as the password.
struct Developer<'a> {
    world: &'a World,
    key: Client,
    folder: TempDir,
}

impl<'a> Developer<'a> {
    async fn new(world: &'a World, github: Value) -> Self {
        let key = world.agent_key(&world.local_agent(github).await).await;
        Self { world, key, folder: tempfile::tempdir().unwrap() }
    }

    /// In a clone.
    async fn cloning(world: &'a World, github: Value) -> Self {
        let developer = Self::new(world, github).await;
        developer.ok("git clone -q $URL .").await;
        developer
    }

    /// In a clone, as an agent that needs no approval.
    async fn trusted(world: &'a World) -> Self {
        Self::cloning(world, json!({"approval": "never"})).await
    }

    async fn run(&self, script: &str) -> Output {
        let login = format!("http://agent:{}@", self.key.bearer.as_ref().unwrap());
        let url = self.world.server.url.replace("http://", &login) + "/acme/app.git";
        let mut shell = tokio::process::Command::from(local_command("sh", self.folder.path()));
        shell.env("URL", url).args(["-ec", &format!("{PRELUDE}\n{script}")]);
        let output = shell.kill_on_drop(true).output().await.unwrap();
        assert_eq!(self.world.github.find_secret(&output.stderr), None);
        output
    }

    async fn ok(&self, script: &str) -> String {
        let Output { status, stdout, stderr } = self.run(script).await;
        assert!(status.success(), "{script}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8_lossy(&stdout).trim_end().to_owned()
    }

    /// Runs a script that must fail with `words`, having sent no push and moved no ref.
    async fn refused(&self, script: &str, words: &str) -> String {
        let state = || (self.world.app.refs(), self.world.github.requests_to("POST", PUSHES).len());
        let (before, output) = (state(), self.run(script).await);
        let said = String::from_utf8_lossy(&output.stderr).into_owned();
        assert!(
            !output.status.success() && said.contains(words),
            "{script}: no {words:?} in {said}"
        );
        assert_eq!(state(), before, "{script}");
        said
    }

    /// Runs a script that must succeed once its one approval is given, and returns that.
    async fn approved(&self, script: &str) -> Value {
        let approve = async {
            let approval = pending(self.world).await;
            self.world.approve(text(&approval["id"])).await;
            approval
        };
        tokio::join!(self.ok(script), approve).1
    }

    async fn assert_published(&self, branch: &str) {
        assert_eq!(self.world.app.branch(branch), Some(self.ok("git rev-parse HEAD").await));
    }
}

async fn pending(world: &World) -> Value {
    let look = async || world.admin.get("/v1/approvals?status=pending").await.items().pop();
    eventually("an approval is pending", look).await
}

/// One of git's packets.
fn packet(content: &str) -> String {
    format!("{:04x}{content}", content.len() + 4)
}
