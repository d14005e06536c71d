//! The command that runs after a first checkout.

use super::*;

const COUNTING: &str = "echo \"it's $(basename $PWD)\" | tee -a ~/runs; exit 3";

async fn agent_with(world: &World, command: &str) -> Value {
    let mut agent = world.agent_body(json!({})).await;
    agent["workspace"]["setupCommand"] = command.into();
    agent
}

async fn run_with(world: &World, command: &str) -> Run {
    world.open_run(&world.create_agent(agent_with(world, command).await).await).await
}

#[tokio::test]
async fn the_set_up_command_runs_once_in_the_checkout_and_is_reported() {
    let world = world().await;
    let run = run_with(&world, COUNTING).await;
    let first = run.completed(CHECKOUT, json!({})).await;
    assert_has(text(&first["text"]), "Exit code 3");
    assert_has(text(&first["text"]), "it's app");
    assert!(!text(&run.completed(CHECKOUT, json!({})).await["text"]).contains("set-up"));
    assert_eq!(run.shell("cat ~/runs; git -C app status -s").await, "it's app");
}

#[tokio::test]
async fn the_set_up_command_never_runs_a_pull_requests_code_by_itself() {
    let world = world().await;
    let fork = world.app.fork("contributor");
    fork.write("idea.txt", "idea\n");
    let pull = world.app.open_pull_request_from(&fork, "contributor", "main", "Idea", "");
    let run = run_with(&world, "ls >~/runs").await;
    let input = json!({"number": pull.number(), "branch": "novo/review"});
    let call = run.completed("github_checkout_pull_request", input).await;
    assert_has(text(&call["text"]), "The set-up command was not run");
    run.completed(CHECKOUT, json!({"branch": "novo/review"})).await;
    assert_eq!(run.shell("ls ~").await, "");
    run.completed(CHECKOUT, json!({})).await;
    assert_eq!(run.shell("cat ~/runs").await, "README.md");
}

#[tokio::test]
async fn an_empty_set_up_command_is_refused() {
    let world = world().await;
    let refusal = world.admin.post("/v1/agents", agent_with(&world, " ").await).await;
    assert_has(&refusal.refused(400, "invalid_request").to_string(), "workspace.setupCommand");
}

/// It says that it has started, and then waits for the file `go`.
const WAITING: &str = "echo run >>~/runs; until [ -e ~/go ]; do sleep 0.02; done; echo ready";
const STARTED: &str = "until [ -s ~/runs ]; do sleep 0.02; done";

#[tokio::test]
async fn a_set_up_command_that_was_cut_short_runs_again() {
    let world = world().await;
    let run = run_with(&world, WAITING).await;
    tokio::join!(run.call(CHECKOUT, json!({})), async {
        run.shell(STARTED).await;
        world.admin.post(&run.path("/cancel"), json!({})).await.ok();
    });
    let run = world.resume(&run).await;
    run.shell("touch ~/go").await;
    assert_has(text(&run.completed(CHECKOUT, json!({})).await["text"]), "ready");
    run.completed(CHECKOUT, json!({})).await;
    assert_eq!(run.shell("cat ~/runs").await, "run\nrun");
}

#[tokio::test]
async fn a_checkout_waits_for_the_set_up_command_that_another_started() {
    let world = world().await;
    let run = run_with(&world, WAITING).await;
    let second = async {
        run.shell(STARTED).await;
        run.completed(CHECKOUT, json!({"branch": "novo/next"})).await
    };
    let release =
        "until [ -s ~/runs ] && grep -qsx flock /proc/*/comm; do sleep 0.02; done; touch ~/go";
    let (first, second, _) =
        tokio::join!(run.completed(CHECKOUT, json!({})), second, run.shell(release));
    for call in [first, second] {
        assert_has(text(&call["text"]), "ready");
    }
    assert_eq!(run.shell("cat ~/runs").await, "run");
}
