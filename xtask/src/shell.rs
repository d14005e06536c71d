//! Running other programs from the project's root.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, ensure};

pub(crate) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("")
}

/// `line` is a program and its arguments, split at spaces.
pub(crate) fn command(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).current_dir(root());
    // Cargo describes this package to it. Build scripts watch some of these variables, and would
    // run again whenever a build is started both from here and by hand.
    for (name, _) in std::env::vars()
        .filter(|(name, _)| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"))
    {
        command.env_remove(name);
    }
    command
}

pub(crate) fn run(command: &mut Command) -> anyhow::Result<()> {
    let words: Vec<_> = std::iter::once(command.get_program())
        .chain(command.get_args())
        .map(|word| word.to_string_lossy())
        .collect();
    let line = words.join(" ");
    eprintln!("$ {line}");
    let status = command.status().with_context(|| format!("cannot run `{line}`"))?;
    ensure!(status.success(), "`{line}` failed");
    Ok(())
}

pub(crate) fn output(line: &str) -> anyhow::Result<String> {
    let output = command(line).output().with_context(|| format!("cannot run `{line}`"))?;
    ensure!(
        output.status.success(),
        "`{line}` failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

pub(crate) fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// Builds the gateway and one of the project's own programs together, and returns that one's command.
pub(crate) fn build_program(name: &str) -> anyhow::Result<Command> {
    let packages = "--package novo --package demo --package live --package system-tests";
    run(&mut command(&format!("cargo build {packages} --bin novo --bin {name}")))?;
    Ok(Command::new(target().join("debug").join(name)))
}

pub(crate) fn run_program(name: &str, options: &[&str]) -> anyhow::Result<()> {
    run(build_program(name)?.args(options))
}
