//! Reading and deciding approvals. Deciding sends nothing: the agent waits for its call, or repeats it.

pub(crate) mod approvers;
pub(crate) mod diff;
mod excerpt;
mod force;
pub(crate) mod record;
pub(crate) mod scope;
pub(crate) mod standing;
pub(crate) mod viewer;

use novo_grants::RepositoryName;
use novo_primitives::{
    AgentId, ApprovalId, InvalidField, Page, PageRequest, PersonId, RunId, StandingApprovalId,
    StoreError, ThreadId,
};
use serde_json::json;
use tracing::Instrument;

use crate::{
    Actor, Approval, ApprovalStatus, Approver, AuditEntry, AuditKind, Calls, Decision,
    FirstApproval, Gateway, GatewayError, MembersShare, Person, RunStatus, Scope,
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
    pub person: Option<PersonId>,
    /// The gateway sets it from the caller.
    pub share: Option<MembersShare>,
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
        let mut viewer = self.viewer(approver).await?;
        if let Some(approval) = self.store().approval(approver.organization, id).await?
            && viewer.sees(&approval).await?
        {
            return Ok(viewer.present(approval).await?);
        }
        Err(GatewayError::NotFound("approval"))
    }

    pub async fn approvals(
        self,
        approver: &Approver,
        filter: ApprovalFilter,
        page: PageRequest<ApprovalId>,
    ) -> Result<Page<Approval>, GatewayError> {
        let (mut viewer, now) = (self.viewer(approver).await?, self.ambient().now());
        let filter = ApprovalFilter { share: viewer.share().await?, ..filter };
        let Page { items: stored, has_more } =
            self.store().approvals(approver.organization, filter, now, page).await?;
        viewer.load_approvers(stored.iter().map(|approval| approval.agent_id).collect()).await?;
        let mut items = Vec::new();
        for approval in stored {
            items.push(viewer.present(approval).await?);
        }
        Ok(Page { items, has_more })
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

    /// Decides each of `ids` that is pending, and gives the decisions in their order. One that still
    /// waits for a second person has none.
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
        let person = self.viewer(approver).await?.person;
        let by_name = person.as_ref().map(|it| it.name.clone()).or(key.and_then(|key| key.name));
        // Only another's change fails a round, and an approval has few changes in it.
        loop {
            let mut approval = self.approval(approver, id).await?;
            let now = self.ambient().now();
            let needs_another = check_rights(&approval, choice)?;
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
            if let Some(person) = person.as_ref().filter(|_| needs_another) {
                if self.approve_first(&approval, person).await? {
                    return self.approval(approver, id).await;
                }
                continue;
            }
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
    async fn approve_first(self, approval: &Approval, person: &Person) -> Result<bool, StoreError> {
        let (by, by_name, at) = (person.id, person.name.clone(), self.ambient().now());
        let first = FirstApproval { by, by_name, at };
        let is_stored =
            self.store().note_first_approval(approval.organization, approval.id, &first).await?;
        if is_stored {
            let entry = AuditEntry {
                status: Some("first_approval".to_owned()),
                decided_by: Some(Actor::Person(by)),
                ..self.decision_entry(approval)
            };
            self.gateway.records().commit(entry).await;
        }
        Ok(is_stored)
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
        self.gateway.0.recorder.audit(self.decision_entry(approval));
        self.gateway.0.decisions.announce(approval.thread_id);
        self.gateway.0.recorder.flush().await;
        Ok(())
    }

    fn decision_entry(self, approval: &Approval) -> AuditEntry {
        AuditEntry {
            status: Some(approval.status.to_string()),
            person_id: approval.request.person_id,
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
        }
    }

    /// An agent may not read approvals, so an event tells it when to repeat its call.
    async fn announce_decision(self, approval: &Approval, run: RunId) -> Result<(), StoreError> {
        let Approval { organization, id, tool_call_id, status, .. } = approval;
        let state = self.store().stored_run(*organization, run).await?;
        // An event counts as activity, so it would bring back a run that has ended by going idle.
        if state
            .is_some_and(|state| state.run.status_at(self.ambient().now()) == RunStatus::Running)
        {
            let mut data = json!({"approvalId": id, "toolCallId": tool_call_id, "status": status});
            if let Some(Decision { by: Actor::Person(by), by_name, .. }) = &approval.decision {
                data["decidedBy"] = json!(by);
                data["decidedByName"] = json!(by_name);
            }
            self.gateway.records().emit(*organization, run, "data-novo-approval-decided", &data);
        }
        Ok(())
    }
}

/// Gives whether the approval would still wait for a second person.
fn check_rights(approval: &Approval, choice: Choice) -> Result<bool, GatewayError> {
    match (approval.rights, choice) {
        (Some(rights), Choice::Approve(_)) if rights.may_approve => Ok(rights.needs_another),
        (Some(rights), Choice::Deny) if rights.may_deny => Ok(false),
        (rights, _) => Err(not_yours(rights.and_then(|rights| rights.reason))),
    }
}

fn not_yours(reason: Option<&'static str>) -> GatewayError {
    GatewayError::NotYours(reason.unwrap_or("this is for somebody else to decide"))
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
