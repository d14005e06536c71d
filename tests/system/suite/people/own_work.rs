//! Work belongs to its person, and the records say whose it is.

use serde_json::{Value, json};
use system_tests::{Client, Laptop, Run, World, text};

use super::Teammate;
use crate::commenting::{COMMENT, action_path, assert_says, both_databases, comment, lose, trail};

async fn thread_of(client: &Client) -> Value {
    client.post("/v1/local-runs", json!({"threadName": "desk", "remotes": []})).await.ok()
}

#[tokio::test]
async fn a_persons_thread_and_workspace_are_closed_to_others_and_the_keys_to_them() {
    let world = World::start().await;
    let agent = world.create_agent(world.agent_body(json!({})).await).await;
    let ada = Teammate::join(&world, "ada", "member", &agent).await;
    let kim = Teammate::join(&world, "kim", "admin", &agent).await;
    let (key, key_id) = world.key(json!({"role": "agent", "agentId": agent})).await;
    let (adas, keys) = (ada.run().await, Run::open(&key, json!({})).await);
    adas.shell("echo mine > notes").await;

    let read = json!({"name": "shell", "input": {"command": "cat notes"}});
    for (client, run) in [(&kim.token, &adas), (&key, &adas), (&ada.token, &keys)] {
        client.post(&run.path("/tool-calls"), read.clone()).await.refused(404, "not_found");
        let resumed = client.post("/v1/runs", json!({"threadId": run.thread})).await;
        assert_says(&resumed.text, "no such thread of this agent");
    }
    world.admin.get(&adas.path("/tool-calls")).await.ok();
    world.admin.post(&adas.path("/tool-calls"), read).await.refused(403, "forbidden");
    let thread = json!({"threadId": adas.thread});
    for (path, body) in [
        ("/v1/runs".to_owned(), json!({"agentId": agent, "threadId": adas.thread})),
        (format!("/v1/keys/{key_id}/thread"), thread.clone()),
    ] {
        assert_says(&world.admin.post(&path, body).await.text, "no such thread of this agent");
    }
    let later = Run::open(&ada.session.token_for(&agent).await, thread).await;
    assert_says(&later.shell("cat notes").await, "mine");
    assert_eq!(key.get("/v1/runs").await.items().len(), 1);
    assert_eq!(ada.session.get("/v1/runs").await.items().len(), 2);
}

#[tokio::test]
async fn a_new_login_keeps_its_named_thread_and_branch_which_nobody_else_gets() {
    let world = World::start().await;
    let agent = world.local_agent(json!({"approval": "never"})).await;
    let ada = Teammate::join(&world, "ada", "member", &agent).await;
    let kim = Teammate::join(&world, "kim", "member", &agent).await;
    world.app.write("README.md", "An app.");
    let commit = async |token: &Client, path: &str| {
        let files = json!([{"path": path, "content": "text"}]);
        let input = json!({"branch": "novo/fix", "message": "Add a file", "files": files});
        token.in_thread("desk").mcp_call("github_commit_files", input).await.text
    };
    let first = thread_of(&ada.token).await;
    ada.token
        .in_thread("desk")
        .mcp_call("github_create_branch", json!({"branch": "novo/fix"}))
        .await;
    assert_says(&commit(&ada.token, "one").await, "Committed");

    let old = ada.session.get("/v1/tokens").await.items().remove(0);
    ada.session.delete(&format!("/v1/tokens/{}", text(&old["id"]))).await.ok();
    let renewed = ada.session.token_for(&agent).await;
    let second = thread_of(&renewed).await;
    assert_eq!(second["threadId"], first["threadId"]);
    assert_ne!(second["runId"], first["runId"]);
    assert_says(&commit(&renewed, "two").await, "Committed");

    assert_ne!(thread_of(&kim.token).await["threadId"], first["threadId"]);
    assert_says(&commit(&kim.token, "three").await, "branch_not_owned");
    let taking = kim.run().await.call("github_take_branch", json!({"branch": "novo/fix"})).await;
    let approval = format!("/v1/approvals/{}", text(&taking["approvalId"]));
    assert_says(text(&world.admin.get(&approval).await.ok()["warning"]), "the work of ada");
}

#[tokio::test]
async fn a_key_cannot_pass_for_a_person_in_a_rule() {
    let world = World::start().await;
    world.app.open_issue("reporter", "It crashes", "");
    let agent = world.local_agent(json!({"approval": "always"})).await;
    let rules = json!([
        {"tools": [COMMENT], "when": "person in ['ada', 'the night job']", "then": "allow"},
        {"tools": ["github_get_issue"], "when": "!signedIn", "then": "deny"},
    ]);
    world.admin.patch(&format!("/v1/agents/{agent}"), json!({"rules": rules})).await.ok();
    let ada = Teammate::join(&world, "ada", "member", &agent).await;
    let kim = Teammate::join(&world, "kim", "member", &agent).await;
    let key = world.agent_key(&agent).await;
    let claiming = async |name: &str| Run::open(&key, json!({"onBehalfOf": name})).await;
    for (run, status, may_read) in [
        (ada.run().await, "completed", true),
        (kim.run().await, "awaiting_approval", true),
        (claiming("ada").await, "awaiting_approval", false),
        (claiming("the night job").await, "completed", false),
    ] {
        assert_eq!(run.call(COMMENT, comment(&run.id)).await["status"], status);
        let read = run.call("github_get_issue", json!({"number": 1})).await;
        assert_eq!(read["status"] == "completed", may_read);
    }
    let posing = kim.token.post("/v1/runs", json!({"onBehalfOf": "ada"})).await;
    assert_says(&posing.text, "always acts for that person");
}

#[tokio::test]
async fn the_records_say_who_asked_and_who_decided_even_once_they_are_deleted() {
    for setup in both_databases() {
        let world = setup.start().await;
        world.app.open_issue("reporter", "It crashes", "");
        let agent = world.local_agent(json!({"approval": "always"})).await;
        let ada = Teammate::join(&world, "ada", "member", &agent).await;
        let kim = Teammate::join(&world, "kim", "admin", &agent).await;
        world.open_run(&agent).await.call(COMMENT, comment("A key's.")).await;
        let run = ada.run().await;
        let asked = run.call_as("first", COMMENT, comment("Mine.")).await;
        let approve = format!("/v1/approvals/{}/approve", text(&asked["approvalId"]));
        kim.session.post(&approve, json!({"scope": "tool"})).await.ok();
        let only = async |list: &str, rest: &str| {
            let path = format!("/v1/{list}?personId={}{rest}", ada.id);
            let [item] = <[Value; 1]>::try_from(world.admin.get(&path).await.items()).unwrap();
            assert_eq!((text(&item["personId"]), text(&item["personName"])), (&*ada.id, "ada"));
            item
        };
        assert_eq!(only("standing-approvals", "").await["approvedByName"], "kim");
        let lost = lose(&world, &run, "first", "Mine.", false).await;
        let resolve = action_path(&lost, "/resolve");
        let resolved = kim.session.post(&resolve, json!({"verdict": "happened"})).await.ok();
        assert_eq!(resolved["review"]["resolvedBy"], kim.id);
        let events = run.events().await;
        assert!(events.iter().any(|event| event["data"]["decidedByName"] == "kim"));
        ada.session.post(&run.path("/cancel"), json!({})).await.ok();

        for person in [&ada.id, &kim.id] {
            world.admin.delete(&format!("/v1/people/{person}")).await.ok();
        }
        only("runs", "").await;
        assert_eq!(only("approvals/summaries", "").await["decision"]["byName"], "kim");
        for record in [only("actions", "").await, only("audit", "&kind=decision").await] {
            assert_eq!(record["decidedBy"], kim.id);
            assert_eq!(record["decidedByName"], "kim");
        }
        assert_eq!(only("audit", "&kind=review").await["actedByName"], "kim");
        assert_eq!(trail(&world, "name=run.cancelled").await[0]["actedByName"], "ada");
        let table = world.admin.get("/v1/audit/export/csv?kind=decision").await.text;
        assert!(table.contains("\"ada\"") && table.contains("\"kim\""), "{table}");
    }
}

#[tokio::test]
async fn git_and_gh_work_as_the_person_whose_token_they_hold() {
    let world = World::start().await;
    let agent = world.local_agent(json!({"approval": "never"})).await;
    let ada = Teammate::join(&world, "ada", "member", &agent).await;
    let laptop = Laptop::new(&world, &ada.token).await;
    laptop.ok("gh issue create -R acme/app --title 'A fault' --body 'It crashes'").await;
    assert_eq!(world.admin.get("/v1/actions").await.items()[0]["personName"], "ada");
}
