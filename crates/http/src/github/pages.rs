//! The pages that a person sees on the way back from GitHub, or from a client that cannot sign in.

use askama::Template;
use axum::{
    http::{
        HeaderValue, StatusCode,
        header::{
            CACHE_CONTROL, CONTENT_SECURITY_POLICY, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
            X_FRAME_OPTIONS,
        },
    },
    response::{Html, IntoResponse, Response},
};
use novo_connections::{CallbackError, GithubConnection, Offer};
use novo_primitives::ExposeSecret;
use url::Url;

pub(crate) const STYLES: &str = include_str!("../../templates/github/pages.css");
const NEW_LINK: &str = "Ask whoever sent you the link for a new one.";

/// `form-action` is left out, because browsers apply it to the redirect to `returnUrl` too.
const POLICY: &str =
    "default-src 'none'; style-src 'self'; base-uri 'none'; frame-ancestors 'none'";

pub(crate) async fn protect(mut response: Response) -> Response {
    let headers = [
        (CONTENT_SECURITY_POLICY, POLICY),
        (X_FRAME_OPTIONS, "DENY"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // The URL holds a code. Under `no-referrer`, a browser would hide the form's origin too.
        (REFERRER_POLICY, "same-origin"),
        (CACHE_CONTROL, "no-store"),
    ];
    response
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn render(status: StatusCode, page: &impl Template) -> Response {
    let html = page.render().map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
    html.map(|html| (status, Html(html))).into_response()
}

#[derive(Template)]
#[template(path = "github/confirm.html")]
struct ConfirmationPage<'a> {
    offer: &'a Offer,
    action: &'a str,
    token: &'a str,
}

pub(super) fn confirmation(offer: &Offer, action: &str) -> Response {
    let token = offer.form_token.expose_secret();
    render(StatusCode::OK, &ConfirmationPage { offer, action, token })
}

/// Says what happened, and what to do next.
#[derive(Template)]
#[template(path = "github/notice.html")]
pub(crate) struct Notice {
    status: StatusCode,
    title: &'static str,
    what_happened: String,
    next_step: &'static str,
    return_url: Option<Box<Url>>,
}

impl IntoResponse for Notice {
    fn into_response(self) -> Response {
        render(self.status, &self)
    }
}

impl Notice {
    fn new(
        status: StatusCode,
        title: &'static str,
        what_happened: &str,
        next_step: &'static str,
    ) -> Self {
        Self { status, title, what_happened: what_happened.to_owned(), next_step, return_url: None }
    }

    pub(super) fn connected(organization_name: &str, connection: &GithubConnection) -> Self {
        let reach = match &connection.access.repositories[..] {
            [] => "no repository yet".to_owned(),
            [only] => only.to_string(),
            several => format!("{} repositories", several.len()),
        };
        let what_happened = format!(
            "The connection “{}” grants {reach} to the Novo organization “{organization_name}”.",
            connection.name
        );
        Self::new(StatusCode::OK, "GitHub is connected", &what_happened, "You can close this page.")
    }

    pub(crate) fn client_refused(reason: &str) -> Self {
        Self::new(
            StatusCode::BAD_REQUEST,
            "This client cannot sign in",
            &format!("Its request was refused: {}.", reason.replace('`', "")),
            "Nothing was allowed. Remove Novo from the client and add it again, or tell the client's makers.",
        )
    }

    pub(super) fn awaiting_owner() -> Self {
        Self::new(
            StatusCode::OK,
            "An owner must approve",
            "GitHub has asked the owners of the organization to install the App.",
            "Nothing is connected yet. Ask your Novo admin for the connection's link for an owner, and forward it: it lets the owner approve and connect.",
        )
    }

    pub(super) fn declined() -> Self {
        let what_happened = "You declined, so Novo has no access through this link.";
        Self::new(
            StatusCode::OK,
            "Nothing was connected",
            what_happened,
            "You can close this page.",
        )
    }

    pub(super) fn unsolicited() -> Self {
        Self::new(
            StatusCode::OK,
            "One more step",
            "You came from GitHub without a link from Novo, as after approving a request or changing the App's repositories. Nothing was connected here, since Novo cannot tell which organization that was for.",
            "To connect, open the link for an owner that you were sent, even if you have opened it before, or ask your Novo admin for one. Existing connections follow GitHub by themselves; an admin grants any repository that was added.",
        )
    }

    pub(super) fn unreadable() -> Self {
        let what_happened =
            "Part of the request is missing or malformed, so nothing was connected.";
        Self::new(
            StatusCode::BAD_REQUEST,
            "That did not work",
            what_happened,
            "Go back and try again.",
        )
    }

    pub(super) fn other_browser() -> Self {
        Self::new(
            StatusCode::FORBIDDEN,
            "Nothing was connected",
            "This answer did not come from Novo's page in the browser that signed in to GitHub.",
            "Allow cookies for this site, then ask whoever sent you the link for a new one.",
        )
    }

    pub(super) fn refused(error: CallbackError) -> Self {
        let what_happened = sentence(&error.to_string());
        match error {
            CallbackError::UnknownLink | CallbackError::Expired => Self::new(
                StatusCode::BAD_REQUEST,
                "This link no longer works",
                &what_happened,
                NEW_LINK,
            ),
            CallbackError::Failed { return_url, .. } => Self {
                return_url,
                ..Self::new(
                    StatusCode::FORBIDDEN,
                    "GitHub was not connected",
                    &what_happened,
                    NEW_LINK,
                )
            },
            // The store has logged the cause, which may name hosts and paths.
            CallbackError::Store(_) => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "Novo is unavailable",
                "Its database did not answer.",
                "Reload this page in a moment.",
            ),
        }
    }
}

/// Errors are written as clauses.
fn sentence(clause: &str) -> String {
    let mut letters = clause.chars();
    let first = letters.next().map(|first| first.to_ascii_uppercase());
    first.into_iter().chain(letters).chain(['.']).collect()
}
