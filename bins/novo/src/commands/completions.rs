//! `novo completions`.

use std::io::{Write, stdout};

use clap::{Args, Command};
use clap_complete::Shell;

#[derive(Args)]
pub(crate) struct Arguments {
    shell: Shell,
}

pub(crate) fn run(Arguments { shell }: &Arguments, mut command: Command) -> anyhow::Result<()> {
    // The generator would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(*shell, &mut command, "novo", &mut script);
    Ok(stdout().write_all(&script)?)
}
