//! An agent with `acme/app` (id 1) and `acme/lib` (id 2), for the tests.

use std::sync::Arc;

use novo_grants::{ConnectionGrant, Grant, InstallationId, Permissions, Repository, RepositoryId};
use novo_primitives::{Ambient, ManualClock};
use novo_tool_catalog::github::Response;
use novo_tools::{ErrorCode, ToolError};
use serde_json::Value;

use crate::Rights;

pub(crate) struct Agent {
    grant: Grant,
    blocked: Vec<&'static str>,
}

impl Agent {
    pub(crate) fn without(blocked: &[&'static str]) -> Self {
        let ambient = Ambient::repeatable(Arc::new(ManualClock::default()));
        let repository = |(id, name): (u64, &str)| Repository {
            id: RepositoryId(id),
            name: name.parse().unwrap(),
            private: true,
        };
        let connection = ConnectionGrant {
            organization: ambient.new_id(),
            connection: ambient.new_id(),
            installation: InstallationId(1),
            permissions: Permissions::NONE,
            repositories: [(1, "acme/app"), (2, "acme/lib")].into_iter().map(repository).collect(),
            owners: Vec::new(),
            account: None,
        };
        Self { grant: Grant::new(connection.into(), None), blocked: blocked.into() }
    }
}

impl Rights for Agent {
    fn grant(&self) -> &Grant {
        &self.grant
    }

    fn check_tool(&self, name: &str) -> Result<(), ToolError> {
        if self.blocked.contains(&name) {
            return Err(ToolError::new(ErrorCode::ToolNotAvailable, name));
        }
        Ok(())
    }
}

pub(crate) fn response(body: &Value) -> Response {
    Response {
        status: 200,
        body: body.to_string().into(),
        has_next_page: false,
        next_after: None,
        date: None,
    }
}

#[track_caller]
pub(crate) fn assert_refused<T: std::fmt::Debug>(outcome: Result<T, ToolError>, words: &str) {
    let message = outcome.unwrap_err().message;
    assert!(message.contains(words), "{message}");
}
