//! JSON-RPC over streamable HTTP.

use std::{
    pin::pin,
    sync::atomic::{AtomicU64, Ordering},
};

use futures_util::StreamExt;
use http::{HeaderMap, HeaderValue, Method, Response, StatusCode, header};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Incoming;
use novo_adapters::{Failure, MAX_REPLY_BYTES, ProtocolVersion, parse_reply};
use serde_json::{Value, json};
use sse_stream::SseStream;
use url::Url;

use crate::{
    GuardedClient,
    client::{lost, read_body, too_large},
};

const SESSION_HEADER: &str = "mcp-session-id";
const EVENT_STREAM: &str = "text/event-stream";
const METHOD_NOT_FOUND: i32 = -32601;
const MAX_QUOTED_CHARS: usize = 300;

/// What a client and a server have agreed on.
#[derive(Clone)]
pub(super) struct Negotiated {
    pub(super) version: ProtocolVersion,
    pub(super) session: Option<HeaderValue>,
}

impl Negotiated {
    pub(super) const STATELESS: Self = Self { version: ProtocolVersion::July2026, session: None };

    pub(super) fn is_stateless(&self) -> bool {
        self.version == ProtocolVersion::July2026
    }

    pub(super) fn headers(&self, mut headers: HeaderMap) -> HeaderMap {
        headers.insert("mcp-protocol-version", HeaderValue::from_static(self.version.into()));
        if let Some(session) = &self.session {
            headers.insert(SESSION_HEADER, session.clone());
        }
        headers
    }
}

pub(super) enum RpcReply {
    /// With the session that the server opened, if it did.
    Result(Value, Option<HeaderValue>),
    /// A JSON-RPC error's message.
    Error(String),
    /// An HTTP error, with the message of the JSON-RPC error in its body.
    Refused(StatusCode, Option<String>),
}

impl RpcReply {
    pub(super) fn result(self) -> Result<(Value, Option<HeaderValue>), Failure> {
        match self {
            Self::Result(result, session) => Ok((result, session)),
            Self::Error(message) | Self::Refused(StatusCode::BAD_REQUEST, Some(message)) => Err(
                Failure::NotDone(format!("it answered with the error {}", quoted(&message.into()))),
            ),
            Self::Refused(status, _) => Err(Failure::of_status(status)),
        }
    }
}

pub(super) struct Wire {
    pub(super) client: GuardedClient,
    pub(super) url: Url,
    last_id: AtomicU64,
}

impl Wire {
    pub(super) fn new(client: GuardedClient, url: Url) -> Self {
        Self { client, url, last_id: AtomicU64::new(0) }
    }

    pub(super) async fn request(
        &self,
        negotiated: &Negotiated,
        method: &'static str,
        mut params: Value,
        mut headers: HeaderMap,
    ) -> Result<RpcReply, Failure> {
        if negotiated.is_stateless() {
            headers.insert("mcp-method", HeaderValue::from_static(method));
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": negotiated.version,
                "io.modelcontextprotocol/clientInfo": client_info(),
                "io.modelcontextprotocol/clientCapabilities": {},
            });
        }
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let mut request = json!({"jsonrpc": "2.0", "id": id, "method": method});
        request["params"] = params;
        let (head, body) = self.post(negotiated, &request, headers.clone()).await?.into_parts();
        let media_type = head.headers.get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
        let mut message =
            if media_type.is_some_and(|kind| kind.starts_with(EVENT_STREAM.as_bytes())) {
                self.await_reply(negotiated, id, body, &headers).await?
            } else {
                let mut bytes = Vec::new();
                read_body(body, &mut bytes, MAX_REPLY_BYTES).await?;
                parse_reply(&bytes).unwrap_or_default()
            };
        let error = message["error"]["message"].as_str().map(str::to_owned);
        match error {
            _ if !head.status.is_success() => Ok(RpcReply::Refused(head.status, error)),
            Some(error) => Ok(RpcReply::Error(error)),
            None if message["id"] == id && message["result"].is_object() => Ok(RpcReply::Result(
                message["result"].take(),
                head.headers.get(SESSION_HEADER).cloned(),
            )),
            None => Err(Failure::Uncertain("its reply is not MCP; check the URL".into())),
        }
    }

    pub(super) async fn notify(
        &self,
        negotiated: &Negotiated,
        method: &str,
        headers: HeaderMap,
    ) -> Result<(), Failure> {
        let status = self
            .post(negotiated, &json!({"jsonrpc": "2.0", "method": method}), headers)
            .await?
            .status();
        if status.is_success() { Ok(()) } else { Err(Failure::of_status(status)) }
    }

    async fn post(
        &self,
        negotiated: &Negotiated,
        message: &Value,
        headers: HeaderMap,
    ) -> Result<Response<Incoming>, Failure> {
        let mut headers = negotiated.headers(headers);
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(
            header::ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        self.client.exchange(Method::POST, &self.url, headers, message.to_string().into()).await
    }

    /// Reads events up to the reply. A server may send requests of its own first, and wait on them.
    async fn await_reply(
        &self,
        negotiated: &Negotiated,
        id: u64,
        body: Incoming,
        headers: &HeaderMap,
    ) -> Result<Value, Failure> {
        let mut events =
            pin!(SseStream::new(Limited::new(body, MAX_REPLY_BYTES).map_err(BodyError)));
        while let Some(event) = events.next().await {
            let data = event.map_err(|error| stream_failure(&error))?.data.unwrap_or_default();
            let message: Value = parse_reply(data.as_bytes()).unwrap_or_default();
            match (message["method"].as_str(), message.get("id")) {
                (None, Some(answered)) if *answered == id => return Ok(message),
                (Some(method), Some(asked)) => {
                    let error = json!({"code": METHOD_NOT_FOUND, "message": "this client only calls tools"});
                    let (field, value) =
                        if method == "ping" { ("result", json!({})) } else { ("error", error) };
                    let reply = json!({"jsonrpc": "2.0", "id": asked, field: value});
                    let sent = self.post(negotiated, &reply, headers.clone()).await;
                    sent.map_err(|failure| Failure::Uncertain(failure.to_string()))?;
                }
                _ => {}
            }
        }
        Err(Failure::Uncertain("it ended its reply without a result".into()))
    }
}

/// Makes a boxed error an error again, as the event parser requires.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct BodyError(Box<dyn std::error::Error + Send + Sync>);

fn stream_failure(error: &sse_stream::Error) -> Failure {
    match error {
        sse_stream::Error::Body(cause)
            if cause
                .downcast_ref::<BodyError>()
                .is_some_and(|body| body.0.is::<LengthLimitError>()) =>
        {
            too_large(MAX_REPLY_BYTES)
        }
        error => lost(error),
    }
}

pub(super) fn client_info() -> Value {
    json!({"name": "novo", "version": env!("CARGO_PKG_VERSION")})
}

/// A server's words, short, on one line and in ASCII, for a message of the gateway's.
pub(super) fn quoted(value: &Value) -> String {
    let text = value.as_str().unwrap_or_default();
    // Cut between words, since redaction would not know the first half of an echoed credential.
    let (shown, more) = match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => (&text[..text[..end].rfind(' ').unwrap_or(0)], "..."),
        None => (text, ""),
    };
    // Nor would it know one with an escaped apostrophe.
    format!("\"{}{more}\"", shown.escape_default().to_string().replace("\\'", "'"))
}
