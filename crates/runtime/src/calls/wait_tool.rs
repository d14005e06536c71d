//! `wait_for_approval`. It is no family's tool, since all that it does is make the thread's other
//! calls again. Each of those takes the whole call path, and has its own events and audit entry.

mod report;

use std::{
    collections::VecDeque,
    sync::{Arc, LazyLock},
    time::Duration,
};

use novo_journal::WriteKey;
use novo_primitives::ApprovalId;
use novo_tools::{Effect, ErrorCode, InputSchema, ToolError, ToolSpec};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, value::to_raw_value};
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use self::report::Report;
use super::{Answered, Calling, Stop, answer::Answer, approvals::record::LIFE};
use crate::{Approval, ApprovalStatus, CallStatus, GatewayError, SentCall};

pub(super) const NAME: &str = "wait_for_approval";
const DESCRIPTION: &str = "Wait for a person to decide your calls that await approval. Sends each \
    approved one, and gives its result or the denial.";

/// Clients give up on a call after a minute, or after five if they hear progress.
const MAX_SILENT_WAIT: Duration = Duration::from_secs(50);
const MAX_WAIT: Duration = Duration::from_secs(260);
/// How far past the longest wait an approved call is still waited for.
const GRACE: Duration = Duration::from_secs(5);
/// How long one decision waits for the next. People decide in bursts, and not always in order.
const NEXT_DECISION_WAIT: Duration = Duration::from_secs(2);
const MAX_APPROVALS: usize = 100;

const RUN_AGAIN: &str = "approved. Run the same command or call again, and it goes through";
const EXPIRED: &str = "the approval ran out or was replaced, and sent nothing. Repeat the call if \
    it is still wanted";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Input {
    /// Default: all
    approval_ids: Option<Vec<ApprovalId>>,
    timeout_seconds: Option<u64>,
}

static SCHEMA: LazyLock<InputSchema> = LazyLock::new(InputSchema::of::<Input>);

/// It has a write's effect, but no outcome of its own to retry.
pub(super) fn spec() -> Arc<ToolSpec> {
    ToolSpec { effect: Effect::Write, ..ToolSpec::read(NAME, DESCRIPTION, &SCHEMA) }.into()
}

impl Calling {
    /// The wait ends when this future is dropped, so that nothing is sent for an agent that has gone.
    pub(super) async fn wait_for_approval(
        mut self,
        input: Map<String, Value>,
    ) -> Result<Answered, GatewayError> {
        let (gateway, caller_left) = (self.gateway.clone(), CancellationToken::new());
        let _present = caller_left.clone().drop_guard();
        let wait = async move {
            let mut trace = self.begin().await?;
            self.announce(&mut trace);
            let left =
                || ToolError::new(ErrorCode::ToolFailed, "the caller stopped waiting").into();
            let report = caller_left.run_until_cancelled(self.wait(input)).await;
            let (ending, received) = match report.unwrap_or_else(|| Err(left())) {
                Ok(report) => {
                    let (reply, received) = report.finish();
                    (Ok(Answer::completed(reply)), received)
                }
                Err(stop) => (Err(stop), Vec::new()),
            };
            Ok(Answered { received, ..self.conclude(trace, ending).await? })
        };
        gateway.calls().in_own_task(wait).await
    }

    /// None for an edge's call, which needs more than its input, such as a push's pack.
    pub(super) fn as_sent(&self) -> Option<SentCall> {
        self.edge_provider.is_none().then(|| SentCall {
            has_id: self.given_id.is_some(),
            input: serde_json::from_str(self.input.get())
                .expect("the input was written from an object"),
        })
    }

    pub(super) fn longest_wait(&self) -> Duration {
        if self.access.hears_progress { MAX_WAIT } else { MAX_SILENT_WAIT }
    }

    /// A wait counts as one of the run's streams, until this is dropped.
    pub(super) fn slot_to_wait(&self) -> Result<impl Send + use<>, ToolError> {
        let run = &self.access.state.run;
        let slot = self.gateway.0.streams.open_for_run(run.organization, run.id);
        slot.map_err(|refusal| ToolError::new(ErrorCode::LimitReached, refusal))
    }

    async fn wait(&mut self, input: Map<String, Value>) -> Result<Report, Stop> {
        self.admit().await?;
        self.toolset.check_enabled()?;
        let Input { approval_ids, timeout_seconds } = SCHEMA.read(input)?;
        let longest = self.longest_wait();
        let patience = timeout_seconds.map_or(longest, Duration::from_secs).min(longest);
        let (deadline, limit) = (Instant::now() + patience, Instant::now() + longest + GRACE);

        let (gateway, _slot) = (self.gateway.clone(), self.slot_to_wait()?);
        let mut report = Report::new(self.access.max_text_bytes());
        let mut queue = VecDeque::from(self.awaited(approval_ids.unwrap_or_default()).await?);
        let (mut pending, mut until) = (Vec::from(queue.clone()), deadline);
        while !queue.is_empty() {
            let (calls, before) = (gateway.calls(), pending.len());
            pending = calls.pending_after_decision(&self.access, &pending, until).await?;
            let is_last_round = pending.len() == before;
            // A later call may build on an earlier one, so it overtakes only once decisions pause.
            while let Some(place) = queue.iter().position(|id| !pending.contains(id))
                && (place == 0 || is_last_round)
            {
                let id = queue[place];
                let Ok(answered) = timeout_at(limit, self.outcome_of_approval(id)).await else {
                    return self.with_rest(report, queue).await;
                };
                queue.remove(place);
                if !report.add(id, answered?) || gateway.0.closing.is_cancelled() {
                    return self.with_rest(report, queue).await;
                }
            }
            if is_last_round {
                break;
            }
            until = deadline.min(Instant::now() + NEXT_DECISION_WAIT);
        }
        self.with_rest(report, queue).await
    }

    /// The approvals that were `named`, or else all that the agent has not heard the end of.
    /// Ids sort by age, so they come in the order asked.
    async fn awaited(&self, mut named: Vec<ApprovalId>) -> Result<Vec<ApprovalId>, Stop> {
        let (gateway, run) = (&self.gateway, &self.access.state.run);
        if named.is_empty() {
            // A receipt may be waiting for the next batch.
            gateway.0.recorder.flush().await;
            let now = gateway.ambient().now();
            // A result is kept for as long again as its approval could wait.
            let first = ApprovalId::first_at(now - 2 * LIFE);
            let store = gateway.store();
            let unreported = store.unreported_approvals(
                run.organization,
                run.thread_id,
                first,
                now,
                MAX_APPROVALS,
            );
            return Ok(unreported.await?);
        }
        named.sort_unstable();
        named.dedup();
        if named.len() > MAX_APPROVALS {
            let message = format!("name at most {MAX_APPROVALS}, or leave it out");
            return Err(ToolError::invalid_input("approvalIds", message).into());
        }
        for &id in &named {
            self.own_approval(id).await?;
        }
        Ok(named)
    }

    async fn own_approval(&self, id: ApprovalId) -> Result<Approval, ToolError> {
        let run = &self.access.state.run;
        let approval = self.gateway.store().approval(run.organization, id).await?;
        let approval = approval.filter(|approval| approval.thread_id == run.thread_id);
        approval.map(|approval| approval.seen_at(self.gateway.ambient().now())).ok_or_else(|| {
            ToolError::invalid_input("approvalIds", format!("{id} is no approval of this thread"))
        })
    }

    /// What comes of an approval that is no longer pending.
    async fn outcome_of_approval(&mut self, id: ApprovalId) -> Result<Answered, Stop> {
        self.reload_caller().await?;
        let approval = self.own_approval(id).await?;
        let has_lapsed =
            approval.status == ApprovalStatus::Expired && !self.was_sent(&approval).await?;
        let answer = match (&approval.sent_call, approval.status) {
            _ if has_lapsed => Answer::failed(ToolError::new(ErrorCode::ApprovalExpired, EXPIRED)),
            (Some(sent), _) => return self.repeat_to_its_end(&approval, sent).await,
            (None, ApprovalStatus::Denied) => Answer::denied(&approval),
            (None, _) => Answer::new(CallStatus::AwaitingApproval, RUN_AGAIN.to_owned()),
        };
        Ok(Answered { received: answer.receipts(), call: answer.about(&approval) })
    }

    async fn was_sent(&self, approval: &Approval) -> Result<bool, Stop> {
        let (store, key) = (self.gateway.store(), WriteKey::Id(approval.tool_call_id.clone()));
        let history = store.write_history(approval.organization, approval.thread_id, &key).await?;
        Ok(history.latest_action.is_some())
    }

    async fn repeat_to_its_end(
        &self,
        approval: &Approval,
        sent: &SentCall,
    ) -> Result<Answered, Stop> {
        let answered = self.repeat(approval, sent).await?;
        let was_refused =
            answered.call.status == CallStatus::Failed && answered.call.action_id.is_none();
        // A repeat on another node may have sent it just now, so that there is nothing left to merge.
        if was_refused && approval.action_id.is_none() && self.was_sent(approval).await? {
            return self.repeat(approval, sent).await;
        }
        Ok(answered)
    }

    /// Makes the call again under its id. The journal takes an id once, whoever else repeats it.
    async fn repeat(&self, approval: &Approval, sent: &SentCall) -> Result<Answered, Stop> {
        let id = &approval.tool_call_id;
        let calling = Self {
            gateway: self.gateway.clone(),
            access: self.access.clone(),
            toolset: self.toolset.clone(),
            edge_provider: None,
            given_id: sent.has_id.then(|| id.clone()),
            kept_as: None,
            resumed_id: (!sent.has_id).then(|| id.clone()),
            name: approval.request.tool.clone(),
            input: to_raw_value(&sent.input).expect("a JSON value is JSON"),
            arrived_at: self.gateway.ambient().now(),
        };
        Ok(self.gateway.calls().in_own_task(calling.run(sent.input.clone())).await?)
    }

    /// Adds the approvals that this wait did not see to their end.
    async fn with_rest(
        &self,
        mut report: Report,
        rest: VecDeque<ApprovalId>,
    ) -> Result<Report, Stop> {
        for id in rest {
            let approval = self.own_approval(id).await?;
            let answer = Answer::awaiting(&approval, &self.gateway.approval_url(id));
            report.add_unfinished(&approval, answer);
        }
        Ok(report)
    }
}
