//! The one place where the domain's errors become statuses and public codes.

use std::fmt::Display;

use axum::{
    Json,
    http::{HeaderValue, StatusCode, header::WWW_AUTHENTICATE},
    response::{IntoResponse, Response},
};
use novo_primitives::{InvalidField, StoreError};
use novo_runtime::{GatewayError, SignInError};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

/// The message says what to do next.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ApiError {
    #[serde(skip)]
    pub status: StatusCode,
    pub code: &'static str,
    pub message: String,
    details: Box<Map<String, Value>>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct ErrorReply {
    error: ApiError,
}

impl ApiError {
    pub(crate) fn new(status: StatusCode, code: &'static str, message: impl Display) -> Self {
        Self { status, code, message: message.to_string(), details: Box::default() }
    }

    pub(crate) fn with(mut self, name: &str, detail: impl Serialize) -> Self {
        self.details.insert(name.to_owned(), json!(detail));
        self
    }

    pub(crate) fn invalid_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }

    pub(crate) fn body_too_large(message: impl Display) -> Self {
        Self::new(StatusCode::PAYLOAD_TOO_LARGE, "body_too_large", message)
    }

    pub(crate) fn not_found(message: impl Display) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", message)
    }

    pub(crate) fn conflict(code: &'static str, message: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, code, message)
    }

    pub(crate) fn no_such_route() -> Self {
        Self::not_found("there is no such route. /openapi.json lists them all")
    }

    pub(crate) fn method_not_allowed() -> Self {
        let message =
            "this route does not take that method. /openapi.json lists those that it does";
        Self::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", message)
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let status = self.status;
        let mut response = (status, Json(ErrorReply { error: self })).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

impl From<InvalidField> for ApiError {
    fn from(fault: InvalidField) -> Self {
        Self::invalid_request(&fault).with("field", fault.field)
    }
}

/// The store has logged the cause, which may name hosts and paths.
impl From<StoreError> for ApiError {
    fn from(_: StoreError) -> Self {
        let message =
            "the gateway's database failed. Try again shortly; the gateway's log has the cause";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "storage_unavailable", message)
    }
}

impl From<GatewayError> for ApiError {
    fn from(error: GatewayError) -> Self {
        match &error {
            GatewayError::Unauthenticated(_) => {
                Self::new(StatusCode::UNAUTHORIZED, "unauthenticated", error)
            }
            GatewayError::Forbidden(_) | GatewayError::NotYours(_) => {
                Self::new(StatusCode::FORBIDDEN, "forbidden", error)
            }
            GatewayError::NotFound(_) => Self::not_found(error),
            GatewayError::NoSuchReference { field, .. } => {
                Self::not_found(&error).with("field", field)
            }
            GatewayError::Invalid(fault) => fault.clone().into(),
            GatewayError::BeyondConnection(repositories) => Self::invalid_request(&error)
                .with("field", "capabilities.github.repositories")
                .with("repositories", repositories),
            GatewayError::StaleVersion(current) => {
                Self::conflict("config_version_conflict", &error).with("configVersion", current)
            }
            GatewayError::IdempotencyConflict(_) => Self::conflict("idempotency_conflict", error),
            GatewayError::AlreadyListed(_) => Self::conflict("already_listed", error),
            GatewayError::LastAdmin => Self::conflict("last_admin", error),
            GatewayError::AgentDisabled => {
                Self::new(StatusCode::FORBIDDEN, "agent_disabled", error)
            }
            GatewayError::RunEnded(status) => {
                Self::conflict("run_ended", &error).with("status", status)
            }
            GatewayError::ApprovalClosed(status, decision) => {
                Self::conflict("approval_closed", &error)
                    .with("status", status)
                    .with("decidedBy", decision.as_ref().map(|decision| decision.by))
                    .with("decision", decision)
            }
            GatewayError::NothingToResolve(status) => {
                Self::conflict("nothing_to_resolve", &error).with("status", status)
            }
            GatewayError::OrganizationChanged(now) => {
                Self::conflict("organization_changed", &error)
                    .with("organization", json!({"id": now.id, "name": now.name}))
            }
            GatewayError::Interrupted => {
                Self::new(StatusCode::INTERNAL_SERVER_ERROR, "interrupted", error)
            }
            GatewayError::SignIn(SignInError::Provider(_)) => {
                Self::new(StatusCode::BAD_GATEWAY, "provider_failed", error)
            }
            GatewayError::SignIn(_) => Self::new(StatusCode::FORBIDDEN, "sign_in_refused", error),
            GatewayError::Adapter(fault) => fault.clone().into(),
            GatewayError::Store(fault) => fault.clone().into(),
        }
    }
}
