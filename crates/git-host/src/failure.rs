//! The one place where refusals take the shapes that git and Git LFS print.

use std::fmt::Display;

use axum::{
    http::{HeaderValue, StatusCode, header::WWW_AUTHENTICATE},
    response::{IntoResponse, Response},
};
use novo_git_boundary::{GitError, protocol::Malformed};
use novo_http::ApiError;
use novo_runtime::GatewayError;
use novo_tools::{ErrorCode, ToolError};

/// Why a request was not served. As a response, it is plain text.
#[derive(Debug, Clone)]
pub(crate) struct Failure {
    pub(crate) status: StatusCode,
    pub(crate) message: String,
}

impl Failure {
    pub(crate) fn new(status: StatusCode, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let mut response = (self.status, format!("novo: {}\n", self.message)).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            // Git sends its password only after this challenge.
            let challenge = HeaderValue::from_static("Basic realm=\"Novo\"");
            response.headers_mut().insert(WWW_AUTHENTICATE, challenge);
        }
        response
    }
}

impl From<ToolError> for Failure {
    fn from(error: ToolError) -> Self {
        let status = match error.code {
            _ if error.details.contains_key("retryAfterSeconds") => StatusCode::TOO_MANY_REQUESTS,
            ErrorCode::GithubNotFound => StatusCode::NOT_FOUND,
            ErrorCode::GithubUnavailable => StatusCode::BAD_GATEWAY,
            ErrorCode::StorageUnavailable | ErrorCode::WorkspaceUnavailable => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            _ => StatusCode::FORBIDDEN,
        };
        Self::new(status, error)
    }
}

impl From<GitError> for Failure {
    fn from(error: GitError) -> Self {
        ToolError::from(error).into()
    }
}

impl From<Malformed> for Failure {
    fn from(error: Malformed) -> Self {
        Self::new(StatusCode::BAD_REQUEST, error)
    }
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        Self::new(error.status, error.message)
    }
}

impl From<GatewayError> for Failure {
    fn from(error: GatewayError) -> Self {
        ApiError::from(error).into()
    }
}
