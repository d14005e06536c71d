//! The whole gateway, wired from its settings: as a [`Node`] inside your own service, or as the
//! `novo` command. The rules are in the `novo-*` crates.

mod cli;
mod commands;
mod data_folder;
mod logging;
mod node;
mod output;
mod remote;
mod server;
mod settings;
mod tls;
mod wiring;

use std::process::ExitCode;

pub use cli::run_command;
pub use node::Node;

/// The argument with which the gateway starts its own program inside a sandbox.
const SUPERVISE: &str = "supervise";

/// Call this first in `main`, before any thread starts, and exit with the code if there is one.
/// Each workspace's sandbox is run by another copy of the program.
pub fn supervise_if_asked() -> Option<ExitCode> {
    std::env::args_os().nth(1).is_some_and(|first| first == SUPERVISE).then(novo_sandbox::supervise)
}
