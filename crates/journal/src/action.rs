use std::time::Duration;

use novo_grants::Repository;
use novo_primitives::{
    ActionId, AgentId, ApprovalId, KeyId, OrganizationId, PersonId, RunId, StandingApprovalId,
    ThreadId, Timestamp,
};
use novo_signing::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{CallId, Outcome, Subject};

/// How long after the send deadline a request may still be at work upstream.
const FINISHING_TIME: Duration = Duration::from_mins(1);

/// A write as it is recorded before it is sent.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Intent {
    pub id: ActionId,
    pub organization: OrganizationId,
    pub agent: AgentId,
    pub agent_version: u32,
    /// Who asked for it, unless a key did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person: Option<PersonId>,
    pub thread: ThreadId,
    pub run: RunId,
    pub call_id: CallId,
    /// Whether the caller gave no id, so that only its content can tell a repeat of the call.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_anonymous: bool,
    pub call: ToolUse,
    /// Of the tool and its input. One call id never stands for two fingerprints.
    pub fingerprint: Digest,
    /// Of the fingerprint and the local facts, such as the commit being pushed.
    pub content: Digest,
    pub repository: Option<Repository>,
    /// The branch that the write moves. The claim takes it for the thread.
    pub branch: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub takeover: Option<Takeover>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
    /// Version 0.1.0 kept none.
    pub subject: Option<Subject>,
    /// The approval that the claim uses up.
    pub approval: Option<ApprovalId>,
    /// The standing approval that it passes under. The claim confirms that this still stands.
    pub standing_approval: Option<StandingApprovalId>,
    /// The id of the person, key or hook that gave the approval or the standing one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approved_by: Option<String>,
    /// The unknown action that this one replaces. Each can be replaced once.
    pub retry_of: Option<ActionId>,
    pub evidence: Evidence,
    pub created_at: Timestamp,
}

/// Lets a claim take a branch that its thread did not make. It stands whatever becomes of the write.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Takeover {
    /// The owner that the approver was shown. The claim fails if the branch has another by then.
    pub from: Option<ThreadId>,
    /// The commit that the branch is at.
    pub tip: String,
}

/// Whose commits a branch has once a write to it has completed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Provenance {
    /// Replaces [the branch's](crate::OwnedBranch::foreign_commits).
    pub foreign_commits: Vec<String>,
    /// The branch was deleted and starts again, so nothing of it is inherited any more.
    pub is_restart: bool,
}

/// A tool and the input to call it with.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ToolUse {
    pub name: String,
    pub input: Value,
}

/// What is needed to find out later whether a write happened.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    /// The read that would show it, for the caller to make.
    pub verify: Option<ToolUse>,
    /// What the tool knew just before it sent.
    pub facts: Value,
    /// Whether the write makes the item at its result's URL, which no other write can then claim.
    pub creates: bool,
}

/// A journal entry.
#[derive(Debug, Clone)]
pub struct Action {
    pub intent: Intent,
    /// After this, on the store's clock, the claim's owner never starts sending. An owner that is
    /// still at work keeps moving it.
    pub send_deadline: Timestamp,
    /// The store's clock when this entry was read.
    pub read_at: Timestamp,
    pub outcome: Option<Outcome>,
    pub settled_at: Option<Timestamp>,
    /// When a caller without an id was handed the completed result.
    pub received_at: Option<Timestamp>,
    /// The latest look at an unknown outcome.
    pub review: Option<Review>,
    pub retried_by: Option<ActionId>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ActionStatus {
    InFlight,
    Completed,
    Failed,
    OutcomeUnknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Review {
    pub verdict: Verdict,
    pub reason: String,
    /// The admin, if one decided rather than evidence.
    pub resolved_by: Option<Resolver>,
    pub at: Timestamp,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Resolver {
    Key(KeyId),
    Person(PersonId),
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
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Happened,
    NotFound,
    Inconclusive,
}

impl Outcome {
    /// What is known of a write whose owner never settled it.
    pub fn interrupted() -> Self {
        Self::Unknown { cause: "the gateway stopped while sending it".to_owned() }
    }

    pub fn status(&self) -> ActionStatus {
        match self {
            Self::Completed(_) => ActionStatus::Completed,
            Self::Failed(_) => ActionStatus::Failed,
            Self::Unknown { .. } => ActionStatus::OutcomeUnknown,
        }
    }
}

impl Action {
    pub fn status(&self) -> ActionStatus {
        match &self.outcome {
            Some(outcome) => outcome.status(),
            None if self.read_at <= self.send_deadline => ActionStatus::InFlight,
            None => ActionStatus::OutcomeUnknown,
        }
    }

    /// How much longer the request could still take effect. Until then, absence proves nothing.
    pub fn time_to_finish(&self) -> Duration {
        (self.send_deadline + FINISHING_TIME).since(self.read_at)
    }

    /// Whether its outcome is unknown, and neither evidence nor an operator has had the last word.
    pub fn is_undecided(&self) -> bool {
        self.status() == ActionStatus::OutcomeUnknown
            && self.review.as_ref().is_none_or(|review| review.verdict == Verdict::Inconclusive)
    }

    /// Whether its caller gave no id and has not been handed the result, and so may still ask.
    pub fn is_owed(&self) -> bool {
        self.intent.is_anonymous && self.received_at.is_none()
    }

    /// Whether `review` may replace the current one. Only finding the write, or an operator,
    /// overrules a verdict, and absence counts only once the request has had time to finish.
    pub fn accepts(&self, review: &Review) -> bool {
        if review.verdict == Verdict::Happened || review.resolved_by.is_some() {
            return self.status() == ActionStatus::OutcomeUnknown;
        }
        self.is_undecided()
            && (review.verdict == Verdict::Inconclusive || self.time_to_finish().is_zero())
    }

    /// Whether a new call may replace it: it was ruled out or resolved, and not replaced yet.
    pub fn may_be_retried(&self) -> bool {
        let is_decided = |review: &Review| match review.verdict {
            Verdict::NotFound => self.status() == ActionStatus::OutcomeUnknown,
            Verdict::Happened => review.resolved_by.is_some(),
            Verdict::Inconclusive => false,
        };
        self.retried_by.is_none() && self.review.as_ref().is_some_and(is_decided)
    }
}
