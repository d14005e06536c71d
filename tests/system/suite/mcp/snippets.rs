//! The console's snippets. `cargo xtask clients` runs them in the real clients.

use serde_json::{Value, json};
use system_tests::{local_command, package_path, text};

const GATEWAY: &str = "http://127.0.0.1:1";
const KEY: &str = "novo_agent_0";

fn snippets() -> Vec<Value> {
    let source = std::fs::read_to_string(package_path("../../crates/console/assets/snippets.js"));
    let access = json!({"publicUrl": GATEWAY, "key": KEY, "isLocal": true});
    let script =
        format!("{}console.log(JSON.stringify(clientSnippets({access})))", source.unwrap());
    let mut node = local_command("node", &package_path(""));
    let output = node.args(["--input-type=module", "--eval", &script]).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn each_client_is_told_to_leave_the_asking_to_the_gateway() {
    let snippets = snippets();
    for (id, setting) in [
        ("claude", "--allowedTools=mcp__novo"),
        ("codex", r#"default_tools_approval_mode = "approve""#),
        ("cursor-permissions", r#""novo:*""#),
    ] {
        let snippet = snippets.iter().find(|snippet| snippet["id"] == id).unwrap();
        assert!(text(&snippet["text"]).contains(setting), "{snippet}");
    }
}

#[test]
fn the_demo_prints_the_consoles_snippets() {
    let snippets = snippets();
    for (label, printed) in ::demo::client_snippets(GATEWAY, KEY) {
        let snippet = snippets.iter().find(|snippet| snippet["label"] == label).unwrap();
        assert_eq!(snippet["text"], printed);
    }
}
