//! An agent's rules decide before its other settings.

use serde_json::{Value, json};
use system_tests::{Reply, Run, World, text};

use super::{COMMENT, comment, comments, start, waiting};
use crate::commenting::{assert_says, trail};

const WRITE_FILE: &str = "github_create_or_update_file";
const READ_FILE: &str = "github_get_file_content";

pub(super) async fn set_rules(world: &World, run: &Run, rules: Value) -> Reply {
    world.admin.patch(&format!("/v1/agents/{}", run.agent), json!({"rules": rules})).await
}

async fn preset(world: &World, id: &str) -> Vec<Value> {
    let presets = world.admin.get("/v1/rule-presets").await.items();
    presets.iter().find(|preset| preset["id"] == id).unwrap()["rules"].as_array().unwrap().clone()
}

fn file(path: &str) -> Value {
    json!({"branch": "novo/fix", "path": path, "content": "text", "message": "Add"})
}

#[tokio::test]
async fn the_first_matching_rule_decides_and_the_audit_trail_names_it() {
    let (world, run) = start(json!({})).await;
    let rules = json!([
        {"tools": ["github_comment_*"], "when": "input.body.contains('@all')", "then": "deny", "reason": "No mass mentions"},
        {"when": "repository == 'acme/app' && has(input.number) && input.number == 1", "then": "allow"},
    ]);
    assert_eq!(set_rules(&world, &run, rules.clone()).await.ok()["rules"], rules);
    let error = run.failed(COMMENT, comment("Hello @all"), "denied_by_rule").await;
    assert_says(text(&error["message"]), "No mass mentions");
    run.completed(COMMENT, json!({"repository": "ACME/App", "number": "1", "body": "Hi"})).await;
    waiting(&run, "a", "github_create_issue", json!({"title": "No rule matches"})).await;

    let entries = trail(&world, "kind=tool_call").await;
    assert_eq!(
        entries.iter().map(|entry| entry["rule"].clone()).collect::<Vec<_>>(),
        [
            json!(null),
            json!({"index": 1, "then": "allow"}),
            json!({"index": 0, "then": "deny", "reason": "No mass mentions"}),
        ]
    );
    assert_eq!(comments(&world), 1);
}

#[tokio::test]
async fn a_faulty_rule_is_refused_when_it_is_saved_and_every_preset_is_accepted() {
    let (world, run) = start(json!({})).await;
    for (rule, cause) in [
        (json!({"when": "tool ==", "then": "deny"}), "rules[0].when"),
        (json!({"when": "branch == 'main'", "then": "deny"}), "`branch` is unknown"),
        (json!({"tools": ["github_merge_pr"], "then": "deny"}), "no tool matches"),
        (json!({"then": "block"}), "rules[0].then"),
    ] {
        let reply = set_rules(&world, &run, json!([rule])).await;
        assert_says(&reply.text, cause);
        reply.refused(400, "invalid_request");
    }
    for preset in world.admin.get("/v1/rule-presets").await.items() {
        set_rules(&world, &run, preset["rules"].clone()).await.ok();
    }
}

#[tokio::test]
async fn a_condition_of_any_depth_is_refused_or_evaluated() {
    let (world, run) = start(json!({"approval": "never"})).await;
    for (open, close) in [
        ("(", ")"),
        ("[1].exists(x, ", ")"),
        ("[1].all(x, false || true && ", ")"),
        ("[1].filter(x, ", ") == [1]"),
        ("false ? false : ", ""),
        ("", " == true"),
    ] {
        let mut outcomes = Vec::new();
        for depth in (2..=17).chain([2000 / (open.len() + close.len()) - 4]) {
            let when = format!("{}true{}", open.repeat(depth), close.repeat(depth));
            let saved = set_rules(&world, &run, json!([{"when": when, "then": "deny"}])).await;
            if saved.status == 200 {
                let error = run.failed(COMMENT, comment("Hello."), "denied_by_rule").await;
                assert_says(text(&error["message"]), "a rule denies");
            }
            outcomes.push(saved.status);
        }
        assert_eq!((outcomes[0], outcomes[16]), (200, 400), "{open}{close}");
    }
}

#[tokio::test]
async fn a_rule_that_cannot_be_evaluated_or_that_denies_stops_even_an_approved_call() {
    let (world, run) = start(json!({})).await;
    world.approve(&waiting(&run, "a", COMMENT, comment("Hello.")).await).await;
    for rule in [
        json!({"when": "input.missing", "then": "allow"}),
        json!({"when": "!owned", "then": "deny"}),
    ] {
        set_rules(&world, &run, json!([rule])).await.ok();
        let call = run.call_as("a", COMMENT, comment("Hello.")).await;
        assert_eq!(call["error"]["code"], "denied_by_rule", "{call:#}");
    }
    assert_eq!(comments(&world), 0);
}

#[tokio::test]
async fn reads_are_decided_in_their_normal_form_and_for_each_repository_that_they_reach() {
    let (world, run) =
        start(json!({"repositories": ["acme/app", "acme/other"], "extendedTools": true})).await;
    world.app.write("secrets/key.txt", "hidden");
    world.app.write("notes.txt", "held");
    let rules = json!([
        {"when": "repository == 'acme/other'", "then": "deny"},
        {"tools": [READ_FILE], "when": "input.path.startsWith('secrets/')", "then": "deny"},
        {"tools": [READ_FILE], "then": "ask"},
        {"when": "effect == 'write'", "then": "deny"},
    ]);
    set_rules(&world, &run, rules).await.ok();
    let read = |path: &str| json!({"repository": "acme/app", "path": path});
    for path in ["secrets/key.txt", "/secrets/key.txt", "./secrets/key.txt"] {
        run.failed(READ_FILE, read(path), "denied_by_rule").await;
    }
    run.failed("github_search_issues", json!({"query": "crash"}), "denied_by_rule").await;
    let shell = json!({"name": "shell", "input": {"command": "true"}});
    let without_id = run.client.post(&run.path("/tool-calls"), shell).await.ok();
    assert_eq!(without_id["error"]["code"], "denied_by_rule");

    world.approve(&waiting(&run, "a", READ_FILE, read("notes.txt")).await).await;
    assert_says(text(&run.call_as("a", READ_FILE, read("notes.txt")).await["text"]), "held");
}

#[tokio::test]
async fn own_work_is_free_and_only_an_approval_of_a_rules_own_question_answers_it() {
    let (world, run) = start(json!({})).await;
    world.app.write("README.md", "# App\n");
    let theirs = world.app.open_pull_request("colleague", "theirs", "Theirs", "").number();
    let sensitive = preset(&world, "sensitive-files").await;
    let own_issues = vec![json!({"tools": [COMMENT], "when": "owned", "then": "allow"})];
    let rules = [sensitive, preset(&world, "own-branches").await, own_issues].concat();
    set_rules(&world, &run, json!(rules)).await.ok();
    run.completed("github_create_branch", json!({"branch": "novo/fix"})).await;
    run.completed(WRITE_FILE, file("a.txt")).await;
    let open = json!({"branch": "novo/fix", "title": "Fix"});
    let own = run.completed("github_create_pull_request", open).await["output"]["number"].take();
    run.completed("github_comment_pull_request", json!({"number": own, "body": "Hi"})).await;
    waiting(&run, "a", "github_comment_pull_request", json!({"number": theirs, "body": "Hi"}))
        .await;

    let issue = json!({"title": "A follow-up"});
    world.approve(&waiting(&run, "b", "github_create_issue", issue.clone()).await).await;
    let own = run.call_as("b", "github_create_issue", issue).await["output"]["number"].take();
    run.completed(COMMENT, json!({"number": own, "body": "Hi"})).await;
    waiting(&run, "c", COMMENT, comment("Hi")).await;

    set_rules(&world, &run, json!([rules[0]])).await.ok();
    world.approve_with(&waiting(&run, "d", WRITE_FILE, file("b.txt")).await, "branch").await;
    let held = waiting(&run, "e", WRITE_FILE, file("migrations/1.sql")).await;
    let approved = world.approve_with(&held, "branch").await;
    assert_eq!(approved["rule"], rules[0]);
    assert_says(text(&approved["scopes"][1]["description"]), "will not ask again");
    run.completed(WRITE_FILE, file("migrations/2.sql")).await;
}

#[tokio::test]
async fn unsaved_rules_are_tried_on_recent_calls() {
    let (world, run) = start(json!({"approval": "never"})).await;
    world.app.write("docs/a.md", "text");
    run.completed(READ_FILE, json!({"path": "/docs/a.md"})).await;
    run.completed("github_create_branch", json!({"branch": "novo/fix"})).await;
    run.completed(WRITE_FILE, file("Cargo.lock")).await;
    run.completed(COMMENT, comment("Hello.")).await;
    run.failed(COMMENT, json!({}), "invalid_input").await;
    let rules = json!([
        {"when": "'Cargo.lock' in files", "then": "ask"},
        {"when": "owned", "then": "allow"},
        {"when": "effect == 'read' && input.path == 'docs/a.md'", "then": "deny"},
    ]);
    let path = format!("/v1/agents/{}/try-rules", run.agent);
    let trial = world.admin.post(&path, json!({"rules": rules})).await.ok();
    let tried = trial["data"].as_array().unwrap().iter();
    assert_eq!(
        tried.map(|it| json!([it["tool"], it["outcome"], it["rule"]["index"]])).collect::<Vec<_>>(),
        [
            json!([COMMENT, "no_match", null]),
            json!([WRITE_FILE, "ask", 0]),
            json!(["github_create_branch", "allow", 1]),
            json!([READ_FILE, "deny", 2]),
        ]
    );
    run.completed(READ_FILE, json!({"path": "docs/a.md"})).await;
}
