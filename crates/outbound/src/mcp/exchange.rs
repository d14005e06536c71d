//! One JSON-RPC request, from sending it to its reply.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use novo_adapters::{Failure, ServerFailure, Sign};
use serde_json::{Value, json};
use tokio::{sync::Notify, time::sleep};

use super::{
    body::Body,
    events::{Events, is_stream},
    handshake::{Negotiated, SESSION_HEADER, legacy_transport},
    message::{answers, is_same, messages, quoted},
    wire::Wire,
};

const METHOD_NOT_FOUND: i32 = -32601;
/// Before a stream is resumed, unless the server names a pause of its own.
const RESUME_PAUSE: Duration = Duration::from_millis(250);
const MIN_RESUME_PAUSE: Duration = Duration::from_millis(20);
/// How often in a row a stream may fail to open again.
const MAX_RESUME_FAILURES: u32 = 3;

#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub(super) method: &'static str,
    pub(super) params: &'a Value,
    pub(super) credential: &'a HeaderMap,
    pub(super) call: Option<Call<'a>>,
}

/// What a tool call has beyond other requests.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    /// Sent under the stateless revision.
    pub(super) headers: &'a HeaderMap,
    /// Woken by each report of progress.
    pub(super) progress: &'a Notify,
}

impl<'a> Request<'a> {
    pub(super) fn new(method: &'static str, params: &'a Value, credential: &'a HeaderMap) -> Self {
        Self { method, params, credential, call: None }
    }

    pub(super) fn message(&self, negotiated: &Negotiated, id: u64) -> (HeaderMap, Value) {
        let (mut headers, mut params) = (negotiated.headers(self.credential), self.params.clone());
        if negotiated.is_stateless() {
            headers.insert("mcp-method", HeaderValue::from_static(self.method));
            params["_meta"] = negotiated.meta();
            for (name, value) in self.call.iter().flat_map(|call| call.headers) {
                // A server that declares more than a request can hold will refuse the call itself.
                let _ = headers.try_insert(name, value.clone());
            }
        }
        if self.call.is_some() {
            params["_meta"]["progressToken"] = id.into();
        }
        let mut message = json!({"jsonrpc": "2.0", "id": id, "method": self.method});
        message["params"] = params;
        (headers, message)
    }
}

pub(super) struct RpcReply {
    pub(super) status: StatusCode,
    pub(super) headers: HeaderMap,
    /// Null if the body holds no answer to the request.
    pub(super) message: Value,
}

impl RpcReply {
    /// The JSON-RPC error, unless the status says more. The stateless revision gives a request's
    /// own errors a 400 or 404.
    pub(super) fn error(&self) -> Option<&Value> {
        let is_own = matches!(self.status.as_u16(), 200..300 | 400 | 404);
        Some(&self.message["error"]).filter(|error| is_own && error["message"].is_string())
    }

    /// The specification says 404, and the reference servers say 400. Any other error that names
    /// the request may come from a tool that has run.
    pub(super) fn refuses_session(&self) -> bool {
        let words = self.message["error"]["message"].as_str().unwrap_or_default().to_lowercase();
        matches!(self.status.as_u16(), 400 | 404)
            && (self.message["id"].is_null() || words.contains("session"))
    }

    pub(super) fn result(mut self) -> Result<Value, ServerFailure> {
        if let Some(error) = self.error() {
            let words = quoted(&error["message"]);
            return Err(Failure::NotDone(format!("it answered with the error {words}")).into());
        }
        self.check_status()?;
        match self.message.get_mut("result").map(Value::take) {
            Some(result @ Value::Object(_)) => Ok(result),
            _ => Err(Failure::Uncertain("its reply is not MCP; check the URL".into()).into()),
        }
    }

    pub(super) fn check_status(&self) -> Result<(), ServerFailure> {
        if self.status.is_success() {
            return Ok(());
        }
        let mut failure = Failure::of_status(self.status);
        let wait = self.headers.get(header::RETRY_AFTER).and_then(|value| value.to_str().ok());
        if let Some(seconds) = wait.and_then(|text| text.parse::<u32>().ok()) {
            let (Failure::NotDone(text) | Failure::Uncertain(text)) = &mut failure;
            *text = format!("{text}, and asks for a pause of {seconds} s");
        }
        Err(match self.status {
            StatusCode::TOO_MANY_REQUESTS => ServerFailure { failure, sign: Sign::Busy },
            _ => failure.into(),
        })
    }
}

/// A request that awaits its reply.
struct Pending<'a> {
    wire: &'a Arc<Wire>,
    id: u64,
    /// For the other messages that belong to it.
    headers: HeaderMap,
    call: Option<Call<'a>>,
    /// Under the stateless revision, hanging up is the cancellation.
    must_be_cancelled: bool,
    last_event: Option<HeaderValue>,
    resume_pause: Duration,
}

impl Wire {
    pub(super) async fn request(
        self: &Arc<Self>,
        negotiated: &Negotiated,
        request: Request<'_>,
    ) -> Result<RpcReply, ServerFailure> {
        let mut pending = Pending {
            wire: self,
            id: self.next_id(),
            headers: negotiated.headers(request.credential),
            call: request.call,
            must_be_cancelled: request.call.is_some() && !negotiated.is_stateless(),
            last_event: None,
            resume_pause: RESUME_PAUSE,
        };
        let (headers, message) = request.message(negotiated, pending.id);
        let (head, incoming) = self.send(Method::POST, headers, Some(&message)).await?.into_parts();
        if let Some(session) = head.headers.get(SESSION_HEADER) {
            pending.headers.entry(SESSION_HEADER).or_insert_with(|| session.clone());
        }
        let body = Body::new(&head.headers, incoming);
        let message = match (head.status.is_success(), is_stream(&head.headers)) {
            (true, true) => pending.follow(Events::new(body)).await?,
            (true, false) => pending.read(&body.whole().await?).unwrap_or_default(),
            // The status is the answer, whatever becomes of the page that explains it.
            (false, true) => pending.read_on(&mut Events::new(body)).await.unwrap_or_default(),
            (false, false) => {
                pending.read(&body.whole().await.unwrap_or_default()).unwrap_or_default()
            }
        };
        pending.must_be_cancelled = false;
        Ok(RpcReply { status: head.status, headers: head.headers, message })
    }

    /// Deals with a message that is no reply. A server may wait on a request of its own.
    pub(super) fn heed(self: &Arc<Self>, message: &Value, headers: &HeaderMap) {
        match (message["method"].as_str(), message.get("id")) {
            (Some("notifications/tools/list_changed"), _) => self.note_change(),
            (Some(method), Some(asked)) => {
                let error =
                    json!({"code": METHOD_NOT_FOUND, "message": "this client only calls tools"});
                let (field, value) =
                    if method == "ping" { ("result", json!({})) } else { ("error", error) };
                let reply = json!({"jsonrpc": "2.0", "id": asked, field: value});
                self.send_in_background(Method::POST, headers.clone(), Some(reply));
            }
            _ => {}
        }
    }
}

impl Pending<'_> {
    /// The reply, if it is among the messages in `json`.
    fn read(&self, json: &[u8]) -> Option<Value> {
        let mut reply = None;
        for message in messages(json, self.call.is_some()) {
            if answers(&message, self.id) {
                reply = Some(message);
            } else if let Some(call) = self.call
                && message["method"] == "notifications/progress"
                && is_same(&message["params"]["progressToken"], self.id)
            {
                call.progress.notify_one();
            } else {
                self.wire.heed(&message, &self.headers);
            }
        }
        reply
    }

    /// A server may close the stream, to be asked for the rest later. That never repeats the request.
    async fn follow(&mut self, mut events: Events) -> Result<Value, ServerFailure> {
        loop {
            let failure = match self.read_on(&mut events).await {
                Ok(reply) => return Ok(reply),
                Err(failure) => failure,
            };
            let last_event = self.last_event.clone().filter(|id| !id.is_empty());
            let Some(last_event) = last_event.filter(|_| !events.is_over_limit()) else {
                return Err(failure.into());
            };
            events = self.resume(last_event).await.ok_or(failure)?;
        }
    }

    async fn read_on(&mut self, events: &mut Events) -> Result<Value, Failure> {
        while let Some(event) = events.next_event().await? {
            if event.is_endpoint() && self.call.is_none() {
                return Err(legacy_transport());
            }
            if let Some(reply) = event.is_message().then(|| self.read(&event.data)).flatten() {
                return Ok(reply);
            }
            self.resume_pause = event.retry.unwrap_or(self.resume_pause).max(MIN_RESUME_PAUSE);
            self.last_event = event.id.or(self.last_event.take());
        }
        Err(Failure::Uncertain("it ended its reply without a result".into()))
    }

    async fn resume(&self, last_event: HeaderValue) -> Option<Events> {
        let mut headers = self.headers.clone();
        headers.insert("last-event-id", last_event);
        for _ in 0..MAX_RESUME_FAILURES {
            sleep(self.resume_pause).await;
            if let Ok(response) = self.wire.send(Method::GET, headers.clone(), None).await
                && response.status().is_success()
                && is_stream(response.headers())
            {
                let (head, incoming) = response.into_parts();
                return Some(Events::new(Body::new(&head.headers, incoming)));
            }
        }
        None
    }
}

/// Tells the server to stop work on a call whose result nobody will read.
impl Drop for Pending<'_> {
    fn drop(&mut self) {
        if self.must_be_cancelled {
            let params = json!({"requestId": self.id, "reason": "the gateway stopped waiting"});
            let message =
                json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params});
            self.wire.send_in_background(Method::POST, self.headers.clone(), Some(message));
        }
    }
}
