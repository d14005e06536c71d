//! Reading and deciding approvals. Deciding sends nothing: the agent repeats its call.

pub(crate) mod record;

use novo_primitives::{AgentId, ApprovalId, InvalidField, Page, PageRequest, RunId};
use serde_json::json;

use crate::{
    Actor, Approval, ApprovalStatus, Approver, AuditEntry, AuditKind, Decision, Gateway,
    GatewayError, RunStatus,
};

const MAX_REASON_BYTES: usize = 2000;

#[derive(Debug, Clone, Copy, Default)]
pub struct ApprovalFilter {
    pub status: Option<ApprovalStatus>,
    pub agent: Option<AgentId>,
    pub run: Option<RunId>,
}

impl Gateway {
    pub async fn approval(
        &self,
        approver: &Approver,
        id: ApprovalId,
    ) -> Result<Approval, GatewayError> {
        let approval = self.store().approval(approver.organization, id).await?;
        Ok(approval.ok_or(GatewayError::NotFound("approval"))?.seen_at(self.ambient().now()))
    }

    pub async fn approvals(
        &self,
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
        &self,
        approver: &Approver,
        id: ApprovalId,
        reason: Option<String>,
    ) -> Result<Approval, GatewayError> {
        self.decide(approver, id, ApprovalStatus::Approved, reason).await
    }

    /// An approval can also be taken back this way, until its write is claimed.
    pub async fn deny(
        &self,
        approver: &Approver,
        id: ApprovalId,
        reason: Option<String>,
    ) -> Result<Approval, GatewayError> {
        self.decide(approver, id, ApprovalStatus::Denied, reason).await
    }

    async fn decide(
        &self,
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
    pub(crate) async fn apply_decision(
        &self,
        approval: &Approval,
    ) -> Result<(), novo_primitives::StoreError> {
        if let Some(mark) =
            approval.run_mark().filter(|_| approval.status == ApprovalStatus::Approved)
        {
            self.store().mark_run(approval.organization, approval.run_id, &mark).await?;
        }
        // An agent may not read approvals, so this is how it learns when to repeat its call.
        // An event counts as activity, so it would bring back a run that has ended by going idle.
        if approval.decider().is_some_and(Actor::is_human)
            && let Some(standing) =
                self.store().run_standing(approval.organization, approval.run_id).await?
            && standing.run.status_at(self.ambient().now()) == RunStatus::Running
        {
            let Approval { id, tool_call_id, status, .. } = approval;
            let data = json!({"approvalId": id, "toolCallId": tool_call_id, "status": status});
            self.records().emit(
                approval.organization,
                approval.run_id,
                "data-novo-approval-decided",
                &data,
            );
        }
        self.0.recorder.audit(AuditEntry {
            status: Some(approval.status.to_string()),
            agent_id: Some(approval.agent_id),
            run_id: Some(approval.run_id),
            tool_call_id: Some(approval.tool_call_id.clone()),
            approval_id: Some(approval.id),
            decided_by: approval.decider(),
            ..self.records().entry(
                approval.organization,
                AuditKind::Decision,
                &approval.request.tool,
            )
        });
        self.0.recorder.flush().await;
        Ok(())
    }
}

pub(crate) fn check_reason(reason: Option<&str>) -> Result<(), InvalidField> {
    if reason.is_some_and(|reason| reason.len() > MAX_REASON_BYTES) {
        return Err(InvalidField::new("reason", format!("use at most {MAX_REASON_BYTES} bytes")));
    }
    Ok(())
}
