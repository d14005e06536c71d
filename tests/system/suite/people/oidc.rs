use serde_json::{Value, json};
use system_tests::{Provider, Setup, SignIn, text};

use super::session_of;

fn verified(email: &str, groups: &[&str]) -> Value {
    json!({"email": email, "email_verified": true, "groups": groups})
}

#[tokio::test]
async fn only_a_verified_address_binds_and_then_only_its_subject_gets_in() {
    let (world, provider) = Provider::with(Setup::default()).await;
    let id = world.create("people", json!({"email": "kim@example.com", "role": "admin"})).await;
    provider
        .set_account("claimant", json!({"email": "kim@example.com", "email_verified": false}))
        .await;
    let refusal = provider.sign_in(&world, "claimant").await.refused(403, "sign_in_refused");
    assert!(text(&refusal["message"]).contains("not verified"), "{refusal}");

    provider.set_account("first", verified("Kim@example.com", &[])).await;
    provider.sign_in(&world, "first").await.ok();
    provider.set_account("first", verified("renamed@example.com", &[])).await;
    provider.set_account("next", verified("kim@example.com", &[])).await;
    provider.sign_in(&world, "next").await.refused(403, "sign_in_refused");
    let kim = world.admin.signed_in_by(provider.sign_in(&world, "first").await);
    let person = &session_of(&kim).await["person"];
    assert_eq!((text(&person["id"]), text(&person["account"]["subject"])), (&*id, "first"));

    // A code is bound to the browser that asked for it.
    let [own, thiefs] =
        [SignIn::start(&world.admin, "oidc").await, SignIn::start(&world.admin, "oidc").await];
    let stolen = provider.authorize(&own.url, "first").await;
    let mut forged = provider.authorize(&thiefs.url, "next").await;
    forged.query_pairs_mut().extend_pairs(stolen.query_pairs().filter(|(name, _)| name == "code"));
    let refusal = thiefs.finish(&forged, None).await.refused(403, "sign_in_refused");
    assert!(text(&refusal["message"]).contains("code"), "{refusal}");
}

#[tokio::test]
async fn what_a_group_gave_ends_with_its_mapping_or_a_sign_in_without_it() {
    let (world, provider) = Provider::with(Setup::default()).await;
    let agent = world.create_agent(json!({})).await;
    provider.set_account("kim", verified("kim@example.com", &["core", "leads"])).await;
    provider.sign_in(&world, "kim").await.refused(403, "sign_in_refused");
    let core = json!({"group": "core", "role": "member", "agentIds": [agent]});
    let mapping =
        format!("/v1/group-mappings/{}", world.create("group-mappings", core.clone()).await);
    world.admin.post("/v1/group-mappings", core).await.refused(409, "already_listed");
    let leads = world.create("group-mappings", json!({"group": "leads", "role": "admin"})).await;

    let kim = world.admin.signed_in_by(provider.sign_in(&world, "kim").await);
    let access = json!({"role": "admin", "agentIds": [agent], "groups": ["core", "leads"]});
    assert_eq!(session_of(&kim).await["person"]["access"], access);
    let leads = format!("/v1/group-mappings/{leads}");
    kim.delete(&leads).await.refused(409, "last_admin");
    world.admin.delete(&leads).await.ok();
    kim.get("/v1/people").await.refused(403, "forbidden");

    let token = kim.token_for(&agent).await;
    token.mcp("tools/list", json!({})).await.ok();
    for agents in [json!([]), json!([agent])] {
        world.admin.patch(&mapping, json!({"agentIds": agents})).await.ok();
        assert_eq!(token.mcp("tools/list", json!({})).await.status, 401);
    }

    let token = kim.token_for(&agent).await;
    provider.set_account("kim", verified("kim@example.com", &["leads"])).await;
    provider.sign_in(&world, "kim").await.refused(403, "sign_in_refused");
    kim.get("/console/session").await.refused(401, "unauthenticated");
    assert_eq!(token.mcp("tools/list", json!({})).await.status, 401);
}

#[tokio::test]
async fn a_wrong_setting_of_the_provider_is_named() {
    let (mut world, provider) = Provider::with(Setup::default()).await;
    let settings = world.server.settings.clone();
    let check = async |settings: system_tests::Settings| {
        let report = settings.run(&["doctor", "--json"]).await.stdout;
        let report: Value = serde_json::from_slice(&report).unwrap();
        report["checks"].as_array().unwrap().iter().find(|it| it["name"] == "oidc").unwrap().clone()
    };
    let good = check(settings.clone()).await;
    assert!(
        good["status"] == "ok" && text(&good["message"]).ends_with("/console/sign-in"),
        "{good}"
    );
    let elsewhere = check(settings.clone().with("NOVO_OIDC_ISSUER", world.github.web_url())).await;
    assert!(text(&elsewhere["message"]).contains("discovery document answered"), "{elsewhere}");
    let partial = settings.clone().without("NOVO_OIDC_CLIENT_ID").refusal(&["serve"]).await;
    assert!(partial.contains("set all of"), "{partial}");

    world.server.settings = settings.with("NOVO_OIDC_CLIENT_SECRET", "another-secret");
    world.server.restart().await;
    provider.set_account("kim", verified("kim@example.com", &[])).await;
    let refusal = provider.sign_in(&world, "kim").await.refused(502, "provider_failed");
    assert!(text(&refusal["message"]).contains("NOVO_OIDC_CLIENT_SECRET"), "{refusal}");
    assert!(!world.server.log().contains("another-secret"));
}
