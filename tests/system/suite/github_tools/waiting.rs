//! Waiting for a commit's checks.

use serde_json::json;
use system_tests::eventually;

use super::scene::Scene;

const WAIT: &str = "github_wait_for_checks";
const CHECK_RUNS: &str = "/repos/acme/app/commits/*/check-runs";

/// With a head of `main` whose check `test` is running.
async fn running() -> (Scene, String) {
    let scene = Scene::start().await;
    let head = scene.repo.branch("main").unwrap();
    scene.repo.set_check_run(&head, "test", "in_progress");
    (scene, head)
}

async fn until_asked(scene: &Scene, times: usize) {
    let answered = || {
        scene
            .github()
            .requests_to("GET", CHECK_RUNS)
            .iter()
            .filter_map(github_sim::LoggedRequest::status)
            .count()
    };
    eventually("the checks are read", async || (answered() >= times).then_some(())).await;
}

#[tokio::test]
async fn a_wait_ends_with_the_checks_and_costs_no_rate_limit_while_nothing_changes() {
    let (scene, head) = running().await;
    let finish = async {
        until_asked(&scene, 2).await;
        scene.repo.set_check_run(&head, "test", "success");
    };
    let (call, ()) = tokio::join!(scene.done(WAIT, json!({"ref": "main"})), finish);
    assert_eq!([&call.output["headSha"], &call.output["state"]], [head.as_str(), "passing"]);
    // The branch, check runs, statuses and workflow runs once, and the check runs that changed.
    assert_eq!(call.requests.iter().filter(|sent| sent.status() == Some(200)).count(), 5);
}

#[tokio::test]
async fn a_wait_ends_at_its_timeout_or_if_asked_at_the_first_failure() {
    let (scene, head) = running().await;
    let call = scene.done(WAIT, json!({"ref": head, "timeoutSeconds": 1})).await;
    assert!(call.output["state"] == "pending" && call.text.contains("call again"), "{}", call.text);
    scene.repo.set_status(&head, "lint", "failure");
    let call = scene.done(WAIT, json!({"ref": head, "failFast": true})).await;
    assert_eq!([&call.output["failing"], &call.output["pending"]], [1, 1]);
}

#[tokio::test]
async fn a_wait_ends_when_its_grant_is_withdrawn() {
    let (scene, head) = running().await;
    let withdraw = async {
        until_asked(&scene, 1).await;
        scene.set_access(json!({"repositories": ["acme/other"]})).await;
    };
    let (call, ()) = tokio::join!(scene.call(WAIT, json!({"ref": head})), withdraw);
    assert_eq!(call.status, "failed", "{}", call.text);
}
