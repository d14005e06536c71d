//! An ordinary server of the handshake kind, which a test overrules where it needs to.

use std::{convert::Infallible, time::Duration};

use axum::{body::Body, response::Response};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::{Answer, Received, Scripted, reply};

pub(super) const LOOK: &str = "mcp__acme__look";
pub(super) const SAVE: &str = "mcp__acme__save";
pub(super) const JSON: (&str, &str) = ("content-type", "application/json");
pub(super) const STREAM: (&str, &str) = ("content-type", "text/event-stream");

pub(super) async fn server_with(
    script: impl Fn(&Received) -> Option<Answer> + Send + Sync + 'static,
) -> Scripted {
    Scripted::start(move |request| script(request).unwrap_or_else(|| ordinary(request))).await
}

/// A server that answers each call as `script` says.
pub(super) async fn on_calls(
    script: impl Fn(&Received) -> Answer + Send + Sync + 'static,
) -> Scripted {
    server_with(move |request| is(request, "tools/call").then(|| script(request))).await
}

pub(super) fn ordinary(request: &Received) -> Answer {
    match request.json["method"].as_str() {
        Some("initialize") => {
            let introduction = json!({"protocolVersion": "2025-11-25", "capabilities": {}});
            raw(200, &[JSON, ("mcp-session-id", "one")], message(request, &introduction))
        }
        Some("tools/list") => {
            let look = json!({"name": "look", "annotations": {"readOnlyHint": true}});
            result(request, &json!({"tools": [look, {"name": "save"}]}))
        }
        Some("tools/call") => result(request, &words("done")),
        Some("server/discover") => reply(400, json!({})),
        _ if request.line.starts_with("GET") => reply(405, json!({})),
        _ => raw(202, &[], ""),
    }
}

pub(super) fn is(request: &Received, method: &str) -> bool {
    request.json["method"] == method
}

pub(super) fn arguments(request: &Received) -> &Value {
    &request.json["params"]["arguments"]
}

pub(super) fn words(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

pub(super) fn message(request: &Received, result: &Value) -> String {
    json!({"jsonrpc": "2.0", "id": request.json["id"], "result": result}).to_string()
}

pub(super) fn result(request: &Received, result: &Value) -> Answer {
    raw(200, &[JSON], message(request, result))
}

pub(super) fn raw(status: u16, headers: &[(&str, &str)], body: impl Into<Body>) -> Answer {
    let head = Response::builder().status(status);
    let head = headers.iter().fold(head, |head, &(name, value)| head.header(name, value));
    Answer::With(head.body(body.into()).unwrap())
}

/// A body that comes in `pieces`, each after `pause`.
pub(super) fn dripping(pieces: Vec<Vec<u8>>, pause: Duration) -> Body {
    Body::from_stream(stream::iter(pieces).then(move |piece| async move {
        tokio::time::sleep(pause).await;
        Ok::<_, Infallible>(piece)
    }))
}
