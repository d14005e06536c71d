use github_sim::{Fault, Role, Visibility};

use super::*;

#[tokio::test]
async fn a_repository_added_on_github_is_grantable_but_not_granted() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    world.github.add_repository("acme/new", Visibility::Public);
    assert_eq!(
        connection.sync().await["access"]["repositories"],
        json!(["acme/app", "acme/other"])
    );
    let listed = world.admin.get(&connection.path("/repositories")).await.items();
    let new = json!({"object": "github_repository", "repository": "acme/new", "private": false, "granted": false, "grantable": true});
    assert_eq!(listed[1], new);

    connection.set_access(json!({"repositories": ["ACME/New", "acme/new"]})).await.ok();
    assert_eq!(connection.granted().await, json!(["acme/new"]));
}

#[tokio::test]
async fn repositories_are_listed_whole_unless_a_limit_is_given() {
    let world = World::start().await;
    for number in 0..101 {
        world.github.add_repository(&format!("acme/service-{number}"), Visibility::Private);
    }
    let connection = Connection::ready(&world).await;
    let list = async |query: &str| {
        world.admin.get(&connection.path(&format!("/repositories{query}"))).await
    };
    let whole = list("").await.items();
    assert_eq!(whole.iter().filter(|item| item["granted"] == true).count(), 103);

    let first = list("?limit=100").await.ok();
    let rest = list(&format!("?limit=100&cursor={}", text(&first["nextCursor"]))).await.ok();
    assert_eq!([&first["data"], &rest["data"]], [&json!(whole[..100]), &json!(whole[100..])]);
    assert_eq!(rest["hasMore"], false);
}

#[tokio::test]
async fn each_access_field_replaces_that_field_alone() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    connection.set_access(json!({"account": true})).await.ok();
    connection.set_access(json!({"owners": ["owner", "OWNER"]})).await.ok();
    connection.update(json!({"name": "renamed", "metadata": {"team": "tools"}})).await.ok();
    let updated = connection.set_access(json!({"repositories": []})).await.ok();
    assert_eq!(
        updated["access"],
        json!({"repositories": [], "owners": ["owner"], "account": true})
    );
    assert_eq!([&updated["name"], &updated["metadata"]["team"]], ["renamed", "tools"]);
    assert_eq!(
        [&updated["supportsRepositoryTools"], &updated["supportsAccountTools"]],
        [false, true]
    );
}

#[tokio::test]
async fn a_repository_that_the_installation_does_not_select_is_refused() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    installation(&world).remove_repository(&world.other);
    for (asked, refused) in
        [(["acme/app", "acme/other"], "acme/other"), (["acme/app", "acme/none"], "acme/none")]
    {
        let error = connection
            .set_access(json!({"repositories": asked}))
            .await
            .refused(400, "invalid_request");
        assert_eq!(error["details"]["repositories"], json!([refused]));
    }
}

#[tokio::test]
async fn widening_past_what_the_person_can_push_to_is_refused() {
    let world = World::start().await;
    world.app.add_collaborator("writer", Role::Push);
    world.other.add_collaborator("writer", Role::Pull);
    world.github.install("acme", Selection::All);
    let (connection, links) = Connection::pending(&world).await;
    sign_in(&world, "writer", &links.oauth_url).await;

    assert_eq!(
        world.admin.get(&connection.path("/repositories")).await.items()[1]["grantable"],
        false
    );
    let widening = json!({"repositories": ["acme/app", "acme/other"]});
    let error = connection.set_access(widening.clone()).await.refused(400, "invalid_request");
    assert_eq!(error["details"]["repositories"], json!(["acme/other"]));
    world.other.add_collaborator("writer", Role::Push);
    connection.set_access(widening).await.ok();
}

#[tokio::test]
async fn widening_with_a_dead_user_grant_is_refused() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    world.github.revoke_authorization("owner");
    connection.set_access(json!({"repositories": ["acme/app"]})).await.ok();
    for widening in [
        json!({"repositories": ["acme/other"]}),
        json!({"owners": ["owner"]}),
        json!({"account": true}),
    ] {
        connection.set_access(widening).await.refused(409, "reauthorization_required");
    }
    assert_eq!(connection.status().await, "ready");
}

#[tokio::test]
async fn during_an_outage_access_can_be_narrowed_but_not_widened() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    world.github.inject(Fault::on("*", "/**").status(503).always());
    connection.set_access(json!({"repositories": ["acme/app"]})).await.ok();
    let widening = connection.set_access(json!({"repositories": ["acme/other"]})).await;
    widening.refused(502, "github_unavailable");
}

#[tokio::test]
async fn a_stale_config_version_is_refused() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    let request =
        json!({"name": "first", "configVersion": connection.read().await["configVersion"]});
    let updated = connection.update(request.clone()).await.ok();
    let error = connection.update(request).await.refused(409, "config_version_conflict");
    assert_eq!(error["details"]["configVersion"], updated["configVersion"]);
}

#[tokio::test]
async fn a_pending_connection_has_no_access_to_change() {
    let world = World::start().await;
    let (connection, _) = Connection::pending(&world).await;
    connection.set_access(json!({"account": true})).await.refused(409, "connection_not_ready");
    world.admin.get(&connection.path("/repositories")).await.refused(409, "connection_not_ready");
    assert_eq!(connection.sync().await["status"], "pending");
    assert_eq!(connection.test().await["ok"], false);
}

#[tokio::test]
async fn narrowing_or_switching_off_reaches_a_running_agent_at_once() {
    let world = World::start().await;
    let (connection, run) = (Connection::ready(&world).await, run_with_issue(&world).await);
    read_issue(&run).await;
    connection.update(json!({"enabled": false})).await.ok();
    assert_says(&fail_to_read(&run, "connection_not_ready").await["message"], "switched off");
    connection.update(json!({"enabled": true})).await.ok();
    read_issue(&run).await;
    connection.set_access(json!({"repositories": ["acme/other"]})).await.ok();
    fail_to_read(&run, "repository_not_granted").await;
}

#[tokio::test]
async fn another_organizations_id_or_a_lesser_key_is_refused() {
    let world = World::start().await;
    let connection = Connection::ready(&world).await;
    let (rival, (approver, _)) =
        (world.admin_of("rival").await, world.key(json!({"role": "approver"})).await);
    for (client, status, code) in [(&rival, 404, "not_found"), (&approver, 403, "forbidden")] {
        for reply in [
            client
                .post("/v1/github-connections/authorize", json!({"connectionId": connection.id}))
                .await,
            client.get(&format!("/v1/github-connections/authorize/{}", connection.id)).await,
            client.get(&connection.path("")).await,
            client.patch(&connection.path(""), json!({"name": "theirs"})).await,
            client.delete(&connection.path("")).await,
            client.get(&connection.path("/repositories")).await,
            client.post(&connection.path("/sync"), json!({})).await,
            client.post(&connection.path("/test"), json!({})).await,
        ] {
            reply.refused(status, code);
        }
    }
    assert!(rival.get("/v1/github-connections").await.items().is_empty());
}

#[tokio::test]
async fn deleting_a_connection_in_use_is_refused() {
    let world = World::start().await;
    let (connection, run) = (Connection::ready(&world).await, world.run(json!({})).await);
    let error = world.admin.delete(&connection.path("")).await.refused(409, "resource_in_use");
    assert_eq!(error["details"]["inUseByAgentIds"], json!([run.agent]));

    world.admin.delete(&format!("/v1/agents/{}", run.agent)).await.ok();
    world.admin.delete(&connection.path("")).await.ok();
    world.admin.get(&connection.path("")).await.refused(404, "not_found");
    assert!(world.github.installation("acme").is_some(), "the App stays installed");
}
