//! A short way for the one request that agents send all day. rmcp starts a session's worth of
//! tasks and channels for each request, which costs as much as the rest of a read.
//!
//! This only recognises a `tools/call` with nothing to object to. Anything else, and so every
//! protocol error, is left to rmcp.

use axum::{
    Json,
    http::{
        HeaderMap, Method,
        header::{ACCEPT, CONTENT_TYPE, ORIGIN},
        request::Parts,
    },
    response::{IntoResponse, Response},
};
use novo_journal::CallId;
use novo_runtime::CallRequest;
use rmcp::model::{CallToolResult, ClientCapabilities, JsonRpcVersion2_0, RequestId};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

const HANDSHAKE_REVISIONS: [&str; 3] = ["2025-11-25", "2025-06-18", "2025-03-26"];
const STATELESS_REVISION: &str = "2026-07-28";
const BOTH_MEDIA_TYPES: [&str; 2] =
    ["application/json, text/event-stream", "text/event-stream, application/json"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Message<'a> {
    jsonrpc: JsonRpcVersion2_0,
    id: RequestId,
    method: &'a str,
    params: Params<'a>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Params<'a> {
    name: &'a str,
    #[serde(default)]
    arguments: Map<String, Value>,
    #[serde(rename = "_meta", default)]
    meta: Meta,
}

#[derive(Default, Deserialize)]
struct Meta {
    #[serde(rename = "novo/toolCallId")]
    call_id: Option<CallId>,
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    revision: Option<String>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    capabilities: Option<Box<ClientCapabilities>>,
}

/// What the answer needs to know of the request.
pub(super) struct Envelope {
    jsonrpc: JsonRpcVersion2_0,
    id: RequestId,
    is_stateless: bool,
}

#[derive(Serialize)]
struct Answer {
    jsonrpc: JsonRpcVersion2_0,
    id: RequestId,
    result: CallToolResult,
}

pub(super) fn recognise(request: &Parts, body: &[u8]) -> Option<(Envelope, CallRequest)> {
    let header = |name: &str| only_value(&request.headers, name);
    let is_plain = request.method == Method::POST
        && !request.headers.contains_key(ORIGIN)
        && header(CONTENT_TYPE.as_str())? == "application/json"
        && BOTH_MEDIA_TYPES.contains(&header(ACCEPT.as_str())?);
    let revision = header("mcp-protocol-version").filter(|_| is_plain)?;
    let Message { jsonrpc, id, method, params: Params { name, arguments, meta } } =
        serde_json::from_slice(body).ok()?;
    let is_stateless = revision == STATELESS_REVISION;
    let is_consistent = if is_stateless {
        meta.revision.as_deref() == Some(revision)
            && meta.capabilities.is_some()
            && (header("mcp-method")?, header("mcp-name")?) == (method, name)
    } else {
        meta.revision.is_none() && HANDSHAKE_REVISIONS.contains(&revision)
    };
    let call = CallRequest { id: meta.call_id, name: name.to_owned(), input: Some(arguments) };
    (method == "tools/call" && is_consistent)
        .then_some((Envelope { jsonrpc, id, is_stateless }, call))
}

fn only_value<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let mut values = headers.get_all(name).iter();
    values.next().filter(|_| values.next().is_none())?.to_str().ok()
}

impl Envelope {
    pub(super) fn answer(self, mut result: CallToolResult) -> Response {
        if !self.is_stateless {
            result.result_type = None;
        }
        Json(Answer { jsonrpc: self.jsonrpc, id: self.id, result }).into_response()
    }
}
