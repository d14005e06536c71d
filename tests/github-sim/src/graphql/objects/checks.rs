//! A commit's check runs and statuses, rolled up.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::text;
use crate::{
    graphql::{Resolved, Resolver},
    shapes::{node_id, time},
    world::CheckRun,
};

fn counts_by_state(contexts: &[Value]) -> Value {
    let mut counts = BTreeMap::<_, usize>::new();
    for context in contexts {
        *counts.entry(text(context, "state")).or_default() += 1;
    }
    counts.into_iter().map(|(state, count)| json!({"state": state, "count": count})).collect()
}

impl Resolver<'_> {
    /// Null for a commit that nothing has reported on.
    pub(super) fn rollup(&self, repo: u64, sha: &str) -> Resolved {
        let ci = &self.world.repo(repo).ci;
        let checks: Vec<_> = ci.check_runs_of(sha).collect();
        let statuses = ci.statuses.get(sha).into_iter().flatten().map(|(context, status)| {
            json!({
                "__typename": "StatusContext",
                "_required": ci.required.contains(context),
                "id": node_id("SC", status.id),
                "context": context,
                "state": status.state.to_uppercase(),
                "createdAt": time(status.at),
            })
        });
        let statuses: Vec<_> = statuses.collect();
        if checks.is_empty() && statuses.is_empty() {
            return Ok(Value::Null);
        }
        self.require(repo, "checks:read")?;
        self.require(repo, "statuses:read")?;

        let any_status = |state: &str| statuses.iter().any(|status| status["state"] == state);
        let unpassed = || checks.iter().filter(|check| !check.progress.has_passed());
        let has_failed = unpassed().any(|check| check.progress.conclusion().is_some());
        let state = if has_failed || any_status("FAILURE") || any_status("ERROR") {
            "FAILURE"
        } else if unpassed().next().is_some() || any_status("PENDING") {
            "PENDING"
        } else {
            "SUCCESS"
        };
        let checks: Vec<_> = checks.iter().map(|check| self.check_run(repo, check)).collect();
        let contexts = json!({
            "checkRunCount": checks.len(),
            "checkRunCountsByState": counts_by_state(&checks),
            "statusContextCount": statuses.len(),
            "statusContextCountsByState": counts_by_state(&statuses),
            "nodes": checks.iter().chain(&statuses).collect::<Vec<_>>(),
        });
        Ok(json!({"state": state, "contexts": contexts}))
    }

    fn check_run(&self, repo: u64, check: &CheckRun) -> Value {
        let CheckRun { id, name, progress, started_at, run } = *check;
        json!({
            "__typename": "CheckRun",
            "_required": self.world.repo(repo).ci.required.contains(name),
            "id": node_id("CR", id),
            "databaseId": id,
            "name": name,
            "state": progress.0.to_uppercase(),
            "status": progress.status().to_uppercase(),
            "conclusion": progress.conclusion().map(str::to_uppercase),
            "startedAt": time(started_at),
            "completedAt": progress.conclusion().map(|_| time(started_at)),
            "detailsUrl": self.world.check_html_url(repo, check),
            "checkSuite": {"_repo": repo, "_run": run.map(|run| run.id), "databaseId": check.suite()},
        })
    }

    pub(super) fn workflow_run(&self, repo: u64, id: &Value) -> Resolved {
        let ci = &self.world.repo(repo).ci;
        let Some(run) = id.as_u64().map(|id| &ci.runs[&id]) else { return Ok(Value::Null) };
        self.require(repo, "actions:read")?;
        let (workflow, [_, url]) =
            (&ci.workflows[&run.workflow], self.world.run_urls(repo, run.id));
        Ok(json!({
            "id": node_id("WFR", run.id),
            "databaseId": run.id,
            "event": run.event,
            "runNumber": run.number,
            "url": url,
            "workflow": {"id": node_id("W", workflow.id), "databaseId": workflow.id, "name": workflow.name},
        }))
    }
}
