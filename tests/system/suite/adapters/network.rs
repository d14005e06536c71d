use serde_json::json;

use super::{
    servers::{Program, Scripted},
    *,
};

const GET_NOTE: &str = "api__acme__getNote";

async fn restart_with(world: &mut World, name: &str, value: &str) {
    world.server.settings = world.server.settings.clone().with(name, value);
    world.server.restart().await;
}

#[tokio::test]
async fn registration_test_and_delivery_all_follow_the_allow_setting() {
    let (mut world, server) = (World::start().await, Scripted::always(200, notes_api()).await);
    for (kind, field) in [
        ("environments", "url"),
        ("result-handlers", "url"),
        ("tool-approval-hooks", "url"),
        ("tool-servers", "url"),
        ("http-connections", "specUrl"),
        ("http-connections", "baseUrl"),
    ] {
        let reply = world
            .admin
            .post(&format!("/v1/{kind}"), json!({"name": "acme", field: server.url}))
            .await;
        assert_says(&reply.refused(400, "invalid_request")["message"], "NOVO_OUTBOUND_ALLOW");
    }

    restart_with(&mut world, "NOVO_OUTBOUND_ALLOW", "127.0.0.1").await;
    let fetched = register(&world, "http-connections", json!({"specUrl": server.url})).await;
    let path = format!("/v1/http-connections/{fetched}");
    assert_eq!(world.admin.post(&format!("{path}/test"), json!({})).await.ok()["ok"], true);
    let run = start_run(&world, notes_agent(&world, &server.url, json!({}), "never").await).await;
    run.completed(GET_NOTE, json!({"id": 1})).await;

    restart_with(&mut world, "NOVO_OUTBOUND_ALLOW", "").await;
    let report = world.admin.post(&format!("{path}/test"), json!({})).await.ok();
    assert_says(&report["error"]["message"], "NOVO_OUTBOUND_ALLOW");
    assert_says(
        &run.failed(GET_NOTE, json!({"id": 1}), "adapter_failed").await["message"],
        "NOVO_OUTBOUND_ALLOW",
    );
    world.admin.patch(&path, json!({"enabled": false})).await.ok();
    assert_eq!(server.received().len(), 2);
}

#[tokio::test]
async fn a_private_authority_is_trusted_only_when_named_and_the_proxy_is_used() {
    let mut world = setup().start().await;
    system_tests::make_certificates(world.folder.path());
    let [key, certificate, authority] =
        ["api.key", "api.pem", "ca.pem"].map(|name| world.folder.path().join(name));
    let mut api = Program::start(
        "suite/adapters/node/private-api.mjs",
        &[key.as_os_str(), certificate.as_os_str()],
    )
    .await;
    let proxy = api.next_line().await;
    let run = start_run(&world, notes_agent(&world, &api.url, json!({}), "never").await).await;
    let error = run.failed("api__acme__deleteNote", json!({"id": 1}), "adapter_failed").await;
    assert_says(&error["message"], "certificate");

    restart_with(&mut world, "NOVO_CA_FILE", authority.to_str().unwrap()).await;
    assert_eq!(run.completed(GET_NOTE, json!({"id": 1})).await["output"]["body"], "over TLS");
    restart_with(&mut world, "NOVO_OUTBOUND_PROXY", &proxy).await;
    assert_eq!(run.completed(GET_NOTE, json!({"id": 1})).await["output"]["body"], "over TLS");
    assert_eq!(format!("https://{}", api.next_line().await), api.url);
}

#[tokio::test]
async fn a_malformed_setting_is_named_at_start() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["NOVO_OUTBOUND_ALLOW", "NOVO_OUTBOUND_PROXY", "NOVO_OUTBOUND_NO_PROXY"] {
        let settings = system_tests::Settings::new(&folder.path().join("data"))
            .with(name, "ftp://127.0.0.1:1");
        assert!(settings.refusal(&["serve"]).await.contains(name));
    }
}
