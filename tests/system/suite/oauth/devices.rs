use futures_util::future::join_all;
use serde_json::{Value, json};
use system_tests::{OauthClient, Reply, World, text};

use super::{Scene, assert_refused, is_accepted};

const GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";

async fn poll(client: &OauthClient, codes: &Value) -> Reply {
    let fields = [("grant_type", GRANT), ("device_code", text(&codes["device_code"]))];
    client.post("/oauth/token", &fields, &[]).await
}

async fn answer(scene: &Scene, user_code: &Value, agent: Option<&str>) -> Reply {
    let answer = json!({"asking": {"userCode": user_code}, "agentId": agent});
    scene.ada.post("/console/consent/answer", answer).await
}

#[tokio::test]
async fn a_device_gets_one_token_once_its_code_is_allowed() {
    let scene = Scene::start().await;
    let client = OauthClient::register_as(&scene.ada, json!({"grant_types": [GRANT]})).await;
    let codes = client.post("/oauth/device", &[], &[]).await.ok();
    assert_refused(poll(&client, &codes).await, "authorization_pending");
    for _click in 0..2 {
        answer(&scene, &codes["user_code"], Some(&scene.agent)).await.ok();
    }
    answer(&scene, &codes["user_code"], None).await.refused(400, "invalid_request");
    assert_refused(poll(&scene.client, &codes).await, "invalid_grant");
    assert!(is_accepted(&client.holding(&poll(&client, &codes).await.ok())).await);
    assert_refused(poll(&client, &codes).await, "invalid_grant");
}

#[tokio::test]
async fn a_denied_or_made_up_device_code_is_refused() {
    let scene = Scene::start().await;
    let codes = scene.client.post("/oauth/device", &[], &[]).await.ok();
    answer(&scene, &json!("BBBBB-BBBBB"), Some(&scene.agent)).await.refused(400, "invalid_request");
    answer(&scene, &codes["user_code"], None).await.ok();
    answer(&scene, &codes["user_code"], Some(&scene.agent)).await.refused(400, "invalid_request");
    assert_refused(poll(&scene.client, &codes).await, "access_denied");
    let shown_code = json!({"device_code": codes["user_code"]});
    assert_refused(poll(&scene.client, &shown_code).await, "invalid_grant");
}

#[tokio::test]
async fn a_flood_of_device_codes_is_refused_only_while_it_lasts() {
    let world = World::start().await;
    let client = OauthClient::register(&world.admin).await;
    let ask = async || client.post("/oauth/device", &[], &[]).await.status;
    let flood = async || join_all((0..50).map(|_| ask())).await.contains(&429).then_some(());
    system_tests::eventually("some are refused", flood).await;
    system_tests::eventually("one is given", async || (ask().await == 200).then_some(())).await;
}
