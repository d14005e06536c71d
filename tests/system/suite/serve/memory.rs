//! Requests and lists that would take more than their share of memory.

use futures_util::{future::join_all, stream};
use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{Client, Reply, Setup, text};
use tokio::{io::AsyncWriteExt, net::TcpStream};

const MIB: usize = 1 << 20;
const WEBHOOKS: &str = "/v1/github/webhooks";

async fn post(client: &Client, path: &str, body: impl Into<reqwest::Body>) -> Reply {
    let request = client
        .request(Method::POST, path)
        .header("content-type", "application/json")
        .header("accept", "application/json, text/event-stream")
        .header("novo-console", "");
    client.send(request.body(body)).await
}

/// A call that is refused only after its input has been read.
fn call_with(filler: &str) -> String {
    format!(r#"{{"name": "no_such_tool", "input": {{"a": {filler}}}}}"#)
}

fn call_of(bytes: usize) -> String {
    call_with(&format!(r#""{}""#, "x".repeat(bytes)))
}

fn without_length(body: String) -> reqwest::Body {
    reqwest::Body::wrap_stream(stream::iter([Ok::<_, std::io::Error>(body)]))
}

/// Announces the largest body, and sends so much of it that the gateway must have begun to read.
async fn stall(client: &Client, path: &str) -> TcpStream {
    let mut socket = TcpStream::connect(client.url.trim_start_matches("http://")).await.unwrap();
    let (bearer, length) = (client.bearer.as_deref().unwrap_or_default(), 32 * MIB);
    let head = format!(
        "POST {path} HTTP/1.1\r\nhost: novo\r\nauthorization: Bearer {bearer}\r\n\
         content-length: {length}\r\n\r\n"
    );
    socket.write_all(head.as_bytes()).await.unwrap();
    socket.write_all(&vec![b' '; length - 1]).await.unwrap();
    socket
}

#[tokio::test]
async fn json_with_too_many_values_is_refused_unparsed_on_every_kind_of_route() {
    let world = Setup::unpaced().start().await;
    let run = world.open_run(&world.create_agent(json!({})).await).await;
    let (calls, stranger) = (run.path("/tool-calls"), world.admin.anonymous());
    let ones = |count: usize| format!("[{}1]", "1,".repeat(count - 1));
    for bytes in [8 * MIB, 31 * MIB] {
        let body = call_with(&ones(bytes / 2));
        let message =
            format!(r#"{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {body}}}"#);
        for (client, path, body) in [
            (&run.client, calls.as_str(), &body),
            (&run.client, "/mcp", &message),
            (&world.admin, "/v1/agents", &body),
            (&stranger, "/console/session", &body),
        ] {
            let refusal = post(client, path, body.clone()).await.refused(413, "body_too_large");
            assert!(text(&refusal["message"]).contains("JSON values"), "{refusal}");
        }
    }
    let hidden = format!(r#"{{"$serde_json::private::RawValue": "{}"}}"#, ones(4 * MIB));
    post(&run.client, &calls, call_with(&hidden)).await.refused(400, "invalid_request");
    let on_github = world.run(json!({})).await;
    let as_text = json!({"labels": ones(4 * MIB)});
    let refusal = on_github.failed("github_list_issues", as_text, "invalid_input").await;
    assert!(text(&refusal["message"]).contains("too much JSON"), "{refusal}");
    let padded = json!({"_meta": {"filler": "x".repeat(MIB)}});
    assert_eq!(run.client.mcp("tools/list", padded).await.status, 413);
    let most = post(&run.client, &calls, call_with(&ones(199_990))).await.ok();
    assert_eq!(most["error"]["code"], "tool_not_available");
    assert!(world.server.peak_megabytes() < 200, "{} MB", world.server.peak_megabytes());
}

#[tokio::test]
async fn large_bodies_from_strangers_take_turns_and_are_each_answered() {
    let world = Setup::unpaced().start().await;
    let (stranger, body) = (world.admin.anonymous(), axum::body::Bytes::from(vec![b' '; 31 * MIB]));
    for reply in join_all((0..12).map(|_| post(&stranger, WEBHOOKS, body.clone()))).await {
        reply.refused(401, "invalid_signature");
    }
    assert!(world.server.peak_megabytes() < 200, "{} MB", world.server.peak_megabytes());
}

#[tokio::test]
async fn a_caller_who_holds_all_its_room_delays_only_its_own_large_requests() {
    let world = Setup::unpaced().start().await;
    let agent = world.create_agent(json!({})).await;
    let (greedy, sibling) = (world.open_run(&agent).await, world.open_run(&agent).await);
    let (calls, stranger) = (greedy.path("/tool-calls"), world.admin.anonymous());
    let stalled = (stall(&greedy.client, &calls).await, stall(&stranger, WEBHOOKS).await);

    let mut beyond_its_room = Box::pin(post(&greedy.client, &calls, call_of(9 * MIB)));
    let others = async {
        post(&sibling.client, &sibling.path("/tool-calls"), call_of(9 * MIB)).await.ok();
        post(&sibling.client, &sibling.path("/tool-calls"), call_of(9 * MIB)).await.ok();
        post(&greedy.client, &calls, call_of(MIB)).await.ok();
        post(&stranger, WEBHOOKS, "{}").await.refused(401, "invalid_signature");
        post(&stranger, "/console/session", json!({"key": world.admin.bearer}).to_string())
            .await
            .ok();
    };
    tokio::select! {
        reply = &mut beyond_its_room => panic!("it did not wait: {}", reply.status),
        () = others => drop(stalled),
    }
    assert_eq!(beyond_its_room.await.ok()["error"]["code"], "tool_not_available");
}

#[tokio::test]
async fn a_body_of_unknown_length_is_read_whole_up_to_the_same_limit() {
    let world = Setup::unpaced().start().await;
    let run = world.open_run(&world.create_agent(json!({})).await).await;
    let calls = run.path("/tool-calls");
    for bytes in [10, MIB] {
        let call = post(&run.client, &calls, without_length(call_of(bytes))).await.ok();
        assert_eq!(call["error"]["code"], "tool_not_available");
    }
    let too_long = without_length(" ".repeat(32 * MIB + 1));
    post(&run.client, &calls, too_long).await.refused(413, "body_too_large");
}

/// How many items each page of a list has.
async fn page_lengths(client: &Client, path: &str) -> Vec<usize> {
    let (mut lengths, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = client.get(&format!("{path}?cursor={cursor}")).await.ok();
        lengths.push(page["data"].as_array().unwrap().len());
        match &page["nextCursor"] {
            Value::String(next) => cursor.clone_from(next),
            _ => return lengths,
        }
    }
}

#[tokio::test]
async fn lists_of_large_items_end_their_pages_early_and_still_reach_every_item() {
    for setup in [Setup::unpaced(), Setup::unpaced().on_postgres()] {
        let world = setup.start().await;
        world.app.write("README.md", "An app.\n");
        let run = world.run(json!({"approval": "never", "extendedTools": true})).await;
        let commit = async |letter: &str| {
            let files = [json!({"path": letter, "content": letter.repeat(1_500_000)})];
            let input = json!({"branch": "novo/large", "message": "Add a file", "files": files});
            run.call("github_commit_files", input).await["status"].take()
        };
        run.completed("github_create_branch", json!({"branch": "novo/large"})).await;
        for letter in ["a", "b", "c"] {
            assert_eq!(commit(letter).await, "completed");
        }
        assert_eq!(page_lengths(&world.admin, "/v1/actions").await, [2, 2]);

        let asking = world.agent_body(json!({"approval": "always", "extendedTools": true})).await;
        world.admin.patch(&format!("/v1/agents/{}", run.agent), asking).await.ok();
        for letter in ["d", "e", "f"] {
            assert_eq!(commit(letter).await, "awaiting_approval");
        }
        assert_eq!(page_lengths(&world.admin, "/v1/approvals").await, [2, 1]);
        assert_eq!(page_lengths(&world.admin, "/v1/approvals/summaries").await, [3]);

        for _ in 0..9 {
            world.create_agent(json!({"context": "x".repeat(500_000)})).await;
        }
        assert_eq!(page_lengths(&world.admin, "/v1/agents").await, [8, 2]);
    }
}
