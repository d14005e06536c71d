//! Every route, with each kind of credential, with none, and with another organization's.

mod edges;
mod people;

use std::collections::{BTreeMap, BTreeSet};

use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{Client, Reply, Run, Setup, World, text};

use crate::commenting::{COMMENT, comment, lose, start, trail};

const ANYONE: &str = "anyone";
/// Among the ids, the agent that runs are opened for, if the walk must not delete it.
const WORKING_AGENT: &str = "working agent";
const ROLES: [&str; 4] = ["admin", "approver", "agent", "run"];

/// Who may use which routes. It is written out, so that a new route needs a decision here. A
/// `member` is anybody who has signed in to the console, and a person's token is an `agent`.
const ACCESS: &[(&str, &str)] = &[
    (ANYONE, "GET /healthz, GET /readyz"),
    (
        "admin approver member",
        "GET /v1/approvals, GET /v1/approvals/summaries, GET /v1/approvals/{id}",
    ),
    ("admin approver member", "POST /v1/approvals/{id}/approve, POST /v1/approvals/{id}/deny"),
    ("admin approver member", "GET /v1/approvals/{id}/diff"),
    ("admin approver member", "POST /v1/approvals/decide"),
    ("admin approver member", "GET /v1/standing-approvals, GET DELETE /v1/standing-approvals/{id}"),
    ("admin", "GET /v1/rule-presets, POST /v1/agents/{id}/try-rules"),
    ("admin agent", "POST /v1/runs"),
    ("admin agent member", "GET /v1/runs, POST /v1/runs/{id}/complete, POST /v1/runs/{id}/cancel"),
    (
        "admin agent run member",
        "GET /v1/runs/{id}, GET /v1/runs/{id}/tools, GET /v1/runs/{id}/events",
    ),
    (
        "admin agent run member",
        "GET /v1/runs/{id}/tool-calls, GET /v1/runs/{id}/tool-calls/{callId}",
    ),
    ("admin agent run", "POST /v1/runs/{id}/tool-calls"),
    ("admin member", "GET /v1/tokens, GET DELETE /v1/tokens/{id}"),
    ("agent run", "POST /v1/local-runs"),
    ("admin", "GET PATCH /v1/organization, GET /v1/audit, GET /v1/audit/export, GET /v1/usage"),
    ("admin", "GET /v1/audit/export/csv"),
    ("admin", "GET POST /v1/keys, GET PATCH DELETE /v1/keys/{id}, POST /v1/keys/{id}/thread"),
    ("admin", "GET POST /v1/agents, GET PATCH DELETE /v1/agents/{id}, GET /v1/agents/{id}/tools"),
    ("admin", "GET /v1/workspaces, GET DELETE /v1/workspaces/{id}, DELETE /v1/threads/{id}"),
    ("admin", "GET POST /v1/notifiers, GET PATCH DELETE /v1/notifiers/{id}"),
    ("admin", "POST /v1/notifiers/{id}/test"),
    ("admin", "GET /v1/configuration, POST /v1/configuration/apply"),
    ("admin", "GET POST /v1/people, GET PATCH DELETE /v1/people/{id}"),
    ("admin", "GET POST /v1/group-mappings, GET PATCH DELETE /v1/group-mappings/{id}"),
    ("admin", "GET /v1/actions, GET /v1/actions/{id}"),
    ("admin", "POST /v1/actions/{id}/reconcile, POST /v1/actions/{id}/resolve"),
    ("admin", "GET /v1/github-connections, GET PATCH DELETE /v1/github-connections/{id}"),
    ("admin", "POST /v1/github-connections/authorize, GET /v1/github-connections/authorize/{id}"),
    ("admin", "POST /v1/github-connections/{id}/sync, POST /v1/github-connections/{id}/test"),
    ("admin", "GET /v1/github-connections/{id}/repositories"),
    (
        "admin",
        "GET POST /v1/secrets, GET PATCH DELETE /v1/secrets/{id}, POST /v1/secrets/{id}/rotate",
    ),
    ("admin", "GET POST /v1/secret-contexts, GET PATCH DELETE /v1/secret-contexts/{id}"),
    ("admin", "GET POST /v1/environments, GET PATCH DELETE /v1/environments/{id}"),
    ("admin", "GET POST /v1/result-handlers, GET PATCH DELETE /v1/result-handlers/{id}"),
    ("admin", "GET POST /v1/tool-approval-hooks, GET PATCH DELETE /v1/tool-approval-hooks/{id}"),
    ("admin", "GET POST /v1/tool-servers, GET PATCH DELETE /v1/tool-servers/{id}"),
    ("admin", "GET POST /v1/http-connections, GET PATCH DELETE /v1/http-connections/{id}"),
    (
        "admin",
        "POST /v1/environments/{id}/rotate-secret, POST /v1/result-handlers/{id}/rotate-secret",
    ),
    ("admin", "POST /v1/tool-approval-hooks/{id}/rotate-secret"),
    ("admin", "GET /v1/tool-servers/{id}/held-tools, POST /v1/tool-servers/{id}/accept-tools"),
    ("admin", "POST /v1/tool-servers/{id}/test, POST /v1/http-connections/{id}/test"),
];

struct Route {
    method: &'static str,
    path: &'static str,
    roles: &'static str,
}

/// Those that end or delete something come last.
fn routes() -> Vec<Route> {
    let mut routes = Vec::new();
    for &(roles, list) in ACCESS {
        for (methods, path) in list.split(", ").map(|group| group.rsplit_once(' ').unwrap()) {
            routes.extend(methods.split(' ').map(|method| Route { method, path, roles }));
        }
    }
    routes.sort_by_key(|Route { method, path, .. }| {
        (
            *method == "DELETE",
            !path.starts_with("/v1/standing-approvals"),
            !path.starts_with("/v1/tokens"),
            path.starts_with("/v1/threads"),
            path.starts_with("/v1/agents"),
            path.ends_with("/complete") || path.ends_with("/cancel"),
        )
    });
    routes
}

/// For each of `acme`'s collections, the id of one member.
struct Ids(BTreeMap<&'static str, String>);

impl Ids {
    async fn create(world: &World, run: &Run) -> Self {
        let id = |value: &Value| text(value).to_owned();
        let asking = world.run(json!({"approval": "always"})).await;
        run.completed("list_files", json!({})).await;
        let mut ids = BTreeMap::from([
            ("runs", run.id.clone()),
            (
                "people",
                world.create("people", json!({"email": "a@b.test", "role": "member"})).await,
            ),
            (
                "group-mappings",
                world.create("group-mappings", json!({"group": "a", "role": "member"})).await,
            ),
            ("threads", run.thread.clone()),
            ("workspaces", id(&world.admin.get("/v1/workspaces").await.items()[0]["id"])),
            ("agents", run.agent.clone()),
            ("github-connections", world.connection().await.to_owned()),
            ("keys", world.key(json!({"role": "agent", "agentId": run.agent})).await.1),
            ("actions", id(&lose(world, run, "call", "Unknown.", false).await["actionId"])),
            ("approvals", id(&asking.call(COMMENT, comment("Waiting.")).await["approvalId"])),
        ]);
        // The simulator stands in for the adapters' servers, and answers 404.
        let url = format!("{}/nothing", world.github.web_url());
        let spec = json!({"openapi": "3.0.3", "paths": {"/notes": {"get": {}}}}).to_string();
        for (kind, mut body) in [
            ("secrets", json!({"value": "a value to seal"})),
            ("secret-contexts", json!({"secrets": []})),
            ("environments", json!({"type": "http_workspace", "url": url})),
            ("result-handlers", json!({"url": url})),
            ("tool-approval-hooks", json!({"url": url})),
            ("notifiers", json!({"type": "webhook", "url": url})),
            ("tool-servers", json!({"url": url})),
            ("http-connections", json!({"spec": spec, "baseUrl": url})),
        ] {
            body["name"] = json!("acme");
            ids.insert(kind, id(&world.admin.post(&format!("/v1/{kind}"), body).await.ok()["id"]));
        }
        let (holder, _) =
            world.person("holder", json!({"role": "member", "agentIds": [run.agent]})).await;
        holder.token_for(&run.agent).await;
        ids.insert("tokens", id(&holder.get("/v1/tokens").await.items()[0]["id"]));
        let mut ids = Self(ids);
        ids.renew_standing_approval(world).await;
        ids
    }

    /// Two roles may withdraw one, so each needs its own.
    async fn renew_standing_approval(&mut self, world: &World) {
        let asking = world.admin.get(&format!("/v1/approvals/{}", self.0["approvals"])).await.ok();
        let run = world.open_run(text(&asking["agentId"])).await;
        let call = run.call(COMMENT, comment("More.")).await;
        let approved = world.approve_with(text(&call["approvalId"]), "tool").await;
        let id = text(&approved["decision"]["standingApprovalId"]).to_owned();
        self.0.insert("standing-approvals", id);
    }

    /// With a body that is valid wherever a fault in it could hide the answer about the id.
    async fn send(&self, client: &Client, route: &Route) -> Reply {
        let mut path = route.path.replace("{callId}", "call");
        if path.contains("{id}") {
            path = path.replace("{id}", &self.0[route.path.split('/').nth(2).unwrap()]);
        }
        let request = client.request(Method::from_bytes(route.method.as_bytes()).unwrap(), &path);
        let body = match route.path.rsplit('/').next().unwrap() {
            "tool-calls" => json!({"name": "github_get_issue", "input": {"number": 1}}),
            "accept-tools" => json!({"digests": []}),
            "resolve" => json!({"verdict": "not_found"}),
            "rotate" => json!({"value": "another value to seal"}),
            "runs" => json!({"agentId": self.0.get(WORKING_AGENT).unwrap_or(&self.0["agents"])}),
            _ => json!({}),
        };
        let request =
            if matches!(route.method, "POST" | "PATCH") { request.json(&body) } else { request };
        client.send(request.header("accept", "application/json")).await
    }
}

/// A credential for each of [`ROLES`].
async fn credentials(admin: &Client, run: &Run) -> [Client; 4] {
    let key = async |body| admin.with_key(text(&admin.post("/v1/keys", body).await.ok()["key"]));
    let agent = key(json!({"role": "agent", "agentId": run.agent})).await;
    [admin.clone(), key(json!({"role": "approver"})).await, agent, run.client.clone()]
}

#[tokio::test]
async fn every_route_of_the_description_is_in_the_walk() {
    let world = World::start().await;
    let description = world.admin.get("/openapi.json").await.ok();
    let mut described = BTreeSet::new();
    for (path, operations) in description["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            let alternatives = operation["security"].as_array().unwrap().iter();
            let roles: Vec<_> = alternatives.map(|each| text(&each["bearer"][0])).collect();
            let roles = if roles.is_empty() { ANYONE.to_owned() } else { roles.join(" ") };
            described.insert(format!("{} {path} for {roles}", method.to_uppercase()));
        }
    }
    let walked = routes()
        .iter()
        .map(|Route { method, path, roles }| {
            format!("{method} {path} for {}", roles.trim_end_matches(" member"))
        })
        .collect();
    let differences: Vec<_> = described.symmetric_difference(&walked).collect();
    assert!(differences.is_empty(), "bring ACCESS up to date: {differences:#?}");
}

#[tokio::test]
async fn each_route_admits_its_roles_and_no_other_credential_or_organization() {
    let (world, run) =
        start(Setup::default().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1"), "never").await;
    let (mut ids, own) = (Ids::create(&world, &run).await, credentials(&world.admin, &run).await);
    let rival = world.admin_of("rival").await;
    let agent = rival.post("/v1/agents", json!({})).await.ok();
    let rivals =
        credentials(&rival, &Run::open(&rival, json!({"agentId": agent["id"]})).await).await;
    let (revoked, key) = world.key(json!({"role": "admin"})).await;
    world.admin.delete(&format!("/v1/keys/{key}")).await.ok();
    let strangers = [world.admin.anonymous(), world.admin.with_key("novo_admin_made_up"), revoked];
    let changes = trail(&world, "kind=configuration").await;

    let (open, guarded): (Vec<_>, Vec<_>) =
        routes().into_iter().partition(|route| route.roles == ANYONE);
    for route in &open {
        ids.send(&strangers[0], route).await.ok();
    }
    for route in &guarded {
        let name = format!("{} {}", route.method, route.path);
        for stranger in &strangers {
            assert_eq!(ids.send(stranger, route).await.status, 401, "{name}");
        }
        for ((role, own), rival) in ROLES.into_iter().zip(&own).zip(&rivals) {
            let reply = ids.send(rival, route).await;
            // A refusal may repeat the id that it was asked for.
            let shows_an_id = ids.0.values().any(|id| reply.text.contains(id));
            assert!(reply.status >= 400 || !shows_an_id, "{name}: {}", reply.text);
            if !route.roles.contains(role) {
                assert_eq!(
                    [reply.status, ids.send(own, route).await.status],
                    [403; 2],
                    "{name} for {role}"
                );
            } else if route.path.contains("{id}") {
                assert_eq!(reply.status, 404, "{name} for a rival {role}: {}", reply.text);
            }
        }
    }
    assert_eq!(trail(&world, "kind=configuration").await, changes);

    for stranger in &strangers {
        assert_eq!(stranger.mcp("tools/list", json!({})).await.status, 401);
    }
    for (client, status) in own.iter().zip([403, 403, 200, 200]) {
        assert_eq!(client.mcp("tools/list", json!({})).await.status, status);
    }
    for route in &guarded {
        for (role, client) in
            ROLES.iter().zip(&own).filter(|(role, _)| route.roles.contains(**role))
        {
            if route.path.starts_with("/v1/standing-approvals/") {
                ids.renew_standing_approval(&world).await;
            }
            let reply = ids.send(client, route).await;
            let is_admitted = matches!(reply.status, 200 | 201 | 400 | 409);
            assert!(is_admitted, "{} {} for {role}: {}", route.method, route.path, reply.text);
        }
    }
}
