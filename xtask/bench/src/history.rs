//! Lists, replays and start-up with a thousand records of each kind, and with a million.

use github_sim::Fault;
use serde_json::{Value, json};
use system_tests::{Run, Setup, World, text};

use crate::measure::{median, millis};

const SIZES: [u32; 2] = [1_000, 1_000_000];
const TARGET: f64 = 2.0;
const ROUNDS: usize = 41;
const COMMENT: &str = "github_comment_issue";

/// A gateway whose records all belong to `busy`, except for the oldest few, which are `quiet`'s.
struct Stage {
    world: World,
    busy: Run,
    probes: Vec<(&'static str, Probe)>,
}

enum Probe {
    List(String),
    Replay(Option<&'static str>),
    StartUp,
}

/// Returns whether the target is met.
pub(crate) async fn measure() -> bool {
    let mut has_passed = true;
    for (database, setup) in [
        ("SQLite", Setup::unpaced as fn() -> Setup),
        ("PostgreSQL", || Setup::unpaced().on_postgres()),
    ] {
        println!("\n| {database}, median ms | A thousand | A million | Ratio |\n|---|--:|--:|--:|");
        let mut stages = [Stage::new(setup(), SIZES[0]).await, Stage::new(setup(), SIZES[1]).await];
        for probe in 0..stages[0].probes.len() {
            // Taking turns spreads the machine's noise over both.
            let mut times = [Vec::new(), Vec::new()];
            for _ in 0..ROUNDS {
                for (stage, times) in stages.iter_mut().zip(&mut times) {
                    times.push(stage.time(probe).await);
                }
            }
            let [small, large] = times.map(median);
            println!(
                "| {} | {small:.2} | {large:.2} | {:.2} |",
                stages[0].probes[probe].0,
                large / small
            );
            has_passed &= large / small <= TARGET;
        }
    }
    println!(
        "\nThe target, a ratio of at most {TARGET}, was {}.",
        if has_passed { "met" } else { "MISSED" }
    );
    has_passed
}

fn comment() -> Value {
    json!({"number": 1, "body": "On it."})
}

impl Stage {
    async fn new(setup: Setup, size: u32) -> Self {
        let world = setup.start().await;
        world.app.open_issue("reporter", "It crashes", "");
        let quiet = world.run(json!({"approval": "never"})).await;
        quiet.call("github_close_issue", json!({"number": 404})).await;
        let url =
            text(&quiet.completed(COMMENT, comment()).await["output"]["url"]).replace('#', "%23");
        let busy = world.run(json!({"approval": "never"})).await;
        // A recovered write is matched by its content although others have followed it.
        world.github.inject(Fault::on("POST", "/repos/**").after_applying());
        world.reconcile(&busy.call_as("first", COMMENT, comment()).await).await;
        world.sql(&filling(&busy, size)).await;
        if world.server.settings.get("NOVO_DATABASE_URL").is_some() {
            // What autovacuum would have done while the tables grew.
            world.sql("ANALYZE").await;
        }

        let list = |path: &str| Probe::List(path.to_owned());
        let probes = vec![
            ("Journal", list("/v1/actions")),
            ("Journal of a quiet agent", list(&format!("/v1/actions?agentId={}", quiet.agent))),
            ("Journal of a quiet thread", list(&format!("/v1/actions?threadId={}", quiet.thread))),
            ("Journal, unknown", list("/v1/actions?status=outcome_unknown")),
            ("Journal, failed", list("/v1/actions?status=failed")),
            ("Journal by URL", list(&format!("/v1/actions?url={url}"))),
            ("Audit", list("/v1/audit")),
            ("Audit of a quiet agent", list(&format!("/v1/audit?agentId={}", quiet.agent))),
            ("Audit of a quiet run", list(&format!("/v1/audit?runId={}", quiet.id))),
            ("Audit by kind", list("/v1/audit?kind=configuration")),
            ("Audit by name", list("/v1/audit?name=agent.create")),
            ("Audit by status", list("/v1/audit?status=failed")),
            ("Audit by URL", list(&format!("/v1/audit?url={url}"))),
            ("Events, first page", list(&busy.path("/events"))),
            ("Events, last page", list(&busy.path(&format!("/events?cursor={}", size - 50)))),
            ("Replay by id", Probe::Replay(Some("first"))),
            ("Replay by content", Probe::Replay(None)),
            ("Start-up", Probe::StartUp),
        ];
        Self { world, busy, probes }
    }

    async fn time(&mut self, probe: usize) -> f64 {
        let probe = &self.probes[probe].1;
        if matches!(probe, Probe::StartUp) {
            self.world.server.stop().await;
        }
        let work = async {
            match probe {
                Probe::List(path) => drop(self.world.admin.get(path).await.items()),
                Probe::Replay(id) => {
                    let request = json!({"id": id, "name": COMMENT, "input": comment()});
                    let call =
                        self.busy.client.post(&self.busy.path("/tool-calls"), request).await.ok();
                    assert_eq!(call["replayed"], true, "{call:#}");
                }
                Probe::StartUp => self.world.server.restart().await,
            }
        };
        millis(work).await.0
    }
}

/// Copies the run's journal entry, a block of its events and its audit entry, under ids that sort
/// as the newest.
fn filling(run: &Run, size: u32) -> String {
    let count = format!(
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {size})"
    );
    let digits = "(1000000000000000 + i) || '0000000000000000'";
    let (new, new_url) = (format!("unhex({digits})"), format!("unhex(substr({digits}, 1, 24))"));
    let Run { id, thread, .. } = run;
    let (run, thread) =
        (format!("unhex(substr('{id}', 5))"), format!("unhex(substr('{thread}', 8))"));
    // Each digit as the hexadecimal of its character, since a call id is text.
    let digit = |power: u32| format!("'3' || (i / {} % 10)", 10_u32.pow(power));
    let call = (0..7).rev().map(digit).collect::<Vec<_>>().join(" || ");
    format!(
        "{count} INSERT INTO actions (organization, id, agent_id, thread_id, call_id, content, \
             status, is_open, send_deadline, settled_at, url_key, bytes, intent, outcome) \
         SELECT organization, {new}, agent_id, thread_id, unhex({call}), unhex({digits} || {digits}), \
             status, is_open, send_deadline, settled_at, {new_url}, bytes, intent, outcome \
         FROM (SELECT * FROM actions WHERE thread_id = {thread} LIMIT 1) AS one, n; \
         {count} INSERT INTO event_blocks \
         SELECT organization, run_id, last_id + i * event_count, event_count, answers, events \
         FROM (SELECT * FROM event_blocks WHERE run_id = {run} ORDER BY last_id DESC LIMIT 1) AS one, n; \
         UPDATE runs SET event_count = (SELECT max(last_id) FROM event_blocks WHERE run_id = {run}) \
         WHERE id = '{id}'; \
         {count} INSERT INTO audit (organization, id, kind, name, status, agent_id, run_id, page_key, \
             bytes, url, entry) \
         SELECT organization, {new}, kind, name, 'completed', agent_id, run_id, {new_url}, bytes, \
             'url-' || i, entry \
         FROM (SELECT * FROM audit WHERE run_id = {run} AND kind = 'tool_call' LIMIT 1) AS one, n;"
    )
}
