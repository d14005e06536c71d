//! Several approvers work through one inbox.

use serde_json::{Value, json};
use system_tests::{Client, Reply, Setup, text};

use super::{COMMENT, comment, start, waiting};
use crate::commenting::{self, assert_says, trail};

async fn send(client: &Client, approval: &str, verb: &str, body: Value) -> Reply {
    client.post(&format!("/v1/approvals/{approval}/{verb}"), body).await
}

#[tokio::test]
async fn of_two_approvers_racing_on_two_nodes_one_decides_and_the_other_is_told_who() {
    let (world, run) = commenting::start(Setup::default().on_postgres(), "always").await;
    let other = world.add_node("other").await;
    let (ana, ana_id) = world.key(json!({"role": "approver", "name": "Ana"})).await;
    let (ben, ben_id) = world.key(json!({"role": "approver", "name": "Ben"})).await;
    let (ben, seen) = (ben.at(&other.url), json!({"expectedStatus": "pending"}));
    for round in 0..12 {
        let id = waiting(&run, &format!("c{round}"), COMMENT, comment("Hello.")).await;
        let bens_verb = ["deny", "approve"][round % 2];
        let (hers, his) = tokio::join!(
            send(&ana, &id, "approve", seen.clone()),
            send(&ben, &id, bens_verb, seen.clone())
        );
        let (first, second, name, key) = if hers.status == 200 {
            (hers, his, "Ana", &ana_id)
        } else {
            (his, hers, "Ben", &ben_id)
        };
        let error = second.refused(409, "approval_closed");
        assert_eq!(error["details"]["decidedBy"], *key);
        assert_says(text(&error["message"]), name);
        assert_eq!(ana.get(&format!("/v1/approvals/{id}")).await.ok(), first.ok());
    }
    assert_eq!(trail(&world, "kind=decision").await.len(), 12);
}

#[tokio::test]
async fn a_later_decision_that_expects_nothing_never_hides_the_first() {
    let (world, run) = start(json!({})).await;
    let (second, _) = world.key(json!({"role": "approver"})).await;
    let id = waiting(&run, "a", COMMENT, comment("Hello.")).await;
    let first = world.approve(&id).await["decision"].take();
    assert_eq!(send(&second, &id, "approve", json!({})).await.ok()["decision"], first);
    send(&second, &id, "approve", json!({"scope": "tool"})).await.refused(409, "approval_closed");
    let denied = send(&second, &id, "deny", json!({})).await.ok();
    assert_eq!(denied["decision"]["overruled"]["by"], first["by"]);
}

#[tokio::test]
async fn many_are_decided_at_once_with_a_result_for_each() {
    let (world, run) = start(json!({"approval": "once"})).await;
    let mut ids = Vec::new();
    for id in ["a", "b", "c"] {
        ids.push(waiting(&run, id, COMMENT, comment(id)).await);
    }
    send(&world.admin, &ids[0], "deny", json!({})).await.ok();
    ids.push(format!("apr_{:032}", 0));
    let decide = async |body| world.admin.post("/v1/approvals/decide", body).await;
    let results = decide(json!({"ids": ids, "decision": "approve"})).await.ok();
    let results = results["data"].as_array().unwrap().iter();
    assert_eq!(
        results.map(|it| json!([it["id"], it["status"], it["error"]["code"]])).collect::<Vec<_>>(),
        [
            json!([ids[0], "denied", "approval_closed"]),
            json!([ids[1], "approved", null]),
            json!([ids[2], "approved", null]),
            json!([ids[3], null, "not_found"]),
        ]
    );
    let again = decide(json!({"ids": [ids[1]], "decision": "deny"})).await.ok();
    assert_eq!(again["data"][0]["error"]["code"], "approval_closed");
    assert_eq!(run.call_as("b", COMMENT, comment("b")).await["status"], "completed");
    for ids in [vec![], vec![&ids[0]; 101]] {
        decide(json!({"ids": ids, "decision": "deny"})).await.refused(400, "invalid_request");
    }
}

#[tokio::test]
async fn a_row_names_its_piece_of_work_and_has_an_excerpt_and_rows_are_filtered() {
    let (world, run) = start(json!({})).await;
    let long = format!("First\n\n  line. {}", "é".repeat(300));
    let id = waiting(&run, "a", COMMENT, comment(&long)).await;
    let elsewhere = world.open_run(&run.agent).await;
    waiting(&elsewhere, "a", "github_create_issue", json!({"title": "New", "body": "Text"})).await;
    let list = async |query: String| {
        world.admin.get(&format!("/v1/approvals/summaries?{query}")).await.items()
    };
    let [row] = &list(format!("threadId={}", run.thread)).await[..] else { panic!("not one row") };
    assert_eq!(
        json!([row["id"], row["threadId"], row["repository"], row["number"], row["excerpt"]]),
        json!([id, run.thread, "acme/app", 1, format!("First line. {}…", "é".repeat(188))])
    );
    assert_eq!(list("tool=github_create_issue".into()).await[0]["excerpt"], "New · Text");
    assert_eq!(list("repository=ACME/app".into()).await.len(), 2);
    assert!(list("repository=acme/other".into()).await.is_empty());
}
