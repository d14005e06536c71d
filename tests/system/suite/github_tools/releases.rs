//! Releases, of which an agent can make drafts.

use github_sim::{Fault, ReleaseStage};
use serde_json::json;

use super::scene::{Scene, column};

const DRAFT: &str = "github_create_draft_release";
const LIST: &str = "github_list_releases";

#[tokio::test]
async fn a_release_is_drafted_and_only_an_agent_that_can_draft_sees_drafts() {
    let mut scene = Scene::start().await;
    scene.repo.add_release("owner", "v1", "The first", ReleaseStage::Published);
    scene.repo.set_branch("stable", "main");
    let input = json!({"tag": "v2", "ref": "stable", "title": "Two", "body": "Faster.", "prerelease": true});
    scene.write(DRAFT, input, "contents:write").await;
    let made = scene.repo.releases().remove(1);
    let fields =
        ["draft", "prerelease", "target_commitish", "name", "body"].map(|name| &made[name]);
    assert_eq!(json!(fields), json!([true, true, "stable", "Two", "Faster."]));

    let all = scene.done(LIST, json!({})).await;
    assert_eq!(column(&all, "tag"), ["v2", "v1"]);
    all.assert_fenced("The first");
    scene.configure(json!({"blockedTools": [DRAFT]})).await;
    assert_eq!(column(&scene.read(LIST, json!({}), "contents:read").await, "tag"), ["v1"]);
}

#[tokio::test]
async fn a_bad_tag_and_a_ref_that_github_would_ignore_are_refused() {
    let scene = Scene::start().await;
    scene.repo.tag("v1", "main");
    scene.refused_unsent(DRAFT, json!({"tag": "version one"}), "invalid_input").await;
    scene.refused(DRAFT, json!({"tag": "v1", "ref": "main"}), "invalid_input").await;
    scene.refused(DRAFT, json!({"tag": "v2", "ref": "missing"}), "github_not_found").await;
}

#[tokio::test]
async fn a_lost_draft_is_found() {
    let scene = Scene::start().await;
    scene.repo.add_release("owner", "v1", "Faster.", ReleaseStage::Draft);
    let input = json!({"tag": "v1", "body": "Faster.", "generateNotes": true});
    scene.recovers(DRAFT, input, Fault::on("POST", "/repos/**")).await;
    assert_eq!(scene.repo.releases().len(), 2);
}
