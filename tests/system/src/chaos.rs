//! Sends writes through the real binary while things break, then compares the journal and what
//! callers were told with what GitHub holds.
//!
//! A seed fixes the writes, their faults and the order of the breakdowns. What is in flight at each
//! breakdown depends on the machine.

mod caller;
mod gh;
mod nodes;
mod pushes;
mod report;
mod script;

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, stream};
use github_sim::Budget;
use serde_json::json;
use tokio::{
    sync::{Semaphore, mpsc},
    task::JoinSet,
    time::{Instant, sleep},
};

pub use self::report::Report;
use self::{
    caller::{Caller, Told},
    nodes::Nodes,
    pushes::Pusher,
    report::Made,
    script::{LATE, Script, TIMEOUT_SECONDS},
};
use crate::{Setup, World};

const WRITES_AT_ONCE: usize = 24;
/// The simulator checks each request against every fault that it still knows.
const WRITES_PER_FAULT_LIST: usize = 400;
/// Room for the send deadline, the minute in which GitHub may finish, and a second look.
const SETTLING_TIME: Duration = Duration::from_mins(3);

#[derive(Debug, Clone, Copy, Default)]
pub struct Plan {
    pub seed: u64,
    pub writes: usize,
    pub kills: usize,
    /// Two nodes on PostgreSQL, or else one on SQLite.
    pub on_postgres: bool,
    /// Ages the journal at the end, instead of waiting for unknown outcomes to become due.
    pub skips_waiting: bool,
}

pub async fn run(plan: Plan) -> Report {
    let started = Instant::now();
    let mut world = set_stage(plan).await;
    let script = Script::new(plan, &world);
    let agents = [create_agent(&world, "never").await, create_agent(&world, "always").await];
    let git_key = Pusher::key(&world).await;
    let commands = gh::Commands::new(plan, &world).await;
    let mut nodes = Nodes::take_over(&mut world, plan.on_postgres).await;
    let caller = Arc::new(Caller::new(&world, agents, nodes.urls()));
    let developer = Pusher::new(plan, &world, git_key, nodes.urls());
    let mut report = Report::new(plan);

    let urls = nodes.urls();
    let (told, pushed, unknown_commands) = tokio::join!(
        play(script, &world, &mut nodes, &caller, &mut report),
        developer.play(&world),
        commands.play(&world, &urls)
    );
    world.github.clear_faults();
    sleep(LATE).await;
    if plan.skips_waiting {
        world.age_undecided_writes().await;
    }
    let give_up = Instant::now() + SETTLING_TIME;
    while caller.has_undecided_writes().await && Instant::now() < give_up {
        sleep(Duration::from_secs(1)).await;
    }
    report.count_unknowns(&caller.actions("").await);
    developer.finish(&world, &pushed, &mut report).await;
    developer.judge(&world, &caller.actions("completed").await, &mut report);

    let made = Made::read(&world);
    let mut replays = stream::iter(&told)
        .map(async |told| (told, caller.replay(told).await))
        .buffer_unordered(WRITES_AT_ONCE);
    let mut ruled_out = Vec::new();
    while let Some((told, replays)) = replays.next().await {
        ruled_out.extend(report.judge(told, &replays, &made).map(|action| (told, action)));
    }
    report.retried = ruled_out.len();
    stream::iter(&ruled_out)
        .for_each_concurrent(WRITES_AT_ONCE, |(told, action)| caller.retry(told, action))
        .await;
    report.count_commands(commands.finish(&unknown_commands, &urls).await);
    report.conclude(&Made::read(&world), ruled_out.iter().map(|(told, _)| *told));
    report.storage_refusals = caller.storage_refusals();
    report.duration = started.elapsed();
    report
}

async fn set_stage(plan: Plan) -> World {
    let setup = Setup::unpaced()
        .with("NOVO_GITHUB_TIMEOUT_SECONDS", TIMEOUT_SECONDS)
        .with("NOVO_APPROVAL_WAIT_SECONDS", 0);
    let world = if plan.on_postgres { setup.on_postgres() } else { setup }.start().await;
    world.github.set_logging(false);
    for budget in [Budget::Core, Budget::Graphql] {
        world.github.set_rate_limit(budget, u64::from(u32::MAX));
    }
    world
}

async fn create_agent(world: &World, approval: &str) -> String {
    let repositories = ["acme/app", "acme/other"];
    let github = json!({"approval": approval, "repositories": repositories, "extendedTools": true});
    world.create_agent(world.agent_body(github).await).await
}

/// Returns once every write has an answer and every breakdown is over.
async fn play(
    script: Script,
    world: &World,
    nodes: &mut Nodes,
    caller: &Arc<Caller>,
    report: &mut Report,
) -> Vec<Told> {
    // With room for one, the writes cannot run ahead of the breakdowns that belong among them.
    let (cue, mut cues) = mpsc::channel(1);
    let break_things = async {
        while let Some(breakdown) = cues.recv().await {
            nodes.suffer(breakdown).await;
        }
    };
    let write = async move {
        let (turns, mut writes) = (Arc::new(Semaphore::new(WRITES_AT_ONCE)), JoinSet::new());
        let mut faults = Vec::new();
        for (index, step) in script.steps.into_iter().enumerate() {
            for breakdown in step.breakdowns {
                cue.send(breakdown).await.expect("breakdowns are taken to the end");
            }
            let turn = turns.clone().acquire_owned().await.expect("the semaphore stays open");
            if index % WRITES_PER_FAULT_LIST == 0 {
                world.github.clear_faults();
            }
            faults.extend(step.fault.map(|fault| world.github.inject(fault)));
            let caller = caller.clone();
            writes.spawn(async move { caller.write(step.write, turn).await });
        }
        drop(cue);
        let told = writes.join_all().await;
        world.github.clear_faults();
        (told, faults.iter().map(github_sim::InjectedFault::hits).sum())
    };
    let ((told, github_faults), ()) = tokio::join!(write, break_things);
    (report.github_faults, report.kills, report.outages) =
        (github_faults, nodes.kills, nodes.outages);
    told
}
