//! Reading and deciding approvals. Deciding sends nothing: the agent waits for its call, or repeats it.

pub(crate) mod diff;
pub(crate) mod record;

use novo_primitives::{AgentId, ApprovalId, InvalidField, Page, PageRequest, RunId, StoreError};
use serde_json::json;

use crate::{
    Actor, Approval, ApprovalStatus, Approver, AuditEntry, AuditKind, Calls, Decision,
    GatewayError, RunStatus,
};

const MAX_REASON_BYTES: usize = 2000;

#[derive(Debug, Clone, Copy, Default)]
pub struct ApprovalFilter {
    pub status: Option<ApprovalStatus>,
    pub agent: Option<AgentId>,
    pub run: Option<RunId>,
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

    pub async fn approve(
        self,
        approver: &Approver,
        id: ApprovalId,
        reason: Option<String>,
    ) -> Result<Approval, GatewayError> {
        self.record_decision(approver, id, ApprovalStatus::Approved, reason).await
    }

    /// An approval can also be taken back this way, until its write is claimed.
    pub async fn deny(
        self,
        approver: &Approver,
        id: ApprovalId,
        reason: Option<String>,
    ) -> Result<Approval, GatewayError> {
        self.record_decision(approver, id, ApprovalStatus::Denied, reason).await
    }

    async fn record_decision(
        self,
        approver: &Approver,
        id: ApprovalId,
        status: ApprovalStatus,
        reason: Option<String>,
    ) -> Result<Approval, GatewayError> {
        check_reason(reason.as_deref())?;
        let decision = Decision { by: approver.actor, reason, at: self.ambient().now() };
        let was_decided =
            self.store().decide_approval(approver.organization, id, status, &decision).await?;
        let approval = self.approval(approver, id).await?;
        if was_decided {
            self.apply_decision(&approval).await?;
        } else if approval.status != status {
            return Err(GatewayError::ApprovalClosed(approval.status));
        }
        Ok(approval)
    }

    /// What follows from a decision that was just stored.
    pub(crate) async fn apply_decision(self, approval: &Approval) -> Result<(), StoreError> {
        if let Some(flag) =
            approval.run_flag().filter(|_| approval.status == ApprovalStatus::Approved)
        {
            self.store().flag_run(approval.organization, approval.run_id, &flag).await?;
        }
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

pub(crate) fn check_reason(reason: Option<&str>) -> Result<(), InvalidField> {
    if reason.is_some_and(|reason| reason.len() > MAX_REASON_BYTES) {
        return Err(InvalidField::new("reason", format!("use at most {MAX_REASON_BYTES} bytes")));
    }
    Ok(())
}
