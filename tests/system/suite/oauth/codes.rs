//! From a client's link to its first token.

use std::collections::HashMap;

use serde_json::json;
use system_tests::{OauthClient, Setup, World, text};

use super::{Scene, assert_refused, is_accepted};

#[tokio::test]
async fn a_client_gets_its_state_and_the_issuer_back_on_whichever_loopback_port_it_chose() {
    let Scene { world, agent, ada, ada_id, client } = Scene::start().await;
    let resource = format!("{}/mcp", world.server.url);
    let changes = [("redirect_uri", "http://127.0.0.1:2/callback"), ("resource", &*resource)];
    let landing = ada.allow_client(&client.authorization_url(&changes), &agent).await;
    assert!(landing.as_str().starts_with("http://127.0.0.1:2/callback?"));
    let reply: HashMap<_, _> = landing.query_pairs().collect();
    assert_eq!((&*reply["state"], &*reply["iss"]), ("a state & more", &*world.server.url));

    let tokens = client.trade(&reply["code"], &changes).await.ok();
    assert_eq!((&tokens["token_type"], &tokens["person_id"]), (&json!("Bearer"), &json!(ada_id)));
    assert!(is_accepted(&client.holding(&tokens)).await);
    let entry = world.admin.get("/v1/audit?name=token.create").await.items().remove(0);
    assert_eq!((text(&entry["personId"]), text(&entry["agentId"])), (&*ada_id, &*agent));
    for secret in [&*reply["code"], text(&tokens["access_token"]), text(&tokens["refresh_token"])] {
        assert!(!world.server.log().contains(secret));
    }
}

#[tokio::test]
async fn a_stolen_code_is_refused_and_stays_good_for_its_own_client() {
    let scene = Scene::start().await;
    let (client, code) = (&scene.client, scene.code().await);
    let metadata = json!({"client_name": "Other", "redirect_uris": [OauthClient::REDIRECT_URI]});
    let other = OauthClient::register_as(&client.gateway, metadata).await;
    let guess = "a".repeat(43);
    assert_refused(client.trade(&code, &[("code_verifier", &*guess)]).await, "invalid_grant");
    assert_refused(client.trade(&code, &[("code_verifier", "")]).await, "invalid_request");
    assert_refused(other.trade(&code, &[]).await, "invalid_grant");

    let holder = client.holding(&client.trade(&code, &[]).await.ok());
    assert_refused(client.trade(&code, &[("code_verifier", &*guess)]).await, "invalid_grant");
    assert!(is_accepted(&holder).await);
}

#[tokio::test]
async fn a_replayed_code_is_refused_and_ends_the_token_that_it_made() {
    let scene = Scene::start().await;
    let (client, code) = (&scene.client, scene.code().await);
    let tokens = client.trade(&code, &[]).await.ok();
    assert!(is_accepted(&client.holding(&tokens)).await);
    assert_refused(client.trade(&code, &[]).await, "invalid_grant");
    assert!(!is_accepted(&client.holding(&tokens)).await);
    assert_refused(client.refresh(&tokens, &[]).await, "invalid_grant");
    assert_eq!(scene.revocations().await, ["code_reused"]);
}

#[tokio::test]
async fn a_changed_redirect_uri_or_an_unknown_client_is_refused_without_a_redirect() {
    let scene = Scene::start().await;
    let client = &scene.client;
    for change in [
        ("redirect_uri", "https://elsewhere.test/callback"),
        ("redirect_uri", "http://127.0.0.1:1/callback/more"),
        ("redirect_uri", "http://127.0.0.1:1/callback?next=1"),
        ("client_id", "<b>unknown"),
    ] {
        let link = client.authorization_url(&[change]);
        let page = client.gateway.get(link.as_str()).await;
        assert_eq!((page.status, page.headers.get("location")), (400, None), "{change:?}");
        assert!(page.text.contains("This client cannot sign in") && !page.text.contains("<b>"));
        for agent in [Some(&scene.agent), None] {
            let answer = json!({"asking": {"query": link.query()}, "agentId": agent});
            scene.ada.post("/console/consent/answer", answer).await.refused(400, "invalid_request");
        }
    }
    let other_port = [("redirect_uri", "http://127.0.0.1:2/callback")];
    assert_refused(client.trade(&scene.code().await, &other_port).await, "invalid_grant");
}

#[tokio::test]
async fn a_request_without_s256_or_for_a_token_in_the_address_is_refused() {
    let world = World::start().await;
    let local = OauthClient::register(&world.admin).await;
    let metadata = json!({"redirect_uris": ["https://app.test/done"]});
    let site = OauthClient::register_as(&world.admin, metadata).await;
    for (change, error) in [
        (("code_challenge", ""), "invalid_request"),
        (("code_challenge", "short"), "invalid_request"),
        (("code_challenge_method", ""), "invalid_request"),
        (("code_challenge_method", "plain"), "invalid_request"),
        (("response_type", "token"), "unsupported_response_type"),
    ] {
        let reply = local.gateway.get(local.authorization_url(&[change]).as_str()).await;
        let location = reply.headers["location"].to_str().unwrap();
        assert!(location.starts_with(&format!("{}?error={error}&", OauthClient::REDIRECT_URI)));
        // No link to the gateway leads on to a site without a person's answer.
        let link = site.authorization_url(&[change, ("redirect_uri", "https://app.test/done")]);
        assert_eq!(site.gateway.get(link.as_str()).await.status, 400);
    }
    let password = [("grant_type", "password")];
    assert_refused(local.post("/oauth/token", &password, &[]).await, "unsupported_grant_type");
}

#[tokio::test]
async fn a_token_meant_for_another_server_is_refused() {
    let (scene, other) = tokio::join!(Scene::start(), World::start());
    let (client, resource) = (&scene.client, format!("{}/mcp", other.server.url));
    let for_other = [("resource", resource.as_str())];
    let asked = client.gateway.get(client.authorization_url(&for_other).as_str()).await;
    assert!(asked.headers["location"].to_str().unwrap().contains("error=invalid_target"));
    assert_refused(client.trade(&scene.code().await, &for_other).await, "invalid_target");

    let tokens = scene.tokens().await;
    assert_refused(client.refresh(&tokens, &for_other).await, "invalid_target");
    assert!(is_accepted(&client.holding(&tokens)).await);
    assert!(!is_accepted(&client.holding(&tokens).at(&other.server.url)).await);
    assert!(!is_accepted(&client.gateway.with_key(text(&tokens["refresh_token"]))).await);
}

#[tokio::test]
async fn only_a_person_in_the_console_answers_and_only_for_an_agent_of_their_own() {
    let Scene { world, agent, ada, client, .. } = Scene::start().await;
    let link = client.authorization_url(&[]);
    let answer = |agent: &str| json!({"asking": {"query": link.query()}, "agentId": agent});
    let path = "/console/consent/answer";
    for outsider in [world.admin.anonymous(), world.admin.clone(), ada.token_for(&agent).await] {
        outsider.post(path, answer(&agent)).await.refused(403, "forbidden");
    }
    let not_hers = world.local_agent(json!({})).await;
    ada.post(path, answer(&not_hers)).await.refused(400, "invalid_request");
    let question = ada.post("/console/consent", json!({"query": link.query()})).await.ok();
    assert_eq!(question["agents"], json!([{"id": agent, "name": null}]));
    assert_eq!(question["destination"], "http://127.0.0.1:1");

    let denied = ada.post(path, json!({"asking": {"query": link.query()}})).await.ok();
    assert!(text(&denied["redirect"]).contains("/callback?error=access_denied&"));
    let page = ada.get("/console/connect").await;
    assert!(
        page.headers["content-security-policy"]
            .to_str()
            .unwrap()
            .contains("frame-ancestors 'none'")
    );
}

#[tokio::test]
async fn a_code_is_refused_if_its_person_has_lost_the_agent_meanwhile() {
    let scene = Scene::start().await;
    let (code, person) = (scene.code().await, format!("/v1/people/{}", scene.ada_id));
    scene.world.admin.patch(&person, json!({"agentIds": []})).await.ok();
    assert_refused(scene.client.trade(&code, &[]).await, "invalid_grant");
}

#[tokio::test]
async fn a_code_that_two_nodes_are_shown_at_once_makes_one_token() {
    let scene = Scene::with(Setup::default().on_postgres()).await;
    let node = scene.world.add_node("second").await;
    let there = OauthClient { gateway: scene.client.gateway.at(&node.url), ..scene.client.clone() };
    let code = scene.code().await;
    let (first, second) = tokio::join!(scene.client.trade(&code, &[]), there.trade(&code, &[]));
    assert_eq!(first.status + second.status, 200 + 400);
    let tokens = scene.ada.get("/v1/tokens").await.items();
    assert!(matches!(&tokens[..], [only] if only["revokedAt"].is_string()), "{tokens:?}");
}
