//! Marking a pull request as ready, assigning it, commenting on a line, and deleting its branch.

use github_sim::{Fault, Role};
use serde_json::json;

use super::scene::{BRANCH, Scene};

const DELETE: &str = "github_delete_branch";
const READY: &str = "github_mark_pull_request_ready";
const UPSERT: &str = "github_upsert_pull_request";
const BOTH: &str = "contents:write pull_requests:write";

async fn with_draft() -> Scene {
    let scene = Scene::start().await;
    scene.push_change().await;
    scene.done(UPSERT, json!({"branch": BRANCH, "title": "Fix", "draft": true})).await;
    scene
}

#[tokio::test]
async fn a_draft_is_marked_ready_and_back_and_a_lost_reply_is_found() {
    let scene = with_draft().await;
    scene.write(READY, json!({"number": 1}), BOTH).await;
    assert!(!scene.repo.pull_request(1).is_draft());
    let fault = Fault::on("POST", "/graphql").body_containing("mutation");
    scene.recovers(READY, json!({"number": 1, "undo": true}), fault).await;
    assert!(scene.repo.pull_request(1).is_draft());
}

#[tokio::test]
async fn an_upsert_marks_a_draft_ready_only_if_it_says_so() {
    let scene = with_draft().await;
    let pull = scene.repo.pull_request(1);
    scene.done(UPSERT, json!({"branch": BRANCH, "title": "Fix"})).await;
    assert!(pull.is_draft());
    for title in ["Fix", "Fixed"] {
        pull.set_draft(true);
        scene.write(UPSERT, json!({"branch": BRANCH, "title": title, "draft": false}), BOTH).await;
        assert!(!pull.is_draft() && scene.repo.issue(1).title() == title);
    }
    let again = scene.done(UPSERT, json!({"branch": BRANCH, "title": "Fix", "draft": true})).await;
    assert!(!pull.is_draft() && again.text.contains("stays ready"), "{}", again.text);
}

#[tokio::test]
async fn an_approver_reads_a_milestone_and_assignees_in_words() {
    let mut scene = with_draft().await;
    scene.repo.add_milestone("v1");
    scene.repo.add_collaborator("ann", Role::Push);
    let tool = "github_update_pull_request";
    let input = json!({"number": 1, "assignees": ["ann"], "milestone": "v1"});
    scene.recovers(tool, input, Fault::on("PATCH", "/repos/**")).await;
    scene.refused(tool, json!({"number": 1, "milestone": "v9"}), "invalid_input").await;
    scene
        .refused(tool, json!({"number": 1, "body": "a", "clear": ["body"]}), "invalid_input")
        .await;
    scene.configure(json!({"approval": "always"})).await;
    let asked = scene.asked(tool, json!({"number": 1, "clear": ["assignees", "milestone"]})).await;
    assert_eq!(asked["summary"], "Remove the assignees of acme/app#1 and remove its milestone");
}

#[tokio::test]
async fn a_comment_on_a_line_needs_the_head_and_is_found_after_a_lost_reply() {
    let scene = with_draft().await;
    let on = |head: &str| json!({"number": 1, "headSha": head, "path": "a.txt", "line": 1, "body": "Why"});
    let tool = "github_create_review_comment";
    scene.refused(tool, on(&"a".repeat(40)), "head_moved").await;
    scene
        .recovers(tool, on(&scene.repo.branch(BRANCH).unwrap()), Fault::on("POST", "/repos/**"))
        .await;
    assert_eq!(scene.repo.pull_request(1).threads().len(), 1);
}

#[tokio::test]
async fn a_deleted_branchs_name_is_free_again() {
    let mut scene = Scene::start().await;
    scene.push_change().await;
    scene.write(DELETE, json!({"branch": BRANCH}), "contents:write").await;
    assert_eq!(scene.repo.branch(BRANCH), None);
    scene.start_thread().await;
    scene.push_change().await;
    scene.recovers(DELETE, json!({"branch": BRANCH}), Fault::on("DELETE", "/repos/**")).await;
}

#[tokio::test]
async fn a_branch_that_is_not_the_threads_or_has_moved_is_not_deleted() {
    let mut scene = Scene::start().await;
    scene.push_change().await;
    scene.refused(DELETE, json!({"branch": "main"}), "branch_not_allowed").await;
    scene.repo.commit(BRANCH, "A person's work", [("b.txt", "b")]);
    scene.refused(DELETE, json!({"branch": BRANCH}), "head_moved").await;
    scene.start_thread().await;
    scene.refused(DELETE, json!({"branch": BRANCH}), "branch_not_owned").await;
}
