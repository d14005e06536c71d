//! A checkout that is killed while it changes the files.

use github_sim::File;

use super::*;

const CHANGED: [&str; 4] = ["a.txt", "b.txt", "stop.txt", "z.txt"];
const STATUS: &str = "git status --short";

/// Git stops at `stop.txt` for as long as the workspace has a file `pause`.
const PAUSE: &str = "echo 'stop.txt filter=pause' >.git/info/attributes; touch ../pause
    git config filter.pause.smudge 'if [ -e ../pause ]; then touch ../paused; sleep 600; fi; cat'
    git config filter.pause.clean cat";

fn long_text() -> String {
    "A line of a long file\n".repeat(1000)
}

/// Runs `before` in a checkout, and kills the gateway in the middle of updating it.
async fn killed(before: &str) -> (World, Run) {
    let mut world = world().await;
    world.app.commit("main", "Old", CHANGED.map(|path| (path, "old\n")));
    world.app.commit("main", "More", [("gone/é x", "old\n"), ("folder", "a file\n")]);
    let thread = Thread::start(&world).await;
    thread.sh(&format!("mkdir -p .git/info; {PAUSE}\n{before}")).await;
    let run = thread.run;
    world.app.commit("main", "New", CHANGED.map(|path| (path, "new\n")));
    world.app.commit("main", "Remove", ["gone/é x", "folder"].map(|path| (path, File::Deleted)));
    world.app.commit("main", "Add", ["added.txt", "folder/inside"].map(|path| (path, long_text())));

    let is_paused = async || (run.shell("ls").await.contains("paused")).then_some(());
    tokio::select! {
        call = run.call(CHECKOUT, json!({})) => panic!("it was paused: {call}"),
        () = system_tests::eventually("git has paused", is_paused) => world.server.restart().await,
    }
    let damage = run.shell(&format!("rm pause; cd app; ls .git/index.lock; {STATUS}")).await;
    assert_has(&damage, " D stop.txt");
    (world, run)
}

#[tokio::test]
async fn the_next_checkout_finishes_a_killed_one_and_keeps_the_agents_changes() {
    let (world, run) = killed("echo mine >README.md; echo mine >notes.txt").await;
    let thread = Thread { world: &world, run };
    // As git leaves files that it has written whole, in part, and not yet at all.
    thread
        .sh("echo new >a.txt; : >b.txt; yes 'A line of a long file' | head -c 8192 >added.txt
             echo later >later.txt")
        .await;
    assert_eq!(thread.checkout(json!({})).await["sha"], world.app.branch("main").unwrap());
    assert_eq!(thread.sh(STATUS).await, " M README.md\n?? later.txt\n?? notes.txt");
    assert_eq!(
        thread.sh("cat README.md *.txt | grep -v long").await.replace('\n', " "),
        "mine new new later mine new new"
    );
    thread.publish("novo/fix").await;
}

#[tokio::test]
async fn a_status_shows_only_the_agents_changes_after_a_killed_checkout() {
    let (_world, run) = killed("rm z.txt").await;
    let status = run.completed("github_status", json!({})).await;
    assert_eq!(status["output"]["changes"], json!([{"path": "z.txt", "status": ".D"}]));
}

#[tokio::test]
async fn what_the_agent_wrote_after_the_kill_is_never_overwritten() {
    let (world, run) = killed("").await;
    let thread = Thread { world: &world, run };
    thread.sh("echo mine >a.txt; echo mine >added.txt").await;
    let error = thread.run.failed(CHECKOUT, json!({}), "tool_failed").await;
    assert_has(text(&error["message"]), "a.txt");
    let seen = thread.sh(&format!("cat a.txt added.txt; {STATUS}; git stash -qu")).await;
    assert_eq!(seen, "mine\nmine\n M a.txt\n?? added.txt");
    assert_eq!(thread.checkout(json!({})).await["sha"], world.app.branch("main").unwrap());
}

#[tokio::test]
async fn a_commit_made_after_the_kill_is_kept_and_the_rest_is_repaired() {
    let (world, run) = killed("").await;
    let thread = Thread { world: &world, run };
    let mine = thread
        .sh("rm .git/index.lock; echo mine >a.txt; git commit -qm Mine a.txt; git rev-parse HEAD")
        .await;
    assert_eq!(thread.checkout(json!({})).await["sha"], mine);
    assert_eq!(thread.sh(&format!("cat a.txt z.txt; {STATUS}")).await, "mine\nold");
}

#[tokio::test]
async fn a_refused_checkout_undoes_nothing_of_the_agents_and_leaves_its_lock() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    world.app.commit("main", "New", [("README.md", "new\n"), ("added.txt", "new\n")]);
    thread.sh("rm README.md; echo new >added.txt; touch .git/index.lock").await;
    for _ in 0..2 {
        thread.run.failed(CHECKOUT, json!({}), "tool_failed").await;
    }
    let seen = thread.sh(&format!("rm .git/index.lock; {STATUS}")).await;
    assert_eq!(seen, " D README.md\n?? added.txt");
}
