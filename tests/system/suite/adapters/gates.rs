use std::collections::HashSet;

use serde_json::json;
use system_tests::{package_path, text};

use super::{
    servers::{DEAD_URL, Scripted, node},
    *,
};

const GET_NOTE: &str = "api__acme__getNote";

#[tokio::test]
async fn call_tool_has_the_real_tools_effect_approval_and_journal() {
    let (world, api) = (setup().start().await, Scripted::always(200, json!({})).await);
    let run = start_run(
        &world,
        notes_agent(&world, &api.url, json!({"deferSchemas": true}), "always").await,
    )
    .await;
    assert_eq!(run.tool_names().await, ["find_tools", "call_tool", "wait_for_approval"]);
    let found = run.completed("find_tools", json!({"query": "read a note", "limit": 1})).await;
    assert_eq!(
        (text(&found["output"]["tools"][0]["name"]), text(&found["output"]["nextCursor"])),
        (GET_NOTE, "1")
    );
    run.completed("call_tool", json!({"name": GET_NOTE, "input": {"id": 1}})).await;
    run.failed("call_tool", json!({"name": "call_tool"}), "invalid_input").await;

    let (tool, input) = ("api__acme__deleteNote", json!({"id": 1}));
    let wrapped = json!({"name": tool, "input": input});
    let waiting = run.call_as("a", "call_tool", wrapped.clone()).await;
    let approval = world.approve(text(&waiting["approvalId"])).await;
    assert_eq!((text(&approval["tool"]), &approval["input"]), (tool, &input));
    assert_eq!(run.call_as("a", "call_tool", wrapped).await["status"], "completed");
    assert_eq!(run.call_as("a", tool, input).await["replayed"], true);
    assert_eq!(api.received().len(), 2);
}

#[tokio::test]
async fn a_required_skill_holds_calls_until_this_run_has_loaded_it() {
    let (mut world, api) = (setup().start().await, Scripted::always(200, json!({})).await);
    let agent = notes_agent(&world, &api.url, json!({"requiredSkill": "notes"}), "always").await;
    let skill =
        |name| json!({"name": name, "description": "For notes", "instructions": "Be brief."});
    let run =
        start_run(&world, with(agent, json!({"skills": [skill("notes"), skill("other")]}))).await;
    run.completed("load_skill", json!({"name": "other"})).await;
    run.failed("load_skill", json!({"name": "missing"}), "invalid_input").await;
    for tool in [GET_NOTE, "api__acme__deleteNote"] {
        run.failed(tool, json!({"id": 1}), "skill_required").await;
    }
    assert!(api.received().is_empty());

    assert_eq!(run.completed("load_skill", json!({"name": "notes"})).await["text"], "Be brief.");
    world.server.restart().await;
    run.completed(GET_NOTE, json!({"id": 1})).await;
    world.resume(&run).await.failed(GET_NOTE, json!({"id": 1}), "skill_required").await;
}

#[tokio::test]
async fn a_result_keeps_to_its_cap_and_says_that_it_was_cut() {
    let (world, api) =
        (setup().start().await, Scripted::always(200, json!("é".repeat(9_000))).await);
    for trusted in [false, true] {
        let fields = json!({"maxResultBytes": 3_000, "trusted": trusted});
        let run = start_run(&world, notes_agent(&world, &api.url, fields, "never").await).await;
        let shown = run.completed(GET_NOTE, json!({"id": 1})).await["text"].take();
        assert!((2_500..=3_000).contains(&text(&shown).len()));
        assert_eq!(text(&shown).contains("</untrusted-"), !trusted);
        assert_says(&shown, "of 18002. Ask for less");
    }
}

#[tokio::test]
async fn disabling_stops_an_approved_write_on_another_node_at_once() {
    let (world, api) =
        (setup().on_postgres().start().await, Scripted::always(200, json!({})).await);
    let agent = notes_agent(&world, &api.url, json!({}), "always").await;
    let path =
        format!("/v1/http-connections/{}", text(&agent["capabilities"]["http"][0]["connectionId"]));
    let (run, node) = (start_run(&world, agent).await, world.add_node("second").await);
    let delete =
        async || run.at(&node.url).call_as("a", "api__acme__deleteNote", json!({"id": 1})).await;
    world.approve(text(&delete().await["approvalId"])).await;

    world.admin.patch(&path, json!({"enabled": false})).await.ok();
    assert_eq!(delete().await["error"]["code"], "tool_not_available");
    assert!(run.tool_names().await.is_empty() && api.received().is_empty());
}

#[tokio::test]
async fn two_adapters_whose_tools_would_share_names_cannot_be_attached() {
    let world = setup().start().await;
    let mut servers = Vec::new();
    for name in ["crm eu", "crm/eu"] {
        servers.push(json!({"toolServerId": register(&world, "tool-servers", json!({"name": name, "url": DEAD_URL})).await}));
    }
    let refusal =
        world.admin.post("/v1/agents", json!({"capabilities": {"toolServers": servers}})).await;
    assert_says(&refusal.refused(400, "invalid_request")["message"], "mcp__crm_eu__");
}

#[tokio::test]
async fn githubs_description_maps_whole_and_defers_to_under_500_tokens() {
    let (world, api) = (setup().start().await, Scripted::always(200, json!({})).await);
    let file = package_path("node_modules/@octokit/openapi/generated/api.github.com.json");
    let fields = json!({"name": "github", "spec": std::fs::read_to_string(file).unwrap(), "deferSchemas": true});
    let agent = notes_agent(&world, &api.url, fields, "never").await;
    let id = text(&agent["capabilities"]["http"][0]["connectionId"]);
    let report = world.admin.post(&format!("/v1/http-connections/{id}/test"), json!({})).await.ok();
    let [upload] = &report["skipped"].as_array().unwrap()[..] else { panic!("not one is skipped") };
    assert_says(&upload["reason"], "`https://uploads.github.com`; add that to `allowedOrigins`");
    let tools = report["tools"].as_array().unwrap();
    assert_eq!(tools.iter().map(|tool| text(&tool["name"])).collect::<HashSet<_>>().len(), 1_233);
    for tool in tools {
        let schema = &tool["inputSchema"];
        assert!(
            text(&tool["name"]).len() <= 53
                && schema["type"] == "object"
                && schema["properties"].is_object()
        );
        assert!(["anyOf", "oneOf", "allOf"].iter().all(|union| schema.get(union).is_none()));
        assert!(!schema.to_string().contains("\"$ref\""));
    }

    let run = start_run(&world, agent).await;
    let listed = json!(run.tools().await).to_string();
    let counted = node("suite/adapters/node/count-tokens.mjs").arg(listed).output().await.unwrap();
    let tokens: usize = String::from_utf8(counted.stdout).unwrap().trim().parse().unwrap();
    println!("The deferred tool list has {tokens} tokens.");
    assert!(tokens < 500);

    let found = run.completed("find_tools", json!({"query": "create an issue"})).await;
    let name = &found["output"]["tools"][0]["name"];
    let input = json!({"owner": "acme", "repo": "app", "body": {"title": "Crash"}});
    run.completed("call_tool", json!({"name": name, "input": input})).await;
    assert_eq!(api.last().line, "POST /repos/acme/app/issues");
}
