//! A run as its calls see it.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use novo_journal::CallId;
use novo_primitives::{KeyId, OrganizationId, PersonId, RunId, StoreError, ThreadId, Timestamp};
use novo_tools::{CallContext, Text};

use crate::{
    Actor, BodyRoom, Gateway, GatewayError, Principal, Role, Run, RunStatus, calls::asker::Asker,
    calls::limits::RunCounters, calls::toolset::Toolset, identity::principal::Credential,
};

const NO_SUCH_RUN: GatewayError = GatewayError::NotFound("run");

pub(crate) struct RunState {
    pub(crate) run: Run,
    /// None once the agent is deleted, or the key that opened the run is off.
    toolset: Option<Arc<Toolset>>,
    pub(crate) asker: Asker,
    key_expires_at: Option<Timestamp>,
    has_read_private: AtomicBool,
    pub(crate) counters: Arc<RunCounters>,
}

impl RunState {
    /// The agent's tools, while the run may use them.
    pub(crate) fn live(&self, now: Timestamp) -> Result<&Arc<Toolset>, GatewayError> {
        match self.run.status_at(now) {
            RunStatus::Running => self
                .toolset
                .as_ref()
                .filter(|_| !self.has_expired_key(now))
                .ok_or(GatewayError::RunEnded(RunStatus::Cancelled)),
            status => Err(GatewayError::RunEnded(status)),
        }
    }

    /// Of the key that opened the run.
    pub(crate) fn has_expired_key(&self, now: Timestamp) -> bool {
        self.key_expires_at.is_some_and(|end| end <= now)
    }

    pub(crate) fn has_read_private(&self) -> bool {
        self.has_read_private.load(Ordering::SeqCst)
    }
}

/// Proof that a caller may use a run. It lasts for one request.
#[derive(Clone)]
pub struct RunAccess {
    pub(crate) state: Arc<RunState>,
    /// The caller's key or, for a run token or a person's session, the one that opened the run.
    pub(crate) key: KeyId,
    /// The person who is looking at the run in the console.
    pub(crate) watcher: Option<PersonId>,
    /// False for one who may only read the run and end it.
    may_work: bool,
    room: Option<Arc<BodyRoom>>,
    /// See [`ModelClient`](crate::ModelClient).
    pub(super) is_model_client: bool,
    pub(super) hears_progress: bool,
    pub(super) follow_ups_made: super::follow_ups::FollowUpCount,
}

impl RunAccess {
    pub fn thread(&self) -> ThreadId {
        self.state.run.thread_id
    }

    pub fn run_id(&self) -> RunId {
        self.state.run.id
    }

    pub(crate) fn actor(&self) -> Actor {
        self.watcher.map_or(Actor::Key(self.key), Actor::Person)
    }

    /// A call counts as its run's person's, so not even an admin may make one for them.
    pub(crate) fn check_may_work(&self) -> Result<(), GatewayError> {
        let refusal = GatewayError::Forbidden("the run's token, or one of whoever opened the run");
        self.may_work.then_some(()).ok_or(refusal)
    }

    pub(crate) fn max_text_bytes(&self) -> usize {
        if self.is_model_client { super::client::MAX_TEXT_BYTES } else { Text::DEFAULT_CAP }
    }

    /// Says whether the client is sent progress, which lets it wait longer for an approval.
    pub fn hearing_progress(self, hears_progress: bool) -> Self {
        Self { hears_progress, ..self }
    }

    /// Keeps the room of the request's body for as long as its call runs, which can be longer than
    /// its client waits.
    pub fn holding(mut self, room: BodyRoom) -> Self {
        self.room = (!room.is_empty()).then(|| room.into());
        self
    }
}

impl Gateway {
    /// The run with this id, if `principal` may see it. A person's run is closed to all but them and
    /// admins, and the keys' runs are closed to every person but admins.
    pub async fn run_access(
        &self,
        principal: &Principal,
        id: RunId,
    ) -> Result<RunAccess, GatewayError> {
        if principal.key().is_some_and(|key| key.role == Role::Approver) {
            return Err(GatewayError::Forbidden(
                "the run's token, the agent's key or an admin key",
            ));
        }
        let state = self.run_state(principal.organization(), id).await?;
        let is_own = principal.person() == state.run.person_id
            && principal.agent().is_none_or(|agent| agent == state.run.agent_id);
        let (key, watcher) = match &principal.0 {
            Credential::RunToken { run, .. } if *run == id => (state.run.key_id, None),
            Credential::RunToken { .. } => return Err(NO_SUCH_RUN),
            _ if !is_own && principal.admin().is_err() => return Err(NO_SUCH_RUN),
            Credential::Key(key) => (key.id, None),
            Credential::Person(person) => (state.run.key_id, Some(person.id)),
        };
        Ok(RunAccess {
            state,
            key,
            watcher,
            may_work: is_own && watcher.is_none(),
            room: None,
            is_model_client: false,
            hears_progress: false,
            follow_ups_made: None,
        })
    }

    pub(crate) async fn run_state(
        &self,
        organization: OrganizationId,
        id: RunId,
    ) -> Result<Arc<RunState>, GatewayError> {
        let load = || async {
            let stored = self.store().stored_run(organization, id).await?.ok_or(NO_SUCH_RUN)?;
            let Run { agent_id, person_id, .. } = stored.run;
            let person = match person_id {
                Some(person) => self.store().person(organization, person).await?,
                None => None,
            };
            let may_go_on = stored.is_key_usable && person.is_some() == person_id.is_some();
            let toolset = match stored.agent_version.filter(|_| may_go_on) {
                Some(version) => {
                    self.toolset(organization, agent_id, version, person.as_ref()).await?
                }
                None => None,
            };
            let has_rules = toolset.as_ref().is_some_and(|it| !it.agent.config.rules.is_empty());
            let claim = stored.run.on_behalf_of.as_ref().filter(|_| has_rules);
            let asker = match &person {
                Some(person) => Asker::signed_in(person),
                None => self.claimed_asker(organization, claim).await?,
            };
            let has_read_private = stored.has_read_private.into();
            Ok::<_, GatewayError>(Arc::new(RunState {
                run: stored.run,
                toolset,
                key_expires_at: stored.key_expires_at,
                asker,
                has_read_private,
                counters: self.0.rates.of(id),
            }))
        };
        self.0.run_states.get((organization, id), self.stamp(), load).await
    }

    /// Whether the thread has read a private repository, even through another run or node a moment ago.
    pub(crate) async fn has_read_private(&self, state: &RunState) -> Result<bool, StoreError> {
        if !state.has_read_private() {
            let thread = self.store().thread(state.run.organization, state.run.thread_id).await?;
            if thread.is_none_or(|thread| thread.has_read_private) {
                state.has_read_private.store(true, Ordering::SeqCst);
            }
        }
        Ok(state.has_read_private())
    }

    /// Commits the fact before any private data is returned.
    pub(crate) async fn note_private_read(&self, state: &RunState) -> Result<(), StoreError> {
        if !state.has_read_private() {
            self.store().note_private_read(state.run.organization, state.run.thread_id).await?;
            state.has_read_private.store(true, Ordering::SeqCst);
        }
        Ok(())
    }

    pub(crate) fn call_context(&self, run: &Run, call_id: Option<CallId>) -> CallContext {
        CallContext {
            organization: run.organization,
            agent: run.agent_id,
            thread: run.thread_id,
            run: run.id,
            call_id,
            max_text_bytes: Text::DEFAULT_CAP,
            ambient: self.ambient().clone(),
        }
    }
}
