//! schemathesis against `/openapi.json`.

use github_sim::Fault;
use serde_json::{Map, Value, json};
use system_tests::{Run, Setup, World, package_path, text};
use tokio::process::Command;

use crate::succeeds;

/// Nothing serves it, so an adapter's test fails quickly.
const NOWHERE: &str = "http://127.0.0.1:1";

pub(crate) async fn run(options: &[&str]) -> bool {
    let setup = Setup::default().with("NOVO_LOG_LEVEL", "info");
    let world = setup.with("NOVO_OUTBOUND_ALLOW", "127.0.0.1").start().await;
    let mut description = world.admin.get("/openapi.json").await.ok();
    close_objects(&mut description["components"]["schemas"]);
    description["servers"] = json!([{"url": world.server.url}]);
    let file = world.folder.path().join("openapi.json");
    std::fs::write(&file, description.to_string()).expect("the description is written");

    let own_key = world.admin.get("/v1/keys").await.items().remove(0);
    let run = world.run(json!({"gatedTools": ["github_create_issue"], "approval": "always"})).await;
    let mut command = Command::new("schemathesis");
    command.arg("--config-file").arg(package_path("conformance/schemathesis.toml"));
    command.arg("run").arg(file).args(["--url", &world.server.url]).args(options);
    command
        .current_dir(world.folder.path())
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .env("SCHEMATHESIS_HOOKS", package_path("conformance/hooks.py"))
        .env("NOVO_API_KEY", world.admin.bearer.as_deref().unwrap_or_default())
        .env("PROTECTED_IDS", [text(&own_key["id"]), &run.agent, &run.id].join(" "))
        .env("SEEDED_IDS", seed(&world, &run).await.join(" "));
    succeeds(&mut command).await
}

/// The description lets replies gain fields. Here a field that it does not name is a mismatch.
fn close_objects(schemas: &mut Value) {
    let objects = schemas.as_object_mut().into_iter().flat_map(Map::values_mut);
    for schema in objects.filter_map(Value::as_object_mut) {
        if schema.contains_key("properties") {
            schema.entry("additionalProperties").or_insert(false.into());
        }
    }
}

/// Makes one resource of each kind, since a generated id names nothing. Returns their ids.
async fn seed(world: &World, run: &Run) -> Vec<String> {
    let waiting = run.call("github_create_issue", json!({"title": "Waiting"})).await;
    let number = world.app.open_issue("owner", "Seeded", "").number();
    world.github.inject(Fault::on("POST", "/repos/**/comments").after_applying().drop_connection());
    let unknown = run.call("github_comment_issue", json!({"number": number, "body": "Lost"})).await;
    // The first call id that schemathesis tries.
    run.call_as("0", "shell", json!({"command": "true"})).await;

    let create = async |path: &str, mut body: Value| {
        body["name"] = json!("seeded");
        json!(world.create(path, body).await)
    };
    let secret = create("secrets", json!({"value": "a seeded value"})).await;
    let paths = json!({"/": {"get": {"operationId": "read"}, "trace": {}}});
    let spec = json!({"openapi": "3.1.0", "paths": paths}).to_string();
    let mut ids = vec![
        json!(world.connection().await),
        json!(run.id),
        json!(run.thread),
        create("agents", world.agent_body(json!({})).await).await,
        waiting["approvalId"].clone(),
        unknown["actionId"].clone(),
        create("keys", json!({"role": "agent", "agentId": run.agent})).await,
        create("secret-contexts", json!({"secrets": [{"env": "A", "secretId": secret}]})).await,
        create("http-connections", json!({"spec": spec, "baseUrl": NOWHERE})).await,
        secret,
    ];
    for path in ["environments", "result-handlers", "tool-approval-hooks", "tool-servers"] {
        ids.push(create(path, json!({"url": NOWHERE})).await);
    }
    ids.extend(
        world.admin.get("/v1/workspaces").await.items().iter().map(|each| each["id"].clone()),
    );
    ids.iter().map(|id| text(id).to_owned()).collect()
}
