//! Loads, and what they cost. Process figures come from Linux's `/proc`.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use futures_util::future::join_all;

use crate::{contender::Contender, operation::Operation};

/// Long enough for the kernel's 10 ms ticks to be a small error. A round's calls are also a rate.
const ROUND: Duration = Duration::from_secs(1);
/// Lets batched records reach the database, so that their cost is counted.
pub(crate) const SETTLING: Duration = Duration::from_millis(150);
const MICROS_PER_TICK: f64 = 10_000.0;

pub(crate) fn next_turn() -> u64 {
    static TURN: AtomicU64 = AtomicU64::new(1);
    TURN.fetch_add(1, Relaxed)
}

/// User and system time of the whole process, in microseconds.
fn cpu_micros(pid: u32) -> f64 {
    sum_of_times(pid, 2)
}

/// The same, with that of its children that have ended, such as git.
pub(crate) fn cpu_micros_with_children(pid: u32) -> f64 {
    sum_of_times(pid, 4)
}

fn sum_of_times(pid: u32, fields: usize) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).expect("the process runs");
    let after_name = stat.rsplit_once(") ").expect("a name in brackets").1;
    after_name
        .split(' ')
        .skip(11)
        .take(fields)
        .map(|ticks| ticks.parse::<f64>().expect("a count"))
        .sum::<f64>()
        * MICROS_PER_TICK
}

pub(crate) fn peak_megabytes(pid: u32) -> f64 {
    f64::from(system_tests::peak_kibibytes(pid)) / 1024.0
}

/// Microseconds of the contender's CPU for each call, over one round.
pub(crate) async fn cpu_per_call(
    contender: &Contender,
    operation: Operation,
    in_flight: usize,
    turn: fn() -> u64,
) -> f64 {
    let before = cpu_micros(contender.pid);
    let calls = calls_in_a_round(std::iter::repeat_n(contender, in_flight), operation, turn).await;
    tokio::time::sleep(SETTLING).await;
    (cpu_micros(contender.pid) - before) / f64::from(calls)
}

/// Each caller makes one call after another.
pub(crate) async fn calls_in_a_round<'a>(
    callers: impl IntoIterator<Item = &'a Contender>,
    operation: Operation,
    turn: fn() -> u64,
) -> u32 {
    let end = Instant::now() + ROUND;
    let count = |caller: &'a Contender| async move {
        let mut calls = 0_u32;
        while Instant::now() < end {
            caller.call(operation, turn()).await;
            calls += 1;
        }
        calls
    };
    join_all(callers.into_iter().map(count)).await.into_iter().sum()
}

/// Milliseconds that each of `count` reads took, one after another.
pub(crate) async fn read_times(contender: &Contender, count: usize) -> Vec<f64> {
    let mut times = Vec::with_capacity(count);
    for _ in 0..count {
        times.push(millis(contender.call(Operation::Issue, next_turn())).await.0);
    }
    times
}

pub(crate) async fn millis<T>(work: impl Future<Output = T>) -> (f64, T) {
    let start = Instant::now();
    let value = work.await;
    (start.elapsed().as_secs_f64() * 1000.0, value)
}

pub(crate) fn percentile(mut values: Vec<f64>, percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) * percent / 100]
}

pub(crate) fn median(values: Vec<f64>) -> f64 {
    percentile(values, 50)
}

/// For each request, given by its start and end in order of start, the length of the longest chain
/// of requests, one after another, that ends with it.
pub(crate) fn chain_lengths<T: PartialOrd>(spans: &[(T, T)]) -> Vec<usize> {
    let mut lengths = Vec::new();
    for (start, _) in spans {
        let earlier = spans.iter().zip(&lengths).filter(|((_, end), _)| end <= start);
        lengths.push(earlier.map(|(_, length)| length + 1).max().unwrap_or(1));
    }
    lengths
}

/// Each contender's median over `rounds`. They take turns, so that drift hits all alike. A first
/// round warms them up and is not counted.
pub(crate) async fn medians<const N: usize>(
    rounds: usize,
    contenders: [&Contender; N],
    measure: impl AsyncFn(&Contender) -> f64,
) -> [f64; N] {
    let mut figures = [const { Vec::new() }; N];
    for _ in 0..=rounds {
        for (contender, figures) in contenders.iter().zip(&mut figures) {
            figures.push(measure(contender).await);
        }
    }
    figures.map(|mut figures| median(figures.split_off(1)))
}
