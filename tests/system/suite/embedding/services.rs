//! The gateway's services, called without HTTP.

use std::{sync::Arc, time::Duration};

use axum::{Router, routing::post};
use futures_util::FutureExt;
use novo_adapters::{HttpConnection, Secret};
use novo_node::{Node, OutboundOptions};
use novo_primitives::{AgentId, ExposeSecret, ManualClock, PageRequest};
use novo_runtime::{AgentStore, AuditFilter, CallStatus, OpenedRun, Principal};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use system_tests::World;
use tokio::net::TcpListener;

use super::builder::{NOWHERE, builder};

fn typed<T: DeserializeOwned>(json: Value) -> T {
    serde_json::from_value(json).unwrap()
}

/// A new admin key of an organization, and who it proves.
async fn admin_of(node: &Node, organization: &str) -> (String, Principal) {
    let organization =
        node.data().keys().organization(organization.parse().unwrap()).await.unwrap();
    let issued =
        node.data().keys().issue(organization.id, typed(json!({"role": "admin"}))).await.unwrap();
    let key = issued.secret.expose_secret().to_owned();
    let principal = node.gateway().authenticate(&key).await.unwrap();
    (key, principal)
}

async fn create_agent(node: &Node, owner: &Principal, config: Value) -> AgentId {
    let administration = node.gateway().administration(owner.admin().unwrap());
    administration.create_agent(typed(config)).await.unwrap().id
}

async fn open_run(node: &Node, owner: &Principal, agent: AgentId) -> OpenedRun {
    node.gateway().identity().open_run(owner, typed(json!({"agentId": agent}))).await.unwrap()
}

/// The names of the changes that `owner` has made, newest first.
async fn changes_by(node: &Node, owner: &Principal) -> Vec<String> {
    let admin = owner.admin().unwrap();
    let filter: AuditFilter = typed(json!({"kind": "configuration"}));
    let page = node.gateway().records().audit(&admin, filter, PageRequest::default()).await;
    let own = page.unwrap().items.into_iter().filter(|entry| entry.key_id == owner.actor().key());
    own.map(|entry| entry.name).collect()
}

#[tokio::test]
async fn an_embedders_deletion_of_a_connection_an_adapter_or_a_workspace_is_audited() {
    let mut world = World::start().await;
    let connection = world.connection().await.parse().unwrap();
    let secret = world.create("secrets", json!({"name": "token", "value": "hunter2"})).await;
    let workspace = json!({"workspace": {"type": "managed", "filesystem": true, "shell": true}});
    world.open_run(&world.create_agent(workspace).await).await.shell("true").await;
    world.server.stop().await;

    let node = builder(world.server.settings.data_folder()).start(NOWHERE).await.unwrap();
    let (_, owner) = admin_of(&node, "acme").await;
    let administration = node.gateway().administration(owner.admin().unwrap());
    let workspace =
        administration.workspaces(None, PageRequest::default()).await.unwrap().items[0].id;
    administration.delete_workspace(workspace).await.unwrap();
    administration.delete_adapter::<Secret>(secret.parse().unwrap()).await.unwrap();
    administration.delete_connection(connection).await.unwrap();
    assert!(administration.delete_connection(connection).await.is_err());
    let expected = ["github_connection.delete", "secret.delete", "workspace.delete"];
    assert_eq!(changes_by(&node, &owner).await, expected);
}

#[tokio::test]
async fn a_change_whose_caller_leaves_is_still_made_and_audited() {
    let folder = tempfile::tempdir().unwrap();
    let node = builder(folder.path()).start(NOWHERE).await.unwrap();
    let (_, owner) = admin_of(&node, "acme").await;
    let administration = node.gateway().administration(owner.admin().unwrap());
    let pause = administration.update_organization(typed(json!({"writesPaused": true})));
    assert!(pause.now_or_never().is_none());
    node.shutdown().await;
    assert!(administration.organization().await.unwrap().writes_paused);
    assert_eq!(changes_by(&node, &owner).await, ["organization.pause_writes"]);
}

/// Makes a write whose claim finds that the agent has changed, so that it is bound again.
async fn retry_a_write(node: &Node, owner: &Principal) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(listener, Router::new().route("/", post(async || "{}"))).into_future(),
    );
    let paths = json!({"/": {"post": {"operationId": "add", "responses": {}}}});
    let spec = json!({"openapi": "3.0.0", "paths": paths}).to_string();
    let config: HttpConnection = typed(json!({"name": "notes", "baseUrl": url, "spec": spec}));
    let (gateway, admin) = (node.gateway(), owner.admin().unwrap());
    let notes = gateway.administration(admin).create_adapter(config).await.unwrap();
    let http = [json!({"connectionId": notes.id, "approval": "never"})];
    let agent = create_agent(node, owner, json!({"capabilities": {"http": http}})).await;
    let run = open_run(node, owner, agent).await.run;
    let access = gateway.run_access(owner, run.id).await.unwrap();

    let mut changed = gateway.administration(admin).agent(agent).await.unwrap();
    changed.config_version += 1;
    assert!(node.data().storage.replace_agent(&changed).await.unwrap());
    let call = gateway.call_tool(access, typed(json!({"name": "api__notes__add"}))).await.unwrap();
    assert_eq!(call.status, CallStatus::Completed, "{}", call.text);
    let calls = typed(json!({"kind": "tool_call"}));
    let calls = gateway.records().audit(&admin, calls, PageRequest::default()).await.unwrap();
    assert_eq!(calls.items[0].config_version, Some(changed.config_version));
}

/// The clock stands still, so a key that was revoked behind the gateway's back is accepted for
/// exactly as long as its entry stays cached.
#[tokio::test]
async fn a_runs_end_a_writes_retry_or_a_change_outdates_only_what_it_concerns() {
    let (folder, clock) = (tempfile::tempdir().unwrap(), Arc::new(ManualClock::default()));
    let outbound = OutboundOptions { allow: "127.0.0.1".parse().unwrap(), proxy: None };
    let node = builder(folder.path()).clock(clock.clone()).outbound(outbound).without_jobs();
    let node = node.start(NOWHERE).await.unwrap();
    let gateway = node.gateway();
    let is_accepted = async |credential: &str| gateway.authenticate(credential).await.is_ok();

    let ((cached_key, revoked), (_, colleague)) =
        (admin_of(&node, "acme").await, admin_of(&node, "acme").await);
    let agent = create_agent(&node, &revoked, json!({})).await;
    let (cached, ending) =
        (open_run(&node, &revoked, agent).await, open_run(&node, &colleague, agent).await);
    let both_are_accepted =
        async || [is_accepted(&cached_key).await, is_accepted(cached.token.expose_secret()).await];
    assert_eq!(both_are_accepted().await, [true; 2]);
    node.data().keys().revoke(revoked.organization(), revoked.key().unwrap().id).await.unwrap();

    gateway.identity().complete_run(&colleague, ending.run.id).await.unwrap();
    assert!(!is_accepted(ending.token.expose_secret()).await);
    assert_eq!(both_are_accepted().await, [true; 2], "another run ended");
    retry_a_write(&node, &admin_of(&node, "rival").await.1).await;
    assert_eq!(both_are_accepted().await, [true; 2], "another organization made changes");

    clock.advance(Duration::from_secs(1));
    assert_eq!(both_are_accepted().await, [false; 2]);
}
