//! `Idempotency-Key`, on the routes with which an admin creates something.

use axum::{
    body::{Body, to_bytes},
    extract::{Request, State},
    http::{Method, StatusCode},
    middleware::Next,
    response::{IntoResponse, Response},
};
use novo_runtime::{Creation, Gateway, GatewayError};
use tracing::Instrument;

use crate::{ApiError, body, extract::principal_of, reply::Created};

pub(crate) const HEADER: &str = "Idempotency-Key";

/// Whether an operation takes the header. A spare run does no harm, and ends by itself.
pub(crate) fn is_taken_by(operation_id: &str) -> bool {
    operation_id.split_once('.').is_some_and(|(group, name)| name == "create" && group != "runs")
}

pub(crate) async fn create_once(
    State(gateway): State<Gateway>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let key = request.headers().get(HEADER).filter(|_| request.method() == Method::POST).cloned();
    let Some(key) = key else { return Ok(next.run(request).await) };
    let (mut parts, sent) = request.into_parts();
    let principal = principal_of(&gateway, &mut parts).await?;
    let admin = principal.admin()?;
    // The room is given back at once, since the handler takes it again for the same bytes.
    let bytes = body::read(&gateway, Some(&principal), sent).await?.bytes;
    let once = async move {
        let (administration, path) = (gateway.administration(admin), parts.uri.path().as_bytes());
        let ticket = match administration.begin_creation(key.as_bytes(), [path, &bytes[..]]).await?
        {
            Creation::First(ticket) => ticket,
            Creation::Repeat(reply) => return Ok(Created(reply).into_response()),
            Creation::SecretShown(id) => return Err(secret_shown(&id)),
            Creation::Conflict => return Err(conflict()),
            Creation::Unknown => return Err(unknown()),
        };
        let (head, reply) = next.run(Request::from_parts(parts, bytes.into())).await.into_parts();
        let reply = to_bytes(reply, usize::MAX).await.map_err(|_| unknown())?;
        if head.status.is_client_error() {
            administration.end_creation(ticket, None).await;
        } else if head.status == StatusCode::CREATED {
            let created = serde_json::from_slice(&reply).map_err(|_| unknown())?;
            administration.end_creation(ticket, Some(created)).await;
        }
        Ok(Response::from_parts(head, Body::from(reply)))
    };
    // The reply must be kept even if the caller has left, which is when it is needed.
    tokio::spawn(once.in_current_span()).await.map_err(|_| GatewayError::Interrupted)?
}

fn secret_shown(id: &serde_json::Value) -> ApiError {
    let message = format!(
        "this request has already created {}, whose secret cannot be shown again. Give that a new \
         secret, or delete it and create another",
        id.as_str().unwrap_or_default()
    );
    ApiError::conflict("already_created", message).with("id", id)
}

fn conflict() -> ApiError {
    let message = "this `Idempotency-Key` was used for another request. Use a new one";
    ApiError::conflict("idempotency_conflict", message)
}

fn unknown() -> ApiError {
    let message = "an earlier attempt at this request has not ended, or was cut short. Look in the \
                   list before you create it again";
    ApiError::conflict("creation_unknown", message)
}
