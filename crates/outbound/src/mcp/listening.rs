//! The stream on which a server says that its tools have changed.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, HeaderValue, Method};
use serde_json::json;
use tokio::{
    sync::{Semaphore, oneshot},
    task::AbortHandle,
    time::{Instant, sleep_until, timeout},
};

use super::{
    body::Body,
    events::{Events, is_stream},
    exchange::Request,
    handshake::Negotiated,
    message::messages,
    wire::Wire,
};

/// Each takes a connection. A session without one learns of changes when it lists the tools again.
const MAX_LISTENERS: usize = 512;
/// Some proxies hold a stream's headers back until its first event.
const OPENING_TIME: Duration = Duration::from_millis(250);
/// A stream that ends sooner still counts as open for this long, which spaces out the next ones.
const MIN_LIFE: Duration = Duration::from_secs(5);

static ROOM: Semaphore = Semaphore::const_new(MAX_LISTENERS);

/// Dropping it closes the stream.
pub(super) struct Listener {
    task: AbortHandle,
    session: Option<HeaderValue>,
}

impl Listener {
    pub(super) async fn open(
        wire: &Arc<Wire>,
        negotiated: Negotiated,
        credential: &HeaderMap,
    ) -> Option<Self> {
        let room = ROOM.try_acquire().ok().filter(|_| negotiated.announces_changes)?;
        let (wire, credential, session) =
            (wire.clone(), credential.clone(), negotiated.session.clone());
        let (opened, opening) = oneshot::channel();
        let task = tokio::spawn(async move {
            listen(&wire, &negotiated, &credential, opened).await;
            drop(room);
        });
        let listener = Self { task: task.abort_handle(), session };
        let _ = timeout(OPENING_TIME, opening).await;
        Some(listener)
    }

    pub(super) fn serves(&self, negotiated: &Negotiated) -> bool {
        !self.task.is_finished() && self.session == negotiated.session
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// It never opens the stream again by itself, since its credential may have been withdrawn. Its
/// end counts as a change, and so the next use of the session lists the tools and listens anew.
async fn listen(
    wire: &Arc<Wire>,
    negotiated: &Negotiated,
    credential: &HeaderMap,
    opened: oneshot::Sender<()>,
) {
    let (started, headers) = (Instant::now(), negotiated.headers(credential));
    let response = if negotiated.is_stateless() {
        let params = json!({"notifications": {"toolsListChanged": true}});
        let request = Request::new("subscriptions/listen", &params, credential);
        let (headers, message) = request.message(negotiated, wire.next_id());
        wire.send(Method::POST, headers, Some(&message)).await
    } else {
        wire.send(Method::GET, headers.clone(), None).await
    };
    let Ok((head, incoming)) = response.map(http::Response::into_parts) else { return };
    if !head.status.is_success() || !is_stream(&head.headers) {
        return;
    }
    drop(opened);
    let mut events = Events::new(Body::new(&head.headers, incoming));
    while let Ok(Some(event)) = events.next_event().await {
        for message in messages(&event.data, false) {
            if message["error"].is_object() {
                return;
            }
            wire.heed(&message, &headers);
        }
    }
    sleep_until(started + MIN_LIFE).await;
    wire.note_change();
}
