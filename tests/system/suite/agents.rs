//! Agents, and the conventions of the API as they show there.

mod patterns;
mod switches;

use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{World, text};

async fn refused_field(world: &World, body: Value) -> String {
    let error = world.admin.post("/v1/agents", body).await.refused(400, "invalid_request");
    text(&error["details"]["field"]).to_owned()
}

#[tokio::test]
async fn an_agent_is_created_read_changed_and_deleted() {
    let world = World::start().await;
    let body = world.agent_body(json!({"git": {"branchPrefix": "novo/", "baseBranches": ["main"]}, "approval": "always"})).await;
    let agent = world.admin.post("/v1/agents", body).await.ok();
    assert_eq!((&agent["object"], &agent["configVersion"]), (&json!("agent"), &json!(1)));
    let path = format!("/v1/agents/{}", text(&agent["id"]));
    assert_eq!(world.admin.get(&path).await.ok(), agent);

    let changed = world.admin.patch(&path, json!({"name": "fixer", "configVersion": 1})).await.ok();
    assert_eq!(
        (&changed["name"], &changed["capabilities"]),
        (&json!("fixer"), &agent["capabilities"])
    );
    let stale = world.admin.patch(&path, json!({"name": "late", "configVersion": 1})).await;
    assert_eq!(stale.refused(409, "config_version_conflict")["details"]["configVersion"], 2);

    let run = world.open_run(text(&agent["id"])).await;
    world.admin.delete(&path).await.ok();
    world.admin.get(&path).await.refused(404, "not_found");
    run.send("1", "github_get_repository", json!({})).await.refused(401, "unauthenticated");
}

#[tokio::test]
async fn each_rule_of_the_github_capability_is_refused_by_field() {
    let world = World::start().await;
    for (github, field) in [
        (
            json!({"allowedTools": ["github_get_issue"], "blockedTools": ["github_close_issue"]}),
            "blockedTools",
        ),
        (json!({"allowedTools": ["github_delete_everything"]}), "allowedTools"),
        (json!({"blockedTools": ["github_delete_everything"]}), "blockedTools"),
        (json!({"gatedTools": ["github_comment_issue"]}), "gatedTools"),
        (json!({"approval": "never", "gatedTools": ["github_comment_issue"]}), "gatedTools"),
        (json!({"approval": "once", "gatedTools": ["github_get_issue"]}), "gatedTools"),
        (json!({"approval": "sometimes"}), "approval"),
        (json!({"aproval": "never"}), "aproval"),
        (json!({"repositories": ["acme/app", "rival/secret"]}), "repositories"),
    ] {
        assert_eq!(
            refused_field(&world, world.agent_body(github).await).await,
            format!("capabilities.github.{field}")
        );
    }
}

#[tokio::test]
async fn github_without_a_full_managed_workspace_is_refused() {
    let world = World::start().await;
    let remote = json!({"type": "remote", "environmentId": format!("env_{:032}", 1)});
    let managed = |switch: &str| json!({"type": "managed", switch: false});
    for workspace in
        [Value::Null, remote, managed("filesystem"), managed("shell"), managed("network")]
    {
        let mut body = world.agent_body(json!({})).await;
        body["workspace"] = workspace;
        assert_eq!(refused_field(&world, body).await, "workspace");
    }
}

#[tokio::test]
async fn another_organizations_id_is_not_found() {
    let world = World::start().await;
    let run = world.run(json!({})).await;
    let rival = world.admin_of("rival").await;
    let path = format!("/v1/agents/{}", run.agent);
    for reply in [
        rival.get(&path).await,
        rival.patch(&path, json!({"enabled": false})).await,
        rival.delete(&path).await,
        rival.get(&run.path("/events")).await,
        rival.post("/v1/runs", json!({"agentId": run.agent})).await,
        rival.post("/v1/agents", world.agent_body(json!({})).await).await,
    ] {
        reply.refused(404, "not_found");
    }
    assert!(rival.get("/v1/agents").await.items().is_empty());
}

#[tokio::test]
async fn filters_decide_which_tools_are_listed_and_callable() {
    let world = World::start().await;
    let allowed = world.run(json!({"allowedTools": ["github_get_issue"]})).await;
    let github_tools: Vec<_> =
        allowed.tool_names().await.into_iter().filter(|name| name.starts_with("github_")).collect();
    assert_eq!(github_tools, ["github_get_issue"]);
    let error = allowed.failed("github_list_issues", json!({}), "tool_not_available").await;
    assert!(text(&error["message"]).contains("allowedTools"));

    let blocked = world.run(json!({"blockedTools": ["github_get_issue"]})).await;
    assert!(blocked.tool_names().await.contains(&"github_list_issues".into()));
    blocked.failed("github_get_issue", json!({"number": 1}), "tool_not_available").await;
}

#[tokio::test]
async fn a_change_reaches_a_running_run_at_once() {
    let world = World::start().await;
    let run = world.run(json!({})).await;
    run.completed("github_get_repository", json!({})).await;
    let github = json!({"connectionId": world.connection().await, "repositories": ["ACME/Other"]});
    world
        .admin
        .patch(&format!("/v1/agents/{}", run.agent), json!({"capabilities": {"github": github}}))
        .await
        .ok();
    run.failed(
        "github_get_repository",
        json!({"repository": "acme/app"}),
        "repository_not_granted",
    )
    .await;
}

#[tokio::test]
async fn narrowing_follows_a_rename_and_not_the_old_name() {
    let world = World::start().await;
    let run = world.run(json!({})).await;
    world.app.rename("renamed");
    world.github.add_repository("acme/app", github_sim::Visibility::Public);
    world
        .admin
        .post(&format!("/v1/github-connections/{}/sync", world.connection().await), json!({}))
        .await
        .ok();
    let agent = world.admin.get(&format!("/v1/agents/{}", run.agent)).await.ok();
    assert_eq!(agent["capabilities"]["github"]["repositories"], json!(["acme/renamed"]));
    run.completed("github_get_repository", json!({"repository": "acme/renamed"})).await;
    run.failed(
        "github_get_repository",
        json!({"repository": "acme/app"}),
        "repository_not_granted",
    )
    .await;
}

#[tokio::test]
async fn a_list_pages_from_newest_to_oldest() {
    let world = World::start().await;
    for name in ["a", "b", "c"] {
        world.create_agent(json!({"name": name})).await;
    }
    let first = world.admin.get("/v1/agents?limit=2").await.ok();
    assert_eq!(
        (&first["object"], &first["hasMore"], &first["data"][0]["name"]),
        (&json!("list"), &json!(true), &json!("c"))
    );
    let last = world
        .admin
        .get(&format!("/v1/agents?limit=2&cursor={}", text(&first["nextCursor"])))
        .await
        .ok();
    assert_eq!(
        (&last["hasMore"], &last["nextCursor"], &last["data"][0]["name"]),
        (&json!(false), &Value::Null, &json!("a"))
    );
}

#[tokio::test]
async fn a_malformed_request_is_refused_with_its_cause() {
    let world = World::start().await;
    let post = async |body: String| {
        world.admin.send(world.admin.request(Method::POST, "/v1/agents").body(body)).await
    };
    let nested = format!(r#"{{"metadata": {}1{}}}"#, "[".repeat(5000), "]".repeat(5000));
    for body in ["{", "[]", "{} {}", r#"{"name": 1}"#, r#"{"name": "a\u0000"}"#, &nested] {
        post(body.into()).await.refused(400, "invalid_request");
    }
    post("\u{feff}{\r\n}\r\n".into()).await.ok();
    for query in ["limit=0", "limit=x", "cursor=x", "colour=red"] {
        let error =
            world.admin.get(&format!("/v1/agents?{query}")).await.refused(400, "invalid_request");
        assert_eq!(error["details"]["field"], query.split('=').next().unwrap());
    }
    world.admin.get("/v1/agents/%00").await.refused(404, "not_found");
    world.admin.get("/v1/nothing").await.refused(404, "not_found");
    world.admin.delete("/v1/agents").await.refused(405, "method_not_allowed");
}
