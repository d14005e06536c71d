use std::time::Duration;

use async_trait::async_trait;
use novo_grants::RepositoryId;
use novo_primitives::{
    ActionId, AgentId, ConnectionId, KeyId, OrganizationId, Page, PageRequest, PersonId,
    StoreError, ThreadId, Timestamp,
};
use novo_signing::Digest;

use crate::{Action, ActionStatus, CallId, Intent, NoteKey, Outcome, Review};

/// Where the journal is kept. Every change is durable before its method returns.
#[async_trait]
pub trait JournalStore: Send + Sync {
    /// In one transaction: checks `conditions`, stores the intent with a deadline `send_window` from
    /// now, uses up its approval, takes its branch and marks the action that it retries.
    async fn claim(
        &self,
        intent: &Intent,
        conditions: &Conditions,
        send_window: Duration,
    ) -> Result<Result<(), ClaimRefusal>, StoreError>;

    /// Moves the deadline of an action that has no outcome to `send_window` from now.
    async fn renew(
        &self,
        organization: OrganizationId,
        id: ActionId,
        send_window: Duration,
    ) -> Result<(), StoreError>;

    /// Records a review that the action [accepts](Action::accepts), and then settles it as
    /// `recovered` if that is given.
    async fn review(
        &self,
        intent: &Intent,
        review: &Review,
        recovered: Option<&Outcome>,
    ) -> Result<(), StoreError>;

    async fn action(
        &self,
        organization: OrganizationId,
        id: ActionId,
    ) -> Result<Option<Action>, StoreError>;

    async fn actions(
        &self,
        organization: OrganizationId,
        filter: ActionFilter,
        page: PageRequest<ActionId>,
    ) -> Result<Page<Action>, StoreError>;

    /// Unknown actions of any organization that have not been ruled out, oldest first: those
    /// whose deadline lies at least `min_age` back and, once reviewed, at most `max_age`.
    async fn undecided_actions(
        &self,
        min_age: Duration,
        max_age: Duration,
    ) -> Result<Vec<Action>, StoreError>;

    /// Branch names compare without case.
    async fn owned_branch(
        &self,
        organization: OrganizationId,
        repository: RepositoryId,
        branch: &str,
    ) -> Result<Option<OwnedBranch>, StoreError>;

    async fn note(&self, key: &NoteKey) -> Result<Option<String>, StoreError>;

    /// Replaces any note under the same key.
    async fn set_note(&self, key: &NoteKey, text: String) -> Result<(), StoreError>;
}

/// How a repeated write is recognised within its thread.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum WriteKey {
    Id(CallId),
    Content(Digest),
}

/// What must still hold at the moment of the claim.
#[derive(Debug, Clone)]
pub struct Conditions {
    pub authority: Authority,
    pub budgets: Vec<Budget>,
}

/// The configuration that a write was checked against, beside its intent's run and agent version.
#[derive(Debug, Clone, Copy)]
pub struct Authority {
    pub key: KeyId,
    /// The connection and its revision.
    pub connection: Option<(ConnectionId, u32)>,
    /// The thread has read nothing private, and the decision to send depends on that.
    pub nothing_private_read: bool,
}

/// A counter that refuses once it reaches its limit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Budget {
    /// The field of the agent's `limits`.
    pub name: &'static str,
    pub counter: String,
    pub limit: u32,
    /// When the counter may be forgotten.
    pub expires_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ClaimRefusal {
    /// Something changed since the write was checked: its call id was claimed, its approval or
    /// retry was used, its standing approval has ended, or its key, run, agent or connection is no
    /// longer as it was.
    Outdated,
    WritesPaused,
    /// The database was restored from a backup, and the operator has not confirmed it.
    Restored,
    BranchTaken,
    OverBudget(Budget),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OwnedBranch {
    pub thread: ThreadId,
    /// As its owner spelled it.
    pub name: String,
    /// None until a write to it is known to have completed.
    pub last_pushed: Option<String>,
    /// Where the branch was when its owner took it over. None if its owner made it.
    pub inherited: Option<String>,
    /// The newest commits that someone else added since, and that its owner's pushes took in.
    pub foreign_commits: Vec<String>,
}

impl OwnedBranch {
    /// The head that a write reports once it has deleted its branch, as git does. It frees the name.
    pub const DELETED: &str = "0000000000000000000000000000000000000000";
}

#[derive(Debug, Clone, Default)]
pub struct ActionFilter {
    /// `OutcomeUnknown` leaves out the writes that have been ruled out.
    pub status: Option<ActionStatus>,
    /// Only the writes whose verdict is `not_found`.
    pub is_ruled_out: bool,
    pub agent: Option<AgentId>,
    pub person: Option<PersonId>,
    pub thread: Option<ThreadId>,
    pub url: Option<String>,
    pub content: Option<Digest>,
}
