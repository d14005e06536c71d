//! What a workflow run leaves behind: logs and artifacts.

use serde_json::json;

use super::{
    actions::{find_job, find_run},
    zip,
};
use crate::{
    http::{Call, Outcome, Page, Reply},
    shapes::{node_id, time, with_all},
    world::World,
};

pub(super) fn job_log(world: &mut World, call: &Call) -> Outcome {
    let (_, job) = find_job(world, call)?;
    job.progress.conclusion().ok_or_else(Reply::not_found)?;
    Ok(world.redirect_to("logs", "text/plain", job.log.clone()))
}

/// The archive has each job's log whole, and again in a folder with a file for each step.
pub(super) fn run_logs(world: &mut World, call: &Call) -> Outcome {
    let run = find_run(world, call)?;
    run.progress.conclusion().ok_or_else(Reply::not_found)?;
    let files = run.jobs.iter().enumerate().flat_map(|(index, job)| {
        let name = job.name.replace(['/', ':'], "");
        [format!("{index}_{name}.txt"), format!("{name}/1_Run {name}.txt")]
            .map(|path| (path, job.log.clone()))
    });
    let archive = zip::archive(&files.collect::<Vec<_>>());
    Ok(world.redirect_to("logs", "application/zip", archive))
}

pub(super) fn list_artifacts(world: &mut World, call: &Call) -> Outcome {
    let run = find_run(world, call)?;
    let page = Page::of(world, call, &run.artifacts, |artifact| {
        let url = format!("{}/actions/artifacts/{}", world.api_url(call.repo), artifact.id);
        let json = json!({
            "id": artifact.id,
            "node_id": node_id("AR", artifact.id),
            "name": artifact.name,
            "size_in_bytes": artifact.content.len(),
            "url": url,
            "archive_download_url": format!("{url}/zip"),
            "expired": false,
            "expires_at": null,
        });
        with_all(json, "created_at updated_at", time(run.created_at))
    });
    Ok(page.counted("artifacts", json!({})))
}

pub(super) fn download_artifact(world: &mut World, call: &Call) -> Outcome {
    let id = call.id(0)?;
    let mut artifacts = world.repo(call.repo).ci.runs.values().flat_map(|run| &run.artifacts);
    let artifact = artifacts.find(|artifact| artifact.id == id).ok_or_else(Reply::not_found)?;
    let archive = zip::archive(&[(artifact.name.clone(), artifact.content.clone())]);
    Ok(world.redirect_to("artifacts", "application/zip", archive))
}
