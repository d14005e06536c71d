//! Approvals, rules and patterns of repositories.

use serde_json::{Value, json};
use system_tests::{Client, Run, text};

use super::{Scene, assert_has, files, words};
use crate::{add_repositories, measure::millis};

const ISSUE: &str = "github_get_issue";

pub(super) async fn approvals(scene: &Scene) {
    let (world, count) = (&scene.world, 10 * scene.size);
    let issue = world.app.open_issue("reporter", "It crashes", "");
    let run = world.run(json!({})).await;
    let wait = async |turn| {
        let (before, mut ids) = (issue.comments().len(), Vec::new());
        for (_, seed) in (0..count).zip(turn << 16..) {
            let comment = json!({"number": 1, "body": words(seed, 300)});
            ids.push(run.call("github_comment_issue", comment).await["approvalId"].take());
        }
        let decision = json!({"ids": ids, "decision": "approve"});
        let (time, _) = millis(async {
            let decide = async { world.admin.post("/v1/approvals/decide", decision).await.ok() };
            tokio::join!(run.completed("wait_for_approval", json!({})), decide)
        })
        .await;
        assert_eq!(issue.comments().len(), before + count);
        time
    };
    scene.sample("Approve 10 comments, and wait until they are sent", wait).await;
}

pub(super) async fn rules(scene: &Scene) {
    let world = &scene.world;
    world.app.write("README.md", "# App\n");
    world.app.open_issue("reporter", "It crashes", "");
    let run = keeping_connections(world.run(json!({"extendedTools": true})).await);
    let agent = format!("/v1/agents/{}", run.agent);
    // Only the last rule fits, so each call meets them all, and a write goes only if that one holds.
    let save = async |turn| {
        let mut rules: Vec<_> = (1..10 * scene.size).map(|index| rule(index, turn)).collect();
        rules.push(json!({"then": "allow"}));
        let saved = world.admin.patch(&agent, json!({"rules": rules})).await.ok();
        assert_eq!(saved["rules"], json!(rules));
    };
    scene.time("Save 10 rules", save).await;
    scene.time("Get an issue under them", async |_| read_issue(&run).await).await;

    run.completed("github_create_branch", json!({"branch": "novo/edit"})).await;
    let commit = async |turn| {
        let file = |(path, content)| json!({"path": path, "content": content});
        let files: Value = files(turn, 10).into_iter().map(file).collect();
        let commit = json!({"branch": "novo/edit", "message": "Edit", "files": files});
        run.completed("github_commit_files", commit).await;
    };
    scene.time("Commit under them", commit).await;
}

fn rule(index: usize, turn: u64) -> Value {
    let word = format!("team{index}x{turn}");
    let (tools, when) = match index % 4 {
        0 => ("github_*", format!("repository == 'acme/{word}'")),
        1 => ("*", format!("files.exists(path, path.startsWith('{word}/'))")),
        2 => {
            ("github_{commit,push}_*", format!("files.exists(path, path.matches('{word}[.]sql$'))"))
        }
        _ => ("github_*_issue", format!("has(input.body) && input.body.contains('@{word}')")),
    };
    json!({"tools": [tools], "when": when, "then": "deny", "reason": "Ask that team"})
}

pub(super) async fn patterns(scene: &Scene) {
    let (world, size) = (&scene.world, scene.size);
    add_repositories(world, 200 * size);
    world.app.open_issue("reporter", "It crashes", "");
    let mut patterns: Vec<_> = (1..5 * size).map(|index| format!("acme/r*{index}7")).collect();
    patterns.push("acme/a*".into());
    let body = world.agent_body(json!({"repositories": patterns})).await;

    let start = async |_| {
        let run = world.open_run(&world.create_agent(body.clone()).await).await;
        read_issue(&run).await;
    };
    scene.time("A new agent's first read, with 5 patterns over 200 repositories", start).await;
    let run = keeping_connections(world.open_run(&world.create_agent(body).await).await);
    scene.time("A later read", async |_| read_issue(&run).await).await;
    let refuse = async |_| {
        let other = json!({"repository": "acme/other", "number": 1});
        run.failed(ISSUE, other, "repository_not_granted").await;
    };
    scene.time("A read that no pattern grants", refuse).await;
}

fn keeping_connections(run: Run) -> Run {
    Run { client: Client::keeping_connections(&run.client.url).with_key(run.token()), ..run }
}

async fn read_issue(run: &Run) {
    let call = run.completed(ISSUE, json!({"repository": "acme/app", "number": 1})).await;
    assert_has(text(&call["text"]), "It crashes");
}
