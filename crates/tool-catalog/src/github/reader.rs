//! Reads that an edge writes itself, under the same grant and tool filter as the tools.

use std::sync::Arc;

use novo_grants::{
    Grant,
    Permission::{
        self, Actions, Checks, Contents, Issues, Members, Metadata, PullRequests, Statuses,
    },
    Permissions, Repository,
};
use novo_tools::ToolError;

use super::{ReadRequest, Response, api::refused, context::Access, family::entry};

const READABLE: [Permission; 8] =
    [Actions, Checks, Contents, Issues, Members, Metadata, PullRequests, Statuses];

/// One agent's way to read GitHub. Whoever holds it must confine each request and its reply.
#[derive(Clone)]
pub struct GithubReader(pub(super) Arc<Access>);

impl GithubReader {
    pub fn grant(&self) -> &Grant {
        &self.0.grant
    }

    /// The same reader, without the repositories that the agent's person cannot read. A request
    /// that spans the whole grant needs it, or one such repository would have it refused.
    pub async fn within_reach(&self) -> Result<Self, ToolError> {
        self.0.within_reach().await.map(Self)
    }

    /// Fails, with the reason, if the agent does not have the tool.
    pub fn check_tool(&self, name: &str) -> Result<(), ToolError> {
        self.0.check_offered(entry(name)?)
    }

    /// The author that GitHub shows on the agent's writes.
    pub async fn bot_login(&self) -> Result<String, ToolError> {
        Ok(self.0.services.api.bot_login().await?)
    }

    /// Whether GitHub has lately shown a public repository to be private: this one, or else any.
    pub fn has_turned_private(&self, repository: Option<&Repository>) -> bool {
        let access = &self.0;
        let permit = match repository {
            Some(repository) => access.grant.permit(repository, Permissions::NONE),
            None => access.grant.permit_several(access.grant.repositories(), Permissions::NONE),
        };
        permit.is_ok_and(|permit| access.services.api.has_turned_private(&permit))
    }

    /// Whether GitHub shows each of `repositories` to be public at this moment.
    pub async fn are_public(&self, repositories: &[&Repository]) -> bool {
        if repositories.iter().any(|repository| repository.private) {
            return false;
        }
        let Ok(permit) =
            self.grant().permit_several(repositories.iter().copied(), Permissions::NONE)
        else {
            return repositories.is_empty();
        };
        let api = &self.0.services.api;
        api.check_visibility(&permit).await.is_ok() && !api.has_turned_private(&permit)
    }

    /// Sends a read on a read-only token for `repositories`. The token has every permission that a
    /// read can need, so that a command of several requests waits for one token at most.
    pub async fn read(
        &self,
        repositories: &[Repository],
        request: &ReadRequest,
    ) -> Result<Response, ToolError> {
        let grant = self.grant();
        let is_held = |each: &Permission| grant.check_permissions(Permissions::read(*each)).is_ok();
        let held =
            READABLE.into_iter().filter(is_held).fold(Permissions::NONE, Permissions::and_read);
        let permit = grant.permit_several(repositories, held).map_err(refused)?;
        Ok(self.0.services.api.read(&permit, request).await?)
    }
}
