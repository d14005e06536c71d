use std::time::Duration;

use github_sim::{Credential, Host};
use serde_json::json;

use crate::support::{Acme, Answer, WIDGETS};

#[tokio::test]
async fn no_statuses_combine_to_pending() {
    let acme = Acme::start().await;
    let sha = acme.widgets.write("file", "");
    acme.widgets.set_check_run(&sha, "build", "failure");
    let token = acme.token("checks:read statuses:read");
    assert_eq!(
        acme.read(&token, "/commits/main/check-runs").await["check_runs"][0]["conclusion"],
        "failure"
    );
    assert_eq!(acme.read(&token, "/commits/main/status").await["state"], "pending");
    acme.widgets.set_status(&sha, "lint", "success");
    assert_eq!(acme.read(&token, "/commits/main/status").await["state"], "success");
}

#[tokio::test]
async fn a_run_shows_among_check_runs_only_by_its_jobs_and_no_run_hides_another() {
    let acme = Acme::start().await;
    let sha = acme.widgets.write("file", "");
    let workflow = acme.widgets.add_workflow("CI", "ci.yml");
    for state in ["failure", "success"] {
        workflow.add_run("owner", "main", state).add_job("test", state, "");
    }
    workflow.add_run("owner", "main", "queued");
    let token = acme.token("actions:read checks:read");
    let checks = acme.read(&token, "/commits/main/check-runs?filter=latest").await;
    let runs = acme.read(&token, &format!("/actions/runs?head_sha={sha}")).await;
    assert_eq!((&checks["total_count"], &runs["total_count"]), (&json!(2), &json!(3)));
    let (failure, its_run) = (&checks["check_runs"][1], &runs["workflow_runs"][2]);
    assert_eq!(failure["conclusion"], "failure");
    assert_eq!(failure["check_suite"]["id"], its_run["check_suite_id"]);
}

#[tokio::test]
async fn a_run_is_dispatched_cancelled_and_rerun() {
    let acme = Acme::start().await;
    acme.widgets.write("file", "");
    let workflow = acme.widgets.add_workflow("CI", "ci.yml");
    let (token, dispatch) =
        (acme.token("actions:write"), "POST /actions/workflows/ci.yml/dispatches");
    acme.expect(422, &token, dispatch, json!({"ref": "absent"})).await;
    acme.expect(204, &token, dispatch, json!({"ref": "main"})).await;
    let run = acme
        .expect(200, &token, dispatch, json!({"ref": "main", "return_run_details": true}))
        .await["workflow_run_id"]
        .take();
    for (action, status) in [("rerun", 403), ("cancel", 202), ("cancel", 409), ("rerun", 201)] {
        acme.expect(status, &token, &format!("POST /actions/runs/{run}/{action}"), json!({})).await;
    }
    assert_eq!(acme.read(&token, &format!("/actions/runs/{run}")).await["run_attempt"], 2);
    assert_eq!(acme.read(&token, "/actions/workflows").await["workflows"][0]["id"], workflow.id());
    assert_eq!(
        acme.read(&token, "/actions/runs?status=queued&created=>=2020-01-01").await["total_count"],
        2
    );
    assert_eq!(
        acme.read(&token, "/actions/workflows/ci.yml/runs?event=push").await["total_count"],
        0
    );
}

#[tokio::test]
async fn a_log_is_on_another_port_for_a_minute() {
    let acme = Acme::start().await;
    acme.widgets.write("file", "");
    let run = acme.widgets.add_workflow("CI", "ci.yml").add_run("owner", "main", "failure");
    let job = run.add_job("test", "failure", "error: no");
    let token = acme.token("actions:read");
    assert_eq!(
        acme.read(&token, &format!("/actions/runs/{}/jobs", run.id())).await["jobs"][0]["id"],
        job
    );
    assert_eq!(acme.read(&token, &format!("/actions/jobs/{job}")).await["conclusion"], "failure");
    assert_eq!(acme.read(&token, "/actions/workflows/ci.yml").await["name"], "CI");
    let redirect = acme.get(&token, &format!("{WIDGETS}/actions/jobs/{job}/logs")).await;
    let download = || Answer::to(acme.client.get(redirect.header("location")));
    assert_eq!(download().await.body, "error: no");
    let logged = acme.github.requests().pop().unwrap();
    assert_eq!((logged.host, logged.credential), (Host::Downloads, Credential::None));
    acme.github.advance_clock(Duration::from_secs(61));
    assert_eq!(download().await.status, 403);
}
