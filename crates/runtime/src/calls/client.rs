//! Serves a client that hands everything straight to a model, as MCP's clients do. Such a client
//! has little patience and little room, and no program behind it that could make up for either.

mod briefing;
mod changes;
mod parts;
mod tools;

use std::sync::Arc;

use novo_tools::ToolSpec;

pub use self::changes::ToolWatch;
pub(crate) use self::parts::KeptParts;
use self::tools::ClientTools;
use crate::{CallRequest, Gateway, GatewayError, RunAccess, ToolCall};

/// The cap under which tools write for such a client. It leaves room for JSON's escapes, so a
/// tool's own page is rarely split again.
pub(super) const MAX_TEXT_BYTES: usize = 24_000;

/// A run as a model's client sees it.
pub struct ModelClient {
    gateway: Gateway,
    access: RunAccess,
}

impl Gateway {
    pub fn model_client(&self, mut access: RunAccess) -> ModelClient {
        access.is_model_client = true;
        ModelClient { gateway: self.clone(), access }
    }
}

impl ModelClient {
    /// A few lines on what the run can reach, made without asking anyone. The run's whole
    /// instructions come from a tool.
    pub fn briefing(&self) -> Result<String, GatewayError> {
        Ok(briefing::of(self.access.state.live(self.gateway.ambient().now())?))
    }

    /// The run's tools, and those that fetch what was too long to give at once.
    pub async fn tools(&self) -> Result<Vec<Arc<ToolSpec>>, GatewayError> {
        let mut specs = self.gateway.calls().tools(&self.access).await?;
        if self.access.state.live(self.gateway.ambient().now())?.check_enabled().is_ok() {
            specs.retain(|spec| !tools::is_own(&spec.name));
            specs.extend(tools::specs());
        }
        Ok(specs)
    }

    /// As [`Gateway::call_tool`], but a long `text` is cut to its first part, and dropping this
    /// future keeps the result of any call, a read's or a command's too, for an equal one.
    pub async fn call(self, request: CallRequest) -> Result<ToolCall, GatewayError> {
        let Self { gateway, access } = self;
        let thread = access.state.run.thread_id;
        let mut call = if tools::is_own(&request.name) {
            let family = ClientTools { gateway: gateway.clone(), access: access.clone() };
            gateway.calls().call_through(access, request, Arc::new(family)).await?
        } else {
            gateway.call_tool(access, request).await?
        };
        call.text = gateway.0.kept_parts.first_part(thread, call.text, gateway.ambient());
        Ok(call)
    }
}
