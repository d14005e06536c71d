//! HTTP requests to one MCP endpoint.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Response, header};
use hyper::body::Incoming;
use novo_adapters::{Failure, ServerFailure, Sign};
use novo_primitives::exact_json;
use serde_json::Value;
use tokio::{runtime::Handle, time::timeout};
use url::Url;

use super::cookies::Cookies;
use crate::{
    GuardedClient,
    client::{MAX_REDIRECTS, redirect_target},
};

/// For a request whose answer nobody waits for.
const BACKGROUND_TIME: Duration = Duration::from_secs(5);

pub(super) struct Wire {
    client: GuardedClient,
    url: Url,
    cookies: Cookies,
    last_id: AtomicU64,
    changes: AtomicU64,
}

impl Wire {
    pub(super) fn new(client: GuardedClient, url: Url) -> Self {
        Self { client, url, cookies: Cookies::default(), last_id: 0.into(), changes: 0.into() }
    }

    pub(super) fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    pub(super) fn note_change(&self) {
        self.changes.fetch_add(1, Ordering::SeqCst);
    }

    pub(super) fn changes(&self) -> u64 {
        self.changes.load(Ordering::SeqCst)
    }

    /// Follows a 307 or 308 within the origin, by which a server says that it has not acted.
    pub(super) async fn send(
        &self,
        method: Method,
        mut headers: HeaderMap,
        message: Option<&Value>,
    ) -> Result<Response<Incoming>, ServerFailure> {
        let accepted = match method {
            Method::GET => "text/event-stream",
            _ => "application/json, text/event-stream",
        };
        headers.insert(header::ACCEPT, HeaderValue::from_static(accepted));
        // A proxy that compresses a stream holds its progress back.
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        if message.is_some() {
            headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        let body = Bytes::from(message.map(exact_json).unwrap_or_default());
        let mut url = self.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let headers = self.cookies.added_to(headers.clone());
            let response = self.client.exchange(method.clone(), &url, headers, body.clone()).await;
            let response = response.map_err(|failure| match failure {
                Failure::NotDone(_) => ServerFailure { failure, sign: Sign::Unreachable },
                Failure::Uncertain(_) => failure.into(),
            })?;
            self.cookies.keep(response.headers());
            let keeps_request = matches!(response.status().as_u16(), 307 | 308);
            match redirect_target(&response, &url) {
                Some(next) if keeps_request && next.origin() == url.origin() => url = next,
                _ => return Ok(response),
            }
        }
        Err(Failure::NotDone(format!("it redirected more than {MAX_REDIRECTS} times")).into())
    }

    pub(super) fn send_in_background(
        self: &Arc<Self>,
        method: Method,
        headers: HeaderMap,
        message: Option<Value>,
    ) {
        let (Ok(runtime), wire) = (Handle::try_current(), self.clone()) else { return };
        runtime.spawn(timeout(BACKGROUND_TIME, async move {
            wire.send(method, headers, message.as_ref()).await.is_ok()
        }));
    }
}
