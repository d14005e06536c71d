//! A lost write is neither called absent after others have edited it, nor credited with their work.

use std::time::Duration;

use github_sim::Fault;
use serde_json::json;

use super::scene::{BRANCH, Scene};

const CREATE_PULL: &str = "github_create_pull_request";
const UPSERT: &str = "github_upsert_pull_request";

fn unsent(method: &str) -> Fault {
    Fault::on(method, "/repos/**")
}

fn applied(method: &str) -> Fault {
    unsent(method).after_applying()
}

/// GitHub's times are whole seconds.
fn let_time_pass(scene: &Scene) {
    scene.github().advance_clock(Duration::from_secs(1));
}

#[tokio::test]
async fn an_issue_or_pull_request_that_was_retitled_is_not_called_absent() {
    let scene = Scene::start().await;
    scene.push_change().await;
    let writes = [
        ("github_create_issue", json!({"title": "Crash"})),
        (CREATE_PULL, json!({"branch": BRANCH, "title": "Fix"})),
    ];
    for (number, (tool, input)) in (1..).zip(writes) {
        let lost = scene.lose(tool, &input, applied("POST")).await;
        let_time_pass(&scene);
        scene.repo.issue(number).edit("A better title", "");
        assert_eq!(scene.finding(&lost).await, "inconclusive", "{tool}");
    }
}

#[tokio::test]
async fn an_edited_issue_of_another_call_casts_no_doubt() {
    let scene = Scene::start().await;
    let lost = scene.lose("github_create_issue", &json!({"title": "Crash"}), unsent("POST")).await;
    scene.done("github_create_issue", json!({"title": "Typo"})).await;
    let_time_pass(&scene);
    scene.repo.issue(1).edit("A better title", "");
    assert_eq!(scene.finding(&lost).await, "absent");
}

#[tokio::test]
async fn an_edit_that_was_overwritten_is_not_called_absent() {
    let scene = Scene::start().await;
    scene.repo.open_issue("reporter", "Title", "");
    scene.repo.open_pull_request("writer", "topic", "Title", "");
    for (number, tool) in (1..).zip(["github_update_issue", "github_update_pull_request"]) {
        let input = json!({"number": number, "title": "Ours"});
        let lost = scene.lose(tool, &input, applied("PATCH")).await;
        scene.repo.issue(number).edit("Theirs", "");
        assert_eq!(scene.finding(&lost).await, "inconclusive", "{tool}");
    }
}

#[tokio::test]
async fn labelling_and_closing_are_found_after_someone_has_undone_them() {
    let scene = Scene::start().await;
    let issue = scene.repo.open_issue("reporter", "Title", "");
    issue.add_label("owner", "old");
    let mut lost = Vec::new();
    for (tool, input, method) in [
        ("github_add_labels", json!({"number": 1, "labels": ["new"]}), "POST"),
        ("github_remove_label", json!({"number": 1, "label": "old"}), "DELETE"),
        ("github_close_issue", json!({"number": 1}), "PATCH"),
    ] {
        let_time_pass(&scene);
        lost.push(scene.lose(tool, &input, applied(method)).await);
    }
    issue.remove_label("owner", "new");
    issue.add_label("owner", "old");
    issue.reopen("owner");
    for call in &lost {
        assert_eq!(scene.finding(call).await, "happened");
    }
}

#[tokio::test]
async fn what_someone_else_labelled_or_closed_is_not_claimed() {
    let scene = Scene::start().await;
    let issue = scene.repo.open_issue("reporter", "Title", "");
    let input = json!({"number": 1, "labels": ["bug"]});
    let labelling = scene.lose("github_add_labels", &input, unsent("POST")).await;
    let closing = scene.lose("github_close_issue", &json!({"number": 1}), unsent("PATCH")).await;
    issue.add_label("owner", "bug");
    issue.close("owner");
    for call in [labelling, closing] {
        assert_eq!(scene.finding(&call).await, "inconclusive");
    }
}

#[tokio::test]
async fn an_earlier_close_is_not_taken_for_a_later_one() {
    let scene = Scene::start().await;
    let issue = scene.repo.open_issue("reporter", "Title", "");
    scene.done("github_close_issue", json!({"number": 1})).await;
    let_time_pass(&scene);
    issue.reopen("owner");
    let lost = scene.lose("github_close_issue", &json!({"number": 1}), unsent("PATCH")).await;
    assert_eq!(scene.finding(&lost).await, "absent");
}

#[tokio::test]
async fn a_pull_request_stays_its_openers_although_an_upsert_edits_it() {
    let scene = Scene::start().await;
    scene.push_change().await;
    let input = json!({"branch": BRANCH, "title": "Fix"});
    let lost = scene.lose(UPSERT, &input, applied("POST")).await;
    scene.done(UPSERT, input).await;
    assert_eq!(scene.finding(&lost).await, "happened");
}

#[tokio::test]
async fn what_a_later_call_made_is_not_claimed() {
    let scene = Scene::start().await;
    scene.push_change().await;
    let (issue, pull) = (json!({"title": "Crash"}), json!({"branch": BRANCH, "title": "Fix"}));
    let head = scene.repo.branch(BRANCH).unwrap();
    let review = json!({"number": 1, "headSha": head, "body": "Read"});
    let writes = [
        (CREATE_PULL, Some(UPSERT), pull),
        ("github_create_issue", None, issue),
        ("github_comment_issue", None, json!({"number": 2, "body": "Seen"})),
        ("github_create_pull_request_review", None, review),
    ];
    for (tool, later, input) in writes {
        let lost = scene.lose(tool, &input, unsent("POST")).await;
        scene.done(later.unwrap_or(tool), input).await;
        assert_eq!(scene.finding(&lost).await, "absent", "{tool}");
    }
}
