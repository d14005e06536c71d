//! How much the database grows with each call. Each call is stored before the next begins, which
//! costs the most: calls that overlap are compressed together.

use serde_json::{Value, json};

use crate::{Run, World};

const TEXT_BYTES: usize = 200;
/// A test runner's report, which has words that repeat and numbers that do not.
const MEGABYTE_OF_OUTPUT: &str = "awk 'BEGIN { for (n = 0; n < 30000; n++) \
    printf \"test module_%d::case_%d ... ok (%d ms)\\n\", n / 40, rand() * 100000, rand() * 1000 }' \
    | head -c 1000000";

pub struct Measure {
    pub title: &'static str,
    pub bytes: u32,
    pub target: u32,
}

/// The averages of `calls` reads and comments, and of a few commands.
pub async fn measure(world: &World, calls: u32) -> [Measure; 3] {
    let words: Vec<_> = include_str!("../../../LICENSE-APACHE").split_whitespace().collect();
    let prose = words.join(" ");
    let text = |turn: u32| &prose[turn as usize * 37 % (prose.len() - TEXT_BYTES)..][..TEXT_BYTES];
    for turn in 1..=calls {
        world.app.open_issue("reporter", "It crashes", text(turn));
    }
    let mut agent = world.agent_body(json!({"approval": "never"})).await;
    agent["workspace"] = json!({"type": "managed"});
    let run = world.open_run(&world.create_agent(agent).await).await;

    let without_id = async |tool: &str, input: Value| {
        let result = run.client.mcp_call(tool, input).await;
        assert!(!result.is_error, "{result:?}");
    };
    let read = async |turn: u32| without_id("github_get_issue", json!({"number": turn})).await;
    let comment = async |turn: u32| {
        without_id("github_comment_issue", json!({"number": turn, "body": text(turn)})).await;
    };
    let shell = async |_: u32| drop(run.shell(MEGABYTE_OF_OUTPUT).await);
    [
        ("a read of a 200-byte issue", growth(world, &run, calls, read).await, 1_300),
        ("a 200-byte comment", growth(world, &run, calls, comment).await, 2_000),
        ("1 MB of shell output with an id", growth(world, &run, 2, shell).await, 300_000),
    ]
    .map(|(title, bytes, target)| Measure { title, bytes, target })
}

async fn growth(world: &World, run: &Run, calls: u32, call: impl AsyncFn(u32)) -> u32 {
    let before = world.server.settings.bytes_kept().await;
    for turn in 1..=calls {
        call(turn).await;
        // A list first stores whatever is waiting.
        run.client.get(&run.path("/events?limit=1")).await.ok();
    }
    (world.server.settings.bytes_kept().await - before) / calls
}
