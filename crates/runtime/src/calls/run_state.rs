//! A run as its calls see it.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use novo_journal::CallId;
use novo_primitives::{KeyId, OrganizationId, PersonId, RunId, StoreError, ThreadId, Timestamp};
use novo_tools::{CallContext, Text};

use crate::{
    BodyRoom, Gateway, GatewayError, Principal, Role, Run, RunStatus, calls::limits::RunCounters,
    calls::toolset::Toolset, identity::principal::Credential,
};

const NO_SUCH_RUN: GatewayError = GatewayError::NotFound("run");

pub(crate) struct RunState {
    pub(crate) run: Run,
    /// None once the agent is deleted, or the key that opened the run is off.
    toolset: Option<Arc<Toolset>>,
    /// Whose token opened the run.
    pub(crate) key_person: Option<PersonId>,
    has_read_private: AtomicBool,
    pub(crate) counters: Arc<RunCounters>,
}

impl RunState {
    /// The agent's tools, while the run may use them.
    pub(crate) fn live(&self, now: Timestamp) -> Result<&Arc<Toolset>, GatewayError> {
        match self.run.status_at(now) {
            RunStatus::Running => {
                self.toolset.as_ref().ok_or(GatewayError::RunEnded(RunStatus::Cancelled))
            }
            status => Err(GatewayError::RunEnded(status)),
        }
    }

    pub(crate) fn has_read_private(&self) -> bool {
        self.has_read_private.load(Ordering::SeqCst)
    }
}

/// Proof that a caller may use a run. It lasts for one request.
#[derive(Clone)]
pub struct RunAccess {
    pub(crate) state: Arc<RunState>,
    /// The caller's key or, for a run token, the one that opened the run.
    pub(crate) key: KeyId,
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
    /// The run with this id, if `principal` may work in it.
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
        let key = match &principal.0 {
            Credential::RunToken { run, .. } if *run == id => state.run.key_id,
            Credential::Key(key)
                if key.agent_id.is_none_or(|agent| agent == state.run.agent_id) =>
            {
                key.id
            }
            _ => return Err(NO_SUCH_RUN),
        };
        Ok(RunAccess {
            state,
            key,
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
            let toolset = match stored.agent_version.filter(|_| stored.is_key_usable) {
                Some(version) => self.toolset(organization, stored.run.agent_id, version).await?,
                None => None,
            };
            let has_read_private = stored.has_read_private.into();
            Ok::<_, GatewayError>(Arc::new(RunState {
                run: stored.run,
                toolset,
                key_person: stored.key_person,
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
