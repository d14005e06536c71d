//! The ways in which an API is given its Secrets.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::SeqCst},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;

use super::{
    http_requests::{Connected, TOOL, describing},
    servers::{Answer, DEAD_URL, Scripted, redirect, reply},
    *,
};

const GET_NOTE: &str = "api__acme__getNote";
const COMMENT: &str = "api__acme__addComment";

async fn notes(url: &str, auth: Value) -> Connected {
    let world = setup().start().await;
    let auth = with(bearer(&world).await, auth);
    Connected::to(world, json!({"spec": notes_api().to_string(), "baseUrl": url, "auth": auth}))
        .await
}

fn oauth(issuer: &Scripted) -> Value {
    json!({"type": "oauth_client_credentials", "tokenUrl": issuer.url, "clientId": "my app", "scopes": ["read", "write"]})
}

/// Issues `issued-token-1`, then `issued-token-2`, and so on.
async fn issuer(seconds: u32) -> Scripted {
    let count = AtomicUsize::new(1);
    Scripted::start(move |_| {
        let token = format!("issued-token-{}", count.fetch_add(1, SeqCst));
        reply(200, json!({"access_token": token, "token_type": "Bearer", "expires_in": seconds}))
    })
    .await
}

#[tokio::test]
async fn a_key_in_the_query_reaches_its_api_and_is_shown_nowhere() {
    let elsewhere = Scripted::always(200, json!({})).await;
    let far = elsewhere.url.clone();
    let api = Scripted::start(move |request| match request.line.split_once('?').unwrap() {
        ("GET /notes/2", _) => redirect("/notes/1"),
        ("GET /notes/3", query) => redirect(&format!("{far}/x?{query}&page=2")),
        ("POST /comments", _) => Answer::Close,
        _ => reply(200, json!({"asked": request.line})),
    })
    .await;
    let Connected { world, run, .. } =
        notes(&api.url, json!({"type": "query", "name": "key"})).await;
    assert_redacted(&run.completed(GET_NOTE, json!({"id": 2})).await);
    assert_eq!(api.last().line, format!("GET /notes/1?key={TOKEN}"));
    run.completed(GET_NOTE, json!({"id": 3})).await;
    assert_eq!(elsewhere.last().line, "GET /x?page=2");

    let auth = with(bearer(&world).await, json!({"type": "query", "name": "key"}));
    let asking =
        start_run(&world, notes_agent(&world, &api.url, json!({"auth": auth}), "always").await)
            .await;
    let id = text(&asking.call_as("a", COMMENT, json!({})).await["approvalId"]).to_owned();
    world.approve(&id).await;
    let lost = asking.call_as("a", COMMENT, json!({})).await;
    assert_eq!(lost["status"], "outcome_unknown");
    let mut shown =
        json!([lost, run.events().await, asking.events().await, world.server.log()]).to_string();
    for path in [format!("/v1/approvals/{id}").as_str(), "/v1/actions", "/v1/audit"] {
        shown += &world.admin.get(path).await.ok().to_string();
    }
    assert!(!shown.contains(TOKEN));
}

#[tokio::test]
async fn test_fails_until_auth_sends_all_that_an_operation_requires() {
    let (world, api) = (setup().start().await, Scripted::always(200, json!({})).await);
    let key = |place: &str, name: &str| json!({"type": "apiKey", "in": place, "name": name});
    let schemes = json!({"a": key("header", "X-Key"), "b": key("header", "X-App"), "c": key("cookie", "sid"), "d": key("query", "k")});
    let security = json!([{"a": [], "b": [], "c": []}, {"d": [], "a": [], "b": [], "c": []}]);
    let operation =
        json!({"security": security, "parameters": [{"in": "cookie", "name": "theme"}]});
    let spec = with(describing(operation), json!({"components": {"securitySchemes": schemes}}));
    let secret = bearer(&world).await;
    let method = |kind: &str, name: &str| with(secret.clone(), json!({"type": kind, "name": name}));
    let connection =
        json!({"spec": spec.to_string(), "baseUrl": api.url, "auth": method("header", "x-key")});
    let shop = Connected::to(world, connection).await;
    let report = shop.test().await;
    assert_eq!(
        (&report["ok"], text(&report["error"]["code"])),
        (&json!(false), "credential_missing")
    );
    assert_says(&report["error"]["message"], "the header `x-app` and the cookie `sid`");

    let credentials =
        [method("header", "X-Key"), method("header", "X-App"), method("cookie", "sid")];
    shop.change(json!({"auth": {"type": "several", "credentials": credentials}})).await;
    assert_eq!(shop.test().await["ok"], true);
    shop.run.completed(TOOL, json!({"theme": "dark"})).await;
    let request = api.last();
    assert_eq!([request.header("x-key"), request.header("x-app")], [TOKEN; 2]);
    assert_eq!(request.header("cookie"), format!("sid={TOKEN}; theme=dark"));

    let parameter = json!({"parameters": [{"in": "query", "name": "api_key", "required": true}]});
    shop.change(json!({"spec": describing(parameter).to_string()})).await;
    assert_says(&shop.test().await["error"]["message"], "the query parameter `api_key`");
}

#[tokio::test]
async fn basic_takes_the_secret_as_the_password_or_as_the_user() {
    let api = Scripted::start(|request| reply(200, json!(request.header("authorization")))).await;
    for (username, pair) in
        [(json!("app"), format!("app:{TOKEN}")), (Value::Null, format!("{TOKEN}:"))]
    {
        let notes = notes(&api.url, json!({"type": "basic", "username": username})).await;
        let call = notes.run.completed(GET_NOTE, json!({"id": 1})).await;
        assert_says(&call["output"]["body"], "Basic [redacted]");
        assert_eq!(
            api.last().header("authorization"),
            format!("Basic {}", BASE64_STANDARD.encode(pair))
        );
    }
}

#[tokio::test]
async fn an_access_token_is_reused_and_renewed_and_no_write_is_sent_twice() {
    let (issuer, valid) = (issuer(3600).await, Arc::new(AtomicUsize::new(1)));
    let current = valid.clone();
    let api = Scripted::start(move |request| {
        let given = request.header("authorization");
        let is_valid = given == format!("Bearer issued-token-{}", current.load(SeqCst));
        reply(if is_valid { 200 } else { 401 }, json!(given))
    })
    .await;
    let notes = notes(&api.url, oauth(&issuer)).await;
    let read = async || notes.run.completed(GET_NOTE, json!({"id": 1})).await["output"].clone();
    assert_says(&read().await["body"], "Bearer [redacted]");
    assert_eq!((&read().await["status"], issuer.received().len()), (&json!(200), 1));
    let asked = issuer.last();
    assert_eq!(asked.body, "grant_type=client_credentials&scope=read+write");
    assert_eq!(
        asked.header("authorization"),
        format!("Basic {}", BASE64_STANDARD.encode(format!("my+app:{TOKEN}")))
    );

    valid.store(2, SeqCst);
    assert_eq!(read().await["status"], 200);
    valid.store(3, SeqCst);
    notes.run.failed(COMMENT, json!({}), "adapter_failed").await;
    assert_eq!(api.received().iter().filter(|each| each.line.starts_with("POST")).count(), 1);
    assert_eq!(notes.run.completed(COMMENT, json!({})).await["output"]["status"], 200);
}

#[tokio::test]
async fn an_expired_token_is_renewed_before_a_write() {
    let (issuer, api) = (issuer(0).await, Scripted::always(200, json!({})).await);
    let in_body = json!({"clientAuthentication": "body", "audience": "notes"});
    let notes = notes(&api.url, with(oauth(&issuer), in_body)).await;
    for n in 1..=2 {
        notes.run.completed(COMMENT, json!({"body": {"text": n.to_string()}})).await;
        assert_eq!(api.last().header("authorization"), format!("Bearer issued-token-{n}"));
    }
    assert!(
        issuer
            .last()
            .body
            .ends_with(&format!("audience=notes&client_id=my+app&client_secret={TOKEN}"))
    );
}

#[tokio::test]
async fn without_a_token_the_test_fails_and_a_write_is_not_sent() {
    let api = Scripted::always(200, json!({})).await;
    let refusing = Scripted::always(401, json!({"error": format!("invalid_client {TOKEN}")})).await;
    let notes = notes(&api.url, oauth(&refusing)).await;
    let report = notes.test().await;
    assert_says(&report["error"]["message"], "invalid_client");
    assert_redacted(&report);
    let (silent, secret) = (Scripted::start(|_| Answer::Close).await, bearer(&notes.world).await);
    notes.change(json!({"auth": with(secret, oauth(&silent))})).await;
    notes.run.failed(COMMENT, json!({}), "adapter_failed").await;
    assert!(api.received().is_empty());
}

#[tokio::test]
async fn a_token_url_must_pass_the_address_guard() {
    let (world, issuer) = (Setup::default().start().await, issuer(1).await);
    let auth = with(bearer(&world).await, oauth(&issuer));
    let spec = with(notes_api(), json!({"servers": [{"url": DEAD_URL}]})).to_string();
    let connection = json!({"name": "acme", "spec": spec, "auth": auth});
    let refusal = world.admin.post("/v1/http-connections", connection).await;
    assert_eq!(refusal.refused(400, "invalid_request")["details"]["field"], "auth.tokenUrl");
    assert!(issuer.received().is_empty());
}

#[tokio::test]
async fn auth_that_cannot_work_is_refused_by_its_field() {
    let world = setup().start().await;
    let secret = bearer(&world).await;
    let method = |fields: Value| with(secret.clone(), fields);
    let several = |credentials: Value| json!({"type": "several", "credentials": credentials});
    for (auth, field) in [
        (method(json!({"type": "query", "name": "key"})), "auth"),
        (method(json!({"type": "basic", "username": "a:b"})), "auth.username"),
        (several(json!([])), "auth.credentials"),
        (several(json!([secret, method(json!({"type": "basic"}))])), "auth.credentials[1]"),
    ] {
        let server = json!({"name": "acme", "url": DEAD_URL, "auth": auth});
        let refusal =
            world.admin.post("/v1/tool-servers", server).await.refused(400, "invalid_request");
        assert_eq!(refusal["details"]["field"], field);
    }
}
