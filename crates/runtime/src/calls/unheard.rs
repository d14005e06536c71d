//! Keeps the result of a call whose client stopped waiting, for the calls that the journal does not
//! replay: reads and shell commands. The thread's next equal call gets it, and runs nothing.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use moka::{policy::EvictionPolicy, sync::Cache};
use novo_journal::CallId;
use novo_primitives::{Ambient, ThreadId, Timestamp};
use novo_signing::Digest;
use novo_tools::{Call, Media, Repeat};
use serde_json::{Map, Value};
use tokio::{runtime::Handle, sync::watch, task::JoinHandle};

use super::{Answered, CallStatus, Calling, ToolCall, answer::Answer};
use crate::GatewayError;

/// Counted from the hang-up, and again from the call's end. No command runs this long.
const LIFE: Duration = Duration::from_hours(1);
const MAX_BYTES: u64 = 64 << 20;
/// What an entry counts for beside its text and media.
const ENTRY_BYTES: usize = 1024;

type Ended = Result<Answered, GatewayError>;

/// Equal calls of one thread have the same key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CallKey(ThreadId, Digest);

impl CallKey {
    pub(super) fn new(
        thread: ThreadId,
        id: Option<&CallId>,
        name: &str,
        input: &Map<String, Value>,
    ) -> Self {
        let call = (id, name, input.iter().collect::<BTreeMap<_, _>>());
        Self(thread, Digest::of(serde_json::to_vec(&call).expect("a JSON value is JSON")))
    }
}

#[derive(Clone)]
struct Entry {
    /// Empty while the call runs. It closes empty if the call ends with nothing to keep.
    result: watch::Receiver<Option<Arc<(ToolCall, Timestamp)>>>,
    bytes: usize,
}

pub(crate) struct UnheardCalls {
    entries: Cache<CallKey, Entry>,
    ambient: Ambient,
}

impl UnheardCalls {
    pub(crate) fn new(ambient: Ambient) -> Self {
        let entries = Cache::builder()
            .time_to_live(LIFE)
            .max_capacity(MAX_BYTES)
            .weigher(|_: &CallKey, entry: &Entry| {
                (ENTRY_BYTES + entry.bytes).try_into().unwrap_or(u32::MAX)
            })
            .eviction_policy(EvictionPolicy::lru())
            .build();
        Self { entries, ambient }
    }

    /// Waits for a call's task. If this future is dropped first, the result is kept under `key`.
    pub(super) async fn hand_over(&self, key: Option<CallKey>, task: JoinHandle<Ended>) -> Ended {
        let mut waiting = Waiting { unheard: self, key, task: Some(task) };
        let ended = waiting.task.as_mut().expect("only the drop takes the task").await;
        waiting.key = None;
        let answered = ended.map_err(|_| GatewayError::Interrupted)??;
        if let Some(key) = key.filter(|_| answered.call.replayed) {
            self.entries.invalidate(&key);
        }
        Ok(answered)
    }

    pub(crate) fn forget(&self, thread: ThreadId) {
        for (key, _) in self.entries.iter().filter(|(key, _)| key.0 == thread) {
            self.entries.invalidate(&*key);
        }
    }

    fn keep(&self, key: CallKey, task: JoinHandle<Ended>) {
        let Ok(runtime) = Handle::try_current() else { return };
        let (sender, result) = watch::channel(None);
        // A repeat that is given up in its turn leaves the first call's entry as it is.
        if !self.entries.entry(key).or_insert(Entry { result, bytes: 0 }).is_fresh() {
            return;
        }
        let (entries, ambient) = (self.entries.clone(), self.ambient.clone());
        runtime.spawn(async move {
            match task.await {
                Ok(Ok(Answered { call, .. })) if has_run(&call) => {
                    if entries.contains_key(&key) {
                        let (result, bytes) =
                            (sender.subscribe(), call.text.len() + Media::bytes_of(&call.media));
                        entries.insert(key, Entry { result, bytes });
                    }
                    let call = ToolCall { output: None, ..call };
                    sender.send_replace(Some(Arc::new((call, ambient.now()))));
                }
                _ => entries.invalidate(&key),
            }
        });
    }
}

fn has_run(call: &ToolCall) -> bool {
    !matches!(call.status, CallStatus::AwaitingApproval | CallStatus::Denied)
}

struct Waiting<'a> {
    unheard: &'a UnheardCalls,
    key: Option<CallKey>,
    task: Option<JoinHandle<Ended>>,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if let Some((key, task)) = self.key.zip(self.task.take()) {
            self.unheard.keep(key, task);
        }
    }
}

impl Calling {
    /// The result of an equal call that its client never got, once that call has ended.
    pub(super) fn unheard_answer(
        &self,
        call: &Call,
    ) -> impl Future<Output = Option<Answer>> + Send + use<> {
        let is_left_to_the_journal = matches!(call, Call::Write(write)
            if self.given_id.is_some() || matches!(write.repeat, Repeat::Duplicates | Repeat::SetsState));
        let unheard = &self.gateway.0.unheard;
        let key = self.kept_as.filter(|_| !is_left_to_the_journal);
        let found = key.and_then(|key| Some((unheard.entries.get(&key)?, unheard.ambient.clone())));
        async move {
            let (mut entry, ambient) = found?;
            let result = entry.result.wait_for(Option::is_some).await.ok()?.clone()?;
            let (call, ended_at) = &*result;
            Some(Answer::unheard(call, ambient.now().since(*ended_at)))
        }
    }
}
