//! What an approver is shown beside the input, and what nobody is asked about.

use github_sim::{Fault, PullRequest};
use serde_json::{Value, json};
use system_tests::text;

use super::scene::{BRANCH, Scene};

const MERGE: &str = "github_merge_pull_request";
const REVIEW: &str = "github_create_pull_request_review";

/// The thread's own pull request, which adds the one line of `a.txt` and passes its check.
async fn proposed() -> (Scene, PullRequest, Value) {
    let scene = Scene::start().await;
    scene.push_change().await;
    scene.done("github_create_pull_request", json!({"branch": BRANCH, "title": "Fix"})).await;
    let pull = scene.repo.pull_request(1);
    scene.repo.set_check_run(&pull.head_sha(), "test", "success");
    let input = json!({"number": 1, "headSha": pull.head_sha()});
    (scene, pull, input)
}

#[tokio::test]
async fn a_comment_shows_its_issue_whose_new_title_does_not_lapse_the_approval() {
    let mut scene = Scene::start().await;
    scene.repo.open_issue("reporter", "It crashes", "");
    let comment = |body| json!({"number": 1, "body": body});
    assert_eq!(scene.done("github_comment_issue", comment("Unasked.")).await.requests.len(), 1);

    scene.configure(json!({"approval": "always", "gatedTools": ["github_comment_issue"]})).await;
    let approval = scene.asked("github_comment_issue", comment("On it.")).await;
    assert_eq!(approval["preview"]["title"], "It crashes");
    assert!(text(&approval["preview"]["url"]).ends_with("/acme/app/issues/1"));
    scene.done("github_update_issue", json!({"number": 1, "title": "It hangs"})).await;
    scene.world.approve(text(&approval["id"])).await;
    let waited = scene.done("wait_for_approval", json!({})).await;
    assert_eq!(waited.output["data"][0]["status"], "completed");

    scene.github().inject(Fault::on("GET", "/repos/**/issues/1").status(403).always());
    assert_eq!(scene.asked("github_comment_issue", comment("Still.")).await["preview"], json!({}));
}

#[tokio::test]
async fn a_new_pull_request_shows_commits_and_files_without_being_bound_to_them() {
    let mut scene = Scene::start().await;
    scene.push_change().await;
    scene.configure(json!({"approval": "always"})).await;
    let input = json!({"branch": BRANCH, "title": "Fix"});
    let approval = scene.asked("github_upsert_pull_request", input).await;
    let preview = &approval["preview"];
    assert_eq!(
        (&preview["commits"][0]["subject"], &preview["commitCount"]),
        (&json!("Add"), &json!(1))
    );
    assert!(preview["files"][0]["path"] == "a.txt" && text(&preview["diff"]).contains("\n+a"));
    scene.repo.commit(BRANCH, "More", [("b.txt", "b")]);
    scene.world.approve(text(&approval["id"])).await;
    let waited = scene.done("wait_for_approval", json!({})).await;
    assert_eq!(waited.output["data"][0]["status"], "completed");
}

#[tokio::test]
async fn a_file_that_one_commit_moves_is_shown_as_renamed() {
    let mut scene = Scene::start().await;
    scene.push_change().await;
    scene.configure(json!({"approval": "always"})).await;
    let files = json!([{"path": "b.txt", "content": "a"}]);
    let input =
        json!({"branch": BRANCH, "message": "Move", "files": files, "deletions": ["a.txt"]});
    let diff = "diff --git a/a.txt b/b.txt\nrename from a.txt\nrename to b.txt\n";
    assert_eq!(scene.asked("github_commit_files", input).await["preview"]["diff"], diff);
}

#[tokio::test]
async fn a_comment_outside_the_diff_is_named_before_anyone_is_asked() {
    let (mut scene, _, mut input) = proposed().await;
    scene.configure(json!({"approval": "always"})).await;
    let on = |path, line, side| json!({"path": path, "line": line, "side": side, "body": "Hm"});
    input["body"] = json!("Notes");
    for (comment, fault) in [
        (on("a.txt", 2, "RIGHT"), "`comments[1]`: line 2 of `a.txt` is outside the diff"),
        (on("a.txt", 1, "LEFT"), "on that side: none"),
        (on("README.md", 1, "RIGHT"), "does not change `README.md`"),
    ] {
        input["comments"] = json!([on("a.txt", 1, "RIGHT"), comment]);
        let refusal = scene.refused(REVIEW, input.clone(), "invalid_input").await;
        assert!(refusal.contains(fault), "{refusal}");
    }
    assert!(scene.world.admin.get("/v1/approvals").await.items().is_empty());
    input["comments"] = json!([on("a.txt", 1, "RIGHT")]);
    scene.asked(REVIEW, input).await;
}

#[tokio::test]
async fn a_method_that_the_repository_forbids_is_refused_before_anyone_is_asked() {
    let (mut scene, _, mut input) = proposed().await;
    scene.repo.forbid_merge_method("merge");
    assert!(scene.call(MERGE, input.clone()).await.text.contains("Merge commits are not allowed"));
    scene.configure(json!({"approval": "always"})).await;
    let refusal = scene.refused(MERGE, input.clone(), "github_rejected").await;
    assert!(refusal.contains("squash,rebase"), "{refusal}");
    input["method"] = json!("squash");
    assert_eq!(scene.asked(MERGE, input).await["preview"]["commits"][0]["subject"], "Add");
}

#[tokio::test]
async fn a_merge_past_a_merge_queue_is_refused_before_anyone_is_asked() {
    let (mut scene, pull, input) = proposed().await;
    scene.repo.require_merge_queue("main");
    assert!(scene.call(MERGE, input.clone()).await.text.contains("through the merge queue"));
    scene.configure(json!({"approval": "always"})).await;
    assert!(scene.refused(MERGE, input, "github_rejected").await.contains("add it to the queue"));
    assert_eq!(pull.merge_commit(), None);
}

#[tokio::test]
async fn a_merge_with_a_long_diff_keeps_all_of_it_and_its_approval() {
    let mut scene = Scene::start().await;
    scene.repo.commit("topic", "Add", [("long.txt", &*"a line\n".repeat(10_000))]);
    let pull = scene.repo.open_pull_request("writer", "topic", "Long", "");
    let git = json!({"merge": {"requiredChecks": [], "allowUnowned": true}});
    scene.configure(json!({"approval": "always", "git": git})).await;
    let approval = scene.asked(MERGE, json!({"number": 1, "headSha": pull.head_sha()})).await;
    let id = text(&approval["id"]);
    let whole = scene.world.admin.get(&format!("/v1/approvals/{id}/diff")).await.ok();
    assert_eq!(text(&whole["text"]).matches("+a line").count(), 10_000);
    scene.world.approve(id).await;
    scene.done("wait_for_approval", json!({})).await;
    assert!(pull.merge_commit().is_some());
}
