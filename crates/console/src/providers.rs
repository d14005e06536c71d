//! Signing in through GitHub or OpenID Connect. The page sends the browser to the provider, and
//! hands in what it comes back with. Meanwhile the trip's secret waits in a cookie.

use axum::{
    Json,
    extract::State,
    http::{HeaderMap, header::SET_COOKIE},
    response::{AppendHeaders, IntoResponse, Response},
};
use novo_http::{ApiError, Body, cookie};
use novo_primitives::{ExposeSecret, OrganizationId};
use novo_runtime::{Arrival, Gateway, GatewayError, Provider, SignInError, Trip};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::session::{Cookie, Proof, hand_over};

pub(crate) async fn list(State(gateway): State<Gateway>) -> Json<Value> {
    Json(json!({"providers": gateway.identity().providers()}))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Start {
    provider: Provider,
}

pub(crate) async fn start(
    State(gateway): State<Gateway>,
    _: Proof,
    Body(Start { provider }, _room): Body<Start>,
) -> Result<Response, ApiError> {
    let (trip, url) = gateway.identity().start_sign_in(provider).await?;
    let (state, secret) = (trip.state(), trip.secret.expose_secret());
    let kept =
        cookie_of(&gateway, &state).set(&format!("{secret}; Max-Age={}", Trip::LIFE.as_secs()));
    Ok(([(SET_COOKIE, kept)], Json(json!({"url": url, "state": state}))).into_response())
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Finish {
    state: String,
    code: String,
    organization_id: Option<OrganizationId>,
}

pub(crate) async fn finish(
    State(gateway): State<Gateway>,
    earlier: Proof,
    headers: HeaderMap,
    Body(Finish { state, code, organization_id }, _room): Body<Finish>,
) -> Result<Response, ApiError> {
    let kept = cookie_of(&gateway, &state);
    let secret =
        cookie(&headers, &kept.name).ok_or(GatewayError::from(SignInError::OtherBrowser))?;
    let identity = gateway.identity();
    let reply =
        match identity.finish_sign_in(secret.into(), (&state, &code), organization_id).await? {
            Arrival::SignedIn(token) => hand_over(&gateway, &earlier, &token),
            Arrival::MustChoose(all) => {
                let named: Vec<_> =
                    all.iter().map(|it| json!({"id": it.id, "name": it.name})).collect();
                Json(json!({"organizations": named})).into_response()
            }
        };
    Ok((AppendHeaders([(SET_COOKIE, kept.removal())]), reply).into_response())
}

fn cookie_of(gateway: &Gateway, state: &str) -> Cookie {
    Cookie::named(gateway, "novo_sign_in", state)
}
