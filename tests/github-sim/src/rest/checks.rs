//! Check runs and commit statuses.

use serde_json::{Value, json};

use super::commits::resolve;
use crate::{
    http::{Call, Outcome, Page},
    shapes::{merge, node_id, time, with_all},
    world::{Progress, Run, World},
};

/// The App that GitHub Actions reports its jobs as.
const ACTIONS_APP_ID: u64 = 15368;

/// A check run, and the workflow run whose job it is.
struct Listed<'a> {
    id: u64,
    name: &'a str,
    progress: Progress,
    started_at: i64,
    run: Option<&'a Run>,
}

/// Each workflow run has a check suite of its own, and `filter=latest` compares only within one.
/// So the jobs of every run are listed, and a run that has no job yet does not show.
pub(super) fn list_runs(world: &mut World, call: &Call) -> Outcome {
    let sha = resolve(world, call.repo, &call.params[0])?;
    let (ci, wanted) = (&world.repo(call.repo).ci, call.query("check_name"));
    let of_apps = ci.check_runs.get(&sha).into_iter().flatten().map(|(name, check)| Listed {
        id: check.id,
        name,
        progress: check.state,
        started_at: check.at,
        run: None,
    });
    let jobs = ci.runs.values().rev().filter(|run| run.sha == sha).flat_map(|run| {
        run.jobs.iter().map(move |job| Listed {
            id: job.id,
            name: &job.name,
            progress: job.progress,
            started_at: run.started_at,
            run: Some(run),
        })
    });
    let is_wanted = |check: &Listed<'_>| wanted.as_ref().is_none_or(|name| name == check.name);
    let checks = of_apps.chain(jobs).filter(is_wanted);
    let page = Page::of(world, call, checks, |check| check_json(world, call.repo, &sha, &check));
    Ok(page.counted("check_runs", json!({})))
}

fn check_json(world: &World, repo: u64, sha: &str, check: &Listed<'_>) -> Value {
    let (id, web) = (check.id, world.html_url(repo));
    let url = format!("{}/check-runs/{id}", world.api_url(repo));
    let output = json!({"annotations_count": 0, "annotations_url": format!("{url}/annotations")});
    let actions = json!({"id": ACTIONS_APP_ID, "slug": "github-actions", "name": "GitHub Actions"});
    let json = json!({
        "id": id,
        "node_id": node_id("CR", id),
        "name": check.name,
        "head_sha": sha,
        "url": url,
        "external_id": "",
        "check_suite": {"id": check.run.map_or(id, |run| run.check_suite)},
        "output": with_all(output, "title summary text", Value::Null),
        "app": check.run.map(|_| merge(world.app_json(), actions)),
        "pull_requests": [],
    });
    let html_url = match check.run {
        Some(run) => format!("{web}/actions/runs/{}/job/{id}", run.id),
        None => format!("{web}/runs/{id}"),
    };
    with_all(
        merge(json, check.progress.to_json(check.started_at)),
        "html_url details_url",
        html_url,
    )
}

pub(super) fn combined_status(world: &mut World, call: &Call) -> Outcome {
    let sha = resolve(world, call.repo, &call.params[0])?;
    let statuses: Vec<_> =
        world.repo(call.repo).ci.statuses.get(&sha).into_iter().flatten().collect();
    let any = |state: &str| statuses.iter().any(|(_, status)| status.state == state);
    let state = if any("failure") || any("error") {
        "failure"
    } else if any("pending") || statuses.is_empty() {
        "pending"
    } else {
        "success"
    };
    let commit_url = format!("{}/commits/{sha}", world.api_url(call.repo));
    let page = Page::of(world, call, statuses, |(context, status)| {
        let json = json!({
            "id": status.id,
            "node_id": node_id("SC", status.id),
            "context": context,
            "state": status.state,
            "url": format!("{}/statuses/{sha}", world.api_url(call.repo)),
        });
        with_all(
            with_all(json, "description target_url avatar_url", Value::Null),
            "created_at updated_at",
            time(status.at),
        )
    });
    let combined = json!({
        "state": state,
        "sha": sha,
        "repository": world.repository_json(call.repo),
        "url": format!("{commit_url}/status"),
        "commit_url": commit_url,
    });
    Ok(page.counted("statuses", combined))
}
