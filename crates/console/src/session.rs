//! A session's token travels in two halves, and each alone is worthless. One is a cookie, which no
//! script can read. The other is kept by the page and sent in a header, which no other site can
//! make a browser do, and which a server on another port of the same host never receives.

use axum::{
    Json,
    extract::{FromRequestParts, MatchedPath, Request, State},
    http::{header::SET_COOKIE, request::Parts},
    middleware::Next,
    response::{AppendHeaders, IntoResponse, Response},
};
use novo_http::{ApiError, Body, cookie};
use novo_primitives::{ExposeSecret, Name, SecretString};
use novo_runtime::{Gateway, GatewayError, Member, SignedIn};
use novo_signing::Digest;
use serde::Deserialize;
use serde_json::{Value, json};

const PROOF_HEADER: &str = "novo-console";
/// Tabs share one session, so each says which organization it shows.
const ORGANIZATION_HEADER: &str = "novo-organization";
const NAME_DIGITS: usize = 8;

/// The proof header, empty before signing in. Having it shows that our own page is asking.
pub(crate) struct Proof(String);

pub(crate) struct ConsoleSession(pub(crate) SignedIn);

impl FromRequestParts<Gateway> for Proof {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &Gateway) -> Result<Self, ApiError> {
        let proof = parts.headers.get(PROOF_HEADER).and_then(|value| value.to_str().ok());
        let refusal = GatewayError::Forbidden("the console's own pages, or the API with a key");
        Ok(Self(proof.ok_or(refusal)?.to_owned()))
    }
}

impl FromRequestParts<Gateway> for ConsoleSession {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, gateway: &Gateway) -> Result<Self, ApiError> {
        let Proof(proof) = Proof::from_request_parts(parts, gateway).await?;
        let half = cookie(&parts.headers, &Cookie::of(gateway, &proof).name).unwrap_or_default();
        let session = gateway.identity().signed_in(&format!("{half}{proof}")).await?;
        let own = session.principal().organization().to_string();
        if parts.headers.get(ORGANIZATION_HEADER).is_some_and(|shown| *shown != own) {
            let now = gateway.identity().organization_of(&session).await?;
            return Err(GatewayError::OrganizationChanged(now.into()).into());
        }
        // The API and `Body` look for the caller here.
        parts.extensions.insert(session.principal());
        Ok(Self(session))
    }
}

pub(crate) struct Cookie {
    pub(crate) name: String,
    scope: String,
}

impl Cookie {
    fn of(gateway: &Gateway, proof: &str) -> Self {
        Self::named(gateway, "novo_session", proof)
    }

    /// Cookies ignore ports, so each is named after the value that goes with it, or gateways on one
    /// host would overwrite one another's.
    pub(crate) fn named(gateway: &Gateway, kind: &str, partner: &str) -> Self {
        let name = format!("{kind}_{}", &Digest::of(partner).to_string()[..NAME_DIGITS]);
        if gateway.settings().public_url.starts_with("https:") {
            // The prefix keeps other hosts of the domain from planting one.
            Self { name: format!("__Host-{name}"), scope: "Path=/; Secure".into() }
        } else {
            Self { name, scope: format!("Path={}", crate::root_path(gateway)) }
        }
    }

    pub(crate) fn set(&self, value: &str) -> String {
        format!("{}={value}; {}; HttpOnly; SameSite=Strict", self.name, self.scope)
    }

    pub(crate) fn removal(&self) -> String {
        self.set("; Max-Age=0")
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ByKey {
    key: String,
}

pub(crate) async fn sign_in(
    State(gateway): State<Gateway>,
    earlier: Proof,
    Body(request, _room): Body<ByKey>,
) -> Result<Response, ApiError> {
    Ok(hand_over(&gateway, &earlier, &gateway.identity().sign_in(request.key.trim()).await?))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ByLink {
    link: String,
    organization: Name,
}

pub(crate) async fn sign_in_by_link(
    State(gateway): State<Gateway>,
    earlier: Proof,
    Body(request, _room): Body<ByLink>,
) -> Result<Response, ApiError> {
    let token = gateway.identity().sign_in_by_link(&request.link, request.organization).await?;
    Ok(hand_over(&gateway, &earlier, &token))
}

pub(crate) fn hand_over(
    gateway: &Gateway,
    Proof(earlier): &Proof,
    token: &SecretString,
) -> Response {
    let token = token.expose_secret();
    let (half, proof) = token.split_at(token.len() / 2);
    let cookies = [Cookie::of(gateway, proof).set(half), Cookie::of(gateway, earlier).removal()];
    (AppendHeaders(cookies.map(|cookie| (SET_COOKIE, cookie))), Json(json!({"proof": proof})))
        .into_response()
}

pub(crate) async fn get(
    State(gateway): State<Gateway>,
    ConsoleSession(session): ConsoleSession,
) -> Result<Json<Value>, ApiError> {
    let principal = session.principal();
    Ok(Json(json!({
        "key": principal.key(),
        "person": principal.member().ok().as_ref().map(Member::person),
        "organization": gateway.identity().organization_of(&session).await?,
        "isOperator": session.operator().is_ok(),
        "publicUrl": gateway.settings().public_url,
    })))
}

pub(crate) async fn end(
    State(gateway): State<Gateway>,
    Proof(proof): Proof,
    ConsoleSession(session): ConsoleSession,
) -> Result<Response, ApiError> {
    gateway.identity().sign_out(&session).await?;
    let removal = Cookie::of(&gateway, &proof).removal();
    Ok(([(SET_COOKIE, removal)], Json(json!({}))).into_response())
}

/// Lets a request into the API with the rights of its session's key or person.
pub(crate) async fn stand_in_for_key(
    ConsoleSession(session): ConsoleSession,
    request: Request,
    api: Next,
) -> Response {
    let route = request.extensions().get::<MatchedPath>().cloned();
    let mut response = api.run(request).await;
    // For `novo_http::observe`, which puts refusals on the audit trail.
    if let Some(route) = route {
        response.extensions_mut().insert((session.principal(), route));
    }
    response
}
