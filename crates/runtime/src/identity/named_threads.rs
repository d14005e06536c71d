//! The threads that an agent key or a person's token selects by name.

use std::time::Duration;

use moka::sync::Cache;
use novo_primitives::{AgentId, KeyId, Name, PersonId, RunId, ThreadId};

use crate::{
    Actor, GatewayError, Identity, Key, Principal, RunAccess,
    identity::principal::UNKNOWN_CREDENTIAL,
};

const REMEMBERED_NAMES: u64 = 100_000;
const IDLE_LIFE: Duration = Duration::from_mins(30);

/// Whose names they are. A person's outlast their tokens, so a new login keeps its branches.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ThreadNamer {
    Key(KeyId),
    Person(PersonId, AgentId),
}

/// The thread of some name, and the latest run that the name has started.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NamedThread {
    pub thread: ThreadId,
    pub run: RunId,
}

/// The run that each name was last seen with. A name only gets another once that one has ended,
/// which is checked at each use, so an entry needs no outdating.
pub(crate) struct NamedRuns(Cache<(ThreadNamer, Name), RunId>);

impl NamedRuns {
    pub(crate) fn new() -> Self {
        Self(Cache::builder().max_capacity(REMEMBERED_NAMES).time_to_idle(IDLE_LIFE).build())
    }
}

impl Identity<'_> {
    /// The current run of the key's thread of this name. Each is started if need be.
    pub(super) async fn named_run(
        self,
        principal: &Principal,
        key: &Key,
        agent: AgentId,
        name: &Name,
    ) -> Result<RunAccess, GatewayError> {
        let namer = key
            .person_id
            .map_or(ThreadNamer::Key(key.id), |person| ThreadNamer::Person(person, agent));
        let (remembered, selector) = (&self.gateway.0.named_runs.0, (namer, name.clone()));
        if let Some(run) = remembered.get(&selector)
            && let Some(access) = self.if_running(principal, run).await?
        {
            return Ok(access);
        }
        // A lost race means that another client started the run, which the next attempt finds.
        loop {
            let seen = self.store().named_thread(key.organization_id, namer, name).await?;
            if let Some(seen) = seen
                && let Some(access) = self.if_running(principal, seen.run).await?
            {
                remembered.insert(selector, seen.run);
                return Ok(access);
            }
            let stored = self.store().key(key.organization_id, key.id).await?;
            self.key_in_force(stored).await?.ok_or(UNKNOWN_CREDENTIAL)?;
            self.check_enabled(key.organization_id, agent).await?;
            let thread = seen.map_or_else(|| self.ambient().new_id(), |seen| seen.thread);
            let run = self.run_of(key, agent, thread).await?;
            if self.store().start_named_run(name, seen.map(|seen| seen.run), &run).await? {
                self.record_run(&run, Actor::Key(key.id), "run.open");
            }
        }
    }

    /// None if the run has ended, has stopped with the token that opened it, or is gone with its
    /// thread.
    async fn if_running(
        self,
        principal: &Principal,
        run: RunId,
    ) -> Result<Option<RunAccess>, GatewayError> {
        let now = self.ambient().now();
        match self.gateway.run_access(principal, run).await {
            Ok(access) if access.state.live(now).is_ok() => Ok(Some(access)),
            Ok(_) | Err(GatewayError::NotFound(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
