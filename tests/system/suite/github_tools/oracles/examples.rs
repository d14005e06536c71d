//! GitHub's own example replies and webhooks.

use std::fs;

use github_sim::{Fault, LoggedRequest};
use serde_json::{Value, json};
use system_tests::{eventually, text};

use super::{openapi::Operation, package};
use crate::github_tools::{
    catalog::least,
    scene::{Call, Scene},
};

/// A read tool, its input, the paths that it reads, and words of each example's result. A tool
/// without a row is given examples too, and must only complete.
fn reads() -> Value {
    json!([
        ["get_repository", {}, ["R"], ["This your first repo!"]],
        ["list_branches", {}, ["R/branches"], ["master\tc5b97d5ae6c1"]],
        ["get_file_content", {"path": "README.md"}, ["R/contents/*"],
            ["5362 bytes", "lib/octokit.rb", "/path/to/symlink/target", "jquery/qunit.git"]],
        ["get_tree", {}, ["R/git/trees/*"], ["executable\t75\texec_file", "subdir/file.txt"]],
        ["list_commits", {}, ["R/commits"], ["Fix all the bugs"]],
        ["get_commit", {"ref": "a"}, ["R/commits/*"], ["file1.txt"]],
        ["compare_refs", {"base": "a", "ref": "b"}, ["R/compare/*"], ["1 commits ahead, 2 behind"]],
        ["search_code", {"query": "a"}, ["/search/code"], ["None found"]],
        ["search_issues", {"query": "a"}, ["/search/issues"], ["None found"]],
        ["search_repositories", {"query": "a"}, ["/search/repositories"], ["dtrupenn/Tetris"]],
        // The example is a pull request, which the list leaves out.
        ["list_issues", {}, ["R/issues"], ["None found"]],
        ["get_issue", {"number": 1}, ["R/issues/*"], ["having a problem", "having a problem"]],
        ["list_issue_comments", {"number": 1}, ["R/issues/*/comments"], ["Me too"]],
        ["list_labels", {}, ["R/labels"], ["bug\tSomething isn't working"]],
        ["list_pull_requests", {}, ["R/pulls"], ["new-topic\tmaster"]],
        ["get_pull_request", {"number": 1}, ["R/pulls/*"], ["Please pull these awesome changes"]],
        ["list_pull_request_files", {"number": 1}, ["R/pulls/*/files"], ["+103 -21\tfile1.txt"]],
        ["list_pull_request_reviews", {"number": 1}, ["R/pulls/*/reviews"], ["APPROVED"]],
        ["get_pull_request_checks", {"number": 1},
            ["R/pulls/*", "R/commits/*/check-runs", "R/commits/*/status", "R/actions/runs"],
            ["1 pending, 3 passing"]],
        ["wait_for_checks", {"ref": "a".repeat(40), "timeoutSeconds": 0},
            ["R/commits/*/check-runs", "R/commits/*/status", "R/actions/runs"], ["1 pending, 3 passing"]],
        ["list_workflows", {}, ["R/actions/workflows"], ["Linter"]],
        ["list_workflow_runs", {}, ["R/actions/runs"], ["30433642\tBuild\tqueued"]],
        ["get_workflow_run", {"runId": 1}, ["R/actions/runs/*"], ["Update README.md"]],
        ["list_workflow_jobs", {"runId": 1}, ["R/actions/runs/*/jobs"], ["399444496\tsuccess"]],
        ["list_gists", {}, ["/gists"], ["hello_world.rb"]],
        ["get_gist", {"gistId": "a"}, ["/gists/*"], ["Hello world from GitHub"]],
        ["list_gist_comments", {"gistId": "a"}, ["/gists/*/comments"], ["Just commenting"]],
    ])
}

/// These read git, for which GitHub publishes no example.
const WITHOUT_EXAMPLE: [&str; 3] =
    ["github_checkout", "github_checkout_pull_request", "github_status"];

/// The unabridged examples of what `path` answers, in which `*` stands for any id.
pub(super) fn examples(path: &str) -> Vec<Value> {
    let mut examples = Operation::find("GET", &path.replace('*', "1")).unwrap().examples();
    examples.retain(|example| example["items"] != json!(["..."]));
    examples
}

/// Calls `tool` while GitHub answers each of the paths with the body beside it.
pub(super) async fn answered(
    scene: &Scene,
    tool: &str,
    input: &Value,
    replies: &[(String, Value)],
) -> Call {
    for (path, body) in replies {
        // The example of a file has the two characters `\n` where GitHub sends a line break.
        let body = body.to_string().replace(r"\\n", r"\n");
        scene.github().inject(Fault::on("GET", path).answer(200, body));
    }
    scene.call(tool, input.clone()).await
}

#[tokio::test]
async fn every_read_tool_reads_githubs_own_examples() {
    let mut scene = Scene::start().await;
    let mut unread = scene.allow_everything().await;
    for row in reads().as_array().unwrap() {
        let tool = format!("github_{}", text(&row[0]));
        unread.retain(|each| each["name"] != tool);
        let paths: Vec<_> = row[2]
            .as_array()
            .unwrap()
            .iter()
            .map(|path| text(path).replace('R', "/repos/acme/app"))
            .collect();
        assert_eq!(examples(&paths[0]).len(), row[3].as_array().unwrap().len(), "{tool}");
        for (index, words) in row[3].as_array().unwrap().iter().enumerate() {
            let mut replies: Vec<_> =
                paths.iter().map(|path| (path.clone(), examples(path).remove(index))).collect();
            // The example of an issue has the field that marks a pull request.
            if tool == "github_get_issue" {
                replies[0].1["pull_request"].take();
            }
            let call = answered(&scene, &tool, &row[1], &replies).await;
            assert!(
                call.status == "completed" && call.text.contains(text(words)),
                "{tool}: {}",
                call.text
            );
        }
    }
    unread
        .retain(|tool| tool["effect"] == "read" && !WITHOUT_EXAMPLE.contains(&text(&tool["name"])));
    for tool in unread {
        reads_examples(&scene, &tool).await;
    }
    let labels = json!({"name": "github_list_labels", "inputSchema": {"type": "object"}});
    assert!(reads_examples(&scene, &labels).await.unwrap().text.contains("isn't working"));
}

/// Learns the paths that `tool` reads by calling it, and answers each with its example. None if
/// one has no example, as for GraphQL and plain text.
async fn reads_examples(scene: &Scene, tool: &Value) -> Option<Call> {
    let (name, input) = (text(&tool["name"]), least("", &tool["inputSchema"]));
    let mut replies: Vec<(String, Value)> = Vec::new();
    loop {
        let (call, known) = (answered(scene, name, &input, &replies).await, replies.len());
        for LoggedRequest { method, named_path: path, .. } in &call.requests {
            if replies.iter().all(|(answered, _)| answered != path) {
                let example = (method == "GET").then(|| examples(path))?.into_iter().next()?;
                replies.push((path.clone(), example));
            }
        }
        if replies.len() == known {
            assert_eq!(call.status, "completed", "{name}: {}", call.text);
            return Some(call);
        }
    }
}

#[tokio::test]
async fn an_example_that_lacks_a_field_in_use_is_not_read() {
    let scene = Scene::start().await;
    let path = "/repos/acme/app/pulls/*";
    let mut pull = examples(path).remove(0);
    pull["head"]["sha"].take();
    let call =
        answered(&scene, "github_get_pull_request", &json!({"number": 1}), &[(path.into(), pull)])
            .await;
    assert_eq!(call.error["code"], "github_unavailable");
}

/// The examples of the events that concern a connection.
fn webhooks() -> Vec<(String, Value)> {
    let file = package("@octokit/webhooks-examples/api.github.com/index.json");
    let mut events: Vec<Value> = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let names =
        ["installation", "installation_repositories", "github_app_authorization", "repository"];
    events.retain(|event| names.contains(&text(&event["name"])));
    let examples = events.iter().flat_map(|event| {
        let examples = event["examples"].as_array().unwrap().iter();
        examples.map(|example| (text(&event["name"]).to_owned(), example.clone()))
    });
    examples.collect()
}

#[tokio::test]
async fn each_of_githubs_example_webhooks_cues_a_sync_of_the_connection_that_it_names() {
    let scene = Scene::start().await;
    let (github, path) = (scene.github(), scene.connection_path("").await);
    github.webhooks().await;
    github.set_webhook_url(Some(&format!("{}/v1/github/webhooks", scene.world.server.url)));
    let synced_at = async || scene.world.admin.get(&path).await.ok()["lastSyncedAt"].take();
    let deliver = async |event: &str, payload: &Value| {
        github.send_webhook(event, payload.clone());
        github.webhooks().await.last().unwrap().status
    };

    let mut cues = 0;
    for (event, mut payload) in webhooks() {
        // As published, each names another installation or person.
        let before = synced_at().await;
        payload["sender"]["id"] = json!(u32::MAX);
        assert!(matches!(deliver(&event, &payload).await, Some(200..300)), "{event}");
        assert_eq!(synced_at().await, before, "{event}");

        match payload.get_mut("installation") {
            Some(installation) => {
                installation["id"] = github.installation("acme").unwrap().id().into();
            }
            None if event == "repository" => continue,
            None => payload["sender"]["id"] = github.user("owner").into(),
        }
        deliver(&event, &payload).await;
        eventually("it is synced", async || (synced_at().await != before).then_some(())).await;
        cues += 1;
    }
    assert_eq!(cues, 15);
    assert_eq!(deliver("installation", &json!({"installation": {"id": "one"}})).await, Some(400));
}
