//! Writes events and audit entries in batches, so that a read waits for no commit.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
    time::Duration,
};

use novo_journal::Verdict;
use novo_primitives::RunId;
use novo_workspace_tools::WorkspaceTools;
use parking_lot::Mutex;
use tokio::sync::{Notify, broadcast, watch};
use tokio_util::task::AbortOnDropHandle;

use crate::{AuditEntry, AuditKind, Batch, CallStatus, NewEvent, Receipt, RecordStore, Usage};

/// How long a record waits for company. A crash loses at most this much, and of reads only.
const BATCH_DELAY: Duration = Duration::from_millis(100);
const RETRY_DELAY: Duration = Duration::from_millis(500);
/// A batch of this size is written without waiting, which keeps memory flat under load.
const FULL_BATCH_BYTES: usize = 1024 * 1024;
/// So is one of this many events. Each run touches its own pages, and a larger batch of many runs
/// would overflow SQLite's cache and keep a core from calls for long.
const FULL_BATCH_EVENTS: usize = 512;
/// Past this, calls wait for the store.
const MAX_BACKLOG_BYTES: usize = 16 * FULL_BATCH_BYTES;
const AUDIT_ENTRY_BYTES: usize = 512;
const NEWS_CAPACITY: usize = 64;

pub(crate) struct Recorder {
    queue: Arc<Queue>,
    _writer: AbortOnDropHandle<()>,
}

struct Queue {
    waiting: Mutex<Waiting>,
    arrived: Notify,
    hurry: Notify,
    /// How many records the store has been offered, and whether it took the latest batch.
    offered: watch::Sender<(u64, bool)>,
    news: broadcast::Sender<Arc<HashSet<RunId>>>,
}

#[derive(Default)]
struct Waiting {
    events: Vec<NewEvent>,
    audit: Vec<AuditEntry>,
    receipts: Vec<Receipt>,
    bytes: usize,
    /// Since the start.
    count: u64,
}

/// Tells a stream when its run has new events on this node.
pub(crate) struct News(broadcast::Receiver<Arc<HashSet<RunId>>>);

impl News {
    pub(crate) async fn of(&mut self, run: RunId) {
        // Having fallen behind counts as news.
        while self.0.recv().await.is_ok_and(|runs| !runs.contains(&run)) {}
    }
}

impl Recorder {
    pub(crate) fn start(store: Arc<dyn RecordStore>) -> Self {
        let queue = Arc::new(Queue {
            waiting: Mutex::default(),
            arrived: Notify::new(),
            hurry: Notify::new(),
            offered: watch::Sender::new((0, true)),
            news: broadcast::Sender::new(NEWS_CAPACITY),
        });
        Self {
            _writer: AbortOnDropHandle::new(tokio::spawn(write_batches(queue.clone(), store))),
            queue,
        }
    }

    pub(crate) fn event(&self, event: NewEvent) {
        self.add(event.fields.get().len(), |waiting| waiting.events.push(event));
    }

    pub(crate) fn audit(&self, entry: AuditEntry) {
        self.add(AUDIT_ENTRY_BYTES, |waiting| waiting.audit.push(entry));
    }

    pub(crate) fn receipt(&self, receipt: Receipt) {
        self.add(size_of::<Receipt>(), |waiting| waiting.receipts.push(receipt));
    }

    fn add(&self, bytes: usize, push: impl FnOnce(&mut Waiting)) {
        let mut waiting = self.queue.waiting.lock();
        if waiting.bytes == 0 {
            self.queue.arrived.notify_one();
        }
        push(&mut waiting);
        waiting.count += 1;
        waiting.bytes += bytes;
        if waiting.bytes >= FULL_BATCH_BYTES || waiting.events.len() >= FULL_BATCH_EVENTS {
            self.queue.hurry.notify_one();
        }
    }

    /// Waits until everything recorded so far is stored, or the store has failed. In that case
    /// the records are kept and tried again, and the result is false.
    pub(crate) async fn flush(&self) -> bool {
        let count = self.queue.waiting.lock().count;
        let mut offered = self.queue.offered.subscribe();
        if offered.borrow().0 < count {
            self.queue.hurry.notify_one();
        }
        offered
            .wait_for(|&(offered, was_stored)| offered >= count || !was_stored)
            .await
            .is_ok_and(|state| state.1)
    }

    /// Whether there is room for another call's records, after waiting for it if need be. A call
    /// that could not be put on record is not made.
    pub(crate) async fn make_room(&self) -> bool {
        let has_room = self.queue.waiting.lock().bytes < MAX_BACKLOG_BYTES;
        has_room || self.flush().await
    }

    pub(crate) fn subscribe(&self) -> News {
        News(self.queue.news.subscribe())
    }

    pub(crate) fn wake_streams_of(&self, run: RunId) {
        let _ = self.queue.news.send(HashSet::from([run]).into());
    }
}

async fn write_batches(queue: Arc<Queue>, store: Arc<dyn RecordStore>) {
    loop {
        queue.arrived.notified().await;
        let _ = tokio::time::timeout(BATCH_DELAY, queue.hurry.notified()).await;
        let Waiting { events, audit, receipts, count, .. } = {
            let mut waiting = queue.waiting.lock();
            let next = Waiting { count: waiting.count, ..Waiting::default() };
            std::mem::replace(&mut *waiting, next)
        };
        let runs: HashSet<_> = events.iter().map(|event| event.run).collect();
        let batch = Arc::new(Batch { usage: count_usage(&audit), events, audit, receipts });
        while let Err(error) = store.append(batch.clone()).await {
            tracing::error!(%error, "events and audit entries are waiting for the database");
            queue.offered.send_replace((count, false));
            tokio::time::sleep(RETRY_DELAY).await;
        }
        queue.offered.send_replace((count, true));
        let _ = queue.news.send(runs.into());
    }
}

/// Sorted, so that nodes lock the rows in one order.
fn count_usage(audit: &[AuditEntry]) -> Vec<Usage> {
    const SECONDS_A_DAY: i64 = 86_400;
    let mut counts = BTreeMap::new();
    for entry in audit {
        let (is_call, is_write) = (entry.kind == AuditKind::ToolCall, records_a_write(entry));
        let Some(agent_id) = entry.agent_id.filter(|_| is_call || is_write) else { continue };
        let key = (
            entry.organization_id,
            entry.created_at.unix_seconds() / SECONDS_A_DAY,
            agent_id,
            &entry.name,
        );
        let usage = counts.entry(key).or_insert_with(|| Usage {
            organization: entry.organization_id,
            day: entry.created_at.day(),
            agent_id,
            tool: entry.name.clone(),
            calls: 0,
            writes: 0,
            failures: 0,
        });
        usage.calls += i64::from(is_call);
        usage.writes += i64::from(is_write);
        usage.failures += i64::from(entry.status.as_deref() == Some(CallStatus::Failed.into()));
    }
    counts.into_values().collect()
}

/// Each write that took effect has one such entry: its call's, or the review that found it.
fn records_a_write(entry: &AuditEntry) -> bool {
    let success: &str = match entry.kind {
        AuditKind::ToolCall => CallStatus::Completed.into(),
        AuditKind::Review => Verdict::Happened.into(),
        _ => return false,
    };
    entry.action_id.is_some()
        && entry.replayed.is_none()
        && entry.status.as_deref() == Some(success)
        && !WorkspaceTools::includes(&entry.name)
}
