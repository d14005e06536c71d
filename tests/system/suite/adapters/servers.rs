//! Customers' servers: scripted ones in this process, and Node programs.

use std::{
    ffi::OsStr,
    process::Stdio,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    Json,
    body::{Body, to_bytes},
    http::{HeaderMap, Request, StatusCode},
    response::{IntoResponse, Response},
};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use system_tests::{PATIENCE, package_path};
use tokio::{
    io::{AsyncBufReadExt, BufReader, Lines},
    net::TcpListener,
    process::{Child, ChildStdout, Command},
};

use super::SIGNING_SECRET;

/// Nothing listens on it.
pub(super) const DEAD_URL: &str = "http://127.0.0.1:1";

#[derive(Debug, Clone)]
pub(super) struct Received {
    /// Such as `GET /notes/1?a=b`.
    pub(super) line: String,
    pub(super) headers: HeaderMap,
    pub(super) body: String,
    pub(super) json: Value,
}

impl Received {
    pub(super) fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

pub(super) enum Answer {
    With(Response),
    After(Duration, Box<Answer>),
    /// Keeps the connection open and says nothing.
    Hang,
    /// Closes the connection.
    Close,
}

pub(super) fn reply(status: u16, body: Value) -> Answer {
    Answer::With((StatusCode::from_u16(status).unwrap(), Json(body)).into_response())
}

pub(super) fn redirect(to: &str) -> Answer {
    Answer::With(axum::response::Redirect::temporary(to).into_response())
}

/// Records each request, and answers it as its script says.
pub(super) struct Scripted {
    pub(super) url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Scripted {
    pub(super) async fn start(
        script: impl Fn(&Received) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (received, script) = (Arc::<Mutex<Vec<_>>>::default(), Arc::new(script));
        let log = received.clone();
        let service = service_fn(move |request: Request<Incoming>| {
            let (log, script) = (log.clone(), script.clone());
            async move {
                let (head, body) = request.into_parts();
                let bytes = to_bytes(Body::new(body), usize::MAX).await.unwrap();
                let received = Received {
                    line: format!("{} {}", head.method, head.uri),
                    headers: head.headers,
                    body: String::from_utf8_lossy(&bytes).into(),
                    json: serde_json::from_slice(&bytes).unwrap_or_default(),
                };
                log.lock().unwrap().push(received.clone());
                let mut answer = script(&received);
                loop {
                    match answer {
                        Answer::With(response) => return Ok(response),
                        Answer::After(delay, later) => {
                            tokio::time::sleep(delay).await;
                            answer = *later;
                        }
                        Answer::Hang => std::future::pending().await,
                        Answer::Close => return Err("closed on purpose"),
                    }
                }
            }
        });
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(
                    http1::Builder::new().serve_connection(TokioIo::new(stream), service.clone()),
                );
            }
        });
        Self { url, received }
    }

    pub(super) async fn always(status: u16, body: Value) -> Self {
        Self::start(move |_| reply(status, body.clone())).await
    }

    pub(super) fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }

    pub(super) fn last(&self) -> Received {
        self.received().pop().expect("a request has arrived")
    }
}

/// A Node program whose first line of output is its URL. Dropping it ends the process.
pub(super) struct Program {
    pub(super) url: String,
    output: Lines<BufReader<ChildStdout>>,
    _child: Child,
}

impl Program {
    /// `script` is a path from the system tests' package.
    pub(super) async fn start(script: &str, arguments: &[&OsStr]) -> Self {
        let mut node = node(script);
        let mut child = node.args(arguments).stdout(Stdio::piped()).spawn().expect("Node runs");
        let output = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut program = Self { url: String::new(), output, _child: child };
        program.url = program.next_line().await;
        program
    }

    pub(super) async fn example(name: &str, arguments: &[&OsStr]) -> Self {
        Self::start(&format!("../../examples/adapters/{name}.mjs"), arguments).await
    }

    pub(super) async fn next_line(&mut self) -> String {
        let line = tokio::time::timeout(PATIENCE, self.output.next_line()).await;
        line.unwrap().unwrap().expect("the program prints a line")
    }
}

pub(super) fn node(script: &str) -> Command {
    let mut command = Command::new("node");
    command.arg(package_path(script)).env_clear().kill_on_drop(true);
    command
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("NOVO_SIGNING_SECRET", SIGNING_SECRET);
    command
}
