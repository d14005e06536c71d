//! Writes that are refused, with nothing sent.

use super::*;

#[tokio::test]
async fn a_flag_that_no_tool_has_refuses_its_command() {
    let scene = Scene::start("never").await;
    let run = scene.world.app.add_workflow("CI", "ci.yml").add_run("owner", "main", "failure");
    for (command, words) in [
        (&*format!("gh run rerun {} --debug", run.id()), "enable_debug_logging"),
        ("gh pr merge 2 -s -A a@example.com", "authorEmail"),
        ("gh label create new", "--add-label"),
        ("gh api -X DELETE repos/acme/app/git/refs/heads/theirs", "novo/"),
    ] {
        assert_says(&scene.fails(command).await, words);
    }
    assert_eq!(scene.writes(), 0);
}

#[tokio::test]
async fn a_write_outside_the_grant_or_the_tool_filter_is_refused() {
    let scene = Scene::start("never").await;
    let outside = scene.world.other.open_issue("reporter", "Elsewhere", "").node_id();
    let close =
        format!(r#"mutation {{ closeIssue(input: {{issueId: "{outside}"}}) {{ __typename }} }}"#);
    let reply = scene.key.post("/api/graphql", json!({"query": close})).await.ok();
    assert_eq!(reply["errors"][0]["extensions"]["code"], "repository_not_granted");
    let open = scene.key.post("/api/v3/repos/acme/other/issues", json!({"title": "a"})).await;
    assert_eq!(open.json["code"], "repository_not_granted");

    let blocked = json!({"approval": "never", "blockedTools": ["github_close_issue"]});
    let key = scene.world.agent_key(&scene.world.local_agent(blocked).await).await;
    let close = key.patch("/api/v3/repos/acme/app/issues/1", json!({"state": "closed"})).await;
    assert_eq!(close.json["code"], "tool_not_available");
    assert_eq!(scene.writes(), 0);
}

#[tokio::test]
async fn a_denial_is_printed_with_its_reason() {
    let scene = Scene::start("always").await;
    scene.fails("gh issue comment 1 -b Hello").await;
    let deny = format!("/v1/approvals/{}/deny", text(&scene.pending().await[0]["id"]));
    scene.world.admin.post(&deny, json!({"reason": "Too early"})).await.ok();
    assert_says(&scene.fails("gh issue comment 1 -b Hello").await, "Too early");
    assert_eq!(scene.writes(), 0);
}

#[tokio::test]
async fn a_writes_reply_shows_no_more_than_the_agent_may_read() {
    let scene = Scene::start("never").await;
    let blocked = json!({"approval": "never", "blockedTools": ["github_get_issue"]});
    let key = scene.world.agent_key(&scene.world.local_agent(blocked).await).await;
    let reply = key.patch("/api/v3/repos/acme/app/issues/1", json!({"title": "New"})).await.ok();
    assert!(reply["number"] == ISSUE && reply.get("body").is_none(), "{reply}");
    assert_eq!(scene.world.app.issue(ISSUE).title(), "New");
}

#[tokio::test]
async fn a_write_that_needs_no_call_still_counts_against_the_rate() {
    let scene = Scene::on(Setup::default().with("NOVO_RUN_CALLS_PER_MINUTE", 2), "never").await;
    let mut statuses = Vec::new();
    for _ in 0..3 {
        statuses.push(scene.key.delete("/api/v3/repos/acme/app/issues/1/labels").await.status);
    }
    assert_eq!((statuses, scene.writes()), (vec![204, 204, 429], 0));
}

#[tokio::test]
async fn an_everyday_command_that_is_refused_names_the_next_step() {
    let scene = Scene::start("never").await;
    scene.world.app.set_branch("novo/by-hand", "main");
    for (command, words) in [
        ("gh pr update-branch 2", "merge its base"),
        ("gh repo list acme", "gh repo view"),
        ("gh pr create -H novo/unpushed -t Fix -b Fix", "Push it first"),
        ("gh pr close 2 -d", "ask a person to delete it"),
        ("gh api -X DELETE repos/acme/app/git/refs/heads/novo/by-hand", "ask a person to delete"),
        ("gh release create v1 -n Notes", "--draft"),
    ] {
        assert_says(&scene.fails(command).await, words);
    }
}
