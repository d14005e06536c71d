//! When a key ends, and when it was last used.

use std::time::Duration;

use novo_primitives::{Clock, SystemClock};
use serde_json::{Value, json};
use system_tests::{Run, World, eventually, text};

async fn key_of(world: &World, id: &str) -> Value {
    world.admin.get(&format!("/v1/keys/{id}")).await.ok()
}

#[tokio::test]
async fn an_expired_key_fails_on_every_route_with_its_runs_and_sessions_and_says_so() {
    let world = World::start().await;
    let agent = world.local_agent(json!({})).await;
    let (key, id) = world.key(json!({"role": "agent", "agentId": agent})).await;
    let (admin, admin_id) = world.key(json!({"role": "admin"})).await;
    let run = Run::open(&key, json!({})).await;
    let sign_in = admin.anonymous().request(reqwest::Method::POST, "/console/session");
    let sign_in = sign_in.header("novo-console", "").json(&json!({"key": admin.bearer}));
    let session = admin.signed_in_by(admin.send(sign_in).await);
    session.get("/v1/agents").await.ok();

    for id in [&id, &admin_id] {
        let soon = SystemClock.now() + Duration::from_secs(1);
        world.admin.patch(&format!("/v1/keys/{id}"), json!({"expiresAt": soon})).await.ok();
    }
    let has_ended = async || (admin.get("/v1/agents").await.status == 401).then_some(());
    eventually("the keys expire", has_ended).await;
    for reply in [
        key.post("/v1/runs", json!({})).await,
        key.mcp("tools/list", json!({})).await,
        key.get("/api/v3/repos/acme/app").await,
        key.get("/acme/app.git/info/refs?service=git-upload-pack").await,
        run.client.get(&run.path("/tools")).await,
        session.get("/v1/agents").await,
    ] {
        assert!(reply.status == 401 && reply.text.contains("has expired"), "{reply:?}");
    }
    assert!(world.server.settings.stdout(&["keys", "list"]).await.contains("expired"));

    world.admin.patch(&format!("/v1/keys/{id}"), json!({"expiresAt": null})).await.ok();
    key.post("/v1/runs", json!({})).await.ok();
}

#[tokio::test]
async fn an_expiry_must_lie_ahead() {
    let world = World::start().await;
    let past = "2020-01-01T00:00:00Z";
    let (_, id) = world.key(json!({"role": "approver"})).await;
    for reply in [
        world.admin.post("/v1/keys", json!({"role": "admin", "expiresAt": past})).await,
        world.admin.patch(&format!("/v1/keys/{id}"), json!({"expiresAt": past})).await,
    ] {
        assert_eq!(reply.refused(400, "invalid_request")["details"]["field"], "expiresAt");
    }
    let (settings, create) =
        (&world.server.settings, ["keys", "create", "--org=acme", "--role=admin"]);
    let refusal = settings.refusal(&[&create[..], &["--expires-at", past]].concat()).await;
    assert!(refusal.contains("lies ahead"), "{refusal}");
    let made = settings.stdout(&[&create[..], &["--expires-in-days=30", "--json"]].concat()).await;
    let made: Value = serde_json::from_str(&made).unwrap();
    let end: novo_primitives::Timestamp = text(&made["expiresAt"]).parse().unwrap();
    assert_eq!(end.since(SystemClock.now()).as_secs() / 3600, 30 * 24 - 1);
}

#[tokio::test]
async fn a_keys_first_use_is_noted_and_the_next_ones_write_nothing() {
    let world = World::start().await;
    let (key, id) = world.key(json!({"role": "approver"})).await;
    assert_eq!(key_of(&world, &id).await["lastUsedAt"], Value::Null);
    key.get("/v1/approvals").await.ok();
    let noted = async || key_of(&world, &id).await["lastUsedAt"].as_str().map(str::to_owned);
    let first = eventually("the use is noted", noted).await;
    // A change empties the cache, so the key is loaded again.
    world.admin.patch(&format!("/v1/keys/{id}"), json!({"name": "ci"})).await.ok();
    key.get("/v1/approvals").await.ok();
    world.admin.patch(&format!("/v1/keys/{id}"), json!({"name": "job"})).await.ok();
    assert_eq!(key_of(&world, &id).await["lastUsedAt"], first);
}
