//! Checks and merging.

use github_sim::{Fault, PullRequest, Workflow};
use serde_json::{Value, json};

use super::scene::{BRANCH, Scene, column};

const MERGE: &str = "github_merge_pull_request";

/// The thread's own pull request.
async fn proposed() -> (Scene, PullRequest) {
    let scene = Scene::start().await;
    scene.push_change().await;
    scene.done("github_create_pull_request", json!({"branch": BRANCH, "title": "Fix"})).await;
    let pull = scene.repo.pull_request(1);
    (scene, pull)
}

/// The input that merges `pull`, whose one check now passes.
fn passing(scene: &Scene, pull: &PullRequest) -> Value {
    scene.repo.set_check_run(&pull.head_sha(), "test", "success");
    json!({"number": pull.number(), "headSha": pull.head_sha()})
}

#[tokio::test]
async fn a_merge_is_pinned_to_the_inspected_head() {
    let (scene, pull) = proposed().await;
    let input = passing(&scene, &pull);
    let merged = scene.write(MERGE, input.clone(), "contents:write").await;
    let sent = merged.requests.last().unwrap().json();
    assert_eq!(sent, json!({"sha": input["headSha"], "merge_method": "merge"}));
    assert_eq!(merged.output["sha"], pull.merge_commit().unwrap());
    assert!(scene.refused(MERGE, input, "github_rejected").await.contains("merged"));
}

#[tokio::test]
async fn checks_and_statuses_are_read_together_with_failures_first() {
    let (scene, pull) = proposed().await;
    scene.repo.set_check_run(&pull.head_sha(), "build", "success");
    scene.repo.set_check_run(&pull.head_sha(), "lint", "in_progress");
    scene.repo.set_status(&pull.head_sha(), "coverage", "error");
    let needed = "actions:read checks:read pull_requests:read statuses:read";
    let checks = scene.read("github_get_pull_request_checks", json!({"number": 1}), needed).await;
    assert_eq!(column(&checks, "name"), ["coverage", "lint", "build"]);
    assert!(checks.text.contains("1 failing, 1 pending, 1 passing"));
    checks.assert_fenced("coverage");
}

#[tokio::test]
async fn a_merge_waits_until_every_check_has_passed() {
    let (scene, pull) = proposed().await;
    let sha = pull.head_sha();
    let input = json!({"number": 1, "headSha": sha});
    assert!(scene.refused(MERGE, input.clone(), "checks_not_passing").await.contains("no check"));
    for number in 0..100 {
        scene.repo.set_check_run(&sha, &format!("a{number}"), "success");
    }
    scene.repo.set_check_run(&sha, "second page", "failure");
    scene.repo.set_status(&sha, "deploy", "pending");
    let refusal = scene.refused(MERGE, input, "checks_not_passing").await;
    assert!(refusal.contains("`second page`") && refusal.contains("`deploy`"), "{refusal}");
}

#[tokio::test]
async fn unreadable_checks_stop_a_merge_unless_none_are_required() {
    let (mut scene, pull) = proposed().await;
    let input = passing(&scene, &pull);
    scene.github().inject(Fault::on("GET", "/repos/**/status").status(404).always());
    scene.refused(MERGE, input.clone(), "github_not_found").await;
    scene.configure(json!({"git": {"merge": {"requiredChecks": []}}})).await;
    scene.done(MERGE, input).await;
}

#[tokio::test]
async fn a_queued_workflow_run_holds_a_merge_although_every_check_run_is_green() {
    let (scene, pull) = proposed().await;
    let input = passing(&scene, &pull);
    let workflow = scene.repo.add_workflow("Build", "build.yml");
    workflow.add_run("owner", "main", "queued");
    let run = workflow.add_run("owner", BRANCH, "queued");
    let refusal = scene.refused(MERGE, input.clone(), "checks_not_passing").await;
    assert!(refusal.contains("Not finished: `Build`"), "{refusal}");
    let checks = scene.done("github_get_pull_request_checks", json!({"number": 1})).await;
    assert_eq!(checks.output["state"], "pending");
    assert_eq!(column(&checks, "runId"), [json!(run.id()), Value::Null]);

    run.add_job("compile", "success", "");
    run.set_state("success");
    scene.done(MERGE, input).await;
}

#[tokio::test]
async fn a_failure_stops_a_merge_until_the_same_workflow_passes_for_the_same_event() {
    let (scene, pull) = proposed().await;
    let input = json!({"number": 1, "headSha": pull.head_sha()});
    let [ci, docs] =
        ["ci", "docs"].map(|name| scene.repo.add_workflow(name, &format!("{name}.yml")));
    let finish = |workflow: &Workflow, event, state| {
        let run = workflow.add_run("owner", BRANCH, state);
        run.set_event(event);
        run.add_job("test", state, "");
    };
    finish(&ci, "pull_request", "failure");
    finish(&ci, "workflow_dispatch", "success");
    finish(&docs, "pull_request", "success");
    let refusal = scene.refused(MERGE, input.clone(), "checks_not_passing").await;
    assert!(refusal.contains("Failing: `test`."), "{refusal}");
    finish(&ci, "pull_request", "success");
    scene.done(MERGE, input).await;
}

#[tokio::test]
async fn unreadable_workflow_runs_stop_a_merge_unless_no_check_is_required() {
    let (mut scene, pull) = proposed().await;
    let input = passing(&scene, &pull);
    scene.github().inject(Fault::on("GET", "/repos/**/actions/runs").status(404));
    scene.refused(MERGE, input.clone(), "github_not_found").await;

    let without_actions = "checks:read contents:write pull_requests:write statuses:read";
    scene.github().installation("acme").unwrap().accept_permissions(without_actions);
    scene.world.admin.post(&scene.connection_path("/sync").await, json!({})).await.ok();
    let refusal = scene.refused(MERGE, input.clone(), "tool_not_available").await;
    assert!(refusal.contains("actions:read"), "{refusal}");
    let checks = scene.done("github_get_pull_request_checks", json!({"number": 1})).await;
    assert!(checks.text.contains("1 passing") && checks.text.contains("actions:read"));
    scene.configure(json!({"git": {"merge": {"requiredChecks": []}}})).await;
    scene.done(MERGE, input).await;
}

#[tokio::test]
async fn the_37th_review_is_listed_and_its_request_for_changes_stops_a_merge() {
    let (scene, pull) = proposed().await;
    for number in 0..36 {
        pull.review(&format!("reviewer-{number}"), "APPROVED", "");
    }
    pull.review("reviewer-0", "CHANGES_REQUESTED", "Not yet");
    let pages = scene.all_pages("github_list_pull_request_reviews", json!({"number": 1})).await;
    assert_eq!(column(&pages[1], "state")[6], "CHANGES_REQUESTED");

    let input = passing(&scene, &pull);
    pull.review("reviewer-0", "COMMENTED", "Still waiting");
    assert!(scene.refused(MERGE, input.clone(), "checks_not_passing").await.contains("reviewer-0"));
    pull.review("reviewer-0", "APPROVED", "");
    scene.done(MERGE, input).await;
}

#[tokio::test]
async fn a_commit_that_the_thread_did_not_push_is_not_merged() {
    let (scene, pull) = proposed().await;
    let inspected = passing(&scene, &pull);
    scene.repo.commit_as("writer", BRANCH, "Slip in", [("b.txt", "b")]);
    scene.refused(MERGE, inspected, "head_moved").await;
    scene.refused(MERGE, passing(&scene, &pull), "head_moved").await;
}

#[tokio::test]
async fn a_head_that_moves_at_the_last_moment_is_not_merged() {
    let (scene, pull) = proposed().await;
    let held = scene.github().inject(Fault::on("PUT", "/repos/**").hold());
    let (call, ()) = tokio::join!(scene.call(MERGE, passing(&scene, &pull)), async {
        held.reached().await;
        scene.repo.commit_as("writer", BRANCH, "Slip in", [("b.txt", "b")]);
        held.release();
    });
    assert_eq!((&call.error["code"], pull.merge_commit()), (&json!("head_moved"), None));
}

#[tokio::test]
async fn an_unowned_branch_is_merged_only_by_setting_and_a_fork_is_never_owned() {
    let (mut scene, _) = proposed().await;
    let theirs = scene.repo.open_pull_request("writer", "topic", "Theirs", "");
    let fork = scene.repo.fork("outsider");
    let same_name = scene.repo.open_pull_request_from(&fork, "outsider", BRANCH, "Copy", "");
    for pull in [&theirs, &same_name] {
        scene.refused(MERGE, passing(&scene, pull), "branch_not_owned").await;
    }
    scene.configure(json!({"git": {"merge": {"allowUnowned": true}}})).await;
    scene.done(MERGE, passing(&scene, &theirs)).await;

    scene.repo.commit("ci", "Edit CI", [(".github/workflows/ci.yml", "on: push")]);
    let risky = scene.repo.open_pull_request("writer", "ci", "Edit CI", "");
    scene.refused(MERGE, passing(&scene, &risky), "path_protected").await;
}

#[tokio::test]
async fn a_merge_keeps_to_the_allowed_bases_and_methods() {
    let (mut scene, pull) = proposed().await;
    scene.repo.set_branch("release", "main");
    pull.set_base("release");
    let mut input = json!({"number": 1, "headSha": pull.head_sha()});
    scene.refused(MERGE, input.clone(), "base_not_allowed").await;
    let merge = json!({"methods": ["squash"], "requiredChecks": []});
    scene.configure(json!({"git": {"baseBranches": ["release"], "merge": merge}})).await;
    input["method"] = "rebase".into();
    scene.refused_unsent(MERGE, input.clone(), "invalid_input").await;
    input["method"] = Value::Null;
    let merged = scene.done(MERGE, input).await;
    assert_eq!(merged.requests.last().unwrap().json()["merge_method"], "squash");
}

#[tokio::test]
async fn an_approver_sees_the_title_head_checks_and_diff_of_a_merge() {
    let (mut scene, pull) = proposed().await;
    scene.configure(json!({"approval": "once"})).await;
    pull.review("stranger", "APPROVED", "");
    let preview = &scene.asked(MERGE, passing(&scene, &pull)).await["preview"];
    assert_eq!((&preview["title"], &preview["headSha"]), (&json!("Fix"), &json!(pull.head_sha())));
    assert_eq!(preview["checks"], json!([{"name": "test", "state": "passing"}]));
    assert_eq!(preview["approvedBy"], json!(["stranger (NONE)"]));
    let path = preview["files"][0]["path"].as_str().unwrap();
    let diff = preview["diff"].as_str().unwrap();
    assert!(diff.starts_with(&format!("diff --git a/{path} b/{path}\n@@ ")), "{diff}");
    assert_eq!((&preview["fileCount"], &preview["notShown"]), (&json!(1), &json!([])));
}

#[tokio::test]
async fn a_lost_merge_is_recovered() {
    let (scene, pull) = proposed().await;
    let merged = scene.recovers(MERGE, passing(&scene, &pull), Fault::on("PUT", "/repos/**")).await;
    assert_eq!(merged.output["sha"], pull.merge_commit().unwrap());
}
