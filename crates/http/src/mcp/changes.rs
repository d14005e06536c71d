//! Tells a client that its tools have changed: on the `GET` stream of the handshake revisions, and
//! on the stateless revision's `subscriptions/listen`.

use axum::{
    http::{
        HeaderMap, StatusCode,
        header::{ACCEPT, ALLOW},
    },
    response::{
        IntoResponse, Response,
        sse::{Event, KeepAlive, Sse},
    },
};
use futures_util::stream;
use novo_runtime::{Gateway, RunAccess, ToolWatch};
use serde_json::json;

use crate::extract;

/// A watch that lasts only as long as the credential that opened it.
pub(super) struct Changes {
    gateway: Gateway,
    headers: HeaderMap,
    watch: ToolWatch,
}

impl Changes {
    pub(super) fn open(gateway: &Gateway, access: RunAccess, headers: HeaderMap) -> Option<Self> {
        let watch = gateway.model_client(access).watch_tools()?;
        Some(Self { gateway: gateway.clone(), headers, watch })
    }

    /// Whether the tools have changed since the last look. None ends the stream.
    async fn look(&mut self) -> Option<bool> {
        let has_changed = self.watch.look().await?;
        extract::authenticate(&self.gateway, &self.headers).await.ok()?;
        Some(has_changed)
    }

    pub(super) async fn next_change(&mut self) -> Option<()> {
        while !self.look().await? {}
        Some(())
    }
}

pub(super) fn is_wanted(headers: &HeaderMap) -> bool {
    super::call::names(headers, &ACCEPT, "text/event-stream")
}

/// Answers a `GET`. Clients take a 405 to mean that there is no stream.
pub(super) fn event_stream(changes: Option<Changes>) -> Response {
    let Some(changes) = changes else {
        return (StatusCode::METHOD_NOT_ALLOWED, [(ALLOW, "POST")]).into_response();
    };
    let events = stream::unfold((changes, true), |(mut changes, is_first)| async move {
        let event = if is_first {
            // From this comment on, no change is missed.
            changes.look().await?;
            Ok(Event::default().comment(""))
        } else {
            changes.next_change().await?;
            let notice = json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"});
            Event::default().json_data(notice)
        };
        Some((event, (changes, false)))
    });
    let events = Sse::new(events).keep_alive(KeepAlive::default());
    ([("x-accel-buffering", "no")], events).into_response()
}
