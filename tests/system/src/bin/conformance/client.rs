//! The MCP conformance suite's client scenarios, against the gateway as a client of tool servers.

use serde_json::{Map, Value, json};
use system_tests::{Client, Run, Setup, package_path, text};
use tokio::process::Command;

use crate::{ISOLATED, succeeds};

/// The part of this program that the suite starts for each scenario.
pub(crate) const DRIVER: &str = "drive-client";
/// The suite's other scenarios need OAuth with a person, or a person who answers a server's questions.
const SCENARIOS: [(&str, &[&str]); 2] = [
    ("2025-11-25", &["initialize", "tools_call", "sse-retry"]),
    (
        "2026-07-28",
        &[
            "tools_call",
            "request-metadata",
            "http-standard-headers",
            "http-custom-headers",
            "http-invalid-tool-headers",
            "json-schema-ref-no-deref",
        ],
    ),
];

pub(crate) async fn run() -> bool {
    let world = Setup::default().with("NOVO_OUTBOUND_ALLOW", "localhost,127.0.0.1").start().await;
    let program = std::env::current_exe().expect("a program has a path");
    let driver = format!("{} {ISOLATED} {DRIVER}", program.display());
    let mut has_passed = true;
    for (revision, scenarios) in SCENARIOS {
        for scenario in scenarios {
            let mut command =
                Command::new(package_path("conformance/node_modules/.bin/conformance"));
            command.args(["client", "--command", &driver]);
            command.args(["--scenario", scenario, "--spec-version", revision]);
            command.env("NOVO_URL", &world.server.url);
            command.env("NOVO_API_KEY", world.admin.bearer.as_ref().expect("an admin has a key"));
            has_passed &= succeeds(command.current_dir(world.folder.path())).await;
        }
    }
    has_passed
}

/// Attaches the server at `url`, and makes the calls that the scenario names, or else one of each tool.
pub(crate) async fn drive(url: &str) -> bool {
    let setting = |name: &str| std::env::var(name).unwrap_or_default();
    let admin = Client::new(&setting("NOVO_URL")).with_key(&setting("NOVO_API_KEY"));
    let server = admin.post("/v1/tool-servers", json!({"name": "suite", "url": url})).await.ok();
    let attached = json!([{"toolServerId": server["id"], "approval": "never"}]);
    let agent = admin.post("/v1/agents", json!({"capabilities": {"toolServers": attached}})).await;
    let run = Run::open(&admin, json!({"agentId": agent.ok()["id"]})).await;

    let context: Value =
        serde_json::from_str(&setting("MCP_CONFORMANCE_CONTEXT")).unwrap_or_default();
    let named =
        |call: &Value| (format!("mcp__suite__{}", text(&call["name"])), call["arguments"].clone());
    let tools = run.tools().await;
    // This scenario's server only lists its tool.
    let can_be_called = setting("MCP_CONFORMANCE_SCENARIO") != "json-schema-ref-no-deref";
    let calls: Vec<_> = match context["toolCalls"].as_array() {
        Some(calls) => calls.iter().map(named).collect(),
        None => tools.iter().filter(|_| can_be_called).map(some_call).collect(),
    };
    let mut has_passed = true;
    for (name, input) in calls {
        let call = run.call(&name, input).await;
        eprintln!("{name}: {}", call["text"]);
        has_passed &= call["status"] == "completed";
    }
    let is_dropped = |event: &Value| event["type"] == "data-novo-tool-server-unavailable";
    has_passed &= !run.events().await.iter().any(is_dropped);
    // The suite's servers wait for their streams to close.
    admin.post(&run.path("/complete"), json!({})).await.ok();
    has_passed
}

fn some_call(tool: &Value) -> (String, Value) {
    let schema = &tool["inputSchema"];
    let required = schema["required"].as_array().into_iter().flatten().map(text);
    let input = required.map(|name| {
        let value = match schema["properties"][name]["type"].as_str() {
            Some("number" | "integer") => json!(2),
            _ => json!("some"),
        };
        (name.to_owned(), value)
    });
    (text(&tool["name"]).to_owned(), input.collect::<Map<_, _>>().into())
}
