//! The API: checks that every request passes, then its route's handler.
#![expect(clippy::unnecessary_wraps, reason = "every handler has the same signature")]

mod actions;
mod app;
mod checks;
mod commits;
mod contents;
mod file_writes;
mod gists;
mod git_data;
mod issues;
mod labels;
mod lfs;
mod oauth;
mod pulls;
mod releases;
mod repositories;
mod reviews;
mod routes;
mod run_files;
pub(crate) mod search;
mod users;
mod zip;

use crate::{
    Budget, Host, LoggedRequest,
    crypto::sha256,
    http::{Call, Outcome, Reply, match_path},
    world::{Caller, World},
};
use routes::Handler;

const API_VERSIONS: [&str; 2] = ["2022-11-28", "2026-03-10"];

pub(crate) fn serve(world: &mut World, request: &LoggedRequest) -> Reply {
    let outcome = match request.host {
        Host::Api => serve_api(world, request),
        Host::Web if request.matches("POST", "/login/oauth/access_token") => {
            Ok(oauth::exchange(world, request))
        }
        Host::Web => lfs::batch(world, request),
        Host::Downloads => world.download(&request.path),
    };
    outcome.unwrap_or_else(|refusal| refusal)
}

fn serve_api(world: &mut World, request: &LoggedRequest) -> Outcome {
    if request.header("user-agent").is_none_or(str::is_empty) {
        let message = "Request forbidden by administrative rules. Please make sure your request has a User-Agent header.";
        return Err(Reply::bytes(403, "text/html", message));
    }
    let version = request.header("x-github-api-version").unwrap_or(API_VERSIONS[0]);
    if !API_VERSIONS.contains(&version) {
        return Err(Reply::error(
            400,
            &format!("The version {version} is not a supported API version."),
        ));
    }
    let caller = world.authenticate(&request.headers)?;
    let (budget, now) = (Budget::of(&request.path), world.now());
    if let Some(usage) = world.limits.usage(&caller, budget, now).filter(|usage| usage.is_spent()) {
        return Err(usage.stamp(usage.refusal()));
    }
    let creates = request.method == "POST"
        && budget == Budget::Core
        && matches!(caller, Caller::Installation(_));
    if creates && world.has_spent_content() {
        return Err(crate::faults::secondary_limit(403));
    }
    world.quirks.serve(&caller);
    let reply = route(world, request, caller.clone()).unwrap_or_else(|refusal| refusal);
    world.quirks.shows_private_members = true;
    if creates && reply.status == 201 {
        world.count_content();
    }
    let reply = revalidate(request, reply).header("x-github-api-version-selected", version);
    let Some(usage) = world.limits.usage(&caller, budget, now) else { return Ok(reply) };
    usage.used += u64::from(reply.status != 304 && request.path != "/rate_limit");
    Ok(usage.stamp(reply))
}

/// `gh auth status` reads only the headers of this.
fn root(world: &mut World, _: &Call) -> Outcome {
    let links = "current_user=user repository=repos/{owner}/{repo} user=users/{user}";
    Ok(Reply::ok(&crate::shapes::with_urls(serde_json::json!({}), &world.urls.api, links)))
}

fn rate_limit(world: &mut World, call: &Call) -> Outcome {
    let now = world.now();
    let [core, graphql, search, code_search] =
        [Budget::Core, Budget::Graphql, Budget::Search, Budget::CodeSearch].map(|budget| {
            world.limits.usage(&call.caller, budget, now).map(|usage| usage.to_json())
        });
    let resources = serde_json::json!({"core": core, "graphql": graphql, "search": search, "code_search": code_search});
    Ok(Reply::ok(&serde_json::json!({"resources": resources, "rate": core})))
}

/// The token is part of the ETag, so a tag dies with its token.
fn revalidate(request: &LoggedRequest, reply: Reply) -> Reply {
    if request.method != "GET" || reply.status != 200 {
        return reply;
    }
    let token = request.header("authorization").unwrap_or_default();
    let tag = format!("\"{}\"", hex::encode(sha256(&[token.as_bytes(), &reply.body])));
    let unchanged = request.header("if-none-match").is_some_and(|known| known.contains(&tag));
    let reply = if unchanged { Reply::empty(304) } else { reply };
    reply
        .header("etag", format!("W/{tag}"))
        .header("cache-control", "private, max-age=60, s-maxage=60")
}

fn route(world: &mut World, request: &LoggedRequest, caller: Caller) -> Outcome {
    let mut call =
        Call { request, caller, repo: 0, link_path: request.path.clone(), params: Vec::new() };
    let Some(named) = NamedRepository::in_path(world, &request.path) else {
        let (_, handler) = select(routes::GLOBAL, &mut call, &request.path)?;
        return handler(world, &call);
    };
    call.repo = named.id.ok_or_else(Reply::not_found)?;
    call.link_path = format!("/repositories/{}{}", call.repo, named.rest);
    if request.method == "GET" && named.rest == "/installation" {
        return app::repository_installation(world, &call);
    }
    if matches!(call.caller, Caller::App) {
        return Err(Reply::bad_credentials());
    }
    if named.is_former_name && world.sees(&call.caller, call.repo) {
        let separator = if request.query.is_empty() { "" } else { "?" };
        let url = format!("{}{}{separator}{}", world.urls.api, call.link_path, request.query);
        return Err(Reply::moved(if request.method == "GET" { 301 } else { 307 }, &url));
    }
    let (permissions, handler) = select(routes::IN_REPOSITORY, &mut call, named.rest)?;
    world.require(&call.caller, call.repo, permissions)?;
    handler(world, &call)
}

/// Finds the route and fills in the call's parameters. Returns the route's permissions and handler.
fn select(
    routes: &[(&'static str, Handler)],
    call: &mut Call,
    path: &str,
) -> Outcome<(&'static str, Handler)> {
    let found = routes.iter().find_map(|&(route, handler)| {
        let (pattern, permissions) = route.split_once(" needs ").unwrap_or((route, ""));
        let pattern = pattern.strip_prefix(&call.request.method)?.trim_start();
        call.params = match_path(pattern, path)?;
        Some((permissions, handler))
    });
    found.ok_or_else(Reply::not_found)
}

struct NamedRepository<'a> {
    id: Option<u64>,
    is_former_name: bool,
    /// The path after the repository.
    rest: &'a str,
}

impl<'a> NamedRepository<'a> {
    fn in_path(world: &World, path: &'a str) -> Option<Self> {
        let split = |text: &'a str, segments: usize| {
            text.split_at(
                text.match_indices('/').nth(segments - 1).map_or(text.len(), |(at, _)| at),
            )
        };
        if let Some(tail) = path.strip_prefix("/repositories/") {
            let (id, rest) = split(tail, 1);
            let id = id.parse().ok().filter(|id| world.repositories.contains_key(id));
            return Some(Self { id, is_former_name: false, rest });
        }
        let (name, rest) = split(path.strip_prefix("/repos/")?, 2);
        let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
        Some(Self {
            id: world.follow_name(&name),
            is_former_name: world.find_repository(&name).is_none(),
            rest,
        })
    }
}

pub(crate) fn named_path(world: &World, path: &str) -> String {
    match NamedRepository::in_path(world, path).filter(|_| path.starts_with("/repositories/")) {
        Some(NamedRepository { id: Some(id), rest, .. }) => {
            format!("/repos/{}{rest}", world.full_name(id))
        }
        _ => path.into(),
    }
}
