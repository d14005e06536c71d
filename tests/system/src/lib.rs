#![doc = include_str!("../README.md")]

mod certificates;
pub mod chaos;
mod client;
mod database;
pub mod kept;
mod laptop;
mod local;
mod oauth;
mod offer;
mod people;
mod provider;
mod run;
pub mod scripted;
mod server;
mod world;

use std::{path::PathBuf, time::Duration};

pub use certificates::make_certificates;
pub use client::{Client, Reply};
pub use database::Link;
pub use laptop::Laptop;
pub use local::{local_command, local_shell};
pub use oauth::OauthClient;
pub use offer::Offer;
pub use people::SignIn;
pub use provider::Provider;
pub use run::{McpResult, Run};
pub use server::{Server, Settings, peak_kibibytes};
pub use world::{Setup, World};

/// Generous, since a passing test never waits it out.
pub const PATIENCE: Duration = Duration::from_mins(1);

/// Polls until `probe` gives a value.
pub async fn eventually<T>(what: &str, mut probe: impl AsyncFnMut() -> Option<T>) -> T {
    let poll = async {
        loop {
            if let Some(value) = probe().await {
                return value;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(PATIENCE, poll)
        .await
        .unwrap_or_else(|_| panic!("gave up waiting until {what}"))
}

/// A JSON string's text.
#[track_caller]
pub fn text(value: &serde_json::Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("expected a string, found {value}"))
}

/// A path inside this package, such as that of an npm package which `cargo xtask test` installed.
pub fn package_path(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A program that `cargo xtask test` installed under the target folder, which holds this one too.
pub fn installed_tool(path: &str) -> PathBuf {
    let program = std::env::current_exe().expect("a program has a path");
    let mut places = program.ancestors().map(|folder| folder.join("tools").join(path));
    places
        .find(|place| place.exists())
        .unwrap_or_else(|| panic!("`cargo xtask test` installs tools/{path}"))
}
