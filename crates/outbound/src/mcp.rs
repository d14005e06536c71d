//! An MCP client for tools alone. It sends through the guarded client, so it knows of each call
//! whether it may have arrived.

mod body;
mod call;
mod cookies;
mod events;
mod exchange;
mod handshake;
mod headers;
mod listening;
mod listing;
mod message;
mod wire;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use http::{HeaderMap, HeaderValue, Method};
use novo_adapters::{
    ProtocolVersion, RemoteResult, RemoteTool, ServerFailure, ToolServerClient, ToolServerSession,
};
use serde_json::{Map, Value};
use tokio::sync::Mutex;
use url::Url;

use self::{
    exchange::{Request, RpcReply},
    handshake::Negotiated,
    listening::Listener,
    wire::Wire,
};
use crate::GuardedClient;

#[async_trait]
impl ToolServerClient for GuardedClient {
    async fn connect(
        &self,
        url: &Url,
        pinned: Option<ProtocolVersion>,
        credential: &HeaderMap,
    ) -> Result<Arc<dyn ToolServerSession>, ServerFailure> {
        let wire = Arc::new(Wire::new(self.clone(), url.clone()));
        let negotiated = handshake::negotiate(&wire, pinned, credential).await?;
        let state = Mutex::new(State { negotiated, credential: credential.clone() });
        Ok(Arc::new(McpSession { wire, pinned, state, listener: Mutex::default() }))
    }
}

struct McpSession {
    wire: Arc<Wire>,
    pinned: Option<ProtocolVersion>,
    /// Held across a handshake, so that parallel calls renew a session once.
    state: Mutex<State>,
    listener: Mutex<Option<Listener>>,
}

struct State {
    negotiated: Negotiated,
    /// The one that opened the session, and will close it.
    credential: HeaderMap,
}

impl McpSession {
    async fn negotiated(&self) -> Negotiated {
        self.state.lock().await.negotiated.clone()
    }

    /// Sends `request`, and once more in a new session if the server refused it for its old one.
    async fn request(&self, request: Request<'_>) -> Result<RpcReply, ServerFailure> {
        let negotiated = self.negotiated().await;
        let reply = self.wire.request(&negotiated, request).await?;
        match &negotiated.session {
            Some(expired) if reply.refuses_session() => {
                let renewed = self.renew(expired, request.credential).await?;
                self.wire.request(&renewed, request).await
            }
            _ => Ok(reply),
        }
    }

    async fn renew(
        &self,
        expired: &HeaderValue,
        credential: &HeaderMap,
    ) -> Result<Negotiated, ServerFailure> {
        let mut state = self.state.lock().await;
        if state.negotiated.session.as_ref() == Some(expired) {
            let negotiated = handshake::initialize(&self.wire, self.pinned, credential).await;
            let negotiated = negotiated.map_err(ServerFailure::before_sending)?;
            *state = State { negotiated, credential: credential.clone() };
            // A server that has restarted may be another version of itself.
            self.wire.note_change();
        }
        Ok(state.negotiated.clone())
    }
}

#[async_trait]
impl ToolServerSession for McpSession {
    async fn tools(&self, credential: &HeaderMap) -> Result<Vec<RemoteTool>, ServerFailure> {
        self.list_tools(credential).await
    }

    async fn listen(&self, credential: &HeaderMap) {
        let negotiated = self.negotiated().await;
        let mut listener = self.listener.lock().await;
        if !listener.as_ref().is_some_and(|listener| listener.serves(&negotiated)) {
            *listener = Listener::open(&self.wire, negotiated, credential).await;
        }
    }

    fn changes(&self) -> u64 {
        self.wire.changes()
    }

    async fn call(
        &self,
        tool: &RemoteTool,
        arguments: &Map<String, Value>,
        credential: &HeaderMap,
        patience: Duration,
    ) -> Result<RemoteResult, ServerFailure> {
        self.call_tool(tool, arguments, credential, patience).await
    }
}

/// Tells the server that it may forget the session.
impl Drop for McpSession {
    fn drop(&mut self) {
        let State { negotiated, credential } = self.state.get_mut();
        if negotiated.session.is_some() {
            self.wire.send_in_background(Method::DELETE, negotiated.headers(credential), None);
        }
    }
}

#[cfg(test)]
mod tests;
