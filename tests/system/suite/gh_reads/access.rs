//! Every route of GitHub's API, with each kind of credential.

use reqwest::Method;

use super::*;

const ROUTES: [(Method, &str); 8] = [
    (Method::POST, "/api/graphql"),
    (Method::POST, "/api/v3/graphql"),
    (Method::GET, "/api/v3"),
    (Method::GET, "/api/v3/"),
    (Method::GET, "/api/v3/meta"),
    (Method::GET, "/api/v3/user"),
    (Method::GET, "/api/v3/repos/acme/app/issues"),
    (Method::GET, "/api/v3/search/issues?q=crash"),
];

async fn assert_every_route_answers(client: &Client, status: u16) {
    for (method, path) in ROUTES {
        let request = client.request(method.clone(), path);
        let request = if method == Method::POST {
            request.json(&json!({"query": in_app("name")}))
        } else {
            request
        };
        let reply = client.send(request).await;
        assert_eq!(reply.status, status, "{path}: {}", reply.text);
        assert_eq!(reply.json["message"].is_string(), status != 200, "{path}: {}", reply.text);
        assert!(reply.json["errors"].is_null(), "{path}: {}", reply.text);
    }
}

#[tokio::test]
async fn githubs_api_admits_only_a_local_agent_and_its_runs() {
    let scene = Scene::start().await;
    let world = &scene.world;
    let (revoked, id) = world.key(json!({"role": "agent", "agentId": scene.agent})).await;
    world.admin.delete(&format!("/v1/keys/{id}")).await.ok();
    for stranger in [world.admin.anonymous(), world.admin.with_key("novo_agent_made_up"), revoked] {
        assert_every_route_answers(&stranger, 401).await;
    }

    let managed = world.run(json!({})).await;
    world.github.take_requests();
    let rival = world.admin_of("rival").await;
    let rivals_agent = rival.post("/v1/agents", json!({"workspace": {"type": "local"}})).await.ok();
    let rivals_key =
        rival.post("/v1/keys", json!({"role": "agent", "agentId": rivals_agent["id"]})).await.ok();
    for refused in [
        world.admin.clone(),
        world.key(json!({"role": "approver"})).await.0,
        world.agent_key(&managed.agent).await,
        managed.client,
        rival.with_key(text(&rivals_key["key"])),
    ] {
        assert_every_route_answers(&refused, 403).await;
    }
    assert_eq!(scene.take_reads(), 0);

    let run = world.open_run(&scene.agent).await;
    for admitted in [&scene.key, &run.client] {
        assert_every_route_answers(admitted, 200).await;
    }
    world.admin.patch(&format!("/v1/agents/{}", scene.agent), json!({"enabled": false})).await.ok();
    assert_every_route_answers(&scene.key, 403).await;
}
