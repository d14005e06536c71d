use std::time::Duration;

use base64::prelude::*;
use github_sim::{Budget, Lag, Selection, Visibility};
use ring::hmac;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

use crate::support::{Acme, Answer, WIDGETS};

#[tokio::test]
async fn a_jwt_needs_its_signature_and_sane_times() {
    let acme = Acme::start().await;
    assert_eq!(acme.get(&acme.jwt(), "/app").await.status, 200);
    for (issued, expires, claim) in [(30, 540, "iat"), (-60, -1, "exp"), (-60, 700, "exp")] {
        let refused = acme.get(&acme.jwt_between(issued, expires), "/app").await;
        assert_eq!(refused.status, 401);
        assert!(refused.text("message").contains(claim));
    }
    let (valid, other) = (acme.jwt(), acme.jwt_between(-5, 5));
    let forged =
        format!("{}.{}", valid.rsplit_once('.').unwrap().0, other.rsplit_once('.').unwrap().1);
    assert_eq!(acme.get(&forged, "/app").await.status, 401);
    assert_eq!(acme.get(&valid, WIDGETS).await.status, 401);
}

#[tokio::test]
async fn a_narrowed_token_reaches_its_repositories_and_public_ones() {
    let acme = Acme::start().await;
    acme.github.add_repository("acme/secrets", Visibility::Private);
    acme.github.add_repository("stranger/open", Visibility::Public);
    let minted = acme
        .mint(json!({"repository_ids": [acme.widgets.id()], "permissions": {"issues": "read"}}))
        .await;
    let token = minted.text("token");
    assert_eq!(token.len(), 520);
    for (path, status) in [
        ("/repos/acme/widgets/issues", 200),
        ("/repos/acme/widgets/issues/", 404),
        ("/repos/acme/widgets/pulls", 403),
        ("/repos/acme/secrets", 404),
        ("/repos/stranger/open/pulls", 200),
    ] {
        assert_eq!(acme.get(token, path).await.status, status, "{path}");
    }
    assert_eq!(
        acme.send(token, "POST", "/repos/stranger/open/issues", json!({"title": "x"})).await.status,
        403
    );
    let scope = acme.github.requests().pop().unwrap().scope().cloned().unwrap();
    assert_eq!(scope.permissions, "metadata:read issues:read");
    assert_eq!(scope.repository_ids, Some(vec![acme.widgets.id()]));

    let everything = acme.mint(json!({"repository_ids": []})).await;
    assert_eq!(
        acme.get(everything.text("token"), "/installation/repositories").await.body["total_count"],
        2
    );
}

#[tokio::test]
async fn a_mint_fails_beyond_the_installation() {
    let acme = Acme::start().await;
    let token = acme.token("issues:read");
    for body in [
        json!({"repositories": ["acme/widgets"]}),
        json!({"repository_ids": [1]}),
        json!({"permissions": {"checks": "write"}}),
    ] {
        assert_eq!(acme.mint(body).await.status, 422);
    }
    acme.installation.suspend();
    assert_eq!(
        (acme.mint(json!({})).await.status, acme.get(&token, WIDGETS).await.status),
        (403, 403)
    );
    acme.installation.uninstall();
    assert_eq!(
        (acme.mint(json!({})).await.status, acme.get(&token, WIDGETS).await.status),
        (404, 401)
    );
}

#[tokio::test]
async fn tokens_lag_expire_and_can_be_revoked() {
    let acme = Acme::start().await;
    let (revoked, ageing) = (acme.token(""), acme.token(""));
    assert_eq!(acme.send(&revoked, "DELETE", "/installation/token", json!({})).await.status, 204);
    assert_eq!(acme.get(&revoked, WIDGETS).await.status, 401);
    acme.github.advance_clock(Duration::from_secs(3601));
    assert_eq!(acme.get(&ageing, WIDGETS).await.status, 401);
    acme.github.set_fresh_token_lag(Lag::Requests(1), 403);
    let fresh = acme.token("");
    assert_eq!(
        (acme.get(&fresh, WIDGETS).await.status, acme.get(&fresh, WIDGETS).await.status),
        (403, 200)
    );
}

#[tokio::test]
async fn requests_need_a_user_agent_and_a_known_version() {
    let acme = Acme::start().await;
    assert_eq!(
        Answer::to(acme.client.get(format!("{}/users/owner", acme.github.api_url()))).await.status,
        403
    );
    let request =
        acme.request(&acme.token(""), "GET", WIDGETS).header("x-github-api-version", "2020-01-01");
    assert_eq!(Answer::to(request).await.status, 400);
}

#[tokio::test]
async fn an_etag_is_free_but_dies_with_its_token() {
    let acme = Acme::start().await;
    acme.github.set_rate_limit(Budget::Core, 2);
    let token = acme.token("");
    let first = acme.get(&token, WIDGETS).await;
    let again = |token: &str| {
        Answer::to(
            acme.request(token, "GET", WIDGETS).header("if-none-match", first.header("etag")),
        )
    };
    assert_eq!(again(&token).await.status, 304);
    assert_eq!(again(&acme.token("")).await.status, 200);
    let spent = acme.get(&token, WIDGETS).await;
    assert_eq!((spent.status, spent.header("x-ratelimit-remaining")), (403, "0"));
}

#[tokio::test]
async fn a_secret_is_found_in_part_and_in_basic_form() {
    let acme = Acme::start().await;
    let token = acme.token("");
    for leak in
        [token[300..339].to_owned(), BASE64_STANDARD.encode(format!("x-access-token:{token}"))]
    {
        assert_eq!(acme.github.find_secret(format!("error: {leak}!")), Some(token.clone()));
    }
    assert_eq!(acme.github.find_secret(BASE64_STANDARD.encode("x-access-token:[redacted]")), None);
}

#[tokio::test]
async fn webhooks_arrive_signed() {
    let acme = Acme::start().await;
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    acme.github.set_webhook_url(Some(&format!("http://{}/hook", listener.local_addr().unwrap())));
    acme.installation.suspend();
    let (mut socket, _) = listener.accept().await.unwrap();
    let mut received = Vec::new();
    while !received.ends_with(b"}") {
        socket.read_buf(&mut received).await.unwrap();
    }
    socket.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").await.unwrap();
    let (head, body) = str::from_utf8(&received).unwrap().split_once("\r\n\r\n").unwrap();
    let key = hmac::Key::new(hmac::HMAC_SHA256, acme.github.app().webhook_secret.as_bytes());
    assert!(head.contains(&format!("sha256={}", hex::encode(hmac::sign(&key, body.as_bytes())))));
    let delivery = acme.github.webhooks().await.remove(0);
    assert_eq!((&delivery.payload["action"], delivery.status), (&json!("suspend"), Some(204)));
}

#[tokio::test]
async fn a_live_token_loses_what_its_installation_loses() {
    let acme = Acme::start().await;
    let token = acme.token("issues:write");
    let [moved, deleted, deselected] = ["moved", "deleted", "deselected"]
        .map(|name| acme.github.add_repository(&format!("acme/{name}"), Visibility::Private));
    acme.installation.select(Selection::of([&acme.widgets, &moved, &deleted, &deselected]));
    moved.transfer("stranger");
    deleted.delete();
    acme.installation.remove_repository(&deselected);
    for lost in [moved, deleted, deselected] {
        assert_eq!(acme.get(&token, &format!("/repositories/{}", lost.id())).await.status, 404);
    }
    acme.installation.accept_permissions("issues:read");
    acme.expect(403, &token, "POST /issues", json!({"title": "Title"})).await;

    acme.github.rename_account("acme", "apex");
    assert_eq!(acme.get(&token, WIDGETS).await.status, 301);
    assert_eq!(acme.get(&token, "/users/apex").await.text("type"), "Organization");
    for path in [
        format!("/app/installations/{}", acme.installation.id()),
        "/repos/apex/widgets/installation".into(),
    ] {
        assert_eq!(acme.get(&acme.jwt(), &path).await.body["account"]["login"], "apex");
    }
}
