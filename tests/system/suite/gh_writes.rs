//! What a local agent writes through `/api/v3` and `/api/graphql`.

mod commands;
mod heads;
mod octokit;
mod refusals;
mod reruns;

use github_sim::{Host, LoggedRequest, Role};
use serde_json::{Value, json};
use system_tests::{Client, Laptop, Setup, World, text};

use crate::{commenting::assert_says, github_tools::oracles};

const ISSUE: u64 = 1;
/// A person's pull request.
const PULL: u64 = 2;
const BRANCH: &str = "novo/fix";
const THREAD: &str = "work";

/// `acme/app` with an issue and a pull request. Dropping it fails the test if any request to GitHub
/// broke GitHub's own descriptions.
struct Scene {
    world: World,
    /// A local agent's key, in the thread that `gh` works in.
    key: Client,
    laptop: Laptop,
}

impl Scene {
    async fn start(approval: &str) -> Self {
        Self::on(Setup::unpaced().with("NOVO_APPROVAL_WAIT_SECONDS", 0), approval).await
    }

    async fn on(setup: Setup, approval: &str) -> Self {
        let world = setup.start().await;
        let app = &world.app;
        app.write("README.md", "# App\n");
        for login in ["ann", "bob"] {
            app.add_collaborator(login, Role::Push);
        }
        for label in ["bug", "docs"] {
            app.add_label(label, "d73a4a", "");
        }
        app.add_milestone("v1");
        app.open_issue("reporter", "A crash", "It happens every time.");
        app.commit("theirs", "Add a file", [("a.txt", "one\ntwo\n")]);
        app.open_pull_request("owner", "theirs", "Their change", "");

        let git = json!({"merge": {"allowUnowned": true, "requiredChecks": []}});
        let agent = world.local_agent(json!({"approval": approval, "git": git})).await;
        let key = world.agent_key(&agent).await;
        let laptop = Laptop::new(&world, &key).await;
        Self { key: key.in_thread(THREAD), laptop, world }
    }

    /// What a script that must succeed prints.
    async fn gh(&self, script: &str) -> String {
        let output = self.run(script).await;
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{script}\n{said}");
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    /// What a script that must fail says.
    async fn fails(&self, script: &str) -> String {
        let output = self.run(script).await;
        assert!(!output.status.success(), "succeeded: {script}");
        String::from_utf8_lossy(&output.stderr).into_owned()
    }

    async fn run(&self, script: &str) -> std::process::Output {
        let script = format!("export GH_REPO=acme/app\n{script}");
        let words = ["novo", "exec", "--thread", THREAD, "--", "sh", "-ec", &script];
        self.laptop.command(&words).output().await.unwrap()
    }

    async fn pending(&self) -> Vec<Value> {
        self.world.admin.get("/v1/approvals?status=pending").await.items()
    }

    /// Approves all that waits, and gives the summaries.
    async fn approve_all(&self) -> Vec<String> {
        let mut summaries = Vec::new();
        for approval in self.pending().await {
            self.world.approve(text(&approval["id"])).await;
            summaries.push(text(&approval["summary"]).to_owned());
        }
        summaries
    }

    /// A tool's call in the same thread, approved if it asks.
    async fn tool(&self, name: &str, input: Value) {
        let call = json!({"name": name, "arguments": input});
        let mut reply = self.key.mcp("tools/call", call.clone()).await.ok();
        if !self.approve_all().await.is_empty() {
            reply = self.key.mcp("tools/call", call).await.ok();
        }
        assert_ne!(reply["result"]["isError"], true, "{reply}");
    }

    /// Gives the thread [`BRANCH`], with one commit.
    async fn push_branch(&self) {
        self.tool("github_create_branch", json!({"branch": BRANCH})).await;
        self.push_file("fix.txt").await;
    }

    async fn push_file(&self, path: &str) {
        let file = json!({"branch": BRANCH, "path": path, "content": "a", "message": "Add"});
        self.tool("github_create_or_update_file", file).await;
    }

    /// How many writes GitHub has had.
    fn writes(&self) -> usize {
        let is_write = |request: &&LoggedRequest| {
            let is_query =
                request.json()["query"].as_str().is_some_and(|it| it.starts_with("query"));
            request.host == Host::Api
                && request.scope().is_some()
                && request.method != "GET"
                && !is_query
        };
        self.world.github.requests().iter().filter(is_write).count()
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let mut requests = self.world.github.requests();
            // The description has only the JSON form of a pull request.
            requests.retain(|it| it.header("accept").is_none_or(|form| !form.contains(".diff")));
            let faults: Vec<_> =
                requests.iter().filter_map(|it| oracles::check(it).err()).collect();
            assert!(faults.is_empty(), "{faults:#?}");
        }
    }
}

fn bodies(issue: &github_sim::Issue) -> Vec<String> {
    issue.comments().into_iter().map(|comment| comment.body).collect()
}
