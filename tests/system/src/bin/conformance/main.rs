//! Outside judges of the real binary: schemathesis for the REST API, and the MCP conformance
//! suite. `cargo xtask conformance` installs them and puts them on the `PATH`.

mod api;
mod client;
mod mcp;

use std::process::ExitCode;

use tokio::process::Command;

/// Marks the copy of this program that runs without a network.
const ISOLATED: &str = "--isolated";

#[tokio::main]
async fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let has_passed = match arguments.as_slice() {
        [ISOLATED, "api", options @ ..] => api::run(options).await,
        [ISOLATED, "mcp"] => mcp::run().await,
        [ISOLATED, "mcp-client"] => client::run().await,
        [ISOLATED, client::DRIVER, url] => client::drive(url).await,
        [ISOLATED, ..] => {
            eprintln!("usage: conformance api [SCHEMATHESIS OPTIONS] | mcp | mcp-client");
            false
        }
        _ => isolate(&arguments).await,
    };
    if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Generated adapters have random URLs, which the gateway would call. So everything runs in a
/// network namespace that has only loopback.
async fn isolate(arguments: &[&str]) -> bool {
    let mut command = Command::new("bwrap");
    command.args(["--unshare-net", "--die-with-parent", "--dev-bind", "/", "/"]);
    command.arg(std::env::current_exe().expect("a program has a path")).arg(ISOLATED);
    succeeds(command.args(arguments)).await
}

async fn succeeds(command: &mut Command) -> bool {
    let program = command.as_std().get_program().display().to_string();
    let status = command.env("NO_PROXY", "*").env("no_proxy", "*").status().await;
    status.unwrap_or_else(|error| panic!("cannot run {program}: {error}")).success()
}
