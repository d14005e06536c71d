//! `cargo xtask live`.

use std::process::{ExitCode, Stdio};

use clap::Parser as _;
use live::Options;
use tokio::process::Command;

#[tokio::main]
async fn main() -> anyhow::Result<ExitCode> {
    let options = Options::parse();
    let (folder, novo) = (tempfile::tempdir()?, std::env::current_exe()?.with_file_name("novo"));
    let shell = async |key: &str, script: &str| {
        let mut command = Command::new(&novo);
        command.args(["exec", "--thread", "live", "--", "sh", "-ec", script]);
        command.env("NOVO_URL", &options.url).env("NOVO_API_KEY", key);
        command.current_dir(&folder).stdin(Stdio::null()).kill_on_drop(true).output().await
    };
    let report = live::run(&options, shell, tokio::signal::ctrl_c()).await?;
    println!("{report}");
    Ok(if report.has_failures() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
