//! Stores records in batches. A read waits for no commit, and a write's outcome shares one with its
//! events and its audit entry.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Arc,
    time::Duration,
};

use novo_journal::{Outcome, Settlement, Verdict};
use novo_primitives::RunId;
use novo_tools::Media;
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
    progress: watch::Sender<Progress>,
    news: broadcast::Sender<Arc<HashSet<RunId>>>,
}

#[derive(Default)]
struct Progress {
    /// How many records the store has taken since the start.
    stored: u64,
    /// Whether it refused the latest batch.
    is_failing: bool,
}

#[derive(Default)]
struct Waiting {
    batch: Batch,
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
            progress: watch::Sender::default(),
            news: broadcast::Sender::new(NEWS_CAPACITY),
        });
        Self {
            _writer: AbortOnDropHandle::new(tokio::spawn(write_batches(queue.clone(), store))),
            queue,
        }
    }

    pub(crate) fn event(&self, event: NewEvent) {
        self.add(event.fields.get().len(), |batch| batch.events.push(event));
    }

    pub(crate) fn audit(&self, entry: AuditEntry) {
        self.add(AUDIT_ENTRY_BYTES, |batch| batch.audit.push(entry));
    }

    pub(crate) fn receipt(&self, receipt: Receipt) {
        self.add(size_of::<Receipt>(), |batch| batch.receipts.push(receipt));
    }

    /// Add it before the event that tells of it.
    pub(crate) fn settlement(&self, settlement: Settlement) {
        let reply_bytes = match &settlement.outcome {
            Outcome::Completed(reply) => {
                reply.output.get().len() + reply.text.len() + Media::bytes_of(&reply.media)
            }
            Outcome::Failed(_) | Outcome::Unknown { .. } => 0,
        };
        self.add(size_of::<Settlement>() + reply_bytes, |batch| batch.settlements.push(settlement));
    }

    fn add(&self, bytes: usize, push: impl FnOnce(&mut Batch)) {
        let mut waiting = self.queue.waiting.lock();
        if waiting.bytes == 0 {
            self.queue.arrived.notify_one();
        }
        push(&mut waiting.batch);
        waiting.count += 1;
        waiting.bytes += bytes;
        if waiting.bytes >= FULL_BATCH_BYTES || waiting.batch.events.len() >= FULL_BATCH_EVENTS {
            self.queue.hurry.notify_one();
        }
    }

    /// Waits until everything recorded so far is stored, or the store has failed. In that case
    /// the records are kept and tried again, and the result is false.
    pub(crate) async fn flush(&self) -> bool {
        self.flush_within(Duration::ZERO).await
    }

    /// Like [`flush`](Self::flush), but a store that fails has this long to recover.
    pub(crate) async fn flush_within(&self, patience: Duration) -> bool {
        let count = self.queue.waiting.lock().count;
        let mut progress = self.queue.progress.subscribe();
        if progress.borrow().stored < count {
            self.queue.hurry.notify_one();
        }
        let has_ended = |now: &Progress| now.stored >= count || now.is_failing;
        let is_stored = progress.wait_for(has_ended).await.is_ok_and(|now| now.stored >= count);
        if is_stored || patience.is_zero() {
            return is_stored;
        }
        let recovery = async { progress.wait_for(|now| now.stored >= count).await.is_ok() };
        tokio::time::timeout(patience, recovery).await.unwrap_or(false)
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
        let Waiting { batch, count, .. } = {
            let mut waiting = queue.waiting.lock();
            let next = Waiting { count: waiting.count, ..Waiting::default() };
            std::mem::replace(&mut *waiting, next)
        };
        let runs: HashSet<_> = batch.events.iter().map(|event| event.run).collect();
        let batch = Arc::new(Batch { usage: count_usage(&batch.audit), ..batch });
        while let Err(error) = store.append(batch.clone()).await {
            tracing::error!(%error, "events and audit entries are waiting for the database");
            queue.progress.send_modify(|progress| progress.is_failing = true);
            tokio::time::sleep(RETRY_DELAY).await;
        }
        queue.progress.send_replace(Progress { stored: count, is_failing: false });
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
