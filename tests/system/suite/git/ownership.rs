//! Guard case 4: whose branch it is.

use github_sim::Fault;
use system_tests::Setup;

use super::*;

#[tokio::test]
async fn another_threads_branch_is_refused_in_any_spelling() {
    let world = world().await;
    Thread::start(&world).await.publish("novo/fix").await;
    let other = Thread::start(&world).await;
    other.checkout(json!({"ref": "novo/fix"})).await;
    other.commit("notes.txt").await;
    other.refused_to("novo/Fix", "branch_not_owned").await;
    other.refused(json!({"branch": "novo/fix", "force": true}), "branch_not_owned").await;
    world.app.delete_branch("novo/fix");
    other.refused_to("novo/fix", "branch_not_owned").await;
}

#[tokio::test]
async fn an_existing_branch_that_no_thread_made_is_refused() {
    let world = world().await;
    world.app.set_branch("novo/by-hand", "main");
    let thread = Thread::start(&world).await;
    thread.commit("notes.txt").await;
    thread.refused_to("novo/by-hand", "branch_not_owned").await;
}

async fn assert_one_wins(first: &Thread<'_>, second: &Thread<'_>) {
    let world = first.world;
    let commits = [first.commit("first.txt").await, second.commit("second.txt").await];
    // Both read the journal and find the name free before either hears from GitHub.
    let held = world.github.inject(Fault::on("POST", FETCHES).times(2).after_applying().hold());
    let release = async {
        held.reached_times(2).await;
        held.release();
    };
    let push =
        async |thread: &Thread<'_>| thread.run.call(PUSH, json!({"branch": "novo/race"})).await;
    let (one, two, ()) = tokio::join!(push(first), push(second), release);
    let (winner, loser) = if one["status"] == "completed" { (0, two) } else { (1, one) };
    assert_eq!(loser["error"]["code"], "branch_not_owned", "{loser:#}");
    assert_eq!(world.app.branch("novo/race").as_ref(), Some(&commits[winner]));
    assert_eq!(world.github.requests_to("POST", PUSHES).len(), 1);
}

#[tokio::test]
async fn of_two_threads_that_race_for_a_name_one_wins() {
    let world = world().await;
    assert_one_wins(&Thread::start(&world).await, &Thread::start(&world).await).await;
}

#[tokio::test]
async fn of_two_nodes_that_race_for_a_name_one_wins() {
    let world = seeded(Setup::default().on_postgres().start().await);
    let (first, node) = (Thread::start(&world).await, world.add_node("second").await);
    let second = Thread::of(&world, world.open_run(&first.run.agent).await.at(&node.url)).await;
    assert_one_wins(&first, &second).await;
}

#[tokio::test]
async fn a_pull_request_to_a_base_outside_the_policy_is_refused() {
    let world = world().await;
    world.app.set_branch("release", "main");
    let thread = Thread::with_policy(&world, json!({"baseBranches": ["main"]})).await;
    thread.publish("novo/fix").await;
    let input = json!({"branch": "novo/fix", "base": "release", "title": "Fix"});
    thread.run.failed("github_upsert_pull_request", input, "base_not_allowed").await;
    assert!(world.app.pull_requests().is_empty());
}

#[tokio::test]
async fn pushes_and_file_writes_share_one_branch() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.checkout(json!({"branch": "novo/fix"})).await;
    thread.publish("novo/fix").await;
    let file =
        json!({"branch": "novo/fix", "path": "api.txt", "content": "api\n", "message": "Add"});
    thread.run.completed("github_create_or_update_file", file).await;

    thread.refused_to("novo/fix", "invalid_input").await;
    thread.checkout(json!({"branch": "novo/fix"})).await;
    thread.publish("novo/fix").await;
    assert!(world.app.read("novo/fix", "api.txt").is_some());
}
