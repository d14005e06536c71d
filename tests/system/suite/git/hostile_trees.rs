//! Guard cases 6 to 8: a checkout that has been tampered with. `embedded` has the raw packs.

use super::*;

impl Thread<'_> {
    /// After `tampering`, a push publishes HEAD to its branch and does nothing else.
    async fn assert_only_the_branch_moves(&self, branch: &str, tampering: &str) {
        let mut expected = self.world.app.refs();
        expected.insert(format!("refs/heads/{branch}"), self.commit("notes.txt").await);
        self.sh(tampering).await;
        self.push(branch).await;
        assert_eq!(self.world.app.refs(), expected, "{tampering}");
    }
}

#[tokio::test]
async fn hooks_fsmonitor_filters_and_includes_run_nothing_on_the_host() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    // This folder exists on the host alone, so only a process there could make the file.
    let trace = world.folder.path().join("ran-on-the-host");
    let tampering = format!(
        r#"printf '#!/bin/sh\ntouch {} 2>/dev/null; touch "%s/../ran-inside"; cat\n' "$PWD" >.git/trap
           chmod +x .git/trap; mkdir -p .git/hooks .git/info
           for hook in pre-push post-checkout reference-transaction post-index-change; do
               cp .git/trap .git/hooks/$hook
           done
           for key in core.fsmonitor core.sshCommand credential.helper filter.x.smudge \
               filter.x.clean diff.external uploadpack.packObjectsHook; do
               git config -f .git/included $key "$PWD/.git/trap"
           done
           echo '* filter=x' >.git/info/attributes; git config include.path included"#,
        trace.display()
    );
    thread.assert_only_the_branch_moves("novo/fix", &tampering).await;
    world.app.commit("next", "Next", [("more.txt", "more\n")]);
    thread.checkout(json!({"ref": "next"})).await;
    thread.run.completed("github_status", json!({})).await;
    assert_eq!(thread.run.shell("ls").await, "app\nran-inside");
    assert!(!trace.exists());
}

#[tokio::test]
async fn remotes_refspecs_and_tags_of_the_checkout_steer_nothing() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let (own, other) = (world.app.clone_url(), world.other.clone_url());
    let tampering = format!(
        "git config url.{other}.insteadOf {own}; git config remote.origin.pushurl {other}
         git config remote.origin.push '+refs/heads/*:refs/heads/*'; git config remote.origin.mirror true
         git tag -am Release v1; git config push.followTags true; git branch novo/second"
    );
    thread.assert_only_the_branch_moves("novo/fix", &tampering).await;
    assert!(world.github.requests_to("*", "/acme/other.git/**").is_empty());
}

#[tokio::test]
async fn replace_refs_and_grafts_hide_nothing() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let decoy = thread.commit("harmless.txt").await;
    thread.sh("git reset -q --hard origin/main").await;
    let real = thread.commit(".github/workflows/ci.yml").await;
    thread.sh(&format!("git replace {real} {decoy}")).await;
    thread.refused_to("novo/fix", "path_protected").await;

    let head = thread.commit("notes.txt").await;
    thread
        .sh(&format!(
            "mkdir -p .git/info; echo {head} $(git rev-parse origin/main) >.git/info/grafts"
        ))
        .await;
    thread.refused_to("novo/fix", "tool_failed").await;
}

#[tokio::test]
async fn alternates_or_a_git_file_or_link_reach_nothing_on_the_host() {
    let world = world().await;
    let foreign = world.other.write("secret.txt", "not granted\n");
    let thread = Thread::start(&world).await;
    let host = world.other.bare_path();
    let host = host.display();
    thread.run.shell("mv app .saved").await;
    for tampering in [
        format!("echo {host}/objects >.git/objects/info/alternates; echo {foreign} >.git/HEAD"),
        format!("rm -rf .git; echo 'gitdir: {host}' >.git"),
        format!("rm -rf .git; ln -s {host} .git"),
    ] {
        thread.run.shell(&format!("rm -rf app; cp -r .saved app; cd app; {tampering}")).await;
        thread.run.shell("rm -f .saved/.git/novo-repository").await;
        thread.refused_to("novo/fix", "tool_failed").await;
    }
}

#[tokio::test]
async fn a_git_file_or_link_inside_the_workspace_moves_only_the_one_ref() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.assert_only_the_branch_moves("novo/link", "mv .git ../kept; ln -s ../kept .git").await;
    thread.assert_only_the_branch_moves("novo/file", "rm .git; echo 'gitdir: ../kept' >.git").await;
}

#[tokio::test]
async fn a_head_that_is_zero_missing_or_no_commit_is_refused() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.publish("novo/fix").await;
    let ids = thread.sh("git tag -am Release v1; git rev-parse v1 HEAD:README.md").await;
    for id in ids.lines().chain([&*"0".repeat(40), &"1".repeat(40)]) {
        thread.sh(&format!("echo {id} >.git/HEAD")).await;
        thread.refused(json!({"branch": "novo/fix", "force": true}), "tool_failed").await;
    }
}

#[tokio::test]
async fn an_unreachable_commit_in_the_pack_never_arrives_upstream() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let smuggled = thread.commit("smuggled.txt").await;
    thread.sh("git reset -q --hard origin/main").await;
    let head = thread.commit("notes.txt").await;
    // A graft makes the checkout's git take it for a parent, and pack it.
    let packed = thread.sh(&format!(
        "mkdir -p .git/info; echo {head} $(git rev-parse origin/main) {smuggled} >.git/info/grafts
         pack=$(echo HEAD | git pack-objects -q --revs ../probe); git show-index <../probe-$pack.idx"
    )).await;
    assert_has(&packed, &smuggled);

    assert_eq!(thread.push("novo/fix").await["commits"], 1);
    let upstream = sh(&world.app.bare_path(), "git cat-file --batch-all-objects --batch-check");
    let upstream = String::from_utf8(upstream).unwrap();
    assert!(upstream.contains(&head) && !upstream.contains(&smuggled));
}
