//! What one job costs through `git` and `gh`, and through the tools: read an issue, push a fix, open
//! its pull request, answer a failed check and a review, and merge.

mod with_gh;
mod with_tools;

use std::{io::Write, process::Stdio};

use github_sim::{Credential, ReviewThread, Workflow};
use parking_lot::Mutex;
use serde_json::json;
use system_tests::{Setup, World, eventually, local_command, package_path, text};

use crate::round_trips::{delay_replies, describe, waves};

const BRANCH: &str = "novo/fix-limit";
const PULL: u64 = 2;
const FAILURE: &str = "limit.txt: expected 100, found 1000";
const REMARK: &str = "One zero too many?";
const FIRST_FIX: &str = "echo 1000 >limit.txt && git commit -qam 'Raise the limit'";
const SECOND_FIX: &str = "echo 100 >limit.txt && git commit -qam 'Drop a zero'";

/// GitHub and the people on it, and what the agent's steps have cost so far.
struct Job {
    world: World,
    ci: Workflow,
    steps: Mutex<Vec<Step>>,
}

struct Step {
    title: String,
    waves: Vec<Vec<String>>,
    mints: usize,
    /// What the model is given.
    text: String,
}

pub(crate) async fn count() {
    let job = Job::start().await;
    with_gh::work(&job).await;
    job.report("`git` and `gh`").await;

    let job = Job::start().await;
    let listing = with_tools::work(&job).await;
    job.report("The tools, over MCP").await;
    let [instructions, tools] = count_tokens(&listing)[..] else { unreachable!() };
    println!("Before that, it reads {instructions} tokens of instructions and {tools} of tools.");
}

impl Job {
    async fn start() -> Self {
        let world = Setup::unpaced().start().await;
        world.app.write("limit.txt", "10\n");
        world.app.open_issue("reporter", "The limit is too low", "It should be 100.");
        world.connection().await;
        delay_replies(&world);
        Self { ci: world.app.add_workflow("CI", "ci.yml"), world, steps: Mutex::default() }
    }

    /// `work` gives what the model reads, which must hold each of `proofs`.
    async fn step(&self, title: &str, proofs: &[&str], work: impl Future<Output = String>) {
        self.world.github.take_requests();
        let text = work.await;
        assert!(proofs.iter().all(|proof| text.contains(proof)), "{title}: {proofs:?} in {text}");
        let requests = self.world.github.take_requests().into_iter();
        let (mints, requests): (Vec<_>, Vec<_>) =
            requests.partition(|request| request.credential == Credential::App);
        let step = Step { title: title.into(), waves: waves(&requests), mints: mints.len(), text };
        self.steps.lock().push(step);
    }

    /// A person approves what the agent asks next.
    async fn approve(&self, scope: &str) {
        let pending =
            async || self.world.admin.get("/v1/approvals?status=pending").await.items().pop();
        let approval = eventually("the agent asks", pending).await;
        self.world.approve_with(text(&approval["id"]), scope).await;
    }

    /// CI fails and a reviewer comments. Gives the failed job's id, and the review's thread.
    fn find_fault(&self) -> (u64, ReviewThread) {
        let run = self.ci.add_run("owner", BRANCH, "failure");
        let thread =
            self.world.app.pull_request(PULL).start_thread("owner", "limit.txt", 1, REMARK);
        (run.add_job("test", "failure", format!("{FAILURE}\n")), thread)
    }

    fn pass_checks(&self) {
        self.ci.add_run("owner", BRANCH, "success").add_job("test", "success", "passed\n");
    }

    async fn report(&self, way: &str) {
        assert_eq!(self.world.app.read("main", "limit.txt"), Some(b"100\n".to_vec()));
        assert_eq!(self.world.app.pull_request(PULL).threads()[0].comments.len(), 2);
        let decisions = self.world.admin.get("/v1/approvals").await.items().len();
        let steps = self.steps.lock();
        let texts: Vec<_> = steps.iter().map(|step| step.text.clone()).collect();

        println!("\n| {way} | Requests | In a row | Mints | Tokens | Which |");
        println!("|---|--:|--:|--:|--:|---|");
        let mut totals = [0; 4];
        for (Step { title, waves, mints, .. }, tokens) in steps.iter().zip(count_tokens(&texts)) {
            let counts = [waves.concat().len(), waves.len(), *mints, tokens];
            let which: Vec<_> = waves.iter().map(|wave| describe(wave)).collect();
            println!("| {title} | {} | {} |", cells(counts), which.join(" → "));
            totals = std::array::from_fn(|column| totals[column] + counts[column]);
        }
        println!("| All {} steps | {} | |", steps.len(), cells(totals));
        println!("\nA person made {decisions} decisions.");
    }
}

fn cells(counts: [usize; 4]) -> String {
    counts.map(|count| count.to_string()).join(" | ")
}

/// The `o200k_base` tokens of each text, from the tests' own counter.
fn count_tokens(texts: &[String]) -> Vec<usize> {
    let mut node = local_command("node", &package_path(""));
    node.arg("oracle.mjs").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut node = node.spawn().expect("node runs");
    for text in texts {
        let input = node.stdin.as_mut().expect("stdin is piped");
        writeln!(input, "{}", json!(["tokens", text])).expect("node reads");
    }
    let counts = node.wait_with_output().expect("node ends");
    assert!(counts.status.success());
    let count = |line: &str| line.parse().expect("a count");
    String::from_utf8_lossy(&counts.stdout).lines().map(count).collect()
}
