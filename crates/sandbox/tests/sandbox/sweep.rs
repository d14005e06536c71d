//! Which old workspaces are deleted.

use novo_workspaces::WorkspaceStore;

use crate::host::{Host, RETENTION};

/// A repository whose one commit is pushed, and which ignores its build folder.
const PUSHED: &str = "git init -q 'my app'; cd 'my app'; echo out >.gitignore; git add .
    git commit -qm first; git update-ref refs/remotes/origin/main HEAD; mkdir out; touch out/built";

/// Sweeps after `time`, and says whether the thread still has its workspace.
async fn survives(host: &Host, time: std::time::Duration) -> bool {
    host.clock.advance(time);
    host.workspaces.sweep().await.unwrap();
    host.workspaces.maintain().await.unwrap();
    host.store.of_thread(host.context.organization, host.context.thread).await.unwrap().is_some()
}

#[tokio::test]
async fn only_a_workspace_unused_for_the_whole_retention_is_swept() {
    let host = Host::new();
    host.sh(PUSHED).await;
    let folder = host.workspace_folder().await;
    host.clock.advance(RETENTION / 2);
    host.sh("touch scratch; git init -q empty").await;
    assert!(survives(&host, RETENTION * 3 / 4).await);
    assert!(!survives(&host, RETENTION * 3 / 4).await && !folder.exists());
}

#[tokio::test]
async fn a_tag_that_came_from_github_is_no_unpushed_work() {
    let host = Host::new();
    let fetched = "git switch -q --detach; git commit -qm release --allow-empty; git tag -am v1 v1
                   git show-ref --tags >.git/novo-tags";
    host.sh(&format!("set -e; {PUSHED}; {fetched}")).await;
    assert!(!survives(&host, RETENTION * 2).await);
}

#[tokio::test]
async fn unpushed_work_of_any_kind_is_kept() {
    let mut host = Host::new();
    for work in [
        "git commit -qm more --allow-empty",
        "git switch -qc aside; git commit -qm more --allow-empty; git switch -q main",
        "git switch -q --detach; git commit -qm more --allow-empty",
        "echo more >>.gitignore",
        "touch new; git config status.showUntrackedFiles no",
        "echo more >>.gitignore; git stash -q",
        "git worktree add -q --detach ../second; touch ../second/new",
        "echo damaged >.git/HEAD",
    ] {
        host.context.thread = host.context.ambient.new_id();
        host.sh(&format!("set -e; {PUSHED}; {work}")).await;
        assert!(survives(&host, RETENTION * 2).await, "{work}");
    }
}
