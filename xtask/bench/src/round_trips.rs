//! How many requests each GitHub tool sends, and how many of them wait for one another. Minting a
//! token is left out, as it is when the token is warm.

mod tour;

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    time::{Duration, Instant},
};

use github_sim::{Credential, Fault, LoggedRequest};
use parking_lot::Mutex;
use serde_json::{Value, json};
use system_tests::{Run, Setup, World, text};

use crate::measure::chain_lengths;

const DELAY: Duration = Duration::from_millis(100);

/// A run with every GitHub tool, and the requests of each call that it has made.
struct Counter {
    world: World,
    run: Run,
    calls: Mutex<Vec<Counted>>,
}

struct Counted {
    title: String,
    /// The requests that were out together, in order.
    waves: Vec<Vec<String>>,
}

pub(crate) async fn count() {
    let world = Setup::unpaced().start().await;
    let connection = format!("/v1/github-connections/{}", world.connection().await);
    world.admin.patch(&connection, json!({"access": {"account": true}})).await.ok();
    let offered = format!("/v1/agents/{}/tools", world.run(json!({})).await.agent);
    let offered = world.admin.get(&offered).await.items();
    let mut tools: Vec<_> = offered.iter().map(|tool| text(&tool["name"])).collect();
    let run = world.run(json!({"approval": "never", "allowedTools": tools})).await;

    delay_replies(&world);
    let counter = Counter { world, run, calls: Mutex::default() };
    tour::make(&counter).await;

    let mut calls = counter.calls.into_inner();
    calls.sort_by_key(|call| Reverse(call.waves.len()));
    println!("\n| Call | In a row | Requests | Which |\n|---|--:|--:|---|");
    let (single, several): (Vec<_>, Vec<_>) =
        calls.iter().partition(|call| call.waves.concat().len() == 1);
    for Counted { title, waves } in several {
        let which: Vec<_> = waves.iter().map(|wave| describe(wave)).collect();
        println!(
            "| {title} | {} | {} | {} |",
            waves.len(),
            waves.concat().len(),
            which.join(" → ")
        );
    }
    let single: Vec<_> = single.iter().map(|call| call.title.as_str()).collect();
    println!("\nOne request: {}.", single.join("; "));
    tools.retain(|tool| !calls.iter().any(|call| tool_of(&call.title) == *tool));
    assert!(tools.is_empty(), "the tour leaves out {tools:?}");
}

impl Counter {
    /// Makes a call that must complete, and returns its output.
    async fn call(&self, title: &str, input: Value) -> Value {
        self.record(title, self.run.completed(&tool_of(title), input)).await["output"].take()
    }

    async fn record<T>(&self, title: &str, work: impl Future<Output = T>) -> T {
        self.world.github.take_requests();
        let result = work.await;
        let mut requests = self.world.github.take_requests();
        requests.retain(|request| request.credential != Credential::App);
        self.calls.lock().push(Counted { title: title.into(), waves: waves(&requests) });
        result
    }
}

/// Makes requests that do not wait for one another overlap.
pub(crate) fn delay_replies(world: &World) {
    // The older fault acts, so mints are spared.
    world.github.inject(Fault::on("*", "/app/**").delay(Duration::ZERO).always());
    world.github.inject(Fault::on("*", "/**").delay(DELAY).always());
}

/// The labels of the requests that were out together, in order.
pub(crate) fn waves(requests: &[LoggedRequest]) -> Vec<Vec<String>> {
    let span = |request: &LoggedRequest| {
        // One that the call did not wait for has no answer yet.
        let end = request.reply.as_ref().map_or_else(Instant::now, |reply| reply.sent_at);
        (request.arrived_at, end)
    };
    let lengths = chain_lengths(&requests.iter().map(span).collect::<Vec<_>>());
    let mut waves = vec![Vec::new(); lengths.iter().copied().max().unwrap_or(0)];
    for (request, length) in requests.iter().zip(lengths) {
        waves[length - 1].push(label(request));
    }
    waves
}

/// A title is a tool's name without `github_`, and after a comma whatever sets the call apart.
fn tool_of(title: &str) -> String {
    format!("github_{}", title.split(',').next().unwrap_or(title))
}

/// Such as `pulls + 8 × git/trees`.
pub(crate) fn describe(wave: &[String]) -> String {
    let mut counts = BTreeMap::<&str, usize>::new();
    for label in wave {
        *counts.entry(label).or_default() += 1;
    }
    let counted = |(label, count)| {
        if count == 1 { String::from(label) } else { format!("{count} × {label}") }
    };
    counts.into_iter().map(counted).collect::<Vec<_>>().join(" + ")
}

/// Its path below the repository, without ids, and its method unless that is `GET`.
fn label(request: &LoggedRequest) -> String {
    let path = request
        .named_path
        .trim_start_matches("/repos/acme/app")
        .trim_start_matches("/acme/app.git");
    let words: Vec<_> = path
        .split('/')
        .filter(|word| !word.is_empty() && !word.contains(|letter: char| letter.is_ascii_digit()))
        .collect();
    let path = if words.is_empty() { "repository".to_owned() } else { words.join("/") };
    format!("{} {path}", request.method).trim_start_matches("GET ").to_owned()
}
