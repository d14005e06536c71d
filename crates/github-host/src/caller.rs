use std::sync::Arc;

use axum::{
    body::{Body, Bytes},
    extract::FromRequestParts,
    http::request::Parts,
};
use novo_http::AgentCaller;
use novo_runtime::{Principal, RunAccess};
use novo_tool_catalog::github::GithubReader;
use novo_tools::CallContext;

use crate::{Host, failure::Failure};

/// A local agent with a GitHub connection, in the run that its request selects.
#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) host: Arc<Host>,
    pub(crate) access: RunAccess,
    pub(crate) github: GithubReader,
    principal: Principal,
}

impl FromRequestParts<Arc<Host>> for Caller {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, host: &Arc<Host>) -> Result<Self, Failure> {
        let AgentCaller { principal, access } =
            AgentCaller::local(&host.gateway, &parts.headers).await?;
        let github = host.gateway.calls().github_tools(&access)?.reader()?;
        Ok(Self { host: host.clone(), access, github, principal })
    }
}

impl Caller {
    pub(crate) fn context(&self) -> CallContext {
        self.host.gateway.calls().context_of(&self.access)
    }

    /// Reads a JSON body. The room that it takes is held until the caller's last call has ended.
    pub(crate) async fn receive(self, body: Body) -> Result<(Self, Bytes), Failure> {
        let received =
            novo_http::read_json(&self.host.gateway, Some(&self.principal), body).await?;
        Ok((Self { access: self.access.holding(received.room), ..self }, received.bytes))
    }
}
