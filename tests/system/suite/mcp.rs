//! `/mcp` and `novo mcp`, where callers have no ids.

mod calls;
mod handshake;
mod results;
mod snippets;

use futures_util::future::join_all;
use github_sim::Fault;
use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{Client, McpResult, Settings, World, package_path, text};

const COMMENT: &str = "github_comment_issue";
const COMMENTS: &str = "/repos/acme/app/issues/*/comments";

fn comment(body: &str) -> Value {
    json!({"number": 1, "body": body})
}

/// A client that has only a URL and an agent key, and that key's id.
async fn start(approval: &str) -> (World, Client, String) {
    let world = World::start().await;
    world.app.open_issue("reporter", "It crashes", "On `Vec<Option<T>>`.");
    let agent = world.create_agent(world.agent_body(json!({"approval": approval})).await).await;
    let (client, key) = world.key(json!({"role": "agent", "agentId": agent})).await;
    (world, client, key)
}

fn bodies(world: &World) -> Vec<String> {
    world.app.issue(1).comments().into_iter().map(|comment| comment.body).collect()
}

#[tokio::test]
async fn the_official_clients_list_read_and_complete_an_approved_write() {
    let (world, client, _) = start("always").await;
    let kinds = ["handshake", "stateless", "handshake-stdio", "stateless-stdio"];
    for kind in kinds {
        let mut node = tokio::process::Command::new("node");
        node.arg(package_path("clients/main-job.mjs"))
            .arg(kind)
            .env("NOVO_BINARY", Settings::binary())
            .env("NOVO_URL", &client.url);
        node.env("NOVO_API_KEY", client.bearer.as_ref().unwrap())
            .env("APPROVER_KEY", world.admin.bearer.as_ref().unwrap());
        let output = node.output().await.unwrap();
        assert!(output.status.success(), "{kind}: {}", String::from_utf8_lossy(&output.stderr));
    }
    assert_eq!(bodies(&world), kinds);
}

#[tokio::test]
async fn a_warm_read_makes_one_upstream_request() {
    let (world, client, _) = start("always").await;
    client.mcp_call("github_get_issue", json!({"number": 1})).await;
    world.github.take_requests();
    let issue = client.mcp_call("github_get_issue", json!({"number": 1})).await;
    assert!(!issue.is_error && issue.text.contains("Vec<Option<T>>"), "{issue:?}");
    let paths: Vec<_> =
        world.github.requests().into_iter().map(|request| request.named_path).collect();
    assert_eq!(paths, ["/repos/acme/app/issues/1"]);
}

#[tokio::test]
async fn every_handshake_revision_is_served() {
    let (_world, client, _) = start("always").await;
    for revision in ["2025-03-26", "2025-06-18", "2025-11-25"] {
        let hello = json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(
            client.mcp("initialize", hello).await.ok()["result"]["protocolVersion"],
            revision
        );
    }
}

#[tokio::test]
async fn a_repeat_of_the_latest_write_replays_and_says_so() {
    let (world, client, _) = start("never").await;
    let results = join_all((0..20).map(|_| client.mcp_call(COMMENT, comment("A")))).await;
    assert!(results.iter().all(|result| !result.is_error));
    assert_eq!(results.iter().filter(|result| result.text.starts_with("Replayed")).count(), 19);
    for body in ["B", "A"] {
        client.mcp_call(COMMENT, comment(body)).await;
    }
    assert_eq!(bodies(&world), ["A", "B", "A"]);
}

#[tokio::test]
async fn an_id_in_the_metadata_decides_instead_of_content() {
    let (world, client, _) = start("never").await;
    let call = async |id: &str, body: &str| {
        let params =
            json!({"name": COMMENT, "arguments": comment(body), "_meta": {"novo/toolCallId": id}});
        McpResult::from(client.mcp("tools/call", params).await)
    };
    for id in ["a", "b", "a"] {
        assert!(!call(id, "Same").await.is_error);
    }
    assert!(call("a", "Other").await.text.starts_with("idempotency_conflict"));
    assert_eq!(bodies(&world), ["Same", "Same"]);
}

#[tokio::test]
async fn repeating_an_unknown_write_reconciles_it_and_sends_nothing() {
    let (world, client, _) = start("never").await;
    world.github.inject(Fault::on("POST", COMMENTS).after_applying().drop_connection());
    assert!(
        client
            .mcp_call(COMMENT, comment("A"))
            .await
            .text
            .starts_with("github_action_outcome_unknown")
    );
    let again = client.mcp_call(COMMENT, comment("A")).await;
    assert!(!again.is_error && again.text.contains("happened"), "{again:?}");
    assert_eq!(world.github.requests_to("POST", COMMENTS).len(), 1);
}

#[tokio::test]
async fn an_agent_keys_clients_share_a_thread_until_an_admin_changes_it() {
    let (world, client, key) = start("never").await;
    join_all((0..5).map(|_| client.mcp("tools/list", json!({})))).await;
    client.mcp_call(COMMENT, comment("A")).await;
    let runs = world.admin.get("/v1/runs").await.items();
    assert_eq!(runs.len(), 1);

    let set_thread = async |body| {
        world.admin.post(&format!("/v1/keys/{key}/thread"), body).await.ok()["threadId"].take()
    };
    assert_ne!(set_thread(json!({})).await, runs[0]["threadId"]);
    assert!(!client.mcp_call(COMMENT, comment("A")).await.text.starts_with("Replayed"));
    assert_eq!(set_thread(json!({"threadId": runs[0]["threadId"]})).await, runs[0]["threadId"]);
    assert!(client.mcp_call(COMMENT, comment("A")).await.text.starts_with("Replayed"));
}

#[tokio::test]
async fn an_admin_key_or_a_foreign_origin_is_refused() {
    let (world, client, _) = start("always").await;
    world.admin.mcp("tools/list", json!({})).await.refused(403, "forbidden");
    let request = client.request(Method::POST, "/mcp").header("origin", "http://elsewhere.example");
    assert_eq!(client.send(request.json(&json!({}))).await.status, 403);
}

#[tokio::test]
async fn the_bridge_turns_a_refusal_into_an_answer() {
    use tokio::io::AsyncWriteExt;
    let (world, client, _) = start("always").await;
    let settings = world
        .server
        .settings
        .clone()
        .with("NOVO_URL", &client.url)
        .with("NOVO_API_KEY", "novo_agent_0");
    let mut bridge = settings
        .command(&["mcp"])
        .stdin(std::process::Stdio::piped())
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    bridge
        .stdin
        .take()
        .unwrap()
        .write_all(b"{\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"tools/list\"}\r\n")
        .await
        .unwrap();
    let answer: Value =
        serde_json::from_slice(&bridge.wait_with_output().await.unwrap().stdout).unwrap();
    assert_eq!(answer["id"], 7);
    assert!(text(&answer["error"]["message"]).contains("novo keys create"), "{answer}");
}
