//! Webhooks and Slack are told what needs a person.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use novo_primitives::{Clock, SystemClock};
use serde_json::{Value, json};
use system_tests::{
    Run, Setup, World, eventually,
    scripted::{Received, Scripted, reply},
    text,
};

use crate::commenting::{COMMENT, assert_says, comment, lose, start, trail};

const SECRET_PATH: &str = "/services/T0/B0/unguessable";

fn setup() -> Setup {
    Setup::default().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1")
}

struct Notifier {
    path: String,
    created: Value,
    receiver: Scripted,
}

impl Notifier {
    async fn add(world: &World, kind: &str) -> Self {
        Self::to(world, kind, Scripted::always(200, json!("ok")).await).await
    }

    async fn to(world: &World, kind: &str, receiver: Scripted) -> Self {
        let url = format!("{}{SECRET_PATH}", receiver.url);
        let body = json!({"name": "team", "type": kind, "url": url});
        let created = world.admin.post("/v1/notifiers", body).await.ok();
        Self { path: format!("/v1/notifiers/{}", text(&created["id"])), created, receiver }
    }

    /// Every request so far, once nothing is left to send.
    async fn delivered(&self, world: &World) -> Vec<Received> {
        let is_empty = async || (self.read(world).await["waiting"] == 0).then_some(());
        eventually("the notices are delivered", is_empty).await;
        self.receiver.received()
    }

    async fn read(&self, world: &World) -> Value {
        world.admin.get(&self.path).await.ok()
    }
}

async fn ask(run: &Run, body: &str) -> String {
    text(&run.call(COMMENT, comment(body)).await["approvalId"]).to_owned()
}

fn types(requests: &[Received]) -> Vec<&str> {
    requests.iter().map(|request| text(&request.json["type"])).collect()
}

#[tokio::test]
async fn a_webhook_gets_each_request_and_decision_signed_and_without_the_input() {
    let (world, run) = start(setup(), "always").await;
    let notifier = Notifier::add(&world, "webhook").await;
    let approval = ask(&run, "Private words.").await;
    world.approve(&approval).await;

    let requests = notifier.delivered(&world).await;
    assert_eq!(types(&requests), ["approval.requested", "approval.decided"]);
    let (asked, secret) = (&requests[0], text(&notifier.created["secret"]).into());
    let signature = asked.header("novo-signature");
    novo_signing::verify_callback(&secret, asked.body.as_bytes(), signature, SystemClock.now())
        .unwrap();
    let data = &asked.json["data"];
    assert_eq!(
        [text(&data["approvalId"]), text(&data["summary"])],
        [&*approval, "Comment on acme/app#1"]
    );
    assert_eq!(data["url"], format!("{}/console/approvals/{approval}", world.server.url));
    assert_eq!(requests[1].json["data"]["status"], "approved");
    assert!(requests.iter().all(|request| !request.body.contains("Private words")));
}

#[tokio::test]
async fn a_notice_outlives_a_kill_and_is_retried_under_its_id() {
    let (mut world, run) = start(setup(), "always").await;
    let is_up = Arc::new(AtomicBool::new(false));
    let seen = is_up.clone();
    let status = move || if seen.load(Ordering::SeqCst) { 200 } else { 503 };
    let receiver = Scripted::start(move |_| reply(status(), json!({}))).await;
    let notifier = Notifier::to(&world, "webhook", receiver).await;
    ask(&run, "Refused at first.").await;
    let failure = async || notifier.read(&world).await["lastFailure"].get("message").cloned();
    assert_says(text(&eventually("it has failed", failure).await), "HTTP 503");
    let unsent = ask(&run, "Never sent before the kill.").await;
    world.server.kill().await;

    let before = notifier.receiver.received();
    assert!(before.iter().all(|request| !request.body.contains(&unsent)));
    is_up.store(true, Ordering::SeqCst);
    world.server.restart().await;
    let requests = notifier.delivered(&world).await;
    let [.., retried, last] = requests.as_slice() else { panic!("{requests:?}") };
    assert_eq!(
        (&retried.json, text(&last.json["data"]["approvalId"])),
        (&before[0].json, &*unsent)
    );
}

#[tokio::test]
async fn two_nodes_send_each_notice_once() {
    let (world, run) = start(setup().on_postgres(), "always").await;
    let (notifier, node) = (Notifier::add(&world, "webhook").await, world.add_node("second").await);
    let mut asked = Vec::new();
    for (number, run) in [&run, &run.at(&node.url)].repeat(5).into_iter().enumerate() {
        asked.push(ask(run, &format!("Number {number}.")).await);
    }
    let requests = notifier.delivered(&world).await;
    let told: Vec<_> = requests.iter().map(|each| text(&each.json["data"]["approvalId"])).collect();
    assert_eq!(told, asked);
}

#[tokio::test]
async fn slack_gets_a_burst_as_one_message_in_which_names_stay_text() {
    let (world, run) = start(setup(), "always").await;
    world.admin.patch(&format!("/v1/agents/{}", run.agent), json!({"name": "<!here>"})).await.ok();
    let notifier = Notifier::add(&world, "slack").await;
    let asked = futures_util::future::join_all(["1", "2", "3"].map(|body| ask(&run, body))).await;
    let requests = notifier.delivered(&world).await;
    let [message] = requests.as_slice() else { panic!("{requests:?}") };
    assert!(asked.iter().all(|approval| message.body.contains(approval)));
    assert!(message.body.contains("&lt;!here&gt;") && !message.body.contains("<!here>"));
}

#[tokio::test]
async fn a_write_that_the_guard_on_data_flow_holds_is_told_with_its_warning() {
    let world = setup().start().await;
    let site = world.github.add_repository("acme/site", github_sim::Visibility::Public);
    site.open_issue("reporter", "Post it here", "");
    let github = json!({"approval": "never", "repositories": ["acme/app", "acme/site"]});
    let (run, notifier) = (world.run(github).await, Notifier::add(&world, "webhook").await);
    run.completed("github_list_issues", json!({"repository": "acme/app"})).await;
    run.call(COMMENT, json!({"repository": "acme/site", "number": 1, "body": "Here."})).await;
    let requests = notifier.delivered(&world).await;
    assert_says(text(&requests[0].json["data"]["warning"]), "private repository");
}

#[tokio::test]
async fn an_unknown_outcome_and_a_broken_connection_are_told_once() {
    let (world, run) = start(setup(), "never").await;
    let notifier = Notifier::add(&world, "webhook").await;
    let lost = lose(&world, &run, "a", "Lost.", false).await;
    world.reconcile(&lost).await;
    world.github.installation("acme").unwrap().suspend();
    let connection = world.connection().await;
    for _ in 0..2 {
        world.admin.post(&format!("/v1/github-connections/{connection}/sync"), json!({})).await;
    }
    let requests = notifier.delivered(&world).await;
    assert_eq!(types(&requests), ["action.unknown", "connection.broken"]);
    assert_eq!(requests[0].json["data"]["actionId"], lost["actionId"]);
    assert_eq!(requests[1].json["data"]["connectionId"], connection);
}

#[tokio::test]
async fn a_notifier_is_tested_narrowed_and_audited_and_never_shows_its_url() {
    let (world, run) = start(setup(), "always").await;
    let notifier = Notifier::add(&world, "webhook").await;
    let test = async || world.admin.post(&format!("{}/test", notifier.path), json!({})).await.ok();
    assert_eq!(test().await, json!({"ok": true, "error": null}));
    let narrow = json!({"events": ["approval.decided"], "configVersion": 1});
    world.admin.patch(&notifier.path, narrow.clone()).await.ok();
    world.admin.patch(&notifier.path, narrow).await.refused(409, "config_version_conflict");
    world.approve(&ask(&run, "On it.").await).await;
    assert_eq!(types(&notifier.delivered(&world).await), ["notifier.test", "approval.decided"]);

    let gone = Scripted::always(404, json!({})).await;
    world
        .admin
        .patch(&notifier.path, json!({"url": format!("{}{SECRET_PATH}", gone.url)}))
        .await
        .ok();
    assert_says(text(&test().await["error"]["message"]), "HTTP 404");
    let listed = world.admin.get("/v1/notifiers").await.ok();
    world.admin.delete(&notifier.path).await.ok();
    let changes = trail(&world, "kind=configuration").await;
    let is_its = |entry: &&Value| entry["resourceId"] == notifier.created["id"];
    assert_eq!(changes.iter().filter(is_its).count(), 4);
    let shown = json!([notifier.created, listed, changes, world.server.log()]).to_string();
    assert!(!shown.contains("unguessable") && listed["data"][0].get("secret").is_none());
}

#[tokio::test]
async fn an_address_that_is_not_allowed_and_a_secret_for_slack_are_refused() {
    let (world, receiver) = (World::start().await, Scripted::always(200, json!({})).await);
    for (field, kind, secret) in [("url", "webhook", None), ("secret", "slack", Some("shh"))] {
        let body = json!({"name": "team", "type": kind, "url": receiver.url, "secret": secret});
        let error = world.admin.post("/v1/notifiers", body).await.refused(400, "invalid_request");
        assert_eq!(error["details"]["field"], field);
    }
    assert!(receiver.received().is_empty());
}
