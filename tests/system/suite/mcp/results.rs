//! Results that outlast their client, and results that are too long for it.

use github_sim::Fault;
use reqwest::{Method, Response};
use serde_json::{Value, json};
use system_tests::{Client, McpResult, Run, World, eventually};

use super::{calls::request, start};

/// What Codex passes on, less some room for what a model's script prints beside the result.
const MAX_JSON_BYTES: usize = 33_000;
const ISSUE: &str = "/repos/acme/app/issues/1";
/// It counts its runs, and ends once the file `go` exists.
const SLOW_COMMAND: &str =
    "echo >> runs; until [ -e go ]; do sleep 0.05; done; echo run $(wc -l < runs)";

/// Each part of a result, without the line that leads to the next.
pub(super) async fn parts_of(client: &Client, tool: &str, input: Value) -> Vec<String> {
    let (mut parts, mut result) = (Vec::new(), client.mcp_call(tool, input).await);
    loop {
        assert!(!result.is_error, "{result:?}");
        assert!(json!(result.text).to_string().len() <= MAX_JSON_BYTES);
        let Some((part, note)) = result.text.rsplit_once("\nPart ") else {
            parts.push(result.text);
            return parts;
        };
        parts.push(part.to_owned());
        result = client.mcp_call("read_more", json!({"cursor": quoted_in(note)})).await;
    }
}

fn quoted_in(note: &str) -> &str {
    note.rsplit('"').nth(1).unwrap()
}

/// The open reply to a call that has turned out to be slow.
async fn slow_call(client: &Client, tool: &str, input: &Value) -> Response {
    let reply = request(client, json!({"name": tool, "arguments": input})).send().await.unwrap();
    assert_eq!(reply.headers()["content-type"], "text/event-stream");
    reply
}

async fn cancel(client: &Client, id: &str) {
    let notice =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
    let request = client.request(Method::POST, "/mcp").json(&notice);
    let request = request.header("accept", "application/json, text/event-stream");
    assert_eq!(client.send(request).await.status, 202);
}

async fn give_up(client: &Client, reply: Response) {
    cancel(client, "a").await;
    assert!(reply.text().await.unwrap().contains("still_running"));
}

async fn answers(run: &Run) -> usize {
    run.client.get(&run.path("/tool-calls")).await.items().len()
}

#[track_caller]
fn assert_result(result: &McpResult, expected: &str, is_replayed: bool) {
    assert!(!result.is_error && result.text.contains(expected), "{result:?}");
    assert_eq!(result.text.starts_with("Replayed"), is_replayed, "{result:?}");
}

#[tokio::test]
async fn a_command_whose_client_hung_up_is_not_run_again_until_its_result_has_been_given() {
    let world = World::start().await;
    let (run, command) = (world.run(json!({})).await, json!({"command": SLOW_COMMAND}));
    drop(slow_call(&run.client, "shell", &command).await);
    run.shell("touch go").await;
    eventually("it has ended", async || (answers(&run).await == 2).then_some(())).await;

    let stranger = world.open_run(&run.agent).await;
    stranger.shell("touch go").await;
    assert_result(&stranger.client.mcp_call("shell", command.clone()).await, "run 1", false);
    let later = world.resume(&run).await;
    assert_result(&later.client.mcp_call("shell", command.clone()).await, "run 1", true);
    assert_result(&later.client.mcp_call("shell", command).await, "run 2", false);
}

#[tokio::test]
async fn a_read_that_is_given_up_twice_is_still_made_once() {
    let (world, client, _) = start("always").await;
    let (held, issue) = (world.github.inject(Fault::on("GET", ISSUE).hold()), json!({"number": 1}));
    for _ in 0..2 {
        give_up(&client, slow_call(&client, "github_get_issue", &issue).await).await;
    }
    held.release();
    assert_result(&client.mcp_call("github_get_issue", issue).await, "It crashes", true);
    assert_eq!(world.github.requests_to("GET", ISSUE).len(), 1);
}

#[tokio::test]
async fn cancelling_one_call_leaves_the_others_alone() {
    let (world, client, _) = start("always").await;
    let (held, issue) = (world.github.inject(Fault::on("GET", ISSUE).hold()), json!({"number": 1}));
    let reply = slow_call(&client, "github_get_issue", &issue).await;
    cancel(&client, "another").await;
    held.release();
    assert!(reply.text().await.unwrap().contains("It crashes"));
    assert_result(&client.mcp_call("github_get_issue", issue).await, "It crashes", false);
}

#[tokio::test]
async fn a_kept_result_is_refused_once_its_tool_is_taken_away() {
    let world = World::start().await;
    let (run, command) = (world.run(json!({})).await, json!({"command": SLOW_COMMAND}));
    give_up(&run.client, slow_call(&run.client, "shell", &command).await).await;
    run.shell("touch go").await;
    let workspace = json!({"workspace": {"type": "local"}});
    world.admin.patch(&format!("/v1/agents/{}", run.agent), workspace).await.ok();
    assert!(run.client.mcp_call("shell", command).await.text.starts_with("tool_not_available"));
}

#[tokio::test]
async fn a_tools_own_pages_fit_a_client_and_rest_keeps_its_larger_ones() {
    let world = World::start().await;
    let run = world.run(json!({})).await;
    let output = parts_of(&run.client, "shell", json!({"command": "seq 20000 | tee lines"})).await;
    assert!(
        output.len() == 1 && output[0].contains("\n20000\n") && output[0].contains("Read on in")
    );

    let (mut input, mut content) = (json!({"path": "lines"}), String::new());
    loop {
        let page = parts_of(&run.client, "read_file", input.clone()).await.concat();
        content.extend(page.lines().filter(|line| line.parse::<u32>().is_ok()));
        let Some((_, note)) = page.split_once("Read on with cursor") else { break };
        input["cursor"] = json!(quoted_in(note));
    }
    assert_eq!(content, (1..=20_000).map(|number| number.to_string()).collect::<String>());
    let over_rest = run.completed("read_file", json!({"path": "lines"})).await;
    assert!(over_rest["text"].as_str().unwrap().len() > MAX_JSON_BYTES);
}

#[tokio::test]
async fn a_result_that_is_still_too_long_comes_in_fenced_parts_that_only_its_thread_can_read() {
    let world = World::start().await;
    let (run, file) = (world.run(json!({})).await, json!({"path": "quotes"}));
    run.shell("yes '\"' | head -n 10000 > quotes").await;
    let parts = parts_of(&run.client, "read_file", file.clone()).await;
    assert_eq!((parts.len(), parts.concat().matches('"').count()), (2, 10_000));
    for part in &parts {
        let last = part.lines().last().unwrap();
        assert!(part.starts_with("<untrusted-") && last.starts_with("</untrusted-"), "{last}");
    }

    let cursor = json!({"cursor": quoted_in(&run.client.mcp_call("read_file", file).await.text)});
    let refusal = world.open_run(&run.agent).await.client.mcp_call("read_more", cursor).await;
    assert!(refusal.is_error && refusal.text.starts_with("invalid_input"), "{refusal:?}");
}
