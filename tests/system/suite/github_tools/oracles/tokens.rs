//! What the tools cost a model, in `o200k_base` tokens. `--nocapture` prints the figures.

use serde_json::{Value, json};
use system_tests::text;

use super::{
    count_tokens,
    examples::{answered, examples},
};
use crate::github_tools::scene::Scene;

const MAX_AVERAGE_DEFINITION: usize = 110;
const LIST_LENGTH: usize = 30;

/// What `@github-tools/sdk` 1.16.0, the leanest peer, keeps of each item: its name for a fact,
/// and where GitHub has it.
const PEER_FACTS: [(&str, &str); 11] = [
    ("number", "/number"),
    ("title", "/title"),
    ("state", "/state"),
    ("url", "/html_url"),
    ("author", "/user/login"),
    ("labels", "/labels"),
    ("branch", "/head/ref"),
    ("base", "/base/ref"),
    ("draft", "/draft"),
    ("createdAt", "/created_at"),
    ("updatedAt", "/updated_at"),
];

fn as_the_peer_lists(item: &Value) -> Value {
    let is_pull = item.get("head").is_some();
    let facts =
        PEER_FACTS.iter().filter_map(|&(name, pointer)| match (name, item.pointer(pointer)?) {
            ("labels", _) if is_pull => None,
            ("labels", labels) => {
                Some((name, labels.as_array()?.iter().map(|label| label["name"].clone()).collect()))
            }
            (_, value) => Some((name, value.clone())),
        });
    facts.collect()
}

/// How a row states one of the peer's facts.
fn as_we_list(name: &str, fact: &Value) -> String {
    match name {
        "number" => format!("\n{fact}\t"),
        "url" => format!("{}/NUMBER", text(fact).rsplit_once('/').unwrap().0),
        "labels" => format!("\t{}\t", text(&fact[0])),
        "draft" => if fact == true { "\tdraft\t" } else { "\topen\t" }.into(),
        "createdAt" | "updatedAt" => text(fact).replace(['-', ':'], ""),
        _ => format!("\t{}", text(fact)),
    }
}

#[tokio::test]
async fn a_definition_averages_at_most_110_tokens() {
    let mut scene = Scene::start().await;
    for repositories in [json!(["acme/app"]), Value::Null] {
        scene.configure(json!({"repositories": repositories})).await;
        let tools = scene.allow_everything().await;
        let definitions = tools.iter().map(|tool| {
            json!({"name": tool["name"], "description": tool["description"], "inputSchema": tool["inputSchema"]})
        });
        let total: usize = definitions.map(|each| count_tokens(&each.to_string())).sum();
        println!("{} definitions for {repositories}: {total} tokens", tools.len());
        assert!(total <= MAX_AVERAGE_DEFINITION * tools.len(), "{total} for {}", tools.len());
    }
}

#[tokio::test]
async fn a_list_of_30_has_the_leanest_peers_facts_in_half_its_tokens() {
    let scene = Scene::start().await;
    for (tool, list) in [("github_list_issues", "issues"), ("github_list_pull_requests", "pulls")] {
        let path = format!("/repos/acme/app/{list}");
        let mut item = examples(&path).remove(0)[0].take();
        item["pull_request"].take();
        let call =
            answered(&scene, tool, &json!({}), &[(path, json!(vec![&item; LIST_LENGTH]))]).await;

        let facts = as_the_peer_lists(&item);
        for (name, fact) in facts.as_object().unwrap() {
            let times = if name == "url" { 1 } else { LIST_LENGTH };
            let stated = call.text.matches(&as_we_list(name, fact)).count();
            assert!(stated >= times, "{name} in {}", call.text);
        }
        let theirs = count_tokens(&json!({"items": vec![facts; LIST_LENGTH]}).to_string());
        let ours = count_tokens(&call.text);
        println!("{LIST_LENGTH} {list}: {ours} tokens, and the peer's {theirs}");
        assert!(ours * 2 <= theirs, "{ours} against {theirs}");
    }
}

#[test]
fn the_count_is_that_of_o200k_base() {
    assert_eq!([count_tokens("Hello, world!"), count_tokens("1234567890")], [4, 4]);
}
