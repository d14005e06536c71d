//! The comparison of what callers were told with what GitHub holds.

use std::{collections::HashMap, fmt, time::Duration};

use github_sim::PullRequest;
use serde_json::Value;

use super::{Plan, caller::Told, script::REPORTER};
use crate::{World, text};

const MIN_SETTLED_PERCENT: usize = 99;
const EXAMPLES: usize = 3;

/// For each body, the ids of the comments and reviews or the numbers of the issues that have it.
pub(super) struct Made(HashMap<String, Vec<u64>>);

impl Made {
    pub(super) fn read(world: &World) -> Self {
        let pulls = world.app.pull_requests();
        let threads = pulls.iter().flat_map(PullRequest::threads);
        let comments = (world.app.issues().into_iter().flat_map(|issue| issue.comments()))
            .chain(pulls.iter().flat_map(|pull| pull.comments()))
            .chain(threads.flat_map(|thread| thread.comments))
            .filter(|comment| comment.author != REPORTER)
            .map(|comment| (comment.body, comment.id));
        // GitHub wraps each comment of a thread in an empty review.
        let reviews = (pulls.iter().flat_map(PullRequest::reviews))
            .filter(|review| !review.body.is_empty())
            .map(|review| (review.body, review.id));
        let issues = world.other.issues().into_iter().map(|issue| (issue.body(), issue.number()));
        let mut made = HashMap::<_, Vec<_>>::new();
        for (body, id) in comments.chain(reviews).chain(issues) {
            made.entry(body).or_default().push(id);
        }
        Self(made)
    }

    fn of(&self, told: &Told) -> &[u64] {
        self.0.get(&told.write.marker).map_or(&[], Vec::as_slice)
    }
}

#[derive(Default)]
pub struct Report {
    plan: Plan,
    pub kills: usize,
    /// Cut links to PostgreSQL, or spells of a full disk under SQLite.
    pub outages: usize,
    pub storage_refusals: usize,
    pub github_faults: usize,
    pub acknowledged: usize,
    /// How many `git push` commands ran beside the writes, and how many succeeded at once.
    pub pushes: (usize, usize),
    pub unknown: usize,
    pub recovered: usize,
    pub ruled_out: usize,
    pub retried: usize,
    /// Commands of `gh` that succeeded in the end.
    pub commands: usize,
    /// Writes that GitHub holds more than once.
    pub(super) repeated: Vec<String>,
    /// Acknowledged results that no longer replay.
    pub(super) lost: Vec<String>,
    /// Writes of which the journal says one thing and GitHub shows another.
    pub(super) misjudged: Vec<String>,
    pub(super) duration: Duration,
}

impl Report {
    pub(super) fn new(plan: Plan) -> Self {
        Self { plan, ..Self::default() }
    }

    pub fn has_passed(&self) -> bool {
        self.faults().iter().all(|(_, writes)| writes.is_empty())
            && (self.recovered + self.ruled_out) * 100 >= self.unknown * MIN_SETTLED_PERCENT
    }

    fn faults(&self) -> [(&str, &[String]); 3] {
        [("repeated", &self.repeated), ("lost", &self.lost), ("misjudged", &self.misjudged)]
    }

    pub(super) fn count_unknowns(&mut self, journal: &[Value]) {
        let count = |holds: fn(&&Value) -> bool| journal.iter().filter(holds).count();
        self.unknown = count(|action| {
            action["verdict"].is_string()
                || action["settledAt"].is_null()
                || action["status"] == "outcome_unknown"
        });
        self.recovered = count(|action| action["verdict"] == "happened");
        self.ruled_out = count(|action| action["verdict"] == "not_found");
    }

    /// Returns the write's action if it was ruled out, and so may be retried.
    pub(super) fn judge(&mut self, told: &Told, replays: &[Value], made: &Made) -> Option<String> {
        let (marker, made) = (&told.write.marker, made.of(told));
        let is_completed = |call: &&Value| call["status"] == "completed";
        self.acknowledged += usize::from(told.answers.iter().any(|call| is_completed(&call)));
        let is_lost = |(answer, replay): (&Value, &Value)| {
            is_completed(&answer)
                && (replay["replayed"] != true || replay["output"] != answer["output"])
        };
        if told.answers.iter().zip(replays).any(is_lost) {
            self.lost.push(marker.clone());
        }

        let is_ruled_out = |call: &&Value| call["error"]["details"]["verdict"] == "not_found";
        let is_denied = |call: &Value| call["status"] == "failed" || is_ruled_out(&call);
        let is_true = match replays.iter().find(is_completed) {
            Some(call) => {
                let id = call["output"]["number"].as_u64().or(call["output"]["id"].as_u64());
                id.is_some_and(|id| made.contains(&id))
            }
            None => made.is_empty() || !replays.iter().all(is_denied),
        };
        if !is_true {
            self.misjudged.push(marker.clone());
        }
        replays.iter().find(is_ruled_out).map(|call| text(&call["actionId"]).to_owned())
    }

    pub(super) fn count_commands(&mut self, (succeeded, incomplete): (usize, Vec<String>)) {
        self.commands = succeeded;
        self.lost.extend(incomplete);
    }

    pub(super) fn conclude<'a>(&mut self, made: &Made, retried: impl Iterator<Item = &'a Told>) {
        let repeated = made.0.iter().filter(|(_, copies)| copies.len() > 1);
        self.repeated.extend(repeated.map(|(marker, _)| marker.clone()));
        let missing = retried.filter(|told| made.of(told).is_empty());
        self.misjudged.extend(missing.map(|told| format!("the retry of {}", told.write.marker)));
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { plan, kills, outages, storage_refusals, github_faults, .. } = self;
        let Self { acknowledged, unknown, recovered, ruled_out, retried, .. } = self;
        let (database, outage) = if plan.on_postgres {
            ("PostgreSQL, two nodes", "cut links")
        } else {
            ("SQLite", "full disks")
        };
        let verdict = if self.has_passed() { "passed" } else { "FAILED" };
        writeln!(f, "{database}, seed {}: {verdict} in {} s", plan.seed, self.duration.as_secs())?;
        writeln!(f, "  {} writes, {acknowledged} acknowledged", plan.writes)?;
        writeln!(f, "  {} pushes by git, {} acknowledged", self.pushes.0, self.pushes.1)?;
        writeln!(f, "  {} commands of gh finished, of two writes each", self.commands)?;
        writeln!(
            f,
            "  {kills} kills, {outages} {outage} ({storage_refusals} requests refused), {github_faults} faults at GitHub"
        )?;
        let left = unknown - recovered - ruled_out;
        writeln!(
            f,
            "  {unknown} unknown outcomes: {recovered} recovered, {ruled_out} ruled out ({retried} retried), {left} left to a person"
        )?;
        self.faults().iter().try_for_each(|(fault, writes)| {
            let examples = writes.iter().take(EXAMPLES).map(|write| format!(" [{write}]"));
            writeln!(f, "  {} {fault}{}", writes.len(), examples.collect::<Vec<_>>().concat())
        })
    }
}
