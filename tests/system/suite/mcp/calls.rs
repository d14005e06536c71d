//! The protocol around `tools/call`: its headers, its errors, and the replies to slow calls.

use std::process::Stdio;

use github_sim::Fault;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use system_tests::{Client, Settings, World, package_path, text};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    process::{Child, ChildStdout},
};

use super::start;

const STATELESS: &str = "2026-07-28";
const ISSUE: &str = "/repos/acme/app/issues/1";

fn stateless_meta(revision: &str) -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": revision,
        "io.modelcontextprotocol/clientCapabilities": {},
    })
}

pub(super) fn request(client: &Client, params: Value) -> RequestBuilder {
    let message = json!({"jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": params});
    let request = client.request(Method::POST, "/mcp");
    request.header("accept", "application/json, text/event-stream").json(&message)
}

#[tokio::test]
async fn a_call_is_made_only_if_its_headers_and_metadata_agree_with_its_revision() {
    let (world, client, _) = start("always").await;
    let (ok, stateless) = (Ok(Value::Null), Ok(json!("complete")));
    let without_capabilities = json!({"io.modelcontextprotocol/protocolVersion": STATELESS});
    let cases = [
        // The revision, `Mcp-Method`, `Mcp-Name`, `_meta`, and the `resultType` or the error.
        ("", "", "", Value::Null, ok.clone()),
        ("2024-11-05", "", "", json!({}), ok.clone()),
        ("2025-06-18", "tools/list", "other", json!({"progressToken": 1}), ok.clone()),
        ("2025-11-25", "", "", stateless_meta("2025-11-25"), ok),
        ("2025-11-25", "", "", json!({"novo/toolCallId": 5}), Err((200, -32602))),
        ("2025-11-25", "tools/call", "no_tool", stateless_meta(STATELESS), Err((400, -32020))),
        ("", "tools/call", "no_tool", stateless_meta(STATELESS), Err((400, -32020))),
        (STATELESS, "tools/call", "no_tool", stateless_meta(STATELESS), stateless.clone()),
        (STATELESS, "tools/call", "=?base64?bm9fdG9vbA==?=", stateless_meta(STATELESS), stateless),
        (STATELESS, "tools/call", "other", stateless_meta(STATELESS), Err((400, -32020))),
        (STATELESS, "tools/call", "", stateless_meta(STATELESS), Err((400, -32020))),
        (STATELESS, "tools/list", "no_tool", stateless_meta(STATELESS), Err((400, -32020))),
        (STATELESS, "tools/call", "no_tool", json!({}), Err((400, -32602))),
        (STATELESS, "tools/call", "no_tool", without_capabilities, Err((400, -32602))),
        ("2030-01-01", "tools/call", "no_tool", stateless_meta("2030-01-01"), Err((400, -32022))),
        ("2030-01-01", "tools/call", "no_tool", json!({}), Err((400, -32022))),
    ];
    let made = 2 * cases.iter().filter(|case| case.4.is_ok()).count();
    for (revision, method, name, meta, expected) in cases {
        for origin in ["", &client.url] {
            let headers = [
                ("mcp-protocol-version", revision),
                ("mcp-method", method),
                ("mcp-name", name),
                ("origin", origin),
            ];
            let request = headers.iter().filter(|(_, value)| !value.is_empty()).fold(
                request(&client, json!({"name": "no_tool", "_meta": meta})),
                |request, (header, value)| request.header(*header, *value),
            );
            let mut reply = client.send(request).await;
            let outcome = match reply.json["error"]["code"].as_i64() {
                Some(code) => Err((reply.status, code)),
                None => Ok(reply.json["result"]["resultType"].take()),
            };
            assert_eq!(
                (&outcome, &reply.json["id"]),
                (&expected, &json!("a")),
                "{headers:?} {meta}"
            );
        }
    }
    assert_eq!(world.admin.get("/v1/audit?kind=tool_call").await.items().len(), made);
}

#[tokio::test]
async fn wrong_parameters_are_named_and_a_repeated_header_is_refused() {
    let (_world, client, _) = start("always").await;
    for (params, field) in
        [(json!({}), "name"), (json!({"name": "a", "arguments": [1]}), "arguments")]
    {
        let error = client.mcp("tools/call", params).await.ok()["error"].take();
        assert!(error["code"] == -32602 && text(&error["message"]).contains(field), "{error}");
    }
    let twice = request(&client, json!({"name": "no_tool"}))
        .header("mcp-protocol-version", "2025-11-25")
        .header("mcp-protocol-version", "2025-06-18");
    assert_eq!(client.send(twice).await.json["error"]["code"], -32020);
}

#[tokio::test]
async fn a_slow_call_shows_signs_of_life_until_its_result_and_a_quick_one_is_plain_json() {
    let (world, client, _) = start("always").await;
    let read =
        |meta| json!({"name": "github_get_issue", "arguments": {"number": 1}, "_meta": meta});
    let held = world.github.inject(Fault::on("GET", ISSUE).always().hold());
    let (with_token, without) = tokio::join!(
        request(&client, read(json!({"progressToken": "p"}))).send(),
        request(&client, read(json!({}))).send(),
    );
    let (mut with_token, without) = (with_token.unwrap(), without.unwrap());
    assert_eq!(with_token.headers()["content-type"], "text/event-stream");
    for count in [1, 2] {
        let event = with_token.chunk().await.unwrap().unwrap();
        let progress: Value =
            serde_json::from_slice(event.strip_prefix(b"data: ").unwrap()).unwrap();
        assert_eq!(progress["method"], "notifications/progress");
        assert_eq!(progress["params"], json!({"progressToken": "p", "progress": count}));
    }
    held.release();
    assert!(with_token.text().await.unwrap().contains("It crashes"));
    let events = without.text().await.unwrap();
    assert!(events.starts_with(':') && events.contains("It crashes"), "{events}");
    assert_eq!(events.matches("data: ").count(), 1, "{events}");

    let quick = client.mcp("tools/call", json!({"name": "no_tool", "_meta": {"progressToken": 1}}));
    assert_eq!(quick.await.headers["content-type"], "application/json");
}

#[tokio::test]
async fn the_official_clients_hear_progress_and_then_the_result_directly_and_over_stdio() {
    let (world, client, _) = start("always").await;
    let held = world.github.inject(Fault::on("GET", ISSUE).always().hold());
    let mut programs = ["handshake", "stateless", "stateless-stdio"].map(|kind| {
        let mut node = tokio::process::Command::new("node");
        node.arg(package_path("clients/slow-call.mjs")).arg(kind).kill_on_drop(true);
        node.env("NOVO_BINARY", Settings::binary()).env("NOVO_URL", &client.url);
        node.env("NOVO_API_KEY", client.bearer.as_ref().unwrap());
        let mut child = node.stdout(Stdio::piped()).spawn().unwrap();
        (BufReader::new(child.stdout.take().unwrap()).lines(), child)
    });
    for (lines, _) in &mut programs {
        assert_eq!(lines.next_line().await.unwrap().as_deref(), Some("progress"));
    }
    held.release();
    for (_, child) in &mut programs {
        assert!(child.wait().await.unwrap().success());
    }
}

/// `novo mcp`, once it has relayed the first progress of call 7, which GitHub never answers.
async fn bridge_in_a_slow_call(
    world: &World,
    client: Client,
) -> (Child, Lines<BufReader<ChildStdout>>) {
    world.github.inject(Fault::on("GET", ISSUE).always().hold());
    let settings = world.server.settings.clone().with("NOVO_URL", &client.url);
    let mut bridge = settings.with("NOVO_API_KEY", client.bearer.unwrap()).command(&["mcp"]);
    let mut bridge = bridge.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let params = json!({"name": "github_get_issue", "arguments": {"number": 1}, "_meta": {"progressToken": 1}});
    tell(&mut bridge, json!({"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": params}))
        .await;
    let mut lines = BufReader::new(bridge.stdout.take().unwrap()).lines();
    assert!(lines.next_line().await.unwrap().unwrap().contains("notifications/progress"));
    (bridge, lines)
}

async fn tell(bridge: &mut Child, message: Value) {
    bridge.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).await.unwrap();
}

/// Closes the bridge's input, and returns the last thing that it prints.
async fn last_message(mut bridge: Child, mut lines: Lines<BufReader<ChildStdout>>) -> Value {
    drop(bridge.stdin.take());
    let mut last = Value::Null;
    while let Some(line) = lines.next_line().await.unwrap() {
        last = serde_json::from_str(&line).unwrap();
    }
    last
}

#[tokio::test]
async fn the_bridge_answers_a_call_whose_stream_breaks_off() {
    let (mut world, client, _) = start("always").await;
    let (bridge, lines) = bridge_in_a_slow_call(&world, client).await;
    world.server.kill().await;
    let answer = last_message(bridge, lines).await;
    assert!(
        answer["id"] == 7 && text(&answer["error"]["message"]).contains("broke off"),
        "{answer}"
    );
}

#[tokio::test]
async fn the_bridge_hangs_up_on_a_call_that_its_client_cancels() {
    let (world, client, _) = start("always").await;
    let (mut bridge, lines) = bridge_in_a_slow_call(&world, client).await;
    let cancel =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 7}});
    tell(&mut bridge, cancel).await;
    assert_eq!(last_message(bridge, lines).await.get("id"), None);
}
