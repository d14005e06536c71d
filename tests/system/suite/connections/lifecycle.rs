use github_sim::{Fault, Role, Visibility};
use system_tests::{Setup, eventually};

use super::*;

#[tokio::test]
async fn a_suspension_revokes_and_sync_heals() {
    let world = World::start().await;
    let (connection, run) = (Connection::ready(&world).await, run_with_issue(&world).await);
    read_issue(&run).await;
    installation(&world).suspend();
    assert_says(&fail_to_read(&run, "connection_not_ready").await["message"], "suspended");
    assert_eq!(connection.status().await, "revoked");

    installation(&world).unsuspend();
    assert_eq!(connection.sync().await["status"], "ready");
    read_issue(&run).await;

    let trail = world.admin.get("/v1/audit?kind=configuration").await.items();
    let trail = trail.iter().rev().filter(|entry| entry["resourceId"] == connection.id);
    let trail = trail.filter(|entry| entry["keyId"].is_null());
    let changes: Vec<_> =
        trail.map(|entry| [text(&entry["name"]), text(&entry["status"])]).collect();
    let expected = [
        ["github_connection.connect", "ready"],
        ["github_connection.status_change", "revoked"],
        ["github_connection.status_change", "ready"],
    ];
    assert_eq!(changes, expected);
}

#[tokio::test]
async fn a_repair_after_an_uninstall_keeps_the_id_the_agents_and_the_narrowing() {
    let world = World::start().await;
    let (connection, run) = (Connection::ready(&world).await, run_with_issue(&world).await);
    let access = connection
        .set_access(json!({"repositories": ["acme/app"], "account": true}))
        .await
        .ok()["access"]
        .take();
    installation(&world).uninstall();
    assert_says(&fail_to_read(&run, "connection_not_ready").await["message"], "uninstalled");
    assert_eq!(connection.sync().await["status"], "revoked");

    assert_returned(&visit(&world, install(&world, &connection.repair().await.url)).await);
    assert_eq!(connection.read().await["access"], access);
    read_issue(&run).await;
}

#[tokio::test]
async fn a_repair_of_a_live_installation_is_plain_oauth_and_interrupts_nothing() {
    let world = World::start().await;
    world.app.add_collaborator("writer", Role::Push);
    let connection = Connection::ready(&world).await;
    let links = connection.repair().await;
    assert_eq!(links.url, links.oauth_url);
    let progress = connection.progress().await;
    assert_eq!([&progress["status"], &progress["connection"]["status"]], ["pending", "ready"]);

    sign_in(&world, "writer", &links.url).await;
    assert_eq!(connection.granted().await, json!(["acme/app"]));
}

#[tokio::test]
async fn a_repair_on_another_account_is_refused() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    installation(&world).uninstall();
    world.github.add_repository("owner/notes", Visibility::Private);
    let link = connection.repair().await.url;
    let callback = world.github.browser("owner").install(&link, "owner", Selection::All);
    assert_says(visit(&world, callback.unwrap()).await.text, "belongs to acme");
    assert_eq!(connection.read().await["account"]["login"], "acme");
}

#[tokio::test]
async fn a_mint_for_a_deselected_repository_takes_it_out_of_the_grant_for_good() {
    let world = World::start().await;
    let (connection, run) = (Connection::ready(&world).await, run_with_issue(&world).await);
    installation(&world).remove_repository(&world.app);
    assert_eq!(comment(&run).await["status"], "failed");
    assert_eq!(connection.granted().await, json!(["acme/other"]));

    installation(&world).add_repository(&world.app);
    connection.sync().await;
    fail_to_read(&run, "repository_not_granted").await;
}

#[tokio::test]
async fn reads_go_on_after_a_rename_and_the_next_token_cues_a_sync() {
    let world = World::start().await;
    let (connection, run) = (Connection::ready(&world).await, run_with_issue(&world).await);
    read_issue(&run).await;
    world.app.rename("service");
    read_issue(&run).await;
    run.completed("github_list_pull_requests", json!({})).await;
    let renamed = json!(["acme/other", "acme/service"]);
    eventually("the grant follows", async || (connection.granted().await == renamed).then_some(()))
        .await;
}

#[tokio::test]
async fn a_rename_that_a_new_token_shows_costs_no_call() {
    let world = World::start().await;
    let run = run_with_issue(&world).await;
    world.app.rename("service");
    read_issue(&run).await;
}

#[tokio::test]
async fn a_new_token_does_not_read_the_public_repository_that_took_a_granted_name() {
    let world = World::start().await;
    let (connection, run) = (Connection::ready(&world).await, run_with_issue(&world).await);
    world.app.rename("service");
    let newcomer = world.github.add_repository("acme/app", github_sim::Visibility::Public);
    newcomer.open_issue("outsider", "Not granted", "");
    fail_to_read(&run, "repository_not_granted").await;
    assert!(world.github.requests_to("GET", "/repos/acme/app/issues/1").is_empty());

    assert_eq!(connection.granted().await, json!(["acme/other", "acme/service"]));
    let issue = run.completed("github_get_issue", json!({"number": 1})).await;
    assert_says(&issue["output"]["url"], "/acme/service/");
}

#[tokio::test]
async fn a_dead_user_grant_revokes_while_account_access_is_on_until_a_repair() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    connection.set_access(json!({"account": true})).await.ok();
    let run = run_with_issue(&world).await;
    world.github.revoke_authorization("owner");
    run.failed("github_list_gists", json!({}), "connection_not_ready").await;
    assert_eq!(connection.sync().await["status"], "revoked");

    sign_in(&world, "owner", &connection.repair().await.url).await;
    run.completed("github_list_gists", json!({})).await;
}

#[tokio::test]
async fn a_test_reads_each_repository_read_only_and_refreshes_the_user_grant() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    assert_eq!(connection.test().await["accountGrant"], Value::Null);
    let before = connection.set_access(json!({"account": true})).await.ok();
    world.github.take_requests();

    let passed = |name| json!({"repository": name, "ok": true, "error": null});
    let expected = json!({
        "object": "github_connection_test", "ok": true, "status": "ready", "error": null,
        "repositories": [passed("acme/app"), passed("acme/other")],
        "accountGrant": {"login": "owner", "ok": true, "error": null},
    });
    assert_eq!(connection.test().await, expected);
    assert_eq!(world.github.requests_to("GET", "/repos/acme/*").len(), 2);
    assert_eq!(world.github.requests_to("POST", OAUTH).len(), 1);
    for mint in world.github.requests_to("POST", MINT) {
        assert_eq!(mint.json()["permissions"], json!({"metadata": "read"}));
    }
    assert_eq!(connection.read().await, before);
}

#[tokio::test]
async fn a_test_reports_each_fault_and_changes_nothing() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    let before = connection.read().await;
    let verdicts = async || {
        let probe = connection.test().await;
        json!([
            probe["ok"],
            probe["status"],
            probe["repositories"][0]["ok"],
            probe["repositories"][1]["ok"]
        ])
    };
    world.github.inject(Fault::on("GET", "/repos/acme/app").status(451));
    assert_eq!(verdicts().await, json!([false, "ready", false, true]));
    installation(&world).remove_repository(&world.other);
    assert_eq!(verdicts().await, json!([false, "ready", true, false]));
    installation(&world).suspend();
    assert_eq!(verdicts().await, json!([false, "revoked", false, false]));
    assert_eq!(connection.read().await, before);
}

#[tokio::test]
async fn a_write_on_another_node_is_stopped_by_a_change_that_came_after_its_check() {
    let world = Setup::default().on_postgres().start().await;
    let (connection, run) = (Connection::ready(&world).await, run_with_issue(&world).await);
    let node = world.add_node("second").await;
    let mint = world.github.inject(Fault::on("POST", MINT).body_containing("write").hold());
    let switch_off = async {
        mint.reached().await;
        connection.update(json!({"enabled": false})).await.ok();
        mint.release();
    };
    let elsewhere = run.at(&node.url);
    let (call, ()) = tokio::join!(comment(&elsewhere), switch_off);
    assert_eq!(call["error"]["code"], "connection_not_ready", "{call:#}");
    assert!(world.app.issue(1).comments().is_empty());
}
