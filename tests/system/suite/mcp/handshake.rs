//! What a model is told before its first call, and how it gets the rest.

use github_sim::{Fault, Visibility};
use serde_json::{Value, json};
use system_tests::{Client, World, text};

use super::{COMMENT, comment, results::parts_of, start};

async fn instructions(client: &Client) -> String {
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    text(&client.mcp("initialize", hello).await.ok()["result"]["instructions"]).to_owned()
}

async fn tools(client: &Client) -> Vec<Value> {
    client.mcp("tools/list", json!({})).await.ok()["result"]["tools"].as_array().unwrap().clone()
}

#[tokio::test]
async fn the_handshake_and_the_tool_list_ask_github_nothing_even_after_a_restart() {
    let mut world = World::start().await;
    world.app.write("AGENTS.md", "Run the tests.");
    let client = world.agent_key(&world.local_agent(json!({})).await).await;
    world.server.restart().await;
    world.github.inject(Fault::on("*", "/**").always().hold());
    world.github.take_requests();
    let instructions = instructions(&client).await;
    assert!(tools(&client).await.iter().any(|tool| tool["name"] == "github_get_issue"));
    assert_eq!(world.github.requests().len(), 0);

    let first_line = instructions.lines().next().unwrap();
    for fact in ["Fix issues.", "Novo", "GitHub", "acme/app", "get_instructions"] {
        assert!(first_line.contains(fact), "{first_line}");
    }
    assert!(instructions.contains("`git` and `gh` work"), "{instructions}");
    assert!(!instructions.contains("another machine") && !instructions.contains("acme/other"));
}

#[tokio::test]
async fn the_instructions_stay_short_whatever_the_grant_and_the_context() {
    let world = World::start().await;
    let names: Vec<_> = (0..25).map(|number| format!("acme/{number:x<90}")).collect();
    for name in &names {
        world.github.add_repository(name, Visibility::Public);
    }
    let mut agent = world.agent_body(json!({"repositories": null})).await;
    for (lines, is_shown) in [(2, true), (50, true), (110, false), (5_000, false)] {
        let context = "Mind the rules.\n".repeat(lines);
        agent["context"] = json!(context);
        let client = world.agent_key(&world.create_agent(agent.clone()).await).await;
        let instructions = instructions(&client).await;
        assert!(
            instructions.len() < 2_000 && instructions.starts_with("Novo is"),
            "{instructions}"
        );
        assert!(instructions.lines().next().unwrap().contains(" more."), "{instructions}");
        assert_eq!(instructions.matches("Mind the").count(), if is_shown { lines } else { 0 });

        let whole = parts_of(&client, "get_instructions", json!({})).await.join("\n");
        assert!(whole.starts_with(&context) && names.iter().all(|name| whole.contains(name)));
    }
}

#[tokio::test]
async fn the_instruction_file_comes_whole_by_a_tool_and_stays_in_a_runs_rest_instructions() {
    let world = World::start().await;
    let rules: Vec<_> = (0..6_000).map(|number| format!("Rule {number}.")).collect();
    world.app.write("AGENTS.md", rules.join("\n"));
    let run = world.run(json!({"approval": "never"})).await;
    assert!(text(&run.opened["instructions"]).contains("Rule 1000."));
    assert!(!run.tool_names().await.contains(&"get_instructions".to_owned()));
    assert!(!instructions(&run.client).await.contains("Rule 0."));
    let parts = parts_of(&run.client, "get_instructions", json!({})).await;
    assert!(parts.len() > 1 && parts.join("\n").contains(&rules.join("\n")));

    world
        .github
        .inject(Fault::on("GET", "/repos/acme/app/contents/AGENTS.md").always().status(403));
    let partial = run.client.mcp_call("get_instructions", json!({})).await.text;
    assert!(partial.contains("could not be read") && partial.contains("Fix issues."), "{partial}");
}

#[tokio::test]
async fn a_private_instruction_file_counts_as_a_private_read_once_it_is_fetched() {
    let (world, client, _) = start("never").await;
    world.app.write("AGENTS.md", "Run the tests.");
    let (reader, other) = (client.in_thread("reader"), client.in_thread("other"));
    instructions(&other).await;
    assert!(reader.mcp_call("get_instructions", json!({})).await.text.contains("Run the tests."));

    world.app.set_visibility(Visibility::Public);
    assert!(!other.mcp_call(COMMENT, comment("A")).await.is_error);
    let held = reader.mcp_call(COMMENT, comment("B")).await;
    assert!(held.text.starts_with("awaiting_approval"), "{held:?}");
}

#[tokio::test]
async fn the_workspace_tools_say_that_they_act_on_another_machine() {
    let (_world, client, _) = start("always").await;
    let tools = tools(&client).await;
    let files = ["read_file", "write_file", "edit_file", "list_files", "search_files"];
    for name in files.into_iter().chain(["shell", "github_checkout"]) {
        let tool = tools.iter().find(|tool| tool["name"] == name).unwrap();
        assert!(text(&tool["description"]).contains("another machine"), "{tool}");
    }
    assert!(instructions(&client).await.contains("another machine"));
}
