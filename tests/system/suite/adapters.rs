//! The six adapters and Secrets, against servers on loopback.

mod environments;
mod gates;
mod hooks;
mod http_auth;
mod http_connections;
mod http_requests;
mod large_descriptions;
mod network;
mod private_data;
mod resources;
mod result_handlers;
mod round_trip;
mod servers;
mod tool_servers;

use serde_json::{Value, json};
use system_tests::{Run, Setup, World, text};

const SIGNING_SECRET: &str = "a signing secret for tests";
const TOKEN: &str = "upstream-token-0123456789";

fn setup() -> Setup {
    Setup::default().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1")
}

/// Creates a resource under `/v1/{kind}`, named `acme` unless `fields` names it, and gives its id.
async fn register(world: &World, kind: &str, fields: Value) -> String {
    world.create(kind, with(json!({"name": "acme"}), fields)).await
}

async fn bearer(world: &World) -> Value {
    json!({"type": "bearer", "secretId": register(world, "secrets", json!({"value": TOKEN})).await})
}

async fn start_run(world: &World, agent: Value) -> Run {
    world.open_run(&world.create_agent(agent).await).await
}

/// The `data` of each event of one type.
async fn events(run: &Run, kind: &str) -> Vec<Value> {
    let events = run.events().await.into_iter();
    events.filter(|event| event["type"] == kind).map(|event| event["data"].clone()).collect()
}

fn with(mut base: Value, fields: Value) -> Value {
    base.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    base
}

#[track_caller]
fn assert_says(value: &Value, expected: &str) {
    assert!(text(value).contains(expected), "expected `{expected}` in: {value}");
}

/// Asserts that [`TOKEN`] was taken out of `shown`, and left not even its start.
#[track_caller]
fn assert_redacted(shown: &Value) {
    let shown = shown.to_string();
    assert!(shown.contains("[redacted]") && !shown.contains(&TOKEN[..10]), "{shown}");
}

fn nested(levels: usize) -> Value {
    (1..levels).fold(json!([]), |inner, _| json!([inner]))
}

/// An API with one read, `getNote`, and two writes, `addComment` and `deleteNote`.
fn notes_api() -> Value {
    let id = json!([{"name": "id", "in": "path", "schema": {"type": "integer"}}]);
    let comment = json!({"type": "object", "properties": {"text": {"type": "string"}}});
    let token = json!([{"name": "token", "in": "query", "description": "Authentication token"}]);
    json!({"openapi": "3.0.3", "paths": {
        "/notes/{id}": {
            "parameters": id,
            "get": {"operationId": "getNote", "summary": "Read a note", "parameters": token},
            "delete": {"operationId": "deleteNote"},
        },
        "/comments": {"post": {
            "operationId": "addComment",
            "requestBody": {"content": {"application/json": {"schema": comment}}},
        }},
    }})
}

/// An agent whose only tools are those of [`notes_api`] at `url`.
async fn notes_agent(world: &World, url: &str, fields: Value, approval: &str) -> Value {
    let connection = with(json!({"spec": notes_api().to_string(), "baseUrl": url}), fields);
    let id = register(world, "http-connections", connection).await;
    json!({"capabilities": {"http": [{"connectionId": id, "approval": approval}]}})
}

/// An agent whose workspace is the environment at `url`.
async fn remote_agent(world: &World, url: &str, fields: Value) -> Value {
    let environment = json!({"type": "http_workspace", "url": url, "secret": SIGNING_SECRET});
    let id = register(world, "environments", with(environment, fields)).await;
    json!({"workspace": {"type": "remote", "environmentId": id}})
}
