//! An admin's lists, and the console's screens in Chromium, in an organization with 100 of each
//! thing and in one with 1,000.

use futures_util::{StreamExt, stream};
use reqwest::{Method, RequestBuilder};
use serde::Deserialize;
use serde_json::json;
use system_tests::{Run, World};
use tokio::process::Command;

use super::{SIZES, cell, typical};
use crate::{
    Stage, add_repositories,
    contender::{mcp_request, text_of},
    measure::{chain_lengths, millis},
    pipe::Pipe,
    upstream::prose,
};

const MCP_TOOLS: &str = "MCP tools/list";
/// Each with words that a true answer holds.
const LISTS: [(&str, &str); 18] = [
    ("/v1/agents", "Worker"),
    ("/v1/agents?limit=1000", "Worker"),
    ("/v1/runs", "run_"),
    ("/v1/runs?limit=1000", "run_"),
    ("/v1/approvals?status=pending", "github_create_issue"),
    ("/v1/approvals?limit=1000", "github_create_issue"),
    ("/v1/actions", "issuecomment-"),
    ("/v1/actions?limit=1000", "issuecomment-"),
    ("/v1/audit", "github_get_issue"),
    ("/v1/audit?limit=1000", "github_get_issue"),
    ("/v1/usage", "github_comment_issue"),
    ("/v1/keys?limit=1000", "Client"),
    ("/v1/github-connections", "acme-github"),
    ("/v1/github-connections/CONNECTION/repositories", "acme/app"),
    ("/v1/agents/AGENT/tools", "github_get_issue"),
    ("/v1/runs/RUN/events", "Found a bug"),
    ("/v1/runs/RUN/tools", "github_get_issue"),
    (MCP_TOOLS, "github_get_issue"),
];
const SCREENS: [(&str, &str); 13] = [
    ("/approvals", "Worker"),
    ("/runs", "Worker"),
    ("/runs/RUN", "github_get_issue"),
    ("/actions", "Worker"),
    ("/agents", "Worker"),
    ("/agents/AGENT", "Resulting tools"),
    ("/connections", "acme-github"),
    ("/connections/CONNECTION", "acme-github"),
    ("/adapters", "Secrets"),
    ("/keys", "Client"),
    ("/audit", "github_get_issue"),
    ("/usage", "github_comment_issue"),
    ("/setup", "Worker is enabled"),
];

struct Organization {
    world: World,
    connection: String,
    /// It has made as many calls as there are agents.
    long_run: Run,
}

#[derive(Default, Deserialize)]
struct Visit {
    millis: f64,
    text: String,
    spans: Vec<(f64, f64)>,
    bytes: usize,
}

pub(super) async fn measure() {
    let usual = Organization::fill(100 * SIZES[0]).await;
    let tenfold = Organization::fill(100 * SIZES[1]).await;
    println!("\n| List | Median ms with 100 of each (and 1,000) | kB with 1,000 |\n|---|--:|--:|");
    for (list, proof) in LISTS {
        let (small, _) = usual.time_list(list, proof).await;
        let (large, bytes) = tenfold.time_list(list, proof).await;
        println!("| `{list}` | {} | {} |", cell(small, large), bytes / 1000);
    }

    println!(
        "\n| Screen | Median ms with 100 of each (and 1,000) | Requests with 1,000 | In a row | kB |"
    );
    println!("|---|--:|--:|--:|--:|");
    let (usual, tenfold) = (usual.visit_screens().await, tenfold.visit_screens().await);
    let titles = ["First load"].into_iter().chain(SCREENS.map(|(path, _)| path));
    for ((title, small), large) in titles.zip(usual).zip(tenfold) {
        let in_a_row = chain_lengths(&large.spans).into_iter().max().unwrap_or(0);
        let (time, requests) = (cell(small.millis, large.millis), large.spans.len());
        println!("| {title} | {time} | {requests} | {in_a_row} | {} |", large.bytes / 1000);
    }
}

impl Organization {
    /// So many repositories and agents, each agent with a key, a run, a write and an approval.
    async fn fill(count: usize) -> Self {
        let Stage { mut world, pool, .. } =
            Stage::start(|world| add_repositories(world, count)).await;
        world.admin = pool.with_key(world.admin.bearer.as_deref().unwrap_or_default());
        let github = json!({"repositories": null, "approval": "always", "gatedTools": ["github_create_issue"]});
        let mut agent = world.agent_body(github).await;
        (agent["name"], agent["context"]) = (json!("Worker"), json!(prose(2_000)));

        let work = async |_| {
            let run = world.open_run(&world.create_agent(agent.clone()).await).await;
            world.key(json!({"role": "agent", "agentId": run.agent, "name": "Client"})).await;
            let comment = json!({"repository": "acme/app", "number": 1, "body": "On it."});
            run.completed("github_comment_issue", comment).await;
            let issue = json!({"repository": "acme/app", "title": "Noted", "body": prose(1_000)});
            assert_eq!(run.call("github_create_issue", issue).await["status"], "awaiting_approval");
        };
        stream::iter(0..count).for_each_concurrent(16, work).await;
        let long_run = world.open_run(&world.create_agent(agent).await).await;
        for _ in 0..count {
            long_run
                .completed("github_get_issue", json!({"repository": "acme/app", "number": 1}))
                .await;
        }
        Self { connection: world.connection().await.to_owned(), world, long_run }
    }

    fn with_ids(&self, path: &str) -> String {
        path.replace("CONNECTION", &self.connection)
            .replace("AGENT", &self.long_run.agent)
            .replace("RUN", &self.long_run.id)
    }

    fn request(&self, list: &str) -> RequestBuilder {
        if list == MCP_TOOLS {
            return mcp_request(&self.long_run.client, "tools/list", &json!({}));
        }
        self.world
            .admin
            .request(Method::GET, &self.with_ids(list))
            .header("accept", "application/json")
    }

    /// With the bytes of its reply.
    async fn time_list(&self, list: &str, proof: &str) -> (f64, usize) {
        let mut bytes = 0;
        let time = typical(async || {
            let (time, reply) = millis(text_of(self.request(list))).await;
            assert!(reply.contains(proof) && !reply.starts_with(r#"{"error""#), "{list}: {reply}");
            bytes = reply.len();
            time
        });
        (time.await, bytes)
    }

    /// A first load of the first screen, and then a move to each.
    async fn visit_screens(&self) -> Vec<Visit> {
        let mut node = Command::new("node");
        node.arg(crate::own_path("survey/console.mjs")).env("NOVO_URL", &self.world.server.url);
        let browser = Pipe::open(
            node.env("ADMIN_KEY", self.world.admin.bearer.as_deref().unwrap_or_default()),
        );
        let mut visits = Vec::new();
        for (index, (path, proof)) in [SCREENS[0]].into_iter().chain(SCREENS).enumerate() {
            let mut last = Visit::default();
            let millis = typical(async || {
                let params = json!({"path": self.with_ids(path), "isLoaded": index > 0});
                last =
                    serde_json::from_str(&browser.request("visit", params).await).expect("a visit");
                assert!(last.text.contains(proof), "{path}: {}", last.text);
                last.millis
            });
            visits.push(Visit { millis: millis.await, ..last });
        }
        browser.close().await;
        visits
    }
}
