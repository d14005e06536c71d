//! The console's files, and the one page that loads them.

use axum::{
    Router, body::Bytes, http::StatusCode, http::header::CONTENT_TYPE, response::Html, routing::get,
};
use novo_runtime::Gateway;

macro_rules! files {
    ($($content_type:literal: $($name:literal)*;)*) => {
        &[$($(($name, $content_type, include_str!(concat!("../assets/", $name))),)*)*]
    };
}

const FILES: &[(&str, &str, &str)] = files! {
    "image/svg+xml": "icon.svg";
    "text/css; charset=utf-8":
        "approvals.css" "base.css" "components.css" "form.css" "frame.css" "screens.css";
    "text/javascript; charset=utf-8":
        "action.js" "api.js" "dialog.js" "dom.js" "frame.js" "hidden.js" "live.js" "main.js"
        "messages.js" "names.js" "notifications.js" "router.js" "sections.js" "shortcuts.js"
        "snippets.js" "steady.js" "ui.js" "values.js"
        "form/changes.js" "form/drafts.js" "form/editor.js" "form/field.js" "form/fields.js"
        "form/form.js" "form/list.js" "form/merge.js"
        "pages/actions.js" "pages/adapter-auth.js"
        "pages/adapter-kinds.js" "pages/adapters.js" "pages/agent-form.js"
        "pages/agent-rules.js" "pages/agent-tools.js" "pages/agents.js" "pages/approval-decision.js"
        "pages/approval-preview.js" "pages/approvals.js" "pages/audit.js" "pages/authorize.js"
        "pages/connections.js" "pages/consent.js" "pages/github-app.js" "pages/held-tools.js"
        "pages/inbox-batch.js" "pages/inbox.js"
        "pages/keys.js" "pages/notifiers.js" "pages/outcomes.js" "pages/people.js" "pages/providers.js"
        "pages/queue.js" "pages/reach.js"
        "pages/runs.js" "pages/setup.js" "pages/sign-in.js" "pages/standing-approvals.js"
        "pages/timeline.js" "pages/tokens.js" "pages/usage.js";
};

/// Without them, a browser learns of each module only from the one that imports it.
fn preloads() -> String {
    let modules = FILES.iter().filter(|(_, content_type, _)| content_type.contains("javascript"));
    let links = modules
        .map(|(name, ..)| format!(r#"<link rel="modulepreload" href="{{root}}/assets/{name}" />"#));
    links.collect::<Vec<_>>().join("\n    ")
}

/// Every other path gets the page, which holds no data: it asks for a session, then draws the
/// screen that the path names.
pub(crate) fn router(root: &str) -> Router<Gateway> {
    let page = include_str!("../assets/index.html").replace("{preloads}", &preloads());
    let page = Html(Bytes::from(page.replace("{root}", root)));
    let router = ["/console", "/console/", "/console/{*screen}"]
        .into_iter()
        .fold(Router::new(), |router, path| router.route(path, get(page.clone())))
        .route("/console/assets/{*unknown}", get(StatusCode::NOT_FOUND));
    FILES.iter().fold(router, |router, &(name, content_type, text)| {
        router
            .route(&format!("/console/assets/{name}"), get(([(CONTENT_TYPE, content_type)], text)))
    })
}
