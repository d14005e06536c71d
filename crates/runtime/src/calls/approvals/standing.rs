//! A consent to a thread's further calls of one kind, which lasts until it ends or is withdrawn.

use novo_grants::RepositoryName;
use novo_primitives::{
    AgentId, ApprovalId, Name, ObjectTag, OrganizationId, Page, PageRequest, PersonId, RunId,
    StandingApprovalId, StoreError, ThreadId, Timestamp,
};
use novo_rules::Rule;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{approvers::Asked, not_yours, record::LIFE, scope::Reach};
use crate::{
    Actor, Approval, ApprovalFilter, ApprovalRequest, ApprovalStatus, Approver, Approvers,
    AuditEntry, AuditKind, Calls, Decision, Gateway, GatewayError, MembersShare, Run, Scope,
};

const NOT_IN_FORCE: GatewayError = GatewayError::NotFound("standing approval in force");

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "standing_approval", rename_all = "camelCase")]
#[schemars(rename = "StandingApproval", transform = ObjectTag("standing_approval"))]
pub struct StandingApproval {
    pub id: StandingApprovalId,
    #[serde(skip)]
    pub organization: OrganizationId,
    /// The approval whose decision made it.
    pub approval_id: ApprovalId,
    pub agent_id: AgentId,
    pub agent_name: Option<Name>,
    /// Whose work it covers. Null for that of keys.
    pub person_id: Option<PersonId>,
    pub person_name: Option<Name>,
    pub thread_id: ThreadId,
    pub run_id: RunId,
    pub scope: Scope,
    /// What it lets through.
    pub description: String,
    /// The tool of the call that was approved.
    pub tool: String,
    pub repository_id: Option<u64>,
    pub repository: Option<RepositoryName>,
    pub branch: Option<String>,
    /// The one rule whose `ask` it answers: the one that asked for its approval.
    pub rule: Option<Rule>,
    pub approved_by: Actor,
    pub approved_by_name: Option<Name>,
    /// Null under the mode `once`: it ends with its run, and covers no other.
    pub expires_at: Option<Timestamp>,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StandingFilter {
    #[serde(skip)]
    pub id: Option<StandingApprovalId>,
    #[serde(rename = "agentId")]
    pub agent: Option<AgentId>,
    #[serde(rename = "threadId")]
    pub thread: Option<ThreadId>,
    #[serde(rename = "personId")]
    pub person: Option<PersonId>,
    /// The gateway sets it from the caller.
    #[serde(skip)]
    pub share: Option<MembersShare>,
}

impl Approval {
    /// The standing approval that its decision makes.
    pub fn standing(&self) -> Option<StandingApproval> {
        let (decision, request) = (self.decision.as_ref()?, &self.request);
        let id = decision.standing_approval_id?;
        let is_for_run = decision.scope == Scope::Call;
        let scope = if is_for_run { Scope::Tool } else { decision.scope };
        let standing = StandingApproval {
            id,
            organization: self.organization,
            approval_id: self.id,
            agent_id: self.agent_id,
            agent_name: request.agent_name.clone(),
            person_id: request.person_id,
            person_name: request.person_name.clone(),
            thread_id: self.thread_id,
            run_id: self.later_run.unwrap_or(self.run_id),
            scope,
            description: String::new(),
            tool: request.tool.clone(),
            repository_id: request.repository_id,
            repository: request.repository.clone(),
            branch: request.reach().branch.filter(|_| scope == Scope::Branch).map(Into::into),
            rule: request.rule.clone(),
            approved_by: decision.by,
            approved_by_name: decision.by_name.clone(),
            expires_at: (!is_for_run).then(|| decision.at + LIFE),
            created_at: decision.at,
        };
        Some(standing.described())
    }
}

impl StandingApproval {
    /// Fills in `description`, which is not stored.
    pub fn described(self) -> Self {
        let (repository, branch) = (self.repository.as_ref(), self.branch.as_deref());
        let reach =
            Reach { tool: &self.tool, repository, branch, answers_rule: self.rule.is_some() };
        let description = self.scope.describe(reach, self.expires_at.is_none());
        Self { description, ..self }
    }

    fn asked(&self) -> Asked<'_> {
        Asked { tool: &self.tool, by: self.person_id, first_approver: None }
    }

    /// Whether it covers what `run`, of its own thread, asks for.
    fn covers(&self, request: &ApprovalRequest, run: RunId) -> bool {
        let is_in_scope = match self.scope {
            Scope::Call => false,
            Scope::Branch => self.branch.as_deref() == request.reach().branch,
            Scope::Triage => true,
            Scope::Tool => self.tool == request.tool,
        };
        is_in_scope
            && request.offers(self.scope)
            && self.repository_id == request.repository_id
            && (request.rule.is_none() || request.rule == self.rule)
            && (self.expires_at.is_some() || (request.covers_run && run == self.run_id))
    }
}

impl Calls<'_> {
    /// Those in force, newest first.
    pub async fn standing_approvals(
        self,
        approver: &Approver,
        filter: StandingFilter,
        page: PageRequest<StandingApprovalId>,
    ) -> Result<Page<StandingApproval>, GatewayError> {
        let mut viewer = self.viewer(approver).await?;
        let filter = StandingFilter { share: viewer.share().await?, ..filter };
        Ok(self.store().standing_approvals(approver.organization, filter, page).await?)
    }

    pub async fn standing_approval(
        self,
        approver: &Approver,
        id: StandingApprovalId,
    ) -> Result<StandingApproval, GatewayError> {
        let filter = StandingFilter { id: Some(id), ..StandingFilter::default() };
        let mut found = self.standing_approvals(approver, filter, PageRequest::default()).await?;
        found.items.pop().ok_or(NOT_IN_FORCE)
    }

    /// Once this returns, no further write is sent under it, on any node.
    pub async fn withdraw_standing_approval(
        self,
        approver: &Approver,
        id: StandingApprovalId,
    ) -> Result<(), GatewayError> {
        let (standing, actor) = (self.standing_approval(approver, id).await?, approver.actor);
        let mut viewer = self.viewer(approver).await?;
        let rights = viewer.rights(standing.agent_id, standing.asked()).await?;
        if !rights.may_deny {
            return Err(not_yours(rights.reason));
        }
        self.to_the_end(|gateway: Gateway| async move {
            let organization = standing.organization;
            if !gateway.store().withdraw_standing_approval(organization, id).await? {
                return Err(NOT_IN_FORCE);
            }
            let entry = AuditEntry {
                status: Some("withdrawn".to_owned()),
                agent_id: Some(standing.agent_id),
                person_id: standing.person_id,
                run_id: Some(standing.run_id),
                repository: standing.repository,
                approval_id: Some(standing.approval_id),
                standing_approval_id: Some(id),
                decided_by: Some(actor),
                ..gateway.records().entry(organization, AuditKind::Decision, &standing.tool)
            };
            gateway.records().commit(entry).await;
            Ok(())
        })
        .await
    }

    /// A standing approval of the run's thread that covers `request`, by someone who could still
    /// give it.
    pub(in crate::calls) async fn standing_for(
        self,
        run: &Run,
        request: &ApprovalRequest,
        approvers: &Approvers,
    ) -> Result<Option<StandingApproval>, StoreError> {
        let filter = StandingFilter { thread: Some(run.thread_id), ..StandingFilter::default() };
        let page = PageRequest::longest(None);
        let in_force = self.store().standing_approvals(run.organization, filter, page).await?;
        for standing in in_force.items.into_iter().filter(|it| it.covers(request, run.id)) {
            let (giver, asked) = (standing.approved_by, standing.asked());
            if self.could_approve(run.organization, giver, asked, approvers).await? {
                return Ok(Some(standing));
            }
        }
        Ok(None)
    }

    /// Approves the thread's waiting calls that a new standing approval covers, so that nobody is
    /// asked what has just been answered.
    pub(super) async fn release_covered(
        self,
        standing: &StandingApproval,
    ) -> Result<(), StoreError> {
        let (status, thread) = (Some(ApprovalStatus::Pending), Some(standing.thread_id));
        let filter = ApprovalFilter { status, thread, ..ApprovalFilter::default() };
        let decision = Decision {
            by_name: standing.approved_by_name.clone(),
            covered_by: Some(standing.id),
            ..Decision::new(standing.approved_by, None, self.ambient().now())
        };
        let mut page = PageRequest::default();
        loop {
            let Page { items, has_more } = self
                .store()
                .approvals(standing.organization, filter.clone(), decision.at, page)
                .await?;
            page.cursor = items.last().map(|approval| approval.id);
            for mut approval in items.into_iter().rev() {
                let run = approval.later_run.unwrap_or(approval.run_id);
                if standing.covers(&approval.request, run) {
                    self.store_decision(&mut approval, ApprovalStatus::Approved, decision.clone())
                        .await?;
                }
            }
            if !has_more {
                return Ok(());
            }
        }
    }
}
