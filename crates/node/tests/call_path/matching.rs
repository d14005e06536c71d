//! Which calls without an id are taken for repeats.

use novo_tools::ApprovalMode::{Always, Never};

use crate::{
    script::{DAY, MINUTE, Step::*, play},
    service::Fate,
};

#[tokio::test]
async fn the_latest_write_is_replayed_for_two_minutes() {
    let steps = [
        Call("note A", "completed"),
        Wait(MINUTE),
        Call("note A", "replayed completed"),
        Wait(MINUTE),
        Call("note A", "completed"),
        Call("note B", "completed"),
        Call("note A", "completed"),
    ];
    play(Never, &steps, &["A", "A", "B", "A"]).await;
}

#[tokio::test]
async fn a_result_is_kept_until_its_caller_has_it() {
    let steps = [
        HangUp("note A"),
        Call("note B", "completed"),
        Wait(DAY / 2),
        Call("note A", "replayed completed"),
        Call("note A", "completed"),
    ];
    play(Never, &steps, &["A", "B", "A"]).await;
}

#[tokio::test]
async fn a_state_is_replayed_only_while_it_holds() {
    let steps = [
        HangUp("switch_on X"),
        Change(|service| service.is_on = false),
        Call("switch_on X", "completed"),
        Call("switch_on X", "replayed completed"),
        Change(|service| service.is_on = false),
        Call("switch_on X", "completed"),
    ];
    play(Never, &steps, &["X", "X", "X"]).await;
}

#[tokio::test]
async fn a_failed_write_is_tried_again() {
    let steps = [Next(Fate::Refused), Call("note A", "failed"), Call("note A", "completed")];
    play(Never, &steps, &["A"]).await;
}

#[tokio::test]
async fn a_denial_is_heard_however_late_and_stands_for_two_minutes_from_then() {
    let steps = [
        Call("note A", "awaiting_approval"),
        Deny,
        Wait(DAY * 2),
        Call("note A", "replayed denied"),
        Wait(MINUTE),
        Call("note A", "replayed denied"),
        Wait(MINUTE),
        Call("note A", "awaiting_approval"),
    ];
    play(Always, &steps, &[]).await;
}
