use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;
use novo_connections::Connections;
use novo_grants::RepositoryId;
use serde_json::json;
use tokio::time::sleep;

use crate::fake::{LATENCY, REUSE, World, repository};

#[tokio::test(start_paused = true)]
async fn a_sync_that_changes_nothing_keeps_the_snapshot() {
    let world = World::ready().await;
    let (before, changes) = (world.snapshot().await, world.node.local_changes().count());
    let earlier = world.connection().await;
    let synced = world.sync().await;
    assert!(Arc::ptr_eq(&before, &world.snapshot().await));
    assert_eq!(world.node.local_changes().count(), changes);
    assert_eq!(synced.config_version, earlier.config_version);
    assert!(synced.last_synced_at > earlier.last_synced_at);
}

#[tokio::test(start_paused = true)]
async fn a_change_of_name_case_or_visibility_raises_the_revision() {
    let world = World::ready().await;
    let (revision, changes) = (world.snapshot().await.revision, world.node.local_changes().count());
    world.github.lock().selection[0] = repository(1, "acme/App");
    world.sync().await;
    world.github.lock().selection[0].private = false;
    world.sync().await;
    assert_eq!(world.snapshot().await.revision, revision + 2);
    assert_eq!(world.node.local_changes().count(), changes + 2);
}

#[tokio::test(start_paused = true)]
async fn a_grant_follows_its_id_and_not_the_name() {
    let world = World::ready().await;
    world.github.lock().selection = vec![repository(1, "acme/old-app"), repository(3, "acme/app")];
    assert_eq!(json!(world.sync().await.access.repositories), json!(["acme/old-app"]));
}

#[tokio::test(start_paused = true)]
async fn owners_follow_a_renamed_account() {
    let world = World::ready().await;
    world.github.lock().account_login = "acme-corp";
    assert_eq!(json!(world.sync().await.access.owners), json!(["acme-corp"]));
}

#[tokio::test(start_paused = true)]
async fn a_slow_sync_does_not_take_away_what_was_granted_meanwhile() {
    let world = World::ready().await;
    world.github.lock().listing_latency = LATENCY * 100;
    let widen = async {
        sleep(LATENCY * 10).await;
        world.github.lock().selection.push(repository(3, "acme/new"));
        world.set_access(json!({"repositories": ["acme/new"]})).await;
    };
    let (synced, ()) = tokio::join!(world.sync(), widen);
    assert_eq!(json!(synced.access.repositories), json!(["acme/new"]));
}

#[tokio::test(start_paused = true)]
async fn the_timer_syncs_a_due_connection_on_one_node_only() {
    let world = World::ready().await;
    let nodes: Vec<_> = (0..3).map(|_| world.start_node(REUSE)).collect();
    for (passed, expected) in [(Duration::from_mins(14), 0), (Duration::from_mins(1), 1)] {
        world.clock.advance(passed);
        join_all(nodes.iter().map(Connections::sync_due)).await;
        assert_eq!(world.github.lock().listings, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_burst_of_webhooks_is_folded_into_few_syncs() {
    let world = World::ready().await;
    let body = json!({"installation": {"id": 1}}).to_string();
    join_all((0..50).map(|_| world.node.webhook("installation", "", body.as_bytes()))).await;
    assert!((1..=2).contains(&world.github.lock().listings));
}

#[tokio::test(start_paused = true)]
async fn every_node_is_told_of_repositories_that_are_withdrawn() {
    let world = World::ready().await;
    let other = world.start_node(REUSE);
    let mut listeners = [world.node.withdrawals(), other.withdrawals()];
    other.snapshot(world.organization, world.id).await.unwrap();

    world.set_access(json!({"repositories": ["acme/app"]})).await;
    other.snapshot(world.organization, world.id).await.unwrap();
    world.node.delete(world.organization, world.id).await.unwrap();
    other.snapshot(world.organization, world.id).await.unwrap();

    for listener in &mut listeners {
        assert_eq!(listener.try_recv().unwrap().repositories, [RepositoryId(2)]);
        assert_eq!(listener.try_recv().unwrap().repositories, [RepositoryId(1)]);
    }
}
