//! Every kind of call through every way in, the admin's lists and screens, and the longer waits, each
//! on a usual input and on ten times that.

mod admin;
mod cases;
mod doors;
mod scene;
pub(crate) mod waits;

use std::time::{Duration, Instant};

use reqwest::Method;
use system_tests::{Client, local_shell};

use self::{cases::CASES, doors::Door, scene::Scene};
use crate::{
    Stage,
    contender::{Contender, text_of},
    measure::{median, millis, read_times},
};

const SIZES: [usize; 2] = [1, 10];
const TIME_FOR_A_FIGURE: Duration = Duration::from_millis(100);
const LEAST_SAMPLES: usize = 5;

pub(crate) async fn measure() -> Result<(), String> {
    tool_calls().await;
    admin::measure().await;
    waits::measure(None).await
}

async fn tool_calls() {
    let mut stage = Stage::start(|world| {
        for size in SIZES {
            scene::seed_github(world, size);
        }
    })
    .await;
    let mut scenes = Vec::new();
    for size in SIZES {
        scenes.push(Scene::set(&stage.world, size).await);
    }
    let floors = floors(&stage, &scenes[0]).await;

    let mut rows = CASES.map(|case| format!("| {} |", case.title));
    for name in Door::NAMES {
        let door = Door::open(name, &mut stage, &scenes).await;
        for (case, row) in CASES.iter().zip(&mut rows) {
            let usual = typical(async || case.time(&door, &scenes[0]).await).await;
            let tenfold = typical(async || case.time(&door, &scenes[1]).await).await;
            row.extend([" ", &cell(usual, tenfold), " |"]);
        }
        door.close().await;
    }
    println!(
        "\n| Median ms (and its growth at ten times the input) | {} |",
        Door::NAMES.join(" | ")
    );
    println!("|---|{}\n{}\n\n{floors}", "--:|".repeat(Door::NAMES.len()), rows.join("\n"));
}

/// What the stand-ins take when they are called directly.
async fn floors(stage: &Stage, scene: &Scene) -> String {
    let github = median(read_times(&Contender::direct(&stage.upstream.url), 200).await);
    let client = Client::keeping_connections(&scene.server_url);
    let adapter =
        typical(async || millis(text_of(client.request(Method::GET, "/notes/0"))).await.0).await;

    let world = &stage.world;
    let token = world.github.installation("acme").expect("it is connected").token("contents:read");
    let url = world.app.clone_url().replace("://", &format!("://x-access-token:{token}@"));
    let list = async || local_shell(world.folder.path(), &format!("git ls-remote {url}"));
    let git = typical(async || millis(list()).await.0).await;
    format!(
        "Without the gateway: GitHub's API {github:.2} ms, an adapter's server {adapter:.2} ms, \
         `git ls-remote` {git:.1} ms."
    )
}

/// The median of the milliseconds that `time` reports. A first call warms up and is not counted.
async fn typical(mut time: impl AsyncFnMut() -> f64) -> f64 {
    time().await;
    let (mut times, start) = (Vec::new(), Instant::now());
    while times.len() < LEAST_SAMPLES || start.elapsed() < TIME_FOR_A_FIGURE {
        times.push(time().await);
    }
    median(times)
}

/// Growth that outruns the input is bold.
fn cell(usual: f64, tenfold: f64) -> String {
    let growth = tenfold / usual;
    let (decimals, bold) =
        (if usual < 10.0 { 2 } else { 0 }, if growth > 10.0 { "**" } else { "" });
    format!("{usual:.decimals$} ({bold}×{growth:.1}{bold})")
}
