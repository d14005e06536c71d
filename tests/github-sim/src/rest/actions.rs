//! GitHub Actions.

use serde_json::{Value, json};

use crate::{
    http::{Call, Fields, Outcome, Page, Reply},
    world::{Job, Progress, Run, Workflow, World},
};

const MAX_INPUTS: usize = 25;
const RERUN_WINDOW_SECONDS: i64 = 30 * 24 * 3600;

fn find_workflow<'a>(world: &'a World, call: &Call) -> Outcome<&'a Workflow> {
    let name = &call.params[0];
    let mut workflows = world.repo(call.repo).ci.workflows.values();
    workflows
        .find(|workflow| workflow.file == *name || name.parse() == Ok(workflow.id))
        .ok_or_else(Reply::not_found)
}

/// Of a run's attempts, only the latest is kept.
pub(super) fn find_run<'a>(world: &'a World, call: &Call) -> Outcome<&'a Run> {
    let run = world.repo(call.repo).ci.runs.get(&call.id(0)?);
    run.filter(|run| call.params.get(1).is_none_or(|attempt| attempt.parse() == Ok(run.attempt)))
        .ok_or_else(Reply::not_found)
}

pub(super) fn find_job<'a>(world: &'a World, call: &Call) -> Outcome<(&'a Run, &'a Job)> {
    let id = call.id(0)?;
    let mut runs = world.repo(call.repo).ci.runs.values();
    runs.find_map(|run| Some((run, run.jobs.iter().find(|job| job.id == id)?)))
        .ok_or_else(Reply::not_found)
}

pub(super) fn list_workflows(world: &mut World, call: &Call) -> Outcome {
    let workflows = world.repo(call.repo).ci.workflows.values();
    Ok(Page::of(world, call, workflows, |found| world.workflow_json(call.repo, found))
        .counted("workflows", json!({})))
}

pub(super) fn get_workflow(world: &mut World, call: &Call) -> Outcome {
    Ok(Reply::ok(&world.workflow_json(call.repo, find_workflow(world, call)?)))
}

pub(super) fn list_runs(world: &mut World, call: &Call) -> Outcome {
    let workflow = call.params.first().map(|_| find_workflow(world, call)).transpose()?;
    let matches = |name, values: &[&str]| {
        call.query(name).is_none_or(|wanted| values.contains(&wanted.as_str()))
    };
    let created = call.query("created");
    let runs = world.repo(call.repo).ci.runs.values().rev().filter(|run| {
        workflow.is_none_or(|workflow| workflow.id == run.workflow)
            && matches("branch", &[&run.branch])
            && matches("head_sha", &[&run.sha])
            && matches("event", &[run.event])
            && matches("actor", &[world.login(run.actor)])
            && matches("status", &[run.progress.0, run.progress.status()])
            && created.as_ref().is_none_or(|range| super::search::is_within(run.created_at, range))
    });
    Ok(Page::of(world, call, runs, |run| world.run_json(call.repo, run))
        .counted("workflow_runs", json!({})))
}

pub(super) fn get_run(world: &mut World, call: &Call) -> Outcome {
    Ok(Reply::ok(&world.run_json(call.repo, find_run(world, call)?)))
}

pub(super) fn list_jobs(world: &mut World, call: &Call) -> Outcome {
    let run = find_run(world, call)?;
    Ok(Page::of(world, call, &run.jobs, |job| world.job_json(call.repo, run, job))
        .counted("jobs", json!({})))
}

pub(super) fn get_job(world: &mut World, call: &Call) -> Outcome {
    let (run, job) = find_job(world, call)?;
    Ok(Reply::ok(&world.job_json(call.repo, run, job)))
}

pub(super) fn dispatch(world: &mut World, call: &Call) -> Outcome {
    let (workflow, fields) = (find_workflow(world, call)?, call.json()?);
    if !workflow.dispatchable {
        return Err(Reply::error(422, "Workflow does not have 'workflow_dispatch' trigger"));
    }
    if world.quirks.lacks_run_details && fields.get("return_run_details").is_some() {
        return Err(Reply::error(
            422,
            "Invalid request.\n\n\"return_run_details\" is not a permitted key.",
        ));
    }
    let name = fields.required("ref")?;
    fields
        .field("inputs", |inputs| inputs.as_object().filter(|inputs| inputs.len() <= MAX_INPUTS))?;
    let wants_details = fields.field("return_run_details", Value::as_bool)? == Some(true);
    let run = world.start_run(call.repo, workflow.id, name, world.actor(&call.caller));
    let run = run.ok_or_else(|| Reply::error(422, &format!("No ref found for: {name}")))?;
    (run.event, run.inputs) = ("workflow_dispatch", fields["inputs"].clone());
    let id = run.id;
    let [url, html_url] = world.run_urls(call.repo, id);
    let details = json!({"workflow_run_id": id, "run_url": url, "html_url": html_url});
    Ok(if wants_details { Reply::ok(&details) } else { Reply::empty(204) })
}

pub(super) fn cancel(world: &mut World, call: &Call) -> Outcome {
    let run = world.run_mut(call.repo, find_run(world, call)?.id);
    if run.progress.conclusion().is_some() {
        return Err(Reply::error(409, "Cannot cancel a workflow run that is completed."));
    }
    run.progress = Progress("cancelled");
    Ok(Reply::json(202, &json!({})))
}

pub(super) fn rerun(world: &mut World, call: &Call) -> Outcome {
    let id = find_run(world, call)?.id;
    restart(world, call, id, |_| true)
}

pub(super) fn rerun_failed_jobs(world: &mut World, call: &Call) -> Outcome {
    let run = find_run(world, call)?;
    if run.progress.has_passed() {
        return Err(cannot_be_retried());
    }
    restart(world, call, run.id, |job| !job.progress.has_passed())
}

pub(super) fn rerun_job(world: &mut World, call: &Call) -> Outcome {
    let (run, &Job { id, .. }) = find_job(world, call)?;
    restart(world, call, run.id, |job| job.id == id)
}

fn cannot_be_retried() -> Reply {
    Reply::error(403, "This workflow run cannot be retried")
}

fn restart(world: &mut World, call: &Call, run: u64, repeats: impl Fn(&Job) -> bool) -> Outcome {
    let (actor, now) = (world.actor(&call.caller), world.now());
    let run = world.run_mut(call.repo, run);
    if run.progress.conclusion().is_none() {
        return Err(Reply::error(403, "This workflow is already running"));
    }
    if now > run.created_at + RERUN_WINDOW_SECONDS {
        return Err(cannot_be_retried());
    }
    (run.attempt, run.progress, run.triggering_actor, run.started_at) =
        (run.attempt + 1, Progress("queued"), actor, now);
    for job in run.jobs.iter_mut().filter(|job| repeats(job)) {
        job.progress = Progress("queued");
    }
    Ok(Reply::created(&json!({})))
}
