//! What a local agent reads through `/api/v3` and `/api/graphql`.

mod access;
mod commands;
mod confinement;
mod octokit;
mod records;

use github_sim::{Host, ReleaseStage, Repository, Visibility};
use serde_json::{Value, json};
use system_tests::{Client, Setup, World, text};

use crate::github_tools::oracles;

/// In every text that lies outside the grant.
const OUTSIDE: &str = "beyond-the-grant";
const ISSUE: u64 = 1;
const PULL: u64 = 3;
const FORKED_PULL: u64 = 4;

/// `acme/app` with one of everything, linked in every way to a stranger's public repository.
struct Scene {
    world: World,
    strangers: Repository,
    /// The key of a local agent that has `acme/app` alone.
    key: Client,
    agent: String,
    workflow_run: u64,
}

impl Scene {
    async fn start() -> Self {
        let world = Setup::default().start().await;
        let app = &world.app;
        world.github.add_organization("strangers", "stranger");
        let strangers =
            world.github.add_repository(&format!("strangers/{OUTSIDE}"), Visibility::Public);
        strangers.write("lib.rs", format!("fn crash() {{}} // {OUTSIDE}\n"));
        let theirs = strangers.open_issue("stranger", &format!("A crash {OUTSIDE}"), OUTSIDE);
        app.set_template(&strangers);
        app.set_description("The app itself");
        app.write("README.md", "# Read me first\n");
        app.write("src/main.rs", "fn crash() {}\n");
        app.add_label("bug", "d73a4a", "Something is broken");
        app.add_release("owner", "v1", "The first release", ReleaseStage::Published);

        let issue = app.open_issue("reporter", "A crash on start", "It happens every time.");
        issue.add_label("owner", "bug");
        issue.comment("owner", "Confirmed here.");
        issue.add_sub_issue(&app.open_issue("reporter", "Add a test", ""));
        issue.add_sub_issue(&theirs);
        issue.add_blocker(&theirs);
        theirs.refer_to(&issue);

        let head = app.commit("fix", "Stop the crash", [("src/main.rs", "fn calm() {}\n")]);
        let pull = app.open_pull_request("owner", "fix", "Fix the crash", "It is calm now.");
        pull.add_closing_reference(&issue);
        pull.add_closing_reference(&theirs);
        pull.request_review("reporter");
        pull.review("reviewer", "APPROVED", "Looks right.");
        pull.start_thread("reviewer", "src/main.rs", 1, "Name it better.");
        app.set_check_run(&head, "lint", "success");
        app.set_status(&head, "deploy", "success");
        app.require_check("lint");

        let fork = app.fork("contributor");
        fork.set_visibility(Visibility::Public);
        fork.set_description(OUTSIDE);
        fork.commit("idea", "Add an idea", [("idea.md", "An idea\n")]);
        app.open_pull_request_from(&fork, "contributor", "idea", "An idea", "");

        let run = app.add_workflow("CI", "ci.yml").add_run("owner", "main", "failure");
        let job = run.add_job("build", "failure", "error: it does not compile\n");
        run.annotate(job, "src/main.rs", 1, "A semicolon is missing");

        let agent = world.local_agent(json!({})).await;
        let key = world.agent_key(&agent).await;
        world.github.take_requests();
        Self { world, strangers, key, agent, workflow_run: run.id() }
    }

    async fn key_with(&self, github: Value) -> Client {
        self.world.agent_key(&self.world.local_agent(github).await).await
    }

    /// The reads that GitHub has had since the last look. Each went on a read-only token for
    /// `acme/app`, and each document is valid against GitHub's schema.
    fn take_reads(&self) -> usize {
        let mut requests = self.world.github.take_requests();
        requests.retain(|request| request.host == Host::Api && request.scope().is_some());
        // A new token is tried on this route before it is used.
        requests.retain(|request| request.path != "/installation/repositories");
        for request in &requests {
            let scope = request.scope().unwrap();
            assert_eq!(scope.repository_ids, Some(vec![self.world.app.id()]));
            assert!(!scope.permissions.to_string().contains("write"), "{scope:?}");
            if request.path == "/graphql" {
                oracles::check(request).unwrap();
            }
        }
        requests.len()
    }
}

async fn graphql(client: &Client, query: &str) -> Value {
    client.post("/api/graphql", json!({"query": query})).await.ok()
}

fn in_app(selection: &str) -> String {
    format!(r#"{{ repository(owner: "acme", name: "app") {{ {selection} }} }}"#)
}

/// The message of a GraphQL reply that holds nothing but one error.
#[track_caller]
fn refusal(reply: &Value) -> &str {
    assert!(reply["data"].is_null(), "{reply}");
    text(&reply["errors"][0]["message"])
}
