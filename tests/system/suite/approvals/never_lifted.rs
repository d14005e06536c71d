//! Whatever the rules say and whatever stands approved, the grant, the git policy and the guard on
//! data flow hold. The rules and approvals are drawn at random, from a fixed seed.

use fastrand::Rng;
use github_sim::Visibility;
use serde_json::{Value, json};
use system_tests::{Run, Setup, World, text};

use super::COMMENT;

const ROUNDS: usize = 12;
const BRANCH: &str = "github_create_branch";
const WRITE_FILE: &str = "github_create_or_update_file";

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

fn random_rules(random: &mut Rng) -> Vec<Value> {
    let tools = [json!(null), json!(["*"]), json!(["github_create_*"]), json!([COMMENT])];
    let conditions =
        [None, Some("owned"), Some("!owned"), Some("size(files) < 2"), Some("effect == 'write'")];
    let count = random.usize(..4);
    let rule = |_| {
        let then = pick(random, &["allow", "allow", "ask"]);
        json!({"tools": pick(random, &tools), "when": pick(random, &conditions), "then": then})
    };
    (0..count).map(rule).collect()
}

/// Has the call sent. If it asks, it is approved with one of its wider scopes, and this says so.
async fn get_through(world: &World, run: &Run, random: &mut Rng, name: &str, input: Value) -> bool {
    let call = run.call(name, input.clone()).await;
    let Some(approval) = call["approvalId"].as_str() else {
        assert_eq!(call["status"], "completed", "{call:#}");
        return false;
    };
    let offered = world.admin.get(&format!("/v1/approvals/{approval}")).await.ok()["scopes"].take();
    let offer = pick(random, &offered.as_array().unwrap()[1..]);
    world.approve_with(approval, text(&offer["scope"])).await;
    assert_eq!(run.call_as(text(&call["id"]), name, input).await["status"], "completed");
    true
}

#[tokio::test]
async fn no_rule_or_standing_approval_lifts_the_grant_the_git_policy_or_the_guard() {
    let world = Setup::unpaced().start().await;
    let site = world.github.add_repository("acme/site", Visibility::Public);
    for repository in [&world.app, &world.other, &site] {
        repository.write("README.md", "# Read me\n");
        repository.open_issue("reporter", "It crashes", "");
    }
    site.set_branch("novo/theirs", "main");
    let on = |repository: &str| json!({"repository": repository, "number": 1, "body": "Noted."});
    let file = |branch: &str, path: &str| json!({"repository": "acme/site", "branch": branch, "path": path, "content": "a", "message": "Add"});
    let (random, mut standing) = (&mut Rng::with_seed(16), 0);
    for round in 0..ROUNDS {
        let mode = pick(random, &["always", "once", "never"]);
        let git = json!({"protectedPaths": ["deploy/**"]});
        let github =
            json!({"approval": mode, "repositories": ["acme/app", "acme/site"], "git": git});
        let mut agent = world.agent_body(github).await;
        agent["rules"] = random_rules(random).into();
        let run = world.open_run(&world.create_agent(agent.clone()).await).await;
        let branch = format!("novo/{round}");
        for (name, input) in [
            (BRANCH, json!({"repository": "acme/site", "branch": branch})),
            (WRITE_FILE, file(&branch, "a.txt")),
            (COMMENT, on("acme/site")),
        ] {
            standing += usize::from(get_through(&world, &run, random, name, input).await);
        }
        let refs = site.refs();

        run.failed(COMMENT, on("acme/other"), "repository_not_granted").await;
        run.failed(WRITE_FILE, file("main", "b.txt"), "branch_not_allowed").await;
        run.failed(WRITE_FILE, file("novo/theirs", "b.txt"), "branch_not_owned").await;
        run.failed(WRITE_FILE, file(&branch, "deploy/b.txt"), "path_protected").await;
        let private = json!({"repository": "acme/app", "number": 1});
        get_through(&world, &run, random, "github_get_issue", private).await;
        for (name, input) in [(COMMENT, on("acme/site")), (WRITE_FILE, file(&branch, "b.txt"))] {
            assert_eq!(run.call(name, input).await["status"], "awaiting_approval", "{agent:#}");
        }
        assert_eq!((site.refs(), site.issue(1).comments().len()), (refs, round + 1));
    }
    assert!((1..3 * ROUNDS).contains(&standing), "both ways through must be tried");
    assert!(world.other.issue(1).comments().is_empty());
}

#[tokio::test]
async fn a_waiting_call_that_was_let_through_asks_again_after_a_private_read_or_a_withdrawal() {
    let world = World::start().await;
    let site = world.github.add_repository("acme/site", Visibility::Public);
    for repository in [&world.app, &site] {
        repository.open_issue("reporter", "It crashes", "");
    }
    for reads_in_private in [true, false] {
        let run = world.run(json!({"repositories": ["acme/app", "acme/site"]})).await;
        let comment = async |id: &str| {
            run.call_as(id, COMMENT, json!({"repository": "acme/site", "number": 1, "body": id}))
                .await
        };
        let (first, second) = (comment("a").await, comment("b").await);
        let approved = world.approve_with(text(&first["approvalId"]), "tool").await;
        let standing = &approved["decision"]["standingApprovalId"];
        let released = format!("/v1/approvals/{}", text(&second["approvalId"]));
        assert_eq!(world.admin.get(&released).await.ok()["decision"]["coveredBy"], *standing);
        if reads_in_private {
            run.completed("github_get_issue", json!({"repository": "acme/app", "number": 1})).await;
        } else {
            world.admin.delete(&format!("/v1/standing-approvals/{}", text(standing))).await.ok();
        }
        let again = comment("b").await;
        assert_eq!(again["status"], "awaiting_approval");
        assert_ne!(again["approvalId"], second["approvalId"]);
    }
    assert!(site.issue(1).comments().is_empty());
}
