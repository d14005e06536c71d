//! Novo beside the two npm peers.

use std::sync::atomic::Ordering::Relaxed;

use crate::{
    READS_IN_FLIGHT, ROUNDS, Stage, WRITES_IN_FLIGHT,
    contender::Contender,
    measure::{cpu_per_call, median, medians, millis, next_turn, peak_megabytes, read_times},
    operation::{Dialect, Operation},
    relay, row,
};

const TIMED_READS: usize = 500;
const PEERS: [Dialect; 2] = [Dialect::Reference, Dialect::Vercel];

/// Prints Novo's figure and the peers', and returns its ratio to the best of them.
fn compare_row(measure: &str, figures: &[f64], decimals: usize, target: f64) -> f64 {
    let ratio = figures[0] / figures[1..].iter().copied().fold(f64::INFINITY, f64::min);
    let mut cells: Vec<_> = figures.iter().map(|figure| format!("{figure:.decimals$}")).collect();
    cells.resize(1 + PEERS.len(), "paced".to_owned());
    row(measure, &cells.join(" | "), ratio, target);
    ratio
}

pub(crate) async fn compare() {
    let mut stage = Stage::start(|_| {}).await;
    let url = stage.upstream.url.clone();
    let novo = stage.contender(&stage.run);
    let (reference, vercel) =
        (Contender::peer(PEERS[0], &url).await, Contender::peer(PEERS[1], &url).await);
    let all = [&novo, &reference, &vercel];
    println!(
        "\n| Measure | Novo | reference | vercel | Ratio to the best peer | Target | |\n|---|--:|--:|--:|--:|--:|---|"
    );

    let mut product = 1.0;
    for read in Operation::READS {
        let cpu = medians(ROUNDS, all, async |each| {
            cpu_per_call(each, read, READS_IN_FLIGHT, next_turn).await
        })
        .await;
        product *= compare_row(&format!("{}, CPU µs", read.title()), &cpu, 0, 1.0 / 3.0);
    }
    row("The four reads, geometric mean", " | | ", f64::powf(product, 0.25), 1.0 / 6.0);

    let comment = async |each: &Contender| {
        cpu_per_call(each, Operation::Comment, WRITES_IN_FLIGHT, next_turn).await
    };
    compare_row("Comment, CPU µs", &medians(ROUNDS, [&novo, &reference], comment).await, 0, 0.5);

    let time = async |each: &Contender| median(read_times(each, TIMED_READS).await) * 1000.0;
    let relay = Contender::direct(&relay::start(&url).expect("a free port"));
    let [floor, relayed, times @ ..] =
        medians(ROUNDS, [&Contender::direct(&url), &relay, &novo, &reference, &vercel], time).await;
    let ([own, first, second], least) = (times.map(|time| time - floor), relayed - floor);
    let measure = format!(
        "Time added to one read, µs, as a ratio to a bare relay's {least:.0} (the upstream alone takes {floor:.0})"
    );
    row(&measure, &format!("{own:.0} | {first:.0} | {second:.0}"), own / least, 1.2);
    compare_row("Peak memory, MB", &all.map(|each| peak_megabytes(each.pid)), 0, 0.2);

    stage.upstream.is_unchanged.store(true, Relaxed);
    let mut hits = Vec::new();
    for read in Operation::READS {
        let [cpu] = medians(ROUNDS, [&novo], async |each| {
            cpu_per_call(each, read, READS_IN_FLIGHT, || 1).await
        })
        .await;
        hits.push(format!("{}: {cpu:.0} µs", read.title()));
    }
    drop((novo, reference, vercel));

    compare_row("Start to first reply, ms", &start_times(&mut stage).await, 0, 0.25);
    println!("\nNovo's CPU when GitHub answers 304. {}.", hits.join("; "));
}

/// Novo's CPU and memory under the same loads, without the peers, which suits a profiler.
pub(crate) async fn measure_alone() {
    let stage = Stage::start(|_| {}).await;
    let novo = stage.contender(&stage.run);
    println!("\n| Call | CPU µs | Peak memory so far, MB |\n|---|--:|--:|");
    let reads = Operation::READS.map(|read| (read, READS_IN_FLIGHT));
    for (operation, in_flight) in reads.into_iter().chain([(Operation::Comment, WRITES_IN_FLIGHT)])
    {
        let cpu =
            async |each: &Contender| cpu_per_call(each, operation, in_flight, next_turn).await;
        let [cpu] = medians(ROUNDS, [&novo], cpu).await;
        println!("| {} | {cpu:.0} | {:.0} |", operation.title(), peak_megabytes(novo.pid));
    }
}

/// From starting the process to the answer of a first read. Novo also mints its token in that time.
async fn start_times(stage: &mut Stage) -> [f64; 3] {
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        stage.world.server.stop().await;
        stage.pool = system_tests::Client::keeping_connections(&stage.world.server.url);
        let start_novo = async {
            stage.world.server.restart().await;
            stage.contender(&stage.run).call(Operation::Issue, 1).await;
        };
        times[0].push(millis(start_novo).await.0);
        for (dialect, times) in PEERS.into_iter().zip(&mut times[1..]) {
            times.push(
                millis(async {
                    Contender::peer(dialect, &stage.upstream.url)
                        .await
                        .call(Operation::Issue, 1)
                        .await;
                })
                .await
                .0,
            );
        }
    }
    times.map(median)
}
