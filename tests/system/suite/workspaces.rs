//! Managed workspaces, in real sandboxes.

mod endings;
mod erasure;

use std::{fs, path::PathBuf};

use serde_json::{Value, json};
use system_tests::{Run, Setup, World, eventually, text};

/// A run of an agent that has only a workspace.
async fn run_in(world: &World, workspace: Value) -> Run {
    world.open_run(&world.create_agent(json!({"workspace": workspace})).await).await
}

async fn managed(world: &World) -> Run {
    run_in(world, json!({"type": "managed"})).await
}

async fn sh(run: &Run, command: &str) -> String {
    let call = run.completed("shell", json!({"command": command})).await;
    assert_eq!(call["output"]["exitCode"], 0, "{call:#}");
    text(&call["output"]["stdout"]).trim_end().to_owned()
}

async fn workspace_of(world: &World, run: &Run) -> Value {
    world.admin.get(&format!("/v1/workspaces?threadId={}", run.thread)).await.items().remove(0)
}

fn url_of(workspace: &Value) -> String {
    format!("/v1/workspaces/{}", text(&workspace["id"]))
}

fn tree_of(world: &World, workspace: &Value) -> PathBuf {
    let organizations =
        fs::read_dir(world.server.settings.data_folder().join("workspaces")).unwrap();
    let mut trees =
        organizations.map(|each| each.unwrap().path().join(text(&workspace["id"])).join("tree"));
    trees.find(|tree| tree.exists()).unwrap()
}

/// Starts a detached job, and returns the file that it keeps locked while it lives.
async fn start_job(world: &World, run: &Run) -> fs::File {
    sh(run, "exec 9>job.lock; flock 9; setsid sleep 1000 &").await;
    fs::File::open(tree_of(world, &workspace_of(world, run).await).join("job.lock")).unwrap()
}

#[tokio::test]
async fn an_agent_edits_tests_and_commits_as_the_app_without_approval() {
    let world = World::start().await;
    let run = managed(&world).await;
    run.completed("write_file", json!({"path": "app/check.sh", "content": "exit 1\n"})).await;
    run.completed("edit_file", json!({"path": "app/check.sh", "oldText": "1", "newText": "0"}))
        .await;
    let author = sh(&run, "cd app; sh check.sh && git init -q && git add . && git commit -qm fix && git log --format=%an").await;
    assert_eq!(author, format!("{}[bot]", world.github.app().slug));
    assert_eq!(sh(&run, "umask").await, "0022");
    let found = run.client.mcp_call("search_files", json!({"query": "exit"})).await;
    assert!(!found.is_error && found.text.contains("app/check.sh:1\texit 0"), "{found:?}");
}

#[tokio::test]
async fn nothing_of_the_gateway_is_visible() {
    let world = World::start().await;
    let run = managed(&world).await;
    let folder = world.folder.path().display();
    assert!(
        !sh(&run, &format!("test ! -e {folder} && env && cat /proc/1/cmdline"))
            .await
            .contains("NOVO_")
    );
}

#[tokio::test]
async fn an_id_replays_a_command_and_equal_commands_without_one_both_run() {
    let world = World::start().await;
    let run = managed(&world).await;
    let append = || json!({"command": "echo >>count; wc -l <count"});
    let first = run.call_as("once", "shell", append()).await;
    let again = world.resume(&run).await.call_as("once", "shell", append()).await;
    assert_eq!((&again["replayed"], &again["output"]), (&json!(true), &first["output"]));
    run.send("once", "shell", json!({"command": "true"}))
        .await
        .refused(409, "idempotency_conflict");
    for count in ["\n2\n", "\n3\n"] {
        assert!(run.client.mcp_call("shell", append()).await.text.contains(count));
    }
}

#[tokio::test]
async fn commands_of_one_thread_run_side_by_side() {
    let world = World::start().await;
    let run = managed(&world).await;
    let meet = |mine: &str, theirs: &str| {
        format!("touch {mine}; until [ -e {theirs} ]; do sleep 0.01; done")
    };
    let (left, right) = (meet("left", "right"), meet("right", "left"));
    tokio::join!(sh(&run, &left), sh(&run, &right));
}

#[tokio::test]
async fn the_switches_decide_which_tools_there_are() {
    let world = World::start().await;
    let run = run_in(&world, json!({"type": "managed", "shell": false})).await;
    assert_eq!(
        run.tool_names().await,
        ["read_file", "write_file", "edit_file", "list_files", "search_files"]
    );
    run.failed("shell", json!({"command": "true"}), "tool_not_available").await;
}

#[tokio::test]
async fn a_refused_host_is_named_with_the_setting() {
    let world =
        Setup::default().with("NOVO_WORKSPACE_NETWORK", "listed.test, *.listed.test").start().await;
    let run = managed(&world).await;
    // A loopback port that nothing serves, so that even a broken guard would reach nobody.
    let command = "no_proxy= NO_PROXY= git ls-remote https://127.0.0.1:1/app.git";
    let call = run.completed("shell", json!({"command": command})).await;
    assert!(
        text(&call["text"]).contains("127.0.0.1:1. Add it to NOVO_WORKSPACE_NETWORK"),
        "{call:#}"
    );
}

#[tokio::test]
async fn a_malformed_setting_stops_the_start() {
    let folder = tempfile::tempdir().unwrap();
    for (name, value) in
        [("NOVO_WORKSPACE_NETWORK", "https://a.test"), ("NOVO_WORKSPACE_TOOLCHAINS", "relative")]
    {
        let refusal =
            system_tests::Settings::new(folder.path()).with(name, value).refusal(&["serve"]).await;
        assert!(refusal.contains(name) && refusal.contains(value), "{refusal}");
    }
}

#[tokio::test]
async fn the_supervisor_refuses_to_run_outside_a_sandbox() {
    let folder = tempfile::tempdir().unwrap();
    let refusal = system_tests::Settings::new(folder.path()).refusal(&["supervise"]).await;
    assert!(refusal.contains("inside a sandbox"), "{refusal}");
}

#[tokio::test]
async fn a_host_that_cannot_sandbox_names_the_fix_and_api_tools_work() {
    let world = Setup::default().with("NOVO_BUBBLEWRAP", "no-such-bwrap").start().await;
    let run = world.run(json!({})).await;
    let error = run.failed("shell", json!({"command": "true"}), "workspace_unavailable").await;
    assert!(text(&error["message"]).contains("apt-get install bubblewrap"), "{error}");
    run.completed("github_list_issues", json!({})).await;
    assert_eq!(world.admin.get("/v1/workspaces").await.items().len(), 0);
    eventually("the log names the fix", async || {
        world.server.log().contains("install bubblewrap").then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_crash_ends_every_process_keeps_the_tree_and_repeats_no_command() {
    let mut world = World::start().await;
    let run = managed(&world).await;
    let job = start_job(&world, &run).await;
    let long =
        json!({"id": "long", "name": "shell", "input": {"command": "echo ran >>log; sleep 1000"}});
    let request = run.client.request(reqwest::Method::POST, &run.path("/tool-calls")).json(&long);
    let (cut_off, ()) = tokio::join!(run.client.try_send(request), async {
        sh(&run, "until [ -s log ]; do sleep 0.01; done").await;
        world.server.restart().await;
    });
    assert!(cut_off.is_err());
    eventually("the job has ended", async || job.try_lock().ok()).await;
    let repeat = run.call_as("long", "shell", long["input"].clone()).await;
    assert_eq!(repeat["error"]["code"], "action_outcome_unknown", "{repeat:#}");
    assert_eq!(sh(&run, "cat log").await, "ran");
}

#[tokio::test]
async fn an_idle_sandbox_is_stopped_and_starts_again() {
    let world = Setup::default().with("NOVO_WORKSPACE_IDLE_SECONDS", 0).start().await;
    let run = managed(&world).await;
    let job = start_job(&world, &run).await;
    eventually("the job has ended", async || job.try_lock().ok()).await;
    assert_eq!(sh(&run, "ls").await, "job.lock");
}

#[tokio::test]
async fn only_an_admin_of_its_organization_reads_and_deletes_a_workspace() {
    let world = World::start().await;
    let run = managed(&world).await;
    sh(&run, "touch work").await;
    let workspace = workspace_of(&world, &run).await;
    let (url, tree) = (url_of(&workspace), tree_of(&world, &workspace));
    assert_eq!(
        (&workspace["object"], &workspace["status"]),
        (&json!("workspace"), &json!("ready"))
    );
    assert_eq!(world.admin.get(&url).await.ok(), workspace);
    run.client.delete(&url).await.refused(403, "forbidden");
    let rival = world.admin_of("rival").await;
    rival.get(&url).await.refused(404, "not_found");
    rival.delete(&url).await.refused(404, "not_found");

    world.admin.delete(&url).await.ok();
    world.admin.get(&url).await.refused(404, "not_found");
    assert!(!tree.exists());
    assert!(world.admin.get("/v1/audit").await.text.contains("workspace.delete"));
    assert_eq!(sh(&run, "ls").await, "");
}

#[tokio::test]
async fn another_node_names_the_holder_and_can_delete() {
    let world = Setup::default().on_postgres().with("NOVO_NODE_NAME", "first").start().await;
    let run = managed(&world).await;
    sh(&run, "touch work").await;
    let second = world.add_node("second").await;
    let refused = run.at(&second.url).call_as("list", "shell", json!({"command": "ls"})).await;
    assert_eq!(refused["error"]["code"], "workspace_unavailable", "{refused:#}");
    assert_eq!(refused["error"]["details"]["node"], "first");
    let retried = run.call_as("list", "shell", json!({"command": "ls"})).await;
    assert_eq!(retried["output"]["stdout"], "work\n", "the refusal must not use up the id");

    let workspace = workspace_of(&world, &run).await;
    let tree = tree_of(&world, &workspace);
    world.admin.at(&second.url).delete(&url_of(&workspace)).await.ok();
    assert_eq!(sh(&run.at(&second.url), "ls").await, "");
    eventually("the holder has removed the files", async || (!tree.exists()).then_some(())).await;
}

#[tokio::test]
async fn a_full_node_refuses_another_sandbox_until_one_has_gone() {
    let world = Setup::default().with("NOVO_WORKSPACE_SANDBOXES", 1).start().await;
    let (first, second) = (managed(&world).await, managed(&world).await);
    let mut sleeping = Box::pin(first.call("shell", json!({"command": "touch busy; sleep 1000"})));
    let crowded = async {
        let is_busy = async || {
            let listing = first.call("list_files", json!({})).await;
            text(&listing["text"]).contains("busy").then_some(())
        };
        eventually("the first sandbox is in use", is_busy).await;
        second.failed("shell", json!({"command": "true"}), "limit_reached").await;
    };
    tokio::select! {
        call = &mut sleeping => panic!("the command ended: {call:#}"),
        () = crowded => {}
    }
    world.admin.delete(&url_of(&workspace_of(&world, &first).await)).await.ok();
    sh(&second, "true").await;
}
