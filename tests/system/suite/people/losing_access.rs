use github_sim::Role;
use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{OauthClient, PATIENCE, Run, Setup, World, eventually, text};

const COMMENT: &str = "github_comment_issue";

fn comment(body: &str) -> Value {
    json!({"number": 1, "body": body})
}

async fn ask(run: &Run, tool: &str, input: Value) -> String {
    text(&run.call(tool, input).await["approvalId"]).to_owned()
}

async fn status_of(world: &World, kind: &str, id: &str) -> Value {
    world.admin.get(&format!("/v1/{kind}/{id}")).await.ok()["status"].take()
}

#[tokio::test]
async fn disabling_a_person_ends_their_session_token_runs_and_unsent_writes_on_every_node() {
    let world = Setup::default().on_postgres().start().await;
    let other = world.add_node("second").await;
    let issue = world.app.open_issue("reporter", "It crashes", "");
    let agent = world.local_agent(json!({"approval": "always"})).await;
    world.app.add_collaborator("ada", Role::Push);
    let (ada, id) = world.person("ada", json!({"role": "admin", "agentIds": [agent]})).await;
    let token = ada.token_for(&agent).await.at(&other.url);
    let run = Run::open(&token, json!({})).await;
    let pending = ask(&run, "github_create_issue", json!({"title": "Pending"})).await;
    let approved = ask(&run, COMMENT, comment("Approved.")).await;
    world.approve_with(&approved, "tool").await;
    let events = run.client.request(Method::GET, &run.path("/events"));
    let stream = events.header("accept", "text/event-stream").send().await.unwrap();

    let path = format!("/v1/people/{id}");
    world.admin.patch(&path, json!({"enabled": false})).await.ok();
    // The other node's cache may still let the call in. Its claim does not.
    let late = run.send("late", COMMENT, comment("Approved.")).await;
    assert_ne!(late.json["status"], "completed", "{}", late.text);
    ada.at(&other.url).get("/console/session").await.refused(401, "unauthenticated");
    tokio::time::timeout(PATIENCE, stream.text()).await.expect("the stream ends").unwrap();

    // None of it comes back with them.
    world.admin.patch(&path, json!({"enabled": true})).await.ok();
    ada.get("/console/session").await.refused(401, "unauthenticated");
    for holder in [&token, &run.client] {
        let is_refused = async || (holder.get(&run.path("")).await.status == 401).then_some(());
        eventually("the other node refuses it", is_refused).await;
    }
    assert_eq!(status_of(&world, "runs", &run.id).await, "cancelled");
    for approval in [pending, approved] {
        assert_eq!(status_of(&world, "approvals", &approval).await, "expired");
    }
    assert!(world.admin.get("/v1/standing-approvals").await.items().is_empty());
    assert!(issue.comments().is_empty());
}

#[tokio::test]
async fn taking_an_agent_from_a_person_ends_only_the_tokens_for_it() {
    let world = World::start().await;
    let [kept, taken] = [world.create_agent(json!({})).await, world.create_agent(json!({})).await];
    let (ada, id) = world.person("ada", json!({"role": "member", "agentIds": [kept, taken]})).await;
    let tokens = [ada.token_for(&kept).await, ada.token_for(&taken).await];
    let statuses = async || {
        [
            tokens[0].mcp("tools/list", json!({})).await.status,
            tokens[1].mcp("tools/list", json!({})).await.status,
        ]
    };
    assert_eq!(statuses().await, [200, 200]);
    let path = format!("/v1/people/{id}");
    world.admin.patch(&path, json!({"agentIds": [kept]})).await.ok();
    assert_eq!(statuses().await, [200, 401]);
    world.admin.delete(&path).await.ok();
    assert_eq!(statuses().await, [401, 401]);
}

#[tokio::test]
async fn what_a_disabled_person_has_approved_is_not_sent() {
    let world = World::start().await;
    let issue = world.app.open_issue("reporter", "It crashes", "");
    let run = world.run(json!({"approval": "always"})).await;
    let (kim, id) = world.person("kim", json!({"role": "approver"})).await;
    let hers = ask(&run, COMMENT, comment("Hers.")).await;
    kim.post(&format!("/v1/approvals/{hers}/approve"), json!({"scope": "tool"})).await.ok();
    let anothers = ask(&run, "github_create_issue", json!({"title": "Another's"})).await;
    world.approve(&anothers).await;

    world.admin.patch(&format!("/v1/people/{id}"), json!({"enabled": false})).await.ok();
    assert_eq!(run.call(COMMENT, comment("Hers.")).await["status"], "awaiting_approval");
    assert!(issue.comments().is_empty());
    assert_eq!(status_of(&world, "approvals", &anothers).await, "approved");
}

#[tokio::test]
async fn a_consent_from_before_a_loss_of_access_gives_no_token_once_access_is_back() {
    for setup in crate::commenting::both_databases() {
        let world = setup.start().await;
        let (kept, lost) =
            (world.create_agent(json!({})).await, world.create_agent(json!({})).await);
        let both = json!({"role": "member", "agentIds": [kept, lost], "enabled": true});
        let (ada, id) = world.person("ada", both.clone()).await;
        let client = OauthClient::register(&ada).await;
        let lose_for_a_moment = async |change: Value| {
            for body in [change, both.clone()] {
                world.admin.patch(&format!("/v1/people/{id}"), body).await.ok();
            }
        };
        let codes = (client.code(&ada, &kept).await, client.code(&ada, &lost).await);
        lose_for_a_moment(json!({"agentIds": [kept]})).await;
        client.trade(&codes.0, &[]).await.ok();
        assert_eq!(client.trade(&codes.1, &[]).await.json["error"], "invalid_grant");

        let code = client.code(&ada, &kept).await;
        lose_for_a_moment(json!({"enabled": false})).await;
        assert_eq!(client.trade(&code, &[]).await.json["error"], "invalid_grant");
    }
}
