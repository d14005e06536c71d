//! `novo mcp`: relays each line of standard input to `/mcp`, and each answer back. It resends
//! nothing and keeps nothing but the protocol revision that was agreed.

use std::sync::{Arc, OnceLock};

use anyhow::Context;
use clap::Args;
use reqwest::header::{ACCEPT, CONTENT_TYPE};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    sync::Mutex,
};
use tokio_util::task::TaskTracker;

use crate::remote::{Remote, RemoteSettings};

const PARSE_ERROR: i32 = -32700;
const GATEWAY_ERROR: i32 = -32000;

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    remote: RemoteSettings,
}

struct Bridge {
    remote: Remote,
    revision: OnceLock<String>,
    output: Mutex<tokio::io::Stdout>,
}

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let bridge = Arc::new(Bridge {
        remote: arguments.remote.connect()?,
        revision: OnceLock::new(),
        output: tokio::io::stdout().into(),
    });
    let (mut lines, relays) = (BufReader::new(tokio::io::stdin()).lines(), TaskTracker::new());
    while let Some(line) = lines.next_line().await.context("cannot read standard input")? {
        if !line.trim().is_empty() {
            relays.spawn(bridge.clone().relay(line));
        }
    }
    relays.close();
    relays.wait().await;
    Ok(())
}

impl Bridge {
    async fn relay(self: Arc<Self>, line: String) -> std::io::Result<()> {
        let answer = match serde_json::from_str::<Value>(&line) {
            Err(error) => failure(&Value::Null, PARSE_ERROR, &error.to_string()),
            Ok(message) => match (self.send(&message, line).await, message.get("id")) {
                (_, None) => return Ok(()),
                (Ok(answer), _) => answer,
                (Err(error), Some(id)) => failure(id, GATEWAY_ERROR, &format!("{error:#}")),
            },
        };
        let mut output = self.output.lock().await;
        output.write_all(&[answer.as_bytes(), b"\n"].concat()).await?;
        output.flush().await
    }

    async fn send(&self, message: &Value, line: String) -> anyhow::Result<String> {
        let mut request = self.remote.request(reqwest::Method::POST, "/mcp");
        request = request
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, "application/json, text/event-stream");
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
        let response =
            request.body(line).send().await.with_context(|| self.remote.unreachable())?;
        let (status, answer) = (response.status(), response.text().await?);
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
}

fn failure(id: &Value, code: i32, message: &str) -> String {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}).to_string()
}
