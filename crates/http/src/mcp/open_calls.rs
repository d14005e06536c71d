//! The calls that clients are waiting for. Some clients give one up with a notification, and leave
//! its request open.

use std::{collections::HashMap, sync::Arc};

use novo_primitives::RunId;
use parking_lot::Mutex;
use rmcp::model::RequestId;
use serde::Deserialize;
use tokio::sync::watch;

type Key = (RunId, RequestId);

/// Two clients of one key may use the same id. Then a cancellation ends both waits, which loses
/// nothing: the other client is told to repeat its call, and gets the result that way.
#[derive(Default)]
pub(super) struct OpenCalls(Mutex<HashMap<Key, watch::Sender<()>>>);

pub(super) struct OpenCall {
    all: Arc<OpenCalls>,
    key: Key,
    cancellations: Option<watch::Receiver<()>>,
}

impl OpenCalls {
    pub(super) fn open(self: &Arc<Self>, run: RunId, id: RequestId) -> OpenCall {
        let key = (run, id);
        let cancellations = Some(self.0.lock().entry(key.clone()).or_default().subscribe());
        OpenCall { all: self.clone(), key, cancellations }
    }

    /// Does nothing unless `message` cancels an open call of `run`.
    pub(super) fn heed(&self, run: RunId, message: &[u8]) {
        #[derive(Deserialize)]
        struct Message {
            method: String,
            params: Params,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Params {
            request_id: RequestId,
        }
        if let Ok(Message { method, params }) = serde_json::from_slice(message)
            && method == "notifications/cancelled"
            && let Some(waiting) = self.0.lock().get(&(run, params.request_id))
        {
            waiting.send_replace(());
        }
    }
}

impl OpenCall {
    /// What `call` ends with, unless its client cancels it first.
    pub(super) async fn unless_cancelled<T>(mut self, call: impl Future<Output = T>) -> Option<T> {
        let cancellations = self.cancellations.as_mut()?;
        tokio::select! {
            biased;
            _ = cancellations.changed() => None,
            ended = call => Some(ended),
        }
    }
}

impl Drop for OpenCall {
    fn drop(&mut self) {
        let mut all = self.all.0.lock();
        self.cancellations = None;
        if all.get(&self.key).is_some_and(watch::Sender::is_closed) {
            all.remove(&self.key);
        }
    }
}
