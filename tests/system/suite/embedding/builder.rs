//! `novo_node::Builder`, in the tests' own process.

use std::{fs, os::unix::fs::PermissionsExt, path::Path, sync::Arc, time::Duration};

use novo_node::{Addresses, Builder, DataOptions, Error, GithubOptions, GithubUrls, Node};
use novo_primitives::{Clock, ManualClock};
use serde_json::json;
use system_tests::{Client, Run, Settings, text};

pub(super) const NOWHERE: &str = "http://127.0.0.1:1";

pub(super) fn builder(folder: &Path) -> Builder {
    let urls = GithubUrls::new(Some(NOWHERE), Some(NOWHERE), None).unwrap();
    Node::builder(DataOptions::in_folder(folder)).github(GithubOptions::at(urls))
}

fn umask() -> String {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    status.lines().find(|line| line.starts_with("Umask:")).unwrap().to_owned()
}

/// Serves a node until the test ends, and returns an admin's client.
async fn serve(builder: Builder) -> Client {
    let server = builder.listen(&Addresses::new(([127, 0, 0, 1], 0).into())).await.unwrap();
    let create = ["keys", "create", "--org", "acme", "--role", "admin"];
    let key = Settings::new(server.node().data().folder()).stdout(&create).await;
    let admin = Client::new(&format!("http://{}", server.address())).with_key(&key);
    tokio::spawn(server.serve_until(std::future::pending()));
    admin
}

#[tokio::test]
async fn its_files_are_private_in_a_shared_folder_and_the_umask_is_left_alone() {
    let (folder, before) = (tempfile::tempdir().unwrap(), umask());
    fs::write(folder.path().join("theirs"), "").unwrap();
    let _node = builder(folder.path()).start(NOWHERE).await.unwrap();
    assert_eq!(umask(), before);

    let made = fs::read_dir(folder.path()).unwrap().map(Result::unwrap);
    let mut modes: Vec<_> = made
        .filter(|entry| entry.file_name() != "theirs")
        .map(|entry| (entry.file_name(), entry.metadata().unwrap().permissions().mode() & 0o777))
        .collect();
    assert!(modes.iter().any(|(name, _)| name == "novo.db-wal"), "{modes:?}");
    modes.retain(|(_, mode)| mode & 0o077 != 0);
    assert_eq!(modes, []);
}

#[tokio::test]
async fn each_refusal_can_be_told_from_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let start = async |folder: &Path, url| builder(folder).start(url).await;
    assert!(matches!(start(folder.path(), "shop.example").await, Err(Error::PublicUrl)));
    let file = Path::new("/dev/null");
    assert!(matches!(start(file, NOWHERE).await, Err(Error::DataFolder { .. })));

    let first = start(folder.path(), NOWHERE).await.unwrap();
    assert!(matches!(start(folder.path(), NOWHERE).await, Err(Error::DataFolderInUse(_))));
    first.shutdown().await;
    drop(first);
    fs::remove_file(folder.path().join("master.key")).unwrap();
    // A process that another test is starting holds a copy of the lock for a moment.
    let unlocked = async || {
        let started = start(folder.path(), NOWHERE).await;
        started.err().filter(|error| !matches!(error, Error::DataFolderInUse(_)))
    };
    let refusal = system_tests::eventually("the folder is free", unlocked).await;
    assert!(matches!(refusal, Error::Unlock(_)), "{refusal}");
}

#[tokio::test]
async fn a_run_expires_by_the_clock_that_the_node_was_given() {
    let (folder, clock) = (tempfile::tempdir().unwrap(), Arc::new(ManualClock::default()));
    let admin = serve(builder(folder.path()).clock(clock.clone()).without_jobs()).await;
    let agent = admin.post("/v1/agents", json!({})).await.ok();
    assert!(text(&agent["createdAt"]).starts_with(&clock.now().day()));
    let run = Run::open(&admin, json!({"agentId": agent["id"]})).await;
    run.tools().await;
    clock.advance(Duration::from_hours(2));
    run.client.get(&run.path("/tools")).await.refused(401, "unauthenticated");
}

#[tokio::test]
async fn without_sandboxes_a_workspace_tool_says_what_the_builder_lacks() {
    let folder = tempfile::tempdir().unwrap();
    let admin = serve(builder(folder.path())).await;
    let agent = json!({"workspace": {"type": "managed", "shell": true}});
    let agent = admin.post("/v1/agents", agent).await.ok();
    let run = Run::open(&admin, json!({"agentId": agent["id"]})).await;
    let error = run.failed("shell", json!({"command": "true"}), "workspace_unavailable").await;
    assert!(text(&error["message"]).contains("`sandbox_provider`"), "{error}");
}
