//! Starting, refusing to start, and stopping.

mod clients;
mod memory;
pub(crate) mod monitoring;
mod nodes;

use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use system_tests::{Client, Server, Settings, Setup, eventually};

fn bare() -> (tempfile::TempDir, Settings) {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings::new(&folder.path().join("data"));
    (folder, settings)
}

#[tokio::test]
async fn it_starts_with_no_set_up_and_says_how_to_add_an_app() {
    let (_folder, settings) = bare();
    let server = Server::start(settings).await;
    assert_eq!(Client::new(&server.url).get("/healthz").await.status, 200);
    eventually("it mentions the App", async || server.log().contains("NOVO_GITHUB_").then_some(()))
        .await;
    let mode = |name| {
        server.settings.data_folder().join(name).metadata().unwrap().permissions().mode() & 0o777
    };
    assert_eq!(["", "master.key", "novo.db"].map(mode), [0o700, 0o600, 0o600]);
}

#[tokio::test]
async fn each_bad_setting_is_refused_by_name() {
    let (_folder, settings) = bare();
    for (name, value) in [
        ("NOVO_LISTEN", "8787"),
        ("NOVO_PUBLIC_URL", "gateway.example"),
        ("NOVO_MASTER_KEY", "c2hvcnQ="),
        ("NOVO_DATABASE_URL", "mysql://127.0.0.1:1/novo"),
        ("NOVO_DATABASE_URL", "postgres://novo:hunter2@127.0.0.1:1/novo"),
        ("NOVO_GITHUB_API_URL", "http://github.example"),
        ("NOVO_GITHUB_TIMEOUT_SECONDS", "0"),
        ("NOVO_CA_FILE", "/dev/null"),
    ] {
        let refusal = settings.clone().with(name, value).refusal(&["serve"]).await;
        assert!(
            refusal.contains(name)
                && !refusal.contains("listening")
                && !refusal.contains("hunter2"),
            "{refusal}"
        );
    }
}

#[tokio::test]
async fn half_an_app_is_refused_with_what_is_missing() {
    let (_folder, settings) = bare();
    let refusal = settings.with("NOVO_GITHUB_APP_ID", 1).refusal(&["serve"]).await;
    assert!(refusal.contains("NOVO_GITHUB_CLIENT_SECRET"), "{refusal}");
}

#[tokio::test]
async fn a_wrong_or_missing_master_key_stops_start_up() {
    let (_folder, settings) = bare();
    Server::start(settings.clone()).await.stop().await;
    let wrong = settings.clone().with("NOVO_MASTER_KEY", format!("{}=", "A".repeat(43)));
    assert!(wrong.refusal(&["serve"]).await.contains("master key is not the one"));

    let file = settings.data_folder().join("master.key");
    let key = std::fs::read_to_string(&file).unwrap();
    std::fs::remove_file(&file).unwrap();
    assert!(settings.refusal(&["serve"]).await.contains("master.key"));
    assert!(!file.exists());
    Server::start(settings.with("NOVO_MASTER_KEY", key)).await;
}

#[tokio::test]
async fn postgres_without_a_master_key_is_refused() {
    let (_folder, settings) = bare();
    let settings = settings.with("NOVO_DATABASE_URL", test_postgres::new_database().await);
    assert!(settings.refusal(&["serve"]).await.contains("needs NOVO_MASTER_KEY"));
}

#[tokio::test]
async fn a_second_gateway_on_one_data_folder_is_refused() {
    let (_folder, settings) = bare();
    let _first = Server::start(settings.clone()).await;
    assert!(settings.refusal(&["serve"]).await.contains("another gateway"));
}

#[tokio::test]
async fn agents_and_runs_outlast_a_restart_on_both_databases() {
    for setup in [Setup::default(), Setup::default().on_postgres()] {
        let mut world = setup.start().await;
        let run = world.open_run(&world.create_agent(json!({"context": "Hello."})).await).await;
        run.failed("no_such_tool", json!({}), "tool_not_available").await;
        assert!(world.server.stop().await.success());
        world.server.restart().await;
        assert_eq!(run.events().await.len(), 2);
        let started = run.client.mcp("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}));
        let instructions = started.await.ok()["result"]["instructions"].take();
        assert_eq!(instructions.as_str().unwrap().split_once(" Novo is").unwrap().0, "Hello.");
    }
}
