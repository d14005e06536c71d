//! An agent that has every tool, and `acme/app` with the id 1.

use std::sync::Arc;

use novo_api_boundary::Rights;
use novo_grants::{ConnectionGrant, Grant, InstallationId, Permissions, Repository, RepositoryId};
use novo_primitives::{Ambient, ManualClock};
use novo_tools::ToolError;

pub struct Agent(Grant);

impl Agent {
    pub fn new() -> Self {
        let ambient = Ambient::repeatable(Arc::new(ManualClock::default()));
        let app =
            Repository { id: RepositoryId(1), name: "acme/app".parse().unwrap(), private: true };
        let connection = ConnectionGrant {
            organization: ambient.new_id(),
            connection: ambient.new_id(),
            installation: InstallationId(1),
            permissions: Permissions::NONE,
            repositories: [app].into_iter().collect(),
            owners: Vec::new(),
            account: None,
        };
        Self(Grant::new(connection.into(), None))
    }
}

impl Rights for Agent {
    fn grant(&self) -> &Grant {
        &self.0
    }

    fn check_tool(&self, _name: &str) -> Result<(), ToolError> {
        Ok(())
    }
}
