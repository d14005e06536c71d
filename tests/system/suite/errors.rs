//! What the API says about a request that it cannot take.

use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{Reply, Setup, World, text};

use crate::commenting::assert_says;

const PARSERS_WORDS: [&str; 8] =
    ["invalid type", "expected", "at line", "variant", "struct", "u32", "missing field", "digit"];

#[track_caller]
fn assert_refused(reply: Reply, field: &str, need: &str) {
    let error = reply.refused(400, "invalid_request");
    let message = text(&error["message"]);
    assert_eq!(error["details"]["field"], field, "{message}");
    assert!(message.starts_with(&format!("`{field}`: ")), "{message}");
    assert_says(message, need);
    assert!(PARSERS_WORDS.iter().all(|word| !message.contains(word)), "{message}");
}

#[tokio::test]
async fn a_wrong_field_of_an_agent_is_named_by_its_path_on_create_and_on_update() {
    let world = World::start().await;
    let path = format!("/v1/agents/{}", world.create_agent(json!({})).await);
    let managed = |name: &str, value: Value| json!({"workspace": {"type": "managed", name: value}});
    let connection = world.connection().await;
    let github = |name: &str, value: Value| json!({"capabilities": {"github": {"connectionId": connection, name: value}}});
    for (body, field, need) in [
        (json!({"context": 1}), "context", "use text"),
        (json!({"enabled": "yes"}), "enabled", "true or false"),
        (json!({"skills": {}}), "skills", "a list"),
        (json!({"limits": 1}), "limits", "an object"),
        (json!({"limits": {"callsPerRun": -1}}), "limits.callsPerRun", "a whole number"),
        (json!({"colour": "red"}), "colour", "no such field"),
        (json!({"workspace": "managed"}), "workspace", "an object"),
        (json!({"workspace": {}}), "workspace.type", "`managed`, `remote`, `local`"),
        (json!({"workspace": {"type": "remote"}}), "workspace.environmentId", "is required"),
        (managed("shell", json!("yes")), "workspace.shell", "true or false"),
        (managed("network", json!(1)), "workspace.network", "`allow`"),
        (managed("size", json!(1)), "workspace.size", "no such field"),
        (json!({"capabilities": {"github": {}}}), "capabilities.github.connectionId", "required"),
        (github("approval", json!("often")), "capabilities.github.approval", "`always`"),
        (github("approval", json!(1)), "capabilities.github.approval", "choices"),
        (github("repositories", json!(["a/b", 2])), "capabilities.github.repositories[1]", "text"),
    ] {
        assert_refused(world.admin.post("/v1/agents", body.clone()).await, field, need);
        assert_refused(world.admin.patch(&path, body).await, field, need);
    }
}

#[tokio::test]
async fn other_bodies_and_queries_are_refused_in_plain_words_too() {
    let world = World::start().await;
    let server = json!({"name": "crm", "url": "http://127.0.0.1:1/", "auth": {"type": "bearer"}});
    for (path, body, field, need) in [
        ("/v1/keys", json!({}), "role", "is required"),
        ("/v1/secrets", json!({"name": null, "value": "x"}), "name", "use text"),
        ("/v1/tool-servers", server, "auth.secretId", "is required"),
    ] {
        assert_refused(world.admin.post(path, body).await, field, need);
    }
    for (query, field, need) in [
        ("limit=many", "limit", "1 to 1000"),
        ("cursor=1", "cursor", "`nextCursor`"),
        ("since=yesterday", "since", "2027-01-31T09:00:00Z"),
        ("kind=all", "kind", "`tool_call`"),
        ("colour=red", "colour", "no such field"),
    ] {
        assert_refused(world.admin.get(&format!("/v1/audit?{query}")).await, field, need);
    }
    let send = async |body: &'static str| {
        world.admin.send(world.admin.request(Method::POST, "/v1/keys").body(body)).await
    };
    assert_refused(send(r#"{"role": "admin", "role": "admin"}"#).await, "role", "once");
    let broken = send(r#"{"role" "admin"}"#).await.refused(400, "invalid_request");
    assert_says(text(&broken["message"]), "not valid JSON");
    assert_eq!(broken["details"], json!({"line": 1, "column": 9}));
}

#[tokio::test]
async fn a_field_that_names_nothing_is_named() {
    let world = World::start().await;
    let unknown = |prefix: &str| format!("{prefix}_{:032}", 1);
    let servers = json!({"toolServers": [{"toolServerId": unknown("ts")}]});
    let variables = json!([{"env": "TOKEN", "secretId": unknown("sec")}]);
    let rival = world.admin_of("rival").await;
    for (kind, body, field) in [
        ("agents", world.agent_body(json!({})).await, "capabilities.github.connectionId"),
        ("agents", json!({"capabilities": servers}), "capabilities.toolServers[0].toolServerId"),
        ("secret-contexts", json!({"name": "a", "secrets": variables}), "secrets[0].secretId"),
        ("keys", json!({"role": "agent", "agentId": unknown("agent")}), "agentId"),
        ("runs", json!({"agentId": unknown("agent")}), "agentId"),
    ] {
        let error = rival.post(&format!("/v1/{kind}"), body).await.refused(404, "not_found");
        assert_eq!(error["details"]["field"], field);
    }
}

#[tokio::test]
async fn what_is_in_use_says_by_whom() {
    let world = Setup::default().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1").start().await;
    let mut body = world.agent_body(json!({})).await;
    body["name"] = json!("fixer");
    let agent = world.create_agent(body).await;
    let secret = world.create("secrets", json!({"name": "token", "value": "a value"})).await;
    let auth = json!({"type": "bearer", "secretId": secret});
    let server = json!({"name": "crm", "url": world.github.web_url(), "auth": auth});
    let server = world.create("tool-servers", server).await;
    for (path, id, name) in [
        (format!("/v1/github-connections/{}", world.connection().await), agent, "fixer"),
        (format!("/v1/secrets/{secret}"), server, "crm"),
    ] {
        let error = world.admin.delete(&path).await.refused(409, "resource_in_use");
        assert_says(text(&error["message"]), &format!("in use by “{name}”"));
        assert_eq!(error["details"]["inUseBy"], json!([{"id": id, "name": name}]));
    }
}

#[tokio::test]
async fn a_signing_secret_with_a_line_break_is_refused() {
    let world = Setup::default().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1").start().await;
    for kind in ["environments", "result-handlers", "tool-approval-hooks"] {
        let body = |secret| json!({"name": "a", "url": world.github.web_url(), "secret": secret});
        let created = world.admin.post(&format!("/v1/{kind}"), body("pasted secret\n")).await;
        assert_refused(created, "secret", "line break");
        let rotate = format!(
            "/v1/{kind}/{}/rotate-secret",
            world.create(kind, body("one whole line")).await
        );
        let rotated = world.admin.post(&rotate, json!({"secret": "pasted\rsecret"})).await;
        assert_refused(rotated, "secret", "line break");
    }
}
