//! Approvals, and commands that are run again.

use github_sim::Fault;
use system_tests::eventually;

use super::*;

impl Scene {
    /// Runs a command until it succeeds, approving what it asks for. Gives the summaries.
    async fn see_through(&self, command: &str) -> Vec<String> {
        let mut summaries = Vec::new();
        loop {
            let output = self.run(command).await;
            if output.status.success() {
                return summaries;
            }
            let said = String::from_utf8_lossy(&output.stderr);
            assert_says(&said, "run the same command again");
            assert_says(&said, &format!("{}/console", self.world.server.url));
            summaries.extend(self.approve_all().await);
            assert!(summaries.len() < 6, "{summaries:?}");
        }
    }
}

#[tokio::test]
async fn a_write_goes_through_if_it_is_approved_while_gh_waits() {
    let scene = Scene::on(Setup::unpaced(), "always").await;
    let approve = eventually("it asks", async || scene.approve_all().await.pop());
    let (_, summary) = tokio::join!(scene.gh("gh issue edit 1 --add-label bug"), approve);
    assert_eq!(summary, "Add the labels bug on acme/app#1");
    assert_eq!(scene.world.app.issue(ISSUE).labels(), ["bug"]);
}

#[tokio::test]
async fn closing_with_a_comment_comments_once() {
    let scene = Scene::start("always").await;
    let asked = scene.see_through("gh issue close 1 -c Done").await;
    assert_eq!(asked, ["Comment on acme/app#1", "Close acme/app#1"]);
    let issue = scene.world.app.issue(ISSUE);
    assert!(!issue.is_open() && bodies(&issue) == ["Done"]);

    // Once the command is finished, the same words are a new comment.
    scene.see_through("gh issue comment 1 -b Done").await;
    assert_eq!(bodies(&issue), ["Done", "Done"]);
}

#[tokio::test]
async fn a_new_issues_assignee_is_neither_lost_nor_a_second_issue() {
    let scene = Scene::start("always").await;
    scene.see_through("gh issue create -t Typo -b Text -l bug -a ann").await;
    assert_eq!(scene.world.app.issue(3).assignees(), ["ann"]);
    assert_eq!(scene.world.github.requests_to("POST", "/repos/acme/app/issues").len(), 1);
}

#[tokio::test]
async fn a_new_pull_requests_labels_and_reviewers_are_each_sent_once() {
    let scene = Scene::start("always").await;
    scene.push_branch().await;
    let (command, before) =
        ("gh pr create -H novo/fix -t Fix -b Text -l bug -r bob", scene.writes());
    for _ in 0..2 {
        scene.fails(command).await;
        scene.approve_all().await;
    }
    let issue = scene.world.app.issue(3);
    issue.add_label("owner", "docs");
    assert_eq!(scene.see_through(command).await, ["Ask bob to review acme/app#3"]);
    assert_eq!(issue.labels(), ["docs", "bug"]);
    assert_eq!(scene.world.app.pull_request(3).requested_reviewers(), ["bob"]);
    assert_eq!(scene.writes() - before, 3);
}

#[tokio::test]
async fn a_pull_request_whose_reply_was_lost_is_found_and_gets_its_label() {
    let scene = Scene::start("never").await;
    scene.push_branch().await;
    let (command, pulls) =
        ("gh pr create -H novo/fix -t Fix -b Text -l bug", "/repos/acme/app/pulls");
    scene.world.github.inject(Fault::on("POST", pulls).after_applying().status(502));
    assert_says(&scene.fails(command).await, "may or may not have happened");
    scene.gh(command).await;
    assert_eq!(scene.world.app.issue(3).labels(), ["bug"]);
    assert_eq!(scene.world.github.requests_to("POST", pulls).len(), 1);
}

#[tokio::test]
async fn a_write_that_was_ruled_out_is_sent_when_it_is_run_again() {
    let scene = Scene::start("never").await;
    let (path, body) = ("/api/v3/repos/acme/app/issues/1/comments", json!({"body": "Seen"}));
    scene.world.github.inject(Fault::on("POST", "/repos/**").status(502));
    for _ in 0..2 {
        let unknown = scene.key.post(path, body.clone()).await;
        assert_eq!(unknown.json["code"], "github_action_outcome_unknown");
    }
    let action = scene.world.admin.get("/v1/actions").await.items().remove(0);
    let resolve = format!("/v1/actions/{}/resolve", text(&action["id"]));
    scene.world.admin.post(&resolve, json!({"verdict": "not_found"})).await.ok();
    for _ in 0..2 {
        scene.key.post(path, body.clone()).await.ok();
    }
    assert_eq!(bodies(&scene.world.app.issue(ISSUE)), ["Seen"]);
}

#[tokio::test]
async fn a_workflows_rerun_is_replayed_only_while_its_attempt_runs() {
    let scene = Scene::start("never").await;
    let run = scene.world.app.add_workflow("CI", "ci.yml").add_run("owner", "main", "failure");
    let rerun = format!("gh run rerun {} --failed", run.id());
    scene.gh(&format!("{rerun}; {rerun}")).await;
    assert_eq!(scene.writes(), 1);
    run.set_state("failure");
    scene.gh(&rerun).await;
    assert_eq!((scene.writes(), run.attempt()), (2, 3));
}
