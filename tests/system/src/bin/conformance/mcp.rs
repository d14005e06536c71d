//! The MCP conformance suite against `/mcp`.

use axum::{
    body::{Body, to_bytes},
    extract::{Request, State},
    response::Response,
};
use serde_json::json;
use system_tests::{Client, Setup, package_path};
use tokio::{net::TcpListener, process::Command};

use crate::succeeds;

const REVISIONS: [&str; 2] = ["2025-11-25", "2026-07-28"];

pub(crate) async fn run() -> bool {
    let world = Setup::default().with("NOVO_LOG_LEVEL", "info").start().await;
    let run = world.run(json!({})).await;
    let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free port");
    let url = format!("http://{}/mcp", listener.local_addr().expect("a bound address"));
    let shim = axum::Router::new().fallback(with_credential).with_state(run.client);
    tokio::spawn(axum::serve(listener, shim).into_future());

    let mut has_passed = true;
    for revision in REVISIONS {
        let mut command = Command::new(package_path("conformance/node_modules/.bin/conformance"));
        command.args(["server", "--url", &url, "--requirements", revision, "--expected-failures"]);
        command.arg(package_path(&format!("conformance/mcp-{revision}.yaml")));
        has_passed &= succeeds(command.current_dir(world.folder.path())).await;
    }
    has_passed
}

/// The suite cannot send a credential, so this adds one. `Host` and `Origin` pass unchanged.
async fn with_credential(State(client): State<Client>, request: Request) -> Response {
    let (parts, body) = request.into_parts();
    let body = to_bytes(body, usize::MAX).await.expect("the suite sends its whole request");
    let request = client.request(parts.method, parts.uri.path()).headers(parts.headers).body(body);
    Response::<reqwest::Body>::from(request.send().await.expect("the gateway answers"))
        .map(Body::new)
}
