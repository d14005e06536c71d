use std::time::Duration;

use futures_util::future::join_all;
use novo_connections::{AppError, ConnectionStore, Secrets, Status};
use novo_grants::Permit;
use novo_primitives::{Clock, ExposeSecret};
use serde_json::{Value, json};
use tokio::time::timeout;

use crate::fake::{LATENCY, REUSE, USER_TOKEN_LIFETIME, World};

async fn expired_account() -> (World, Permit) {
    let world = World::ready().await;
    world.set_access(json!({"account": true})).await;
    let permit = world.grant().await.permit_account().expect("account access is on");
    world.clock.advance(USER_TOKEN_LIFETIME);
    (world, permit)
}

#[tokio::test(start_paused = true)]
async fn twenty_calls_on_four_nodes_refresh_once_for_each_expiry() {
    let (world, permit) = expired_account().await;
    for expiry in 1..=2 {
        let nodes: Vec<_> = (0..4).map(|_| world.start_node(REUSE)).collect();
        let calls = nodes.iter().cycle().take(20).map(|node| node.token(&permit));
        for token in join_all(calls).await {
            assert_eq!(token.unwrap().expose_secret(), format!("access-{expiry}"));
        }
        world.clock.advance(USER_TOKEN_LIFETIME);
    }
}

#[tokio::test(start_paused = true)]
async fn a_passing_outage_does_not_cost_the_grant() {
    let (world, permit) = expired_account().await;
    world.github.lock().refresh_failure = Some(AppError::Unavailable("it answered 503".into()));
    assert!(world.node.token(&permit).await.is_err());
    assert_eq!(world.connection().await.status, Status::Ready);
    assert_eq!(world.node.token(&permit).await.unwrap().expose_secret(), "access-1");
}

#[tokio::test(start_paused = true)]
async fn a_caller_who_leaves_does_not_lose_the_new_pair() {
    let (world, permit) = expired_account().await;
    assert!(timeout(LATENCY / 2, world.node.token(&permit)).await.is_err());
    assert_eq!(world.start_node(REUSE).token(&permit).await.unwrap().expose_secret(), "access-1");
}

#[tokio::test(start_paused = true)]
async fn the_lease_of_a_dead_node_holds_others_back_until_it_ends() {
    let (world, permit) = expired_account().await;
    let lease = Duration::from_mins(1);
    let stored = world.store.connection(world.organization, world.id).await.unwrap().unwrap();
    let mut secrets: Value = stored.secrets.to_text().expose_secret().parse().unwrap();
    secrets["user_grant"]["leased_until"] = json!(world.clock.now() + lease);
    let mut leased = stored;
    leased.secrets = Secrets::from_text(&secrets.to_string().into()).unwrap();
    world.store.insert_connection(&leased).await.unwrap();

    assert!(world.node.token(&permit).await.is_err());
    assert_eq!(world.github.lock().refreshes, 0);
    world.clock.advance(lease);
    assert_eq!(world.node.token(&permit).await.unwrap().expose_secret(), "access-1");
}

#[tokio::test(start_paused = true)]
async fn a_dead_grant_revokes_only_while_account_access_is_on() {
    let (world, permit) = expired_account().await;
    world.github.lock().refresh_failure = Some(AppError::Unauthorized);
    assert!(world.node.token(&permit).await.is_err());
    assert_eq!(world.connection().await.status, Status::Revoked);
    world.set_access(json!({"account": false})).await;
    assert_eq!(world.connection().await.status, Status::Ready);
}
