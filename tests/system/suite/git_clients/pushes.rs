//! What a person at a terminal sees of a push.

use github_sim::Fault;

use super::*;

#[tokio::test]
async fn a_push_waits_for_its_approval_and_is_sent_once() {
    let world = world().await;
    let developer = Developer::cloning(&world, json!({})).await;
    let push = "git checkout -qb novo/fix; change fix.txt; git push -u origin HEAD 2>.git/said";
    let approval = developer.approved(push).await;
    assert!(approval.to_string().contains("+line"), "{approval:#}");
    assert!(developer.ok("cat .git/said").await.contains(text(&approval["id"])));
    developer.ok("git push").await;
    developer.assert_published("novo/fix").await;
    assert_eq!(world.github.requests_to("POST", PUSHES).len(), 1);
}

#[tokio::test]
async fn running_a_push_again_picks_up_its_approval_which_covers_no_other_commit() {
    let world = world_with(Setup::default().with("NOVO_APPROVAL_WAIT_SECONDS", 0)).await;
    let developer = Developer::cloning(&world, json!({})).await;
    let push = "git push origin HEAD:novo/fix";
    let said = developer.refused(&format!("change a; {push}"), "awaiting_approval").await;
    let id = pending(&world).await["id"].take();
    assert!(said.contains(text(&id)), "{said}");
    developer.refused(push, text(&id)).await;
    world.approve(text(&id)).await;

    developer.refused(&format!("change b; {push}"), "awaiting_approval").await;
    let deny = format!("/v1/approvals/{}/deny", text(&pending(&world).await["id"]));
    world.admin.post(&deny, json!({"reason": "Not this file"})).await.ok();
    developer.refused(push, "Not this file").await;
    developer.ok(&format!("git reset -q --hard HEAD~; {push}")).await;
    developer.assert_published("novo/fix").await;
}

#[tokio::test]
async fn force_rewrites_the_threads_own_commits_and_never_anyone_elses() {
    let world = world().await;
    let developer = Developer::trusted(&world).await;
    developer.ok("git checkout -qb novo/fix; change a; git push -qu origin HEAD").await;
    developer.refused("git commit -q --amend -m Better; git push", "non-fast-forward").await;
    developer.ok("git push --force-with-lease").await;
    developer.assert_published("novo/fix").await;

    world.app.commit("novo/fix", "Theirs", [("theirs.txt", "")]);
    developer.refused("change b; git push --force", "where this thread left it").await;
    developer.ok("git pull -q --rebase; git push -q").await;
    developer.assert_published("novo/fix").await;
}

#[tokio::test]
async fn only_the_threads_own_branch_is_deleted() {
    let world = world().await;
    world.app.set_branch("novo/by-hand", "main");
    let developer = Developer::trusted(&world).await;
    developer.refused("git push origin --delete novo/by-hand", "branch_not_owned").await;
    let push = "git push -q origin HEAD:novo/fix";
    developer.ok(&format!("change a; {push}; git push -q origin --delete novo/fix")).await;
    assert_eq!(world.app.branch("novo/fix"), None);
    developer.ok(push).await;
    developer.assert_published("novo/fix").await;
}

#[tokio::test]
async fn each_ref_of_a_push_gets_its_own_answer() {
    let world = world().await;
    world.app.annotated_tag("v1", "main", "Theirs");
    let developer = Developer::trusted(&world).await;
    let (main, refs) =
        (world.app.branch("main"), "HEAD~:refs/heads/novo/a HEAD:novo/b HEAD:main v2");
    let push = format!("change a; change b; git tag v2; ! git push --porcelain origin {refs}");
    let report = developer.ok(&push).await;
    assert_eq!(report.matches("[new branch]").count(), 2, "{report}");
    assert_eq!(report.matches("[remote rejected] (branch_not_allowed)").count(), 2, "{report}");
    developer.assert_published("novo/b").await;
    assert_eq!(world.app.branch("main"), main);

    developer.refused("git push --tags", "`refs/tags/v2` is not a branch").await;
    developer.refused("git push origin :v1", "`refs/tags/v1` is not a branch").await;
    let said = developer.refused("git push origin HEAD:main", "only by merging").await;
    assert!(!said.contains("take-branch"), "{said}");
    developer.refused("git push --atomic origin HEAD:novo/c", "--atomic").await;
    developer.refused("git push -o ci.skip origin HEAD:novo/c", "no push option").await;
    let many = "git push origin $(seq -f HEAD:refs/heads/novo/%g 17)";
    developer.refused(many, "at most 16 refs").await;
}

#[tokio::test]
async fn a_large_push_from_a_shallow_clone_builds_on_a_branch_that_the_mirror_lacked() {
    let world = world().await;
    world.app.commit("feature", "Feature", [("feature.txt", "new\n")]);
    let developer = Developer::new(&world, json!({"approval": "never"})).await;
    let upstream = world.app.bare_path();
    let script = format!(
        "git clone -q --depth 1 -b feature 'file://{}' .; head -c 1500000 /dev/urandom >data
         change a; git push -q $URL HEAD:refs/heads/novo/data",
        upstream.display()
    );
    developer.ok(&script).await;
    developer.assert_published("novo/data").await;
}

#[tokio::test]
async fn a_lost_reply_is_settled_by_looking_and_a_lost_request_is_sent_again_only_when_ruled_out() {
    let world = world().await;
    let developer = Developer::trusted(&world).await;
    let push = "git push -q origin HEAD:novo/fix";
    world.github.inject(Fault::on("POST", PUSHES).after_applying().drop_connection());
    developer.ok(&format!("change a; {push}")).await;
    assert_eq!(world.github.requests_to("POST", PUSHES).len(), 1);

    world.github.inject(Fault::on("POST", PUSHES).drop_connection());
    developer.ok(&format!("change b; ! {push}")).await;
    developer.refused(push, "may or may not").await;
    world.age_undecided_writes().await;
    developer.ok(push).await;
    developer.assert_published("novo/fix").await;
}

#[tokio::test]
async fn githubs_own_refusal_is_printed() {
    let world = world().await;
    world.app.require_signed_commits();
    let developer = Developer::trusted(&world).await;
    let said = developer.ok("change a; ! git push origin HEAD:novo/fix 2>&1").await;
    assert!(said.contains("GitHub refused") && said.contains("signatures"), "{said}");
}
