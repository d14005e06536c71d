//! Stock git pushes through the same breakdowns, and runs again whatever did not succeed.

use std::time::Duration;

use fastrand::Rng;
use github_sim::Fault;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    process::Command,
    sync::watch,
    time::{Instant, sleep},
};

use super::{Plan, Report};
use crate::{World, local_command, local_shell};

const WRITES_PER_PUSH: usize = 25;
/// More would only run after the breakdowns are over.
const MAX_PUSHES: usize = 100;
const PAUSE: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_mins(2);

pub(super) struct Pusher {
    key: String,
    clone: TempDir,
    urls: watch::Receiver<Vec<String>>,
    /// Each goes to a new branch of its own.
    commits: Vec<String>,
    seed: u64,
}

fn branch(index: usize) -> String {
    format!("novo/pushed-{index}")
}

impl Pusher {
    /// The key of a new local agent. Make it while the world's own server runs.
    pub(super) async fn key(world: &World) -> String {
        let agent = world.local_agent(json!({"approval": "never"})).await;
        world.agent_key(&agent).await.bearer.expect("the client has a key")
    }

    pub(super) fn new(
        plan: Plan,
        world: &World,
        key: String,
        urls: watch::Receiver<Vec<String>>,
    ) -> Self {
        let clone = tempfile::tempdir().expect("a folder");
        let script = format!(
            "git clone -q '{}' .; for n in $(seq {}); do git commit-tree -p HEAD -m $n 'HEAD^{{tree}}'; done",
            world.app.bare_path().display(),
            MAX_PUSHES.min(plan.writes.div_ceil(WRITES_PER_PUSH)),
        );
        let commits = String::from_utf8(local_shell(clone.path(), &script)).expect("ids are text");
        Self {
            key,
            clone,
            urls,
            commits: commits.lines().map(Into::into).collect(),
            seed: plan.seed,
        }
    }

    /// Pushes each commit once, and returns for each whether git reported success.
    pub(super) async fn play(&self, world: &World) -> Vec<bool> {
        let (mut dice, mut acknowledged) = (Rng::with_seed(self.seed), Vec::new());
        for index in 0..self.commits.len() {
            let fault = Fault::on("POST", "/*/*/git-receive-pack");
            let fault = match dice.u8(..6) {
                0 => Some(fault.drop_connection()),
                1 => Some(fault.after_applying().drop_connection()),
                2 => Some(fault.cut_body()),
                _ => None,
            };
            let fault = fault.map(|fault| world.github.inject(fault));
            acknowledged.push(self.push(index).await);
            fault.iter().for_each(github_sim::InjectedFault::release);
        }
        acknowledged
    }

    /// Once the journal is settled: what git reported must be on GitHub, and the rest must go through.
    pub(super) async fn finish(&self, world: &World, acknowledged: &[bool], report: &mut Report) {
        for (index, commit) in self.commits.iter().enumerate() {
            let is_there = || world.app.branch(&branch(index)).as_ref() == Some(commit);
            if acknowledged[index] && !is_there() {
                report.lost.push(branch(index));
            }
            let give_up = Instant::now() + PATIENCE;
            while !is_there() && !self.push(index).await && Instant::now() < give_up {
                sleep(PAUSE).await;
            }
        }
        report.pushes = (self.commits.len(), acknowledged.iter().filter(|told| **told).count());
    }

    /// Each branch must be at its commit, by exactly one of the journal's completed writes.
    pub(super) fn judge(&self, world: &World, completed: &[Value], report: &mut Report) {
        let completed: Vec<_> = completed.iter().map(Value::to_string).collect();
        for (index, commit) in self.commits.iter().enumerate() {
            let (name, quoted) = (branch(index), json!(branch(index)).to_string());
            match completed.iter().filter(|action| action.contains(&quoted)).count() {
                1 if world.app.branch(&name).as_ref() == Some(commit) => {}
                0 | 1 => report.misjudged.push(name),
                _ => report.repeated.push(name),
            }
        }
    }

    async fn push(&self, index: usize) -> bool {
        let mut urls = self.urls.clone();
        let node = {
            let urls = urls.wait_for(|urls| !urls[index % urls.len()].is_empty()).await;
            urls.map(|urls| urls[index % urls.len()].clone()).expect("the nodes outlive the pushes")
        };
        let mut git = Command::from(local_command("git", self.clone.path()));
        git.args(["-c", &format!("http.extraHeader=Authorization: Bearer {}", self.key), "push"]);
        git.arg(format!("{node}/acme/app.git"));
        git.arg(format!("{}:refs/heads/{}", self.commits[index], branch(index)));
        git.output().await.expect("git runs").status.success()
    }
}
