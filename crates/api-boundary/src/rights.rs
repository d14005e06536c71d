use novo_grants::{Grant, Repository, RepositoryId, RepositoryName};
use novo_tool_catalog::github::{GithubReader, refused};
use novo_tools::{ErrorCode, ToolError};
use serde_json::Value;

use crate::invalid;

/// What one agent may read.
pub trait Rights: Sync {
    fn grant(&self) -> &Grant;

    /// Fails if the agent does not have the tool.
    fn check_tool(&self, name: &str) -> Result<(), ToolError>;
}

impl Rights for GithubReader {
    fn grant(&self) -> &Grant {
        self.grant()
    }

    fn check_tool(&self, name: &str) -> Result<(), ToolError> {
        self.check_tool(name)
    }
}

impl dyn Rights + '_ {
    pub(crate) fn repository(&self, owner: &str, name: &str) -> Result<&Repository, ToolError> {
        let name: RepositoryName = format!("{owner}/{name}").parse().map_err(invalid)?;
        self.grant().repository(Some(&name)).map_err(refused)
    }

    pub(crate) fn granted(&self, id: RepositoryId) -> Result<&Repository, ToolError> {
        self.grant().repository_by_id(id).ok_or_else(|| {
            let message = format!("the repository with the id {id} is not granted to this agent");
            ToolError::new(ErrorCode::RepositoryNotGranted, message)
        })
    }

    /// The granted repository whose id a reply gives.
    pub(crate) fn repository_with_id(&self, id: &Value) -> Option<&Repository> {
        self.grant().repository_by_id(RepositoryId(id.as_u64()?))
    }
}
