//! Customers' servers: scripted ones in this process, and programs.

use std::{ffi::OsStr, process::Stdio};

pub(super) use system_tests::scripted::{Answer, Received, Scripted, redirect, reply};
use system_tests::{PATIENCE, package_path};
use tokio::{
    io::{AsyncBufReadExt, BufReader, Lines},
    process::{Child, ChildStdout, Command},
};

use super::SIGNING_SECRET;

/// Nothing listens on it.
pub(super) const DEAD_URL: &str = "http://127.0.0.1:1";

/// A program whose first line of output is its URL. Dropping it ends the process.
pub(super) struct Program {
    pub(super) url: String,
    output: Lines<BufReader<ChildStdout>>,
    _child: Child,
}

impl Program {
    /// `script` is a path from the system tests' package.
    pub(super) async fn start(script: &str, arguments: &[&OsStr]) -> Self {
        Self::of(node(script).args(arguments)).await
    }

    pub(super) async fn of(command: &mut Command) -> Self {
        let mut child = command.kill_on_drop(true).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut program = Self { url: String::new(), output, _child: child };
        program.url = program.next_line().await;
        program
    }

    pub(super) async fn example(name: &str, arguments: &[&OsStr]) -> Self {
        Self::start(&format!("../../examples/adapters/{name}.mjs"), arguments).await
    }

    pub(super) async fn next_line(&mut self) -> String {
        let line = tokio::time::timeout(PATIENCE, self.output.next_line()).await;
        line.unwrap().unwrap().expect("the program prints a line")
    }
}

pub(super) fn node(script: &str) -> Command {
    let mut command = Command::new("node");
    command.arg(package_path(script)).env_clear().kill_on_drop(true);
    command
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("NOVO_SIGNING_SECRET", SIGNING_SECRET);
    command
}
