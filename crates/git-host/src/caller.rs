use std::sync::Arc;

use axum::{
    extract::{FromRequestParts, Path},
    http::{StatusCode, request::Parts},
};
use novo_grants::RepositoryName;
use novo_http::AgentCaller;
use novo_runtime::{Principal, RunAccess};
use novo_tool_catalog::github::{ClientGit, GitUse};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Host, failure::Failure};

/// A local agent, in the run that its request selects, and the repository that it names.
#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) host: Arc<Host>,
    pub(crate) access: RunAccess,
    pub(crate) principal: Principal,
    pub(crate) repository: RepositoryName,
}

#[derive(Deserialize)]
struct Named {
    owner: String,
    name: String,
}

impl FromRequestParts<Arc<Host>> for Caller {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, host: &Arc<Host>) -> Result<Self, Failure> {
        let AgentCaller { principal, access } =
            AgentCaller::local(&host.gateway, &parts.headers).await?;
        let named = Path::<Named>::from_request_parts(parts, host).await.ok();
        let repository = named.and_then(|Path(Named { owner, name })| {
            format!("{owner}/{}", name.strip_suffix(".git").unwrap_or(&name)).parse().ok()
        });
        let repository = repository
            .ok_or_else(|| Failure::new(StatusCode::NOT_FOUND, "that is no repository's name"))?;
        Ok(Self { host: host.clone(), access, principal, repository })
    }
}

impl Caller {
    /// The repository, if the agent's tool filter and grant allow this use of it.
    pub(crate) fn git(&self, purpose: GitUse) -> Result<ClientGit, Failure> {
        let tools = self.host.gateway.calls().github_tools(&self.access)?;
        Ok(tools.client_git(purpose, &self.repository)?)
    }

    /// The start of a call's input.
    pub(crate) fn input(&self) -> Map<String, Value> {
        Map::from_iter([("repository".to_owned(), self.repository.to_string().into())])
    }
}
