//! What a token may do, and who sees and revokes it.

use serde_json::json;
use system_tests::text;

use super::{Scene, is_accepted};

#[tokio::test]
async fn a_person_sees_and_revokes_only_their_own_tokens_and_an_admin_everybodys() {
    let Scene { world, agent, ada, ada_id, .. } = Scene::start().await;
    let (kim, kim_id) = world.person("kim", json!({"role": "approver", "agentIds": [agent]})).await;
    let (adas, kims) = (ada.token_for(&agent).await, kim.token_for(&agent).await);
    let [own] = &ada.get(&format!("/v1/tokens?personId={kim_id}")).await.items()[..] else {
        panic!("she has one token")
    };
    assert_eq!((text(&own["personId"]), text(&own["clientName"])), (&*ada_id, "Editor"));
    let path = format!("/v1/tokens/{}", text(&own["id"]));
    for other in [&kim, &world.admin_of("other").await] {
        other.get(&path).await.refused(404, "not_found");
        other.delete(&path).await.refused(404, "not_found");
    }
    adas.get("/v1/tokens").await.refused(403, "forbidden");
    assert!(is_accepted(&adas).await);
    assert!(ada.delete(&path).await.ok()["revokedAt"].is_string());
    assert!(!is_accepted(&adas).await && is_accepted(&kims).await);
    let entry = world.admin.get("/v1/audit?name=token.revoke").await.items().remove(0);
    assert_eq!((&entry["personId"], &entry["resourceId"]), (&own["personId"], &own["id"]));

    assert_eq!(world.admin.get("/v1/tokens").await.items().len(), 2);
    let other = world.admin.get(&format!("/v1/tokens?personId={kim_id}")).await.items().remove(0);
    world.admin.delete(&format!("/v1/tokens/{}", text(&other["id"]))).await.ok();
    assert!(!is_accepted(&kims).await);
}

#[tokio::test]
async fn a_token_is_not_found_as_a_key_nor_a_key_as_a_token() {
    let scene = Scene::start().await;
    let admin = &scene.world.admin;
    scene.tokens().await;
    let token = admin.get("/v1/tokens").await.items().remove(0);
    let keys = admin.get("/v1/keys").await.items();
    assert!(keys.iter().all(|key| key["id"] != token["id"]));
    let path = format!("/v1/keys/{}", text(&token["id"]));
    admin.get(&path).await.refused(404, "not_found");
    admin.patch(&path, json!({"enabled": false})).await.refused(404, "not_found");
    admin.post(&format!("{path}/thread"), json!({})).await.refused(404, "not_found");
    admin.delete(&path).await.refused(404, "not_found");
    admin.delete(&format!("/v1/tokens/{}", text(&keys[0]["id"]))).await.refused(404, "not_found");
}

#[tokio::test]
async fn a_restore_revokes_every_token() {
    let Scene { mut world, agent, ada, .. } = Scene::start().await;
    let (holder, settings) = (ada.token_for(&agent).await, world.server.settings.clone());
    let backup = world.folder.path().join("backup.db").display().to_string();
    settings.stdout(&["backup", &backup]).await;
    world.server.stop().await;
    settings.stdout(&["restore", &backup]).await;
    world.server.restart().await;
    assert!(!is_accepted(&holder).await);
}
