//! Who may approve.

use serde_json::{Value, json};
use system_tests::{Client, Reply, Run, World, text};

use super::Teammate;
use crate::commenting::{COMMENT, assert_says, both_databases, comment, comments, trail};

const MERGE: &str = "github_merge_pull_request";

async fn asking_agent(world: &World) -> String {
    world.app.open_issue("reporter", "It crashes", "");
    world.local_agent(json!({"approval": "always"})).await
}

async fn set_approvers(world: &World, agent: &str, approvers: Value) -> Reply {
    world.admin.patch(&format!("/v1/agents/{agent}"), json!({"approvers": approvers})).await
}

/// The path of a new approval.
async fn ask(run: &Run, tool: &str, input: Value) -> String {
    let call = run.call(tool, input).await;
    assert_eq!(call["status"], "awaiting_approval", "{call:#}");
    format!("/v1/approvals/{}", text(&call["approvalId"]))
}

async fn approve(client: &Client, approval: &str) -> Reply {
    client.post(&format!("{approval}/approve"), json!({})).await
}

/// Checks that the inbox and each way to approve give the same reason.
async fn assert_may_not_approve(client: &Client, approval: &str, reason: &str) {
    let seen = client.get(approval).await.ok();
    assert_says(text(&seen["rights"]["reason"]), reason);
    for body in [json!({}), json!({"scope": "tool"})] {
        let refusal = client.post(&format!("{approval}/approve"), body).await;
        assert_says(text(&refusal.refused(403, "forbidden")["message"]), reason);
    }
    let batch = json!({"ids": [seen["id"]], "decision": "approve"});
    let results = client.post("/v1/approvals/decide", batch).await.ok();
    assert_says(text(&results["data"][0]["error"]["message"]), reason);
    assert_eq!(client.get(approval).await.ok()["status"], "pending");
}

#[tokio::test]
async fn an_admins_own_agent_cannot_approve_itself() {
    let world = World::start().await;
    let agent = asking_agent(&world).await;
    let ada = Teammate::join(&world, "ada", "admin", &agent).await;
    set_approvers(&world, &agent, json!({"people": [ada.id], "selfApproval": "always"})).await.ok();
    let run = ada.run().await;
    let approval = ask(&run, COMMENT, comment("Mine.")).await;
    let batch = json!({"ids": [approval.rsplit('/').next()], "decision": "approve"});
    for held in [&ada.token, &run.client] {
        approve(held, &approval).await.refused(403, "forbidden");
        held.post("/v1/approvals/decide", batch.clone()).await.refused(403, "forbidden");
        held.post("/v1/keys", json!({"role": "approver"})).await.refused(403, "forbidden");
        let sign_in = held.request(reqwest::Method::POST, "/console/session");
        let sign_in = sign_in.header("novo-console", "").json(&json!({"key": held.bearer}));
        held.send(sign_in).await.refused(403, "forbidden");
    }
    assert!(comments(&world).is_empty());
    approve(&ada.session, &approval).await.ok();
    run.client.mcp_call("wait_for_approval", json!({})).await;
    assert_eq!(comments(&world), ["Mine."]);
}

#[tokio::test]
async fn whether_the_person_who_asked_may_approve_is_the_agents_setting() {
    let world = World::start().await;
    let agent = asking_agent(&world).await;
    let member = Teammate::join(&world, "ada", "member", &agent).await;
    let admin = Teammate::join(&world, "kim", "admin", &agent).await;
    let members = ask(&member.run().await, COMMENT, comment("One.")).await;
    let admins = ask(&admin.run().await, COMMENT, comment("Two.")).await;
    assert_may_not_approve(&member.session, &members, "you are a member").await;
    assert_eq!(admin.session.get(&admins).await.ok()["rights"]["mayApprove"], true);

    set_approvers(&world, &agent, json!({"selfApproval": "never"})).await.ok();
    assert_may_not_approve(&admin.session, &admins, "you asked for this").await;
    assert_may_not_approve(&world.admin, &admins, "a key is nobody").await;

    set_approvers(&world, &agent, json!({"selfApproval": "always"})).await.ok();
    approve(&member.session, &admins).await.refused(404, "not_found");
    approve(&member.session, &members).await.ok();
}

#[tokio::test]
async fn only_the_named_approve_and_a_standing_approval_ends_with_its_givers_right() {
    for setup in both_databases() {
        let world = setup.start().await;
        let agent = asking_agent(&world).await;
        let named = Teammate::join(&world, "ada", "member", &agent).await;
        let admin = Teammate::join(&world, "kim", "admin", &agent).await;
        let nobody = format!("person_{}", "0".repeat(32));
        let unknown = set_approvers(&world, &agent, json!({"people": [nobody]})).await;
        assert_says(&unknown.text, "no such person");
        let run = world.open_run(&agent).await;
        let approval = ask(&run, COMMENT, comment("One.")).await;
        ask(&world.run(json!({"approval": "always"})).await, COMMENT, comment("Other.")).await;
        assert!(named.session.get("/v1/approvals").await.items().is_empty());

        set_approvers(&world, &agent, json!({"people": [named.id]})).await.ok();
        assert_eq!(named.session.get("/v1/approvals").await.items().len(), 1);
        world.admin.patch(&format!("/v1/agents/{agent}"), json!({"name": "fixer"})).await.ok();
        let exported = world.admin.get("/v1/configuration").await.text;
        assert!(exported.contains("approvers") && !exported.contains(&named.id), "{exported}");
        assert_may_not_approve(&admin.session, &approval, "you are not among them").await;
        assert_may_not_approve(&world.admin, &approval, "a key is nobody").await;
        named.session.post(&format!("{approval}/approve"), json!({"scope": "tool"})).await.ok();
        assert_eq!(named.session.get("/v1/standing-approvals").await.items().len(), 1);
        run.completed(COMMENT, comment("Two.")).await;

        set_approvers(&world, &agent, json!({"groups": ["release"]})).await.ok();
        let approval = ask(&run, COMMENT, comment("Three.")).await;
        world.admin.post(&format!("{approval}/deny"), json!({})).await.ok();
    }
}

#[tokio::test]
async fn a_merge_needs_two_people_whoever_asks_and_whatever_the_mode() {
    for setup in both_databases() {
        let world = setup.start().await;
        world.app.write("README.md", "An app.");
        let git = json!({"merge": {"requiredChecks": [], "allowUnowned": true}});
        let agent = world.local_agent(json!({"approval": "never", "git": git})).await;
        set_approvers(&world, &agent, json!({"secondPersonForMerges": true})).await.ok();
        let ada = Teammate::join(&world, "ada", "admin", &agent).await;
        let kim = Teammate::join(&world, "kim", "approver", &agent).await;
        for (run, name) in [(ada.run().await, "hers"), (world.open_run(&agent).await, "a-keys")] {
            let sha = world.app.commit(name, "Add a file", [(name, "text")]);
            let pull = world.app.open_pull_request("reporter", name, "A change", "");
            let input = json!({"number": pull.number(), "headSha": sha});
            let approval = ask(&run, MERGE, input).await;
            assert_may_not_approve(&world.admin, &approval, "a key is nobody").await;
            if name == "a-keys" {
                let begun = approve(&ada.session, &approval).await.ok();
                assert_eq!(begun["firstApproval"]["byName"], "ada");
            }
            assert_may_not_approve(&ada.session, &approval, "needs a second person").await;
            approve(&kim.session, &approval).await.ok();
            let told = run.client.mcp_call("wait_for_approval", json!({})).await.text;
            assert!(pull.merge_commit().is_some(), "{told}");
        }
        assert_eq!(trail(&world, "status=first_approval").await[0]["decidedByName"], "ada");
    }
}

#[tokio::test]
async fn an_unsent_call_asks_again_once_its_approver_could_no_longer_approve_it() {
    let world = World::start().await;
    let agent = asking_agent(&world).await;
    let kim = Teammate::join(&world, "kim", "approver", &agent).await;
    let lee = Teammate::join(&world, "lee", "approver", &agent).await;
    let run = world.open_run(&agent).await;
    let repeat = async || {
        let call = run.call_as("late", COMMENT, comment("Late.")).await;
        assert_eq!(call["status"], "awaiting_approval", "{call:#}");
        format!("/v1/approvals/{}", text(&call["approvalId"]))
    };
    let first = repeat().await;
    approve(&kim.session, &first).await.ok();
    world.admin.patch(&format!("/v1/people/{}", kim.id), json!({"role": "member"})).await.ok();
    approve(&lee.session, &repeat().await).await.ok();
    assert_eq!(world.admin.get(&first).await.ok()["status"], "expired");

    set_approvers(&world, &agent, json!({"people": [kim.id]})).await.ok();
    approve(&kim.session, &repeat().await).await.ok();
    assert!(comments(&world).is_empty());
    run.client.mcp_call("wait_for_approval", json!({})).await;
    assert_eq!(comments(&world), ["Late."]);
}

#[tokio::test]
async fn an_unsent_merge_needs_two_people_who_may_both_still_approve() {
    let world = World::start().await;
    world.app.write("README.md", "An app.");
    let git = json!({"merge": {"requiredChecks": [], "allowUnowned": true}});
    let agent = world.local_agent(json!({"approval": "always", "git": git})).await;
    let ada = Teammate::join(&world, "ada", "approver", &agent).await;
    let kim = Teammate::join(&world, "kim", "approver", &agent).await;
    let sha = world.app.commit("change", "Add a file", [("file", "text")]);
    let pull = world.app.open_pull_request("reporter", "change", "A change", "");
    let (run, input) =
        (world.open_run(&agent).await, json!({"number": pull.number(), "headSha": sha}));
    let repeat = async || {
        let call = run.call_as("merge", MERGE, input.clone()).await;
        assert_eq!(call["status"], "awaiting_approval", "{call:#}");
        format!("/v1/approvals/{}", text(&call["approvalId"]))
    };
    approve(&ada.session, &repeat().await).await.ok();
    set_approvers(&world, &agent, json!({"secondPersonForMerges": true})).await.ok();
    let second = repeat().await;
    approve(&ada.session, &second).await.ok();
    world.admin.patch(&format!("/v1/people/{}", ada.id), json!({"role": "member"})).await.ok();
    approve(&kim.session, &second).await.ok();
    assert_ne!(repeat().await, second);
    assert_eq!(pull.merge_commit(), None);
}
