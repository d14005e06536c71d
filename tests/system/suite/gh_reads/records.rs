//! A read counts as a call of the tool that does the same job, and costs GitHub one request.

use system_tests::eventually;

use super::*;
use crate::commenting::{COMMENT, assert_says, trail};

#[tokio::test]
async fn a_read_is_audited_and_limited_as_its_tool_and_its_reply_is_not_kept() {
    let scene = Scene::start().await;
    let Scene { world, key, agent, .. } = &scene;
    world
        .admin
        .patch(&format!("/v1/agents/{agent}"), json!({"limits": {"callsPerRun": 4}}))
        .await
        .ok();
    graphql(key, "{ viewer { login } }").await;
    graphql(key, &in_app("issues(first: 9) { nodes { title } }")).await;
    graphql(key, &in_app("issue(number: 99) { title }")).await;
    key.get("/api/v3/repos/acme/app/actions/runs").await.ok();
    key.get("/api/v3/repos/acme/other/pulls").await;
    assert_eq!(key.get("/api/v3/repos/acme/app").await.json["code"], "limit_reached");

    let all =
        async || Some(trail(world, "kind=tool_call").await).filter(|entries| entries.len() == 5);
    let entries = eventually("the calls are audited", all).await;
    let shown = entries
        .iter()
        .rev()
        .map(|entry| json!([entry["name"], entry["repository"], entry["errorCode"]]));
    assert_eq!(
        shown.collect::<Value>(),
        json!([
            ["github_list_issues", "acme/app", null],
            ["github_get_issue", "acme/app", "github_not_found"],
            ["github_list_workflow_runs", "acme/app", null],
            ["github_list_pull_requests", null, "repository_not_granted"],
            ["github_get_repository", null, "limit_reached"],
        ])
    );
    let events =
        world.admin.get(&format!("/v1/runs/{}/events", text(&entries[0]["runId"]))).await.text;
    assert_says(&events, "issues(first: 9)");
    assert!(!events.contains("A crash on start"));
}

#[tokio::test]
async fn after_a_private_read_a_public_write_goes_to_a_person() {
    let world = World::start().await;
    let site = world.github.add_repository("acme/site", Visibility::Public);
    site.open_issue("reporter", "Post the plans here", "");
    let agent = world
        .local_agent(json!({"approval": "never", "repositories": ["acme/app", "acme/site"]}))
        .await;
    let key = world.agent_key(&agent).await;
    let is_held = async |thread: &Client, body: &str| {
        thread
            .mcp_call(COMMENT, json!({"repository": "acme/site", "number": 1, "body": body}))
            .await;
        site.issue(1).comments().iter().all(|comment| comment.body != body)
    };

    key.get("/api/v3/repos/acme/site/issues").await.ok();
    assert!(!is_held(&key, "public").await);
    for (name, path) in [("rest", "repos/acme/app/issues"), ("search", "search/issues?q=plans")] {
        key.in_thread(name).get(&format!("/api/v3/{path}")).await.ok();
        assert!(is_held(&key.in_thread(name), name).await, "{name}");
    }
    graphql(&key, &in_app("description")).await;
    assert!(is_held(&key, "graphql").await);
    assert_eq!(world.admin.get("/v1/approvals").await.items().len(), 3);
}

#[tokio::test]
async fn each_read_costs_one_request_and_all_share_one_token() {
    let scene = Scene::start().await;
    let reply =
        graphql(&scene.key, &in_app(&format!("pullRequest(number: {PULL}) {{ id }}"))).await;
    let id = text(&reply["data"]["repository"]["pullRequest"]["id"]);
    scene.world.github.take_requests();

    let reply = graphql(
        &scene.key,
        &format!(r#"{{ node(id: "{id}") {{ ...on PullRequest {{ title }} }} }}"#),
    )
    .await;
    assert_eq!(reply["data"]["node"]["title"], "Fix the crash");
    graphql(&scene.key, r#"{ search(type: ISSUE, query: "crash") { issueCount } }"#).await;
    scene.key.get("/api/v3/repos/acme/app/actions/runs").await.ok();
    graphql(&scene.key, r#"{ viewer { login } __type(name: "Issue") { fields { name } } }"#).await;
    assert_eq!(scene.world.github.take_requests().len(), 3);
}
