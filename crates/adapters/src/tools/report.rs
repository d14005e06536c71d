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

impl TestReport {
    fn failed(code: &'static str, message: String) -> Self {
        let error = Some(TestError { code, message });
        Self { ok: false, tools: Vec::new(), skipped: Vec::new(), error }
    }
}

impl Adapters {
    /// Connects to a tool server, or reads an HTTP connection's description afresh. A disabled
    /// one is not called.
    pub async fn test(
        &self,
        organization: OrganizationId,
        id: AdapterId,
    ) -> Result<TestReport, AdapterError> {
        let source = self.source(organization, id, Freshness::Current).await?;
        if !source.gates().is_enabled {
            let message = format!(
                "{source} is disabled, so agents get no tools from it. Enable it to test it"
            );
            return Ok(TestReport::failed("disabled", message));
        }
        let found = self.rediscover(organization, &source).await;
        let auth = source.gates().auth;
        let credential = self.credential(organization, auth, Freshness::Current).await;
        Ok(match credential.and(found) {
            Ok(catalog) => {
                let (tools, skipped) = (catalog.specs().collect(), catalog.skipped.clone());
                let missing = catalog.missing_credential();
                let error =
                    missing.map(|message| TestError { code: "credential_missing", message });
                TestReport { ok: error.is_none(), tools, skipped, error }
            }
            Err(failure) => {
                let code = match source {
                    Source::Server(_) => "tool_server_unavailable",
                    Source::Connection(_) => "http_connection_unavailable",
                };
                TestReport::failed(code, format!("{source} failed: {failure}"))
            }
        })
    }
}
