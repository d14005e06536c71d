//! Opening, finding and ending runs.

pub(crate) mod record;

use novo_primitives::{
    AgentId, ExposeSecret, InvalidField, Name, OrganizationId, Page, PageRequest, RunId, ThreadId,
};
use novo_signing::{Digest, new_token};

use crate::{
    Actor, AuditEntry, AuditKind, GatewayError, Identity, Key, NewRun, OpenedRun, Principal, Role,
    Run, RunAccess, RunFilter, RunStatus, Thread, identity::fresh::Subject,
    identity::principal::Credential, identity::runs::record::TOKEN_PREFIX,
};

const NEEDS_AGENT: GatewayError = GatewayError::Forbidden("a run token or an agent key");
const NEEDS_RUN_KEY: GatewayError = GatewayError::Forbidden("an admin key or the agent's key");

impl Identity<'_> {
    pub async fn open_run(
        self,
        principal: &Principal,
        new: NewRun,
    ) -> Result<OpenedRun, GatewayError> {
        let key = run_key(principal)?;
        let ttl = new.ttl()?;
        let agent = new
            .agent_id
            .or(key.agent_id)
            .ok_or_else(|| InvalidField::new("agentId", "is required"))?;
        if key.agent_id.is_some_and(|own| own != agent) {
            return Err(GatewayError::Forbidden("that agent's key or an admin key"));
        }
        if key.person_id.is_some() && new.on_behalf_of.is_some() {
            let rule = "leave it out: a person's token always acts for that person";
            return Err(InvalidField::new("onBehalfOf", rule).into());
        }
        let mut run = self.new_run(key, agent, new.thread_id).await?;
        (run.on_behalf_of, run.expires_at) = (new.on_behalf_of, Some(run.created_at + ttl));
        let token = new_token(TOKEN_PREFIX, self.ambient());
        self.store().insert_run(&run, Digest::of(token.expose_secret())).await?;
        self.record_run(&run, Actor::Key(key.id), "run.open");

        let access = self.gateway.run_access(principal, run.id).await?;
        let band = access.state.live(run.created_at)?.agent.config.band.clone();
        Ok(OpenedRun {
            run,
            token,
            instructions: self.gateway.calls().instructions(&access).await?,
            band,
        })
    }

    /// The current run of an agent key's thread of this name, or else [`own_run`](Self::own_run).
    /// A run token stays in its thread whatever the name, or it could shed that thread's history.
    pub async fn selected_run(
        self,
        principal: &Principal,
        thread_name: Option<&Name>,
    ) -> Result<RunAccess, GatewayError> {
        match (principal.key(), principal.agent(), thread_name) {
            (Some(key), Some(agent), Some(name)) => {
                Box::pin(self.named_run(principal, key, agent, name)).await
            }
            _ => self.own_run(principal).await,
        }
    }

    /// The run of a run token, or the current run of an agent key, which starts if need be.
    pub async fn own_run(self, principal: &Principal) -> Result<RunAccess, GatewayError> {
        let mut key = match &principal.0 {
            Credential::RunToken { run, .. } => {
                return self.gateway.run_access(principal, *run).await;
            }
            Credential::Key(key) => key.clone(),
            Credential::Person(_) => return Err(NEEDS_AGENT),
        };
        let agent = key.agent_id.ok_or(NEEDS_AGENT)?;
        // A lost race means that another client started the run, which the next attempt finds.
        loop {
            if let Some(current) = key.run_id {
                let access = self.gateway.run_access(principal, current).await?;
                if access.state.run.status_at(self.ambient().now()) == RunStatus::Running {
                    return Ok(access);
                }
            }
            let run = Box::pin(self.new_run(&key, agent, key.thread_id)).await?;
            if self.store().start_key_run(&key, &run).await? {
                self.record_run(&run, Actor::Key(key.id), "run.open");
            }
            self.gateway.outdate(Subject::Key(key.id));
            let reloaded = self.store().key(key.organization_id, key.id).await?;
            key = Key::usable(reloaded, self.ambient().now())?.into();
        }
    }

    pub async fn run(self, access: &RunAccess) -> Result<Run, GatewayError> {
        let Run { organization, id, .. } = access.state.run;
        let stored = self.store().stored_run(organization, id).await?;
        Ok(stored.ok_or(GatewayError::NotFound("run"))?.run.seen_at(self.ambient().now()))
    }

    pub async fn runs(
        self,
        principal: &Principal,
        filter: RunFilter,
        page: PageRequest<RunId>,
    ) -> Result<Page<Run>, GatewayError> {
        check_may_list_and_end(principal)?;
        let mut filter = RunFilter { agent: principal.agent().or(filter.agent), ..filter };
        if principal.admin().is_err() {
            if filter.person.is_some_and(|wanted| Some(wanted) != principal.person()) {
                return Ok(Page { items: Vec::new(), has_more: false });
            }
            (filter.person, filter.is_of_keys) = (principal.person(), principal.person().is_none());
        }
        let (organization, now) = (principal.organization(), self.ambient().now());
        Ok(self.store().runs(organization, filter, page).await?.map(|run| run.seen_at(now)))
    }

    pub async fn complete_run(self, principal: &Principal, id: RunId) -> Result<Run, GatewayError> {
        self.end_run_as(principal, id, RunStatus::Completed).await
    }

    pub async fn cancel_run(self, principal: &Principal, id: RunId) -> Result<Run, GatewayError> {
        self.end_run_as(principal, id, RunStatus::Cancelled).await
    }

    async fn end_run_as(
        self,
        principal: &Principal,
        id: RunId,
        status: RunStatus,
    ) -> Result<Run, GatewayError> {
        check_may_list_and_end(principal)?;
        let access = self.gateway.run_access(principal, id).await?;
        self.end_run(&access, status).await?;
        self.run(&access).await
    }

    /// A run that has already ended stays as it is.
    pub(crate) async fn end_run(
        self,
        access: &RunAccess,
        status: RunStatus,
    ) -> Result<(), GatewayError> {
        let run = &access.state.run;
        // Streams close when they see the end, so everything before it is stored first.
        self.gateway.0.recorder.flush().await;
        if self.store().end_run(run.organization, run.id, status).await? {
            self.gateway.outdate(Subject::Run(run.id));
            self.record_run(run, access.actor(), &format!("run.{status}"));
            self.gateway.0.recorder.wake_streams_of(run.id);
            self.gateway.adapters().end_run(run.id).await;
            if status != RunStatus::Completed {
                self.gateway.workspaces().end_cancelled_commands().await;
            }
        }
        Ok(())
    }

    async fn new_run(
        self,
        key: &Key,
        agent: AgentId,
        thread: Option<ThreadId>,
    ) -> Result<Run, GatewayError> {
        self.check_enabled(key.organization_id, agent).await?;
        let thread = self.thread_for(key, agent, thread).await?;
        self.run_of(key, agent, thread).await
    }

    pub(super) async fn check_enabled(
        self,
        organization: OrganizationId,
        agent: AgentId,
    ) -> Result<(), GatewayError> {
        let is_enabled = self.store().agent_is_enabled(organization, agent).await?;
        let is_enabled =
            is_enabled.ok_or(GatewayError::NoSuchReference { field: "agentId", kind: "agent" })?;
        is_enabled.then_some(()).ok_or(GatewayError::AgentDisabled)
    }

    /// A run that starts now, and is not stored yet.
    pub(super) async fn run_of(
        self,
        key: &Key,
        agent: AgentId,
        thread: ThreadId,
    ) -> Result<Run, GatewayError> {
        let person_name = match key.person_id {
            Some(person) => self.store().person_name(key.organization_id, person).await?,
            None => None,
        };
        let now = self.ambient().now();
        Ok(Run {
            id: self.ambient().new_id(),
            organization: key.organization_id,
            agent_id: agent,
            thread_id: thread,
            key_id: key.id,
            person_id: key.person_id,
            person_name,
            status: RunStatus::Running,
            on_behalf_of: None,
            expires_at: None,
            last_active_at: now,
            created_at: now,
        })
    }

    /// Checks that `thread` is the agent's, and that its person is the key's, or starts one.
    pub(super) async fn thread_for(
        self,
        key: &Key,
        agent: AgentId,
        thread: Option<ThreadId>,
    ) -> Result<ThreadId, GatewayError> {
        let Key { organization_id: organization, person_id, .. } = *key;
        if let Some(id) = thread {
            let thread = self
                .store()
                .thread(organization, id)
                .await?
                .filter(|thread| thread.agent_id == agent && thread.person_id == person_id);
            return thread.map(|thread| thread.id).ok_or(GatewayError::NoSuchReference {
                field: "threadId",
                kind: "thread of this agent",
            });
        }
        let (id, created_at) = (self.ambient().new_id(), self.ambient().now());
        self.store()
            .insert_thread(&Thread {
                id,
                organization,
                agent_id: agent,
                person_id,
                has_read_private: false,
                created_at,
            })
            .await?;
        Ok(id)
    }

    pub(super) fn record_run(self, run: &Run, actor: Actor, name: &str) {
        let entry = AuditEntry {
            key_id: actor.key(),
            acted_by: actor.person(),
            ..self.gateway.records().entry(run.organization, AuditKind::Run, name).of_run(run)
        };
        self.gateway.0.recorder.audit(entry);
    }
}

fn check_may_list_and_end(principal: &Principal) -> Result<(), GatewayError> {
    if principal.member().is_ok() { Ok(()) } else { run_key(principal).map(drop) }
}

fn run_key(principal: &Principal) -> Result<&Key, GatewayError> {
    principal.key().filter(|key| key.role != Role::Approver).ok_or(NEEDS_RUN_KEY)
}
