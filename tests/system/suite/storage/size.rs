//! What a call adds to the database.

use system_tests::{
    Setup,
    kept::{self, Measure},
};

/// Enough for the size of a page to be a small error.
const CALLS: u32 = 150;

#[tokio::test]
async fn a_read_a_comment_and_a_long_output_each_keep_few_bytes() {
    let world = Setup::unpaced().start().await;
    for Measure { title, bytes, target } in kept::measure(&world, CALLS).await {
        assert!((target / 10..=target).contains(&bytes), "{title} keeps {bytes} bytes");
    }
}
