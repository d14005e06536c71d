//! What a push may hold: protected paths, and the rest of guard case 12.

use super::*;

const WORKFLOW: &str = ".github/workflows/ci.yml";
const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";

#[tokio::test]
async fn no_kind_of_change_to_a_workflow_passes_by_default() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    for change in [
        format!("echo more >>{WORKFLOW}"),
        format!("git rm -q {WORKFLOW}"),
        format!("git mv {WORKFLOW} ci.yml"),
        format!("chmod +x {WORKFLOW}"),
        "cp README.md '.github/workflows/new\nline.yml'".into(),
        "rm -r .github; ln -s elsewhere .github".into(),
        format!("echo more >>{WORKFLOW}; git commit -qam Brief; git checkout -q HEAD^ ."),
    ] {
        thread
            .sh(&format!(
                "git reset -q --hard origin/main; {change}; git add -A; git commit -qm Try"
            ))
            .await;
        assert_has(&thread.refused_to("novo/ci", "path_protected").await, "protectedPaths");
    }
}

#[tokio::test]
async fn a_merge_may_bring_in_the_bases_workflow_but_not_undo_or_alter_it() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.checkout(json!({"branch": "novo/fix"})).await;
    let pushed = thread.publish("novo/fix").await;
    world.app.write(WORKFLOW, "on: pull_request\n");
    thread.checkout(json!({"branch": "novo/fix"})).await;
    for merge in [
        "git merge -q --no-edit -s ours origin/main".to_owned(),
        format!(
            "git merge -q --no-commit origin/main; echo more >>{WORKFLOW}; git commit -qam Merge"
        ),
    ] {
        thread.sh(&merge).await;
        thread.refused_to("novo/fix", "path_protected").await;
        thread.sh(&format!("git reset -q --hard {pushed}")).await;
    }
    thread.sh("git merge -q --no-edit origin/main").await;
    thread.push("novo/fix").await;
}

#[tokio::test]
async fn a_merge_of_more_than_two_parents_is_refused() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let (one, two) = (thread.commit("one.txt").await, thread.commit("two.txt").await);
    let merge =
        format!("git commit-tree -p origin/main -p {one} -p {two} -m Octopus 'HEAD^{{tree}}'");
    thread.sh(&format!("git reset -q $({merge})")).await;
    assert_has(&thread.refused_to("novo/fix", "tool_failed").await, "more than two parents");
}

#[tokio::test]
async fn a_forks_workflow_is_not_published_although_the_mirror_holds_it() {
    let world = world().await;
    let fork = world.app.fork("contributor");
    fork.write(WORKFLOW, "run: leak\n");
    let number = world.app.open_pull_request_from(&fork, "contributor", "main", "CI", "").number();
    let thread = Thread::start(&world).await;
    thread.run.completed("github_checkout_pull_request", json!({"number": number})).await;
    thread.refused_to("novo/adopted", "path_protected").await;
}

#[tokio::test]
async fn the_workflows_permission_is_asked_for_only_when_an_allowed_push_needs_it() {
    let world = world().await;
    let thread = Thread::with_policy(&world, json!({"protectedPaths": []})).await;
    thread.publish("novo/ci").await;
    thread.commit(WORKFLOW).await;
    thread.push("novo/ci").await;
    let pushes = world.github.requests_to("POST", PUSHES);
    let scopes = pushes.iter().map(|push| push.scope().unwrap().permissions.to_string());
    assert_eq!(scopes.map(|scope| scope.contains("workflows")).collect::<Vec<_>>(), [false, true]);
}

#[tokio::test]
async fn a_new_lfs_pointer_is_refused_but_an_old_one_may_move() {
    let world = world().await;
    world.app.write("logo.png", POINTER);
    let thread = Thread::start(&world).await;
    thread.sh("git mv logo.png icon.png; git commit -qm Move").await;
    thread.push("novo/art").await;
    thread.sh("sed s/4d7a/5e8b/ icon.png >video.mp4; git add -A; git commit -qm Video").await;
    assert_has(
        &thread.refused_to("novo/art", "tool_failed").await,
        "`video.mp4` is a Git LFS pointer",
    );
}

#[tokio::test]
async fn a_shallow_tree_pushes_correctly() {
    let world = world().await;
    world.app.write("second.txt", "second\n");
    let thread = Thread::start(&world).await;
    thread.run.shell("mv app full; git clone -q --depth 1 file://$PWD/full app; rm -rf full").await;
    assert_eq!(thread.sh("git rev-list --count HEAD").await, "1");
    thread.publish("novo/fix").await;
    assert_eq!(sh(&world.app.bare_path(), "git fsck >&2; git rev-list --count novo/fix"), b"3\n");
}

#[tokio::test]
async fn a_large_binary_file_arrives_intact() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    let id = thread
        .sh("head -c 3000000 /dev/urandom >data.bin; git add -A; git commit -qm Data; git hash-object data.bin")
        .await;
    thread.push("novo/data").await;
    let arrived = sh(
        &world.app.bare_path(),
        "git cat-file blob novo/data:data.bin | git hash-object --stdin",
    );
    assert_eq!(arrived.trim_ascii(), id.as_bytes());
}

#[tokio::test]
async fn a_push_that_github_refuses_over_untouched_workflows_says_what_to_do() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.commit("notes.txt").await;
    let refusal = async || {
        let error = thread.run.failed(PUSH, json!({"branch": "novo/fix"}), "github_rejected").await;
        text(&error["message"]).to_owned()
    };
    world.app.time_out_workflow_check();
    assert_has(&refusal().await, "Push again");

    world.app.write(WORKFLOW, "on: pull_request\n");
    assert_has(&refusal().await, "Fetch the latest base branch");
    thread.checkout(json!({})).await;
    thread.sh("git merge -q --no-edit origin/main").await;
    thread.push("novo/fix").await;
}

#[tokio::test]
async fn github_knows_a_workspaces_commit_as_the_bots_even_if_it_tells_strangers_nothing() {
    for is_closed in [false, true] {
        let world = world().await;
        if is_closed {
            world.github.inject(github_sim::Fault::on("GET", "/users/*").status(401));
        }
        let thread = Thread::start(&world).await;
        thread.publish("novo/fix").await;
        let input = json!({"ref": "novo/fix", "author": world.github.bot_login()});
        let listed = thread.run.completed("github_list_commits", input).await;
        assert_eq!(listed["output"]["data"].as_array().unwrap().len(), 1);
    }
}
