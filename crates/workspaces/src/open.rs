use std::sync::{Arc, atomic::Ordering};

use novo_primitives::{ExposeSecret, ThreadId};
use novo_replies::ToolError;
use tokio::sync::MutexGuard;

use crate::{
    Interruption, ManagedConfig, Redactor, Removal, Sandbox, SandboxSettings, Variable,
    WorkspaceError, Workspaces,
    local::{LocalWorkspace, State},
    runs::Interruptions,
};

/// How many values from before a rotation are still hidden.
const MAX_PAST_SECRETS: usize = 64;

/// A thread's workspace, found on this node and not tainted. It is not idle while this lives.
pub struct OpenWorkspace {
    pub(crate) service: Workspaces,
    pub(crate) local: Arc<LocalWorkspace>,
    pub(crate) thread: ThreadId,
    /// None unless it was opened for a run.
    pub(crate) interruptions: Option<Interruptions>,
}

impl OpenWorkspace {
    /// The agent's sandbox. It is started if need be, and again if its network has changed.
    pub async fn sandbox(
        &self,
        config: &ManagedConfig,
    ) -> Result<Arc<dyn Sandbox>, WorkspaceError> {
        let service = &self.service.0;
        let wanted = config.egress(&service.settings.network);
        let mut state = self.local.state.lock().await;
        state.check_not_shut()?;
        if let State::Running { sandbox, egress, .. } = &*state {
            if *egress == wanted && sandbox.is_running() {
                return Ok(sandbox.clone());
            }
            self.service.terminate(self.local.tree).await?;
            *state = State::Stopped;
        }
        let slot = self.service.sandbox_slot(self.local.tree.organization).await?;
        let identity = service.settings.identity.identity().await;
        let settings = SandboxSettings { egress: wanted, identity };
        let sandbox = service.provider.resume(self.local.tree, &settings).await?;
        *state = State::Running { sandbox: sandbox.clone(), egress: settings.egress, _slot: slot };
        Ok(sandbox)
    }

    /// The variables that a command receives now, and what hides them. That also hides earlier
    /// values, which a file or a process may still hold.
    pub async fn secrets(
        &self,
        config: &ManagedConfig,
    ) -> Result<(Vec<Variable>, Redactor), ToolError> {
        let source = &self.service.0.settings.secrets;
        let variables = match config.secret_context_ids.as_slice() {
            [] => Vec::new(),
            contexts => source.variables(self.local.tree.organization, contexts).await?,
        };
        let mut known = self.local.secrets.lock();
        known.retain(|past| {
            variables.iter().all(|current| current.value.expose_secret() != past.expose_secret())
        });
        let forgotten = known.len().saturating_sub(MAX_PAST_SECRETS);
        known.drain(..forgotten);
        known.extend(variables.iter().map(|variable| variable.value.clone()));
        Ok((variables, Redactor::new(known.iter())))
    }

    /// Resolves when this call's command must end, which may be never.
    pub async fn interrupted(&self) -> Interruption {
        if let Some(mut interruptions) = self.interruptions.clone()
            && let Ok(Some(reason)) =
                interruptions.wait_for(Option::is_some).await.map(|seen| *seen)
        {
            return reason;
        }
        std::future::pending().await
    }

    /// Why the thread's earlier workspace is gone, for the first caller who asks. If the store
    /// fails, a later caller hears it.
    pub async fn take_removal(&self) -> Option<Removal> {
        if self.local.has_told_of_removal.load(Ordering::Relaxed) {
            return None;
        }
        let taken =
            self.service.0.store.take_removal(self.local.tree.organization, self.thread).await;
        self.local.has_told_of_removal.store(taken.is_ok(), Ordering::Relaxed);
        taken.ok().flatten()
    }

    /// Keeps edits that arrive together from overwriting one another.
    pub async fn lock_edits(&self) -> MutexGuard<'_, ()> {
        self.local.edits.lock().await
    }
}

impl Drop for OpenWorkspace {
    fn drop(&mut self) {
        *self.local.last_used.lock() = self.service.0.ambient.now();
    }
}
