//! The gateway inside other programs: its builder, and the examples.

mod builder;
mod own_edge;
mod own_sandboxes;
mod own_tools;
mod services;

use std::process::Stdio;

use novo_node::{Addresses, AppCredentials, Builder, DataOptions, GithubOptions, GithubUrls, Node};
use serde_json::json;
use system_tests::{Run, Settings, World, text};
use tokio::io::{AsyncBufReadExt, BufReader};

/// Replaces the world's gateway with a node in this process, on the same data.
async fn embed(world: &mut World, customize: impl FnOnce(Builder) -> Builder) {
    world.connection().await;
    world.server.stop().await;
    let (github, app) = (&world.github, world.github.app());
    let urls = GithubUrls::new(Some(github.web_url()), Some(github.api_url()), None).unwrap();
    let app = AppCredentials {
        id: app.id,
        slug: Some(app.slug),
        client_id: app.client_id,
        client_secret: app.client_secret.into(),
        private_key_pem: app.private_key_pem.into(),
        webhook_secret: None,
    };
    let builder = Node::builder(DataOptions::in_folder(world.server.settings.data_folder()))
        .github(GithubOptions { app: Some(app), ..GithubOptions::at(urls) });
    let addresses = Addresses::new(([127, 0, 0, 1], 0).into());
    let server = customize(builder).listen(&addresses).await.unwrap();
    world.admin = world.admin.at(&format!("http://{}", server.address()));
    tokio::spawn(server.serve_until(std::future::pending()));
}

#[tokio::test]
async fn a_nested_gateway_does_the_main_job_under_its_prefix() {
    let mut world = World::start().await;
    let agent = world.run(json!({})).await.agent;
    world.server.stop().await;

    let nested = Settings::binary().with_file_name("examples").join("nested");
    let mut example = world.server.settings.command_of(&nested);
    example.arg("127.0.0.1:0").stdout(Stdio::piped());
    let mut service = example.spawn().expect("`cargo build --example nested` has been run");
    let mut lines = BufReader::new(service.stdout.take().unwrap()).lines();
    let url = lines.next_line().await.unwrap().unwrap();
    world.admin = world.admin.at(&format!("{url}/novo"));
    assert_eq!(world.admin.get(&url).await.text, "The shop");
    assert!(world.admin.get("/console/").await.text.contains("/novo/console/"));

    let run = Run::open(&world.admin, json!({"agentId": agent})).await;
    assert_eq!(run.opened["mcpUrl"], format!("{url}/novo/mcp"));
    assert_eq!(
        run.completed("shell", json!({"command": "echo hi"})).await["output"]["stdout"],
        "hi\n"
    );
    let write =
        async || run.client.mcp_call("github_create_issue", json!({"title": "Nested"})).await;
    let waiting = write().await;
    assert!(waiting.text.contains(&format!("{url}/novo/console/")), "{}", waiting.text);
    let approval = world.approve(waiting.id("apr_")).await;
    assert_eq!(text(&approval["status"]), "approved");
    assert!(!write().await.is_error);
    assert_eq!(world.app.issues()[0].title(), "Nested");

    run.client.get("/v1/keys").await.refused(403, "forbidden");
    let refusals = world.admin.get("/v1/audit?kind=refusal").await.items();
    assert_eq!(refusals[0]["name"], "GET /novo/v1/keys");
}
