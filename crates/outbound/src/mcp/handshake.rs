//! Agreeing with a server on a revision of the protocol.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, HeaderValue, Method};
use novo_adapters::{Failure, ProtocolVersion, ServerFailure, Sign};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{
    body::Body,
    events::{Events, is_stream},
    exchange::{Request, RpcReply},
    message::quoted,
    wire::Wire,
};

pub(super) const SESSION_HEADER: &str = "mcp-session-id";
const STATELESS: &str = "2026-07-28";
/// Newest first. The last is older than this transport, but servers that use it still name it.
const WITH_HANDSHAKE: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
/// How long a server of the HTTP+SSE transport is given to show itself.
const LEGACY_CHECK_TIME: Duration = Duration::from_secs(1);

/// What a client and a server have agreed on.
#[derive(Clone, Default)]
pub(super) struct Negotiated {
    /// None until they have.
    version: Option<&'static str>,
    pub(super) session: Option<HeaderValue>,
    /// Whether the server may say when its tools change.
    pub(super) announces_changes: bool,
}

impl Negotiated {
    fn stateless(announces_changes: bool) -> Self {
        Self { version: Some(STATELESS), session: None, announces_changes }
    }

    pub(super) fn is_stateless(&self) -> bool {
        self.version == Some(STATELESS)
    }

    pub(super) fn headers(&self, credential: &HeaderMap) -> HeaderMap {
        let mut headers = credential.clone();
        if let Some(version) = self.version {
            headers.insert("mcp-protocol-version", HeaderValue::from_static(version));
        }
        if let Some(session) = &self.session {
            headers.insert(SESSION_HEADER, session.clone());
        }
        headers
    }

    /// What each request of the stateless revision says about its client.
    pub(super) fn meta(&self) -> Value {
        json!({
            "io.modelcontextprotocol/protocolVersion": self.version,
            "io.modelcontextprotocol/clientInfo": client_info(),
            "io.modelcontextprotocol/clientCapabilities": {},
        })
    }
}

pub(super) async fn negotiate(
    wire: &Arc<Wire>,
    pinned: Option<ProtocolVersion>,
    credential: &HeaderMap,
) -> Result<Negotiated, ServerFailure> {
    let mut hiccup = None;
    match pinned {
        Some(ProtocolVersion::July2026) => return Ok(Negotiated::stateless(true)),
        Some(_) => {}
        None => match discover(wire, credential).await {
            Ok(Some(negotiated)) => return Ok(negotiated),
            Err(failure) if failure.sign == Sign::Unreachable => return Err(failure),
            // A server of a handshake revision refuses the question, each in a way of its own.
            other => hiccup = other.err().filter(|failure| failure.sign != Sign::Refusal),
        },
    }
    match initialize(wire, pinned, credential).await {
        Err(failure) if failure.sign == Sign::Refusal => {
            if timeout(LEGACY_CHECK_TIME, is_legacy(wire, credential)).await == Ok(true) {
                return Err(legacy_transport().into());
            }
            // It may know only the stateless revision, and have missed the question.
            Err(ServerFailure { sign: hiccup.map_or(Sign::Refusal, |first| first.sign), ..failure })
        }
        negotiated => negotiated,
    }
}

async fn discover(
    wire: &Arc<Wire>,
    credential: &HeaderMap,
) -> Result<Option<Negotiated>, ServerFailure> {
    let (offer, params) = (Negotiated::stateless(false), json!({}));
    let request = Request::new("server/discover", &params, credential);
    let has_stateless = |versions: &Value| {
        versions.as_array().is_some_and(|versions| versions.iter().any(|each| each == STATELESS))
    };
    let mut reply = wire.request(&offer, request).await?;
    // While servers are being replaced, one can refuse the revision and still name it.
    if reply.error().is_some_and(|error| has_stateless(&error["data"]["supported"])) {
        reply = wire.request(&offer, request).await?;
    }
    let result = reply.result()?;
    Ok(has_stateless(&result["supportedVersions"])
        .then(|| Negotiated::stateless(announces_changes(&result))))
}

pub(super) async fn initialize(
    wire: &Arc<Wire>,
    pinned: Option<ProtocolVersion>,
    credential: &HeaderMap,
) -> Result<Negotiated, ServerFailure> {
    let offered = pinned.map_or(WITH_HANDSHAKE[0], <&'static str>::from);
    let params =
        json!({"protocolVersion": offered, "capabilities": {}, "clientInfo": client_info()});
    let request = Request::new("initialize", &params, credential);
    let reply = wire.request(&Negotiated::default(), request).await?;
    let session = reply.headers.get(SESSION_HEADER).cloned();
    let result = reply.result()?;
    let chosen = &result["protocolVersion"];
    let version = WITH_HANDSHAKE.into_iter().find(|&version| chosen == version);
    if version.is_none() || (pinned.is_some() && version != Some(offered)) {
        let chosen = quoted(chosen);
        let cause = format!("it chose the MCP revision {chosen}, where \"{offered}\" was offered");
        return Err(Failure::NotDone(cause).into());
    }
    // Servers that keep sessions announce changes whether or not they have said that they would.
    let announces_changes = session.is_some() || announces_changes(&result);
    let negotiated = Negotiated { version, session, announces_changes };
    let done = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let response = wire.send(Method::POST, negotiated.headers(credential), Some(&done)).await?;
    let (head, _) = response.into_parts();
    RpcReply { status: head.status, headers: head.headers, message: Value::Null }.check_status()?;
    Ok(negotiated)
}

fn announces_changes(introduction: &Value) -> bool {
    introduction["capabilities"]["tools"]["listChanged"] == true
}

async fn is_legacy(wire: &Wire, credential: &HeaderMap) -> bool {
    let Ok(response) = wire.send(Method::GET, credential.clone(), None).await else { return false };
    let (head, incoming) = response.into_parts();
    let mut events = Events::new(Body::new(&head.headers, incoming));
    while is_stream(&head.headers)
        && let Ok(Some(event)) = events.next_event().await
    {
        if event.is_endpoint() {
            return true;
        }
    }
    false
}

pub(super) fn legacy_transport() -> Failure {
    Failure::NotDone(
        "it speaks the legacy HTTP+SSE transport, which the gateway does not; register its \
         streamable HTTP endpoint, which is often `/mcp`"
            .into(),
    )
}

fn client_info() -> Value {
    json!({"name": "novo", "version": env!("CARGO_PKG_VERSION")})
}
