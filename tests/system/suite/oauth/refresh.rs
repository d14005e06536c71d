use futures_util::future::join_all;
use serde_json::json;
use system_tests::{OauthClient, Setup, eventually, text};

use super::{Scene, assert_refused, is_accepted};

#[tokio::test]
async fn a_reused_refresh_token_is_refused_and_ends_its_login() {
    let scene = Scene::start().await;
    let (client, first, other_login) = (&scene.client, scene.tokens().await, scene.tokens().await);
    let second = client.refresh(&first, &[]).await.ok();
    let third = client.refresh(&second, &[]).await.ok();
    assert!(is_accepted(&client.holding(&third)).await);

    assert_refused(client.refresh(&second, &[]).await, "invalid_grant");
    assert!(!is_accepted(&client.holding(&third)).await);
    assert_refused(client.refresh(&third, &[]).await, "invalid_grant");
    assert_eq!(scene.revocations().await, ["refresh_token_reused"]);
    assert!(is_accepted(&client.holding(&other_login)).await);
}

#[tokio::test]
async fn requests_that_refresh_at_once_on_two_nodes_all_go_on_until_two_of_them_part() {
    let scene = Scene::with(Setup::default().on_postgres()).await;
    let node = scene.world.add_node("second").await;
    let (here, first) = (&scene.client, scene.tokens().await);
    let there = &OauthClient { gateway: here.gateway.at(&node.url), ..here.clone() };
    scene
        .world
        .sql(
            "UPDATE access_tokens SET expires_at = 0; \
             UPDATE logins SET rotation = replace(rotation, '\"issued_at\":\"2', '\"issued_at\":\"1')",
        )
        .await;
    assert!(!is_accepted(&here.holding(&first)).await);

    let racers = join_all([here, there, here, there].map(|client| client.refresh(&first, &[])));
    let renewed: Vec<_> = racers.await.into_iter().map(system_tests::Reply::ok).collect();
    for tokens in &renewed {
        assert!(is_accepted(&there.holding(tokens)).await);
    }
    let kept = there.holding(&here.refresh(&renewed[2], &[]).await.ok());
    assert!(is_accepted(&kept).await);
    assert_refused(here.refresh(&renewed[1], &[]).await, "invalid_grant");
    eventually("the other node refuses it", async || (!is_accepted(&kept).await).then_some(()))
        .await;
}

#[tokio::test]
async fn a_refresh_is_refused_for_another_client_an_old_login_or_a_disabled_person() {
    let scene = Scene::start().await;
    let (client, old) = (&scene.client, scene.tokens().await);
    assert_refused(client.refresh(&old, &[("client_id", "novo-cli")]).await, "invalid_grant");
    let old = client.refresh(&old, &[]).await.ok();
    scene.world.sql("UPDATE logins SET expires_at = 0").await;
    assert_refused(client.refresh(&old, &[]).await, "invalid_grant");

    let (tokens, person) = (scene.tokens().await, format!("/v1/people/{}", scene.ada_id));
    for enabled in [false, true] {
        scene.world.admin.patch(&person, json!({"enabled": enabled})).await.ok();
        assert_refused(client.refresh(&tokens, &[]).await, "invalid_grant");
        assert!(!is_accepted(&client.holding(&tokens)).await);
    }
}

#[tokio::test]
async fn a_client_gives_its_login_back_by_either_token() {
    let scene = Scene::start().await;
    let client = &scene.client;
    for kind in ["access_token", "refresh_token"] {
        let tokens = scene.tokens().await;
        client.post("/oauth/revoke", &[("token", "unknown")], &[]).await.ok();
        assert!(is_accepted(&client.holding(&tokens)).await);
        client.post("/oauth/revoke", &[("token", text(&tokens[kind]))], &[]).await.ok();
        assert!(!is_accepted(&client.holding(&tokens)).await);
        assert_refused(client.refresh(&tokens, &[]).await, "invalid_grant");
    }
    assert_eq!(scene.revocations().await, ["given_back"; 2]);
}
