//! A review or a merge that names no head.

use super::*;

fn push_more(scene: &Scene, path: &str) {
    scene.world.app.commit("theirs", "Add more", [(path, "more\n")]);
}

#[tokio::test]
async fn ghs_own_read_before_a_merge_or_a_review_is_no_look_at_new_commits() {
    let scene = Scene::start("never").await;
    scene.gh("gh pr view 2").await;
    push_more(&scene, "b.txt");
    for command in
        ["gh pr review 2 -a", "gh pr merge 2 -s", "gh pr comment 2 -b Hm; gh pr merge 2 -s"]
    {
        assert_says(&scene.fails(command).await, "gh pr diff 2");
    }
    scene.gh("gh pr diff 2; gh pr review 2 -a").await;
    push_more(&scene, "c.txt");
    assert_says(&scene.fails("gh pr merge 2 -s").await, "this thread last saw");
    scene.gh("gh pr view 2; gh pr merge 2 -s").await;
    assert!(scene.world.app.pull_request(PULL).merge_commit().is_some());
}

#[tokio::test]
async fn a_head_that_a_tool_showed_holds_on_another_node_and_only_for_its_thread() {
    let scene = Scene::on(Setup::unpaced().on_postgres(), "never").await;
    let node = scene.world.add_node("second").await;
    scene.tool("github_get_pull_request", json!({"number": PULL})).await;
    push_more(&scene, "b.txt");
    let (there, path) = (scene.key.at(&node.url), "/api/v3/repos/acme/app/pulls/2/reviews");
    let review = json!({"event": "APPROVE"});
    let refusal = there.post(path, review.clone()).await;
    assert_eq!((refusal.status, text(&refusal.json["code"])), (409, "head_moved"));
    there.in_thread("other").post(path, review.clone()).await.ok();
    scene.tool("github_get_pull_request", json!({"number": PULL})).await;
    let head = scene.world.app.pull_request(PULL).head_sha();
    assert_eq!(there.post(path, review).await.ok()["commit_id"], head);
}

#[tokio::test]
async fn a_merge_after_a_persons_commit_names_the_cause_and_a_step_that_works() {
    let scene = Scene::start("never").await;
    scene.push_branch().await;
    scene.gh("gh pr create -H novo/fix -t Fix -b Fix").await;
    let head = scene.world.app.commit(BRANCH, "Apply a suggestion", [("b.txt", "more\n")]);
    for flag in [String::new(), format!("--match-head-commit {head}")] {
        let said = scene.fails(&format!("gh pr diff 3; gh pr merge 3 -s {flag}")).await;
        assert_says(&said, "someone else has changed");
        assert_says(&said, "--allow-empty");
    }
    scene
        .gh("git clone -qb novo/fix https://github.com/acme/app fix; cd fix
             git commit -q --allow-empty -m Continue; git push -q; gh pr merge 3 -s -d")
        .await;
    assert!(scene.world.app.pull_request(3).merge_commit().is_some());
    assert_eq!(scene.world.app.branch(BRANCH), None);
}
