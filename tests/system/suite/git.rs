//! The git boundary, with real git on both sides of it. Modules name their guard cases.

mod branches;
mod checkout;
mod clones;
mod content;
mod credentials;
mod embedded;
mod hostile_trees;
mod interrupted;
mod lfs;
mod mirrors;
mod ownership;
mod previews;
mod push;
mod secrets;
mod set_up;
mod submodules;
mod upstream;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use system_tests::{Run, World, local_shell as sh, text};

const FETCHES: &str = "/*/*/git-upload-pack";
const PUSHES: &str = "/*/*/git-receive-pack";
const PUSH: &str = "github_push_branch";
const CHECKOUT: &str = "github_checkout";
/// Prints nothing unless the checkout's own git gets through to GitHub.
const DIRECT: &str = "git fetch -q origin 2>/dev/null && echo fetched
     git push -q origin HEAD:refs/heads/novo/direct 2>/dev/null && echo pushed; true";

/// A world whose `acme/app` has a commit.
async fn world() -> World {
    seeded(World::start().await)
}

fn seeded(world: World) -> World {
    let files = [("README.md", "# App\n"), (".github/workflows/ci.yml", "on: push\n")];
    world.app.commit("main", "Start", files);
    world
}

/// A thread that has `acme/app` checked out.
struct Thread<'a> {
    world: &'a World,
    run: Run,
}

impl<'a> Thread<'a> {
    async fn start(world: &'a World) -> Self {
        Self::with(world, json!({"approval": "never"})).await
    }

    async fn with_policy(world: &'a World, git: Value) -> Self {
        Self::with(world, json!({"approval": "never", "git": git})).await
    }

    async fn with(world: &'a World, capability: Value) -> Self {
        Self::of(world, world.run(capability).await).await
    }

    async fn of(world: &'a World, run: Run) -> Self {
        let thread = Self { world, run };
        thread.checkout(json!({})).await;
        thread
    }

    async fn checkout(&self, input: Value) -> Value {
        self.run.completed(CHECKOUT, input).await["output"].take()
    }

    /// Runs a script that must succeed in the checkout.
    async fn sh(&self, script: &str) -> String {
        self.run.shell(&format!("set -e; cd app\n{script}")).await
    }

    /// Commits a new line in `path`, and returns the commit.
    async fn commit(&self, path: &str) -> String {
        self.sh(&format!(
            "mkdir -p $(dirname {path}); echo line >>{path}; git add -A
             git commit -qm 'Change {path}'; git rev-parse HEAD"
        ))
        .await
    }

    async fn push(&self, branch: &str) -> Value {
        self.run.completed(PUSH, json!({"branch": branch})).await["output"].take()
    }

    /// Commits and pushes, and returns the commit.
    async fn publish(&self, branch: &str) -> String {
        let commit = self.commit("notes.txt").await;
        assert_eq!(self.push(branch).await["sha"], commit);
        commit
    }

    /// The message of a push that fails with `code`, having sent nothing and moved no ref.
    async fn refused(&self, input: Value, code: &str) -> String {
        let pushes = || self.world.github.requests_to("POST", PUSHES).len();
        let before = (self.world.app.refs(), pushes());
        let error = self.run.failed(PUSH, input, code).await;
        assert_eq!((self.world.app.refs(), pushes()), before);
        text(&error["message"]).to_owned()
    }

    async fn refused_to(&self, branch: &str, code: &str) -> String {
        self.refused(json!({"branch": branch}), code).await
    }

    /// The approval that a push waits for.
    async fn approval(&self, id: &str, input: Value) -> Value {
        let call = self.run.call_as(id, PUSH, input).await;
        assert_eq!(call["status"], "awaiting_approval", "{call:#}");
        self.world.admin.get(&format!("/v1/approvals/{}", text(&call["approvalId"]))).await.ok()
    }

    async fn push_approved(&self, id: &str, input: Value) -> Value {
        self.world.approve(text(&self.approval(id, input.clone()).await["id"])).await;
        let call = self.run.call_as(id, PUSH, input).await;
        assert_eq!(call["status"], "completed", "{call:#}");
        call
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in {text:?}");
}

/// One of git's packets.
fn packet(content: &str) -> String {
    format!("{:04x}{content}", content.len() + 4)
}

/// The reply to a push, with these lines as its report.
fn report(lines: &[&str]) -> String {
    let lines: String = lines.iter().map(|line| packet(&format!("{line}\n"))).collect();
    packet(&format!("\x01{lines}0000")) + "0000"
}

/// The mirrors and quarantines that are on disk.
fn object_folders(data_folder: &Path) -> Vec<PathBuf> {
    let found = std::fs::read_dir(data_folder.join("mirrors/objects")).unwrap();
    found.map(|entry| entry.unwrap().path()).collect()
}

async fn eventually(what: &str, holds: impl Fn() -> bool) {
    system_tests::eventually(what, async || holds().then_some(())).await;
}
