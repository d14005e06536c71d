//! Discovery, registration, and clients that publish a document.

use reqwest::Method;
use serde_json::json;
use system_tests::{OauthClient, Setup, World, text};

use super::{Scene, assert_refused};

#[tokio::test]
async fn a_client_with_only_the_url_is_led_to_both_documents_from_any_origin() {
    let world = World::start().await;
    let (stranger, url) = (world.admin.anonymous(), &world.server.url);
    let metadata = format!("{url}/.well-known/oauth-protected-resource/mcp");
    let challenge = format!(r#"Bearer resource_metadata="{metadata}""#);
    assert_eq!(stranger.mcp("tools/list", json!({})).await.headers["www-authenticate"], challenge);
    let stale = stranger.with_key("novo_person_0").mcp("tools/list", json!({})).await;
    assert_eq!(stale.headers["www-authenticate"], format!(r#"{challenge}, error="invalid_token""#));

    let resource = stranger.get(&metadata).await.ok();
    assert_eq!(resource["resource"], format!("{url}/mcp"));
    assert_eq!(resource["authorization_servers"], json!([url]));
    assert_eq!(stranger.get("/.well-known/oauth-protected-resource").await.ok()["resource"], *url);
    let server = stranger.get("/.well-known/oauth-authorization-server").await.ok();
    assert_eq!(server["issuer"], *url);
    assert_eq!(server["code_challenge_methods_supported"], json!(["S256"]));

    let endpoints = ["token_endpoint", "registration_endpoint", "revocation_endpoint"];
    for target in endpoints.map(|name| text(&server[name])).into_iter().chain([&*metadata]) {
        let preflight = stranger.send(stranger.request(Method::OPTIONS, target)).await;
        assert_eq!(preflight.status, 204);
        assert_eq!(preflight.headers["access-control-allow-origin"], "*");
        assert_eq!(preflight.headers["cache-control"], "no-store");
    }
}

#[tokio::test]
async fn a_registration_that_is_unsafe_or_too_large_is_refused() {
    let world = World::start().await;
    let done = "https://app.test/done";
    for (metadata, error) in [
        (json!({}), "invalid_redirect_uri"),
        (json!({"redirect_uris": ["javascript:alert(1)"]}), "invalid_redirect_uri"),
        (json!({"redirect_uris": [done, "http://app.test/done"]}), "invalid_redirect_uri"),
        (json!({"redirect_uris": vec![done; 11]}), "invalid_redirect_uri"),
        (json!({"redirect_uris": [done], "client_name": "a\nb"}), "invalid_client_metadata"),
        (
            json!({"redirect_uris": [done], "logo_uri": "a".repeat(1 << 20)}),
            "invalid_client_metadata",
        ),
    ] {
        assert_refused(world.admin.anonymous().post("/oauth/register", metadata).await, error);
    }
}

#[tokio::test]
async fn registering_needs_no_database_so_a_flood_fills_nothing() {
    let world = Setup::default().on_postgres().start().await;
    let (link, settings) = system_tests::Link::insert(world.server.settings.clone()).await;
    let settings = settings
        .with("NOVO_DATA_DIR", world.folder.path().join("second").display())
        .with("NOVO_LISTEN", "127.0.0.1:0");
    let node = system_tests::Server::start(settings).await;
    let there = world.admin.at(&node.url);
    there.get("/v1/organization").await.ok();
    link.cut();
    let client = OauthClient::register(&there).await;
    assert_eq!(client.gateway.get(client.authorization_url(&[]).as_str()).await.status, 303);
}

#[tokio::test]
async fn a_document_at_an_internal_address_is_not_fetched() {
    let Scene { world: _running, ada, client, .. } = Scene::start().await;
    let own_server = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let id = format!("https://{}/client.json", own_server.local_addr().unwrap());
    let link = OauthClient { id, ..client }.authorization_url(&[]);
    assert_eq!(ada.get(link.as_str()).await.status, 303);
    let asked = ada.post("/console/consent", json!({"query": link.query()})).await;
    assert!(
        text(&asked.refused(400, "invalid_request")["message"]).contains("NOVO_OUTBOUND_ALLOW")
    );
    assert!(own_server.into_std().unwrap().accept().is_err());
}
