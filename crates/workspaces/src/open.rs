use std::sync::Arc;

use novo_primitives::ExposeSecret;
use novo_replies::ToolError;
use tokio::sync::MutexGuard;

use crate::{
    ManagedConfig, Redactor, Sandbox, SandboxSettings, Variable, WorkspaceError, Workspaces,
    slot::{Slot, State},
};

/// How many values from before a rotation are still hidden.
const MAX_PAST_SECRETS: usize = 64;

/// A thread's workspace, found on this node and not tainted. It is not idle while this lives.
pub struct OpenWorkspace {
    pub(crate) service: Workspaces,
    pub(crate) slot: Arc<Slot>,
}

impl OpenWorkspace {
    /// The agent's sandbox. It is started if need be, and again if its network has changed.
    pub async fn sandbox(
        &self,
        config: &ManagedConfig,
    ) -> Result<Arc<dyn Sandbox>, WorkspaceError> {
        let service = &self.service.0;
        let wanted = config.egress(&service.settings.network);
        let mut state = self.slot.state.lock().await;
        state.check_not_shut()?;
        if let State::Running { sandbox, egress, .. } = &*state {
            if *egress == wanted && sandbox.is_running() {
                return Ok(sandbox.clone());
            }
            self.service.terminate(self.slot.tree).await?;
            *state = State::Stopped;
        }
        let place = self.service.place_for_sandbox().await?;
        let identity = service.settings.identity.identity().await;
        let settings = SandboxSettings { egress: wanted, identity };
        let sandbox = service.provider.resume(self.slot.tree, &settings).await?;
        *state =
            State::Running { sandbox: sandbox.clone(), egress: settings.egress, _place: place };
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
            contexts => source.variables(self.slot.tree.organization, contexts).await?,
        };
        let mut known = self.slot.secrets.lock();
        known.retain(|past| {
            variables.iter().all(|current| current.value.expose_secret() != past.expose_secret())
        });
        let forgotten = known.len().saturating_sub(MAX_PAST_SECRETS);
        known.drain(..forgotten);
        known.extend(variables.iter().map(|variable| variable.value.clone()));
        Ok((variables, Redactor::new(known.iter())))
    }

    /// Keeps edits that arrive together from overwriting one another.
    pub async fn lock_edits(&self) -> MutexGuard<'_, ()> {
        self.slot.edits.lock().await
    }
}

impl Drop for OpenWorkspace {
    fn drop(&mut self) {
        *self.slot.last_used.lock() = self.service.0.ambient.now();
    }
}
