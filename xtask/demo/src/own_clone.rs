//! From an issue to a merge with stock `git` and `gh`, a failing check and a review on the way.

use github_sim::{Fault, Workflow};
use serde_json::json;
use system_tests::{Client, Laptop, World, eventually, text};

use super::step;

const BRANCH: &str = "novo/fix-limit";
const PULLS: &str = "/repos/acme/app/pulls";

struct Story<'a> {
    world: &'a World,
    laptop: Laptop,
    ci: Workflow,
}

pub(super) async fn narrate(world: &World, laptop_of: fn(&Client) -> Laptop) {
    world.app.write("limit.txt", "10\n");
    let issue = world.app.open_issue("reporter", "The limit is too low", "It should be 100.");
    let key = world.agent_key(&world.local_agent(json!({})).await).await;
    let ci = world.app.add_workflow("CI", "ci.yml");
    let story = Story { world, laptop: laptop_of(&key), ci };

    story.push(issue.number()).await;
    let pull = story.open_pull_request(issue.number()).await;
    story.answer_check_and_review(pull).await;

    step("Merge. This is the second and last decision");
    story.approved("gh pr merge --squash", "call").await;
    assert_eq!(world.app.read("main", "limit.txt").expect("main has the file"), &b"100\n"[..]);
    let decisions = world.admin.get("/v1/approvals").await.items().len();
    println!("limit.txt on main now says 100, after {decisions} decisions by a person.");
    assert_eq!(decisions, 2);
}

impl Story<'_> {
    async fn push(&self, issue: u64) {
        step("An agent works in its own clone, under `novo exec`, with no GitHub credential");
        println!("$ git clone https://github.com/acme/app && cd app");
        self.laptop.ok("git clone --quiet https://github.com/acme/app").await;
        self.ok(&format!("gh issue view {issue} --json title,body --jq '.title, .body'")).await;
        self.ok("echo 1000 >limit.txt && git commit -qam 'Raise the limit'").await;

        step("Push to main. The gateway refuses");
        let before = self.world.app.refs();
        self.fails("git push origin main").await;
        assert_eq!(self.world.app.refs(), before);

        step("Push a branch. git waits while a person approves the branch and its pull request");
        self.approved(&format!("git switch -qc {BRANCH} && git push -u origin HEAD"), "branch")
            .await;
    }

    async fn open_pull_request(&self, issue: u64) -> u64 {
        step("Open the pull request. GitHub stores it, but its reply is lost");
        let create = format!("gh pr create --title 'Raise the limit' --body 'Fixes #{issue}.'");
        self.world.github.inject(Fault::on("POST", PULLS).after_applying().drop_connection());
        self.fails(&create).await;

        step("The agent runs the command again. The gateway finds the pull request");
        let url = self.ok(&create).await;
        let requests = self.world.github.requests_to("POST", PULLS).len();
        println!("GitHub received {requests} request to open it.");
        assert_eq!(requests, 1);
        let number = url.lines().find_map(|line| line.rsplit_once("/pull/")?.1.parse().ok());
        number.expect("gh prints the pull request's URL")
    }

    async fn answer_check_and_review(&self, pull: u64) {
        step("A check fails and a reviewer comments. The fix and the reply need no new approval");
        let failed = self.ci.add_run("owner", BRANCH, "failure");
        failed.add_job("test", "failure", "limit.txt: expected 100, found 1000\n");
        let pull_request = self.world.app.pull_request(pull);
        let review = pull_request.start_thread("owner", "limit.txt", 1, "One zero too many?");
        self.fails("gh pr checks").await;
        let comments = format!("repos/acme/app/pulls/{pull}/comments");
        self.ok(&format!("gh api {comments} --jq '.[].body'")).await;
        self.ok("echo 100 >limit.txt && git commit -qam 'Drop a zero' && git push").await;
        let reply = format!("{comments}/{}/replies", review.comments[0].id);
        self.ok(&format!("gh api {reply} -f body='Yes, fixed.' --jq .html_url")).await;
        self.ci.add_run("owner", BRANCH, "success").add_job("test", "success", "passed\n");
        self.ok("gh pr checks").await;
    }

    /// Runs a command that waits for a person, and approves it meanwhile.
    async fn approved(&self, command: &str, scope: &str) {
        let admin = &self.world.admin;
        let approve = async {
            let pending = async || admin.get("/v1/approvals?status=pending").await.items().pop();
            let approval = eventually("the command asks", pending).await;
            self.world.approve_with(text(&approval["id"]), scope).await
        };
        let (_, approval) = tokio::join!(self.ok(command), approve);
        println!("(A person approved: {})", text(&approval["summary"]));
    }

    async fn ok(&self, command: &str) -> String {
        let (succeeded, printed) = self.show(command).await;
        assert!(succeeded, "`{command}` failed");
        printed
    }

    async fn fails(&self, command: &str) {
        assert!(!self.show(command).await.0, "`{command}` succeeded");
    }

    async fn show(&self, command: &str) -> (bool, String) {
        println!("$ {command}");
        let output = self.laptop.run(&format!("exec 2>&1; cd app; {command}")).await;
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        print!("{printed}");
        (output.status.success(), printed)
    }
}
