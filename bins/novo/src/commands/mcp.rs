//! `novo mcp`: relays each line of standard input to `/mcp`, and each message back. It resends
//! nothing, and keeps only the protocol revision that was agreed.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use anyhow::Context;
use clap::Args;
use futures_util::TryStreamExt;
use hyper::{
    Method, StatusCode,
    body::Incoming,
    header::{ACCEPT, CONTENT_TYPE},
};
use serde_json::{Value, json};
use sse_stream::SseStream;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    sync::{Mutex, broadcast},
};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::remote::{Remote, RemoteSettings, text_of};

const PARSE_ERROR: i32 = -32700;
const GATEWAY_ERROR: i32 = -32000;
/// How many cancellations a busy relay may fall behind by.
const CANCELLATION_BACKLOG: usize = 256;
/// Before the gateway's own stream is opened again.
const LISTEN_PAUSE: Duration = Duration::from_secs(3);

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    remote: RemoteSettings,
}

struct Bridge {
    remote: Remote,
    revision: OnceLock<String>,
    /// The ids of the requests that the client gives up on.
    cancellations: broadcast::Sender<Value>,
    output: Mutex<tokio::io::Stdout>,
    /// Ends the streams that would never end by themselves.
    input_closed: CancellationToken,
}

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let bridge = Arc::new(Bridge {
        remote: arguments.remote.connect_as_agent()?,
        revision: OnceLock::new(),
        cancellations: broadcast::Sender::new(CANCELLATION_BACKLOG),
        output: tokio::io::stdout().into(),
        input_closed: CancellationToken::new(),
    });
    let (mut lines, relays) = (BufReader::new(tokio::io::stdin()).lines(), TaskTracker::new());
    while let Some(line) = lines.next_line().await.context("cannot read standard input")? {
        if !line.trim().is_empty() {
            relays.spawn(bridge.clone().relay(line));
        }
    }
    bridge.input_closed.cancel();
    relays.close();
    relays.wait().await;
    Ok(())
}

impl Bridge {
    async fn relay(self: Arc<Self>, line: String) -> std::io::Result<()> {
        let message = match serde_json::from_str::<Value>(&line) {
            Ok(message) => message,
            Err(error) => {
                return self.print(&failure(&Value::Null, PARSE_ERROR, &error.to_string())).await;
            }
        };
        let Some(id) = message.get("id") else {
            if message["method"] == "notifications/cancelled" {
                let _ = self.cancellations.send(message["params"]["requestId"].clone());
            }
            let _ = self.send(&message, line).await;
            if message["method"] == "notifications/initialized" {
                self.input_closed.run_until_cancelled(self.listen()).await;
            }
            return Ok(());
        };
        let answer = tokio::select! {
            answer = self.send(&message, line) => answer,
            // Hanging up tells the gateway that the client never got this result.
            () = self.cancellation_of(id) => return Ok(()),
            () = self.input_closed.cancelled(), if message["method"] == "subscriptions/listen" => {
                return Ok(());
            }
        };
        let refusal = |error| failure(id, GATEWAY_ERROR, &format!("{error:#}"));
        self.print(&answer.unwrap_or_else(refusal)).await
    }

    /// Prints what the gateway says unasked, which is that the tools have changed.
    async fn listen(&self) {
        loop {
            let request =
                self.remote.request(Method::GET, "/mcp").header(ACCEPT, "text/event-stream");
            match self.remote.send(request, String::new()).await {
                Ok(response) if response.status() == StatusCode::OK => {
                    let _ = self.follow(response.into_body()).await;
                }
                Ok(response) if response.status().is_client_error() => return,
                _ => {}
            }
            tokio::time::sleep(LISTEN_PAUSE).await;
        }
    }

    async fn cancellation_of(&self, id: &Value) {
        let mut cancellations = self.cancellations.subscribe();
        while cancellations.recv().await.as_ref() != Ok(id) {}
    }

    async fn print(&self, message: &str) -> std::io::Result<()> {
        let mut output = self.output.lock().await;
        output.write_all(&[message.as_bytes(), b"\n"].concat()).await?;
        output.flush().await
    }

    async fn send(&self, message: &Value, line: String) -> anyhow::Result<String> {
        let mut request = self.remote.request(Method::POST, "/mcp");
        request = request.header(ACCEPT, "application/json, text/event-stream");
        let stated = message["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str();
        let agreed =
            self.revision.get().filter(|_| message["method"] != "initialize").map(String::as_str);
        let headers = [
            ("MCP-Protocol-Version", stated.or(agreed)),
            ("Mcp-Method", message["method"].as_str()),
            ("Mcp-Name", message["params"]["name"].as_str()),
        ];
        for (name, value) in headers.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            request = request.header(name, value);
        }
        let response = self.remote.send(request, line).await?;
        if response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "text/event-stream") {
            return self.follow(response.into_body()).await;
        }
        let (status, answer) = (response.status(), text_of(response).await?);
        if status.is_success() && message["method"] != "initialize" {
            return Ok(answer);
        }
        let parsed = serde_json::from_str::<Value>(&answer).unwrap_or_default();
        if let Some(revision) = parsed["result"]["protocolVersion"].as_str() {
            let _ = self.revision.set(revision.to_owned());
        }
        let reason = parsed["error"]["message"].as_str().unwrap_or(&answer);
        anyhow::ensure!(parsed["id"] == message["id"], "the gateway answered {status}: {reason}");
        Ok(answer)
    }

    /// Prints the notifications of a slow call as they come, and returns its answer.
    async fn follow(&self, body: Incoming) -> anyhow::Result<String> {
        let broke_off = "the gateway's reply broke off. The call may still be running";
        let mut events = SseStream::new(body);
        loop {
            let event = events.try_next().await.context(broke_off)?.context(broke_off)?;
            let Some(message) = event.data else { continue };
            if serde_json::from_str::<Value>(&message)?.get("id").is_some() {
                return Ok(message);
            }
            self.print(&message).await?;
        }
    }
}

fn failure(id: &Value, code: i32, message: &str) -> String {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}).to_string()
}
