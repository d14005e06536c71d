//! Continuing a branch that the thread did not make.

use super::*;

const TAKE: &str = "github_take_branch";
const BUMP: &str = "dependabot/cargo/serde-2";

fn open_bump(world: &World) -> String {
    let tip = world.app.commit(BUMP, "Bump serde", [("Cargo.toml", "serde = 2\n")]);
    world.app.open_pull_request("dependabot", BUMP, "Bump serde", "");
    tip
}

#[tokio::test]
async fn one_decision_takes_a_pull_requests_branch_and_pushes_to_it() {
    let world = world().await;
    let developer = Developer::cloning(&world, json!({})).await;
    open_bump(&world);
    let said =
        developer.ok(&format!("git fetch -q origin {BUMP} 2>&1; git checkout -q {BUMP}")).await;
    assert!(said.contains("cannot write") && said.contains("take-branch"), "{said}");
    developer.refused("change fix.txt; git push", "take-branch").await;

    let approval = developer.approved("git push -o take-branch").await.to_string();
    assert!(approval.contains("#1 by dependabot") && approval.contains("fix.txt"), "{approval}");
    developer.assert_published(BUMP).await;
    let drop_theirs = "git reset -q --hard origin/main; change own.txt; git push -f";
    developer.refused(drop_theirs, "can never be dropped").await;
    developer.refused(&format!("git push origin --delete {BUMP}"), "can never be dropped").await;
}

#[tokio::test]
async fn a_new_key_carries_on_and_the_earlier_thread_loses_the_branch() {
    let world = world().await;
    let yesterday = Developer::trusted(&world).await;
    yesterday.ok("git checkout -qb novo/fix; change a; git push -qu origin HEAD").await;
    let today = Developer::trusted(&world).await;
    let approval =
        today.approved("git checkout -q novo/fix; change b; git push -o take-branch").await;
    assert!(approval.to_string().contains("It belongs to thread_"), "{approval:#}");
    today.ok("git commit -q --amend -m Better; git push -qf -o take-branch").await;
    today.assert_published("novo/fix").await;
    yesterday.refused("git pull -q; change c; git push", "not created by this thread").await;
}

#[tokio::test]
async fn a_base_protected_or_unclaimed_branch_is_never_handed_over() {
    let world = world().await;
    for branch in ["release", "guarded", "personal"] {
        world.app.commit(branch, "Work", [("work.txt", branch)]);
    }
    for branch in ["release", "guarded"] {
        world.app.open_pull_request("owner", branch, "Work", "");
    }
    world.app.protect_branch("guarded");
    let developer = Developer::cloning(&world, json!({"git": {"baseBranches": ["release"]}})).await;
    for (branch, words) in [
        ("main", "base or default"),
        ("release", "base or default"),
        ("guarded", "is protected"),
        ("personal", "not handed over"),
    ] {
        let push = format!("git checkout -q {branch}; change a; git push -o take-branch");
        developer.refused(&push, words).await;
    }
    let blocked = Developer::cloning(&world, json!({"blockedTools": [TAKE]})).await;
    blocked.refused("change a; git push -o take-branch origin HEAD:novo/a", "blockedTools").await;
}

#[tokio::test]
async fn a_managed_agent_is_warned_at_its_checkout_and_asks_with_the_tool() {
    let world = world().await;
    let tip = open_bump(&world);
    let run = world.run(json!({"approval": "never", "extendedTools": true})).await;
    let warns = async || {
        let checkout = run.completed("github_checkout", json!({"ref": BUMP})).await;
        text(&checkout["text"]).contains(TAKE)
    };
    assert!(warns().await);
    let asked = run.call_as("take", TAKE, json!({"branch": BUMP})).await;
    assert_eq!(asked["status"], "awaiting_approval", "{asked:#}");
    world.approve(text(&asked["approvalId"])).await;
    assert_eq!(run.call_as("take", TAKE, json!({"branch": BUMP})).await["output"]["sha"], tip);
    assert!(!warns().await);

    run.shell("cd app; echo fixed >ci.txt; git add .; git commit -qm Fix").await;
    run.completed("github_push_branch", json!({"branch": BUMP})).await;
    let file = json!({"branch": BUMP, "path": "api.txt", "content": "api\n", "message": "Add"});
    run.completed("github_create_or_update_file", file).await;
    assert!(["ci.txt", "api.txt"].iter().all(|path| world.app.read(BUMP, path).is_some()));
}

#[tokio::test]
async fn an_empty_commit_takes_a_branch_over_and_once_merged_it_can_be_deleted() {
    let world = world().await;
    open_bump(&world);
    let policy = json!({"approval": "never", "git": {"merge": {"requiredChecks": []}}});
    let developer = Developer::cloning(&world, policy).await;
    let (key, path) = (&developer.key, "/api/v3/repos/acme/app/pulls/1/merge");
    let merge = async || key.send(key.request(reqwest::Method::PUT, path).body("{}")).await;
    let said = merge().await.json.to_string();
    assert!([TAKE, "--allow-empty", "-o take-branch"].iter().all(|it| said.contains(it)), "{said}");
    let take = "git commit -q --allow-empty -m Continue; git push -o take-branch";
    developer.approved(&format!("git checkout -q {BUMP}; {take}")).await;
    merge().await.ok();
    developer.ok(&format!("git push -q origin --delete {BUMP}")).await;
    assert_eq!(world.app.branch(BUMP), None);
}
