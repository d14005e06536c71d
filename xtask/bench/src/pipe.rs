//! JSON-RPC over a child's standard input and output.

use std::{
    collections::HashMap,
    process::Stdio,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::{Child, ChildStdin, Command},
    sync::oneshot,
};

pub(crate) struct Pipe {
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
    pub(crate) fn open(command: &mut Command) -> Self {
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.kill_on_drop(true).spawn().expect("the program runs");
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

    /// To an MCP server, with the handshake done.
    pub(crate) async fn open_mcp(command: &mut Command) -> Self {
        let pipe = Self::open(command);
        let client = json!({"name": "bench", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": client});
        pipe.request("initialize", hello).await;
        pipe
    }

    pub(crate) fn pid(&self) -> u32 {
        self.child.id().expect("the program runs")
    }

    /// Lets the program clean up after itself, which dropping does not.
    pub(crate) async fn close(mut self) {
        drop(self.input);
        assert!(self.child.wait().await.expect("the program ends").success());
    }

    pub(crate) async fn request(&self, method: &str, params: Value) -> String {
        let (id, (reply, answer)) = (self.count.fetch_add(1, Relaxed), oneshot::channel());
        self.waiting.lock().insert(id, reply);
        let mut message = json!({"jsonrpc": "2.0", "id": id, "method": method});
        message["params"] = params;
        self.input
            .lock()
            .await
            .write_all(format!("{message}\n").as_bytes())
            .await
            .expect("the program reads");
        answer.await.expect("the program answers")
    }
}
