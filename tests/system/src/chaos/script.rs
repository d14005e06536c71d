//! What a seed decides.

use std::time::Duration;

use fastrand::Rng;
use github_sim::{Fault, PullRequest};
use serde_json::{Value, json};

use super::Plan;
use crate::World;

pub(super) const TIMEOUT_SECONDS: u64 = 2;
/// A delay after which the gateway has stopped waiting.
pub(super) const LATE: Duration = Duration::from_secs(TIMEOUT_SECONDS + 1);
const COMMENTS_PER_ISSUE: usize = 20;
const WRITES_PER_DISCUSSION: usize = 200;
/// The author of whatever is on GitHub before the writes.
pub(super) const REPORTER: &str = "reporter";
const KILLS_PER_OUTAGE: usize = 4;

pub(super) struct Script {
    pub(super) steps: Vec<Step>,
}

pub(super) struct Step {
    /// They begin just before the write.
    pub(super) breakdowns: Vec<Breakdown>,
    pub(super) write: Write,
    pub(super) fault: Option<Fault>,
}

/// A comment, a reply, a review or a new issue: writes of which GitHub would keep a second copy.
pub(super) struct Write {
    /// Its body, which no other write has.
    pub(super) marker: String,
    pub(super) tool: &'static str,
    pub(super) input: Value,
    pub(super) has_id: bool,
    pub(super) needs_approval: bool,
    /// Two callers send it at the same moment, to different nodes if there are any.
    pub(super) is_doubled: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Breakdown {
    pub(super) node: usize,
    pub(super) after: Duration,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Kill,
    /// The link to PostgreSQL is cut, or SQLite's files cannot be written past `room` bytes.
    Outage {
        length: Duration,
        room: u64,
    },
}

impl Script {
    /// Also opens the issues and pull requests that it writes to.
    pub(super) fn new(plan: Plan, world: &World) -> Self {
        let mut dice = Rng::with_seed(plan.seed);
        let targets = Targets::open(world, plan.writes);
        let mut steps: Vec<_> = (0..plan.writes)
            .map(|index| {
                let write = Write::new(index, &targets, &mut dice);
                let fault = (dice.u8(..100) < 15).then(|| fault_on(&write.marker, &mut dice));
                Step { breakdowns: Vec::new(), write, fault }
            })
            .collect();
        for count in 0..plan.kills + plan.kills.div_ceil(KILLS_PER_OUTAGE) {
            let kind = if count < plan.kills {
                Kind::Kill
            } else {
                let length = Duration::from_millis(dice.u64(200..1500));
                Kind::Outage { length, room: dice.u64(..100_000) }
            };
            let after = Duration::from_micros(dice.u64(..50_000));
            let breakdown = Breakdown { node: dice.usize(..2), after, kind };
            steps[dice.usize(..plan.writes)].breakdowns.push(breakdown);
        }
        Self { steps }
    }
}

/// What the writes are spread over.
struct Targets<'a> {
    world: &'a World,
    /// They are numbered from one.
    issues: usize,
    /// Pull requests by number, each with the id of a review thread.
    discussions: Vec<(u64, String)>,
}

impl<'a> Targets<'a> {
    fn open(world: &'a World, writes: usize) -> Self {
        let issues = writes.div_ceil(COMMENTS_PER_ISSUE);
        for _ in 0..issues {
            world.app.open_issue(REPORTER, "It crashes", "");
        }
        let discussion = |index| {
            let branch = format!("discussed-{index}");
            let pull = open_pull_request(world, &branch);
            let thread = pull.start_thread(REPORTER, &format!("changes/{branch}.txt"), 1, "Why?");
            (pull.number(), thread.id)
        };
        let discussions = (0..writes.div_ceil(WRITES_PER_DISCUSSION)).map(discussion).collect();
        Self { world, issues, discussions }
    }

    /// A tool, and its input without a body.
    fn pick(&self, index: usize, dice: &mut Rng) -> (&'static str, Value) {
        let (pull, thread) = &self.discussions[dice.usize(..self.discussions.len())];
        let (tool, mut input) = match dice.u8(..40) {
            0 => {
                return (
                    "github_create_issue",
                    json!({"repository": "acme/other", "title": "Noted"}),
                );
            }
            1 => {
                // Alone, since a review has no time of change: any other could be this one, edited.
                let pull = open_pull_request(self.world, &format!("reviewed-{index}"));
                let input = json!({"number": pull.number(), "headSha": pull.head_sha()});
                ("github_create_pull_request_review", input)
            }
            2..6 => ("github_comment_pull_request", json!({"number": pull})),
            6..10 => ("github_reply_to_review_comment", json!({"threadId": thread})),
            _ => ("github_comment_issue", json!({"number": dice.usize(1..=self.issues)})),
        };
        input["repository"] = json!("acme/app");
        (tool, input)
    }
}

fn open_pull_request(world: &World, branch: &str) -> PullRequest {
    world.app.open_pull_request(REPORTER, branch, "An idea", "")
}

impl Write {
    fn new(index: usize, targets: &Targets<'_>, dice: &mut Rng) -> Self {
        let marker = format!("Write {index} of the script.");
        let (tool, mut input) = targets.pick(index, dice);
        input["body"] = json!(marker);
        let [lacks_id, needs_approval, is_doubled] = [4, 8, 5].map(|odds| dice.u8(..odds) == 0);
        Self { marker, tool, input, has_id: !lacks_id, needs_approval, is_doubled }
    }
}

/// A fault for the write that carries `marker`.
pub(super) fn fault_on(marker: &str, dice: &mut Rng) -> Fault {
    let before = Fault::on("POST", "/repos/**").body_containing(marker);
    let after = before.clone().after_applying();
    match dice.u8(..9) {
        0 => after.status(500),
        1 => after.status(502),
        2 => after.drop_connection(),
        3 => after.cut_body(),
        4 => after.silence(),
        5 => after.delay(LATE),
        6 => before.delay(LATE),
        7 => before.status(503),
        _ => before.drop_connection(),
    }
}
