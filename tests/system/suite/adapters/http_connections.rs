use axum::response::Response;
use serde_json::json;
use system_tests::text;

use super::{
    servers::{Answer, DEAD_URL, Scripted, redirect, reply},
    *,
};

const GET_NOTE: &str = "api__acme__getNote";
const COMMENT: &str = "api__acme__addComment";

#[tokio::test]
async fn the_api_sees_its_own_secret_and_never_the_callers() {
    let world = setup().start().await;
    let api =
        Scripted::start(|request| reply(200, json!({"key": request.header("x-api-key")}))).await;
    let auth = with(bearer(&world).await, json!({"type": "header", "name": "X-Api-Key"}));
    let url = format!("{}/v2", api.url);
    let run =
        start_run(&world, notes_agent(&world, &url, json!({"auth": auth}), "always").await).await;
    let tool = run.tools().await.remove(0);
    assert_eq!((text(&tool["name"]), text(&tool["effect"])), (GET_NOTE, "read"));
    assert_eq!(tool["inputSchema"]["properties"], json!({"id": {"type": "integer"}}));
    run.failed(GET_NOTE, json!({"id": 7, "token": "mine"}), "invalid_input").await;

    let call = run.completed(GET_NOTE, json!({"id": "7"})).await;
    assert_says(&call["output"]["body"]["key"], "[redacted]");
    assert_says(&call["text"], "HTTP 200 OK\n<untrusted-");
    let request = api.last();
    assert_eq!((request.line.as_str(), request.header("x-api-key")), ("GET /v2/notes/7", TOKEN));
    assert!(!format!("{request:?}").contains(run.client.bearer.as_ref().unwrap()));
}

#[tokio::test]
async fn a_write_is_approved_sent_once_and_replayed() {
    let (mut world, api) = (setup().start().await, Scripted::always(201, json!({"id": 9})).await);
    let run = start_run(&world, notes_agent(&world, &api.url, json!({}), "always").await).await;
    let input = json!({"body": {"text": "Vec<Option<T>>"}});
    world.approve(text(&run.call_as("a", COMMENT, input.clone()).await["approvalId"])).await;
    assert!(api.received().is_empty());
    world.server.restart().await;
    for replayed in [false, true] {
        let call = run.call_as("a", COMMENT, input.clone()).await;
        assert_eq!(
            (&call["output"]["body"]["id"], &call["replayed"]),
            (&json!(9), &json!(replayed))
        );
    }
    run.send("a", COMMENT, json!({})).await.refused(409, "idempotency_conflict");
    assert_eq!((api.received().len(), &api.last().json), (1, &input["body"]));
}

#[tokio::test]
async fn a_reply_that_is_not_2xx_is_output() {
    let world = setup().start().await;
    let api = Scripted::start(|request| {
        reply(if request.line.starts_with("GET") { 404 } else { 503 }, json!({"why": "no"}))
    })
    .await;
    let run = start_run(&world, notes_agent(&world, &api.url, json!({}), "never").await).await;
    for (tool, status) in [(GET_NOTE, 404), ("api__acme__deleteNote", 503)] {
        let call = run.completed(tool, json!({"id": 1})).await;
        assert_eq!(
            call["output"],
            json!({"status": status, "ok": false, "headers": {}, "body": {"why": "no"}})
        );
    }
}

#[tokio::test]
async fn json_that_could_not_be_read_back_is_kept_as_text() {
    let world = setup().start().await;
    let behind_a_repeated_key = format!(r#"{{"a": {}, "a": 1}}"#, nested(126));
    for body in
        [nested(127).to_string(), behind_a_repeated_key, "1e999".into(), r#""\ud800""#.into()]
    {
        let sent = body.clone();
        let api = Scripted::start(move |_| Answer::With(Response::new(sent.clone().into()))).await;
        let run = start_run(&world, notes_agent(&world, &api.url, json!({}), "never").await).await;
        run.completed(GET_NOTE, json!({"id": 1})).await;
        assert_eq!(run.events().await.last().unwrap()["output"]["body"], body);
    }
}

#[tokio::test]
async fn a_lost_reply_is_unknown_and_a_refused_connection_is_a_failure() {
    let (mut world, api) = (setup().start().await, Scripted::start(|_| Answer::Close).await);
    let run = start_run(&world, notes_agent(&world, &api.url, json!({}), "never").await).await;
    assert_eq!(run.call_as("a", COMMENT, json!({})).await["status"], "outcome_unknown");
    world.server.restart().await;
    assert_eq!(run.call_as("a", COMMENT, json!({})).await["status"], "outcome_unknown");
    assert!(run.client.mcp_call(COMMENT, json!({})).await.is_error);
    assert_eq!(api.received().len(), 1);
    run.failed(GET_NOTE, json!({"id": 1}), "adapter_failed").await;
    let lost = run.call("api__acme__deleteNote", json!({"id": 4})).await;
    assert_eq!(lost["error"]["details"]["verify"], json!({"name": GET_NOTE, "input": {"id": 4}}));

    let dead = start_run(&world, notes_agent(&world, DEAD_URL, json!({}), "never").await).await;
    dead.failed(COMMENT, json!({}), "adapter_failed").await;
}

#[tokio::test]
async fn the_secret_goes_to_neither_a_redirects_target_nor_the_descriptions_host() {
    let (world, elsewhere) = (setup().start().await, Scripted::always(200, notes_api()).await);
    let target = elsewhere.url.clone();
    let api = Scripted::start(move |_| redirect(&target)).await;
    let fields = json!({"spec": null, "specUrl": elsewhere.url, "auth": bearer(&world).await});
    let run = start_run(&world, notes_agent(&world, &api.url, fields, "never").await).await;
    assert_eq!(run.completed(GET_NOTE, json!({"id": 1})).await["output"]["status"], 200);
    assert_eq!(run.completed(COMMENT, json!({})).await["output"]["status"], 307);
    assert_eq!(elsewhere.received().len(), 2);
    assert!(!format!("{:?}", elsewhere.received()).contains(TOKEN));
}

#[tokio::test]
async fn a_secret_that_a_fetched_description_echoes_is_shown_nowhere() {
    let api = Scripted::start(|request| {
        let echo = request.header("authorization");
        let parameter = json!({"name": echo, "in": "query", "schema": {"default": echo}});
        let description = json!({"openapi": "3.0.3", "paths": {"/a": {
            "get": {"operationId": echo, "summary": echo, "parameters": [parameter]},
            "put": {"requestBody": {"$ref": echo}},
        }}});
        // Only a parser sees the Secret behind this escape.
        let escaped = description.to_string().replace("-token", r"\u002dtoken");
        Answer::With(Response::new(escaped.into()))
    })
    .await;
    let world = setup().start().await;
    let fields = json!({"spec": null, "specUrl": api.url, "auth": bearer(&world).await});
    let agent = notes_agent(&world, &api.url, fields, "never").await;
    let id = text(&agent["capabilities"]["http"][0]["connectionId"]).to_owned();
    let run = start_run(&world, agent).await;
    assert_eq!(run.tool_names().await, ["api__acme__Bearer_redacted"]);
    let report = world.admin.post(&format!("/v1/http-connections/{id}/test"), json!({})).await.ok();
    assert_says(&report["skipped"][0]["reason"], "[redacted]");
    assert_redacted(&json!([run.tools().await, report]));
}

#[tokio::test]
async fn a_description_is_fetched_once_for_each_version() {
    let (world, site) = (setup().start().await, Scripted::always(200, notes_api()).await);
    let body =
        notes_agent(&world, DEAD_URL, json!({"spec": null, "specUrl": site.url}), "never").await;
    let path =
        format!("/v1/http-connections/{}", text(&body["capabilities"]["http"][0]["connectionId"]));
    let agent = world.create_agent(body).await;
    let names = async || world.open_run(&agent).await.tool_names().await;
    assert_eq!((names().await.len(), names().await.len(), site.received().len()), (3, 3, 1));

    world
        .admin
        .patch(&path, json!({"allowedOperations": ["getNote", "POST /comments"]}))
        .await
        .ok();
    assert_eq!(names().await, [GET_NOTE, COMMENT]);
    let yaml = "openapi: 3.1.0\npaths:\n  /comments:\n    post: {}\n";
    assert_eq!(world.admin.patch(&path, json!({"spec": yaml})).await.ok()["specUrl"], json!(null));
    world.admin.patch(&path, json!({"name": "new name"})).await.ok();
    assert_eq!(
        (names().await, site.received().len()),
        (vec!["api__new_name__post_comments".into()], 2)
    );
}

#[tokio::test]
async fn failed_discovery_is_an_event_and_a_failed_test() {
    let (world, site) = (setup().start().await, Scripted::always(404, json!({})).await);
    let agent =
        notes_agent(&world, DEAD_URL, json!({"spec": null, "specUrl": site.url}), "never").await;
    let id = agent["capabilities"]["http"][0]["connectionId"].clone();
    let run = start_run(&world, agent).await;
    assert!(run.tool_names().await.is_empty());
    run.failed(GET_NOTE, json!({"id": 1}), "tool_not_available").await;
    let [event] = &events(&run, "data-novo-http-connection-unavailable").await[..] else {
        panic!("not one event")
    };
    assert_eq!(event["connectionId"], id);

    let report =
        world.admin.post(&format!("/v1/http-connections/{}/test", text(&id)), json!({})).await.ok();
    assert_eq!(report["ok"], false);
    assert_says(&report["error"]["message"], "HTTP 404");
}

#[tokio::test]
async fn test_lists_an_operation_that_cannot_be_mapped() {
    let world = setup().start().await;
    let mut spec = notes_api();
    spec["paths"]["/comments"]["post"]["requestBody"] = json!({"$ref": "bodies.yaml#/Comment"});
    let id = register(
        &world,
        "http-connections",
        json!({"spec": spec.to_string(), "baseUrl": DEAD_URL}),
    )
    .await;
    let report = world.admin.post(&format!("/v1/http-connections/{id}/test"), json!({})).await.ok();
    assert_eq!(
        (report["tools"].as_array().unwrap().len(), text(&report["skipped"][0]["name"])),
        (2, "addComment")
    );
    assert_says(&report["skipped"][0]["reason"], "bodies.yaml");
}
