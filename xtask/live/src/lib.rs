//! Runs every GitHub tool, `git` and `gh` through a running gateway on a scratch repository.
//!
//! One pull request adds a folder with the tools, and a second removes it with `git` and `gh`, so
//! the default branch ends with the files that it had.

mod api;
mod commands;
mod report;
mod tools;
mod tour;

use std::{io, process::Output};

use anyhow::ensure;

pub use crate::report::{Report, Verdict};
use crate::{api::Api, tour::Tour};

#[derive(clap::Parser)]
#[command(name = "cargo xtask live", about = "Try every tool, git and gh on a scratch repository")]
pub struct Options {
    /// A repository with at least one commit, which a connection of the gateway grants
    #[arg(value_name = "OWNER/REPO")]
    pub repository: String,
    /// Agree that it opens issues there, and merges two pull requests into the default branch
    #[arg(long)]
    pub may_write: bool,
    /// A workflow with `workflow_dispatch` that runs for a while, to start, cancel and repeat
    #[arg(long, value_name = "FILE")]
    pub workflow: Option<String>,
    /// A collaborator to ask for a review
    #[arg(long, value_name = "LOGIN")]
    pub reviewer: Option<String>,
    /// Where to create a repository and a fork, which you must then delete yourself
    #[arg(long, value_name = "OWNER")]
    pub create_repositories_in: Option<String>,
    /// The gateway
    #[arg(long, env = "NOVO_URL", default_value = "http://localhost:8787")]
    pub url: String,
    /// An admin key. It makes two agents for the run, and approves what they ask
    #[arg(long, env = "NOVO_API_KEY", hide_env_values = true)]
    pub key: String,
}

/// `shell` runs a script under `novo exec` with an agent key, always in one folder and thread.
/// Once `interrupted` is ready, the remaining steps are left out and the run cleans up.
pub async fn run(
    options: &Options,
    shell: impl AsyncFn(&str, &str) -> io::Result<Output>,
    interrupted: impl Future,
) -> anyhow::Result<Report> {
    ensure!(
        options.may_write,
        "this opens issues in {} and merges into its default branch. If it is a scratch \
         repository, add --may-write",
        options.repository
    );
    let mut tour = Tour::start(Api::new(options)?, options).await?;
    let steps = async {
        tools::before_merging(&mut tour).await;
        let merged = tools::merge(&mut tour).await;
        commands::run(&mut tour, &merged, shell).await;
        tools::after_merging(&mut tour).await;
    };
    let is_interrupted = tokio::select! { () = steps => false, _ = interrupted => true };
    if is_interrupted {
        tour.note_interruption();
    }
    Ok(tour.finish().await)
}
