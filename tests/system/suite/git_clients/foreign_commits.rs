//! What someone else did to the thread's branch.

use super::*;

const BRANCH: &str = "novo/fix";
const START: &str = "git checkout -qb novo/fix; change a; git push -qu origin HEAD";
const REBASE: &str = "git pull -q --rebase origin main; git push -qf";

/// An agent that needs no approval, whose last commit is on top of a person's.
async fn on_top_of_a_person(world: &World) -> (Developer<'_>, String) {
    let developer = Developer::trusted(world).await;
    developer.ok(START).await;
    let theirs = world.app.commit(BRANCH, "Apply a suggestion", [("theirs.txt", "theirs\n")]);
    developer.ok("git pull -q; change b; git push -q").await;
    (developer, theirs)
}

#[tokio::test]
async fn only_a_person_lets_a_push_drop_commits_that_an_earlier_push_took_in() {
    let world = world().await;
    let (developer, theirs) = on_top_of_a_person(&world).await;
    developer.ok("git commit -q --amend -m Better; git push -qf").await;
    let author = developer.ok("git log -1 --format=%an HEAD~").await;
    let approval = developer.approved("git reset -q --hard HEAD~2; change c; git push -qf").await;
    assert!(text(&approval["summary"]).ends_with(&format!("added, by {author}")), "{approval:#}");
    let dropped = json!([{"sha": theirs, "author": author, "subject": "Apply a suggestion"}]);
    assert_eq!(approval["preview"]["droppedCommits"], dropped);
    developer.ok("git commit -q --amend -m Own; git push -qf").await;
    developer.assert_published(BRANCH).await;
}

#[tokio::test]
async fn a_persons_commit_is_still_theirs_after_a_rebase() {
    let world = world().await;
    let (developer, _) = on_top_of_a_person(&world).await;
    world.app.write("news.txt", "news\n");
    developer.approved(REBASE).await;
    let approval = developer.approved("git reset -q --hard HEAD~2; git push -qf").await;
    assert_eq!(approval["preview"]["droppedCommits"][0]["subject"], "Apply a suggestion");
}

#[tokio::test]
async fn only_a_person_lets_an_unmerged_branch_with_others_commits_be_deleted() {
    let world = world().await;
    let (developer, theirs) = on_top_of_a_person(&world).await;
    let approval = developer.approved("git push -q origin :novo/fix").await;
    assert!(approval["preview"]["commits"].to_string().contains(&theirs), "{approval:#}");
    assert_eq!(world.app.branch(BRANCH), None);
}

#[tokio::test]
async fn a_branch_is_deleted_freely_only_at_the_head_that_was_merged() {
    let world = world().await;
    let (developer, _) = on_top_of_a_person(&world).await;
    world.app.open_pull_request("owner", BRANCH, "Fix", "").merge("owner");
    let merged = world.app.branch(BRANCH).unwrap();
    world.app.commit(BRANCH, "An afterthought", [("late.txt", "late\n")]);
    developer.refused("git push origin :novo/fix", "ask a person to delete it").await;
    world.app.set_branch(BRANCH, &merged);
    developer.ok("git push -q origin :novo/fix").await;
    assert_eq!(world.app.branch(BRANCH), None);
}

#[tokio::test]
async fn a_deleted_branch_starts_again_only_with_new_commits() {
    let world = world().await;
    let (developer, _) = on_top_of_a_person(&world).await;
    world.app.delete_branch(BRANCH);
    developer.refused("git push", "was deleted").await;
    developer.refused("git reset -q --hard HEAD~2; change c; git push", "was deleted").await;
    developer.ok("git reset -q --hard origin/main; change d; git push -q").await;
    developer.ok("git push -q origin :novo/fix; git push -q").await;
    developer.assert_published(BRANCH).await;
}

#[tokio::test]
async fn a_managed_agent_meets_the_same_rules() {
    let world = world().await;
    let run = world.run(json!({"approval": "never", "extendedTools": true})).await;
    let branch = || json!({"branch": BRANCH});
    run.completed("github_create_branch", branch()).await;
    world.app.commit(BRANCH, "Apply a suggestion", [("theirs.txt", "theirs\n")]);
    run.completed("github_checkout", branch()).await;
    run.completed("github_push_branch", branch()).await;
    run.shell("cd app; git commit -q --amend -m Mine").await;
    let forced = json!({"branch": BRANCH, "force": true});
    for (tool, input) in [("github_push_branch", forced), ("github_delete_branch", branch())] {
        assert_eq!(run.call(tool, input).await["status"], "awaiting_approval", "{tool}");
    }

    let deleted = world.app.branch(BRANCH);
    world.app.delete_branch(BRANCH);
    let restoring = json!({"branch": BRANCH, "base": deleted});
    run.failed("github_create_branch", restoring, "head_moved").await;
    run.completed("github_create_branch", branch()).await;
    assert_eq!(world.app.branch(BRANCH), world.app.branch("main"));
    run.completed("github_delete_branch", branch()).await;
}
