//! What ends commands, sandboxes and workspaces, and what does not.

use serde_json::{Value, json};
use system_tests::{Client, Run, Setup, World, eventually, text};

use super::{managed, sh, start_job, workspace_of};
use crate::commenting::{assert_says, both_databases, trail};

/// Starts a command that would never end, does `meanwhile`, and gives the command's result.
async fn outlasted(run: &Run, meanwhile: impl Future) -> Value {
    let endless = json!({"command": "echo begun; touch begun; sleep 1000"});
    let (call, _) = tokio::join!(run.call("shell", endless), async {
        sh(run, "until [ -e begun ]; do sleep 0.01; done; rm begun").await;
        meanwhile.await
    });
    assert_eq!(call["output"]["exitCode"], 137, "{call:#}");
    call["output"].clone()
}

async fn end(admin: &Client, run: &Run, how: &str) {
    admin.post(&run.path(how), json!({})).await.ok();
}

async fn managed_of(admin: &Client) -> Run {
    let agent = admin.post("/v1/agents", json!({"workspace": {"type": "managed"}})).await.ok();
    Run::open(admin, json!({"agentId": agent["id"]})).await
}

#[tokio::test]
async fn cancelling_a_run_ends_its_commands_and_jobs_from_any_node() {
    let world = Setup::default().on_postgres().start().await;
    let other = world.add_node("second").await;
    for admin in [world.admin.clone(), world.admin.at(&other.url)] {
        let run = managed(&world).await;
        let job = start_job(&world, &run).await;
        let output = outlasted(&run, end(&admin, &run, "/cancel")).await;
        assert_eq!(output["stdout"], "begun\n");
        assert_says(text(&output["stderr"]), "the run was cancelled");
        eventually("the job has ended", async || job.try_lock().ok()).await;
        assert_eq!(sh(&world.resume(&run).await, "ls").await, "job.lock");
    }
}

#[tokio::test]
async fn deleting_an_agent_or_revoking_a_key_ends_its_commands() {
    let world = World::start().await;
    let run = managed(&world).await;
    let (client, key) = world.key(json!({"role": "agent", "agentId": run.agent})).await;
    let of_key = Run::open(&client, json!({})).await;
    outlasted(&of_key, world.admin.delete(&format!("/v1/keys/{key}"))).await;
    outlasted(&run, world.admin.delete(&format!("/v1/agents/{}", run.agent))).await;
}

#[tokio::test]
async fn a_cancel_spares_the_threads_other_run_and_completing_ends_nothing() {
    let world = World::start().await;
    let lasting = managed(&world).await;
    let (job, cancelled) = (start_job(&world, &lasting).await, world.resume(&lasting).await);
    outlasted(&cancelled, end(&world.admin, &cancelled, "/cancel")).await;
    sh(&lasting, "while grep -qsa 'touch b[e]gun' /proc/*/cmdline; do sleep 0.01; done").await;
    end(&world.admin, &lasting, "/complete").await;
    // Any cancel makes the node look at all its runs.
    end(&world.admin, &managed(&world).await, "/cancel").await;
    assert!(job.try_lock().is_err());
}

#[tokio::test]
async fn the_sandbox_of_an_ended_run_gives_way_at_once() {
    let world = Setup::default().with("NOVO_WORKSPACE_SANDBOXES", 1).start().await;
    let (ended, rival) = (managed(&world).await, managed_of(&world.admin_of("rival").await).await);
    sh(&ended, "true").await;
    rival.failed("shell", json!({"command": "true"}), "limit_reached").await;
    end(&world.admin, &ended, "/complete").await;
    sh(&rival, "true").await;
}

#[tokio::test]
async fn an_organization_that_fills_the_node_gives_way_down_to_its_share() {
    let world = Setup::default().with("NOVO_WORKSPACE_SANDBOXES", 3).start().await;
    let (busy, also_busy, idle) =
        (managed(&world).await, managed(&world).await, managed(&world).await);
    let (rival, third) = (world.admin_of("rival").await, world.admin_of("third").await);
    let crowd = async {
        let job = start_job(&world, &idle).await;
        sh(&managed_of(&rival).await, "true").await;
        assert!(job.try_lock().is_ok(), "the sandbox without a call goes first");
        managed_of(&rival).await.failed("shell", json!({"command": "true"}), "limit_reached").await;
        sh(&managed_of(&third).await, "true").await;
        end(&world.admin, &also_busy, "/cancel").await;
    };
    let spared = async {
        let output = outlasted(&also_busy, crowd).await;
        assert_says(text(&output["stderr"]), "the run was cancelled");
    };
    let output = outlasted(&busy, Box::pin(spared)).await;
    assert_says(text(&output["stderr"]), "more than its share");
}

#[tokio::test]
async fn the_sweep_spares_active_threads_and_unpushed_work_and_is_audited_and_told() {
    for setup in both_databases() {
        let mut world = setup.start().await;
        let (active, unpushed, idle) =
            (world.run(json!({})).await, managed(&world).await, managed(&world).await);
        sh(&active, "touch notes").await;
        sh(&unpushed, "git init -q; git commit -qm work --allow-empty").await;
        let (tagged, at_home) = (managed(&world).await, managed(&world).await);
        let only_a_tag = "git init -q -b b; git commit -qm work --allow-empty; git tag wip
                          git switch -q --orphan empty; git branch -qD b";
        sh(&tagged, only_a_tag).await;
        sh(&at_home, "git init -q ~/clone; touch ~/clone/work").await;
        sh(&idle, "touch notes; git init -q ~/.cache/package; touch ~/.cache/package/built").await;
        let swept = workspace_of(&world, &idle).await["id"].clone();
        trail(&world, "limit=1").await;
        world
            .sql("UPDATE workspaces SET last_used_at = 0; UPDATE runs SET last_active_at = 0")
            .await;
        active.completed("github_list_issues", json!({})).await;
        world.server.stop().await;
        world.server.restart().await;

        let audited = async || trail(&world, "name=workspace.sweep").await.pop();
        assert_eq!(eventually("the sweep is audited", audited).await["resourceId"], swept);
        for run in [&unpushed, &tagged, &at_home] {
            let is_kept = async || {
                (workspace_of(&world, run).await["keptForUnpushedWork"] == true).then_some(())
            };
            eventually("the unpushed work is found", is_kept).await;
        }
        assert_eq!(sh(&unpushed, "git log --format=%s").await, "work");
        assert_eq!(sh(&active, "ls").await, "notes");
        let missing = idle.failed("read_file", json!({"path": "notes"}), "tool_failed").await;
        assert_says(text(&missing["message"]), "deleted after long disuse");
        assert!(!text(&idle.completed("list_files", json!({})).await["text"]).contains("deleted"));
    }
}

#[tokio::test]
async fn an_agent_is_told_that_an_admin_deleted_its_workspace() {
    let world = World::start().await;
    let run = world.run(json!({})).await;
    for tool in ["list_files", "github_checkout"] {
        sh(&run, "touch work").await;
        world.admin.delete(&super::url_of(&workspace_of(&world, &run).await)).await.ok();
        let first = run.completed(tool, json!({})).await;
        assert_says(text(&first["text"]), "An admin deleted this thread's earlier workspace");
    }
}
