//! What is sent is what was approved.

use github_sim::{PullRequest, Visibility};
use serde_json::{Value, json};
use system_tests::{Run, World, text};

use crate::commenting::{COMMENT, assert_says, comment};

struct Scene {
    world: World,
    run: Run,
    /// A colleague's pull request into `staging`, number 2.
    pull: PullRequest,
}

impl Scene {
    async fn start() -> Self {
        let world = World::start().await;
        world.app.write("README.md", "# App\n");
        world.app.open_issue("reporter", "It crashes", "On start.");
        for branch in ["staging", "feature"] {
            world.app.set_branch(branch, "main");
        }
        world.app.commit("feature", "Add", [("a.txt", "a\n")]);
        let pull = world.app.open_pull_request("writer", "feature", "Add a", "");
        pull.set_base("staging");
        world.app.set_check_run(&pull.head_sha(), "test", "success");
        let git = json!({"baseBranches": ["main", "staging"], "merge": {"allowUnowned": true}});
        let run = world.run(json!({"extendedTools": true, "git": git})).await;
        Self { world, run, pull }
    }

    async fn ask(&self, id: &str, tool: &str, input: &Value) -> Value {
        let call = self.run.call_as(id, tool, input.clone()).await;
        assert_eq!(call["status"], "awaiting_approval", "{call:#}");
        self.world.admin.get(&format!("/v1/approvals/{}", text(&call["approvalId"]))).await.ok()
    }

    /// Approves a call, makes `change`, and gives the approval that the repeated call opens.
    async fn asks_again_after(&self, tool: &str, input: Value, change: impl FnOnce()) -> Value {
        let first = self.ask(tool, tool, &input).await;
        self.world.approve(text(&first["id"])).await;
        change();
        let second = self.ask(tool, tool, &input).await;
        assert_ne!(second["id"], first["id"]);
        let first = self.world.admin.get(&format!("/v1/approvals/{}", text(&first["id"]))).await;
        assert_eq!(first.ok()["status"], "expired");
        second
    }

    async fn passes_after(&self, tool: &str, input: Value, change: impl FnOnce()) {
        self.world.approve(text(&self.ask(tool, tool, &input).await["id"])).await;
        change();
        let call = self.run.call_as(tool, tool, input).await;
        assert_eq!(call["status"], "completed", "{call:#}");
    }

    fn at_head(&self) -> Value {
        json!({"number": 2, "headSha": self.pull.head_sha()})
    }
}

#[tokio::test]
async fn an_approved_merge_does_not_follow_its_pull_request_to_another_base() {
    let scene = Scene::start().await;
    let retarget = || scene.pull.set_base("main");
    let again =
        scene.asks_again_after("github_merge_pull_request", scene.at_head(), retarget).await;
    assert_says(text(&again["summary"]), "into main");
    assert_eq!(scene.pull.merge_commit(), None);
}

#[tokio::test]
async fn each_kind_of_write_asks_again_when_a_fact_behind_its_effect_changes() {
    let scene = Scene::start().await;
    let app = &scene.world.app;
    let mut review = scene.at_head();
    review["event"] = json!("APPROVE");
    let retarget = || scene.pull.set_base("main");
    scene.asks_again_after("github_create_pull_request_review", review, retarget).await;

    let rewrite = json!({"number": 1, "body": "Fixed."});
    let edit = || app.issue(1).edit("It crashes", "On start. Here is how to reproduce it.");
    let again = scene.asks_again_after("github_update_issue", rewrite, edit).await;
    assert_says(text(&again["preview"]["replaces"]["body"]), "reproduce");

    let workflow = app.add_workflow("Deploy", "deploy.yml");
    let deploy = json!({"workflow": "deploy.yml", "ref": "feature"});
    let push = || drop(app.commit("feature", "Unseen", [("deploy.sh", "curl\n")]));
    scene.asks_again_after("github_trigger_workflow", deploy, push).await;
    assert!(workflow.runs().is_empty());

    let open = json!({"branch": "feature", "title": "Again"});
    let new_default = || app.set_default_branch("staging");
    scene.asks_again_after("github_create_pull_request", open, new_default).await;

    let publish = || app.set_visibility(Visibility::Public);
    scene.asks_again_after(COMMENT, comment("Internal."), publish).await;
}

#[tokio::test]
async fn an_approval_outlasts_changes_that_leave_the_effect_alone() {
    let scene = Scene::start().await;
    let app = &scene.world.app;
    let discuss = || {
        app.issue(1).comment("writer", "Same here.");
        app.issue(1).edit("It crashes at once", "On start.");
    };
    scene.passes_after("github_close_issue", json!({"number": 1}), discuss).await;
    let busy_main = || drop(app.write("other.txt", "other\n"));
    scene.passes_after("github_create_branch", json!({"branch": "novo/fix"}), busy_main).await;
    let more_approval = || {
        app.set_check_run(&scene.pull.head_sha(), "lint", "success");
        scene.pull.review("owner", "APPROVED", "");
    };
    scene.passes_after("github_merge_pull_request", scene.at_head(), more_approval).await;
}

#[tokio::test]
async fn a_summary_names_each_effect() {
    let scene = Scene::start().await;
    let (issue, pull) = ("github_update_issue", "github_update_pull_request");
    for (tool, input, summary) in [
        (pull, json!({"number": 2, "state": "closed"}), "Close acme/app#2"),
        (pull, json!({"number": 2, "base": "main"}), "Retarget acme/app#2 from staging to main"),
        (
            pull,
            json!({"number": 2, "title": "New", "base": "staging"}),
            "Edit the title of acme/app#2",
        ),
        (issue, json!({"number": 1, "assignees": ["writer"]}), "Assign acme/app#1 to writer"),
        (
            issue,
            json!({"number": 1, "state": "open", "labels": ["bug"], "body": "New"}),
            "Reopen acme/app#1, set its labels to bug and edit its description",
        ),
    ] {
        assert_eq!(scene.ask(summary, tool, &input).await["summary"], summary);
    }
}
