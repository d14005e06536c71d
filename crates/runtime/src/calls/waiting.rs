//! Holding a call open while a person decides, for clients that cannot be told to repeat it.

use std::time::Duration;

use novo_primitives::ApprovalId;
use tokio::time::timeout;

use crate::{ApprovalStatus, CallStatus, Calls, GatewayError, RunAccess, ToolCall};

/// How soon a decision that was made on another node is noticed.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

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
        let deadline = tokio::time::Instant::now() + patience;
        loop {
            let answer = call(access.clone()).await?;
            let is_waiting = answer.status == CallStatus::AwaitingApproval;
            let Some(approval) = answer.approval_id.filter(|_| is_waiting) else {
                return Ok(answer);
            };
            on_waiting(&answer);
            let decided = tokio::time::timeout_at(deadline, self.decision(&access, approval));
            match self.gateway.0.closing.run_until_cancelled(decided).await {
                Some(Ok(decided)) => decided?,
                Some(Err(_)) | None => return Ok(answer),
            }
            let run = &access.state.run;
            access.state = self.gateway.run_state(run.organization, run.id).await?;
        }
    }

    /// Waits until an approval is no longer pending.
    async fn decision(self, access: &RunAccess, id: ApprovalId) -> Result<(), GatewayError> {
        let run = &access.state.run;
        let mut news = self.gateway.0.recorder.subscribe();
        loop {
            let approval = self.store().approval(run.organization, id).await?;
            if approval
                .is_none_or(|it| it.status_at(self.ambient().now()) != ApprovalStatus::Pending)
            {
                return Ok(());
            }
            let _ = timeout(POLL_INTERVAL, news.of(run.id)).await;
        }
    }
}
