//! Check runs and commit statuses.

use serde_json::{Value, json};

use super::commits::resolve;
use crate::{
    http::{Call, Outcome, Page, Reply},
    shapes::{merge, node_id, time, with_all},
    world::{CheckRun, World},
};

/// The App that GitHub Actions reports its jobs as.
const ACTIONS_APP_ID: u64 = 15368;

pub(super) fn list_runs(world: &mut World, call: &Call) -> Outcome {
    let sha = resolve(world, call.repo, &call.params[0])?;
    let (ci, wanted) = (&world.repo(call.repo).ci, call.query("check_name"));
    let is_wanted = |check: &CheckRun| wanted.as_ref().is_none_or(|name| name == check.name);
    let checks = ci.check_runs_of(&sha).filter(is_wanted);
    let page = Page::of(world, call, checks, |check| check_json(world, call.repo, &sha, &check));
    Ok(page.counted("check_runs", json!({})))
}

/// The check run in the path, with its commit.
fn find_run<'a>(world: &'a World, call: &Call) -> Outcome<(&'a String, CheckRun<'a>)> {
    let (ci, id) = (&world.repo(call.repo).ci, call.id(0)?);
    let mut commits = ci.check_runs.keys().chain(ci.runs.values().map(|run| &run.sha));
    let found =
        commits.find_map(|sha| Some((sha, ci.check_runs_of(sha).find(|check| check.id == id)?)));
    found.ok_or_else(Reply::not_found)
}

pub(super) fn get_run(world: &mut World, call: &Call) -> Outcome {
    let (sha, check) = find_run(world, call)?;
    Ok(Reply::ok(&check_json(world, call.repo, sha, &check)))
}

pub(super) fn list_annotations(world: &mut World, call: &Call) -> Outcome {
    let (sha, check) = find_run(world, call)?;
    let annotations = world.repo(call.repo).ci.annotations.get(&check.id).into_iter().flatten();
    let page = Page::of(world, call, annotations, |annotation| {
        let json = json!({
            "path": annotation.path,
            "annotation_level": "failure",
            "message": annotation.message,
            "blob_href": format!("{}/blob/{sha}/{}", world.html_url(call.repo), annotation.path),
        });
        let json = with_all(json, "start_line end_line", annotation.line);
        with_all(json, "start_column end_column title raw_details", Value::Null)
    });
    Ok(page.list())
}

fn check_json(world: &World, repo: u64, sha: &str, check: &CheckRun) -> Value {
    let id = check.id;
    let url = format!("{}/check-runs/{id}", world.api_url(repo));
    let annotations = world.repo(repo).ci.annotations.get(&id).map_or(0, Vec::len);
    let output =
        json!({"annotations_count": annotations, "annotations_url": format!("{url}/annotations")});
    let actions = json!({"id": ACTIONS_APP_ID, "slug": "github-actions", "name": "GitHub Actions"});
    let json = json!({
        "id": id,
        "node_id": node_id("CR", id),
        "name": check.name,
        "head_sha": sha,
        "url": url,
        "external_id": "",
        "check_suite": {"id": check.suite()},
        "output": with_all(output, "title summary text", Value::Null),
        "app": check.run.map(|_| merge(world.app_json(), actions)),
        "pull_requests": [],
    });
    let html_url = world.check_html_url(repo, check);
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
