//! Each oracle can fail, and the requests that no tool makes pass them too.

use github_sim::LoggedRequest;
use serde_json::{Value, json};
use system_tests::{Setup, eventually};

use super::check;
use crate::github_tools::scene::Scene;

#[track_caller]
fn assert_caught(real: &LoggedRequest, fault: &str, spoil: impl FnOnce(&mut LoggedRequest)) {
    assert_eq!(check(real), Ok(()));
    let mut spoilt = real.clone();
    spoil(&mut spoilt);
    let found = check(&spoilt).expect_err(fault);
    assert!(found.contains(fault), "{found}");
}

fn with_body(body: Value) -> impl FnOnce(&mut LoggedRequest) {
    move |request| request.body = body.to_string().into()
}

#[tokio::test]
async fn a_request_that_breaks_githubs_description_is_caught() {
    let scene = Scene::start().await;
    let write = &scene.done("github_create_issue", json!({"title": "a"})).await.requests[0];
    assert_caught(write, "\"title\" is a required", with_body(json!({"body": "a"})));
    assert_caught(write, "'lables' was unexpected", with_body(json!({"title": "a", "lables": []})));
    assert_caught(write, "/body", with_body(json!({"title": "a", "body": 1})));
    assert_caught(write, "no such operation", |request| request.named_path.push_str("/1/nothing"));

    let read = &scene.done("github_list_issues", json!({})).await.requests[0];
    for (query, fault) in
        [("stat=open", "`stat`"), ("state=merged", "`state`"), ("per_page=500", "limit")]
    {
        assert_caught(read, fault, |request| request.query = query.into());
    }
}

#[tokio::test]
async fn a_reply_that_breaks_githubs_description_is_caught() {
    let scene = Scene::start().await;
    let write = &scene.done("github_create_issue", json!({"title": "a"})).await.requests[0];
    assert_caught(write, "never answers 200", |request| {
        request.reply.as_mut().unwrap().status = 200;
    });
    assert_caught(write, "/user", |request| {
        let reply = request.reply.as_mut().unwrap();
        let mut issue: Value = serde_json::from_slice(&reply.body).unwrap();
        issue["user"]["id"] = "1".into();
        reply.body = issue.to_string().into();
    });
}

#[tokio::test]
async fn a_document_or_variable_that_breaks_githubs_schema_is_caught() {
    let scene = Scene::start().await;
    let query = &scene.done("github_get_blame", json!({"path": "README.md"})).await.requests[0];
    let misspelt = query.json().to_string().replace("startingLine", "firstLine");
    assert_caught(query, "firstLine", with_body(misspelt.parse().unwrap()));
    let mut mistyped = query.json();
    mistyped["variables"]["path"] = 1.into();
    assert_caught(query, "$path", with_body(mistyped));
}

#[tokio::test]
async fn the_requests_that_manage_a_connection_pass() {
    let revoking = Setup::default().with("NOVO_GITHUB_TOKEN_REUSE_SECONDS", 0);
    let scene = Scene::on(revoking.start().await).await;
    scene.done("github_get_repository", json!({})).await;
    let revocation =
        async || scene.github().requests_to("DELETE", "/installation/token").pop()?.status();
    eventually("the token is revoked", revocation).await;
    scene.set_access(json!({"account": true, "repositories": ["acme/app"]})).await;
    scene.world.admin.get(&scene.connection_path("/repositories").await).await.ok();
    for step in ["/sync", "/test"] {
        scene.world.admin.post(&scene.connection_path(step).await, json!({})).await.ok();
    }
    for path in ["/app/installations/*", "/installation/repositories", "/user/installations/**"] {
        let requests = scene.github().requests_to("GET", path);
        assert!(!requests.is_empty() && requests.iter().all(|sent| check(sent).is_ok()), "{path}");
    }
}
