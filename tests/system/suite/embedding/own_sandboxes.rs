//! The example `own_sandboxes`, behind a proxy that follows its rule files.

#[path = "../../../../crates/node/examples/own_sandboxes.rs"]
#[expect(dead_code, reason = "the example's `main`")]
mod example;

use std::{
    fs,
    path::{Path, PathBuf},
};

use axum::{
    body::{Body, Bytes},
    http::{HeaderMap, Method, StatusCode, Uri, header::AUTHORIZATION},
    response::IntoResponse,
};
use github_sim::Fault;
use serde_json::{Value, json};
use system_tests::{Client, Run, World, text};

use super::embed;

const CHECKOUT: &str = "github_checkout";

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

/// Forwards to the simulator alone.
async fn start_proxy(world: &World, rules: PathBuf) -> String {
    let github = Client::new(&format!("{}/", world.github.web_url()));
    let forward = async move |method: Method, uri: Uri, mut headers: HeaderMap, body: Bytes| {
        let url = uri.to_string();
        if !url.starts_with(&github.url) {
            return StatusCode::FORBIDDEN.into_response();
        }
        for file in entries(&rules).iter().flat_map(|workspace| entries(workspace)) {
            let rule: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
            if rule["urls"].as_array().unwrap().contains(&json!(url)) {
                headers.insert(AUTHORIZATION, text(&rule["authorization"]).parse().unwrap());
            }
        }
        let reply = github.request(method, &url).headers(headers).body(body).send().await.unwrap();
        let (status, headers) = (reply.status(), reply.headers().clone());
        (status, headers, Body::from_stream(reply.bytes_stream())).into_response()
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(forward)).into_future());
    url
}

/// The world, a run, and the folder that holds each workspace's rules.
async fn start() -> (World, Run, PathBuf) {
    let mut world = World::start().await;
    world.app.write("README.md", "# App\n");
    let folder = world.folder.path().join("own");
    let proxy = start_proxy(&world, folder.join("rules")).await;
    embed(&mut world, |builder| example::with_own_sandboxes(builder, &folder, &proxy)).await;
    let run = world.run(json!({"approval": "never"})).await;
    (world, run, folder.join("rules"))
}

#[tokio::test]
async fn a_sandbox_fetches_for_itself_and_has_no_credential_afterwards() {
    let (world, run, rules) = start().await;
    run.completed(CHECKOUT, json!({"branch": "novo/a"})).await;
    assert_eq!(run.shell("cat app/README.md").await, "# App");
    // Only git itself asks for an advertisement.
    assert!(!world.github.requests_to("GET", "/*/*/info/refs").is_empty());
    assert_eq!(entries(&entries(&rules)[0]), [] as [PathBuf; 0]);
    assert_eq!(
        run.shell("git -C app fetch -q origin 2>/dev/null || echo refused").await,
        "refused"
    );

    run.shell("cd app; date >a; git add a; git -c user.name=a -c user.email=a@b commit -qm a")
        .await;
    run.completed("github_push_branch", json!({"branch": "novo/a"})).await;
    assert!(world.app.read("novo/a", "a").is_some());
}

#[tokio::test]
async fn a_window_that_cannot_be_closed_taints_the_workspace() {
    let (world, run, rules) = start().await;
    let held = world.github.inject(Fault::on("GET", "/*/*/info/refs").hold());
    let break_the_policy = async {
        held.reached().await;
        fs::rename(&entries(&rules)[0], rules.join("out-of-reach")).unwrap();
        held.release();
    };
    tokio::join!(run.failed(CHECKOUT, json!({}), "workspace_tainted"), break_the_policy);
    run.failed("shell", json!({"command": "true"}), "workspace_tainted").await;
    let workspace = &world.admin.get("/v1/workspaces").await.items()[0];
    assert!(workspace.to_string().contains("restoring its network policy failed"), "{workspace}");

    // The rule is still in force, and its token has been revoked.
    let path = "/acme/app.git/info/refs?service=git-upload-pack";
    let rule: Value =
        serde_json::from_slice(&fs::read(rules.join("out-of-reach/window.json")).unwrap()).unwrap();
    let github = Client::new(world.github.web_url());
    let request = github.request(Method::GET, path);
    let reply = github.send(request.header(AUTHORIZATION, text(&rule["authorization"]))).await;
    assert_eq!(reply.status, 401);
}
