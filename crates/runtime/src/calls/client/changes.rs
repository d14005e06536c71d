//! Notices when a run's tools change, for a client that lists them again only when it is told to.

use std::{sync::Arc, time::Duration};

use novo_primitives::PageRequest;
use novo_tools::ToolSpec;
use tokio::time::sleep;

use super::ModelClient;
use crate::{GatewayError, RunFilter, RunStatus, admission::streams::StreamSlot};

/// Asking is what finds a change on another node, and what brings a server back to the run.
const LOOK_PAUSE: Duration = Duration::from_secs(2);

pub struct ToolWatch {
    client: ModelClient,
    /// None before the first look.
    known: Option<Vec<Arc<ToolSpec>>>,
    _slot: StreamSlot,
}

impl ModelClient {
    /// Whether the tools can change without an admin's doing, as those of an adapter can.
    pub fn tools_may_change(&self) -> bool {
        self.access.state.live(self.gateway.ambient().now()).is_ok_and(|toolset| {
            let capabilities = &toolset.agent.config.capabilities;
            !(capabilities.tool_servers.is_empty() && capabilities.http.is_empty())
        })
    }

    /// None if there is nothing to watch, or no room.
    pub fn watch_tools(self) -> Option<ToolWatch> {
        let run = &self.access.state.run;
        let slot = self.gateway.0.tool_watches.open_for_run(run.organization, run.id).ok()?;
        self.tools_may_change().then(|| ToolWatch { client: self, known: None, _slot: slot })
    }
}

impl ToolWatch {
    /// Whether the tools differ from the last look's, after a pause. None once the node is stopping.
    pub async fn look(&mut self) -> Option<bool> {
        let closing = self.client.gateway.0.closing.clone();
        let looking = async {
            if self.known.is_some() {
                sleep(LOOK_PAUSE).await;
            }
            let Ok(tools) = self.current_tools().await else {
                self.known.get_or_insert_default();
                return false;
            };
            let is_same = |(a, b): (&Arc<ToolSpec>, &Arc<ToolSpec>)| Arc::ptr_eq(a, b) || a == b;
            let has_changed = self.known.as_ref().is_some_and(|known| {
                known.len() != tools.len() || !known.iter().zip(&tools).all(is_same)
            });
            self.known = Some(tools);
            has_changed
        };
        closing.run_until_cancelled(looking).await
    }

    /// When the run ends, the watch moves to its thread's next one. It neither starts a run nor
    /// keeps one from ending.
    async fn current_tools(&mut self) -> Result<Vec<Arc<ToolSpec>>, GatewayError> {
        let ModelClient { gateway, access } = &mut self.client;
        let (organization, thread) = (access.state.run.organization, access.state.run.thread_id);
        let mut id = access.run_id();
        if access.state.run.status_at(gateway.ambient().now()) != RunStatus::Running {
            let filter = RunFilter { thread: Some(thread), ..RunFilter::default() };
            let newest =
                gateway.store().runs(organization, filter, PageRequest::new(Some(1), None)?);
            id = newest.await?.items.first().map_or(id, |run| run.id);
        }
        access.state = gateway.run_state(organization, id).await?;
        self.client.tools().await
    }
}
