//! Reading and deciding approvals. Deciding sends nothing: the agent waits for its call, or repeats it.

pub(crate) mod diff;
mod excerpt;
pub(crate) mod record;
pub(crate) mod scope;
pub(crate) mod standing;

use novo_grants::RepositoryName;
use novo_primitives::{
    AgentId, ApprovalId, InvalidField, Page, PageRequest, RunId, StandingApprovalId, StoreError,
    ThreadId,
};
use serde_json::json;
use tracing::Instrument;

use crate::{
    Actor, Approval, ApprovalStatus, Approver, AuditEntry, AuditKind, Calls, Decision, Gateway,
    GatewayError, RunStatus, Scope,
};

const MAX_REASON_BYTES: usize = 2000;
const MAX_DECIDED_AT_ONCE: usize = 100;

#[derive(Debug, Clone, Default)]
pub struct ApprovalFilter {
    pub status: Option<ApprovalStatus>,
    pub agent: Option<AgentId>,
    pub thread: Option<ThreadId>,
    pub run: Option<RunId>,
    pub tool: Option<String>,
    pub repository: Option<RepositoryName>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Approve(Scope),
    /// It also takes an approval back, until its write is claimed.
    Deny,
}

/// An approver's answer to an approval.
#[derive(Debug, Clone)]
pub struct Answering {
    pub choice: Choice,
    pub reason: Option<String>,
    /// The status that the approver saw. If it is another by now, nothing changes.
    pub expected_status: Option<ApprovalStatus>,
}

impl Calls<'_> {
    pub async fn approval(
        self,
        approver: &Approver,
        id: ApprovalId,
    ) -> Result<Approval, GatewayError> {
        let approval = self.store().approval(approver.organization, id).await?;
        Ok(approval.ok_or(GatewayError::NotFound("approval"))?.seen_at(self.ambient().now()))
    }

    pub async fn approvals(
        self,
        approver: &Approver,
        filter: ApprovalFilter,
        page: PageRequest<ApprovalId>,
    ) -> Result<Page<Approval>, GatewayError> {
        let now = self.ambient().now();
        Ok(self
            .store()
            .approvals(approver.organization, filter, now, page)
            .await?
            .map(|approval| approval.seen_at(now)))
    }

    /// Approves the one call.
    pub async fn approve(
        self,
        approver: &Approver,
        id: ApprovalId,
        reason: Option<String>,
    ) -> Result<Approval, GatewayError> {
        let choice = Choice::Approve(Scope::Call);
        self.decide(approver, id, Answering { choice, reason, expected_status: None }).await
    }

    pub async fn deny(
        self,
        approver: &Approver,
        id: ApprovalId,
        reason: Option<String>,
    ) -> Result<Approval, GatewayError> {
        let choice = Choice::Deny;
        self.decide(approver, id, Answering { choice, reason, expected_status: None }).await
    }

    pub async fn decide(
        self,
        approver: &Approver,
        id: ApprovalId,
        answering: Answering,
    ) -> Result<Approval, GatewayError> {
        check_reason(answering.reason.as_deref())?;
        let approver = *approver;
        self.to_the_end(|gateway: Gateway| async move {
            gateway.calls().record_decision(&approver, id, answering).await
        })
        .await
    }

    /// Decides each of `ids` that is pending, and gives the decisions in their order.
    pub async fn decide_pending(
        self,
        approver: &Approver,
        ids: &[ApprovalId],
        choice: Choice,
        reason: Option<String>,
    ) -> Result<Vec<Result<Option<Decision>, GatewayError>>, GatewayError> {
        check_reason(reason.as_deref())?;
        if !(1..=MAX_DECIDED_AT_ONCE).contains(&ids.len()) {
            return Err(InvalidField::new("ids", format!("name 1 to {MAX_DECIDED_AT_ONCE}")).into());
        }
        let answering =
            Answering { choice, reason, expected_status: Some(ApprovalStatus::Pending) };
        let (mut results, mut made) = (Vec::new(), Vec::<StandingApprovalId>::new());
        for &id in ids {
            results.push(match self.decide(approver, id, answering.clone()).await {
                Ok(Approval { decision, .. }) => {
                    made.extend(decision.as_ref().and_then(|it| it.standing_approval_id));
                    Ok(decision)
                }
                // An earlier one of these has let it through.
                Err(GatewayError::ApprovalClosed(ApprovalStatus::Approved, Some(decision)))
                    if decision.covered_by.is_some_and(|standing| made.contains(&standing)) =>
                {
                    Ok(Some(*decision))
                }
                Err(error) => Err(error),
            });
        }
        Ok(results)
    }

    /// Runs `work` in a task of its own, so that a decision is recorded and applied even if its
    /// caller leaves.
    async fn to_the_end<T, F>(self, work: impl FnOnce(Gateway) -> F) -> Result<T, GatewayError>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, GatewayError>> + Send + 'static,
    {
        let work = work(self.gateway.clone()).in_current_span();
        self.gateway.0.changes_under_way.spawn(work).await.map_err(|_| GatewayError::Interrupted)?
    }

    async fn record_decision(
        self,
        approver: &Approver,
        id: ApprovalId,
        Answering { choice, reason, expected_status }: Answering,
    ) -> Result<Approval, GatewayError> {
        let (status, scope) = match choice {
            Choice::Approve(scope) => (ApprovalStatus::Approved, scope),
            Choice::Deny => (ApprovalStatus::Denied, Scope::Call),
        };
        let key = match approver.actor.key() {
            Some(key) => self.store().key(approver.organization, key).await?,
            None => None,
        };
        let by_name = key.and_then(|key| key.name);
        // Only another's change fails a round, and an approval has few changes in it.
        loop {
            let mut approval = self.approval(approver, id).await?;
            let now = self.ambient().now();
            let is_expected = expected_status.is_none_or(|expected| expected == approval.status);
            let adds_nothing = scope == Scope::Call
                || approval.decision.as_ref().is_some_and(|earlier| earlier.scope == scope);
            if is_expected && approval.status == status && adds_nothing {
                return Ok(approval);
            }
            if !is_expected || approval.status == status || !approval.is_open(now) {
                let decision = approval.decision.map(Box::new);
                return Err(GatewayError::ApprovalClosed(approval.status, decision));
            }
            check_offered(&approval, scope)?;
            let decision = Decision::new(approver.actor, reason.clone(), now);
            let decision = Decision { by_name: by_name.clone(), scope, ..decision };
            if self.store_decision(&mut approval, status, decision).await? {
                if let Some(standing) = approval.standing() {
                    self.release_covered(&standing).await?;
                }
                return Ok(approval);
            }
        }
    }

    /// False if the approval has changed since it was read.
    async fn store_decision(
        self,
        approval: &mut Approval,
        status: ApprovalStatus,
        decision: Decision,
    ) -> Result<bool, StoreError> {
        let from = approval.status;
        approval.decide(status, decision, self.ambient());
        let is_stored = self.store().decide_approval(approval, from).await?;
        if is_stored {
            self.apply_decision(approval).await?;
        }
        Ok(is_stored)
    }

    /// What follows from a decision that was just stored.
    pub(crate) async fn apply_decision(self, approval: &Approval) -> Result<(), StoreError> {
        if approval.decider().is_some_and(Actor::is_human) {
            for run in [Some(approval.run_id), approval.later_run].into_iter().flatten() {
                self.announce_decision(approval, run).await?;
            }
        }
        self.gateway.0.recorder.audit(AuditEntry {
            status: Some(approval.status.to_string()),
            agent_id: Some(approval.agent_id),
            run_id: Some(approval.run_id),
            tool_call_id: Some(approval.tool_call_id.clone()),
            approval_id: Some(approval.id),
            standing_approval_id: (approval.decision.as_ref())
                .and_then(|decision| decision.standing_approval_id.or(decision.covered_by)),
            decided_by: approval.decider(),
            ..self.gateway.records().entry(
                approval.organization,
                AuditKind::Decision,
                &approval.request.tool,
            )
        });
        self.gateway.0.decisions.announce(approval.thread_id);
        self.gateway.0.recorder.flush().await;
        Ok(())
    }

    /// An agent may not read approvals, so an event tells it when to repeat its call.
    async fn announce_decision(self, approval: &Approval, run: RunId) -> Result<(), StoreError> {
        let Approval { organization, id, tool_call_id, status, .. } = approval;
        let state = self.store().stored_run(*organization, run).await?;
        // An event counts as activity, so it would bring back a run that has ended by going idle.
        if state
            .is_some_and(|state| state.run.status_at(self.ambient().now()) == RunStatus::Running)
        {
            let data = json!({"approvalId": id, "toolCallId": tool_call_id, "status": status});
            self.gateway.records().emit(*organization, run, "data-novo-approval-decided", &data);
        }
        Ok(())
    }
}

fn check_offered(approval: &Approval, scope: Scope) -> Result<(), InvalidField> {
    if approval.request.offers(scope) {
        return Ok(());
    }
    let offered: Vec<_> = approval.request.scopes.iter().map(|it| it.scope.to_string()).collect();
    Err(InvalidField::new("scope", format!("this approval offers only {}", offered.join(", "))))
}

pub(crate) fn check_reason(reason: Option<&str>) -> Result<(), InvalidField> {
    if reason.is_some_and(|reason| reason.len() > MAX_REASON_BYTES) {
        return Err(InvalidField::new("reason", format!("use at most {MAX_REASON_BYTES} bytes")));
    }
    Ok(())
}
