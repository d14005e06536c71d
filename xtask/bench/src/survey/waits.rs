//! What people and their agents wait for beside single tool calls. Each scene has a gateway of its
//! own for each size.

mod checkouts;
mod commands;
mod configuration;
mod people;
mod policy;
mod reads;

use std::time::{Duration, Instant};

use fastrand::Rng;
use system_tests::World;

use super::{SIZES, cell};
use crate::measure::{cpu_micros_with_children, median, millis, next_turn};

const SCENES: [&str; 10] = [
    "git",
    "gh",
    "exec",
    "approvals",
    "rules",
    "patterns",
    "people",
    "apply",
    "paging",
    "checkouts",
];
/// Many of the kernel's 10 ms ticks.
const TIME_FOR_A_FIGURE: Duration = Duration::from_millis(300);
const LEAST_SAMPLES: usize = 3;

/// With `only`, the scene of that name.
pub(crate) async fn measure(only: Option<&str>) -> Result<(), String> {
    if only.is_some_and(|name| !SCENES.contains(&name)) {
        return Err(format!("the scenes are {}", SCENES.join(", ")));
    }
    println!("\nIn brackets is the growth at ten times the input.\n");
    println!(
        "| Usual size | Median ms | Gateway's CPU ms | Requests to GitHub |\n|---|--:|--:|--:|"
    );
    for scene in SCENES.into_iter().filter(|&scene| only.is_none_or(|name| name == scene)) {
        let (usual, tenfold) = (play(scene, SIZES[0]).await, play(scene, SIZES[1]).await);
        for (usual, tenfold) in usual.iter().zip(tenfold) {
            let cpu = if usual.cpu_millis > 0.0 {
                cell(usual.cpu_millis, tenfold.cpu_millis)
            } else {
                format!("under a tick, then {:.0}", tenfold.cpu_millis)
            };
            println!(
                "| {} | {} | {cpu} | {:.0}, then {:.0} |",
                usual.title,
                cell(usual.millis, tenfold.millis),
                usual.requests,
                tenfold.requests
            );
        }
    }
    Ok(())
}

async fn play(name: &str, size: usize) -> Vec<Figure> {
    let world = system_tests::Setup::unpaced().start().await;
    let scene = &Scene { world, size, figures: parking_lot::Mutex::default() };
    match name {
        "git" => commands::git(scene).await,
        "gh" => commands::gh(scene).await,
        "exec" => commands::exec(scene).await,
        "approvals" => policy::approvals(scene).await,
        "rules" => policy::rules(scene).await,
        "patterns" => policy::patterns(scene).await,
        "people" => people::sign_in(scene).await,
        "apply" => configuration::apply(scene).await,
        "paging" => reads::paging(scene).await,
        _ => checkouts::all(scene).await,
    }
    std::mem::take(&mut *scene.figures.lock())
}

struct Scene {
    world: World,
    size: usize,
    figures: parking_lot::Mutex<Vec<Figure>>,
}

/// The CPU and the requests are means, and include whatever a sample does before its clock starts.
struct Figure {
    title: String,
    millis: f64,
    cpu_millis: f64,
    requests: f64,
}

impl Scene {
    /// `sample` gets a number that no other has, and gives its own milliseconds. The first warms up.
    async fn sample(&self, title: &str, mut sample: impl AsyncFnMut(u64) -> f64) {
        sample(next_turn()).await;
        self.record(title, async {
            let (mut times, start) = (Vec::new(), Instant::now());
            while times.len() < LEAST_SAMPLES || start.elapsed() < TIME_FOR_A_FIGURE {
                times.push(sample(next_turn()).await);
            }
            times
        })
        .await;
    }

    /// The same, where all of `work` is timed.
    async fn time(&self, title: &str, mut work: impl AsyncFnMut(u64)) {
        self.sample(title, async |turn| millis(work(turn)).await.0).await;
    }

    /// For what can happen only once.
    async fn time_once(&self, title: &str, work: impl Future<Output = ()>) {
        self.record(title, async { vec![millis(work).await.0] }).await;
    }

    async fn record(&self, title: &str, samples: impl Future<Output = Vec<f64>>) {
        let (github, pid) = (&self.world.github, self.world.server.pid());
        github.take_requests();
        let before = cpu_micros_with_children(pid);
        let times = samples.await;
        let count = |number| f64::from(u32::try_from(number).expect("a small count"));
        let figure = Figure {
            title: title.to_owned(),
            cpu_millis: (cpu_micros_with_children(pid) - before) / 1000.0 / count(times.len()),
            requests: count(github.take_requests().len()) / count(times.len()),
            millis: median(times),
        };
        self.figures.lock().push(figure);
    }
}

/// Lines of made-up words, the same for one seed in every run.
fn words(seed: u64, bytes: usize) -> String {
    let mut noise = Rng::with_seed(seed);
    let letter = |_| match noise.u8(..64) {
        0 => '\n',
        1..10 => ' ',
        _ => noise.lowercase(),
    };
    (1..bytes).map(letter).chain(['\n']).collect()
}

/// Paths with 2 kB of [`words`] each.
fn files(seed: u64, count: usize) -> Vec<(String, String)> {
    let file = |(index, seed)| (format!("new/{}/{index}.txt", index % 7), words(seed, 2_000));
    (0..count).zip(seed << 16..).map(file).collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in {text:?}");
}
