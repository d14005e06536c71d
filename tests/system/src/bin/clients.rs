//! `cargo xtask clients`: the real Claude Code and Codex take an issue to a merged pull request.
//!
//! They call home, so each runs on a [`Laptop`], beside its scripted model from `xtask/clients`.
//! This side plays GitHub's CI and the person who approves.

use std::time::{Duration, Instant};

use github_sim::File;
use serde_json::json;
use system_tests::{Laptop, Setup, World, package_path, text};

const RUNS: [&str; 4] = ["claude-mcp", "codex-mcp", "claude-gh", "codex-gh"];
const TIME_LIMIT: Duration = Duration::from_mins(10);
/// A push, a pull request and a merge.
const WRITES: usize = 3;

#[tokio::main]
async fn main() -> Result<(), String> {
    let chosen: Vec<_> = std::env::args().skip(1).collect();
    if let Some(unknown) = chosen.iter().find(|name| !RUNS.contains(&name.as_str())) {
        return Err(format!("{unknown} is none of {}", RUNS.join(", ")));
    }
    for name in RUNS {
        if chosen.is_empty() || chosen.iter().any(|each| each == name) {
            run(name).await;
        }
    }
    Ok(())
}

async fn run(name: &str) {
    println!("\n== {name}");
    let (started, (client, route)) = (Instant::now(), name.split_once('-').expect("a run's name"));
    let world = Setup::default().with("NOVO_LOG_LEVEL", "info").start().await;
    seed(&world);
    let agent = match route {
        "gh" => world.local_agent(json!({})).await,
        _ => world.create_agent(world.agent_body(json!({})).await).await,
    };
    let laptop = Laptop::new(&world, &world.agent_key(&agent).await).await;
    let driver = package_path("../../xtask/clients/main.mjs");
    let mut driver = laptop.command(&["node", &driver.to_string_lossy(), client, route]);
    tokio::select! {
        status = driver.status() => assert!(status.expect("bubblewrap runs").success(), "{name} failed"),
        () = oversee(&world) => {}
        () = tokio::time::sleep(TIME_LIMIT) => panic!("{name} did not end"),
    }

    let pulls = world.app.pull_requests();
    assert!(pulls.len() == 1 && pulls[0].merge_commit().is_some(), "nothing was merged");
    assert!(world.app.read("main", "greet.sh").is_some_and(|file| file.ends_with(b"Hello\n")));
    let actions = world.admin.get("/v1/actions").await.items();
    assert!(actions.iter().all(|action| action["approvalId"].is_string()), "{actions:#?}");
    assert_eq!(actions.len(), WRITES, "{actions:#?}");
    println!("Merged in {} s, with {WRITES} approved writes.", started.elapsed().as_secs());
}

fn seed(world: &World) {
    let rules: Vec<_> = (1..=5_000).map(|number| format!("Rule {number}.\n")).collect();
    let files = [
        ("greet.sh", File::Executable("#!/bin/sh\necho Helo\n".into())),
        ("AGENTS.md", rules.concat().into()),
    ];
    world.app.commit("main", "Greet", files);
    world.app.open_issue("reporter", "greet.sh says Helo", "It should say Hello.");
}

/// Approves whatever waits, and reports a passed check on each branch that appears.
async fn oversee(world: &World) {
    let mut checked = world.app.refs();
    loop {
        for (name, sha) in world.app.refs() {
            if checked.insert(name, sha.clone()).is_none() {
                world.app.set_check_run(&sha, "test", "success");
            }
        }
        for approval in world.admin.get("/v1/approvals?status=pending").await.items() {
            world.approve(text(&approval["id"])).await;
            println!("  A person approves: {}", text(&approval["summary"]));
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}
