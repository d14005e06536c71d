//! An agent has no more rights on GitHub than the person whom it acts for.

use github_sim::{Fault, Role, Visibility};
use serde_json::{Value, json};
use system_tests::{Laptop, World, text};

use super::Teammate;
use crate::commenting::{COMMENT, assert_says, comment, comments};

const REFUSED: &str = "repository_not_granted";

/// A world in which `ada` can push to `acme/app`, and has no role in the private `acme/vault`.
async fn start(is_local: bool, approval: &str) -> (World, Teammate) {
    let world = World::start().await;
    let vault = world.github.add_repository("acme/vault", Visibility::Private);
    vault.write("secret.txt", "the combination");
    vault.open_issue("owner", "The vault crashes", "");
    world.github.add_repository("acme/site", Visibility::Public).open_issue("owner", "A typo", "");
    world.app.write("README.md", "An app.");
    world.app.open_issue("reporter", "It crashes", "");
    let repositories = ["acme/app", "acme/vault", "acme/site"];
    let github = json!({"approval": approval, "repositories": repositories, "extendedTools": true});
    let agent = if is_local {
        world.local_agent(github).await
    } else {
        world.create_agent(world.agent_body(github).await).await
    };
    let ada = Teammate::join(&world, "ada", "member", &agent).await;
    (world, ada)
}

fn at(repository: &str, mut input: Value) -> Value {
    input["repository"] = format!("acme/{repository}").into();
    input
}

#[tokio::test]
async fn each_role_has_its_own_rights_and_none_of_the_next() {
    let (world, ada) = start(true, "never").await;
    world.app.add_label("bug", "ff0000", "");
    let steps = [
        (Role::Pull, COMMENT, comment("Seen.")),
        (Role::Triage, "github_add_labels", json!({"number": 1, "labels": ["bug"]})),
        (Role::Push, "github_create_branch", json!({"branch": "novo/a"})),
    ];
    world.app.remove_collaborator("ada");
    let run = ada.run().await;
    for (role, tool, input) in steps {
        let error = run.failed(tool, at("app", input.clone()), REFUSED).await;
        assert_says(&error.to_string(), "the agent works for ada");
        world.app.add_collaborator("ada", role);
        run.completed(tool, at("app", input)).await;
    }
    run.completed(COMMENT, at("site", comment("Anybody may."))).await;
    run.failed("github_close_issue", at("site", json!({"number": 1})), REFUSED).await;
}

#[tokio::test]
async fn lists_searches_and_checkouts_leave_out_what_the_person_cannot_read() {
    let (world, ada) = start(false, "never").await;
    let run = ada.run().await;
    // A key's checkout fills the mirror.
    world.open_run(&run.agent).await.completed("github_checkout", at("vault", json!({}))).await;
    run.failed("github_checkout", at("vault", json!({})), REFUSED).await;
    run.failed("github_get_issue", at("vault", json!({"number": 1})), REFUSED).await;
    run.completed("github_checkout", at("app", json!({}))).await;

    let found = run.completed("github_search_issues", json!({"query": "crashes"})).await;
    let listed = ada.token.mcp_call("get_instructions", json!({})).await.text;
    for said in [found.to_string(), listed] {
        assert!(said.contains("acme/app") && !said.contains("vault"), "{said}");
    }
    let client = json!({"name": "editor", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    let briefing = ada.token.mcp("initialize", hello).await.text;
    assert!(briefing.contains("can reach") && !briefing.contains("vault"), "{briefing}");
}

#[tokio::test]
async fn git_and_gh_are_held_to_the_persons_role() {
    let (world, ada) = start(true, "never").await;
    world.app.add_collaborator("ada", Role::Triage);
    let laptop = Laptop::new(&world, &ada.token).await;
    for script in [
        "git clone https://github.com/acme/vault.git",
        "gh issue view 1 -R acme/vault",
        "gh api repos/acme/vault/contents/secret.txt",
    ] {
        assert_says(&laptop.fails(script).await, "has no role in acme/vault");
    }
    let found = laptop.ok("gh api 'search/issues?q=crashes'").await;
    assert!(found.contains("It crashes") && !found.contains("vault"), "{found}");
    let push = "git clone https://github.com/acme/app.git work && cd work && \
        git commit --allow-empty -m Try && git push origin HEAD:novo/try";
    assert_says(&laptop.fails(push).await, "needs the role write");
    assert_eq!(world.app.branch("novo/try"), None);
    laptop.ok("gh issue close 1 -R acme/app").await;
}

#[tokio::test]
async fn an_approved_write_is_not_sent_once_its_person_has_lost_the_role() {
    let (world, ada) = start(true, "always").await;
    let (run, input) = (ada.run().await, at("app", comment("Late.")));
    let asked = run.call_as("late", COMMENT, input.clone()).await;
    world.approve(text(&asked["approvalId"])).await;
    world.app.remove_collaborator("ada");
    assert_eq!(run.call_as("late", COMMENT, input.clone()).await["error"]["code"], REFUSED);
    assert!(comments(&world).is_empty());
    world.app.add_collaborator("ada", Role::Pull);
    assert_eq!(run.call_as("late", COMMENT, input).await["status"], "completed");
}

#[tokio::test]
async fn a_recycled_login_gives_none_of_its_new_holders_roles() {
    let (world, ada) = start(true, "never").await;
    world.github.rename_account("ada", "ada-l");
    world.github.repository("acme/vault").unwrap().add_collaborator("ada", Role::Admin);
    let run = ada.run().await;
    run.failed("github_get_issue", at("vault", json!({"number": 1})), REFUSED).await;
    run.completed("github_get_issue", at("app", json!({"number": 1}))).await;
}

#[tokio::test]
async fn nothing_is_read_while_github_will_not_say_what_the_role_is() {
    let (world, ada) = start(true, "never").await;
    world.github.inject(Fault::on("GET", "/repos/acme/app/collaborators/*/permission").status(403));
    let (run, input) = (ada.run().await, at("app", json!({"number": 1})));
    assert_eq!(run.call("github_get_issue", input.clone()).await["status"], "failed");
    run.completed("github_get_issue", input).await;
}

#[tokio::test]
async fn only_whoever_authorized_the_connection_acts_as_its_account() {
    let (world, ada) = start(true, "never").await;
    let connection = format!("/v1/github-connections/{}", world.connection().await);
    world.admin.patch(&connection, json!({"access": {"account": true}})).await.ok();
    let run = ada.run().await;
    let refusal = run.failed("github_list_gists", json!({}), "tool_not_available").await;
    assert_says(&refusal.to_string(), "works for someone else");
    let owner = Teammate::join(&world, "owner", "member", &run.agent).await;
    owner.run().await.completed("github_list_gists", json!({})).await;
}

#[tokio::test]
async fn only_a_person_who_may_write_speaks_in_a_locked_conversation() {
    let (world, ada) = start(true, "never").await;
    let sha = world.app.commit("change", "Add a file", [("file", "text\n")]);
    let pull = world.app.open_pull_request("reporter", "change", "A change", "");
    pull.start_thread("owner", "file", 1, "Why?");
    for number in [1, 2] {
        world.app.issue(number).lock();
    }
    world.app.add_collaborator("ada", Role::Triage);
    let run = ada.run().await;
    let threads = run
        .completed("github_get_pull_request_review_threads", at("app", json!({"number": 2})))
        .await;
    let threads = threads.to_string();
    let mut words = threads.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
    let thread = words.find(|word| word.starts_with("PRRT_")).unwrap();
    let calls = [
        (COMMENT, json!({"number": 1})),
        ("github_comment_pull_request", json!({"number": 2})),
        ("github_reply_to_review_comment", json!({"threadId": thread})),
        (
            "github_create_review_comment",
            json!({"number": 2, "headSha": sha, "path": "file", "line": 1}),
        ),
        (
            "github_create_pull_request_review",
            json!({"number": 2, "headSha": sha, "event": "COMMENT"}),
        ),
    ]
    .map(|(tool, mut input)| {
        input["body"] = "One more thing.".into();
        (tool, at("app", input))
    });
    for (tool, input) in calls.clone() {
        assert_says(&run.failed(tool, input, REFUSED).await.to_string(), "is locked");
    }
    world.app.add_collaborator("ada", Role::Push);
    for (tool, input) in calls {
        run.completed(tool, input).await;
    }
}

#[tokio::test]
async fn asking_again_for_an_unchanged_role_costs_no_rate_limit() {
    let (world, ada) = start(true, "never").await;
    let (run, read) = (ada.run().await, at("vault", json!({"number": 1})));
    for _ in 0..3 {
        run.failed("github_get_issue", read.clone(), REFUSED).await;
    }
    world.github.repository("acme/vault").unwrap().add_collaborator("ada", Role::Pull);
    run.completed("github_get_issue", read).await;
    let asked = world.github.requests_to("GET", "/repos/acme/vault/collaborators/*/permission");
    let statuses: Vec<_> = asked.into_iter().map(|it| it.reply.unwrap().status).collect();
    assert_eq!(statuses, [200, 304, 304, 200]);
}
