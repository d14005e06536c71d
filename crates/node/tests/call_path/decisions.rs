//! When a call is asked about, and what an approval covers.

use novo_tools::ApprovalMode::{Always, Never, Once};

use crate::script::{DAY, Step::*, play};

#[tokio::test]
async fn an_approval_is_used_once() {
    let steps = [
        Call("note A #1", "awaiting_approval"),
        Call("note A #1", "awaiting_approval"),
        Approve,
        Call("note B #1", "conflict"),
        Call("note A #1", "completed"),
        Call("note A #2", "awaiting_approval"),
    ];
    play(Always, &steps, &["A"]).await;
}

#[tokio::test]
async fn an_approval_runs_out_after_a_day() {
    let steps = [
        Call("note A", "awaiting_approval"),
        Approve,
        Wait(DAY),
        Call("note A", "awaiting_approval"),
    ];
    play(Always, &steps, &[]).await;
}

#[tokio::test]
async fn an_approval_can_be_taken_back_until_it_is_used() {
    let steps =
        [Call("note A #1", "awaiting_approval"), Approve, Deny, Call("note A #1", "denied")];
    play(Always, &steps, &[]).await;
}

#[tokio::test]
async fn an_approval_is_bound_to_a_request_that_its_summary_does_not_show() {
    let steps = [
        Call("note A", "awaiting_approval"),
        Approve,
        Change(|service| service.address += 1),
        Call("note A", "awaiting_approval"),
        Approve,
        Call("note A", "completed"),
    ];
    play(Always, &steps, &["A"]).await;
}

#[tokio::test]
async fn an_approval_is_compared_again_after_a_wait_for_the_pace() {
    let steps = [
        Call("note A", "awaiting_approval"),
        Approve,
        Change(|service| service.moves_while_pacing = true),
        Call("note A", "awaiting_approval"),
    ];
    play(Always, &steps, &[]).await;
}

#[tokio::test]
async fn an_approval_passes_to_the_next_run_unless_its_own_is_cancelled() {
    let steps = [
        Call("note A", "awaiting_approval"),
        Approve,
        NewRun,
        Call("note A", "completed"),
        Call("note B", "awaiting_approval"),
        Approve,
        CancelRun,
        NewRun,
        Call("note B", "awaiting_approval"),
    ];
    play(Always, &steps, &["A"]).await;
}

#[tokio::test]
async fn once_covers_its_tool_until_the_run_ends() {
    let steps = [
        Call("note A", "awaiting_approval"),
        Approve,
        Call("note B", "completed"),
        Call("switch_on", "awaiting_approval"),
        NewRun,
        Call("note C", "awaiting_approval"),
    ];
    play(Once, &steps, &["B"]).await;
}

#[tokio::test]
async fn a_once_approval_that_is_taken_back_no_longer_covers_the_run() {
    let steps = [
        Call("note A #1", "awaiting_approval"),
        Approve,
        Deny,
        Call("note A #2", "awaiting_approval"),
    ];
    play(Once, &steps, &[]).await;
}

#[tokio::test]
async fn after_a_private_read_nothing_leaves_unasked() {
    let steps = [
        Call("search A", "completed"),
        Call("read_secret", "completed"),
        NewRun,
        Call("note B", "awaiting_approval"),
        Call("search C", "awaiting_approval"),
        Approve,
        Call("search C", "completed"),
        Call("search C", "awaiting_approval"),
        NewThread,
        Call("search D", "completed"),
    ];
    play(Never, &steps, &["A", "C", "D"]).await;
}
