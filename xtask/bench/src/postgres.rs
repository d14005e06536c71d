//! What one node and two carry on PostgreSQL, and the statements that a call takes. The server is
//! the tests' own: it shares the machine, and does not sync its disk.

mod statements;

use system_tests::{Client, Setup};

use self::statements::Counter;
use crate::{
    READS_IN_FLIGHT, ROUNDS, Stage, WRITES_IN_FLIGHT,
    contender::Contender,
    measure::{SETTLING, calls_in_a_round, median, next_turn},
    operation::Operation,
};

const LOADS: [(Operation, usize); 2] =
    [(Operation::Issue, READS_IN_FLIGHT), (Operation::Comment, WRITES_IN_FLIGHT)];
const LONE_CALLS: u32 = 10;
const DATABASE_URL: &str = "NOVO_DATABASE_URL";

pub(crate) async fn measure() {
    let mut stage = Stage::start_on(Setup::unpaced().on_postgres(), |_| {}).await;
    compare_nodes(&stage).await;
    count_statements(&mut stage).await;
}

/// Each caller has a thread of its own, which stays on one node.
async fn callers(stage: &Stage, urls: &[&str], count: usize) -> Vec<Contender> {
    let mut callers = Vec::new();
    for url in urls.iter().cycle().take(count) {
        let run = stage.world.open_run(&stage.run.agent).await;
        let client = Client::keeping_connections(url).with_key(run.token());
        callers.push(Contender::novo(stage.world.server.pid(), client));
    }
    callers
}

async fn compare_nodes(stage: &Stage) {
    println!("\n| PostgreSQL, calls a second | One node | Two nodes |\n|---|--:|--:|");
    let second = stage.world.add_node("second").await;
    let urls = [stage.world.server.url.as_str(), second.url.as_str()];
    for (operation, in_flight) in LOADS {
        let groups =
            [callers(stage, &urls[..1], in_flight).await, callers(stage, &urls, in_flight).await];
        let mut rates = [Vec::new(), Vec::new()];
        for _ in 0..ROUNDS {
            for (callers, rates) in groups.iter().zip(&mut rates) {
                rates.push(f64::from(calls_in_a_round(callers, operation, next_turn).await));
            }
        }
        let [one, two] = rates.map(median);
        println!("| {}, {in_flight} in flight | {one:.0} | {two:.0} |", operation.title());
    }
}

/// The counts include what a node asks meanwhile by itself, and its check of a run each second.
async fn count_statements(stage: &mut Stage) {
    println!("\n| PostgreSQL, statements for each call | Alone | Under load |\n|---|--:|--:|");
    let settings = stage.world.server.settings.clone();
    let (counter, url) = Counter::insert(settings.get(DATABASE_URL).expect("a database")).await;
    stage.world.server.settings = settings.with(DATABASE_URL, url);
    stage.world.server.restart().await;
    for (operation, in_flight) in LOADS {
        let callers = callers(stage, &[stage.world.server.url.as_str()], in_flight).await;
        let call_alone = async || {
            callers[0].call(operation, next_turn()).await;
            tokio::time::sleep(SETTLING).await;
        };
        call_alone().await;
        counter.take();
        for _ in 0..LONE_CALLS {
            call_alone().await;
        }
        let alone = f64::from(counter.take()) / f64::from(LONE_CALLS);
        let calls = calls_in_a_round(&callers, operation, next_turn).await;
        tokio::time::sleep(SETTLING).await;
        let loaded = f64::from(counter.take()) / f64::from(calls);
        println!("| {} | {alone:.1} | {loaded:.2} |", operation.title());
    }
}
