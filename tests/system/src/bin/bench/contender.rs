//! Something that answers tool calls, and the process whose cost is counted.

use std::{
    collections::HashMap,
    process::Stdio,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};
use system_tests::{Client, package_path};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStdin, Command},
    sync::oneshot,
};

use crate::operation::{Dialect, Operation};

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
        node.current_dir(package_path("peers")).args(["--import", "./loopback.mjs", script]);
        let pipe = Pipe::open(
            node.env("UPSTREAM_URL", upstream).env("GITHUB_PERSONAL_ACCESS_TOKEN", "unused"),
        );
        let hello = json!({"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
        pipe.request("initialize", hello).await;
        Self {
            pid: pipe.child.id().expect("the peer runs"),
            dialect,
            link: Link::Stdio(pipe.into()),
        }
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
            Link::Http(client) => {
                let request = client
                    .request(Method::POST, "/mcp")
                    .header("mcp-protocol-version", "2025-11-25");
                let message =
                    json!({"jsonrpc": "2.0", "id": turn, "method": "tools/call", "params": params});
                text_of(
                    request.header("accept", "application/json, text/event-stream").json(&message),
                )
                .await
            }
        };
        assert!(answer.contains(operation.proof()) && !answer.contains("Replayed"), "{answer}");
    }
}

async fn text_of(request: reqwest::RequestBuilder) -> String {
    request.send().await.expect("an answer").text().await.expect("a whole answer")
}

/// JSON-RPC over a child's standard input and output.
struct Pipe {
    child: Child,
    input: tokio::sync::Mutex<ChildStdin>,
    waiting: Arc<Mutex<HashMap<u64, oneshot::Sender<String>>>>,
    count: AtomicU64,
}

#[derive(Deserialize)]
struct Answered {
    id: u64,
}

impl Pipe {
    fn open(command: &mut Command) -> Self {
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.kill_on_drop(true).spawn().expect("node runs");
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let waiting = Arc::<Mutex<HashMap<u64, oneshot::Sender<String>>>>::default();
        let (mut lines, callers) =
            (BufReader::with_capacity(1 << 16, output).lines(), waiting.clone());
        tokio::spawn(async move {
            while let Ok(Some(line)) = lines.next_line().await {
                let Answered { id } = serde_json::from_str(&line).expect("a JSON-RPC answer");
                let _ = callers.lock().remove(&id).expect("someone asked").send(line);
            }
            callers.lock().clear();
        });
        Self { child, input: input.into(), waiting, count: 0.into() }
    }

    async fn request(&self, method: &str, params: Value) -> String {
        let (id, (reply, answer)) = (self.count.fetch_add(1, Relaxed), oneshot::channel());
        self.waiting.lock().insert(id, reply);
        let mut message = json!({"jsonrpc": "2.0", "id": id, "method": method});
        message["params"] = params;
        self.input
            .lock()
            .await
            .write_all(format!("{message}\n").as_bytes())
            .await
            .expect("the peer reads");
        answer.await.expect("the peer answers")
    }
}
