//! The console: its sessions over plain HTTP, and its screens in headless Chromium.

mod outcomes;
mod screens;
mod sessions;

use system_tests::{Server, Setup, eventually};

/// A gateway whose settings name no App.
fn without_app() -> Setup {
    Setup::default().without_app()
}

/// The link of the first start.
async fn logged_link(server: &Server) -> String {
    let find = async || {
        server.log().split_whitespace().find(|word| word.contains("&link=")).map(str::to_owned)
    };
    eventually("a sign-in link is logged", find).await
}
