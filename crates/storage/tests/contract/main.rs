//! What every store promises. Each test runs on SQLite and on PostgreSQL.

#![allow(clippy::unwrap_used, clippy::needless_pass_by_value, reason = "tests")]

mod fixture;

/// Declares `async fn name(fixture: Fixture)` as two tests, one for each database.
macro_rules! on_both {
    ($(async fn $name:ident($fixture:ident: Fixture) $body:block)*) => {$(
        mod $name {
            use super::*;

            async fn check($fixture: Fixture) $body

            #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
            async fn sqlite() {
                check(Fixture::sqlite().await).await;
            }

            #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
            async fn postgres() {
                check(Fixture::postgres().await).await;
            }
        }
    )*};
}

mod adapters;
mod approvals;
mod configuration;
mod connections;
mod console;
mod journal;
mod migrations;
mod notifiers;
mod people;
mod records;
mod runs;
mod secrets;
mod seed;
mod tokens;
mod workspaces;
