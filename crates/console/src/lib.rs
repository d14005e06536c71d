#![doc = include_str!("../README.md")]

mod assets;
mod consent;
mod names;
mod outcomes;
mod providers;
mod session;
mod setup;

use axum::{
    Router,
    http::{HeaderMap, HeaderValue, header},
    middleware::{from_fn_with_state, map_response},
    response::Response,
    routing::{get, post},
};
use novo_primitives::ExposeSecret;
use novo_runtime::{Gateway, OperatorLink};
use url::{Url, form_urlencoded};

/// Every route under `/console`. `api` is the gateway's own router, which the pages call.
pub fn router(gateway: Gateway, api: Router) -> Router {
    let api = api.layer(from_fn_with_state(gateway.clone(), session::stand_in_for_key));
    let headers = protective_headers(&gateway);
    Router::new()
        .route("/console/session", get(session::get).post(session::sign_in).delete(session::end))
        .route("/console/session/link", post(session::sign_in_by_link))
        .route("/console/session/providers", get(providers::list))
        .route("/console/session/start", post(providers::start))
        .route("/console/session/finish", post(providers::finish))
        .route("/console/first-admin", post(setup::add_first_admin))
        .route("/console/consent", post(consent::question))
        .route("/console/consent/answer", post(consent::answer))
        .route("/console/app", get(setup::app).post(setup::create_app))
        .route("/console/app/manifest", post(setup::manifest_form))
        .route("/console/names", post(names::look_up))
        .route("/console/names/agents", get(names::of_all_agents))
        .route("/console/tool-preview", post(setup::preview_tools))
        .route("/console/call-states", post(outcomes::of_calls))
        .route("/console/approval-outcome/{id}", get(outcomes::of_approval))
        .route("/console/reach/{id}", get(outcomes::reach))
        .merge(assets::router(&root_path(&gateway)))
        .nest_service("/console/api", api)
        .layer(map_response(move |mut response: Response| {
            response.headers_mut().extend(headers.clone());
            async { response }
        }))
        .with_state(gateway)
}

/// Where the operator signs in. Browsers send the part after `#` to no server, so fetching the URL
/// neither spends the link nor leaves it in a proxy's log.
pub fn operator_url(public_url: &str, link: &OperatorLink, organization: &str) -> String {
    let fragment = form_urlencoded::Serializer::new(String::new())
        .append_pair("org", organization)
        .append_pair("link", link.token().expose_secret())
        .finish();
    format!("{public_url}/console/#{fragment}")
}

/// The console's path as browsers see it.
fn root_path(gateway: &Gateway) -> String {
    let public_url = Url::parse(&gateway.settings().public_url).ok();
    format!("{}/console", public_url.as_ref().map_or("", |url| url.path().trim_end_matches('/')))
}

fn protective_headers(gateway: &Gateway) -> HeaderMap {
    // The one form that leaves the page is the App's manifest.
    let github = gateway.github_callbacks().app_creation_origin();
    let policy = format!(
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
         connect-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action {}; \
         require-trusted-types-for 'script'; trusted-types 'none'",
        github.as_deref().unwrap_or("'none'"),
    );
    let fixed = [
        (header::CACHE_CONTROL, "no-store"),
        // With `no-referrer`, the manifest would reach GitHub from the origin `null`.
        (header::REFERRER_POLICY, "strict-origin"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
    ];
    let mut headers = HeaderMap::new();
    headers.extend(fixed.map(|(name, value)| (name, HeaderValue::from_static(value))));
    headers.insert(header::CONTENT_SECURITY_POLICY, policy.parse().expect("an origin is ASCII"));
    headers
}
