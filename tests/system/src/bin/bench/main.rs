//! `cargo xtask bench`: the release binary beside its peers, in one run, on one upstream. Grants,
//! fencing, the audit trail and the journal are on; only pacing and rate limits are off.

mod contender;
mod import;
mod measure;
mod operation;
mod peers;
mod scale;
mod upstream;

use std::sync::Arc;

use serde_json::json;
use system_tests::{Client, Run, Setup, World};

use crate::{contender::Contender, upstream::Upstream};

const ROUNDS: usize = 5;
const READS_IN_FLIGHT: usize = 8;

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
        let setup = Setup::default().with("NOVO_LOG_LEVEL", "info");
        let mut world = setup
            .with("NOVO_GITHUB_WRITES_PER_MINUTE", 0)
            .with("NOVO_RUN_CALLS_PER_MINUTE", 0)
            .start()
            .await;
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
        Contender::novo(
            self.world.server.pid(),
            self.pool.with_key(system_tests::text(&run.opened["token"])),
        )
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
    match part.as_deref() {
        Some("peers") => peers::compare().await,
        Some("scale") => scale::measure().await,
        Some("import") => import::measure().await,
        None => {
            peers::compare().await;
            scale::measure().await;
            import::measure().await;
        }
        Some(other) => return Err(format!("there is no benchmark called {other}")),
    }
    Ok(())
}

fn row(measure: &str, figures: &str, ratio: f64, target: f64) {
    println!(
        "| {measure} | {figures} | {ratio:.2} | {target:.2} | {} |",
        if ratio <= target { "met" } else { "MISSED" }
    );
}
