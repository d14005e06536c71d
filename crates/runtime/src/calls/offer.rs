//! What a run is offered before it calls anything: its tools and its instructions.

use std::sync::Arc;

use novo_tool_catalog::github::GithubTools;
use novo_tools::{Audience, CallContext, Instructions, ToolError, ToolSpec};
use serde_json::json;

use super::providers::github_tools;
use crate::{AgentSetup, Calls, GatewayError, Run, RunAccess};

/// Of each family's text. It goes into each request that a run makes of its model.
const MAX_INSTRUCTIONS_BYTES: usize = 32 * 1024;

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
        access.check_may_work()?;
        let toolset = access.state.live(self.ambient().now())?;
        toolset.check_enabled().map_err(|_| GatewayError::AgentDisabled)?;
        github_tools(&self.gateway.0.services.github, &toolset.agent, &toolset.grant)
            .ok_or(GatewayError::Forbidden("that of an agent with `capabilities.github`"))
    }

    /// Whose calls these are, for an edge that keeps notes on the thread.
    pub fn context_of(self, access: &RunAccess) -> CallContext {
        self.gateway.call_context(&access.state.run, None)
    }

    /// The same for the provider of a write, which is asked again if the agent changes meanwhile.
    pub fn github_tools_of(self, setup: &AgentSetup<'_>) -> Option<GithubTools> {
        github_tools(&self.gateway.0.services.github, setup.agent, setup.grant)
    }

    /// For a read that a client needs before it can make its call, as git needs the refs before a
    /// push. It counts against the run's rate, and as a read for the guard on data flow.
    pub async fn note_preparation(
        self,
        access: &RunAccess,
        read: impl Future<Output = Result<Audience, ToolError>>,
    ) -> Result<(), ToolError> {
        let (state, rate) = (&access.state, self.gateway.settings().run_calls_per_minute);
        state.counters.admit(self.ambient().now(), rate)?;
        if read.await? == Audience::Private {
            self.gateway.note_private_read(state).await?;
        }
        Ok(())
    }

    /// The agent's context, then what its tool families add, such as a repository's instruction file.
    /// A part that cannot be read is left out, with an event, so that no outage stops a run from opening.
    pub async fn instructions(self, access: &RunAccess) -> Result<String, GatewayError> {
        let (instructions, failures) =
            self.gather_instructions(access, MAX_INSTRUCTIONS_BYTES).await?;
        let Run { organization, id, .. } = access.state.run;
        for error in failures {
            let (kind, data) = ("data-novo-instructions-unavailable", json!({"error": error}));
            self.gateway.records().emit(organization, id, kind, &data);
        }
        Ok(instructions)
    }

    /// The instructions, and why each part that they lack could not be read.
    pub(super) async fn gather_instructions(
        self,
        access: &RunAccess,
        max_text_bytes: usize,
    ) -> Result<(String, Vec<ToolError>), GatewayError> {
        let state = &access.state;
        let toolset = state.live(self.ambient().now())?;
        let (mut instructions, mut failures) = (toolset.agent.config.context.clone(), Vec::new());
        let context = CallContext { max_text_bytes, ..self.gateway.call_context(&state.run, None) };
        for family in toolset.families.iter().filter(|_| toolset.check_enabled().is_ok()) {
            match family.instructions(&context).await {
                Ok(Some(Instructions { text, source })) => {
                    if source == Audience::Private {
                        self.gateway.note_private_read(state).await?;
                    }
                    instructions.extend([if instructions.is_empty() { "" } else { "\n\n" }, &text]);
                }
                Ok(None) => {}
                Err(error) => failures.push(error),
            }
        }
        Ok((instructions, failures))
    }
}
