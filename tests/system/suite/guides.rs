//! Follows each guide as its reader would. `page` says how a guide marks its blocks.

mod browser;
mod page;
mod reader;
mod terminal;

// One for each guide, under its name.
mod embedding;
mod fewer_approvals;
mod hosted_agent;
mod local_agent;
mod own_systems;
mod team;

use std::fs;

use serde_json::json;
use system_tests::{World, package_path, text};
use tokio::process::Command;

#[tokio::test]
async fn each_guide_has_a_test_and_a_place_in_the_readme() {
    let listed = Command::new(std::env::current_exe().unwrap()).arg("--list").output().await;
    let tests = String::from_utf8(listed.unwrap().stdout).unwrap();
    let readme = fs::read_to_string(package_path("../../README.md")).unwrap();
    for guide in fs::read_dir(package_path(page::FOLDER)).unwrap() {
        let file = guide.unwrap().file_name().into_string().unwrap();
        let module = format!("guides::{}::", file.trim_end_matches(".md").replace('-', "_"));
        assert!(tests.contains(&module), "no test follows {file}");
        assert!(readme.contains(&format!("(docs/guides/{file})")), "README.md leaves out {file}");
    }
}

#[tokio::test]
async fn the_readme_counts_the_tools_that_each_kind_of_agent_gets() {
    let world = World::start().await;
    let readme = fs::read_to_string(package_path("../../README.md")).unwrap();
    let hosted = async |github| world.create_agent(world.agent_body(github).await).await;
    let mut missing = Vec::new();
    for (kind, agent) in [
        ("On your machine", world.local_agent(json!({})).await),
        ("Hosted", hosted(json!({})).await),
        ("Hosted, with `extendedTools`", hosted(json!({"extendedTools": true})).await),
    ] {
        let listed = world.agent_key(&agent).await.mcp("tools/list", json!({})).await.ok();
        let tools = listed["result"]["tools"].as_array().unwrap();
        let names: Vec<_> = tools.iter().map(|tool| text(&tool["name"])).collect();
        let github = names.iter().filter(|name| name.starts_with("github_")).count();
        let logs = if names.contains(&"github_get_job_logs") { "Yes" } else { "No" };
        let row = format!("| {kind} | {github} | {} | {logs} |", names.len());
        if !readme.contains(&row) {
            missing.push(row);
        }
    }
    assert!(missing.is_empty(), "README.md should have {missing:#?}");
}
