//! The gateway's own steps.

use std::{fs, sync::Arc, time::Duration};

use novo_workspaces::{Command, Exit, ManagedSteps, Sandbox, SandboxError, Streams, Variable};
use serde_json::json;

use crate::host::Host;

async fn lock(host: &Host) -> ManagedSteps {
    host.workspaces.lock(host.context.organization, host.context.thread).await.unwrap()
}

async fn run(sandbox: &Arc<dyn Sandbox>, script: &str, mut input: &[u8]) -> Vec<u8> {
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    let streams = Streams { stdin: Some(&mut input), stdout: &mut stdout, stderr: &mut stderr };
    let exit =
        sandbox.exec(&Command::new("bash", ["-c", script], Duration::from_mins(1)), streams).await;
    assert_eq!(exit, Ok(Exit::Code(0)), "{}", String::from_utf8_lossy(&stderr));
    stdout
}

#[tokio::test]
async fn a_step_shares_the_tree_and_nothing_else() {
    let host = Host::new();
    *host.secrets.0.lock().unwrap() = vec![Variable::new("TOKEN", "projected")];
    host.sh("touch shared ~/private /tmp/private").await;
    let sandbox = lock(&host).await.isolated().await.unwrap();
    let script =
        "find . ~ /tmp -type f; echo \"[$TOKEN$https_proxy]\"; awk '$4 == \"0A\"' /proc/net/tcp";
    assert_eq!(run(&sandbox, script, b"").await, b"./shared\n[]\n");
}

#[tokio::test]
async fn large_binary_streams_cross_both_ways() {
    let host = Host::new();
    let sandbox = lock(&host).await.isolated().await.unwrap();
    let bytes: Vec<u8> = (0..=250).cycle().take(8 << 20).collect();
    assert!(run(&sandbox, "cat", &bytes).await == bytes);
    assert_eq!(run(&sandbox, "head -c 2", &bytes).await, [0, 1]);
}

#[tokio::test]
async fn changing_a_copied_file_leaves_its_source_alone() {
    let host = Host::new();
    let source = host.private_file();
    let sandbox = lock(&host).await.isolated().await.unwrap();
    sandbox.copy_in(source.as_ref(), "app/seed.pack").await.unwrap();
    assert_eq!(host.sh("cat app/seed.pack; echo changed >app/seed.pack").await, "private");
    assert_eq!(fs::read_to_string(source).unwrap(), "private");
}

#[tokio::test]
async fn a_program_that_is_missing_is_named() {
    let host = Host::new();
    let sandbox = lock(&host).await.isolated().await.unwrap();
    let streams = Streams { stdin: None, stdout: &mut Vec::new(), stderr: &mut Vec::new() };
    let exit =
        sandbox.exec(&Command::new("no-such-program", [""], Duration::from_mins(1)), streams).await;
    assert!(
        matches!(exit, Err(SandboxError::Refused(why)) if why.starts_with("no-such-program: "))
    );
}

#[tokio::test]
async fn a_taint_ends_both_sandboxes_and_refuses_further_calls() {
    let host = Host::new();
    let job = host.start_job().await;
    let mut steps = lock(&host).await;
    let isolated = steps.isolated().await.unwrap();
    steps.taint("the policy was not restored").await;
    drop(steps);
    assert!(!job.is_alive() && !isolated.is_running());
    assert!(host.refusal("list_files", json!({})).await.starts_with("workspace_tainted"));
}
