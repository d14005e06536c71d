//! What an id replays, and what becomes of an unknown outcome.

use novo_tools::ApprovalMode::Never;

use crate::{
    script::{DAY, MINUTE, Step::*, play},
    service::Fate,
};

#[tokio::test]
async fn an_id_replays_in_every_run_of_its_thread_and_is_new_in_another() {
    let steps = [
        Call("note A #1", "completed"),
        Wait(DAY),
        NewRun,
        Call("note A #1", "replayed completed"),
        Call("note B #1", "conflict"),
        NewThread,
        Call("note A #1", "completed"),
    ];
    play(Never, &steps, &["A", "A"]).await;
}

#[tokio::test]
async fn an_id_replays_a_state_that_no_longer_holds() {
    let steps = [
        Call("switch_on X #1", "completed"),
        Change(|service| service.is_on = false),
        Call("switch_on X #1", "replayed completed"),
    ];
    play(Never, &steps, &["X"]).await;
}

#[tokio::test]
async fn a_definite_failure_replays_under_its_id() {
    let steps =
        [Next(Fate::Refused), Call("note A #1", "failed"), Call("note A #1", "replayed failed")];
    play(Never, &steps, &[]).await;
}

#[tokio::test]
async fn a_write_whose_reply_was_lost_is_found_and_never_sent_again() {
    let steps = [
        Next(Fate::Unanswered),
        Call("note A", "outcome_unknown"),
        Call("note B", "completed"),
        Call("note A", "replayed completed"),
    ];
    play(Never, &steps, &["A", "B"]).await;
}

#[tokio::test]
async fn a_lost_write_is_retried_only_after_it_had_time_and_only_once() {
    let steps = [
        Next(Fate::Lost),
        Call("note A", "outcome_unknown"),
        Wait(MINUTE),
        Retry("note A", "replayed outcome_unknown"),
        Wait(MINUTE),
        Call("note A", "replayed outcome_unknown"),
        Retry("note A", "completed"),
        Call("note A", "replayed completed"),
    ];
    play(Never, &steps, &["A"]).await;
}
