//! What GitHub sends here: people's browsers, and webhooks. None of it carries a key.

pub(crate) mod pages;

use axum::{
    Form, Router,
    extract::{
        DefaultBodyLimit, Query, Request, State,
        rejection::{FormRejection, QueryRejection},
    },
    http::{
        HeaderMap, StatusCode,
        header::{AsHeaderName, CONTENT_TYPE, ORIGIN, SET_COOKIE},
    },
    middleware::map_response,
    response::{IntoResponse, Redirect, Response},
    routing::{get, post},
};
use novo_connections::{Callback, CallbackError, Confirmation, Landing, Offer};
use novo_grants::InstallationId;
use novo_primitives::{ConnectionId, ExposeSecret};
use novo_runtime::{Gateway, GatewaySettings, Provider, Trip};
use serde::Deserialize;
use url::{Url, form_urlencoded};

use self::pages::Notice;
use crate::{ApiError, body, extract::cookie};

const MAX_FORM_BYTES: usize = 4096;
/// As long as a link lives.
const COOKIE_SECONDS: u32 = 30 * 60;

pub(crate) fn router() -> Router<Gateway> {
    let styles = async || ([(CONTENT_TYPE, "text/css; charset=utf-8")], pages::STYLES);
    Router::new()
        .route("/v1/github/callback", get(callback))
        .route("/v1/github/confirm", post(confirm).layer(DefaultBodyLimit::max(MAX_FORM_BYTES)))
        .route("/v1/github/pages.css", get(styles))
        .layer(map_response(pages::protect))
        .route("/v1/github/webhooks", post(webhook))
}

#[derive(Deserialize)]
struct ConfirmationForm {
    token: String,
    installation: Option<InstallationId>,
    decline: Option<String>,
}

async fn callback(
    State(gateway): State<Gateway>,
    query: Result<Query<Callback>, QueryRejection>,
) -> Response {
    let Ok(Query(callback)) = query else { return Notice::unreadable().into_response() };
    if callback.state.as_deref().and_then(Trip::provider_of) == Some(Provider::Github) {
        return on_to_console(&gateway, callback).into_response();
    }
    land(&gateway, gateway.github_callbacks().callback(callback).await)
}

/// A sign-in comes back here too, since this is the one callback URL that every App has.
fn on_to_console(gateway: &Gateway, Callback { state, code, error, .. }: Callback) -> Redirect {
    let given = [("state", state), ("code", code), ("error", error)];
    let given = given.into_iter().filter_map(|(name, value)| Some((name, value?)));
    let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
    let page = GatewaySettings::sign_in_url(&gateway.settings().public_url);
    Redirect::to(&format!("{page}?{query}"))
}

async fn confirm(
    State(gateway): State<Gateway>,
    headers: HeaderMap,
    form: Result<Form<ConfirmationForm>, FormRejection>,
) -> Response {
    let Some(Form(answer)) =
        form.ok().filter(|answer| answer.installation.is_some() != answer.decline.is_some())
    else {
        return Notice::unreadable().into_response();
    };
    let origin = header(&headers, ORIGIN);
    let is_from_our_page = origin.is_empty()
        || confirm_url(&gateway).is_some_and(|url| url.origin().ascii_serialization() == origin);
    let browser_token = Confirmation::claimed_connection(&answer.token)
        .and_then(|connection| cookie(&headers, &cookie_name(connection)));
    let Some(browser_token) = browser_token.filter(|_| is_from_our_page) else {
        return Notice::other_browser().into_response();
    };
    let confirmation = Confirmation {
        form_token: answer.token,
        browser_token: browser_token.to_owned(),
        installation: answer.installation,
    };
    land(&gateway, gateway.github_callbacks().confirm(confirmation).await)
}

fn land(gateway: &Gateway, outcome: Result<Landing, CallbackError>) -> Response {
    let onward = |url: Option<Url>, notice: Notice| match url {
        Some(url) => Redirect::to(url.as_str()).into_response(),
        None => notice.into_response(),
    };
    match outcome {
        Ok(Landing::Connected { organization_name, connection, return_url }) => {
            onward(return_url, Notice::connected(&organization_name, &connection))
        }
        Ok(Landing::AwaitingOwner { return_url }) => onward(return_url, Notice::awaiting_owner()),
        Ok(Landing::SignIn(url) | Landing::Install(url)) => {
            Redirect::to(url.as_str()).into_response()
        }
        Ok(Landing::Confirm(offer)) => ask(gateway, &offer),
        Ok(Landing::Declined { return_url }) => onward(return_url, Notice::declined()),
        Ok(Landing::Unsolicited) => Notice::unsolicited().into_response(),
        Err(error) => Notice::refused(error).into_response(),
    }
}

fn ask(gateway: &Gateway, offer: &Offer) -> Response {
    let Some(action) = confirm_url(gateway) else {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    };
    let cookie = format!(
        "{}={}; Path={}; Max-Age={COOKIE_SECONDS}; HttpOnly; SameSite=Strict{}",
        cookie_name(offer.connection),
        offer.browser_token.expose_secret(),
        action.path(),
        if action.scheme() == "https" { "; Secure" } else { "" },
    );
    ([(SET_COOKIE, cookie)], pages::confirmation(offer, action.path())).into_response()
}

fn confirm_url(gateway: &Gateway) -> Option<Url> {
    format!("{}/v1/github/confirm", gateway.settings().public_url).parse().ok()
}

/// One for each connection, so that two offers can be open in one browser.
fn cookie_name(connection: ConnectionId) -> String {
    format!("novo_confirm_{connection}")
}

/// Empty if the header is absent.
fn header(headers: &HeaderMap, name: impl AsHeaderName) -> String {
    let value = headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
    value.unwrap_or_default().into_owned()
}

async fn webhook(State(gateway): State<Gateway>, request: Request) -> Result<StatusCode, ApiError> {
    let [event, signature] =
        ["x-github-event", "x-hub-signature-256"].map(|name| header(request.headers(), name));
    let received = body::read(&gateway, None, request.into_body()).await?;
    gateway.github_callbacks().webhook(&event, &signature, &received.bytes).await?;
    Ok(StatusCode::NO_CONTENT)
}
