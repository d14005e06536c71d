//! What a run is offered before it calls anything: its tools and its instructions.

use std::sync::Arc;

use novo_tool_catalog::github::GithubTools;
use novo_tools::{Audience, CallContext, Instructions, ToolSpec};
use serde_json::json;

use super::providers::github_tools;
use crate::{Calls, GatewayError, Run, RunAccess};

impl Calls<'_> {
    pub async fn tools(self, access: &RunAccess) -> Result<Vec<Arc<ToolSpec>>, GatewayError> {
        let toolset = access.state.live(self.ambient().now())?;
        if toolset.check_enabled().is_err() {
            return Ok(Vec::new());
        }
        Ok(toolset.list(&self.gateway.call_context(&access.state.run, None)).await)
    }

    /// The agent's GitHub tools, on which an edge builds the family that it
    /// [calls through](Self::call_through).
    pub fn github_tools(self, access: &RunAccess) -> Result<GithubTools, GatewayError> {
        let toolset = access.state.live(self.ambient().now())?;
        toolset.check_enabled().map_err(|_| GatewayError::AgentDisabled)?;
        github_tools(&self.gateway.0.services.github, &toolset.agent, &toolset.grant)
            .ok_or(GatewayError::Forbidden("that of an agent with `capabilities.github`"))
    }

    /// Whose calls these are, for an edge that keeps notes on the thread.
    pub fn context_of(self, access: &RunAccess) -> CallContext {
        self.gateway.call_context(&access.state.run, None)
    }

    /// The agent's context, then what its tool families add, such as a repository's instruction file.
    /// A part that cannot be read is left out, with an event, so that no outage stops a run from opening.
    pub async fn instructions(self, access: &RunAccess) -> Result<String, GatewayError> {
        let state = &access.state;
        let toolset = state.live(self.ambient().now())?;
        let mut instructions = toolset.agent.config.context.clone();
        let context = self.gateway.call_context(&state.run, None);
        for family in toolset.families.iter().filter(|_| toolset.check_enabled().is_ok()) {
            match family.instructions(&context).await {
                Ok(Some(Instructions { text, source })) => {
                    if source == Audience::Private {
                        self.gateway.note_private_read(state).await?;
                    }
                    instructions.extend([if instructions.is_empty() { "" } else { "\n\n" }, &text]);
                }
                Ok(None) => {}
                Err(error) => {
                    let Run { organization, id, .. } = state.run;
                    let data = json!({"error": error});
                    self.gateway.records().emit(
                        organization,
                        id,
                        "data-novo-instructions-unavailable",
                        &data,
                    );
                }
            }
        }
        Ok(instructions)
    }
}
