//! What only a user token can do.

use github_sim::{Selection, Visibility};
use serde_json::json;

use crate::support::Acme;

#[tokio::test]
async fn gists_belong_to_their_owner() {
    let acme = Acme::start().await;
    let (owner, stranger) = (acme.github.user_token("owner"), acme.github.user_token("stranger"));
    let new = || json!({"files": {"a": {"content": "1"}, "b": {"content": "2"}}});
    assert_eq!(acme.send(&acme.token(""), "POST", "/gists", new()).await.status, 403);
    let path = format!("/gists/{}", acme.send(&owner, "POST", "/gists", new()).await.text("id"));
    assert_eq!(acme.send(&stranger, "DELETE", &path, json!({})).await.status, 404);
    acme.send(&owner, "PATCH", &path, json!({"files": {"a": null, "b": {"filename": "c"}}})).await;
    assert_eq!(acme.get(&stranger, &path).await.body["files"]["c"]["content"], "2");
    assert_eq!(acme.get(&owner, "/gists").await.body[0]["files"].as_object().unwrap().len(), 1);
    acme.send(&stranger, "POST", &format!("{path}/comments"), json!({"body": "Nice"})).await;
    assert_eq!(acme.get(&owner, &format!("{path}/comments")).await.body[0]["body"], "Nice");
    assert_eq!(acme.send(&owner, "DELETE", &path, json!({})).await.status, 204);
    assert!(acme.github.gists("owner").is_empty());
}

#[tokio::test]
async fn creating_and_forking_need_an_installation_at_the_destination() {
    let acme = Acme::start().await;
    acme.widgets.write("file", "text");
    let (token, new) =
        (acme.github.user_token("owner"), || json!({"name": "fresh", "private": true}));
    assert_eq!(acme.send(&token, "POST", "/user/repos", new()).await.status, 403);
    for status in [201, 422] {
        assert_eq!(acme.send(&token, "POST", "/orgs/acme/repos", new()).await.status, status);
    }
    acme.expect(403, &token, "POST /forks", json!({})).await;
    acme.github.install("owner", Selection::All);
    acme.github.add_repository("owner/widgets", Visibility::Private);
    for _ in 0..2 {
        assert_eq!(
            acme.expect(202, &token, "POST /forks", json!({})).await["full_name"],
            "owner/widgets-1"
        );
    }
    assert_eq!(acme.read(&token, "/forks").await[0]["fork"], true);
}
