//! The bytes that a call adds to the database, with its indexes.

use system_tests::{Setup, kept};

use crate::row;

const CALLS: u32 = 1_000;

/// The targets are SQLite's. PostgreSQL's figures include old versions of rows, which a vacuum frees.
pub(crate) async fn measure() {
    let sqlite = kept::measure(&Setup::unpaced().start().await, CALLS).await;
    let postgres = kept::measure(&Setup::unpaced().on_postgres().start().await, CALLS).await;
    println!(
        "\n| Bytes kept for | SQLite | PostgreSQL | At most | Ratio | Target | |\n|---|--:|--:|--:|--:|--:|---|"
    );
    for (own, other) in sqlite.iter().zip(&postgres) {
        let figures = format!("{} | {} | {}", own.bytes, other.bytes, own.target);
        row(own.title, &figures, f64::from(own.bytes) / f64::from(own.target), 1.0);
    }
}
