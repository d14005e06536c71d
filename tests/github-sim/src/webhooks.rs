//! Signed webhooks, sent one at a time in the background.

use bytes::Bytes;
use http_body_util::Full;
use hyper::Request;
use hyper_util::rt::TokioIo;
use ring::hmac;
use serde_json::Value;
use std::time::Duration;
use tokio::{
    net::TcpStream,
    sync::{mpsc, oneshot},
};
use url::{Host, Position, Url};

use crate::crypto::random_text;

/// GitHub gives a receiver this long and does not try again.
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(10);

/// One webhook that was sent.
#[derive(Clone, Debug)]
pub struct Delivery {
    /// The value of `X-GitHub-Delivery`.
    pub id: String,
    /// The value of `X-GitHub-Event`.
    pub event: String,
    pub payload: Value,
    /// The receiver's status; `None` if it gave none in time.
    pub status: Option<u16>,
}

impl Delivery {
    pub(crate) fn new(event: &str, payload: Value) -> Self {
        Self { id: random_text(32), event: event.into(), payload, status: None }
    }
}

pub(crate) enum Errand {
    Send { url: Url, secret: String, delivery: Box<Delivery> },
    Report(oneshot::Sender<Vec<Delivery>>),
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    url.scheme() == "http"
        && match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            Some(Host::Domain(name)) => name == "localhost",
            None => false,
        }
}

pub(crate) async fn deliver(mut errands: mpsc::UnboundedReceiver<Errand>) {
    let mut sent = Vec::new();
    while let Some(errand) = errands.recv().await {
        match errand {
            Errand::Send { url, secret, mut delivery } => {
                let posted = tokio::time::timeout(DELIVERY_TIMEOUT, post(&url, &secret, &delivery));
                delivery.status = posted.await.ok().flatten();
                sent.push(*delivery);
            }
            Errand::Report(report) => drop(report.send(sent.clone())),
        }
    }
}

async fn post(url: &Url, secret: &str, delivery: &Delivery) -> Option<u16> {
    let body = delivery.payload.to_string();
    let signature =
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), body.as_bytes());
    let request = Request::post(&url[Position::BeforePath..Position::AfterQuery])
        .header("host", url.authority())
        .header("user-agent", "GitHub-Hookshot/sim")
        .header("content-type", "application/json")
        .header("x-github-event", &delivery.event)
        .header("x-github-delivery", &delivery.id)
        .header("x-hub-signature-256", format!("sha256={}", hex::encode(signature)))
        .body(Full::new(Bytes::from(body)))
        .ok()?;
    let stream = TcpStream::connect(&*url.socket_addrs(|| None).ok()?).await.ok()?;
    let (mut sender, connection) =
        hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.ok()?;
    tokio::spawn(connection);
    Some(sender.send_request(request).await.ok()?.status().as_u16())
}
