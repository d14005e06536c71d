//! The job as a hosted agent does it, with a managed workspace.

use serde_json::{Value, json};
use system_tests::text;

use super::{BRANCH, FAILURE, FIRST_FIX, Job, PULL, REMARK, SECOND_FIX};

const PUSH: &str = "github_push_branch";
const CHECKS: &str = "github_get_pull_request_checks";
const WAIT: &str = "wait_for_approval";

/// Gives the instructions and the list of tools.
pub(super) async fn work(job: &Job) -> [String; 2] {
    let world = &job.world;
    let client = world.run(json!({"extendedTools": true})).await.client;
    let about = json!({"name": "bench", "version": "1"});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": about});
    let welcome = client.mcp("initialize", hello).await.ok();
    let listed = client.mcp("tools/list", json!({})).await.ok();
    let call = async |title: &str, tool: &str, input: Value, proofs: &[&str]| {
        job.step(title, proofs, async { client.mcp_call(tool, input).await.text }).await;
    };
    let shell = |command: &str| json!({"command": format!("cd app && {command}")});
    let (branch, pull) = (json!({"branch": BRANCH}), json!({"number": PULL}));

    call("Read the issue", "github_get_issue", json!({"number": 1}), &["It should be 100."]).await;
    call("Get the code", "github_checkout", branch.clone(), &["Checked out"]).await;
    call("Commit", "shell", shell(FIRST_FIX), &[]).await;
    call("Ask to push", PUSH, branch.clone(), &[WAIT]).await;
    job.approve("branch").await;
    call("Push", WAIT, json!({}), &["Pushed"]).await;
    let opening = json!({"branch": BRANCH, "title": "Raise the limit", "body": "Fixes #1."});
    let url = format!("/pull/{PULL}");
    call("Open the pull request", "github_upsert_pull_request", opening, &[&url]).await;

    let (failed, thread) = job.find_fault();
    call("Read the checks", CHECKS, pull.clone(), &["fail", &failed.to_string()]).await;
    call("Read the log", "github_get_job_logs", json!({"jobId": failed}), &[FAILURE]).await;
    let threads = "github_get_pull_request_review_threads";
    call("Read the review", threads, pull.clone(), &[REMARK, &thread.id]).await;
    call("Commit again", "shell", shell(SECOND_FIX), &[]).await;
    call("Push again", PUSH, branch, &["Pushed"]).await;
    let reply = json!({"threadId": thread.id, "body": "Yes, fixed."});
    call("Reply", "github_reply_to_review_comment", reply, &[]).await;

    job.pass_checks();
    let head = world.app.pull_request(PULL).head_sha();
    call("Read the checks again", CHECKS, pull, &[&head]).await;
    let merge = json!({"number": PULL, "headSha": head, "method": "squash"});
    call("Ask to merge", "github_merge_pull_request", merge, &[WAIT]).await;
    job.approve("call").await;
    call("Merge", WAIT, json!({}), &["Merged"]).await;

    let definition = |tool: &Value| json!({"name": tool["name"], "description": tool["description"], "inputSchema": tool["inputSchema"]});
    let tools = listed["result"]["tools"].as_array().expect("a list of tools");
    let instructions = text(&welcome["result"]["instructions"]).to_owned();
    [instructions, tools.iter().map(definition).collect::<Value>().to_string()]
}
