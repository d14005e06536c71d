//! When a call is asked about, and what an approval covers.

use novo_tools::ApprovalMode::{Always, Never, Once};

use crate::script::{DAY, MINUTE, Step::*, play};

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
async fn an_approval_is_compared_again_after_a_slow_plan() {
    let steps = [
        Call("note A", "awaiting_approval"),
        Approve,
        Change(|service| service.moves_while_planning = true),
        Call("note A", "awaiting_approval"),
    ];
    play(Always, &steps, &[]).await;
}

#[tokio::test]
async fn a_slow_plan_that_cannot_go_stale_is_not_made_again() {
    let steps = [
        Change(|service| service.plans = crate::service::Plans::StayGood),
        Call("note A", "awaiting_approval"),
        Approve,
        Change(|service| service.moves_while_planning = true),
        Call("note A", "completed"),
    ];
    play(Always, &steps, &["A"]).await;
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

#[tokio::test]
async fn once_covers_the_run_that_uses_its_approval() {
    let steps = [
        Call("note A", "awaiting_approval"),
        Approve,
        NewRun,
        Call("note A", "completed"),
        Call("note B", "completed"),
        Withdraw,
        Call("note C", "awaiting_approval"),
    ];
    play(Once, &steps, &["A", "B"]).await;
}

#[tokio::test]
async fn a_standing_approval_covers_its_tool_in_its_thread_for_a_day() {
    let steps = [
        Call("note A", "awaiting_approval"),
        Call("note B", "awaiting_approval"),
        ApproveTool,
        Call("note A", "completed"),
        Call("switch_on", "awaiting_approval"),
        NewRun,
        Wait(DAY.saturating_sub(MINUTE)),
        Call("note C", "completed"),
        Wait(MINUTE),
        Call("note D", "awaiting_approval"),
        ApproveTool,
        NewThread,
        Call("note E", "awaiting_approval"),
    ];
    play(Always, &steps, &["A", "C"]).await;
}

#[tokio::test]
async fn a_standing_approval_ends_when_a_run_of_its_thread_is_cancelled() {
    let steps = [
        Call("note A", "awaiting_approval"),
        ApproveTool,
        NewRun,
        CancelRun,
        NewRun,
        Call("note B", "awaiting_approval"),
    ];
    play(Always, &steps, &[]).await;
}

#[tokio::test]
async fn a_private_read_that_a_rule_held_still_raises_the_guard_which_no_rule_lifts() {
    let steps = [
        Rules(r#"[{"tools": ["read_secret"], "then": "ask"}, {"then": "allow"}]"#),
        Call("read_secret", "awaiting_approval"),
        Call("note A", "completed"),
        Approve,
        Call("read_secret", "completed"),
        Call("note B", "awaiting_approval"),
        Call("search C", "awaiting_approval"),
        Rules(r#"[{"when": "effect == 'read' && input.text == 'C'", "then": "deny"}]"#),
        Approve,
        Call("search C", "failed"),
    ];
    play(Always, &steps, &["A"]).await;
}
