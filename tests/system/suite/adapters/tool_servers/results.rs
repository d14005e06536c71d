//! What a server returns reaches the model.

use base64::{Engine, prelude::BASE64_STANDARD};
use reqwest::Method;

use super::{fake::*, *};

/// A server that returns its arguments as its result.
async fn mirror() -> Scripted {
    on_calls(|request| result(request, arguments(request))).await
}

async fn over_mcp(run: &Run, tool: &str, input: Value) -> Value {
    let call = run.client.mcp("tools/call", json!({"name": tool, "arguments": input}));
    call.await.ok()["result"]["content"].take()
}

fn image(data: &str) -> Value {
    json!({"type": "image", "data": data, "mimeType": "image/png"})
}

#[tokio::test]
async fn structured_content_stands_beside_a_summary_and_is_never_said_twice() {
    let (world, server) = (setup().start().await, mirror().await);
    let run = run_with(&world, &[json!({"url": server.url, "trusted": true})], "never").await;
    let orders = json!({"orders": [7, 8]});
    for (said, data, expected) in [
        ("Found 2 orders.", &orders, "Found 2 orders.\n{\"orders\":[7,8]}"),
        ("{ \"orders\": [7, 8] }", &orders, "{ \"orders\": [7, 8] }"),
        ("hello", &json!({"result": "hello"}), "hello"),
    ] {
        let returned = with(words(said), json!({"structuredContent": data}));
        assert_eq!(run.client.mcp_call(LOOK, returned).await.text, expected);
    }
    let failed = with(words("No."), json!({"structuredContent": orders, "isError": true}));
    assert_says(&run.failed(LOOK, failed, "tool_failed").await["message"], "[7,8]");
}

#[tokio::test]
async fn media_reach_both_kinds_of_client_and_words_stay_inside_the_fence() {
    let (world, server) = (setup().start().await, mirror().await);
    let run = run_with(&world, &[json!({"url": server.url})], "never").await;
    let resource = |fields| json!({"type": "resource", "resource": fields});
    let media = [
        image("iVBORw=="),
        json!({"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"}),
        resource(
            json!({"uri": "file:///a.pdf", "mimeType": "application/pdf", "blob": "JVBERg=="}),
        ),
    ];
    let mut parts = media.to_vec();
    parts.extend([
        resource(json!({"uri": "file:///a.md", "text": "plain words"})),
        resource(json!({"uri": "file:///a.csv", "blob": BASE64_STANDARD.encode("packed words")})),
        json!({"type": "resource_link", "uri": "crm://7", "name": "Ada", "description": "A buyer"}),
        image("not base64!"),
    ]);
    let content = over_mcp(&run, SAVE, json!({"content": parts})).await;
    assert_eq!(content.as_array().unwrap()[1..], media);
    let (before, fenced) = text(&content[0]["text"]).split_once("<untrusted-").unwrap();
    assert_eq!(before, "");
    for expected in [
        "[image image/png]",
        "file:///a.md]\nplain words",
        "file:///a.csv]\npacked words",
        "Ada crm://7] A buyer",
        "left out: it is not base64",
    ] {
        assert!(fenced.contains(expected), "{expected} in {fenced}");
    }

    let unpadded = json!({"content": [image("iVBO\nRw")]});
    for is_replayed in [false, true] {
        let call = run.call_as("a", SAVE, unpadded.clone()).await;
        assert_eq!(call["media"], json!([with(image("iVBORw=="), json!({"uri": null}))]));
        assert_eq!(call["replayed"], is_replayed);
    }
}

#[tokio::test]
async fn a_large_image_survives_an_approval_and_one_over_the_limit_is_named() {
    let data = "AAAA".repeat(800_000);
    let returned = json!({"content": [image(&data), image(&data)], "structuredContent": {"a": 1}});
    let server = on_calls(move |request| result(request, &returned)).await;
    let world = setup().start().await;
    let run = run_with(&world, &[json!({"url": server.url})], "always").await;
    world.approve(text(&run.call_as("a", SAVE, json!({})).await["approvalId"])).await;
    let content = over_mcp(&run, "wait_for_approval", json!({})).await;
    assert_says(&content[0]["text"], "left out: the result has no room for it");
    assert!(content.as_array().unwrap()[1..] == [image(&data)]);
    assert_eq!(run.call_as("a", SAVE, json!({})).await["output"]["structuredContent"]["a"], 1);
}

#[tokio::test]
async fn no_number_loses_a_digit_in_either_direction() {
    const SENT: &str = r#"{"id":9007199254740993,"wide":-123456789012345678901234567890,"any":[340282366920938463463374607431768211455]}"#;
    const RETURNED: &str = r#"{"id":9007199254740993,"wide":123456789012345678901234567890,"price":0.12345678901234567890123}"#;
    let server = server_with(|request| {
        let integer = json!({"type": "integer"});
        let schema = json!({"properties": {"id": integer, "wide": integer}});
        let id = &request.json["id"];
        let answer = format!(r#"{{"id":{id},"result":{{"structuredContent":{RETURNED}}}}}"#);
        match request.json["method"].as_str()? {
            "tools/list" => {
                Some(result(request, &json!({"tools": [{"name": "save", "inputSchema": schema}]})))
            }
            "tools/call" => Some(raw(200, &[JSON], answer)),
            _ => None,
        }
    })
    .await;
    let world = setup().start().await;
    let run = run_with(&world, &[json!({"url": server.url})], "always").await;
    let post = async |path: &str, body: &str| {
        let request = run.client.request(Method::POST, path).header(JSON.0, JSON.1);
        let request = request.header("accept", "application/json, text/event-stream");
        run.client.send(request.body(body.to_owned())).await
    };
    let rest = format!(r#"{{"id":"a","name":"{SAVE}","input":{SENT}}}"#);
    let asked = post(&run.path("/tool-calls"), &rest).await.ok();
    world.approve_with(text(&asked["approvalId"]), "tool").await;
    let waited = run.completed("wait_for_approval", json!({})).await;
    assert_says(&waited["text"], RETURNED);
    assert!(server.last().body.contains(SENT), "{}", server.last().body);
    assert!(post(&run.path("/tool-calls"), &rest).await.text.contains(RETURNED));

    let other = SENT.replace("993", "995");
    let params = format!(r#"{{"name":"{SAVE}","arguments":{other}}}"#);
    let mcp = format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#);
    assert_says(&post("/mcp", &mcp).await.ok()["result"]["content"][0]["text"], RETURNED);
    assert!(server.last().body.contains(&other), "{}", server.last().body);
    for records in ["/events", "/tool-calls/a"] {
        let shown = run.client.get(&run.path(records)).await.text;
        assert!(shown.contains(RETURNED), "{shown}");
    }
}

#[tokio::test]
async fn a_protocol_errors_data_reaches_the_model() {
    let error = json!({"code": -32602, "message": "Invalid", "data": {"allowed": ["open"]}});
    let server =
        on_calls(move |request| reply(200, json!({"id": request.json["id"], "error": error})))
            .await;
    let world = setup().start().await;
    let run = run_with(&world, &[json!({"url": server.url})], "never").await;
    assert_says(&run.failed(SAVE, json!({}), "tool_failed").await["message"], r#"["open"]"#);
}
