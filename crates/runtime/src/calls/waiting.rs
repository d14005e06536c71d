//! Holding a call open while a person decides.

use std::time::Duration;

use novo_primitives::{ApprovalId, StoreError, ThreadId};
use tokio::{
    sync::broadcast,
    time::{Instant, timeout_at},
};

use crate::{CallStatus, Calls, GatewayError, RunAccess, ToolCall};

/// How soon an expiry, or a decision that was made on another node, is noticed.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
const DECISIONS_CAPACITY: usize = 256;

/// Tells this node's waiting calls which thread has just had an approval decided.
pub(crate) struct Decisions(broadcast::Sender<ThreadId>);

impl Decisions {
    pub(crate) fn new() -> Self {
        Self(broadcast::Sender::new(DECISIONS_CAPACITY))
    }

    pub(crate) fn announce(&self, thread: ThreadId) {
        // It fails only if nobody waits.
        let _ = self.0.send(thread);
    }
}

impl Calls<'_> {
    /// Makes a call with `call`, and repeats it each time that its approval is decided within
    /// `patience`. `on_waiting` gets each answer that awaits approval, which is also the result if
    /// nobody decides in time.
    pub async fn call_until_decided<F: Future<Output = Result<ToolCall, GatewayError>>>(
        self,
        mut access: RunAccess,
        patience: Duration,
        mut call: impl FnMut(RunAccess) -> F,
        mut on_waiting: impl FnMut(&ToolCall),
    ) -> Result<ToolCall, GatewayError> {
        let deadline = Instant::now() + patience;
        loop {
            let answer = call(access.clone()).await?;
            let is_waiting = answer.status == CallStatus::AwaitingApproval;
            let Some(approval) = answer.approval_id.filter(|_| is_waiting) else {
                return Ok(answer);
            };
            on_waiting(&answer);
            if !self.pending_after_decision(&access, &[approval], deadline).await?.is_empty() {
                return Ok(answer);
            }
            let run = &access.state.run;
            access.state = self.gateway.run_state(run.organization, run.id).await?;
        }
    }

    /// Waits until one of the thread's `approvals` is no longer pending, the deadline has passed
    /// or the node is closing. Gives those that are pending then.
    pub(super) async fn pending_after_decision(
        self,
        access: &RunAccess,
        approvals: &[ApprovalId],
        deadline: Instant,
    ) -> Result<Vec<ApprovalId>, StoreError> {
        let (run, closing) = (&access.state.run, &self.gateway.0.closing);
        // Before the first look, so that no decision falls between the two.
        let mut decisions = self.gateway.0.decisions.0.subscribe();
        loop {
            let now = self.ambient().now();
            let pending = self.store().pending_approvals(run.organization, approvals, now).await?;
            let is_over = Instant::now() >= deadline || closing.is_cancelled();
            if is_over || pending.len() < approvals.len() {
                return Ok(pending);
            }
            // Having fallen behind counts as a decision.
            let decided =
                async { while decisions.recv().await.is_ok_and(|its| its != run.thread_id) {} };
            let next_look = deadline.min(Instant::now() + POLL_INTERVAL);
            closing.run_until_cancelled(timeout_at(next_look, decided)).await;
        }
    }
}
