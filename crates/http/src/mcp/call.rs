//! Reads a `tools/call` request.

use std::borrow::Cow;

use axum::{
    Json,
    http::{
        HeaderMap, HeaderName, Method, StatusCode,
        header::{ACCEPT, CONTENT_TYPE},
        request::Parts,
    },
    response::{IntoResponse, Response},
};
use novo_journal::CallId;
use novo_runtime::CallRequest;
use rmcp::{
    ErrorData,
    model::{JsonRpcError, JsonRpcVersion2_0, ProgressToken, RequestId},
};
use serde::Deserialize;
use serde_json::{Map, Value, value::RawValue};

use super::{reply::Envelope, revision::Revision};

pub(super) const METHOD: &str = "tools/call";

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(rename = "jsonrpc")]
    _version: JsonRpcVersion2_0,
    id: RequestId,
    #[serde(borrow)]
    method: Cow<'a, str>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub(super) struct Params<'a> {
    pub(super) name: String,
    #[serde(default, deserialize_with = "novo_primitives::read_input")]
    arguments: Option<Map<String, Value>>,
    #[serde(rename = "_meta", borrow)]
    pub(super) meta: Option<Meta<'a>>,
}

#[derive(Default, Deserialize)]
pub(super) struct Meta<'a> {
    #[serde(rename = "novo/toolCallId")]
    call_id: Option<CallId>,
    #[serde(rename = "progressToken")]
    progress_token: Option<ProgressToken>,
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    pub(super) revision: Option<String>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities", borrow)]
    pub(super) capabilities: Option<&'a RawValue>,
}

/// A call that breaks the protocol, and so is never made.
pub(super) struct ProtocolError(StatusCode, Box<JsonRpcError>);

impl IntoResponse for ProtocolError {
    fn into_response(self) -> Response {
        (self.0, Json(self.1)).into_response()
    }
}

/// None for any other message, and for a request that the transport does not allow at all.
pub(super) fn read(
    request: &Parts,
    body: &[u8],
) -> Option<Result<(Envelope, CallRequest), ProtocolError>> {
    if !follows_the_transport(request) {
        return None;
    }
    let Message { id, params, .. } = serde_json::from_slice(body)
        .ok()
        .filter(|message: &Message<'_>| message.method == METHOD)?;
    let refusal =
        |status, error| ProtocolError(status, JsonRpcError::new(Some(id.clone()), error).into());
    let params: Params<'_> = match serde_json::from_str(params.map_or("{}", RawValue::get)) {
        Ok(params) => params,
        // The protocol answers a call's own faults with 200.
        Err(fault) => return Some(Err(refusal(StatusCode::OK, invalid(params, &fault)))),
    };
    let revision = match Revision::of(&request.headers, &params) {
        Ok(revision) => revision,
        Err(error) => return Some(Err(refusal(StatusCode::BAD_REQUEST, error))),
    };
    let Meta { call_id, progress_token, .. } = params.meta.unwrap_or_default();
    let call = CallRequest { id: call_id, name: params.name, input: params.arguments };
    Some(Ok((Envelope { id, revision, progress_token }, call)))
}

/// A client must POST JSON, and accept both JSON and an event stream in return.
fn follows_the_transport(request: &Parts) -> bool {
    let headers = &request.headers;
    request.method == Method::POST
        && names(headers, &CONTENT_TYPE, "application/json")
        && names(headers, &ACCEPT, "application/json")
        && names(headers, &ACCEPT, "text/event-stream")
}

pub(super) fn names(headers: &HeaderMap, header: &HeaderName, media_type: &str) -> bool {
    let values = headers.get_all(header).iter().filter_map(|value| value.to_str().ok());
    let mut items = values.flat_map(|value| value.split([',', ';']));
    items.any(|item| item.trim().eq_ignore_ascii_case(media_type))
}

/// Reads the parameters again to name the field, which is too slow to do for every call.
fn invalid(params: Option<&RawValue>, fault: &serde_json::Error) -> ErrorData {
    let mut reader = serde_json::Deserializer::from_str(params.map_or("{}", RawValue::get));
    let located = serde_path_to_error::deserialize::<_, Params<'_>>(&mut reader).err();
    let message = located.map_or_else(|| fault.to_string(), |located| located.to_string());
    ErrorData::invalid_params(format!("the call's `params` are wrong: {message}"), None)
}
