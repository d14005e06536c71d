//! A rule holds however a call is spelled and whichever tool makes it, and a misspelled one is refused.

use serde_json::json;
use system_tests::{Laptop, World, text};

use super::{COMMENT, comment, rules::set_rules, start, waiting};
use crate::commenting::assert_says;

const DENIED: &str = "denied_by_rule";
const TRIGGER: &str = "github_trigger_workflow";
const UPSERT: &str = "github_upsert_pull_request";

#[tokio::test]
async fn another_spelling_or_a_default_does_not_get_round_a_rule() {
    let git = json!({"merge": {"requiredChecks": []}});
    let (world, run) = start(json!({"approval": "never", "git": git})).await;
    let tip = world.app.write("README.md", "# App\n");
    world.app.set_branch("staging", &tip);
    world.app.add_workflow("CI", "ci.yml");
    let id = world.app.add_workflow("Production", "prod.yml").id().to_string();
    run.completed("github_create_branch", json!({"branch": "novo/a"})).await;
    let file = json!({"branch": "novo/a", "path": "a", "content": "a", "message": "Add"});
    run.completed("github_create_or_update_file", file).await;
    let open = json!({"branch": "novo/a", "title": "Fix"});
    let pull = run.completed(UPSERT, open.clone()).await["output"].take();
    let based = ["github_create_branch", "github_create_pull_request", UPSERT];
    let rules = json!([
        {"tools": [TRIGGER], "when": "input.workflow == 'prod.yml' || input.ref == 'main'", "then": "deny"},
        {"tools": based, "when": "has(input.base) && input.base == 'main'", "then": "deny"},
        {"tools": ["github_merge_pull_request"], "when": "has(input.method)", "then": "deny"},
    ]);
    set_rules(&world, &run, rules).await.ok();
    for (name, input) in [
        (TRIGGER, json!({"workflow": ".github/workflows/prod.yml", "ref": "staging"})),
        (TRIGGER, json!({"workflow": id, "ref": "staging"})),
        (TRIGGER, json!({"workflow": "ci.yml", "ref": "refs/heads/main"})),
        (TRIGGER, json!({"workflow": "ci.yml"})),
        ("github_create_branch", json!({"branch": "novo/b"})),
        ("github_create_pull_request", open),
        (UPSERT, json!({"branch": "novo/a", "title": "Another title"})),
        (
            "github_merge_pull_request",
            json!({"number": pull["number"], "headSha": pull["headSha"]}),
        ),
    ] {
        let error = run.failed(name, input, DENIED).await;
        assert_says(text(&error["message"]), "a rule denies");
    }
    run.completed(TRIGGER, json!({"workflow": "ci.yml", "ref": "staging"})).await;

    let rules = json!([
        {"tools": [TRIGGER], "when": "input.ref == 'main'", "then": "allow"},
        {"when": "repository == 'Acme/App'", "then": "deny"},
    ]);
    set_rules(&world, &run, rules).await.ok();
    run.completed(TRIGGER, json!({"workflow": "ci.yml"})).await;
    run.failed(COMMENT, comment("Hello."), DENIED).await;
}

#[tokio::test]
async fn a_rule_about_a_tool_holds_for_another_that_does_its_job() {
    let (world, run) = start(json!({"approval": "never", "extendedTools": true})).await;
    world.app.write("README.md", "# App\n");
    run.completed("github_create_branch", json!({"branch": "novo/a"})).await;
    let files = |path: &str| json!({"branch": "novo/a", "message": "Add", "files": [{"path": path, "content": "a"}]});
    run.completed("github_commit_files", files("a")).await;
    let upsert = |draft: bool| json!({"branch": "novo/a", "title": "Fix", "draft": draft});
    let update = "github_update_issue";
    let rules = json!([
        {"tools": [update, UPSERT], "then": "allow"},
        {"tools": ["github_close_issue", "github_create_pull_request"], "then": "deny"},
        {"tools": ["github_add_labels"], "when": "'ship' in input.labels", "then": "ask"},
        {"tools": ["github_create_or_update_file"], "when": "input.path == 'b'", "then": "deny"},
    ]);
    set_rules(&world, &run, rules).await.ok();
    run.failed(update, json!({"number": 1, "state": "closed"}), DENIED).await;
    run.failed(UPSERT, upsert(true), DENIED).await;
    run.failed("github_commit_files", files("b"), DENIED).await;
    waiting(&run, "a", update, json!({"number": 1, "labels": ["ship"]})).await;
    waiting(&run, "b", "github_create_issue", json!({"title": "New", "labels": ["ship"]})).await;
    run.completed(update, json!({"number": 1, "labels": ["bug"]})).await;

    // A last rule for every tool does not take back what an earlier one allows.
    let rules = json!([
        {"tools": ["github_mark_pull_request_ready"], "then": "deny"},
        {"tools": [UPSERT], "then": "allow"},
        {"then": "deny"},
    ]);
    set_rules(&world, &run, rules).await.ok();
    run.completed(UPSERT, upsert(true)).await;
    run.failed(UPSERT, upsert(false), DENIED).await;
}

#[tokio::test]
async fn a_misspelled_rule_is_refused_with_its_likely_meaning() {
    let (world, run) = start(json!({})).await;
    let meant = r#"Did you mean "github_comment_issue""#;
    let nested = format!("{}true{}", "(".repeat(900), ")".repeat(900));
    let conditions = [
        ("repository == 'app'", "'owner/name'"),
        ("repository in ['acme/app', 'Acme/App']", "same capitals"),
        ("effect == 'Write'", "'read' or 'write'"),
        ("tool == 'github_coment_issue'", meant),
        ("input.number == '1'", "leave out the quotes"),
        ("has(input.Body)", "`input.body`"),
        ("repository = 'acme/app'", "`==`"),
        ("owned and effect == 'write'", "`&&`"),
        ("not owned", "`!`"),
        ("files.any(path, path == 'a')", "`exists`"),
        (&nested, "nested too deeply"),
    ];
    let conditions = conditions.map(|(when, cause)| (json!({"when": when, "then": "deny"}), cause));
    let tools = [
        "comment_issue",
        "GitHub_comment_issue",
        "mcp__novo__github_comment_issue",
        " github_comment_issue",
    ];
    let tools = tools.map(|tool| (json!({"tools": [tool], "then": "deny"}), meant));
    for (rule, cause) in conditions.into_iter().chain(tools) {
        let reply = set_rules(&world, &run, json!([rule])).await;
        assert_eq!(reply.status, 400, "{rule}");
        assert_says(text(&reply.json["error"]["message"]), cause);
    }
    let others =
        json!({"tools": ["shell", "mcp__jira__*"], "when": "has(input.Body)", "then": "ask"});
    set_rules(&world, &run, json!([others])).await.ok();
}

#[tokio::test]
async fn a_rule_about_writes_lets_git_read_unless_it_needs_an_argument_of_the_read() {
    let world = World::start().await;
    world.app.write("README.md", "# App\n");
    let agent = world.local_agent(json!({})).await;
    let run = world.open_run(&agent).await;
    let laptop = Laptop::new(&world, &world.agent_key(&agent).await).await;
    for (when, passes) in [
        ("has(input.body) && input.body.contains('@all')", true),
        ("effect == 'write' && has(input.repository)", true),
        ("has(input.repository)", false),
        ("size(input) > 9", false),
    ] {
        set_rules(&world, &run, json!([{"when": when, "then": "deny"}])).await.ok();
        let output = laptop.run("git ls-remote https://github.com/acme/app").await;
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.success(), passes, "{when}: {said}");
        assert_eq!(said.contains("`effect == 'write' &&"), !passes, "{when}: {said}");
    }
}
