//! What a model sends is what the API gets, or the call is refused. What the API says comes back.

use axum::response::Response;
use serde_json::json;
use system_tests::text;

use super::{
    servers::{Answer, Received, Scripted},
    *,
};

pub(super) const TOOL: &str = "api__acme__op";

/// A run whose tools are those of one connection.
pub(super) struct Connected {
    pub(super) world: World,
    pub(super) run: Run,
    id: String,
}

impl Connected {
    pub(super) async fn to(world: World, connection: Value) -> Self {
        let id = register(&world, "http-connections", connection).await;
        let agent = json!({"capabilities": {"http": [{"connectionId": id, "approval": "never"}]}});
        Self { run: start_run(&world, agent).await, world, id }
    }

    pub(super) async fn test(&self) -> Value {
        self.world
            .admin
            .post(&format!("/v1/http-connections/{}/test", self.id), json!({}))
            .await
            .ok()
    }

    pub(super) async fn change(&self, fields: Value) {
        self.world.admin.patch(&format!("/v1/http-connections/{}", self.id), fields).await.ok();
    }

    async fn sent(&self, api: &Scripted, input: Value) -> Received {
        self.run.completed(TOOL, input).await;
        api.last()
    }
}

/// A description whose one operation is `POST /a`.
pub(super) fn describing(operation: Value) -> Value {
    json!({"openapi": "3.0.3", "paths": {"/a": {"post": with(json!({"operationId": "op"}), operation)}}})
}

async fn connected(api: &Scripted, operation: Value) -> Connected {
    let connection = json!({"spec": describing(operation).to_string(), "baseUrl": api.url});
    Connected::to(setup().start().await, connection).await
}

async fn with_operation(operation: Value) -> (Scripted, Connected) {
    let api = Scripted::always(200, json!({})).await;
    let connected = connected(&api, operation).await;
    (api, connected)
}

fn json_body(schema: &Value) -> Value {
    json!({"requestBody": {"content": {"application/json": {"schema": schema}}}})
}

#[tokio::test]
async fn a_required_parameter_is_sent_with_its_default() {
    const VERSION: &str = "application/vnd.shop+json;version=2";
    let required = |place: &str, name: &str, schema: Value| json!({"in": place, "name": name, "required": true, "schema": schema});
    let (api, shop) = with_operation(json!({"parameters": [
        required("header", "Accept", json!({"type": "string", "default": VERSION})),
        required("header", "Content-Type", json!({"enum": ["application/json"]})),
        required("query", "api-version", json!({"enum": ["2024"]})),
    ]}))
    .await;
    let request = shop.sent(&api, json!({})).await;
    assert_eq!(
        (request.header("accept"), request.header("content-type")),
        (VERSION, "application/json")
    );
    assert_eq!(request.line, "POST /a?api-version=2024");
    assert_eq!(shop.sent(&api, json!({"Accept": "text/csv"})).await.header("accept"), "text/csv");

    let replies = json!({"responses": {"200": {"content": {"text/csv": {}, VERSION: {}}}}});
    shop.change(json!({"spec": describing(replies).to_string()})).await;
    assert!(shop.sent(&api, json!({})).await.header("accept").starts_with(VERSION));
}

#[tokio::test]
async fn an_operations_own_server_keeps_its_path_and_another_origin_needs_leave() {
    let (api, other) =
        (Scripted::always(200, json!({})).await, Scripted::always(200, json!({})).await);
    let upload =
        json!({"url": "https://shop.example/upload/{v}", "variables": {"v": {"default": "v2"}}});
    let spec = json!({"openapi": "3.0.3", "servers": [{"url": "https://shop.example/v1"}], "paths": {
        "/a": {"get": {"operationId": "plain"}, "post": {"operationId": "op", "servers": [upload]}},
        "/b": {"servers": [{"url": "/v1/beta"}], "get": {"operationId": "beta"}},
        "/c": {"get": {"operationId": "far", "servers": [{"url": format!("{}/files", other.url)}]}},
    }});
    let world = setup().start().await;
    let connection = json!({"spec": spec.to_string(), "baseUrl": format!("{}/proxy/v1", api.url), "auth": bearer(&world).await});
    let shop = Connected::to(world, connection).await;
    for (tool, line) in [
        ("plain", "GET /proxy/v1/a"),
        ("op", "POST /proxy/upload/v2/a"),
        ("beta", "GET /proxy/v1/beta/b"),
    ] {
        shop.run.completed(&format!("api__acme__{tool}"), json!({})).await;
        assert_eq!(api.last().line, line);
    }
    assert_says(&shop.test().await["skipped"][0]["reason"], "allowedOrigins");
    assert!(!shop.run.tool_names().await.contains(&"api__acme__far".to_owned()));

    shop.change(json!({"allowedOrigins": [other.url]})).await;
    shop.run.completed("api__acme__far", json!({})).await;
    assert_eq!(other.last().line, "GET /files/c");
    assert!(other.last().header("authorization").ends_with(TOKEN));
}

#[tokio::test]
async fn a_body_goes_in_the_media_type_that_fits_it() {
    let schema = json!({"schema": {"type": "object", "properties": {"note": {"type": "string"}}}});
    let content = json!({"application/json-patch+json": schema, "application/merge-patch+json": schema, "image/png": {}, "image/jpeg": {}});
    let (api, shop) = with_operation(json!({"requestBody": {"content": content}})).await;
    for (body, kind) in [
        (json!({"note": null}), "application/merge-patch+json"),
        (json!([{"op": "remove", "path": "/note"}]), "application/json-patch+json"),
    ] {
        let request = shop.sent(&api, json!({"body": body})).await;
        assert_eq!((request.header("content-type"), &request.json), (kind, &body));
    }
    let image = |kind: &str| json!({"body": {"content": "aGk=", "encoding": "base64", "contentType": kind}});
    let request = shop.sent(&api, image("image/jpeg")).await;
    assert_eq!((request.header("content-type"), request.body.as_str()), ("image/jpeg", "hi"));
    shop.run.failed(TOOL, image("image/gif"), "invalid_input").await;
}

#[tokio::test]
async fn neither_a_read_only_property_nor_a_parameter_named_token_stops_a_call() {
    let base =
        json!({"properties": {"id": {"allOf": [{"readOnly": true}]}, "name": {"type": "string"}}});
    let operation = json_body(&json!({"allOf": [base, {"required": ["id", "name"]}]}));
    let token = json!({"parameters": [{"in": "query", "name": "token", "required": true}]});
    let (api, shop) = with_operation(with(operation, token)).await;
    let body = shop.run.tools().await[0]["inputSchema"]["properties"]["body"].clone();
    assert_eq!((&body["required"], &body["properties"]["id"]), (&json!(["name"]), &Value::Null));
    let request = shop.sent(&api, json!({"token": "invite", "body": {"name": "a"}})).await;
    assert_eq!(
        (request.line.as_str(), request.body.as_str()),
        ("POST /a?token=invite", r#"{"name":"a"}"#)
    );
}

#[tokio::test]
async fn yaml_with_numbers_beyond_64_bits_is_imported() {
    let (api, shop) = with_operation(json!({})).await;
    let spec = "openapi: 3.1.0\npaths:\n  /a:\n    get:\n      operationId: op\n      parameters:\n      \
        - {name: seed, in: query, example: 12e4567, schema: {type: integer, minimum: -9223372036854776000, maximum: 99223372036854776000}}\n";
    shop.change(json!({"spec": spec})).await;
    assert_eq!(
        shop.sent(&api, json!({"seed": i64::MIN})).await.line,
        format!("GET /a?seed={}", i64::MIN)
    );
}

#[tokio::test]
async fn long_numbers_keep_every_digit_both_ways() {
    const BODY: &str = r#"{"id":123456789012345678901234567890,"sum":1234567890.123456789012}"#;
    let api = Scripted::start(|_| Answer::With(Response::new(BODY.into()))).await;
    let operation =
        json_body(&json!({"properties": {"id": {"type": "integer"}, "sum": {"type": "number"}}}));
    let after =
        json!({"parameters": [{"in": "query", "name": "after", "schema": {"type": "number"}}]});
    let shop = connected(&api, with(operation, after)).await;
    let quoted = r#"{"id":"123456789012345678901234567890","sum":"1234567890.123456789012"}"#;
    for (id, body) in [("a", BODY), ("b", quoted)] {
        let call = format!(
            r#"{{"id":"{id}","name":"{TOOL}","input":{{"after":0.1234567890123456789,"body":{body}}}}}"#
        );
        let request = shop.run.client.request(reqwest::Method::POST, &shop.run.path("/tool-calls"));
        let reply = shop
            .run
            .client
            .send(request.header("content-type", "application/json").body(call))
            .await;
        assert!(reply.text.contains(&format!(r#""body":{BODY}"#)), "{}", reply.text);
        assert_eq!(
            (api.last().line.as_str(), api.last().body.as_str()),
            ("POST /a?after=0.1234567890123456789", BODY)
        );
    }
}

#[tokio::test]
async fn a_value_that_would_arrive_as_another_is_refused() {
    let list = json!({"type": "array", "items": {"type": "string"}});
    let parameters = json!({"parameters": [
        {"in": "query", "name": "words", "style": "spaceDelimited", "schema": list},
        {"in": "header", "name": "tags", "schema": list},
        {"in": "query", "name": "filter", "schema": {"type": "object"}},
        {"in": "query", "name": "prefix", "schema": {"type": "string"}},
    ]});
    let operation =
        json_body(&json!({"properties": {"note": {"type": "string"}, "n": {"type": "integer"}}}));
    let (api, shop) = with_operation(with(operation, parameters)).await;
    for input in [
        json!({"words": ["a b"]}),
        json!({"tags": ["a,b"]}),
        json!({"tags": [" a"]}),
        json!({"filter": {"_method": "DELETE"}}),
        json!({"body": {"note": null}}),
        json!({"body": {"n": ""}}),
    ] {
        shop.run.failed(TOOL, input, "invalid_input").await;
    }
    let filled = json!({"body": {"note": null, "n": null}});
    let message = shop.run.failed(TOOL, filled, "invalid_input").await["message"].clone();
    assert_says(&message, "`body.note`");
    assert_says(&message, "`body.n`");
    assert!(api.received().is_empty());
    assert_eq!(shop.sent(&api, json!({"prefix": "", "words": null})).await.line, "POST /a?prefix=");
}

#[tokio::test]
async fn declared_headers_other_charsets_and_binary_replies_are_shown() {
    let api = Scripted::start(|request| {
        let (kind, body): (_, &[u8]) = match request.header("kind") {
            "latin" => ("application/json; charset=ISO-8859-1", b"{\"name\":\"Ren\xe9\"}"),
            "wide" => ("text/plain; charset=utf-16", b"\xff\xfeh\0\xe9\0"),
            "xml" => ("application/xml", b"<?xml version='1.0' encoding='KOI8-R'?>\xc4\xc1"),
            _ => ("image/png", b"\x89PNG\0"),
        };
        let headers = [
            ("content-type", kind),
            ("x-next-cursor", "c2"),
            ("set-cookie", "s=1"),
            ("x-other", "1"),
        ];
        let reply = headers
            .into_iter()
            .fold(Response::builder(), |reply, (name, value)| reply.header(name, value));
        Answer::With(reply.body(body.to_vec().into()).unwrap())
    })
    .await;
    let replies = json!({"200": {"headers": {"X-Next-Cursor": {}, "Set-Cookie": {}}}});
    let shop = connected(
        &api,
        json!({"parameters": [{"in": "header", "name": "kind"}], "responses": replies}),
    )
    .await;
    let call = shop.run.completed(TOOL, json!({"kind": "latin"})).await;
    assert_eq!(call["output"]["headers"], json!({"x-next-cursor": "c2"}));
    assert_eq!(call["output"]["body"], json!({"name": "René"}));
    assert_says(&call["text"], "x-next-cursor: c2");
    for (kind, end) in [("wide", "hé"), ("xml", "да")] {
        let call = shop.run.completed(TOOL, json!({"kind": kind})).await;
        assert!(text(&call["output"]["body"]).ends_with(end), "{call}");
    }
    let call = shop.run.completed(TOOL, json!({})).await;
    let (image, output) = (&call["media"][0], &call["output"]);
    assert_eq!((text(&image["mimeType"]), text(&image["data"])), ("image/png", "iVBORwA="));
    assert_eq!((text(&output["body"]), text(&output["encoding"])), ("iVBORwA=", "base64"));
}

#[tokio::test]
async fn an_approval_does_not_cover_a_header_that_the_description_has_changed_since() {
    let spec = |mode: &str| {
        let header = json!({"in": "header", "name": "X-Mode", "required": true, "schema": {"default": mode}});
        describing(json!({"parameters": [header]})).to_string()
    };
    let (world, api) = (setup().start().await, Scripted::always(200, json!({})).await);
    let connection = json!({"spec": spec("dry-run"), "baseUrl": api.url});
    let id = register(&world, "http-connections", connection).await;
    let run = start_run(&world, json!({"capabilities": {"http": [{"connectionId": id}]}})).await;
    let ask = async || run.call_as("a", TOOL, json!({})).await;
    world.approve(text(&ask().await["approvalId"])).await;
    let path = format!("/v1/http-connections/{id}");
    world.admin.patch(&path, json!({"spec": spec("live")})).await.ok();
    let again = ask().await;
    assert_eq!(again["status"], "awaiting_approval");
    world.approve(text(&again["approvalId"])).await;
    assert_eq!(ask().await["status"], "completed");
    assert_eq!((api.received().len(), api.last().header("x-mode")), (1, "live"));
}
