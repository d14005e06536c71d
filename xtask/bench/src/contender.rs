//! Something that answers tool calls, and the process whose cost is counted.

use std::process::Stdio;

use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use system_tests::Client;
use tokio::process::Command;

use crate::{
    operation::{Dialect, Operation},
    pipe::Pipe,
};

pub(crate) struct Contender {
    pub(crate) pid: u32,
    dialect: Dialect,
    link: Link,
}

enum Link {
    /// The floor: an issue straight from the upstream.
    Direct(Client),
    Http(Client),
    Stdio(Box<Pipe>),
}

impl Contender {
    pub(crate) fn direct(upstream: &str) -> Self {
        Self {
            pid: std::process::id(),
            dialect: Dialect::Novo,
            link: Link::Direct(Client::keeping_connections(upstream)),
        }
    }

    /// `client` holds a run token or an agent key.
    pub(crate) fn novo(pid: u32, client: Client) -> Self {
        Self { pid, dialect: Dialect::Novo, link: Link::Http(client) }
    }

    pub(crate) async fn peer(dialect: Dialect, upstream: &str) -> Self {
        let script = match dialect {
            Dialect::Vercel => "./vercel.mjs",
            _ => "node_modules/@modelcontextprotocol/server-github/dist/index.js",
        };
        let mut node = Command::new("node");
        node.current_dir(crate::own_path("peers")).args(["--import", "./loopback.mjs", script]);
        node.env("UPSTREAM_URL", upstream).env("GITHUB_PERSONAL_ACCESS_TOKEN", "unused");
        let pipe = Pipe::open_mcp(node.stderr(Stdio::null())).await;
        Self { pid: pipe.pid(), dialect, link: Link::Stdio(pipe.into()) }
    }

    /// Makes one call, and checks that the answer is a true one.
    pub(crate) async fn call(&self, operation: Operation, turn: u64) {
        let params = operation.call(self.dialect, turn);
        let answer = match &self.link {
            Link::Direct(client) => {
                text_of(client.request(Method::GET, &format!("/repos/acme/app/issues/{turn}")))
                    .await
            }
            Link::Stdio(pipe) => pipe.request("tools/call", params).await,
            Link::Http(client) => text_of(mcp_request(client, "tools/call", &params)).await,
        };
        assert!(answer.contains(operation.proof()) && !answer.contains("Replayed"), "{answer}");
    }
}

/// As a client sends it after the handshake.
pub(crate) fn mcp_request(client: &Client, method: &str, params: &Value) -> RequestBuilder {
    client
        .request(Method::POST, "/mcp")
        .header("mcp-protocol-version", "2025-11-25")
        .header("accept", "application/json, text/event-stream")
        .json(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
}

pub(crate) async fn text_of(request: RequestBuilder) -> String {
    request.send().await.expect("an answer").text().await.expect("a whole answer")
}
