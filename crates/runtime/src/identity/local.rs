//! Agents that work on their own machine, with `git` and `gh`.

use novo_primitives::Name;

use crate::{GatewayError, Identity, Principal, RunAccess};

const NOT_LOCAL: GatewayError = GatewayError::Forbidden(
    "the key or token of an agent whose `workspace` is {\"type\": \"local\"}",
);

impl Identity<'_> {
    /// As [`selected_run`](Self::selected_run), for what only a local agent may do.
    pub async fn local_run(
        self,
        principal: &Principal,
        thread_name: Option<&Name>,
    ) -> Result<RunAccess, GatewayError> {
        let access = self.selected_run(principal, thread_name).await?;
        let is_local = access.state.live(self.ambient().now())?.agent.config.is_local();
        is_local.then_some(access).ok_or(NOT_LOCAL)
    }
}
