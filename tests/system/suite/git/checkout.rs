//! Checking out and status, with guard case 12.

use github_sim::File;

use super::*;

const PULL_REQUEST: &str = "github_checkout_pull_request";

#[tokio::test]
async fn a_checkout_is_an_ordinary_sound_clone_with_a_plain_origin() {
    let world = world().await;
    let tip = world.app.write("bin/run", File::Executable(b"#!/bin/sh\necho ran\n".into()));
    let thread = Thread::start(&world).await;
    let output = thread.checkout(json!({})).await;
    assert_eq!((&output["path"], &output["branch"]), (&json!("app"), &json!("main")));
    assert_eq!(output["sha"], tip);
    let seen = thread
        .sh("git fsck --strict; git remote get-url origin; git status -sb; bin/run; ls -A ..");
    assert_eq!(seen.await, format!("{}\n## main...origin/main\nran\napp", world.app.clone_url()));
}

#[tokio::test]
async fn a_branch_a_tag_or_a_commit_can_be_checked_out() {
    let world = world().await;
    let first = world.app.branch("main").unwrap();
    sh(&world.app.bare_path(), "git tag -am Release v1 main");
    let middle = world.app.write("a.txt", "a\n");
    world.app.write("b.txt", "b\n");
    let next = world.app.commit("next", "Next", [("c.txt", "c\n")]);
    let thread = Thread::start(&world).await;
    for (source, branch, sha) in [
        ("next", json!("next"), &next),
        ("v1", Value::Null, &first),
        (&middle, Value::Null, &middle),
        ("refs/heads/next", json!("next"), &next),
    ] {
        let output = thread.checkout(json!({"ref": source})).await;
        assert_eq!((&output["branch"], &output["sha"]), (&branch, &json!(sha)), "{source}");
        assert_eq!(thread.sh("git rev-parse HEAD").await, *sha);
    }
    let output = thread.checkout(json!({"ref": "v1", "branch": "novo/fix"})).await;
    assert_eq!((&output["branch"], &output["sha"]), (&json!("novo/fix"), &json!(first)));
}

#[tokio::test]
async fn an_unknown_or_malformed_ref_is_refused() {
    let world = world().await;
    let run = world.run(json!({})).await;
    for source in ["nowhere", "mai", &"1".repeat(40)] {
        run.failed(CHECKOUT, json!({"ref": source}), "github_not_found").await;
    }
    for source in ["--upload-pack=x", "main:main", "refs/pull/1/head"] {
        run.failed(CHECKOUT, json!({"ref": source}), "invalid_input").await;
    }
    assert_has(
        text(&run.failed("github_status", json!({}), "tool_failed").await["message"]),
        CHECKOUT,
    );
    run.completed(CHECKOUT, json!({})).await;
}

#[tokio::test]
async fn the_policys_base_is_what_a_checkout_starts_from() {
    let world = world().await;
    let tip = world.app.commit("develop", "Develop", [("d.txt", "d\n")]);
    let thread = Thread::with_policy(&world, json!({"baseBranches": ["develop"]})).await;
    assert_eq!(
        thread.sh("git branch --show-current; git rev-parse HEAD").await,
        format!("develop\n{tip}")
    );
}

#[tokio::test]
async fn checking_out_again_moves_forward_and_keeps_uncommitted_work() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.sh("echo edited >README.md; echo new >scratch.txt").await;
    let tip = world.app.write("more.txt", "more\n");
    assert_eq!(thread.checkout(json!({})).await["sha"], tip);
    assert_eq!(thread.sh("cat README.md scratch.txt more.txt").await, "edited\nnew\nmore");
}

#[tokio::test]
async fn a_checkout_onto_a_dirty_tree_overwrites_nothing() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let start = thread.sh("echo local.env >.git/info/exclude; git rev-parse HEAD").await;
    // An edited, an untracked and an ignored file.
    for path in ["README.md", "new.txt", "local.env"] {
        thread.sh(&format!("echo mine >{path}")).await;
        world.app.write(path, "theirs\n");
        let error = thread.run.failed(CHECKOUT, json!({}), "tool_failed").await;
        assert_has(text(&error["message"]), path);
        let seen = thread.sh(&format!("cat {path}; git rev-parse HEAD; git stash -qa")).await;
        assert_eq!(seen, format!("mine\n{start}"));
    }
}

#[tokio::test]
async fn local_commits_survive_and_can_be_rebased_onto_what_was_fetched() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.checkout(json!({"branch": "novo/fix"})).await;
    let mine = thread.commit("mine.txt").await;
    world.app.write("theirs.txt", "theirs\n");
    let call = thread.run.completed(CHECKOUT, json!({"branch": "novo/fix"})).await;
    let output = &call["output"];
    assert_eq!(
        [&output["sha"], &output["ahead"], &output["behind"]],
        [&json!(mine), &json!(1), &json!(1)]
    );
    assert_has(text(&call["text"]), "git rebase origin/main");
    assert_eq!(
        thread.sh("git rebase -q origin/main; cat mine.txt theirs.txt").await,
        "line\ntheirs"
    );
}

#[tokio::test]
async fn commits_on_no_branch_are_not_left_behind() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    // A file of this name makes the bare word ambiguous to git.
    thread.sh("git switch -q --detach; touch HEAD").await;
    let mine = thread.commit("mine.txt").await;
    let error = thread.run.failed(CHECKOUT, json!({}), "tool_failed").await;
    assert_has(text(&error["message"]), "git switch -c");
    assert_eq!(thread.sh("git rev-parse HEAD").await, mine);
}

#[tokio::test]
async fn a_folder_of_other_files_is_not_overwritten() {
    let world = world().await;
    let run = world.run(json!({})).await;
    run.shell("mkdir app; echo mine >app/README.md").await;
    run.failed(CHECKOUT, json!({}), "tool_failed").await;
    assert_eq!(run.shell("cat app/README.md; rm app/README.md").await, "mine");
    run.completed(CHECKOUT, json!({})).await;
}

#[tokio::test]
async fn a_forks_branch_called_main_comes_through_the_pull_ref_and_stays_out_of_other_checkouts() {
    let world = world().await;
    let fork = world.app.fork("contributor");
    let head = fork.write("idea.txt", "idea\n");
    let pull = world.app.open_pull_request_from(&fork, "contributor", "main", "Idea", "");
    let thread = Thread::start(&world).await;
    let call = thread.run.completed(PULL_REQUEST, json!({"number": pull.number()})).await;
    assert_eq!(call["output"]["sha"], head);
    assert_eq!(
        thread.sh("cat idea.txt; git rev-parse main").await,
        format!("idea\n{}", world.app.branch("main").unwrap())
    );
    assert!(world.github.requests_to("*", "/contributor/**").is_empty());

    let other = Thread::start(&world).await;
    assert_eq!(other.sh(&format!("git cat-file -e {head} || echo absent")).await, "absent");
}

#[tokio::test]
async fn a_pull_request_whose_head_moved_is_refused() {
    let world = world().await;
    let fork = world.app.fork("contributor");
    let inspected = fork.write("idea.txt", "idea\n");
    let number =
        world.app.open_pull_request_from(&fork, "contributor", "main", "Idea", "").number();
    let thread = Thread::start(&world).await;

    // It moves after the API has named its head, and before git is asked.
    let held = world.github.inject(github_sim::Fault::on("POST", FETCHES).hold());
    let moving = async {
        held.reached().await;
        fork.write("idea.txt", "something else\n");
        held.release();
    };
    tokio::join!(thread.run.failed(PULL_REQUEST, json!({"number": number}), "head_moved"), moving);
    let pinned = json!({"number": number, "headSha": inspected});
    thread.run.failed(PULL_REQUEST, pinned, "head_moved").await;
    assert_eq!(thread.sh("git branch --show-current; ls").await, "main\nREADME.md");
}

#[tokio::test]
async fn an_empty_repository_is_checked_out_and_takes_a_first_branch() {
    let world = World::start().await;
    let thread = Thread::with(&world, json!({})).await;
    assert_eq!(thread.checkout(json!({})).await["sha"], Value::Null);
    assert_has(&thread.refused_to("novo/first", "tool_failed").await, "no commit yet");
    let commit = thread.commit("README.md").await;
    let input = json!({"branch": "novo/first"});
    assert_has(text(&thread.approval("push", input.clone()).await["summary"]), "default branch");
    thread.push_approved("push", input).await;
    assert_eq!(world.app.branch("novo/first"), Some(commit));
}

#[tokio::test]
async fn status_shows_uncommitted_files_and_what_has_moved_on_github() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.checkout(json!({"branch": "novo/fix"})).await;
    let pushed = thread.publish("novo/fix").await;
    thread.sh("echo more >>README.md; touch 'new file'").await;
    world.app.write("theirs.txt", "theirs\n");
    let expected = json!({
        "path": "app",
        "branch": "novo/fix",
        "sha": pushed,
        "remoteSha": pushed,
        "outdated": ["main"],
        "changes": [{"path": "README.md", "status": ".M"}, {"path": "new file", "status": "??"}],
        "hasMoreChanges": false,
    });
    assert_eq!(thread.run.completed("github_status", json!({})).await["output"], expected);
}
