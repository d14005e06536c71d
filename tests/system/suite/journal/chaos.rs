//! A short run of `cargo xtask chaos`.

use system_tests::chaos::{Plan, run};

async fn check(on_postgres: bool) {
    let report =
        run(Plan { seed: 1, writes: 200, kills: 6, on_postgres, skips_waiting: true }).await;
    assert!(report.has_passed(), "{report}");
    let has_met_trouble = report.kills == 6 && report.recovered > 0 && report.retried > 0;
    assert!(has_met_trouble && report.acknowledged > 0, "{report}");
    assert_eq!(report.commands, 20, "{report}");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn nothing_is_repeated_or_lost_through_kills_and_a_full_disk() {
    check(false).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn nothing_is_repeated_or_lost_on_two_nodes_through_kills_and_cut_links() {
    check(true).await;
}
