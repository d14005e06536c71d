//! A customer's server, in this process.

use std::{sync::Arc, time::Duration};

use axum::{
    Json,
    body::{Body, to_bytes},
    http::{HeaderMap, Request, StatusCode},
    response::{IntoResponse, Response},
};
use hyper::{body::Incoming, server::conn::http1, service::service_fn};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::net::TcpListener;

#[derive(Debug, Clone)]
pub struct Received {
    /// Such as `GET /notes/1?a=b`.
    pub line: String,
    pub headers: HeaderMap,
    pub body: String,
    pub json: Value,
}

impl Received {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().expect("a header is ASCII"))
    }
}

pub enum Answer {
    With(Response),
    After(Duration, Box<Answer>),
    /// Keeps the connection open and says nothing.
    Hang,
    /// Closes the connection.
    Close,
}

pub fn reply(status: u16, body: Value) -> Answer {
    Answer::With((StatusCode::from_u16(status).expect("a status"), Json(body)).into_response())
}

pub fn redirect(to: &str) -> Answer {
    Answer::With(axum::response::Redirect::temporary(to).into_response())
}

/// Records each request, and answers it as its script says.
pub struct Scripted {
    pub url: String,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Scripted {
    pub async fn start(script: impl Fn(&Received) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
        let url = format!("http://{}", listener.local_addr().expect("a bound port"));
        let (received, script) = (Arc::<Mutex<Vec<_>>>::default(), Arc::new(script));
        let log = received.clone();
        let service = service_fn(move |request: Request<Incoming>| {
            let (log, script) = (log.clone(), script.clone());
            async move {
                let (head, body) = request.into_parts();
                let bytes = to_bytes(Body::new(body), usize::MAX).await.expect("a whole request");
                let received = Received {
                    line: format!("{} {}", head.method, head.uri),
                    headers: head.headers,
                    body: String::from_utf8_lossy(&bytes).into(),
                    json: serde_json::from_slice(&bytes).unwrap_or_default(),
                };
                log.lock().push(received.clone());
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
                drop(stream.set_nodelay(true));
                tokio::spawn(
                    http1::Builder::new().serve_connection(TokioIo::new(stream), service.clone()),
                );
            }
        });
        Self { url, received }
    }

    pub async fn always(status: u16, body: Value) -> Self {
        Self::start(move |_| reply(status, body.clone())).await
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().clone()
    }

    pub fn last(&self) -> Received {
        self.received().pop().expect("a request has arrived")
    }
}
