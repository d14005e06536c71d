use serde_json::{Value, json};

use super::*;

/// Higher ids start later.
fn progress(id: u64, state: &str) -> Value {
    let is_finished = !matches!(state, "queued" | "in_progress");
    let started = format!("2026-01-01T00:00:{id:02}Z");
    json!({
        "id": id,
        "status": if is_finished { "completed" } else { state },
        "conclusion": is_finished.then_some(state),
        "started_at": started,
        "run_started_at": started,
    })
}

fn with(mut value: Value, more: &Value) -> Value {
    value.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    value
}

/// A run of the workflow `CI` for a push.
fn run(id: u64, state: &str) -> Value {
    let about =
        json!({"name": "CI", "workflow_id": 1, "event": "push", "check_suite_id": id + 100});
    with(progress(id, state), &about)
}

/// The job `test` of the run `run`.
fn job(id: u64, run: u64, state: &str) -> Value {
    let app = json!({"id": 15368, "slug": "github-actions"});
    with(
        progress(id, state),
        &json!({"name": "test", "app": app, "check_suite": {"id": run + 100}}),
    )
}

fn shown(checks: &[Value], runs: &[Value]) -> String {
    let runs: Vec<_> = runs.iter().map(|run| WorkflowRun::deserialize(run).unwrap()).collect();
    let checks = checks.iter().map(|check| CheckRun::deserialize(check).unwrap()).collect();
    let lines = current(checks, &runs).into_iter();
    lines.map(|check| format!("{} {}", check.name, check.state)).collect::<Vec<_>>().join(", ")
}

#[test]
fn an_unfinished_run_is_pending_once_whatever_its_jobs_have_reported() {
    assert_eq!(shown(&[], &[run(1, "queued")]), "CI pending");
    let running = [run(1, "in_progress")];
    assert_eq!(shown(&[job(2, 1, "success")], &running), "test passing, CI pending");
    assert_eq!(shown(&[job(2, 1, "queued")], &running), "test pending");
}

#[test]
fn a_run_that_failed_without_a_failing_job_fails_until_a_later_one_replaces_it() {
    assert_eq!(shown(&[], &[run(1, "startup_failure")]), "CI failing");
    assert_eq!(shown(&[job(2, 1, "failure")], &[run(1, "failure")]), "test failing");
    assert_eq!(shown(&[], &[run(2, "success"), run(1, "cancelled")]), "");
}

#[test]
fn the_newest_check_of_a_workflow_and_event_counts_in_any_order() {
    for (old, new, expected) in
        [("failure", "success", "test passing"), ("success", "failure", "test failing")]
    {
        let (runs, mut jobs) = ([run(1, old), run(3, new)], [job(2, 1, old), job(4, 3, new)]);
        assert_eq!(shown(&jobs, &runs), expected);
        jobs.reverse();
        assert_eq!(shown(&jobs, &runs), expected);
    }
}

#[test]
fn a_rerun_of_an_older_run_is_the_newest() {
    let rerun = with(run(1, "success"), &json!({"run_started_at": "2026-01-02T00:00:00Z"}));
    let jobs = [job(3, 2, "failure"), job(4, 1, "success")];
    assert_eq!(shown(&jobs, &[rerun, run(2, "failure")]), "test passing");
}

#[test]
fn a_check_that_a_queued_run_will_repeat_is_pending() {
    for state in ["success", "failure"] {
        assert_eq!(shown(&[job(2, 1, state)], &[run(1, state), run(3, "queued")]), "test pending");
    }
}

#[test]
fn another_workflow_event_or_app_hides_no_failure() {
    let (jobs, both) = ([job(2, 1, "failure"), job(4, 3, "success")], "test failing, test passing");
    for difference in [json!({"workflow_id": 2}), json!({"event": "workflow_dispatch"})] {
        assert_eq!(shown(&jobs, &[run(1, "failure"), with(run(3, "success"), &difference)]), both);
    }
    assert_eq!(shown(&jobs, &[]), both, "the jobs' workflows are unknown");
    let of_app = |job: &Value, id: u64| with(job.clone(), &json!({"app": {"id": id}}));
    assert_eq!(shown(&[of_app(&jobs[0], 7), of_app(&jobs[1], 8)], &[]), both);
    assert_eq!(shown(&[of_app(&jobs[0], 7), of_app(&jobs[1], 7)], &[]), "test passing");
}

#[test]
fn a_check_that_has_not_started_is_the_newest() {
    let check = |id, state| with(job(id, id, state), &json!({"app": null}));
    let unstarted = with(check(1, "queued"), &json!({"started_at": null}));
    assert_eq!(shown(&[check(2, "success"), unstarted], &[]), "test pending");
}

#[test]
fn only_a_check_of_github_actions_leads_to_a_run_and_a_job() {
    let ids = |slug: &str| {
        let url = "https://github.com/acme/app/actions/runs/31000000007/job/8";
        let run = json!({
            "id": 8, "name": "test", "status": "queued", "details_url": url, "app": {"slug": slug},
        });
        let check = Reported::from(CheckRun::deserialize(run).unwrap());
        (check.run_id, check.job_id)
    };
    assert_eq!(ids("github-actions"), (Some(31_000_000_007), Some(8)));
    assert_eq!(ids("another-app"), (None, None));
}
