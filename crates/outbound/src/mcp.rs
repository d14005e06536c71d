//! An MCP client for tools alone. It sends through the guarded client, so it knows of each call
//! whether it may have arrived.

mod headers;
mod wire;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method};
use novo_adapters::{
    Failure, MAX_REPLY_BYTES, ProtocolVersion, RemoteResult, RemoteTool, ToolServerClient,
    ToolServerSession,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::sync::Mutex;
use url::Url;

use self::wire::{Negotiated, RpcReply, Wire};
use crate::GuardedClient;

const MAX_TOOLS: usize = 10_000;
const MAX_LIST_PAGES: usize = 100;
const FAREWELL_TIME: Duration = Duration::from_secs(5);

#[async_trait]
impl ToolServerClient for GuardedClient {
    async fn connect(
        &self,
        url: &Url,
        version: Option<ProtocolVersion>,
        credential: &HeaderMap,
    ) -> Result<(Arc<dyn ToolServerSession>, Vec<RemoteTool>), Failure> {
        let wire = Wire::new(self.clone(), url.clone());
        let negotiated = match version {
            Some(ProtocolVersion::July2026) => Negotiated::STATELESS,
            None if is_stateless(&wire, credential).await? => Negotiated::STATELESS,
            pinned => handshake(&wire, pinned, credential).await?,
        };
        let state =
            Mutex::new(State { negotiated: negotiated.clone(), credential: credential.clone() });
        let session = McpSession { wire, state };
        let tools = list_tools(&session.wire, &negotiated, credential).await?;
        Ok((Arc::new(session), tools))
    }
}

/// A server of a handshake revision refuses the question, each in a way of its own.
async fn is_stateless(wire: &Wire, credential: &HeaderMap) -> Result<bool, Failure> {
    let answer =
        wire.request(&Negotiated::STATELESS, "server/discover", json!({}), credential.clone());
    let RpcReply::Result(result, _) = answer.await? else { return Ok(false) };
    let versions = result["supportedVersions"].as_array();
    Ok(versions.is_some_and(|versions| versions.contains(&json!(ProtocolVersion::July2026))))
}

async fn handshake(
    wire: &Wire,
    pinned: Option<ProtocolVersion>,
    credential: &HeaderMap,
) -> Result<Negotiated, Failure> {
    let offered = pinned.unwrap_or(ProtocolVersion::November2025);
    let params =
        json!({"protocolVersion": offered, "capabilities": {}, "clientInfo": wire::client_info()});
    let negotiated = Negotiated { version: offered, session: None };
    let (result, session) =
        wire.request(&negotiated, "initialize", params, credential.clone()).await?.result()?;
    let version = ProtocolVersion::deserialize(&result["protocolVersion"]).ok();
    let version = version.filter(|&version| pinned.is_none_or(|pinned| pinned == version));
    let version = version.ok_or_else(|| {
        let chosen = wire::quoted(&result["protocolVersion"]);
        Failure::NotDone(format!(
            "it chose the MCP revision {chosen}, where {} was offered",
            json!(offered)
        ))
    })?;
    let negotiated = Negotiated { version, session };
    wire.notify(&negotiated, "notifications/initialized", credential.clone()).await?;
    Ok(negotiated)
}

async fn list_tools(
    wire: &Wire,
    negotiated: &Negotiated,
    credential: &HeaderMap,
) -> Result<Vec<RemoteTool>, Failure> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Page {
        tools: Vec<RemoteTool>,
        next_cursor: Option<String>,
    }

    let (mut tools, mut params, mut bytes) = (Vec::new(), json!({}), 0);
    for _ in 0..MAX_LIST_PAGES {
        let (page, _) =
            wire.request(negotiated, "tools/list", params, credential.clone()).await?.result()?;
        bytes += page.to_string().len();
        let page: Page = serde_json::from_value(page).map_err(|_| {
            Failure::NotDone("its answer to `tools/list` is not a list of tools".into())
        })?;
        tools.extend(page.tools);
        if tools.len() > MAX_TOOLS || bytes > MAX_REPLY_BYTES {
            break;
        }
        match page.next_cursor.filter(|cursor| !cursor.is_empty()) {
            Some(cursor) => params = json!({"cursor": cursor}),
            None => return Ok(tools),
        }
    }
    Err(Failure::NotDone(format!(
        "its tool list is over {MAX_TOOLS} tools, {MAX_LIST_PAGES} pages or {MAX_REPLY_BYTES} bytes"
    )))
}

struct McpSession {
    wire: Wire,
    /// Held across a handshake, so that parallel calls renew a session once.
    state: Mutex<State>,
}

struct State {
    negotiated: Negotiated,
    /// The one that opened the session, and will close it.
    credential: HeaderMap,
}

impl McpSession {
    async fn renew(
        &self,
        expired: &HeaderValue,
        credential: &HeaderMap,
    ) -> Result<Negotiated, Failure> {
        let mut state = self.state.lock().await;
        if state.negotiated.session.as_ref() == Some(expired) {
            let negotiated =
                handshake(&self.wire, Some(state.negotiated.version), credential).await;
            let negotiated = negotiated.map_err(|failure| Failure::NotDone(failure.to_string()))?;
            *state = State { negotiated, credential: credential.clone() };
        }
        Ok(state.negotiated.clone())
    }
}

#[async_trait]
impl ToolServerSession for McpSession {
    async fn call(
        &self,
        tool: &RemoteTool,
        arguments: &Map<String, Value>,
        credential: &HeaderMap,
    ) -> Result<RemoteResult, Failure> {
        let send = async |negotiated: &Negotiated| {
            let mut headers = HeaderMap::new();
            if negotiated.is_stateless() {
                headers = headers::of_call(tool, arguments);
            }
            headers.extend(credential.clone());
            let params = json!({"name": tool.name, "arguments": arguments});
            self.wire.request(negotiated, "tools/call", params, headers).await
        };
        let negotiated = self.state.lock().await.negotiated.clone();
        let mut answer = send(&negotiated).await?;
        // The specification says 404, and the reference servers say 400. Neither ran the call.
        if let (RpcReply::Refused(status, _), Some(expired)) = (&answer, &negotiated.session)
            && matches!(status.as_u16(), 400 | 404)
        {
            answer = send(&self.renew(expired, credential).await?).await?;
        }
        match answer {
            RpcReply::Result(result, _)
                if result.get("resultType").is_some_and(|kind| kind != "complete") =>
            {
                Ok(RemoteResult::Declined(
                    "the tool needs further input, which the gateway cannot give".into(),
                ))
            }
            RpcReply::Error(message) => Ok(RemoteResult::Declined(message)),
            // The stateless revision answers a call's own errors with 400.
            RpcReply::Refused(http::StatusCode::BAD_REQUEST, Some(message)) => {
                Ok(RemoteResult::Declined(message))
            }
            answer => Ok(RemoteResult::Returned(answer.result()?.0)),
        }
    }
}

/// Tells the server that it may forget the session.
impl Drop for McpSession {
    fn drop(&mut self) {
        let State { negotiated, credential } = self.state.get_mut();
        let (Some(_), Ok(runtime)) = (&negotiated.session, tokio::runtime::Handle::try_current())
        else {
            return;
        };
        let (client, url) = (self.wire.client.clone(), self.wire.url.clone());
        let headers = negotiated.headers(std::mem::take(credential));
        runtime.spawn(tokio::time::timeout(FAREWELL_TIME, async move {
            client.exchange(Method::DELETE, &url, headers, Bytes::new()).await.is_ok()
        }));
    }
}

#[cfg(test)]
mod tests;
