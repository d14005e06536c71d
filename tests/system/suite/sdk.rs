//! The TypeScript SDK: its generated files, and its own tests against the real binary.

use std::{fs, path::PathBuf, process::Stdio};

use axum::{
    Json, Router,
    routing::{get, post},
};
use github_sim::{Issue, Selection};
use system_tests::{Setup, World, package_path};
use tokio::{net::TcpListener, process::Command, sync::OnceCell};

fn sdk_path(path: &str) -> PathBuf {
    package_path("../../sdk").join(path)
}

/// What a Node.js program that must succeed prints.
async fn node(arguments: &[&str], variables: &[(&str, &str)]) -> String {
    let mut command = Command::new("node");
    command.args(arguments).envs(variables.iter().copied()).current_dir(sdk_path(""));
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output().await.unwrap();
    let [printed, complaint] = [output.stdout, output.stderr].map(String::from_utf8);
    let (printed, complaint) = (printed.unwrap(), complaint.unwrap());
    assert!(output.status.success(), "{printed}{complaint}");
    printed
}

fn expect_generated(path: &str, current: &str) {
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        fs::write(sdk_path(path), current).unwrap();
    }
    let is_current = fs::read_to_string(sdk_path(path)).unwrap() == current;
    assert!(is_current, "sdk/{path} is out of date: run `cargo xtask generate`");
}

/// The tests import the package by its name, so they see what its users see.
async fn run_tests(file: &str, variables: &[(&str, &str)]) {
    static BUILT: OnceCell<()> = OnceCell::const_new();
    let build = async || {
        for project in [".", "test"] {
            node(&["node_modules/typescript/bin/tsc", "--project", project], &[]).await;
        }
    };
    BUILT.get_or_init(build).await;
    node(&["--test", "--test-timeout=120000", &format!("build/test/{file}.test.js")], variables)
        .await;
}

/// Lets the tests act as people on GitHub, and see what is there.
async fn serve_github_controls(world: &World) -> String {
    let [owner, member] = [world.github.clone(), world.github.clone()];
    let app = world.app.clone();
    let install = async move |link: String| {
        owner.browser("owner").install(&link, "acme", Selection::All).unwrap().to_string()
    };
    let request = async move |link: String| {
        member.browser("member").request_install(&link, "acme").unwrap().to_string()
    };
    let issues = async move || Json(app.issues().iter().map(Issue::title).collect::<Vec<_>>());
    let routes = Router::new()
        .route("/install", post(install))
        .route("/request", post(request))
        .route("/issues", get(issues));
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    url
}

async fn run_tests_in(world: &World, file: &str, connection: &str) {
    let variables = [
        ("NOVO_URL", world.server.url.as_str()),
        ("NOVO_API_KEY", world.admin.bearer.as_deref().unwrap()),
        ("TEST_CONNECTION_ID", connection),
        ("TEST_GITHUB_URL", &serve_github_controls(world).await),
    ];
    run_tests(file, &variables).await;
}

async fn run_connected(setup: Setup, file: &str) {
    let world = setup.with("NOVO_GITHUB_WRITES_PER_MINUTE", 0).start().await;
    run_tests_in(&world, file, world.connection().await).await;
}

#[tokio::test]
async fn the_generated_description_and_types_are_current() {
    let world = World::start().await;
    expect_generated("openapi.json", &world.admin.anonymous().get("/openapi.json").await.text);
    for name in ["types", "resources", "routes"] {
        let source = node(&["scripts/generate.js", name], &[]).await;
        expect_generated(&format!("src/generated/{name}.ts"), &source);
    }
}

#[tokio::test]
async fn signatures_agree_with_the_published_vectors() {
    run_tests("signature", &[]).await;
}

#[tokio::test]
async fn only_what_is_safe_is_retried() {
    run_tests("transport", &[]).await;
}

#[tokio::test]
async fn every_connection_method_works() {
    let world = World::start().await;
    world.github.add_member("acme", "member");
    run_tests_in(&world, "connections", "").await;
}

#[tokio::test]
async fn pages_approvals_and_events_work() {
    run_connected(Setup::default(), "runs").await;
}

#[tokio::test]
async fn every_adapter_is_registered_and_reached() {
    run_connected(Setup::default().with("NOVO_OUTBOUND_ALLOW", "127.0.0.1"), "adapters").await;
}

#[tokio::test]
async fn the_example_loop_runs_on_a_scripted_model() {
    run_connected(Setup::default(), "agent-loop").await;
}
