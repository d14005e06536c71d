//! A request for someone's consent to one exact write.

use std::time::Duration;

use novo_grants::{Repository, RepositoryName};
use novo_journal::{CallId, Subject};
use novo_primitives::{
    ActionId, AgentId, Ambient, ApprovalId, Name, ObjectTag, OrganizationId, PersonId, RunId,
    StandingApprovalId, ThreadId, Timestamp,
};
use novo_rules::Rule;
use novo_signing::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::approvers::Asked;
use crate::{Actor, ApprovalRights, Scope, ScopeOffer};

pub(crate) const LIFE: Duration = Duration::from_hours(24);

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "approval", rename_all = "camelCase")]
#[schemars(rename = "Approval", transform = ObjectTag("approval"))]
pub struct Approval {
    pub id: ApprovalId,
    #[serde(skip)]
    pub organization: OrganizationId,
    pub status: ApprovalStatus,
    pub agent_id: AgentId,
    pub thread_id: ThreadId,
    pub run_id: RunId,
    pub tool_call_id: CallId,
    /// How many approvals this call had before. Two nodes cannot open the same one.
    #[serde(skip)]
    pub attempt: u32,
    #[serde(skip)]
    pub fingerprint: Digest,
    #[serde(skip)]
    pub content: Digest,
    #[serde(flatten)]
    pub request: Request,
    /// A digest of the facts that it is bound to beside those in `request`. Version 0.1.0 kept none.
    #[serde(skip)]
    pub unseen_facts: Option<Digest>,
    /// The latest other run that has asked for the same write.
    #[serde(skip)]
    pub later_run: Option<RunId>,
    /// None if only the agent can repeat the call: it came from `git` or `gh`, or under version 0.1.0.
    #[serde(skip)]
    pub sent_call: Option<SentCall>,
    pub first_approval: Option<FirstApproval>,
    pub decision: Option<Decision>,
    /// Those of whoever reads it.
    pub rights: Option<ApprovalRights>,
    /// When the agent was last told that it is denied.
    #[serde(skip)]
    pub received_at: Option<Timestamp>,
    /// The write that used it up.
    pub action_id: Option<ActionId>,
    pub expires_at: Timestamp,
    pub created_at: Timestamp,
}

/// The first of two, for a merge that needs two people and that a key asked for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FirstApproval {
    pub by: PersonId,
    pub by_name: Name,
    pub at: Timestamp,
}

/// A call as the agent sent it, so that `wait_for_approval` can repeat it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SentCall {
    /// Whether the agent chose the call's id.
    pub has_id: bool,
    pub input: Map<String, Value>,
}

/// What the approver is shown.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    pub tool: String,
    pub input: Value,
    pub summary: String,
    /// What the gateway found out, such as commits, changed files and checks.
    pub preview: Map<String, Value>,
    /// The approval holds for this commit alone.
    pub pinned_sha: Option<String>,
    pub repository_id: Option<u64>,
    pub repository: Option<RepositoryName>,
    /// Null for an approval that version 0.1.0 opened.
    pub subject: Option<Subject>,
    /// The scopes that it can be approved with, narrowest first.
    #[serde(default = "ScopeOffer::only_the_call")]
    pub scopes: Vec<ScopeOffer>,
    /// The agent's rule that asks for it.
    pub rule: Option<Rule>,
    /// Approving also lets this tool pass on this repository until the run ends.
    pub covers_run: bool,
    /// Why a person is asked whatever the agent's settings say.
    pub warning: Option<String>,
    /// As it was when the agent asked. An approver may not read agents.
    pub agent_name: Option<Name>,
    /// Who asked. Null if a key did.
    pub person_id: Option<PersonId>,
    pub person_name: Option<Name>,
    /// What the key said. Nothing has checked it.
    pub on_behalf_of: Option<Name>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ApprovalStatus {
    Pending,
    Approved,
    Denied,
    /// It ran out unused, what it showed no longer holds, or its agent or run was stopped.
    Expired,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    pub by: Actor,
    /// The name that the person or the key had. An approver may read neither.
    pub by_name: Option<Name>,
    pub reason: Option<String>,
    pub at: Timestamp,
    #[serde(default)]
    pub scope: Scope,
    /// The standing approval that this decision made.
    pub standing_approval_id: Option<StandingApprovalId>,
    /// The standing approval that let it through while it waited. It holds only while that does.
    pub covered_by: Option<StandingApprovalId>,
    /// The approval that this denial took back.
    pub overruled: Option<Overruled>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "OverruledDecision")]
pub struct Overruled {
    pub by: Actor,
    pub by_name: Option<Name>,
    pub at: Timestamp,
}

impl Decision {
    /// A decision on one call.
    pub fn new(by: Actor, reason: Option<String>, at: Timestamp) -> Self {
        Self {
            by,
            by_name: None,
            reason,
            at,
            scope: Scope::Call,
            standing_approval_id: None,
            covered_by: None,
            overruled: None,
        }
    }
}

impl Approval {
    /// Nothing stores an expiry when it comes: it is read off the clock.
    pub(crate) fn status_at(&self, now: Timestamp) -> ApprovalStatus {
        let is_unused = self.status != ApprovalStatus::Denied && self.action_id.is_none();
        if is_unused && now >= self.expires_at { ApprovalStatus::Expired } else { self.status }
    }

    pub(crate) fn seen_at(self, now: Timestamp) -> Self {
        Self { status: self.status_at(now), ..self }
    }

    /// Whether it is waiting for a decision, or for the approved write to be sent.
    pub(crate) fn is_open(&self, now: Timestamp) -> bool {
        self.action_id.is_none()
            && matches!(self.status_at(now), ApprovalStatus::Pending | ApprovalStatus::Approved)
    }

    /// Whether it is denied, and the agent has not been told.
    pub(crate) fn is_denial_owed(&self) -> bool {
        self.status == ApprovalStatus::Denied && self.received_at.is_none()
    }

    pub(super) fn asked(&self) -> Asked<'_> {
        let first_approver = self.first_approval.as_ref().map(|first| first.by);
        Asked { tool: &self.request.tool, by: self.request.person_id, first_approver }
    }

    pub(crate) fn decider(&self) -> Option<Actor> {
        self.decision.as_ref().map(|decision| decision.by)
    }

    /// The standing approval that let it through while it waited.
    pub fn covered_by(&self) -> Option<StandingApprovalId> {
        self.decision.as_ref()?.covered_by
    }

    /// Takes a decision. An approval with a wider scope, or under `once`, makes a standing one.
    pub(crate) fn decide(&mut self, status: ApprovalStatus, decision: Decision, ambient: &Ambient) {
        let stands = status == ApprovalStatus::Approved
            && decision.covered_by.is_none()
            && (decision.scope != Scope::Call || self.request.covers_run);
        let overruled = self.decision.take().map(|Decision { by, by_name, at, .. }| Overruled {
            by,
            by_name,
            at,
        });
        let standing_approval_id = stands.then(|| ambient.new_id());
        self.decision = Some(Decision { standing_approval_id, overruled, ..decision });
        self.status = status;
    }
}

/// A write's input as people read it: with its repository, which the normal form leaves out.
pub(crate) fn shown_input(input: &Map<String, Value>, repository: Option<&Repository>) -> Value {
    let repository =
        repository.map(|repository| ("repository".to_owned(), repository.name.as_str().into()));
    Value::Object(repository.into_iter().chain(input.clone()).collect())
}
