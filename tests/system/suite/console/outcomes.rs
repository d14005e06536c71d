//! What the console's screens are told of calls, approvals and edits.

use github_sim::Fault;
use serde_json::{Value, json};
use system_tests::{Setup, text};

use super::sessions::Tab;
use crate::commenting::{COMMENT, COMMENTS, both_databases, comment, get_approved, lose, start};

#[tokio::test]
async fn an_approver_learns_who_decided_and_whether_the_write_took_effect() {
    let (world, run) = start(Setup::default(), "always").await;
    let (approver, _) = world.key(json!({"role": "approver", "name": "on-call"})).await;
    let tab = Tab::by_key(&world, &approver).await;
    for (fault, status) in
        [(None, "completed"), (Some(422), "failed"), (Some(502), "outcome_unknown")]
    {
        let send = async || run.call_as(status, COMMENT, comment(status)).await;
        let id = text(&send().await["approvalId"]).to_owned();
        approver.post(&format!("/v1/approvals/{id}/approve"), json!({})).await.ok();
        let outcome = async || tab.get(&format!("/approval-outcome/{id}")).await.ok();
        assert_eq!(outcome().await, json!({"decidedBy": "on-call", "write": null}));
        if let Some(code) = fault {
            world.github.inject(Fault::on("POST", COMMENTS).status(code));
        }
        send().await;
        assert_eq!(outcome().await["write"]["status"], status);
    }
    let approval = get_approved(&world, &run, "other", "Ours.").await;
    let rival = Tab::by_key(&world, &world.admin_of("rival").await).await;
    let path = format!("/approval-outcome/{}", text(&approval["id"]));
    rival.get(&path).await.refused(404, "not_found");
    let wanted = json!({"runId": run.id, "toolCallIds": []});
    rival.post("/call-states", wanted.clone()).await.refused(404, "not_found");
    tab.post("/call-states", wanted).await.refused(403, "forbidden");
    tab.get("/reach/anything").await.refused(403, "forbidden");
}

#[tokio::test]
async fn a_write_whose_gateway_died_is_unknown_until_it_is_recovered_and_then_counts() {
    let (mut world, run) = start(Setup::default(), "never").await;
    let lost = lose(&world, &run, "lost", "Never stored.", false).await;
    let held = world.github.inject(Fault::on("POST", COMMENTS).after_applying().hold());
    let call = json!({"id": "cut", "name": COMMENT, "input": comment("Stored.")});
    let request = run.client.request(reqwest::Method::POST, &run.path("/tool-calls")).json(&call);
    let kill = async {
        held.reached().await;
        world.server.kill().await;
    };
    assert!(tokio::join!(run.client.try_send(request), kill).0.is_err());
    held.release();
    world.server.restart().await;

    let tab = Tab::by_key(&world, &world.admin).await;
    let wanted = json!({"runId": run.id, "toolCallIds": ["lost", "cut", "a-read"]});
    let states = tab.post("/call-states", wanted.clone()).await.ok();
    assert!(text(&states["startedAt"]) > text(&run.opened["createdAt"]));
    assert_eq!(states["writes"]["lost"]["actionId"], lost["actionId"]);
    assert_eq!(states["writes"]["cut"]["status"], "outcome_unknown");
    assert_eq!(states["writes"].get("a-read"), None);

    world.reconcile(&states["writes"]["cut"]).await;
    let cut = &tab.post("/call-states", wanted).await.ok()["writes"]["cut"];
    assert_eq!([&cut["status"], &cut["verdict"]], ["completed", "happened"]);
    assert_eq!(run.call_as("cut", COMMENT, comment("Stored.")).await["replayed"], true);
    let usage = world.admin.get("/v1/usage").await.items();
    assert_eq!(usage.iter().filter_map(|day| day["writes"].as_u64()).sum::<u64>(), 1);
}

#[tokio::test]
async fn the_reach_of_a_resource_shows_what_an_edit_took_from_its_agents() {
    for setup in both_databases() {
        let world = setup.with("NOVO_OUTBOUND_ALLOW", "127.0.0.1").start().await;
        let secret = world.create("secrets", json!({"name": "token", "value": "a value"})).await;
        let spec =
            json!({"openapi": "3.0.3", "paths": {"/notes": {"get": {"operationId": "list"}}}});
        let api = json!({
            "name": "notes", "spec": spec.to_string(), "baseUrl": world.github.web_url(),
            "auth": {"type": "bearer", "secretId": secret},
        });
        let api = world.create("http-connections", api).await;
        let mut body = world.agent_body(json!({})).await;
        body["capabilities"]["http"] = json!([{"connectionId": api}]);
        let agent = world.create_agent(body).await;
        let tab = Tab::by_key(&world, &world.admin).await;
        let reach = async |id: &str| -> Value {
            let mut reach = tab.get(&format!("/reach/{id}")).await.ok();
            assert_eq!(reach["agents"][0]["id"], agent);
            reach["agents"][0].take()
        };
        let has_notes = |reach: Value| reach["tools"].to_string().contains("notes");
        assert!(has_notes(reach(&secret).await));
        let path = format!("/v1/http-connections/{api}");
        world.admin.patch(&path, json!({"enabled": false})).await.ok();
        assert!(!has_notes(reach(&api).await));
        assert_eq!(reach(&api).await["disabledAdapters"], json!([api]));

        let connection = world.connection().await;
        assert_eq!(reach(connection).await["repositories"], json!(["acme/app"]));
        let narrowing = json!({"access": {"repositories": ["acme/other"]}});
        world.admin.patch(&format!("/v1/github-connections/{connection}"), narrowing).await.ok();
        assert_eq!(reach(connection).await["repositories"], json!([]));
    }
}

#[tokio::test]
async fn a_test_of_a_disabled_server_sends_nothing() {
    let world = Setup::default().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1").start().await;
    let url = format!("{}/mcp", world.github.web_url());
    let id =
        world.create("tool-servers", json!({"name": "crm", "url": url, "enabled": false})).await;
    let path = format!("/v1/tool-servers/{id}");
    let test = async || world.admin.post(&format!("{path}/test"), json!({})).await.ok();
    let report = test().await;
    assert_eq!((&report["ok"], &report["error"]["code"]), (&json!(false), &json!("disabled")));
    assert!(world.github.requests_to("POST", "/mcp").is_empty());

    world.admin.patch(&path, json!({"enabled": true})).await.ok();
    test().await;
    assert!(!world.github.requests_to("POST", "/mcp").is_empty());
}
