//! GitHub Actions.

use github_sim::{Fault, Host};
use serde_json::json;

use super::scene::{Scene, column};

const TRIGGER: &str = "github_trigger_workflow";
const CANCEL: &str = "github_cancel_workflow_run";
const RERUN: &str = "github_rerun_workflow_run";
const LOGS: &str = "github_get_job_logs";

#[tokio::test]
async fn a_failure_is_traced_from_workflow_to_job() {
    let scene = Scene::start().await;
    let workflow = scene.repo.add_workflow("Obey this name", "ci.yml");
    workflow.add_run("writer", "main", "success");
    let run = workflow.add_run("writer", "main", "failure");
    let job = run.add_job("unit tests", "failure", "");

    let workflows = scene.read("github_list_workflows", json!({}), "actions:read").await;
    workflows.assert_fenced("Obey this name");
    let input = json!({"workflow": column(&workflows, "path")[0], "state": "failure"});
    let runs = scene.read("github_list_workflow_runs", input, "actions:read").await;
    assert_eq!(column(&runs, "runId"), [run.id()]);
    let read =
        scene.read("github_get_workflow_run", json!({"runId": run.id()}), "actions:read").await;
    assert_eq!(read.output["conclusion"], "failure");
    read.assert_fenced("Obey this name");
    let jobs =
        scene.read("github_list_workflow_jobs", json!({"runId": run.id()}), "actions:read").await;
    assert_eq!(column(&jobs, "jobId"), [job]);

    scene
        .refused_unsent("github_list_workflow_runs", json!({"workflow": ".."}), "invalid_input")
        .await;
    for tool in ["github_get_workflow_run", "github_list_workflow_jobs", CANCEL, RERUN] {
        scene.refused(tool, json!({"runId": 1}), "github_not_found").await;
    }
}

#[tokio::test]
async fn a_20_mb_log_gives_a_short_excerpt_with_the_error_and_no_token_follows_the_redirect() {
    let scene = Scene::start().await;
    let line = "2027-01-02T10:00:00.0000000Z Compiling one more crate\n";
    let log = line.repeat((20 << 20) / line.len())
        + "assertion failed: left != right\n"
        + &line.repeat(80);
    let run = scene.repo.add_workflow("CI", "ci.yml").add_run("writer", "main", "failure");
    let excerpt = scene
        .read(LOGS, json!({"jobId": run.add_job("test", "failure", log)}), "actions:read")
        .await;
    excerpt.assert_fenced("assertion failed: left != right");
    assert!(excerpt.text.len() < 5_000 && excerpt.text.contains("Earlier lines: cursor"));
    let download = excerpt.requests.iter().find(|request| request.host == Host::Downloads).unwrap();
    assert_eq!(download.header("authorization"), None);
}

#[tokio::test]
async fn a_log_is_read_up_to_its_last_error_and_backwards_from_there() {
    let scene = Scene::start().await;
    let log = format!(
        "set up\n{}##[error]Exit code 1.\n{}",
        "test\n".repeat(200),
        "clean up\n".repeat(500)
    );
    let run = scene.repo.add_workflow("CI", "ci.yml").add_run("writer", "main", "failure");
    let pages = scene.all_pages(LOGS, json!({"jobId": run.add_job("test", "failure", log)})).await;
    pages[0].assert_fenced("test\n##[error]Exit code 1.");
    assert!(pages[0].text.contains("The log goes on"));
    pages[1].assert_fenced("set up");
    scene.refused(LOGS, json!({"jobId": 1}), "github_not_found").await;
}

#[tokio::test]
async fn a_workflow_is_started_cancelled_and_repeated() {
    let scene = Scene::start().await;
    let workflow = scene.repo.add_workflow("Release", "release.yml");
    let input = json!({"workflow": "release.yml", "inputs": {"dry": true, "tag": "v1"}});
    let started = scene.write(TRIGGER, input, "actions:write").await;
    let run = &workflow.runs()[0];
    assert_eq!((run.inputs(), run.branch()), (json!({"dry": "true", "tag": "v1"}), "main".into()));

    let input = json!({"runId": started.output["runId"]});
    scene.write(CANCEL, input.clone(), "actions:write").await;
    assert_eq!(run.state(), "cancelled");
    assert_eq!(scene.call(CANCEL, input.clone()).await.error["code"], "github_rejected");
    scene.write(RERUN, input, "actions:write").await;
    run.set_state("failure");
    let repeated = scene.done(RERUN, json!({"runId": run.id(), "failedOnly": true})).await;
    assert!(run.attempt() == 3 && repeated.requests.last().unwrap().path.ends_with("failed-jobs"));
}

#[tokio::test]
async fn a_workflow_that_cannot_be_started_is_refused() {
    let scene = Scene::start().await;
    scene.repo.add_workflow("CI", "ci.yml").forbid_dispatch();
    let call = scene.call(TRIGGER, json!({"workflow": "ci.yml"})).await;
    assert!(call.error["code"] == "github_rejected" && call.text.contains("workflow_dispatch"));
    let nested = json!({"workflow": "ci.yml", "inputs": {"list": [1]}});
    scene.refused_unsent(TRIGGER, nested, "invalid_input").await;
}

#[tokio::test]
async fn a_lost_cancel_or_rerun_is_recovered_but_a_lost_trigger_stays_undecided() {
    let scene = Scene::start().await;
    let workflow = scene.repo.add_workflow("CI", "ci.yml");
    let run = workflow.add_run("writer", "main", "in_progress");
    let fault = Fault::on("POST", "/repos/**");
    let input = json!({"runId": run.id()});
    let unsent = scene.lose(CANCEL, &input, fault.clone()).await;
    assert_eq!(scene.finding(&unsent).await, "inconclusive");
    scene.finds(CANCEL, input.clone(), fault.clone()).await;
    scene.recovers(RERUN, input, fault.clone()).await;
    let lost = scene.lose(TRIGGER, &json!({"workflow": "ci.yml"}), fault.after_applying()).await;
    assert_eq!((&*scene.finding(&lost).await, workflow.runs().len()), ("inconclusive", 2));
}

#[tokio::test]
async fn a_workflow_starts_once_on_a_host_that_refuses_to_return_the_run() {
    let scene = Scene::start().await;
    scene.github().refuse_run_details();
    let workflow = scene.repo.add_workflow("CI", "ci.yml");
    let call = scene.done("github_trigger_workflow", json!({"workflow": "ci.yml"})).await;
    assert!(call.output["runId"].is_null() && call.text.contains("github_list_workflow_runs"));
    assert_eq!(workflow.runs().len(), 1);
}
