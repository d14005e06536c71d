//! The OAuth server's endpoints. None takes a cookie, so a page of any origin may call them.

use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::{RawQuery, State},
    http::{HeaderMap, HeaderValue, StatusCode, Uri, header},
    middleware::map_response,
    response::{IntoResponse, Redirect, Response},
    routing::{MethodRouter, get, post},
};
use novo_oauth::{Client, ErrorCode, OauthError, Parameters, Rejection, paths};
use novo_runtime::{DeviceAuthorization, Gateway, IssuedTokens};
use serde_json::{Value, json};

use crate::{
    ApiError, body,
    github::pages::{Notice, STYLES, protect},
};

pub(crate) fn router() -> Router<Gateway> {
    let pages = Router::new()
        .route(paths::AUTHORIZE, get(authorize))
        .route(
            "/oauth/pages.css",
            get(([(header::CONTENT_TYPE, "text/css; charset=utf-8")], STYLES)),
        )
        .layer(map_response(protect));
    Router::new()
        .route(paths::SERVER_METADATA, shared(get(describe)))
        .route(&format!("{}/{{*suffix}}", paths::SERVER_METADATA), shared(get(describe)))
        .route(paths::RESOURCE_METADATA, shared(get(describe)))
        .route(&format!("{}/{{*suffix}}", paths::RESOURCE_METADATA), shared(get(describe)))
        .route(paths::REGISTER, shared(post(register)))
        .route(paths::DEVICE, shared(post(authorize_device)))
        .route(paths::TOKEN, shared(post(exchange)))
        .route(paths::REVOKE, shared(post(revoke)))
        .merge(pages)
}

/// Opens a route to pages of every origin, and keeps its replies out of caches.
fn shared(route: MethodRouter<Gateway>) -> MethodRouter<Gateway> {
    route.options(async || StatusCode::NO_CONTENT).layer(map_response(with_shared_headers))
}

async fn with_shared_headers(mut response: Response) -> Response {
    let headers = [
        (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
        // The star does not cover `Authorization`.
        (header::ACCESS_CONTROL_ALLOW_HEADERS, "*, authorization"),
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    let headers = headers.map(|(name, value)| (name, HeaderValue::from_static(value)));
    response.headers_mut().extend(headers);
    response
}

/// Tells a client that `/mcp` has turned away where it can sign in.
pub(crate) fn challenge(gateway: &Gateway, refusal: ApiError, request: &HeaderMap) -> Response {
    let was_token_sent = request.contains_key(header::AUTHORIZATION);
    let mut response = refusal.into_response();
    if let Some(value) = response.headers_mut().get_mut(header::WWW_AUTHENTICATE)
        && let Ok(challenge) = gateway.authorization().issuer().challenge(was_token_sent).parse()
    {
        *value = challenge;
    }
    response
}

async fn describe(State(gateway): State<Gateway>, uri: Uri) -> Result<Json<Value>, ApiError> {
    let (issuer, path) = (gateway.authorization().issuer(), uri.path());
    let document = match path.strip_prefix(paths::SERVER_METADATA) {
        Some(suffix) => issuer.server_metadata(suffix),
        None => issuer.resource_metadata(path.trim_start_matches(paths::RESOURCE_METADATA)),
    };
    document.map(Json).ok_or_else(ApiError::no_such_route)
}

async fn authorize(State(gateway): State<Gateway>, RawQuery(query): RawQuery) -> Response {
    match gateway.authorization().consent_url(&query.unwrap_or_default()) {
        Ok(page) => Redirect::to(&page).into_response(),
        Err(Rejection { redirect: Some(url), .. }) => Redirect::to(url.as_str()).into_response(),
        Err(Rejection { error, .. }) => Notice::client_refused(&error.description).into_response(),
    }
}

async fn register(
    State(gateway): State<Gateway>,
    body: Body,
) -> Result<(StatusCode, Json<Value>), Refusal> {
    let metadata = bytes_of(&gateway, body).await?;
    let client = Client::register(gateway.authorization().issuer(), &metadata)?;
    Ok((StatusCode::CREATED, Json(client)))
}

async fn authorize_device(
    State(gateway): State<Gateway>,
    body: Body,
) -> Result<Json<DeviceAuthorization>, Refusal> {
    let form = Parameters::parse(&bytes_of(&gateway, body).await?)?;
    Ok(Json(gateway.authorization().authorize_device(&form).await?))
}

async fn exchange(
    State(gateway): State<Gateway>,
    body: Body,
) -> Result<Json<IssuedTokens>, Refusal> {
    let form = Parameters::parse(&bytes_of(&gateway, body).await?)?;
    Ok(Json(gateway.authorization().exchange(&form).await?))
}

async fn revoke(State(gateway): State<Gateway>, body: Body) -> Result<Json<Value>, Refusal> {
    let form = Parameters::parse(&bytes_of(&gateway, body).await?)?;
    gateway.authorization().give_back(&form).await?;
    Ok(Json(json!({})))
}

async fn bytes_of(gateway: &Gateway, body: Body) -> Result<Bytes, OauthError> {
    let received = body::read(gateway, None, body).await;
    received.map(|all| all.bytes).map_err(|fault| ErrorCode::InvalidRequest.because(fault.message))
}

struct Refusal(OauthError);

impl From<OauthError> for Refusal {
    fn from(error: OauthError) -> Self {
        Self(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self.0.code {
            ErrorCode::SlowDown => StatusCode::TOO_MANY_REQUESTS,
            ErrorCode::TemporarilyUnavailable => StatusCode::SERVICE_UNAVAILABLE,
            _ => StatusCode::BAD_REQUEST,
        };
        (status, Json(self.0)).into_response()
    }
}
