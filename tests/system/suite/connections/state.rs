//! What a connection, its test and its repositories say of its state.

use github_sim::Fault;

use super::*;

async fn assert_problem(connection: &Connection, problem: &str) {
    let probe = connection.test().await;
    assert_eq!((&probe["ok"], &probe["problem"]), (&json!(false), &json!(problem)));
    let synced = connection.sync().await;
    assert_eq!(synced["problem"], problem);
    assert_eq!(probe["error"], synced["statusReason"]);
    assert!(!text(&synced["statusReason"]).contains('`'), "it speaks to programs: {synced}");
}

#[tokio::test]
async fn the_state_the_test_and_the_sync_name_each_problem() {
    let world = World::start().await;
    assert_problem(&Connection::pending(&world).await.0, "not_installed").await;
    let connection = Connection::ready(&world).await;
    connection.update(json!({"enabled": false})).await.ok();
    assert_problem(&connection, "switched_off").await;
    let request = json!({"enabled": true, "access": {"account": true}});
    assert_eq!(connection.update(request).await.ok().get("problem"), None);
    world.github.revoke_authorization("owner");
    assert_problem(&connection, "authorization_lapsed").await;

    installation(&world).suspend();
    world.admin.get(&connection.path("/repositories")).await.refused(409, "connection_not_ready");
    assert_eq!(connection.read().await["problem"], "suspended");
    assert_problem(&connection, "suspended").await;
    installation(&world).uninstall();
    assert_problem(&connection, "uninstalled").await;
}

#[tokio::test]
async fn the_repositories_show_a_rename_and_a_lapsed_authorization() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    connection.set_access(json!({"repositories": ["acme/app"]})).await.ok();
    world.app.rename("service");
    world.github.revoke_authorization("owner");
    let listed = world.admin.get(&connection.path("/repositories")).await.items();
    assert_eq!(listed[0]["notGrantableReason"], "authorization_lapsed");
    assert_eq!(
        ["repository", "formerName", "granted"].map(|field| &listed[1][field]),
        [&json!("acme/service"), &json!("acme/app"), &json!(true)]
    );
    let read = connection.read().await;
    assert_eq!((&read["authorizationLapsed"], read.get("problem")), (&json!(true), None));
}

#[tokio::test]
async fn the_repositories_wait_for_a_silent_github_only_as_long_as_asked() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    world.github.inject(Fault::on("POST", MINT).silence().always());
    let list = async |seconds: u32| {
        world.admin.get(&connection.path(&format!("/repositories?timeoutSeconds={seconds}"))).await
    };
    assert_says(&list(1).await.refused(502, "github_unavailable")["message"], "within 1 s");
    assert_eq!(list(0).await.refused(400, "invalid_request")["details"]["field"], "timeoutSeconds");
    assert_eq!(connection.status().await, "ready");
}

#[tokio::test]
async fn an_agent_that_lost_a_repository_can_be_changed_but_gains_none_beyond_the_grant() {
    let world = World::start().await;
    let mut body = world.agent_body(json!({})).await;
    let agent = format!("/v1/agents/{}", world.create_agent(body.clone()).await);
    Connection::ready(&world).await.set_access(json!({"repositories": []})).await.ok();
    body["capabilities"]["github"]["approval"] = json!("once");
    let changed = world.admin.patch(&agent, body.clone()).await.ok();
    assert_eq!(changed["capabilities"]["github"]["approval"], "once");
    assert_eq!(changed["capabilities"]["github"]["repositories"], json!(["acme/app"]));

    let refusal =
        world.admin.post("/v1/agents", body.clone()).await.refused(400, "invalid_request");
    assert_says(&refusal["message"], "does not grant acme/app");
    body["capabilities"]["github"]["repositories"] = json!(["acme/app", "acme/other"]);
    let refusal = world.admin.patch(&agent, body).await.refused(400, "invalid_request");
    assert_says(&refusal["message"], "does not grant acme/other");
    assert_eq!(world.admin.patch(&agent, json!({"enabled": false})).await.ok()["enabled"], false);
}
