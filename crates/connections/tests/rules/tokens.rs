use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use novo_connections::{AppError, Minted, Status, TokenError};
use novo_grants::{Permission, Permissions};
use serde_json::json;
use tokio::time::sleep;

use crate::fake::{LATENCY, REUSE, World, repository};

#[tokio::test(start_paused = true)]
async fn concurrent_callers_share_one_mint_until_reuse_ends() {
    let world = World::ready().await;
    let permit = world.permit().await;
    join_all((0..20).map(|_| world.node.token(&permit))).await;
    assert_eq!(world.github.lock().mints, 1);
    world.clock.advance(REUSE);
    assert_eq!(world.node.token(&permit).await.unwrap().expose_secret(), "installation-2");
}

#[tokio::test(start_paused = true)]
async fn concurrent_callers_share_one_failure_which_is_not_kept() {
    let world = World::ready().await;
    let permit = world.permit().await;
    world.github.lock().mint_failure = Some(AppError::Unavailable("it answered 503".into()));
    let outcomes = join_all((0..20).map(|_| world.node.token(&permit))).await;
    assert!(outcomes.iter().all(Result::is_err));
    world.github.lock().mint_failure = None;
    assert_eq!(world.node.token(&permit).await.unwrap().expose_secret(), "installation-2");
}

#[tokio::test(start_paused = true)]
async fn another_repository_or_permission_gets_another_token() {
    let world = World::ready().await;
    let grant = world.grant().await;
    let (app, docs) = (repository(1, "acme/app"), repository(2, "acme/docs"));
    let (read, write) =
        (Permissions::read(Permission::Issues), Permissions::write(Permission::Issues));
    for (repository, needed) in [(&app, read), (&app, write), (&docs, read), (&app, read)] {
        world.node.token(&grant.permit(repository, needed).unwrap()).await.unwrap();
    }
    assert_eq!(world.github.lock().mints, 3);
}

#[tokio::test(start_paused = true)]
async fn a_token_is_not_reused_near_its_expiry_whatever_the_setting() {
    let world = World::ready().await;
    let (node, permit) = (world.start_node(Duration::from_hours(2)), world.permit().await);
    node.token(&permit).await.unwrap();
    world.clock.advance(Duration::from_mins(55));
    assert_eq!(node.token(&permit).await.unwrap().expose_secret(), "installation-2");
}

#[tokio::test(start_paused = true)]
async fn without_reuse_each_token_is_revoked_after_its_use() {
    let world = World::ready().await;
    let (node, permit) = (world.start_node(Duration::ZERO), world.permit().await);
    let tokens = join_all([node.token(&permit), node.token(&permit)]).await;
    sleep(LATENCY).await;
    assert_eq!(world.github.lock().revocations, 0);
    drop(tokens);
    sleep(LATENCY).await;
    assert_eq!(world.github.lock().revocations, 2);
}

#[tokio::test(start_paused = true)]
async fn a_single_use_token_is_not_shared_and_is_revoked_once() {
    let world = World::ready().await;
    let permit = world.permit().await;
    let shared = world.node.token(&permit).await.unwrap();
    let own = world.node.single_use_token(&permit).await.unwrap();
    assert_ne!(own.expose_secret(), shared.expose_secret());
    own.revoke().await.unwrap();
    sleep(LATENCY).await;
    assert_eq!(world.github.lock().revocations, 1);
}

#[tokio::test(start_paused = true)]
async fn callers_who_were_refused_together_share_one_replacement() {
    let world = World::ready().await;
    let permit = world.permit().await;
    let refused = world.node.token(&permit).await.unwrap();
    let first = world.node.replace_token(&permit, &refused).await.unwrap();
    let second = world.node.replace_token(&permit, &refused).await.unwrap();
    assert!(Arc::ptr_eq(&first, &second) && !Arc::ptr_eq(&first, &refused));
}

#[tokio::test(start_paused = true)]
async fn a_token_wider_than_was_asked_for_is_refused_and_revoked() {
    let widenings: [fn(&mut Minted); 3] = [
        |minted| minted.repositories = None,
        |minted| minted.repositories = Some(vec![repository(2, "acme/docs")]),
        |minted| minted.permissions = Permissions::write(Permission::Issues),
    ];
    for widen in widenings {
        let world = World::ready().await;
        world.github.lock().tamper = Some(widen);
        let outcome = world.node.token(&world.permit().await).await;
        assert!(matches!(outcome, Err(TokenError::Github(AppError::Refused(_)))));
        sleep(LATENCY).await;
        assert_eq!(world.github.lock().revocations, 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_change_of_the_grant_drops_tokens_on_every_node() {
    let world = World::ready().await;
    let permit = world.permit().await;
    let nodes = [world.node.clone(), world.start_node(REUSE)];
    let use_each = async || {
        for node in &nodes {
            node.snapshot(world.organization, world.id).await.unwrap();
            node.token(&permit).await.unwrap();
        }
    };
    use_each().await;
    world.set_access(json!({"repositories": []})).await;
    use_each().await;
    assert_eq!(world.github.lock().mints, 4);
}

#[tokio::test(start_paused = true)]
async fn a_mint_that_shows_a_suspension_revokes_the_connection() {
    let world = World::ready().await;
    world.github.lock().mint_failure = Some(AppError::Suspended);
    assert!(world.node.token(&world.permit().await).await.is_err());
    assert_eq!(world.connection().await.status, Status::Revoked);
}

#[tokio::test(start_paused = true)]
async fn a_mint_that_shows_a_private_repository_is_believed_on_each_node_before_any_sync() {
    let world = World::ready().await;
    world.github.lock().selection[0].private = false;
    world.sync().await;
    let (permit, nodes) = (world.permit().await, [world.node.clone(), world.start_node(REUSE)]);
    nodes[1].snapshot(world.organization, world.id).await.unwrap();
    world.github.lock().selection[0].private = true;
    for node in &nodes {
        world.github.lock().listing_latency = Duration::from_hours(1);
        assert!(!node.has_turned_private(&permit));
        node.token(&permit).await.unwrap();
        assert!(node.has_turned_private(&permit));
    }
    assert!(world.permit().await.repositories()[0].private);
}
