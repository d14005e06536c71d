//! A run as its calls see it.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use novo_journal::CallId;
use novo_primitives::{KeyId, OrganizationId, RunId, StoreError, Timestamp};
use novo_tools::{CallContext, Text, ToolFamily, ToolSpec};
use serde_json::json;

use crate::{
    BodyRoom, Gateway, GatewayError, Principal, Role, Run, RunStatus, calls::limits::CallRate,
    calls::profile::Profile, identity::principal::Credential,
};

const NO_SUCH_RUN: GatewayError = GatewayError::NotFound("run");

pub(crate) struct Session {
    pub(crate) run: Run,
    /// None once the agent is deleted, or the key that opened the run is off.
    profile: Option<Arc<Profile>>,
    has_read_private: AtomicBool,
    pub(crate) rate: Arc<CallRate>,
}

impl Session {
    /// The agent's tools, while the run may use them.
    pub(crate) fn live(&self, now: Timestamp) -> Result<&Arc<Profile>, GatewayError> {
        match self.run.status_at(now) {
            RunStatus::Running => {
                self.profile.as_ref().ok_or(GatewayError::RunEnded(RunStatus::Cancelled))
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
    pub(crate) session: Arc<Session>,
    /// The caller's key or, for a run token, the one that opened the run.
    pub(crate) key: KeyId,
    room: Option<Arc<BodyRoom>>,
}

impl RunAccess {
    /// Keeps the room of the request's body for as long as its call runs, which can be longer than
    /// its client waits.
    pub fn holding(mut self, room: BodyRoom) -> Self {
        self.room = (!room.is_empty()).then(|| room.into());
        self
    }
}

impl Gateway {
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
        let session = self.session(principal.organization(), id).await?;
        let key = match &principal.0 {
            Credential::RunToken { run, .. } if *run == id => session.run.key_id,
            Credential::Key(key)
                if key.agent_id.is_none_or(|agent| agent == session.run.agent_id) =>
            {
                key.id
            }
            _ => return Err(NO_SUCH_RUN),
        };
        Ok(RunAccess { session, key, room: None })
    }

    pub async fn tools(&self, access: &RunAccess) -> Result<Vec<Arc<ToolSpec>>, GatewayError> {
        let profile = access.session.live(self.ambient().now())?;
        if profile.check_enabled().is_err() {
            return Ok(Vec::new());
        }
        let context = self.call_context(&access.session.run, None);
        let lists = profile.families.iter().map(|family| family.list(&context));
        Ok(futures_util::future::join_all(lists).await.concat())
    }

    /// The agent's context, then its repository's instruction file. A file that cannot be read is
    /// left out, with an event, so that a GitHub outage stops no run from opening.
    pub async fn instructions(&self, access: &RunAccess) -> Result<String, GatewayError> {
        let session = &access.session;
        let profile = session.live(self.ambient().now())?;
        let context = &profile.agent.config.context;
        let Some(github) = profile.github.as_ref().filter(|_| profile.check_enabled().is_ok())
        else {
            return Ok(context.clone());
        };
        match github.repository_instructions(&self.call_context(&session.run, None)).await {
            Ok(Some(file)) => {
                if profile.has_private_instructions || github.has_turned_private(None) {
                    self.note_private_read(session).await?;
                }
                Ok(format!("{context}\n\n{file}").trim_start().to_owned())
            }
            Ok(None) => Ok(context.clone()),
            Err(error) => {
                let Run { organization, id, .. } = session.run;
                self.records().emit(
                    organization,
                    id,
                    "data-novo-instructions-unavailable",
                    &json!({"error": error}),
                );
                Ok(context.clone())
            }
        }
    }

    pub(crate) async fn session(
        &self,
        organization: OrganizationId,
        id: RunId,
    ) -> Result<Arc<Session>, GatewayError> {
        let load = || async {
            let standing = self.store().run_standing(organization, id).await?.ok_or(NO_SUCH_RUN)?;
            let profile = match standing.agent_version.filter(|_| standing.is_key_usable) {
                Some(version) => self.profile(organization, standing.run.agent_id, version).await?,
                None => None,
            };
            let has_read_private = standing.has_read_private.into();
            Ok::<_, GatewayError>(Arc::new(Session {
                run: standing.run,
                profile,
                has_read_private,
                rate: self.0.rates.of(id),
            }))
        };
        self.0.sessions.get((organization, id), self.stamp(), load).await
    }

    /// Commits the fact before any private data is returned.
    pub(crate) async fn note_private_read(&self, session: &Session) -> Result<(), StoreError> {
        if !session.has_read_private() {
            self.store().note_private_read(session.run.organization, session.run.thread_id).await?;
            session.has_read_private.store(true, Ordering::SeqCst);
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
