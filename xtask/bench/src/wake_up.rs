//! From sending a decision until the approved write reaches its server, while the agent waits.

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use serde_json::json;
use system_tests::{
    Client, Setup, World,
    scripted::{Scripted, reply},
    text,
};

use crate::{
    measure::{median, percentile},
    row,
};

const DECISIONS: u32 = 21;
const OWN_NODE_MILLIS: f64 = 100.0;
const OTHER_NODE_MILLIS: f64 = 1000.0;
/// Each decision comes this much later in its wait than the last, so that they meet every phase of
/// another node's polling.
const STEP: Duration = Duration::from_millis(25);

/// Returns whether the targets are met.
pub(crate) async fn measure() -> bool {
    let setup = || Setup::unpaced().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1");
    println!(
        "\n| Decision to write | Figures | Share of target | Target | |\n|---|---|---|---|---|"
    );
    let alone = setup().start().await;
    let own = report("Own node", delays(&alone, &alone.admin).await, OWN_NODE_MILLIS);
    let shared = setup().on_postgres().start().await;
    let node = shared.add_node("second").await;
    let elsewhere = delays(&shared, &shared.admin.at(&node.url)).await;
    report("Another node, PostgreSQL", elsewhere, OTHER_NODE_MILLIS) && own
}

fn report(name: &str, delays: Vec<f64>, target: f64) -> bool {
    let (usual, slow) = (median(delays.clone()), percentile(delays, 95));
    row(name, &format!("median {usual:.1} ms, p95 {slow:.1} ms"), slow / target, 1.0);
    slow <= target
}

async fn delays(world: &World, approver: &Client) -> Vec<f64> {
    let arrivals: Arc<Vec<OnceLock<Instant>>> =
        Arc::new((0..DECISIONS).map(|_| OnceLock::new()).collect());
    let noted = arrivals.clone();
    let service = Scripted::start(move |_| {
        noted.iter().find(|arrival| arrival.set(Instant::now()).is_ok());
        reply(200, json!({}))
    })
    .await;
    let spec = json!({"openapi": "3.0.3", "paths": {"/jobs": {"post": {"operationId": "start"}}}});
    let connection = json!({"name": "jobs", "spec": spec.to_string(), "baseUrl": service.url});
    let connection = world.create("http-connections", connection).await;
    let agent = json!({"capabilities": {"http": [{"connectionId": connection}]}});
    let run = world.open_run(&world.create_agent(agent).await).await;

    let mut delays = Vec::new();
    for (turn, arrival) in (1..).zip(arrivals.iter()) {
        let asked = run.call("api__jobs__start", json!({})).await;
        let decide = async {
            tokio::time::sleep(STEP * turn).await;
            let path = format!("/v1/approvals/{}/approve", text(&asked["approvalId"]));
            let decided_at = Instant::now();
            approver.post(&path, json!({})).await.ok();
            decided_at
        };
        let (_, decided_at) = tokio::join!(run.completed("wait_for_approval", json!({})), decide);
        let delay = *arrival.get().expect("the write has arrived") - decided_at;
        delays.push(delay.as_secs_f64() * 1000.0);
    }
    delays
}
