//! `cargo xtask live`, on the simulator.

use ::live::{Options, Verdict};
use serde_json::json;
use system_tests::{Laptop, Setup, World, local_shell};

async fn scratch() -> (World, Options) {
    let world = Setup::unpaced().start().await;
    world.app.write("README.md", "# Scratch\n");
    let connection = format!("/v1/github-connections/{}", world.connection().await);
    world.admin.patch(&connection, json!({"access": {"account": true}})).await.ok();
    let workflow = world.app.add_workflow("CI", "ci.yml");
    workflow.add_run("owner", "main", "success").add_job("test", "success", "passed\n");
    let options = Options {
        repository: "acme/app".into(),
        may_write: true,
        workflow: Some("ci.yml".into()),
        reviewer: Some("owner".into()),
        create_repositories_in: Some("acme".into()),
        url: world.server.url.clone(),
        key: world.admin.bearer.clone().unwrap(),
    };
    (world, options)
}

async fn run(world: &World, options: &Options) -> Result<::live::Report, String> {
    let laptop = tokio::sync::OnceCell::new();
    let shell = async |key: &str, script: &str| {
        let start = async || Laptop::reaching(&world.admin.with_key(key));
        let words = ["novo", "exec", "--thread", "live", "--", "sh", "-ec", script];
        laptop.get_or_init(start).await.command(&words).output().await
    };
    ::live::run(options, shell, std::future::pending::<()>())
        .await
        .map_err(|error| error.to_string())
}

#[tokio::test]
async fn every_tool_git_and_gh_pass_and_the_repository_keeps_its_files_and_branches() {
    let (world, options) = scratch().await;
    let state = || local_shell(&world.app.bare_path(), "git rev-parse main^{tree}; git branch");
    let before = state();
    let report = run(&world, &options).await.unwrap();
    assert!(report.steps.iter().all(|(_, verdict, _)| *verdict == Verdict::Passed), "{report}");
    assert_eq!(state(), before);
    assert!(world.admin.get("/v1/agents").await.items().is_empty());
}

#[tokio::test]
async fn a_refusal_by_github_is_reported_and_the_rest_goes_on() {
    let (world, options) = scratch().await;
    world.app.forbid_merge_method("squash");
    let options = Options { workflow: None, ..options };
    let report = run(&world, &options).await.unwrap();
    let table = report.to_string();
    assert!(
        report.has_failures() && table.contains("| `github_merge_pull_request` | **failed** |")
    );
    assert!(table.contains("| `github_list_releases` | ok |") && table.contains("give --workflow"));
}

#[tokio::test]
async fn nothing_is_written_without_leave_or_outside_the_grant() {
    let (world, options) = scratch().await;
    world.github.take_requests();
    let options = Options { may_write: false, ..options };
    assert!(run(&world, &options).await.unwrap_err().contains("add --may-write"));
    let options = Options { may_write: true, repository: "acme/unknown".into(), ..options };
    assert!(run(&world, &options).await.unwrap_err().contains("acme/unknown"));
    assert!(world.github.requests_to("POST", "/repos/**").is_empty());
}

#[tokio::test]
async fn an_interrupted_run_removes_its_agents_and_reports_what_it_did() {
    let (world, options) = scratch().await;
    let has_issue = async || (!world.app.issues().is_empty()).then_some(());
    let interrupted = system_tests::eventually("an issue", has_issue);
    let shell = async |_: &str, _: &str| std::future::pending().await;
    let table = ::live::run(&options, shell, interrupted).await.unwrap().to_string();
    assert!(table.contains("| `github_create_gist` | ok |") && table.contains("interrupted"));
    assert!(world.admin.get("/v1/agents").await.items().is_empty());
}
