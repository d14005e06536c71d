//! Mutations and REST writes. None is ever forwarded to GitHub.

use axum::{body::Bytes, http::Method, response::Response};
use novo_api_boundary::graphql::Field;
use novo_tools::{ErrorCode, ToolError, visible};

use crate::{caller::Caller, failure::Failure};

const MAX_QUOTED_BYTES: usize = 200;

/// Any REST request that is not a `GET`.
pub(crate) struct RestWrite {
    pub(crate) method: Method,
    /// Below the API's root, and still encoded.
    pub(crate) path: String,
    #[expect(dead_code, reason = "every write is refused by its path")]
    pub(crate) body: Bytes,
}

#[expect(clippy::unused_async, reason = "a refusal waits for nothing")]
pub(crate) async fn mutation(_caller: Caller, field: Field) -> Result<Response, Failure> {
    Err(not_offered(&field.name))
}

#[expect(clippy::unused_async, reason = "a refusal waits for nothing")]
pub(crate) async fn rest(_caller: Caller, write: RestWrite) -> Result<Response, Failure> {
    Err(not_offered(&format!("{} {}", write.method, write.path)))
}

fn not_offered(write: &str) -> Failure {
    let write = visible(write, MAX_QUOTED_BYTES);
    let message =
        format!("the gateway does not offer `{write}` here. Use its GitHub tools over MCP");
    ToolError::new(ErrorCode::ToolNotAvailable, message).into()
}
