//! The routes that the API's description leaves out: those of the console, callbacks, OAuth, MCP,
//! `git` and `gh`.

use std::{collections::BTreeSet, fs, path::Path};

use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{Client, Reply, Run, World, package_path};

/// It asks for no credential, and so must answer every caller alike.
const OPEN: &str = "open";
/// Served on a port of its own, or walked as part of the API's description.
const ELSEWHERE: &str = "elsewhere";
const AGENTS: &str = "agent run token";
const SESSIONS: &str = "member approver admin approver-key admin-key";
const ADMINS: &str = "admin admin-key";
/// None of the walk's sessions came from the operator's link.
const OPERATOR: &str = "";

/// Who may use it, its methods, its path as the source writes it, and a path to ask, if that differs.
const EDGES: &[(&str, &str, &str, &str)] = &[
    (ELSEWHERE, "get", "/metrics", ""),
    (ELSEWHERE, "", "path", ""),
    (OPEN, "get", "/openapi.json", ""),
    (OPEN, "get", "/v1/github/callback", ""),
    (OPEN, "post", "/v1/github/confirm", ""),
    (OPEN, "get", "/v1/github/pages.css", ""),
    (OPEN, "post", "/v1/github/webhooks", ""),
    (OPEN, "get", "paths::AUTHORIZE", "/oauth/authorize"),
    (OPEN, "get", "/oauth/pages.css", ""),
    (OPEN, "get", "paths::SERVER_METADATA", "/.well-known/oauth-authorization-server"),
    (OPEN, "get", "paths::RESOURCE_METADATA", "/.well-known/oauth-protected-resource"),
    (OPEN, "get", "{}/{{*suffix}}", "/.well-known/oauth-protected-resource/mcp"),
    (OPEN, "post", "paths::REGISTER", "/oauth/register"),
    (OPEN, "post", "paths::DEVICE", "/oauth/device"),
    (OPEN, "post", "paths::TOKEN", "/oauth/token"),
    (OPEN, "post", "paths::REVOKE", "/oauth/revoke"),
    (OPEN, "get", "path", "/console/approvals"),
    (OPEN, "get", "/console/assets/{*unknown}", "/console/assets/none.js"),
    (OPEN, "get", "/console/assets/{name}", "/console/assets/main.js"),
    (OPEN, "post", "/console/session", ""),
    (OPEN, "post", "/console/session/link", ""),
    (OPEN, "get", "/console/session/providers", ""),
    (OPEN, "post", "/console/session/start", ""),
    (OPEN, "post", "/console/session/finish", ""),
    (AGENTS, "any", "/mcp", ""),
    (AGENTS, "get", "/{owner}/{name}/info/refs", "/acme/app.git/info/refs?service=git-upload-pack"),
    (AGENTS, "post", "/{owner}/{name}/git-upload-pack", ""),
    (AGENTS, "post", "/{owner}/{name}/git-receive-pack", ""),
    (AGENTS, "post", "/{owner}/{name}/info/lfs/objects/batch", ""),
    (AGENTS, "get", "/{owner}/{name}/info/lfs/files/{oid}/{size}", ""),
    (OPEN, "any", "/{owner}/{name}/info/lfs/locks", ""),
    (OPEN, "any", "/{owner}/{name}/info/lfs/locks/{*rest}", "/acme/app.git/info/lfs/locks/verify"),
    (AGENTS, "post", "/api/graphql", ""),
    (AGENTS, "post", "/api/v3/graphql", ""),
    (AGENTS, "get", "REST_ROOT", "/api/v3"),
    (AGENTS, "get", "/api/v3/", ""),
    (AGENTS, "get", "/api/v3/meta", ""),
    (AGENTS, "get", "/api/v3/user", ""),
    (AGENTS, "any", "/api/v3/{*path}", "/api/v3/repos/acme/app/issues"),
    (OPERATOR, "post", "/console/first-admin", ""),
    (OPERATOR, "post", "/console/app", ""),
    (OPERATOR, "post", "/console/app/manifest", ""),
    (ADMINS, "get", "/console/app", ""),
    (ADMINS, "get", "/console/names/agents", ""),
    (ADMINS, "post", "/console/tool-preview", ""),
    (ADMINS, "get", "/console/reach/{id}", ""),
    ("member approver admin", "post", "/console/consent", ""),
    ("member approver admin", "post", "/console/consent/answer", ""),
    ("member approver admin admin-key", "post", "/console/names", ""),
    ("member approver admin admin-key", "post", "/console/call-states", ""),
    (SESSIONS, "get", "/console/approval-outcome/{id}", ""),
    (SESSIONS, "get", "/console/session", ""),
    (SESSIONS, "delete", "/console/session", ""),
];

/// Each method and path that a call of `Router::route` in `folder` names.
fn find_routes(folder: &Path, found: &mut BTreeSet<(String, String)>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            find_routes(&path, found);
        } else if path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs") {
            let source = fs::read_to_string(&path).unwrap();
            let product = source.split("mod tests {").next().unwrap();
            found.extend(product.split(".route(").skip(1).flat_map(methods_and_path));
        }
    }
}

/// `rest` is what follows the call's opening bracket.
fn methods_and_path(rest: &str) -> Vec<(String, String)> {
    let mut depth = 1;
    let end = rest.find(|letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        depth == 0
    });
    let Some((path, handlers)) = rest[..end.unwrap()].split_once(',') else { return Vec::new() };
    let path = path.split('"').nth(1).unwrap_or(path.trim());
    let mut methods = vec!["get", "post", "put", "patch", "delete", "any"];
    methods.retain(|method| handlers.contains(&format!("{method}(")));
    if methods.is_empty() {
        methods.push("");
    }
    methods.into_iter().map(|method| (method.to_owned(), path.to_owned())).collect()
}

#[test]
fn every_route_of_the_source_is_in_the_walk() {
    let mut written = BTreeSet::new();
    for member in fs::read_dir(package_path("../../crates")).unwrap() {
        find_routes(&member.unwrap().path().join("src"), &mut written);
    }
    let walked = EDGES.iter().map(|&(_, method, path, _)| (method.into(), path.into())).collect();
    let differences: Vec<_> = written.symmetric_difference(&walked).collect();
    assert!(differences.is_empty(), "bring EDGES up to date: {differences:#?}");
}

/// With a body that is valid wherever a fault in it could hide the answer about the caller.
async fn send(client: &Client, method: &str, path: &str, run: &Run, is_open: bool) -> Reply {
    let id = |prefix: &str| format!("{prefix}_{}", "0".repeat(32));
    let body: Value = match path.rsplit('/').next().unwrap() {
        "first-admin" => json!({"connectionId": id("ghc")}),
        "app" => json!({"code": "a", "state": "b"}),
        "consent" => json!({"query": ""}),
        "answer" => json!({"asking": {"query": ""}, "agentId": run.agent}),
        "names" => json!({"ids": [run.agent]}),
        "call-states" => json!({"runId": run.id, "toolCallIds": []}),
        "issues" => json!({"title": "A fault"}),
        _ => json!({}),
    };
    let request = match method {
        "get" => client.request(Method::GET, path),
        "delete" => client.request(Method::DELETE, path),
        _ => client.request(Method::POST, path).json(&body),
    };
    // Before a sign-in, the console's pages send this empty.
    client.send(if is_open { request.header("novo-console", "") } else { request }).await
}

#[tokio::test]
async fn each_route_of_the_other_edges_admits_only_its_own_kind_of_caller() {
    let world = World::start().await;
    let agent = world.local_agent(json!({"approval": "never"})).await;
    let run = world.open_run(&agent).await;
    let person = async |role: &str| {
        world.app.add_collaborator(role, github_sim::Role::Push);
        world.person(role, json!({"role": role, "agentIds": [agent]})).await.0
    };
    let session_of_key = async |role: &str| {
        let key = world.admin.post("/v1/keys", json!({"role": role})).await.ok();
        let request = world.admin.anonymous().request(Method::POST, "/console/session");
        let request = request.header("novo-console", "").json(&json!({"key": key["key"]}));
        world.admin.signed_in_by(world.admin.send(request).await)
    };
    let admin = person("admin").await;
    let callers = [
        ("nobody", world.admin.anonymous()),
        ("admin's bearer", world.admin.clone()),
        ("approver's bearer", world.key(json!({"role": "approver"})).await.0),
        ("agent", world.agent_key(&agent).await),
        ("run", run.client.clone()),
        ("token", admin.token_for(&agent).await),
        ("member", person("member").await),
        ("approver", person("approver").await),
        ("admin", admin),
        ("approver-key", session_of_key("approver").await),
        ("admin-key", session_of_key("admin").await),
    ];

    for &(roles, method, written, asked) in EDGES.iter().filter(|row| row.0 != ELSEWHERE) {
        let path = if asked.is_empty() { written } else { asked }
            .replace("{owner}/{name}", "acme/app.git")
            .replace("{oid}/{size}", &format!("{}/1", "0".repeat(64)))
            .replace("{id}", &agent);
        let mut statuses = BTreeSet::new();
        for (role, client) in &callers {
            let reply = send(client, method, &path, &run, roles == OPEN).await;
            let name = format!("{method} {path} for {role}: {} {}", reply.status, reply.text);
            assert!(reply.status < 500 && reply.status != 405, "{name}");
            let is_admitted = roles.split(' ').any(|admitted| admitted == *role);
            // GraphQL's errors come with status 200.
            let error = &reply.json["errors"][0];
            let is_refused = matches!(reply.status, 401 | 403) || error["type"] == "FORBIDDEN";
            assert!(roles == OPEN || is_refused != is_admitted, "{name}");
            statuses.insert(reply.status);
        }
        assert!(roles != OPEN || statuses.len() == 1, "{method} {path}: {statuses:?}");
    }
}
