//! Guard case 9: a warm mirror grants nothing. `embedded` has eviction and interrupted fetches.

use github_sim::{Fault, Visibility};

use super::*;

fn mirrors(world: &World) -> Vec<PathBuf> {
    object_folders(world.server.settings.data_folder())
}

#[tokio::test]
async fn a_warm_mirror_saves_the_download_but_not_the_question_even_after_a_restart() {
    let mut world = world().await;
    let agent = Thread::start(&world).await.run.agent;
    eventually("it is saved", || {
        mirrors(&world).iter().any(|each| each.join("state.json").exists())
    })
    .await;
    world.server.restart().await;
    world.github.take_requests();
    Thread::of(&world, world.open_run(&agent).await).await.sh("git fsck").await;
    assert_eq!(world.github.requests_to("POST", FETCHES).len(), 1);
}

#[tokio::test]
async fn a_workspace_cannot_change_the_mirror() {
    let world = world().await;
    let first = Thread::start(&world).await;
    first.sh("for pack in .git/objects/pack/*; do chmod u+w $pack; echo broken >$pack; done").await;
    Thread::start(&world).await.sh("git fsck").await;
}

#[tokio::test]
async fn a_revoked_grant_refuses_and_drops_the_mirror() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.commit("notes.txt").await;
    let connection = format!("/v1/github-connections/{}", world.connection().await);
    world.admin.patch(&connection, json!({"access": {"repositories": ["acme/other"]}})).await.ok();
    thread.run.failed(CHECKOUT, json!({}), "repository_not_granted").await;
    thread.refused_to("novo/fix", "repository_not_granted").await;
    eventually("the mirror is removed", || mirrors(&world).is_empty()).await;
}

#[tokio::test]
async fn a_401_from_github_refuses_and_drops_the_mirror() {
    let world = world().await;
    let agent = Thread::start(&world).await.run.agent;
    world.github.inject(Fault::on("POST", FETCHES).always().status(401));
    let run = world.open_run(&agent).await;
    run.failed(CHECKOUT, json!({}), "github_rejected").await;
    assert_eq!(run.shell("find . -name '*.pack' -o -name README.md").await, "");
    eventually("the mirror is removed", || mirrors(&world).is_empty()).await;
}

#[tokio::test]
async fn a_renamed_repository_keeps_its_checkout_its_mirror_and_its_branches() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.publish("novo/fix").await;
    world.app.rename("product");
    world
        .admin
        .post(&format!("/v1/github-connections/{}/sync", world.connection().await), json!({}))
        .await
        .ok();
    world.github.take_requests();

    assert_eq!(thread.checkout(json!({})).await["path"], "app");
    assert_eq!(world.github.requests_to("POST", FETCHES).len(), 1);
    assert_eq!(thread.sh("git remote get-url origin").await, world.app.clone_url());
    thread.publish("novo/fix").await;
}

/// Renames `acme/app` unnoticed, and lets an empty public repository take its name.
fn lose_the_name(world: &World) -> github_sim::Repository {
    world.app.rename("product");
    world.github.add_repository("acme/app", Visibility::Public)
}

#[tokio::test]
async fn refs_of_a_repository_that_took_the_name_are_not_believed_though_nothing_is_downloaded() {
    for tool in [CHECKOUT, "github_status"] {
        let world = world().await;
        let thread = Thread::start(&world).await;
        lose_the_name(&world);
        thread.run.failed(tool, json!({}), "repository_not_granted").await;
        let output = &thread.run.completed(tool, json!({})).await["output"];
        assert_eq!(output["sha"], world.app.branch("main").unwrap());
    }
}

#[tokio::test]
async fn a_push_never_lands_in_a_repository_that_took_the_name() {
    for is_empty in [true, false] {
        let world = world().await;
        let thread = Thread::start(&world).await;
        thread.publish("novo/a").await;
        let newcomer = lose_the_name(&world);
        if !is_empty {
            newcomer.write("README.md", "Not granted\n");
        }
        let before = newcomer.refs();
        let call = thread.run.call(PUSH, json!({"branch": "novo/b"})).await;
        assert_eq!((&call["status"], newcomer.refs()), (&json!("failed"), before), "{call:#}");
    }
}

#[tokio::test]
async fn a_lost_push_is_not_looked_for_in_a_repository_that_took_the_name() {
    let world = world().await;
    let thread = Thread::start(&world).await;
    thread.commit("notes.txt").await;
    world.github.inject(Fault::on("POST", PUSHES).after_applying().drop_connection());
    let lost = thread.run.call(PUSH, json!({"branch": "novo/a"})).await;
    lose_the_name(&world);
    let action = world.reconcile(&lost).await;
    assert_has(text(&action["review"]["reason"]), "belongs to another repository");
    assert_eq!(world.reconcile(&lost).await["verdict"], "happened");
}

#[tokio::test]
async fn a_recreated_repository_gets_nothing_of_the_old_ones() {
    let world = world().await;
    let capability = json!({"approval": "never", "repositories": null});
    let (run, input) = (world.run(capability).await, json!({"repository": "acme/app"}));
    let old = run.completed(CHECKOUT, input.clone()).await["output"]["sha"].take();
    world.app.delete();
    let new = world.github.add_repository("acme/app", Visibility::Private);
    new.write("new.txt", "new\n");
    let connection = format!("/v1/github-connections/{}", world.connection().await);
    world.admin.post(&format!("{connection}/sync"), json!({})).await.ok();
    world.admin.patch(&connection, json!({"access": {"repositories": ["acme/app"]}})).await.ok();

    let before = new.refs();
    run.failed(PUSH, json!({"branch": "novo/fix"}), "tool_failed").await;
    assert_eq!(new.refs(), before);
    run.failed(CHECKOUT, input.clone(), "tool_failed").await;
    run.shell("mv app old").await;
    run.completed(CHECKOUT, input).await;
    assert_eq!(run.shell(&format!("cd app; git cat-file -e {old} || ls")).await, "new.txt");
}

#[tokio::test]
async fn commits_dropped_from_the_base_reach_no_new_checkout_and_count_as_new_in_a_push() {
    let world = world().await;
    let root = world.app.branch("main").unwrap();
    let dropped = world.app.write(".github/workflows/leak.yml", "run: leak\n");
    let early = Thread::start(&world).await;
    world.app.set_branch("main", &root);
    world.app.write("more.txt", "more\n");

    let late = Thread::start(&world).await;
    assert_eq!(
        late.sh(&format!("git fsck; git cat-file -e {dropped} || echo absent")).await,
        "absent"
    );
    early.refused_to("novo/fix", "path_protected").await;
    assert_eq!(early.checkout(json!({})).await["behind"], 1);
}
