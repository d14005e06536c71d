//! The `novo` command.

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use rustix::fs::Mode;
use tokio::runtime::{Builder, Runtime};

use crate::{advice::explain, commands, settings};

/// Lets AI agents work on GitHub and on your own systems without holding a credential.
#[derive(Parser)]
#[command(name = "novo", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the gateway
    Serve(Box<settings::ServeSettings>),
    /// Check the settings, the database, the GitHub App and the host, and say what to mend
    Doctor(Box<commands::doctor::Arguments>),
    /// Print a one-time link that signs the operator in to the console
    Console(commands::console::Arguments),
    /// Create, list and revoke keys, whether or not the gateway runs
    Keys(commands::keys::Arguments),
    /// List, read and decide the writes that wait for a person
    Approvals(commands::approvals::Arguments),
    /// Print the agents, adapters, notifiers and people as YAML, without secrets
    Export(commands::export::Arguments),
    /// Make the agents, adapters, notifiers and people as a file says
    Apply(commands::apply::Arguments),
    /// Copy the SQLite database to a file, whether or not the gateway runs
    Backup(commands::backup::Backup),
    /// Put a backup in place, and hold all writes until that is confirmed
    Restore(commands::backup::Restore),
    /// Seal every stored secret under a new master key
    RotateMasterKey(commands::rotate::Arguments),
    /// Sign in to a running gateway as a person, for `exec` and `mcp`
    Login(commands::login::Arguments),
    /// Revoke this machine's login, and delete it
    Logout,
    /// Run a command whose git and gh reach GitHub through a running gateway
    Exec(commands::exec::Arguments),
    /// Bridge an MCP client on standard input and output to a running gateway
    Mcp(commands::mcp::Arguments),
    /// Print a shell's completion script
    Completions(commands::completions::Arguments),
}

/// Runs the `novo` command with this process's arguments.
pub fn run_command() -> ExitCode {
    if let Some(code) = crate::supervise_if_asked().or_else(novo_launcher::become_command_if_asked)
    {
        return code;
    }
    match run(Cli::parse().command) {
        Ok(code) => code,
        Err(error) => {
            eprintln!("error: {:#}", explain(error));
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    // The node's folders keep others out already. This also covers each file inside them.
    // The command of `exec` keeps the person's own mask.
    if !matches!(command, Command::Exec(_)) {
        rustix::process::umask(Mode::RWXG | Mode::RWXO);
    }
    let runtime = runtime()?;
    let result = runtime.block_on(async {
        match command {
            Command::Serve(settings) => commands::serve::run(*settings).await,
            Command::Backup(arguments) => commands::backup::back_up(&arguments),
            Command::Restore(arguments) => commands::backup::restore(arguments).await,
            Command::RotateMasterKey(arguments) => commands::rotate::run(arguments).await,
            Command::Console(arguments) => commands::console::run(arguments).await,
            Command::Keys(arguments) => commands::keys::run(arguments).await,
            Command::Doctor(arguments) => commands::doctor::run(*arguments).await,
            Command::Approvals(arguments) => commands::approvals::run(arguments).await,
            Command::Export(arguments) => commands::export::run(arguments).await,
            Command::Apply(arguments) => commands::apply::run(arguments).await,
            Command::Completions(shell) => commands::completions::run(&shell, Cli::command()),
            Command::Login(arguments) => commands::login::log_in(arguments).await,
            Command::Logout => commands::login::log_out().await,
            Command::Mcp(arguments) => commands::mcp::run(arguments).await,
            Command::Exec(arguments) => return commands::exec::run(arguments).await,
        }?;
        Ok(ExitCode::SUCCESS)
    });
    // A blocked read of standard input would otherwise hold the process open.
    runtime.shutdown_background();
    result
}

/// The database works on threads of its own, so it is left a core. With a worker on every core,
/// they would spend much of their time waking each other.
fn runtime() -> std::io::Result<Runtime> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Builder::new_multi_thread().worker_threads((cores - 1).max(1)).enable_all().build()
}
