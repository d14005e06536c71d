//! The one place where refusals take the shapes that GitHub gives its errors.

use std::fmt::Display;

use axum::{
    Json,
    http::{
        HeaderValue, StatusCode,
        header::{RETRY_AFTER, WWW_AUTHENTICATE},
    },
    response::{IntoResponse, Response},
};
use novo_http::ApiError;
use novo_runtime::GatewayError;
use novo_tools::{ErrorCode, ToolError};
use serde_json::{Value, json};

/// Why a request was not served. As a response, it has REST's shape.
#[derive(Debug)]
pub(crate) struct Failure {
    status: StatusCode,
    /// The gateway's own code, beside GitHub's fields.
    code: &'static str,
    message: String,
    retry_after_seconds: Option<u64>,
}

impl Failure {
    pub(crate) fn new(status: StatusCode, code: &'static str, message: impl Display) -> Self {
        Self { status, code, message: message.to_string(), retry_after_seconds: None }
    }

    /// GraphQL reports errors with status 200. `gh` prints those cleanly, and others as raw JSON.
    pub(crate) fn into_graphql(self) -> Response {
        let kind = match self.status {
            StatusCode::FORBIDDEN => "FORBIDDEN",
            StatusCode::NOT_FOUND | StatusCode::GONE => "NOT_FOUND",
            StatusCode::TOO_MANY_REQUESTS => "RATE_LIMITED",
            status if status.is_server_error() => "SERVICE_UNAVAILABLE",
            _ => "UNPROCESSABLE",
        };
        let error =
            json!({"type": kind, "message": self.message, "extensions": {"code": self.code}});
        Json(json!({"errors": [error]})).into_response()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let body =
            json!({"message": self.message, "status": self.status.as_str(), "code": self.code});
        let mut response = (self.status, Json(body)).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        if let Some(seconds) = self.retry_after_seconds {
            response.headers_mut().insert(RETRY_AFTER, seconds.into());
        }
        response
    }
}

impl From<ToolError> for Failure {
    fn from(error: ToolError) -> Self {
        let number = |name| error.details.get(name).and_then(Value::as_u64);
        let githubs =
            number("status").and_then(|status| StatusCode::from_u16(status.try_into().ok()?).ok());
        let retry_after_seconds = number("retryAfterSeconds");
        let status = match error.code {
            _ if retry_after_seconds.is_some() => StatusCode::TOO_MANY_REQUESTS,
            // A 401 would tell the client that its own credential is wrong.
            ErrorCode::GithubNotFound | ErrorCode::GithubRejected => githubs
                .filter(|status| *status != StatusCode::UNAUTHORIZED)
                .unwrap_or(StatusCode::UNPROCESSABLE_ENTITY),
            ErrorCode::InvalidInput | ErrorCode::LimitReached => StatusCode::UNPROCESSABLE_ENTITY,
            ErrorCode::GithubUnavailable => StatusCode::BAD_GATEWAY,
            ErrorCode::StorageUnavailable => StatusCode::SERVICE_UNAVAILABLE,
            ErrorCode::HeadMoved => StatusCode::CONFLICT,
            // Not 404, for which `gh` puts words of its own in place of the reason.
            _ => StatusCode::FORBIDDEN,
        };
        Self { retry_after_seconds, ..Self::new(status, error.code.into(), error.message) }
    }
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        Self::new(error.status, error.code, error.message)
    }
}

impl From<GatewayError> for Failure {
    fn from(error: GatewayError) -> Self {
        ApiError::from(error).into()
    }
}
