//! `cargo xtask bench`: measures the release binary. Grants, fencing, the audit trail and the
//! journal are on; only pacing and rate limits are off.

mod contender;
mod distant;
mod exec;
mod gh;
mod git;
mod history;
mod import;
mod issue_to_merge;
mod kept;
mod measure;
mod operation;
mod peers;
mod pipe;
mod postgres;
mod relay;
mod round_trips;
mod scale;
mod survey;
mod upstream;
mod wake_up;

use std::{path::PathBuf, sync::Arc};

use github_sim::Visibility;
use serde_json::json;
use system_tests::{Client, Run, Setup, World};

use crate::{contender::Contender, upstream::Upstream};

/// What runs when no part is named. `history` is left out, since it fills databases for minutes.
const USUAL_PARTS: [&str; 13] = [
    "peers",
    "kept",
    "scale",
    "postgres",
    "import",
    "round-trips",
    "issue-to-merge",
    "survey",
    "wake-up",
    "exec",
    "gh",
    "git",
    "git-clients",
];
const ROUNDS: usize = 5;
const READS_IN_FLIGHT: usize = 8;
const WRITES_IN_FLIGHT: usize = 32;

/// A path inside this package, such as that of a script.
fn own_path(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A gateway with a connection, an agent and a run, pointed at the upstream.
struct Stage {
    world: World,
    upstream: Arc<Upstream>,
    run: Run,
    pool: Client,
}

impl Stage {
    /// `seed` adds to GitHub before the connection is made.
    async fn start(seed: impl FnOnce(&World)) -> Self {
        Self::start_on(Setup::unpaced(), seed).await
    }

    async fn start_on(setup: Setup, seed: impl FnOnce(&World)) -> Self {
        let mut world = setup.with("NOVO_OUTBOUND_ALLOW", "127.0.0.1").start().await;
        world.github.set_logging(false);
        seed(&world);
        let run = world.run(json!({"approval": "never", "repositories": null})).await;
        let upstream = Upstream::start(&world);
        world.server.settings =
            world.server.settings.clone().with("NOVO_GITHUB_API_URL", &upstream.url);
        world.server.restart().await;
        Self { pool: Client::keeping_connections(&world.server.url), world, upstream, run }
    }

    fn contender(&self, run: &Run) -> Contender {
        Contender::novo(self.world.server.pid(), self.pool.with_key(run.token()))
    }
}

/// Until the world has `total`.
fn add_repositories(world: &World, total: usize) {
    for number in 2..total {
        world.github.add_repository(&format!("acme/r{number}"), Visibility::Private);
    }
}

/// One thread, so that the load and the upstream leave a core to whoever is being measured.
#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), String> {
    let limit = rustix::process::getrlimit(rustix::process::Resource::Nofile);
    rustix::process::setrlimit(
        rustix::process::Resource::Nofile,
        rustix::process::Rlimit { current: limit.maximum, ..limit },
    )
    .map_err(|error| error.to_string())?;
    let part = std::env::args().nth(1);
    for part in part.as_deref().map_or(USUAL_PARTS.to_vec(), |part| vec![part]) {
        run_part(part).await?;
    }
    Ok(())
}

async fn run_part(part: &str) -> Result<(), String> {
    let require = |is_met: bool| is_met.then_some(()).ok_or(format!("{part} missed a target"));
    match part {
        "peers" => peers::compare().await,
        "alone" => peers::measure_alone().await,
        "kept" => kept::measure().await,
        "postgres" => postgres::measure().await,
        "scale" => scale::measure().await,
        "import" => import::measure().await,
        "round-trips" => round_trips::count().await,
        "issue-to-merge" => issue_to_merge::count().await,
        "survey" => survey::measure().await?,
        "waits" => survey::waits::measure(std::env::args().nth(2).as_deref()).await?,
        "wake-up" => require(wake_up::measure().await)?,
        "exec" => require(exec::measure().await)?,
        "gh" => require(gh::measure().await)?,
        "git" => require(git::measure().await)?,
        "git-clients" => require(git::clients::measure().await)?,
        "history" => require(history::measure().await)?,
        _ => return Err(format!("there is no benchmark called {part}")),
    }
    Ok(())
}

fn row(measure: &str, figures: &str, ratio: f64, target: f64) {
    println!(
        "| {measure} | {figures} | {ratio:.2} | {target:.2} | {} |",
        if ratio <= target { "met" } else { "MISSED" }
    );
}
