use github_sim::Fault;
use serde_json::json;

use crate::support::Acme;

const COMMENTS: &str = "/repos/acme/widgets/issues/1/comments";

#[tokio::test]
async fn a_fault_acts_before_or_after_the_write() {
    let acme = Acme::start().await;
    let issue = acme.widgets.open_issue("owner", "Title", "");
    let token = acme.token("issues:write");
    let on = || Fault::on("POST", "/repos/*/*/issues/**");
    for (fault, status, stored) in [
        (on().status(502), Some(502), 0),
        (on().drop_connection(), None, 0),
        (on().after_applying().status(502), Some(502), 1),
        (on().after_applying().drop_connection(), None, 2),
        (on().secondary_rate_limit(429, Some(1)), Some(429), 2),
        (on().skip(1).drop_connection(), Some(201), 3),
    ] {
        acme.github.inject(fault);
        let sent =
            acme.request(&token, "POST", COMMENTS).json(&json!({"body": "Hello"})).send().await;
        assert_eq!(
            (sent.ok().map(|reply| reply.status().as_u16()), issue.comments().len()),
            (status, stored)
        );
    }
}

#[tokio::test]
async fn a_cut_body_follows_its_headers() {
    let acme = Acme::start().await;
    acme.github.inject(Fault::on("GET", "/repos/acme/widgets").cut_body());
    let by_id = format!("/repositories/{}", acme.widgets.id());
    let response = acme.request(&acme.token(""), "GET", &by_id).send().await.unwrap();
    assert_eq!(response.status(), 200);
    assert!(response.bytes().await.is_err());
}

#[tokio::test]
async fn a_held_write_lands_after_its_client_has_left() {
    let acme = Acme::start().await;
    let issue = acme.widgets.open_issue("owner", "Title", "");
    let held = acme.github.inject(Fault::on("POST", COMMENTS).hold());
    let request =
        acme.request(&acme.token("issues:write"), "POST", COMMENTS).json(&json!({"body": "Late"}));
    let client = tokio::spawn(request.send());
    held.reached().await;
    client.abort();
    assert!(issue.comments().is_empty());
    held.release();
    while !acme.github.requests()[0].applied {
        tokio::task::yield_now().await;
    }
    assert_eq!(issue.comments()[0].author, acme.github.bot_login());
}

#[tokio::test]
async fn an_error_can_echo_the_token() {
    let acme = Acme::start().await;
    acme.github.inject(Fault::on("*", "/**").echo_token(422));
    let token = acme.token("");
    assert!(acme.get(&token, "/user").await.text("message").contains(&token));
}
