//! Novo against itself: many runs, many agents, many repositories.

use std::{sync::atomic::Ordering::Relaxed, time::Duration};

use futures_util::{StreamExt, stream};
use serde_json::json;

use crate::{
    READS_IN_FLIGHT, ROUNDS, Stage, add_repositories,
    contender::Contender,
    measure::{cpu_per_call, medians, next_turn, percentile, read_times},
    operation::Operation,
    row,
};

const AGENTS: usize = 10_000;
const REPOSITORIES: usize = 5_000;
const RUNS: u32 = 1_000;
const DELAY_MILLIS: u32 = 100;
const READS_PER_RUN: usize = 50;
/// Runs start over this long, and their first reads, which open connections, are not counted.
const RAMP: Duration = Duration::from_secs(1);
const RAMP_READS: usize = 10;
const TARGET: f64 = 1.2;
const P99_TARGET: f64 = 1.15;

pub(crate) async fn measure() {
    println!("\n| Measure | Figure | Baseline | Ratio | Target | |\n|---|--:|--:|--:|--:|---|");
    let small = Stage::start(|_| {}).await;
    let crowded = Stage::start(|_| {}).await;
    let body = crowded.world.agent_body(json!({})).await;
    stream::iter(1..AGENTS)
        .for_each_concurrent(32, async |_| drop(crowded.world.create_agent(body.clone()).await))
        .await;
    let wide = Stage::start(|world| add_repositories(world, REPOSITORIES)).await;

    let [one, agents, repositories] =
        [&small, &crowded, &wide].map(|stage| stage.contender(&stage.run));
    let cpu = async |each: &Contender| {
        cpu_per_call(each, Operation::Issue, READS_IN_FLIGHT, next_turn).await
    };
    let [one, agents, repositories] = medians(ROUNDS, [&one, &agents, &repositories], cpu).await;
    row(
        "CPU µs for a read, with 10,000 agents",
        &format!("{agents:.0} | {one:.0}"),
        agents / one,
        TARGET,
    );
    row(
        "CPU µs for a read, with 5,000 repositories",
        &format!("{repositories:.0} | {one:.0}"),
        repositories / one,
        TARGET,
    );
    drop((crowded, wide));

    let open = async |_| small.contender(&small.world.open_run(&small.run.agent).await);
    let runs: Vec<_> = stream::iter(0..RUNS).map(open).buffer_unordered(8).collect().await;
    small.upstream.delay_millis.store(DELAY_MILLIS.into(), Relaxed);
    let floor = p99((0..RUNS).map(|_| Contender::direct(&small.upstream.url)).collect()).await;
    let through = p99(runs).await;
    let measure = format!(
        "p99 ms of 1,000 runs that never pause, upstream delay 100 ms (the upstream alone: {floor:.0})"
    );
    row(
        &measure,
        &format!("{through:.0} | {DELAY_MILLIS}"),
        through / f64::from(DELAY_MILLIS),
        P99_TARGET,
    );
}

async fn p99(callers: Vec<Contender>) -> f64 {
    let tasks: tokio::task::JoinSet<_> = (0..RUNS)
        .zip(callers)
        .map(async |(index, caller)| {
            tokio::time::sleep(RAMP * index / RUNS).await;
            read_times(&caller, RAMP_READS + READS_PER_RUN).await.split_off(RAMP_READS)
        })
        .collect();
    percentile(tasks.join_all().await.concat(), 99)
}
