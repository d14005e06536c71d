//! What the survey's calls work on, at one size: a repository, a customer's server, and agents.

use axum::{body::Bytes, http::header::CONTENT_TYPE, response::IntoResponse};
use github_sim::Visibility;
use serde_json::{Value, json};
use system_tests::{
    Run, World,
    scripted::{Answer, Received, Scripted, reply},
    text,
};

use crate::upstream::prose;

pub(super) const BRANCH: &str = "novo/edited";
pub(super) const PUSHED_BRANCH: &str = "novo/pushed";
pub(super) const SOURCE_BYTES: usize = 2_000;

/// In the order of [`Scene::runs`].
#[derive(Clone, Copy)]
pub(super) enum Agent {
    /// GitHub, and a managed workspace with a checkout.
    Coder,
    /// A tool server, an HTTP connection, a remote environment and a result handler.
    Adapted,
    /// An approval hook before the HTTP connection, and a larger one whose schemas are deferred.
    Hooked,
    /// A managed workspace with a secret context.
    Secretive,
}

pub(super) struct Scene {
    pub(super) size: usize,
    pub(super) runs: Vec<Run>,
    pub(super) server_url: String,
}

pub(super) fn source_path(index: usize) -> String {
    format!("src/{}/{index}.txt", index / 10)
}

fn repository_name(size: usize) -> String {
    format!("acme/size-{size}")
}

pub(super) fn seed_github(world: &World, size: usize) {
    let repository = world.github.add_repository(&repository_name(size), Visibility::Private);
    let sources = |count, ending: &'static str| {
        (0..count).map(move |index| (source_path(index), prose(SOURCE_BYTES) + ending))
    };
    repository.commit("main", "Start", sources(100 * size, ""));
    repository.write("notes.txt", prose(10_000 * size));
    repository.open_issue("reporter", "It crashes", &prose(2_000 * size));
    repository.commit("idea", "Change", sources(10 * size, "\nChanged\n"));
    repository.open_pull_request("contributor", "idea", "Idea", "");
    for _ in 0..10 * size {
        repository.open_issue("reporter", "It crashes", &prose(500));
    }
}

impl Scene {
    pub(super) async fn set(world: &World, size: usize) -> Self {
        let url = customers_server(size).await.url;
        let add = async |kind, name, mut fields: Value| {
            fields["name"] = json!(name);
            world.create(kind, fields).await
        };
        let at = async |kind, path| add(kind, "acme", json!({"url": format!("{url}{path}")})).await;
        let tools = json!({"url": format!("{url}/mcp"), "trusted": true});
        let api = |reads, is_deferred| json!({"spec": description(reads), "baseUrl": url, "deferSchemas": is_deferred});
        let few = add("http-connections", "acme", api(20 * size, false)).await;
        let many = add("http-connections", "many", api(200 * size, true)).await;
        let mut secrets = Vec::new();
        for index in 0..5 * size {
            let secret =
                add("secrets", "acme", json!({"value": format!("not-a-secret-{index:020}")}));
            secrets.push(json!({"env": format!("TOKEN_{index}"), "secretId": secret.await}));
        }
        let context = add("secret-contexts", "acme", json!({"secrets": secrets})).await;

        let coder = world.agent_body(json!({
            "repositories": [repository_name(size)],
            "extendedTools": true,
            "approval": "always",
            "gatedTools": ["github_commit_files"],
        }));
        let adapted = json!({
            "capabilities": {
                "toolServers": [{"toolServerId": add("tool-servers", "acme", tools).await}],
                "http": [{"connectionId": few, "approval": "never"}],
            },
            "workspace": {"type": "remote", "environmentId": at("environments", "/workspace").await},
            "artifacts": {"resultHandlerId": at("result-handlers", "/results").await},
        });
        let hooked = json!({
            "capabilities": {"http": [{"connectionId": few}, {"connectionId": many}]},
            "approvals": {"hookId": at("tool-approval-hooks", "/hook").await},
        });
        let secretive =
            json!({"workspace": {"type": "managed", "shell": true, "secretContextIds": [context]}});

        let mut runs = Vec::new();
        for agent in [coder.await, adapted, hooked, secretive] {
            runs.push(world.open_run(&world.create_agent(agent).await).await);
        }
        let coder = &runs[Agent::Coder as usize];
        coder.completed("github_create_branch", json!({"branch": BRANCH})).await;
        coder.completed("github_checkout", json!({"branch": PUSHED_BRANCH})).await;
        Self { size, runs, server_url: url }
    }
}

/// The OpenAPI description of [`customers_server`].
fn description(reads: usize) -> String {
    let schema = json!({"type": "object", "properties": {"text": {"type": "string"}}});
    let body = json!({"content": {"application/json": {"schema": schema}}});
    let mut paths = json!({"/notes": {
        "get": {"operationId": "readAll"},
        "post": {"operationId": "write", "requestBody": body},
    }});
    for index in 0..reads {
        let read = json!({"operationId": format!("read{index}"), "summary": "Read a note"});
        paths[format!("/notes/{index}")] = json!({"get": read});
    }
    json!({"openapi": "3.0.3", "paths": paths}).to_string()
}

/// Plays every adapter's part. The larger replies are made once.
async fn customers_server(size: usize) -> Scripted {
    let note = prose(2_000 * size);
    let [read, read_all, file, shell] = [
        json!({"text": note}),
        json!({"text": prose(50_000 * size)}),
        json!({"output": {"content": note}}),
        json!({"output": {"exitCode": 0, "stdout": note, "stderr": ""}}),
    ]
    .map(|reply| Bytes::from(reply.to_string()));
    let content = json!({"content": [{"type": "text", "text": note}]}).to_string();
    Scripted::start(move |request| match request.line.as_str() {
        "GET /notes/0" => json_reply(read.clone()),
        "GET /notes" => json_reply(read_all.clone()),
        "POST /notes" => reply(201, json!({"state": "Stored"})),
        "POST /workspace/read_file" => json_reply(file.clone()),
        "POST /workspace/shell" => json_reply(shell.clone()),
        "POST /hook" => reply(200, json!({"decision": "approve"})),
        "POST /results" => reply(200, json!({"ref": request.json["id"]})),
        "POST /mcp" => mcp_reply(request, 20 * size, &content),
        _ => reply(404, json!({})),
    })
    .await
}

fn mcp_reply(Received { json: message, .. }: &Received, tools: usize, content: &str) -> Answer {
    let tool =
        |index| json!({"name": format!("read{index}"), "annotations": {"readOnlyHint": true}});
    let result = match text(&message["method"]) {
        "tools/call" => content.to_owned(),
        "tools/list" => json!({"tools": (0..tools).map(tool).collect::<Value>()}).to_string(),
        _ => json!({"protocolVersion": "2025-11-25", "capabilities": {}}).to_string(),
    };
    json_reply(format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, message["id"]).into())
}

fn json_reply(body: Bytes) -> Answer {
    Answer::With(([(CONTENT_TYPE, "application/json")], body).into_response())
}
