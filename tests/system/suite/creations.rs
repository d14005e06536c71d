//! `Idempotency-Key` on the routes that create something.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{Client, Reply, Setup, World};

async fn create(client: &Client, list: &str, key: &str, body: &Value) -> Reply {
    let request = client.request(Method::POST, &format!("/v1/{list}"));
    client.send(request.header("idempotency-key", key).json(body)).await
}

#[tokio::test]
async fn repeats_on_any_node_get_the_first_reply_and_create_nothing() {
    let world = Setup::default().on_postgres().start().await;
    let node = world.add_node("second").await;
    let (clients, body) = ([world.admin.clone(), world.admin.at(&node.url)], json!({"name": "a"}));
    let attempts =
        clients.iter().cycle().take(6).map(|client| create(client, "agents", "k", &body));
    let replies = join_all(attempts).await;
    let agents = world.admin.get("/v1/agents").await.items();
    assert_eq!(agents.len(), 1);
    assert!(
        replies.iter().all(|reply| reply.status == 201 && reply.json == agents[0]),
        "{replies:?}"
    );
    assert_eq!(world.admin.get("/v1/audit?name=agent.create").await.items().len(), 1);
}

#[tokio::test]
async fn a_key_belongs_to_one_request_of_one_caller_unless_that_was_refused() {
    let world = World::start().await;
    let (admin, body) = (&world.admin, json!({"name": "a"}));
    create(admin, "agents", "k", &json!({"nme": "a"})).await.refused(400, "invalid_request");
    let first = create(admin, "agents", "k", &body).await.ok();
    create(admin, "agents", "k", &json!({"name": "b"})).await.refused(409, "idempotency_conflict");
    create(admin, "secrets", "k", &body).await.refused(409, "idempotency_conflict");
    create(admin, "agents", &"k".repeat(256), &body).await.refused(400, "invalid_request");
    for other in [world.key(json!({"role": "admin"})).await.0, world.admin_of("rival").await] {
        assert_ne!(create(&other, "agents", "k", &body).await.ok()["id"], first["id"]);
    }
    let (approver, _) = world.key(json!({"role": "approver"})).await;
    create(&approver, "agents", "k", &body).await.refused(403, "forbidden");
}

#[tokio::test]
async fn a_repeat_never_shows_a_secret_again() {
    let world = Setup::default().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1").start().await;
    for (list, body) in [
        ("keys", json!({"role": "approver"})),
        ("environments", json!({"name": "a", "url": "http://127.0.0.1:1"})),
        ("notifiers", json!({"name": "a", "type": "webhook", "url": "http://127.0.0.1:1"})),
    ] {
        let first = create(&world.admin, list, list, &body).await.ok();
        let error = create(&world.admin, list, list, &body).await.refused(409, "already_created");
        assert_eq!(error["details"]["id"], first["id"]);
    }
}
