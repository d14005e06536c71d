//! What an admin's test of a tool server or an HTTP connection shows.

use std::sync::Arc;

use novo_primitives::OrganizationId;
use novo_tools::ToolSpec;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Skipped, source::Source};
use crate::{AdapterError, AdapterId, Adapters, adapters::Freshness};

/// What an agent would be offered.
#[derive(Debug, Serialize, JsonSchema)]
pub struct TestReport {
    pub ok: bool,
    pub tools: Vec<Arc<ToolSpec>>,
    pub skipped: Vec<Skipped>,
    pub error: Option<TestError>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TestError {
    pub code: &'static str,
    pub message: String,
}

impl Adapters {
    /// Connects to a tool server, or reads an HTTP connection's description afresh.
    pub async fn test(
        &self,
        organization: OrganizationId,
        id: AdapterId,
    ) -> Result<TestReport, AdapterError> {
        let source = self.source(organization, id, Freshness::Current).await?;
        let found = self.rediscover(organization, &source).await;
        let auth = source.gates().auth;
        let credential = self.credential(organization, auth, Freshness::Current).await;
        Ok(match credential.and(found) {
            Ok(catalog) => {
                let (tools, skipped) = (catalog.specs().collect(), catalog.skipped.clone());
                TestReport { ok: true, tools, skipped, error: None }
            }
            Err(failure) => {
                let code = match source {
                    Source::Server(_) => "tool_server_unavailable",
                    Source::Connection(_) => "http_connection_unavailable",
                };
                let error =
                    Some(TestError { code, message: format!("{source} failed: {failure}") });
                TestReport { ok: false, tools: Vec::new(), skipped: Vec::new(), error }
            }
        })
    }
}
