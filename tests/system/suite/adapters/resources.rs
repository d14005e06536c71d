use serde_json::{Value, json};
use system_tests::{World, text};

use super::{
    servers::{DEAD_URL, Scripted},
    *,
};

fn one_of_each() -> [(&'static str, &'static str, Value); 7] {
    let url = || json!({"url": DEAD_URL});
    [
        ("secrets", "secret", json!({"value": TOKEN})),
        ("secret-contexts", "secret_context", json!({"secrets": []})),
        ("environments", "environment", url()),
        ("result-handlers", "result_handler", url()),
        ("tool-approval-hooks", "tool_approval_hook", url()),
        ("tool-servers", "tool_server", url()),
        ("http-connections", "http_connection", json!({"specUrl": DEAD_URL})),
    ]
}

async fn manage_each(world: World) {
    let rival = world.admin_of("rival").await;
    let (approver, _) = world.key(json!({"role": "approver"})).await;
    for (kind, object, fields) in one_of_each() {
        let id = register(&world, kind, fields).await;
        let (all, one) = (format!("/v1/{kind}"), format!("/v1/{kind}/{id}"));
        let read = world.admin.get(&one).await.ok();
        assert_eq!((text(&read["object"]), &read["enabled"]), (object, &json!(true)));
        assert!(read.get("secret").is_none() && read.get("value").is_none(), "{read}");
        assert_eq!(world.admin.get(&all).await.items(), [read]);

        let patch = json!({"metadata": {"team": "core"}, "timeoutMs": 5, "configVersion": 1});
        let changed = world.admin.patch(&one, patch.clone()).await.ok();
        assert_eq!(
            (&changed["metadata"]["team"], &changed["configVersion"]),
            (&json!("core"), &json!(2))
        );
        world.admin.patch(&one, patch).await.refused(409, "config_version_conflict");
        assert_eq!(
            world.admin.patch(&one, json!({"metadata": null})).await.ok()["metadata"],
            json!({})
        );
        let unknown = world.admin.patch(&one, json!({"colour": null})).await;
        assert_says(&unknown.refused(400, "invalid_request")["message"], "colour");

        rival.get(&one).await.refused(404, "not_found");
        rival.delete(&one).await.refused(404, "not_found");
        approver.get(&all).await.refused(403, "forbidden");
        world.admin.delete(&one).await.ok();
        world.admin.get(&one).await.refused(404, "not_found");
    }
    assert_says(&json!(world.admin.get("/v1/audit").await.text), "tool_server.delete");
}

#[tokio::test]
async fn each_resource_is_managed_alike_on_sqlite() {
    manage_each(setup().start().await).await;
}

#[tokio::test]
async fn each_resource_is_managed_alike_on_postgres() {
    manage_each(setup().on_postgres().start().await).await;
}

#[tokio::test]
async fn a_wrong_field_is_refused_by_name() {
    let world = setup().start().await;
    let secret = bearer(&world).await["secretId"].take();
    let header = json!({"type": "header", "name": "Host", "secretId": secret});
    for (kind, fields, field) in [
        ("secrets", json!({}), "value"),
        ("secrets", json!({"value": 123_456_789}), "value"),
        (
            "secret-contexts",
            json!({"secrets": [{"env": "A=B", "secretId": secret}]}),
            "secrets[0].env",
        ),
        ("environments", json!({"url": "ftp://127.0.0.1"}), "url"),
        ("environments", json!({"url": "http://user:123456789@127.0.0.1"}), "url"),
        // Within the limit as sent, and beyond it once it is encoded.
        ("environments", json!({"url": format!("{DEAD_URL}/{}", "é".repeat(500))}), "url"),
        ("result-handlers", json!({"url": DEAD_URL, "timeoutMs": 0}), "timeoutMs"),
        ("tool-approval-hooks", json!({"url": DEAD_URL, "onHookError": "approve"}), "onHookError"),
        ("tool-servers", json!({"url": DEAD_URL, "auth": header}), "auth.name"),
        (
            "tool-servers",
            json!({"url": DEAD_URL, "protocolVersion": "2024-11-05"}),
            "protocolVersion",
        ),
        ("http-connections", json!({}), "spec"),
        ("http-connections", json!({"spec": "a: ["}), "spec"),
        ("http-connections", json!({"spec": notes_api().to_string()}), "spec"),
    ] {
        let reply =
            world.admin.post(&format!("/v1/{kind}"), with(json!({"name": "acme"}), fields)).await;
        assert!(!reply.text.contains("123456789"), "{}", reply.text);
        assert_eq!(reply.refused(400, "invalid_request")["details"]["field"], field);
    }
    let patch =
        world.admin.patch(&format!("/v1/secrets/{}", text(&secret)), json!({"value": "new"})).await;
    assert_says(&patch.refused(400, "invalid_request")["message"], "rotate");
}

#[tokio::test]
async fn what_is_in_use_cannot_be_deleted_or_borrowed() {
    let world = setup().start().await;
    let auth = bearer(&world).await;
    let body = notes_agent(&world, DEAD_URL, json!({"auth": auth}), "always").await;
    let connection = &body["capabilities"]["http"][0]["connectionId"];
    let agent = world.create_agent(body.clone()).await;

    let refusal = world.admin.delete(&format!("/v1/http-connections/{}", text(connection))).await;
    assert_eq!(
        refusal.refused(409, "resource_in_use")["details"]["inUseByAgentIds"],
        json!([agent])
    );
    let refusal = world.admin.delete(&format!("/v1/secrets/{}", text(&auth["secretId"]))).await;
    assert_eq!(
        refusal.refused(409, "resource_in_use")["details"]["inUseByResourceIds"],
        json!([connection])
    );

    let rival = world.admin_of("rival").await;
    let server = json!({"name": "acme", "url": DEAD_URL, "auth": auth});
    rival.post("/v1/tool-servers", server).await.refused(404, "not_found");
    for body in [body, remote_agent(&world, DEAD_URL, json!({})).await] {
        rival.post("/v1/agents", body).await.refused(404, "not_found");
    }
}

#[tokio::test]
async fn a_secret_is_sealed_and_rotates_in_an_open_run() {
    let (mut world, api) = (setup().start().await, Scripted::always(200, json!({})).await);
    let auth = bearer(&world).await;
    let path = format!("/v1/secrets/{}", text(&auth["secretId"]));
    let run =
        start_run(&world, notes_agent(&world, &api.url, json!({"auth": auth}), "never").await)
            .await;
    let read = async || {
        run.completed("api__acme__getNote", json!({"id": 1})).await;
        api.last().header("authorization").to_owned()
    };
    assert_eq!(read().await, format!("Bearer {TOKEN}"));
    let next = format!("next-{TOKEN}");
    let rotated =
        world.admin.post(&format!("{path}/rotate"), json!({"value": format!("{next}\n")})).await;
    assert!(!rotated.ok().to_string().contains(TOKEN));
    assert_eq!(read().await, format!("Bearer {next}"));

    world.admin.patch(&path, json!({"enabled": false})).await.ok();
    let error = run.failed("api__acme__getNote", json!({"id": 1}), "adapter_failed").await;
    assert_says(&error["message"], "disabled");

    world.server.stop().await;
    let files = std::fs::read_dir(world.server.settings.data_folder()).unwrap();
    for bytes in files.filter_map(|file| std::fs::read(file.unwrap().path()).ok()) {
        assert!(!String::from_utf8_lossy(&bytes).contains(TOKEN));
    }
    assert!(!world.server.log().contains(TOKEN));
}

#[tokio::test]
async fn a_secret_context_reaches_the_shell_and_is_redacted() {
    let world = setup().start().await;
    let secret = register(&world, "secrets", json!({"value": TOKEN})).await;
    let secrets = json!({"secrets": [{"env": "NPM_TOKEN", "secretId": secret}]});
    let context = register(&world, "secret-contexts", secrets).await;
    let workspace = json!({"type": "managed", "filesystem": true, "shell": true, "secretContextIds": [context]});
    let run = start_run(&world, json!({"workspace": workspace})).await;
    let command = json!({"command": "echo ${#NPM_TOKEN} $NPM_TOKEN"});
    let stdout = async || run.completed("shell", command.clone()).await["output"]["stdout"].take();

    assert_says(&stdout().await, "25 [redacted]");
    assert!(!json!(run.events().await).to_string().contains(TOKEN));
    world
        .admin
        .post(&format!("/v1/secrets/{secret}/rotate"), json!({"value": "twelve chars"}))
        .await
        .ok();
    assert_says(&stdout().await, "12 [redacted]");
    world
        .admin
        .patch(&format!("/v1/secret-contexts/{context}"), json!({"enabled": false}))
        .await
        .ok();
    assert_eq!(stdout().await, "0\n");
}
