//! Every route, as `METHOD PATTERN needs PERMISSION;ALTERNATIVE`. The first match wins.

use super::{app, contents, issues, labels, oauth, pulls, repositories, users};
use crate::{
    http::{Call, Outcome},
    world::World,
};

pub(super) type Handler = fn(&mut World, &Call) -> Outcome;

/// These handlers check their callers themselves.
pub(super) const GLOBAL: &[(&str, Handler)] = &[
    ("GET /app", app::get),
    ("GET /app/installations", app::list_installations),
    ("GET /app/installations/*", app::get_installation),
    ("DELETE /app/installations/*", app::delete_installation),
    ("POST /app/installations/*/access_tokens", app::mint),
    ("GET /app/installation-requests", app::list_requests),
    ("POST /app-manifests/*/conversions", app::convert_manifest),
    ("GET /installation/repositories", app::list_repositories),
    ("DELETE /installation/token", app::revoke_token),
    ("DELETE /applications/*/token", oauth::delete_token),
    ("DELETE /applications/*/grant", oauth::delete_grant),
    ("GET /user", users::current),
    ("GET /user/installations", users::list_installations),
    ("GET /user/installations/*/repositories", users::list_repositories),
    ("GET /users/*", users::get),
];

/// Patterns follow `/repos/{owner}/{name}` or `/repositories/{id}`. Where the permission depends on
/// whether a number is an issue's or a pull request's, the handler narrows it.
pub(super) const IN_REPOSITORY: &[(&str, Handler)] = &[
    ("GET needs metadata:read", repositories::get),
    ("GET /contents/** needs contents:read", contents::get),
    ("GET /labels needs issues:read;pull_requests:read", labels::list),
    ("GET /issues needs issues:read", issues::list),
    ("POST /issues needs issues:write", issues::create),
    ("GET /issues/* needs issues:read;pull_requests:read", issues::get),
    ("PATCH /issues/* needs issues:write;pull_requests:write", issues::update),
    ("GET /issues/*/comments needs issues:read;pull_requests:read", issues::list_comments),
    ("POST /issues/*/comments needs issues:write;pull_requests:write", issues::comment),
    ("GET /issues/*/events needs issues:read;pull_requests:read", issues::list_events),
    ("GET /issues/*/timeline needs issues:read;pull_requests:read", issues::list_events),
    ("GET /issues/*/labels needs issues:read;pull_requests:read", labels::list_on_issue),
    ("POST /issues/*/labels needs issues:write;pull_requests:write", labels::add),
    ("DELETE /issues/*/labels/* needs issues:write;pull_requests:write", labels::remove),
    ("GET /pulls needs pull_requests:read", pulls::list),
];
