//! What the runtime needs from a database. Every change is durable before its method returns.

use std::sync::Arc;

use async_trait::async_trait;
use novo_journal::{Action, Budget, JournalStore, WriteKey};
use novo_primitives::{
    AgentId, ApprovalId, AuditId, KeyId, Name, OrganizationId, Page, PageRequest, RunId,
    StandingApprovalId, StoreError, ThreadId, Timestamp,
};
use novo_signing::Digest;

use crate::{
    Agent, Approval, ApprovalFilter, ApprovalStatus, AuditEntry, AuditFilter, ConfigurationStore,
    CreationStore, Event, EventFilter, FirstApproval, HealthStore, Key, KeyPatch, NamedThread,
    NewEvent, Organization, PeopleStore, Receipt, Run, RunFilter, RunStatus, SignInStore,
    StandingApproval, StandingFilter, Thread, ThreadNamer, TokenStore, Usage, UsageCursor,
};

type Stored<T> = Result<T, StoreError>;

pub trait RuntimeStore:
    KeyStore
    + AgentStore
    + ConfigurationStore
    + CreationStore
    + RunStore
    + ApprovalStore
    + StandingStore
    + RecordStore
    + JournalStore
    + HealthStore
    + SignInStore
    + PeopleStore
    + TokenStore
{
}

impl<
    T: KeyStore
        + AgentStore
        + ConfigurationStore
        + CreationStore
        + RunStore
        + ApprovalStore
        + StandingStore
        + RecordStore
        + JournalStore
        + HealthStore
        + SignInStore
        + PeopleStore
        + TokenStore,
> RuntimeStore for T
{
}

#[async_trait]
pub trait KeyStore: Send + Sync {
    /// Stores `new`, unless one of its name exists, and returns the one that stands.
    async fn ensure_organization(&self, new: Organization) -> Stored<Organization>;

    async fn organization(&self, id: OrganizationId) -> Stored<Option<Organization>>;

    async fn organizations(&self) -> Stored<Vec<Organization>>;

    async fn pause_writes(&self, organization: OrganizationId, paused: bool) -> Stored<()>;

    async fn insert_key(&self, key: &Key, digest: Digest) -> Stored<()>;

    async fn key_by_digest(&self, digest: Digest) -> Stored<Option<Key>>;

    async fn key(&self, organization: OrganizationId, id: KeyId) -> Stored<Option<Key>>;

    /// Without those that are people's tokens.
    async fn keys(
        &self,
        organization: OrganizationId,
        page: PageRequest<KeyId>,
    ) -> Stored<Page<Key>>;

    /// Never moves `last_used_at` back.
    async fn note_key_use(
        &self,
        organization: OrganizationId,
        id: KeyId,
        at: Timestamp,
    ) -> Stored<()>;

    async fn update_key(
        &self,
        organization: OrganizationId,
        id: KeyId,
        patch: KeyPatch,
    ) -> Stored<Option<Key>>;

    /// The first revocation's time stands. The open approvals of the key's runs expire.
    async fn revoke_key(
        &self,
        organization: OrganizationId,
        id: KeyId,
        at: Timestamp,
    ) -> Stored<Option<Key>>;

    /// Also completes the key's current run and leaves it without one.
    async fn set_key_thread(
        &self,
        organization: OrganizationId,
        id: KeyId,
        thread: ThreadId,
    ) -> Stored<()>;
}

#[async_trait]
pub trait AgentStore: Send + Sync {
    /// Also records what the agent [is found by](crate::AgentConfig::index_keys).
    async fn insert_agent(&self, agent: &Agent) -> Stored<()>;

    /// False unless the stored version is the one before `agent`'s.
    async fn replace_agent(&self, agent: &Agent) -> Stored<bool>;

    async fn agent(&self, organization: OrganizationId, id: AgentId) -> Stored<Option<Agent>>;

    /// Those of `ids` that exist, in any order.
    async fn agents_among(
        &self,
        organization: OrganizationId,
        ids: &[AgentId],
    ) -> Stored<Vec<Agent>>;

    async fn agent_is_enabled(
        &self,
        organization: OrganizationId,
        id: AgentId,
    ) -> Stored<Option<bool>>;

    async fn agents(
        &self,
        organization: OrganizationId,
        page: PageRequest<AgentId>,
    ) -> Stored<Page<Agent>>;

    /// Also of an agent that was deleted.
    async fn agent_name(&self, organization: OrganizationId, id: AgentId) -> Stored<Option<Name>>;

    /// Oldest first, with those that use it through another resource.
    async fn agents_using(
        &self,
        organization: OrganizationId,
        resource: &str,
    ) -> Stored<Vec<AgentId>>;

    /// Also revokes its keys, cancels its runs and expires its open approvals. False if there was no such agent.
    async fn delete_agent(
        &self,
        organization: OrganizationId,
        id: AgentId,
        at: Timestamp,
    ) -> Stored<bool>;
}

/// A run, with the facts that decide whether it may go on.
#[derive(Debug, Clone)]
pub struct StoredRun {
    pub run: Run,
    /// By [`Key::is_in_force`].
    pub is_key_usable: bool,
    pub key_expires_at: Option<Timestamp>,
    /// None if the agent was deleted.
    pub agent_version: Option<u32>,
    pub has_read_private: bool,
}

#[async_trait]
pub trait RunStore: Send + Sync {
    async fn insert_thread(&self, thread: &Thread) -> Stored<()>;

    async fn thread(&self, organization: OrganizationId, id: ThreadId) -> Stored<Option<Thread>>;

    /// Ends a thread for good: its runs can do nothing more, its workspace is retired, and a key
    /// that worked in it has no thread. Gives the runs that were running, or None if there is no
    /// such thread.
    async fn end_thread(
        &self,
        organization: OrganizationId,
        id: ThreadId,
    ) -> Stored<Option<Vec<RunId>>>;

    /// Erases the runs, events, approvals and journal of a thread, if it has been ended.
    async fn erase_thread(&self, organization: OrganizationId, id: ThreadId) -> Stored<()>;

    async fn note_private_read(&self, organization: OrganizationId, thread: ThreadId)
    -> Stored<()>;

    async fn insert_run(&self, run: &Run, token: Digest) -> Stored<()>;

    /// Stores `run` as the key's current one. False if the key's thread or run is no longer as in `key`.
    async fn start_key_run(&self, key: &Key, run: &Run) -> Stored<bool>;

    async fn named_thread(
        &self,
        organization: OrganizationId,
        namer: ThreadNamer,
        name: &Name,
    ) -> Stored<Option<NamedThread>>;

    /// Stores `run` as the latest of its key's or its person's thread of this name, after `previous`. Without one,
    /// it stores the thread too. False if the name is no longer as it was seen.
    async fn start_named_run(
        &self,
        name: &Name,
        previous: Option<RunId>,
        run: &Run,
    ) -> Stored<bool>;

    async fn run_by_token(&self, token: Digest) -> Stored<Option<(OrganizationId, RunId)>>;

    async fn stored_run(
        &self,
        organization: OrganizationId,
        id: RunId,
    ) -> Stored<Option<StoredRun>>;

    async fn runs(
        &self,
        organization: OrganizationId,
        filter: RunFilter,
        page: PageRequest<RunId>,
    ) -> Stored<Page<Run>>;

    /// False if it had ended already. Unless it is completed, its open approvals expire.
    async fn end_run(
        &self,
        organization: OrganizationId,
        id: RunId,
        status: RunStatus,
    ) -> Stored<bool>;

    /// Remembers a fact for the rest of a run. False if it was known.
    async fn flag_run(&self, organization: OrganizationId, run: RunId, flag: &str) -> Stored<bool>;

    async fn run_flags(&self, organization: OrganizationId, run: RunId) -> Stored<Vec<String>>;

    /// Counts one against every budget or, if one is used up, against none, and returns that one.
    async fn spend(
        &self,
        organization: OrganizationId,
        budgets: Vec<Budget>,
    ) -> Stored<Result<(), Budget>>;
}

/// What a thread has on record under one [`WriteKey`].
#[derive(Debug, Clone, Default)]
pub struct WriteHistory {
    pub latest_action: Option<Action>,
    /// The latest that is neither completed, failed nor retried.
    pub open_action: Option<Action>,
    pub latest_approval: Option<Approval>,
}

#[async_trait]
pub trait ApprovalStore: Send + Sync {
    /// False if the call already has an approval with this attempt number, or its run has ended.
    /// Its [standing approval](Approval::standing) is stored with it.
    async fn insert_approval(&self, approval: &Approval) -> Stored<bool>;

    async fn approval(
        &self,
        organization: OrganizationId,
        id: ApprovalId,
    ) -> Stored<Option<Approval>>;

    /// `filter.status` is the status at `now`.
    async fn approvals(
        &self,
        organization: OrganizationId,
        filter: ApprovalFilter,
        now: Timestamp,
        page: PageRequest<ApprovalId>,
    ) -> Stored<Page<Approval>>;

    /// Stores the status and decision of `decided`, and makes its
    /// [standing approval](Approval::standing) or, for a denial, ends it. False unless the stored
    /// approval is open, and its status is `from`.
    async fn decide_approval(&self, decided: &Approval, from: ApprovalStatus) -> Stored<bool>;

    /// False unless the approval is pending, and has had none.
    async fn note_first_approval(
        &self,
        organization: OrganizationId,
        id: ApprovalId,
        first: &FirstApproval,
    ) -> Stored<bool>;

    /// It is stored before its approval, so that whoever sees that can read it.
    async fn insert_whole_diff(&self, approval: &Approval, diff: String) -> Stored<()>;

    async fn whole_diff(
        &self,
        organization: OrganizationId,
        id: ApprovalId,
    ) -> Stored<Option<String>>;

    /// Those of `ids` that are pending at `now`.
    async fn pending_approvals(
        &self,
        organization: OrganizationId,
        ids: &[ApprovalId],
        now: Timestamp,
    ) -> Stored<Vec<ApprovalId>>;

    /// The thread's oldest approvals from `first` on that have neither expired nor been
    /// [reported](crate::Received::Report).
    async fn unreported_approvals(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
        first: ApprovalId,
        now: Timestamp,
        limit: usize,
    ) -> Stored<Vec<ApprovalId>>;

    /// Notes that a later run waits for an approval too. False if that run has ended.
    async fn adopt_approval(
        &self,
        organization: OrganizationId,
        id: ApprovalId,
        run: RunId,
    ) -> Stored<bool>;

    /// Expires an approval early. False if it was denied or used meanwhile.
    async fn retire_approval(&self, organization: OrganizationId, id: ApprovalId) -> Stored<bool>;

    async fn write_history(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
        key: &WriteKey,
    ) -> Stored<WriteHistory>;

    /// The content of the thread's latest action or approval.
    async fn latest_write(
        &self,
        organization: OrganizationId,
        thread: ThreadId,
    ) -> Stored<Option<Digest>>;
}

/// It gives only the standing approvals that are in force on the store's clock.
#[async_trait]
pub trait StandingStore: Send + Sync {
    async fn standing_approvals(
        &self,
        organization: OrganizationId,
        filter: StandingFilter,
        page: PageRequest<StandingApprovalId>,
    ) -> Stored<Page<StandingApproval>>;

    /// Once this returns, no write is claimed under it. False if it had been withdrawn already.
    async fn withdraw_standing_approval(
        &self,
        organization: OrganizationId,
        id: StandingApprovalId,
    ) -> Stored<bool>;
}

#[derive(Debug, Default)]
pub struct Batch {
    pub settlements: Vec<novo_journal::Settlement>,
    pub events: Vec<NewEvent>,
    pub audit: Vec<AuditEntry>,
    /// To be added to the stored counts.
    pub usage: Vec<Usage>,
    pub receipts: Vec<Receipt>,
}

#[async_trait]
pub trait RecordStore: Send + Sync {
    /// Stores all of it or nothing. Each run's events are numbered in order, and become visible in
    /// that order; the run's `last_active_at` follows them.
    async fn append(&self, batch: Arc<Batch>) -> Stored<()>;

    /// Oldest first.
    async fn events(
        &self,
        organization: OrganizationId,
        run: RunId,
        filter: EventFilter,
        page: PageRequest<u32>,
    ) -> Stored<Page<Event>>;

    async fn audit(
        &self,
        organization: OrganizationId,
        filter: AuditFilter,
        page: PageRequest<AuditId>,
    ) -> Stored<Page<AuditEntry>>;

    async fn usage(
        &self,
        organization: OrganizationId,
        first_day: String,
        last_day: String,
        after: Option<UsageCursor>,
    ) -> Stored<Page<Usage>>;
}
