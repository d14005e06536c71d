//! Keys, from the command line and over the API, and what each kind may do.

mod expiry;
mod routes;

use serde_json::json;
use system_tests::{Client, Run, Server, Settings, World, text};

#[tokio::test]
async fn a_key_made_before_the_first_start_works_and_is_all_that_is_printed() {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings::new(folder.path());
    let key = settings.stdout(&["keys", "create", "--org", "acme", "--role", "admin"]).await;
    assert!(key.starts_with("novo_admin_") && !key.contains(char::is_whitespace), "{key}");
    let server = Server::start(settings).await;
    assert_eq!(
        Client::new(&server.url).with_key(&key).get("/v1/organization").await.ok()["name"],
        "acme"
    );
}

#[tokio::test]
async fn a_key_revoked_from_the_command_line_is_dead_when_the_command_returns() {
    let world = World::start().await;
    let settings = &world.server.settings;
    let id = text(&world.admin.get("/v1/keys").await.items()[0]["id"]).to_owned();
    settings.stdout(&["keys", "revoke", &id]).await;
    world.admin.get("/v1/keys").await.refused(401, "unauthenticated");
    let listed = settings.stdout(&["keys", "list"]).await;
    assert!(listed.contains(&id) && listed.contains("revoked"), "{listed}");
    assert!(!listed.contains(world.admin.bearer.as_deref().unwrap()));
}

#[tokio::test]
async fn an_agent_key_needs_an_agent_of_its_organization() {
    let world = World::start().await;
    let agent = world.create_agent(json!({})).await;
    let settings = &world.server.settings;
    assert!(
        settings
            .refusal(&["keys", "create", "--org", "acme", "--role", "agent"])
            .await
            .contains("--agent")
    );
    let foreign = settings
        .refusal(&["keys", "create", "--org", "rival", "--role", "agent", "--agent", &agent])
        .await;
    assert!(foreign.contains("no such agent"), "{foreign}");
}

#[tokio::test]
async fn revoking_a_key_ends_the_tokens_of_its_runs_at_once() {
    let world = World::start().await;
    let agent = world.create_agent(json!({})).await;
    let (key, id) = world.key(json!({"role": "agent", "agentId": agent})).await;
    let run = Run::open(&key, json!({})).await;
    run.tools().await;
    world.admin.delete(&format!("/v1/keys/{id}")).await.ok();
    key.post("/v1/runs", json!({})).await.refused(401, "unauthenticated");
    run.client.get(&run.path("/tools")).await.refused(401, "unauthenticated");
}

#[tokio::test]
async fn a_missing_or_made_up_credential_is_refused() {
    let world = World::start().await;
    for client in [
        world.admin.anonymous(),
        world.admin.with_key("novo_admin_0"),
        world.admin.with_key("novo_run_0"),
    ] {
        let reply = client.get("/v1/agents").await;
        assert_eq!(reply.headers["www-authenticate"], "Bearer");
        reply.refused(401, "unauthenticated");
        client.mcp("tools/list", json!({})).await.refused(401, "unauthenticated");
    }
}

#[tokio::test]
async fn an_agent_key_or_run_token_cannot_reach_another_agents_run() {
    let world = World::start().await;
    let (own, foreign) = (world.create_agent(json!({})).await, world.create_agent(json!({})).await);
    let (key, _) = world.key(json!({"role": "agent", "agentId": own})).await;
    let (own_run, foreign_run) = (Run::open(&key, json!({})).await, world.open_run(&foreign).await);
    key.post("/v1/runs", json!({"agentId": foreign})).await.refused(403, "forbidden");
    key.post("/v1/runs", json!({"threadId": foreign_run.thread})).await.refused(404, "not_found");
    for client in [&key, &own_run.client] {
        client.get(&foreign_run.path("/events")).await.refused(404, "not_found");
    }
    assert_eq!(key.get("/v1/runs").await.items().len(), 1);
}
