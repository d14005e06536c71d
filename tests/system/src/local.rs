//! Commands on this machine, in folders that the caller made.

use std::{path::Path, process::Command};

/// A command that sees nothing of the user's git settings, and commits as `owner`.
pub fn local_command(program: &str, folder: &Path) -> Command {
    let mut command = Command::new(program);
    command
        .current_dir(folder)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap_or_default());
    command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_TERMINAL_PROMPT", "0");
    for role in ["AUTHOR", "COMMITTER"] {
        command.env(format!("GIT_{role}_NAME"), "owner");
        command.env(format!("GIT_{role}_EMAIL"), "owner@example.com");
    }
    command
}

/// What a script that must succeed prints.
#[track_caller]
pub fn local_shell(folder: &Path, script: &str) -> Vec<u8> {
    let output = local_command("sh", folder).args(["-ec", script]).output().expect("a shell runs");
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
