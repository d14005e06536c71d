//! One decision covers a piece of work, and nothing beyond it.

use futures_util::future::join_all;
use serde_json::{Value, json};
use system_tests::{Run, Setup, World, text};

use super::{COMMENT, comment, comments, start, waiting};
use crate::commenting::{self, assert_says, trail};

const BRANCH: &str = "novo/fix";
const MERGE: &str = "github_merge_pull_request";

/// Makes a call that must wait, approves it with `scope` and sends it. Gives the decision.
async fn decided(world: &World, run: &Run, name: &str, input: Value, scope: &str) -> Value {
    let id = format!("decided-{name}");
    let approval = waiting(run, &id, name, input.clone()).await;
    let decision = world.approve_with(&approval, scope).await["decision"].take();
    let call = run.call_as(&id, name, input).await;
    assert_eq!(call["status"], "completed", "{call:#}");
    decision
}

async fn asks(run: &Run, name: &str, input: Value) -> String {
    let call = run.call(name, input).await;
    assert_eq!(call["status"], "awaiting_approval", "{call:#}");
    text(&call["approvalId"]).to_owned()
}

async fn scopes(world: &World, approval: &str) -> Vec<String> {
    let approval = world.admin.get(&format!("/v1/approvals/{approval}")).await.ok();
    approval["scopes"].as_array().unwrap().iter().map(|it| text(&it["scope"]).into()).collect()
}

fn standing_path(decision: &Value) -> String {
    format!("/v1/standing-approvals/{}", text(&decision["standingApprovalId"]))
}

#[tokio::test]
async fn from_issue_to_merge_takes_two_decisions() {
    let world = World::start().await;
    world.app.write("README.md", "# App\n");
    world.app.open_issue("reporter", "It crashes", "");
    world.app.add_collaborator("reviewer", github_sim::Role::Push);
    let run = world.run(json!({"extendedTools": true})).await;
    let commit = async |line: &str| {
        run.shell(&format!(
            "cd app && echo {line} >> fix.txt && git add . && git commit -qm {line}"
        ))
        .await
    };
    let push = json!({"branch": BRANCH});
    run.completed("github_checkout", push.clone()).await;
    commit("first").await;
    let decision = decided(&world, &run, "github_push_branch", push.clone(), "branch").await;

    let open =
        json!({"branch": BRANCH, "title": "Fix the crash", "body": "Fixes #1", "draft": true});
    run.completed("github_upsert_pull_request", open).await;
    let failed = world.app.add_workflow("CI", "ci.yml").add_run("owner", BRANCH, "failure");
    run.completed("github_rerun_workflow_run", json!({"runId": failed.id()})).await;
    let pull = world.app.pull_request(2);
    pull.start_thread("reviewer", "fix.txt", 1, "Handle the empty case.");
    commit("second").await;
    run.completed("github_push_branch", push.clone()).await;
    let threads =
        run.completed("github_get_pull_request_review_threads", json!({"number": 2})).await;
    let mut words = text(&threads["text"]).split(' ');
    let thread = words.find(|word| word.starts_with("PRRT_")).unwrap();
    for (name, input) in [
        ("github_reply_to_review_comment", json!({"threadId": thread, "body": "Done."})),
        ("github_resolve_review_thread", json!({"threadId": thread})),
        ("github_comment_pull_request", json!({"number": 2, "body": "Ready."})),
        ("github_add_labels", json!({"number": 2, "labels": ["bug"]})),
        ("github_request_reviewers", json!({"number": 2, "reviewers": ["reviewer"]})),
        ("github_mark_pull_request_ready", json!({"number": 2})),
    ] {
        let call = run.completed(name, input).await;
        assert_eq!(call["standingApprovalId"], decision["standingApprovalId"], "{name}");
    }
    world.app.set_check_run(&pull.head_sha(), "test", "success");
    decided(&world, &run, MERGE, json!({"number": 2, "headSha": pull.head_sha()}), "call").await;
    run.completed("github_delete_branch", push).await;

    assert!(pull.merge_commit().is_some() && world.app.branch(BRANCH).is_none());
    assert_eq!(world.admin.get("/v1/approvals").await.items().len(), 2);
    let entry = trail(&world, "name=github_comment_pull_request").await.remove(0);
    assert_eq!(entry["standingApprovalId"], decision["standingApprovalId"]);
    assert_eq!(entry["decidedBy"], decision["by"]);
}

#[tokio::test]
async fn triage_of_twenty_issues_takes_one_decision_and_frees_the_calls_that_wait() {
    let world = Setup::unpaced().start().await;
    world.app.add_collaborator("dana", github_sim::Role::Push);
    let calls = (1..=20).flat_map(|number| {
        world.app.open_issue("reporter", "It crashes", "");
        let last = match number % 2 {
            0 => ("github_close_issue", json!({"number": number})),
            _ => ("github_update_issue", json!({"number": number, "assignees": ["dana"]})),
        };
        let label = ("github_add_labels", json!({"number": number, "labels": ["bug"]}));
        [label, (COMMENT, json!({"number": number, "body": "Thanks."})), last]
    });
    let calls: Vec<_> = calls.collect();
    let run = world.run(json!({"extendedTools": true})).await;
    let mut asked = Vec::new();
    for (id, (name, input)) in calls.iter().enumerate().take(6) {
        asked.push(waiting(&run, &id.to_string(), name, input.clone()).await);
    }
    let rewrite = asks(&run, "github_update_issue", json!({"number": 1, "title": "Spam"})).await;
    assert_eq!(scopes(&world, &asked[0]).await, ["call", "triage", "tool"]);
    world.approve_with(&asked[0], "triage").await;

    let pending = world.admin.get("/v1/approvals?status=pending").await.items();
    assert_eq!(pending.iter().map(|it| text(&it["id"])).collect::<Vec<_>>(), [rewrite]);
    let waited = run.completed("wait_for_approval", json!({"approvalIds": asked})).await;
    let results = waited["output"]["data"].as_array().unwrap().iter();
    assert_eq!(results.map(|call| text(&call["status"])).collect::<Vec<_>>(), ["completed"; 6]);
    for (name, input) in calls.into_iter().skip(6) {
        run.completed(name, input).await;
    }
    assert!(!world.app.issue(20).is_open());
    assert_eq!(world.app.issue(19).assignees(), ["dana"]);
}

#[tokio::test]
async fn a_branchs_approval_covers_no_other_branch_fork_thread_issue_or_merge() {
    let world = World::start().await;
    world.app.write("README.md", "# App\n");
    world.app.open_issue("reporter", "It crashes", "");
    let theirs = world.app.open_pull_request("colleague", "theirs", "Theirs", "").number();
    let fork = world.app.fork("owner");
    let forked = world.app.open_pull_request_from(&fork, "owner", BRANCH, "Alike", "").number();
    let run = world.run(json!({})).await;
    decided(&world, &run, "github_create_branch", json!({"branch": BRANCH}), "branch").await;
    let file = json!({"branch": BRANCH, "path": "a.txt", "content": "a", "message": "Add"});
    run.completed("github_create_or_update_file", file).await;
    let open = json!({"branch": BRANCH, "title": "Fix"});
    let own = run.completed("github_create_pull_request", open).await["output"].take();

    let on = |number: u64| json!({"number": number, "body": "Hello."});
    asks(&run, "github_create_branch", json!({"branch": "novo/other"})).await;
    asks(&run, "github_comment_pull_request", on(theirs)).await;
    asks(&run, "github_comment_pull_request", on(forked)).await;
    asks(&run, COMMENT, on(1)).await;
    let on_own = on(own["number"].as_u64().unwrap());
    asks(&world.open_run(&run.agent).await, "github_comment_pull_request", on_own.clone()).await;
    world.resume(&run).await.completed("github_comment_pull_request", on_own).await;

    world.app.set_check_run(text(&own["headSha"]), "test", "success");
    let merge =
        asks(&run, MERGE, json!({"number": own["number"], "headSha": own["headSha"]})).await;
    assert_eq!(scopes(&world, &merge).await, ["call"]);
    let approve = format!("/v1/approvals/{merge}/approve");
    world.admin.post(&approve, json!({"scope": "tool"})).await.refused(400, "invalid_request");
}

#[tokio::test]
async fn a_branchs_approval_covers_no_base_branch_retargeting_or_closing_of_anothers_work() {
    const UPDATE: &str = "github_update_pull_request";
    let world = World::start().await;
    let tip = world.app.write("README.md", "# App\n");
    world.app.set_branch("release", &tip);
    let theirs = world.app.open_pull_request("colleague", "theirs", "Theirs", "").number();
    let git = json!({"baseBranches": ["main", "release"]});
    let run = world.run(json!({"extendedTools": true, "git": git})).await;
    let workflow = world.app.add_workflow("CI", "ci.yml");
    for base in ["main", "release"] {
        let rerun = json!({"runId": workflow.add_run("owner", base, "failure").id()});
        let approval = asks(&run, "github_rerun_workflow_run", rerun).await;
        assert_eq!(scopes(&world, &approval).await, ["call", "tool"]);
    }

    let hello = json!({"number": theirs, "body": "Hello."});
    decided(&world, &run, "github_comment_pull_request", hello, "branch").await;
    asks(&run, UPDATE, json!({"number": theirs, "state": "closed"})).await;
    asks(&run, UPDATE, json!({"number": theirs, "base": "release"})).await;

    decided(&world, &run, "github_create_branch", json!({"branch": BRANCH}), "branch").await;
    let file = json!({"branch": BRANCH, "path": "a.txt", "content": "a", "message": "Add"});
    run.completed("github_create_or_update_file", file).await;
    let open = json!({"branch": BRANCH, "title": "Fix"});
    let own = run.completed("github_create_pull_request", open).await["output"]["number"].take();
    asks(&run, UPDATE, json!({"number": own, "base": "release"})).await;
    run.completed(UPDATE, json!({"number": own, "state": "closed"})).await;
}

#[tokio::test]
async fn a_call_without_prose_has_its_arguments_as_its_excerpt() {
    let (world, run) = start(json!({})).await;
    world.app.write("README.md", "# App\n");
    asks(&run, "github_create_branch", json!({"branch": BRANCH})).await;
    let rows = world.admin.get("/v1/approvals/summaries").await.items();
    assert_eq!(rows[0]["excerpt"], "branch: novo/fix");
}

#[tokio::test]
async fn a_once_approval_is_listed_and_can_be_withdrawn_after_its_first_write() {
    let (world, run) = start(json!({"approval": "once"})).await;
    let decision = decided(&world, &run, COMMENT, comment("First."), "call").await;
    run.completed(COMMENT, comment("Second.")).await;
    let listed = world.admin.get("/v1/standing-approvals").await.items();
    assert_eq!(listed, [world.admin.get(&standing_path(&decision)).await.ok()]);
    assert_says(text(&listed[0]["description"]), "in acme/app with any input until its run ends");

    world.admin.delete(&standing_path(&decision)).await.ok();
    asks(&run, COMMENT, comment("Third.")).await;
    world.admin.delete(&standing_path(&decision)).await.refused(404, "not_found");
    assert_eq!(trail(&world, "status=withdrawn").await[0]["standingApprovalId"], listed[0]["id"]);
    assert_eq!(comments(&world), 2);
}

#[tokio::test]
async fn no_write_is_claimed_after_the_withdrawal_that_it_races_on_another_node() {
    let (world, run) = commenting::start(Setup::unpaced().on_postgres(), "always").await;
    let other = world.add_node("other").await;
    let decision = decided(&world, &run, COMMENT, comment("First."), "tool").await;
    let there = run.at(&other.url);
    let write_until_asked = async |_| {
        let mut sent = 0_usize;
        while there.call(COMMENT, comment("More.")).await["status"] == "completed" {
            sent += 1;
        }
        sent
    };
    let withdraw = async {
        let has_begun = async || (comments(&world) > 4).then_some(());
        system_tests::eventually("writes pass", has_begun).await;
        world.admin.delete(&standing_path(&decision)).await.ok();
        world.admin.get("/v1/actions?limit=1000").await.items().len()
    };
    let (sent, claimed) = tokio::join!(join_all((0..4).map(write_until_asked)), withdraw);
    assert_eq!([comments(&world), 1 + sent.iter().sum::<usize>()], [claimed; 2]);
    assert_eq!(world.admin.get("/v1/approvals?status=pending").await.items().len(), 4);
}
