//! The `novo` command: its arguments and subcommands. The gateway itself is [`novo_node`], and
//! [`Node`] starts one from the command's flags and variables.

mod advice;
mod cli;
mod commands;
mod logging;
mod login;
mod node;
mod output;
mod remote;
mod settings;

pub use cli::run_command;
pub use node::Node;
pub use novo_node::supervise_if_asked;
