//! `novo exec`: runs a command whose `git` and `gh` reach GitHub through the gateway.

use std::{
    ffi::OsString,
    io::{IsTerminal, stderr},
    process::ExitCode,
};

use clap::Args;
use novo_launcher::{Gateway, Launch, Options};
use novo_primitives::Name;

use crate::remote::RemoteSettings;

#[derive(Args)]
pub(crate) struct Arguments {
    /// The thread to work in [default: named after this machine and the working tree]
    #[arg(long, value_name = "NAME")]
    thread: Option<Name>,

    /// Leave your credentials' files in the command's sight, so that sudo works in it
    #[arg(long)]
    no_hide: bool,

    /// The program to run, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,

    #[command(flatten)]
    remote: RemoteSettings,
}

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    let Arguments { thread, no_hide, command, remote } = arguments;
    let is_named = thread.is_some();
    let (address, credential) = remote.locate_agent()?;
    let url = &address.url;
    let options = Options { thread, hide: !no_hide };
    let launch = Launch::prepare(Gateway::new(address.client()?, url, credential), options).await?;
    match launch.thread() {
        Some(thread) if stderr().is_terminal() => {
            eprintln!("novo: git and gh go through {url}, in the thread {thread}");
        }
        None if is_named => eprintln!("novo: a run token has one thread, so --thread is unused"),
        _ => {}
    }
    let is_in_sight =
        |key: &str| std::env::args_os().any(|word| word.to_string_lossy().contains(key));
    if remote.key().is_some_and(is_in_sight) {
        eprintln!("novo: any program can read a key in --api-key. Set NOVO_API_KEY instead");
    }
    let running = launch.start(&command, |exposure| eprintln!("novo: {exposure}")).await?;
    Ok(running.wait().await?.pass_on())
}
