//! Check runs and commit statuses.

use serde_json::{Value, json};

use super::commits::resolve;
use crate::{
    http::{Call, Outcome, Page},
    shapes::{merge, node_id, time, with_all},
    world::World,
};

pub(super) fn list_runs(world: &mut World, call: &Call) -> Outcome {
    let sha = resolve(world, call.repo, &call.params[0])?;
    let wanted = call.query("check_name");
    let runs = world.repo(call.repo).ci.check_runs.get(&sha).into_iter().flatten();
    let runs = runs.filter(|(name, _)| wanted.as_ref().is_none_or(|wanted| wanted == *name));
    let page = Page::of(world, call, runs, |(name, check)| {
        let url = format!("{}/check-runs/{}", world.api_url(call.repo), check.id);
        let output =
            json!({"annotations_count": 0, "annotations_url": format!("{url}/annotations")});
        let json = json!({
            "id": check.id,
            "node_id": node_id("CR", check.id),
            "name": name,
            "head_sha": sha,
            "url": url,
            "external_id": "",
            "check_suite": {"id": check.id},
            "output": with_all(output, "title summary text", Value::Null),
            "app": null,
            "pull_requests": [],
        });
        let html_url = format!("{}/runs/{}", world.html_url(call.repo), check.id);
        with_all(merge(json, check.state.to_json(check.at)), "html_url details_url", html_url)
    });
    Ok(page.counted("check_runs", json!({})))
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
