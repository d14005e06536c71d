//! `novo rotate-master-key`.

use std::fs;

use serde_json::json;
use system_tests::{Client, Setup, World};

use crate::{
    commenting::{assert_says, start, trail},
    serve::monitoring::await_readiness,
};

const ROTATE: &[&str] = &["rotate-master-key"];
/// Not a secret: it seals throwaway databases.
const NEW_KEY: &str = "YSBzZWNvbmQga2V5LCBhbHNvIG9ubHkgZm9yIHRlc3Q=";

/// Testing a connection uses the sealed grant of the person who made it.
async fn assert_secrets_open(world: &World) {
    let path = format!("/v1/github-connections/{}/test", world.connection().await);
    assert_eq!(world.admin.post(&path, json!({})).await.ok()["ok"], true);
}

async fn store_secret(admin: &Client, name: &str) -> system_tests::Reply {
    admin.post("/v1/secrets", json!({"name": name, "value": "a value to seal"})).await
}

#[tokio::test]
async fn a_key_file_is_rotated_and_a_crash_at_either_step_loses_nothing() {
    let (mut world, _) = start(Setup::default(), "never").await;
    let settings = world.server.settings.clone();
    let [current, staged] =
        ["master.key", "master.key.next"].map(|name| settings.data_folder().join(name));
    let old = fs::read_to_string(&current).unwrap();
    assert_says(&settings.refusal(ROTATE).await, "another gateway");

    // Stopped before the commit: a staged key that seals nothing.
    fs::write(&staged, NEW_KEY).unwrap();
    world.server.restart().await;
    assert_secrets_open(&world).await;
    world.server.stop().await;
    let unchanged = settings.clone().with("NOVO_NEW_MASTER_KEY", &old);
    assert_says(&unchanged.refusal(ROTATE).await, "is the current key");
    settings.stdout(ROTATE).await;
    let new = fs::read_to_string(&current).unwrap();
    assert!(new != old && !staged.exists());
    assert_says(
        &settings.clone().with("NOVO_MASTER_KEY", &old).refusal(&["serve"]).await,
        "not the one",
    );
    let mut files = fs::read_dir(settings.data_folder()).unwrap();
    assert!(
        files.any(|file| fs::read_to_string(file.unwrap().path()).is_ok_and(|kept| kept == old))
    );

    // Stopped after the commit: only the staged key opens the database.
    fs::rename(&current, &staged).unwrap();
    fs::write(&current, old).unwrap();
    world.server.restart().await;
    assert_secrets_open(&world).await;
    assert_eq!(fs::read_to_string(&current).unwrap(), new);
    assert_eq!(trail(&world, "name=master_key.rotate").await.len(), 1);
}

#[tokio::test]
async fn a_node_on_the_old_key_seals_nothing_and_says_that_it_is_not_ready() {
    let (mut world, _) = start(Setup::default().on_postgres(), "never").await;
    let settings = world.server.settings.clone();
    assert_says(&settings.refusal(ROTATE).await, "NOVO_NEW_MASTER_KEY");
    let rotation = settings.clone().with("NOVO_NEW_MASTER_KEY", NEW_KEY);
    let store_until_refused = async |writer: u8| {
        for count in 0.. {
            if store_secret(&world.admin, &format!("secret-{writer}-{count}")).await.status != 201 {
                break;
            }
        }
    };
    tokio::join!(rotation.stdout(ROTATE), store_until_refused(0), store_until_refused(1));
    store_secret(&world.admin, "late").await.refused(503, "storage_unavailable");
    await_readiness(&world.server, Some("rotated")).await;
    rotation.stdout(ROTATE).await;

    world.server.settings = settings.clone().with("NOVO_MASTER_KEY", NEW_KEY);
    world.server.restart().await;
    assert_secrets_open(&world).await;
    // A rotation opens every secret, so this one fails if any was left under the old key.
    let first = settings.get("NOVO_MASTER_KEY").unwrap();
    world.server.settings.clone().with("NOVO_NEW_MASTER_KEY", first).stdout(ROTATE).await;
}
