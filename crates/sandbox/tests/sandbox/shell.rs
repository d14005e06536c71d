use serde_json::json;

use crate::host::{Host, eventually};

#[tokio::test]
async fn a_command_reports_its_code_and_both_streams() {
    let host = Host::new();
    let output =
        host.call("shell", json!({"command": "pwd; cat; echo no >/dev/stderr; exit 3"})).await;
    assert_eq!(output, json!({"exitCode": 3, "stdout": "/workspace\n", "stderr": "no\n"}));
    assert_eq!(host.call("shell", json!({"command": "kill -9 $$"})).await["exitCode"], 137);
}

#[tokio::test]
async fn local_git_works_under_the_preset_identity() {
    let script = "set -e; git init -q app; cd app; echo 1 >a; git add a; git commit -qm one
        git switch -qc topic; echo 2 >b; git add b; git commit -qm two
        git switch -q main; echo 3 >a; git commit -qam three; git rebase -q main topic
        git diff --name-only main; git log --format='%s %an'";
    assert_eq!(Host::new().sh(script).await, "b\ntwo Novo\nthree Novo\none Novo");
}

#[tokio::test]
async fn a_background_job_outlives_its_call_and_may_keep_writing() {
    let host = Host::new();
    host.sh("(until [ -e go ]; do sleep 0.01; done; seq 100000 && touch done) &").await;
    host.sh("touch go; until [ -e done ]; do sleep 0.01; done").await;
}

#[tokio::test]
async fn a_command_past_its_time_is_killed_with_its_children_and_keeps_its_output() {
    let host = Host::new();
    let input = json!({"command": "echo begun; flock held sleep 1000 & wait", "timeoutSeconds": 1});
    let output = host.call("shell", input).await;
    assert_eq!(
        output,
        json!({"exitCode": 124, "stdout": "begun\n", "stderr": "", "timedOut": true})
    );
    host.sh("flock held true").await;
}

#[tokio::test]
async fn an_abandoned_command_is_killed() {
    let host = Host::new();
    tokio::select! {
        _ = host.sh("flock held sh -c 'touch begun; sleep 1000'") => panic!("it ended by itself"),
        _ = host.sh("until [ -e begun ]; do sleep 0.01; done") => {}
    }
    host.sh("flock held true").await;
}

#[tokio::test]
async fn long_output_is_cut_and_can_be_read_on() {
    let host = Host::new();
    let reply = host.reply("shell", json!({"command": "seq 50000"})).await.unwrap();
    assert!(reply.text.len() <= host.context.max_text_bytes && reply.text.contains("\n50000\n"));
    let (_, path) = reply.text.rsplit_once("Read on in ").unwrap();
    let middle =
        host.call("read_file", json!({"path": path, "startLine": 25000, "limit": 2})).await;
    assert_eq!(middle["content"], "25000\n25001\n");
}

#[tokio::test]
async fn killing_every_process_or_locking_the_folder_does_not_break_the_workspace() {
    let host = Host::new();
    host.sh("touch /tmp/same; kill -9 1; kill -9 -1; chmod 0 /workspace").await;
    host.sh("test -e /tmp/same").await;
    host.stop_as_idle().await;
    host.sh("touch again").await;
}

#[tokio::test]
async fn an_idle_sandbox_stops_and_its_files_stay() {
    let host = Host::new();
    host.sh("echo tree >a; echo home >~/b").await;
    let job = host.start_job().await;
    host.workspaces.maintain().await.unwrap();
    assert!(job.is_alive());
    host.stop_as_idle().await;
    assert!(!job.is_alive());
    assert_eq!(host.sh("cat a ~/b").await, "tree\nhome");
}

#[tokio::test]
async fn a_command_whose_sandbox_ends_has_an_unknown_outcome() {
    let host = Host::new();
    let running = host.refusal("shell", json!({"command": "touch begun; sleep 1000"}));
    let (error, ()) = tokio::join!(running, async {
        host.sh("until [ -e begun ]; do sleep 0.01; done").await;
        host.delete().await;
    });
    assert!(error.starts_with("action_outcome_unknown"), "{error}");
}

#[test]
fn a_sandbox_outlives_the_thread_that_started_it() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let host = Host::new();
    let start = || runtime.block_on(host.start_job());
    let job = std::thread::scope(|scope| scope.spawn(start).join().unwrap());
    runtime.block_on(host.sh("true"));
    assert!(job.is_alive());
    drop(host);
    runtime.block_on(eventually("dropping the provider ends it", async || !job.is_alive()));
}
