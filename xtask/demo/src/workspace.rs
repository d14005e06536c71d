//! From an issue to a merged pull request, with no credential in the workspace.

use github_sim::File;
use serde_json::{Value, json};
use system_tests::{Run, World, text};

use super::{show, show_refusal, step};

const BRANCH: &str = "novo/fix-greeting";

pub(super) fn seed(world: &World) {
    let script = |body| File::Executable(format!("#!/bin/sh\n{body}\n").into());
    let test = r#"[ "$(./greet.sh)" = Hello ] && echo passed || { echo FAILED; exit 1; }"#;
    world.app.commit(
        "main",
        "Greet",
        [("greet.sh", script("echo Helo")), ("test.sh", script(test))],
    );
}

pub(super) async fn narrate(world: &World, run: &Run) {
    step("Check out. The gateway fetches, and only packs enter the sandbox");
    show(&run.completed("github_checkout", json!({"branch": BRANCH})).await);

    step("Run the test, edit, run it again and commit");
    assert!(!shell(run, "./test.sh").await);
    let edit = json!({"path": "app/greet.sh", "oldText": "Helo", "newText": "Hello"});
    show(&run.completed("edit_file", edit).await);
    assert!(shell(run, "./test.sh").await);
    assert!(
        shell(run, "git commit -qam 'Fix the greeting' && git log --format='%h %an: %s'").await
    );

    step("Push to main. The gateway refuses, and the shell has no way to GitHub");
    let before = world.app.refs();
    show_refusal(run, "github_push_branch", json!({"branch": "main"}), "branch_not_allowed").await;
    assert!(!shell(run, "git push origin HEAD:main").await);
    assert_eq!(world.app.refs(), before);

    step("Push the thread's own branch. The approval shows what would be published");
    let pushed = approved(world, run, "github_push_branch", json!({"branch": BRANCH})).await;

    step("Open the pull request");
    let pull = json!({"branch": BRANCH, "title": "Fix the greeting", "body": "Fixes #1."});
    let opened = approved(world, run, "github_upsert_pull_request", pull).await;

    step("Merge. It is refused until a check has passed on the pinned commit");
    let merge = json!({"number": opened["number"], "headSha": pushed["sha"]});
    show_refusal(run, "github_merge_pull_request", merge.clone(), "checks_not_passing").await;
    world.app.set_check_run(text(&pushed["sha"]), "test", "success");
    println!("CI reports success.");
    approved(world, run, "github_merge_pull_request", merge).await;

    let merged = world.app.read("main", "greet.sh").expect("main has the script");
    assert!(merged.ends_with(b"echo Hello\n"));
    println!("greet.sh on main now says Hello.");
}

/// Shows a command in the checkout, and returns whether it succeeded.
async fn shell(run: &Run, command: &str) -> bool {
    let call = run.completed("shell", json!({"command": format!("cd app && {command}")})).await;
    let output = &call["output"];
    print!("$ {command}\n{}{}", text(&output["stdout"]), text(&output["stderr"]));
    output["exitCode"] == 0
}

/// Makes a write, approves it as a person would, and returns its output.
async fn approved(world: &World, run: &Run, tool: &str, input: Value) -> Value {
    let waiting = run.call_as(tool, tool, input.clone()).await;
    let approval = world.approve(text(&waiting["approvalId"])).await;
    println!("Approved: {}", text(&approval["summary"]));
    for (list, fields) in [("commits", ["sha", "subject"]), ("files", ["status", "path"])] {
        for item in approval["preview"][list].as_array().into_iter().flatten() {
            println!("  {} {}", text(&item[fields[0]]), text(&item[fields[1]]));
        }
    }
    let mut call = run.call_as(tool, tool, input).await;
    assert_eq!(call["status"], "completed", "{call:#}");
    show(&call);
    call["output"].take()
}
