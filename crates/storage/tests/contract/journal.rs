use std::time::Duration;

use futures_util::future::join_all;
use novo_journal::{
    ActionFilter, ActionStatus, Budget, ClaimRefusal, Conditions, Intent, JournalStore, NoteKey,
    Outcome, Review, Verdict, WriteKey,
};
use novo_primitives::PageRequest;
use novo_replies::{ErrorCode, ToolError};
use novo_runtime::{Agent, AgentStore, ApprovalStore, KeyStore, RunStatus, RunStore};

use crate::{
    fixture::Fixture,
    seed::{HOUR, REPOSITORY, Settle, completed},
};

fn failed() -> Outcome {
    Outcome::Failed(ToolError::new(ErrorCode::GithubRejected, "no"))
}

fn review(fixture: &Fixture, verdict: Verdict) -> Review {
    Review { verdict, reason: String::new(), resolved_by: None, at: fixture.ambient.now() }
}

on_both! {
    async fn one_of_many_claims_from_two_nodes_wins(fixture: Fixture) {
        let (working, nodes) = (fixture.working().await, [fixture.store.clone(), fixture.reopen().await]);
        let claim = async |turn: usize| nodes[turn % 2].claim(&working.intent("a"), &working.conditions(), HOUR).await.unwrap();
        let claims = join_all((0..20).map(claim)).await;
        assert_eq!(claims.iter().filter(|claim| claim.is_ok()).count(), 1);
        assert!(claims.iter().all(|claim| matches!(claim, Ok(()) | Err(ClaimRefusal::Outdated))));
    }

    async fn a_claim_is_refused_once_anything_that_it_rests_on_has_changed(fixture: Fixture) {
        let (store, acme) = (&fixture.store, fixture.acme);
        for change in ["key", "run", "agent", "private read"] {
            let working = fixture.working().await;
            assert_eq!(working.claim(&working.intent("before")).await, Ok(()));
            match change {
                "key" => drop(store.revoke_key(acme, working.key.id, fixture.ambient.now()).await.unwrap()),
                "run" => assert!(store.end_run(acme, working.run.id, RunStatus::Cancelled).await.unwrap()),
                "agent" => assert!(store.replace_agent(&Agent { config_version: 2, ..working.agent.clone() }).await.unwrap()),
                _ => store.note_private_read(acme, working.run.thread_id).await.unwrap(),
            }
            assert_eq!(working.claim(&working.intent("after")).await, Err(ClaimRefusal::Outdated), "{change}");
        }
    }

    async fn a_note_is_replaced_and_is_kept_to_its_thread_until_that_is_erased(fixture: Fixture) {
        let (store, acme, thread) = (&fixture.store, fixture.acme, fixture.working().await.run.thread_id);
        let key = NoteKey { organization: acme, thread, repository: REPOSITORY, name: "head 1".into() };
        for text in ["first", "second"] {
            store.set_note(&key, text.into()).await.unwrap();
        }
        assert_eq!(fixture.reopen().await.note(&key).await.unwrap().unwrap(), "second");
        for other in [NoteKey { organization: fixture.rival, ..key.clone() }, NoteKey { thread: fixture.ambient.new_id(), ..key.clone() }] {
            assert_eq!(store.note(&other).await.unwrap(), None);
        }
        store.end_thread(acme, thread).await.unwrap();
        store.erase_thread(acme, thread).await.unwrap();
        assert_eq!(store.note(&key).await.unwrap(), None);
    }

    async fn paused_writes_are_refused(fixture: Fixture) {
        let working = fixture.working().await;
        fixture.store.pause_writes(fixture.acme, true).await.unwrap();
        assert_eq!(working.claim(&working.intent("a")).await, Err(ClaimRefusal::WritesPaused));
    }

    async fn a_claim_over_budget_leaves_nothing_behind(fixture: Fixture) {
        let working = fixture.working().await;
        let budget = Budget { name: "writesPerRun", counter: "writes".into(), limit: 2, expires_at: fixture.ambient.now() + HOUR };
        let conditions = Conditions { budgets: vec![budget], ..working.conditions() };
        let intents = ["a", "b", "c", "d"].map(|id| working.intent(id));
        let claims = join_all(intents.iter().map(|intent| fixture.store.claim(intent, &conditions, HOUR))).await;
        let stored = join_all(intents.iter().map(|intent| working.action(intent))).await;
        assert_eq!(stored.iter().flatten().count(), 2);
        assert!(claims.into_iter().zip(stored).all(|(claim, action)| claim.unwrap().is_ok() == action.is_some()));
    }

    async fn past_its_deadline_an_action_is_unknown_and_a_late_settlement_wins(fixture: Fixture) {
        let (working, store) = (fixture.working().await, &fixture.store);
        let (late, timely) = (working.intent("late"), working.intent("timely"));
        store.claim(&late, &working.conditions(), Duration::ZERO).await.unwrap().unwrap();
        working.claim(&timely).await.unwrap();
        for (status, expected) in [(ActionStatus::OutcomeUnknown, &late), (ActionStatus::InFlight, &timely)] {
            let filter = ActionFilter { status: Some(status), ..ActionFilter::default() };
            let listed = store.actions(fixture.acme, filter, PageRequest::default()).await.unwrap().items;
            assert_eq!(listed.iter().map(|action| (action.intent.id, action.status())).collect::<Vec<_>>(), [(expected.id, status)]);
        }
        store.review(&late, &review(&fixture, Verdict::NotFound), None).await.unwrap();
        store.settle(&late, &completed("1")).await.unwrap();
        store.settle(&late, &failed()).await.unwrap();
        let action = working.action(&late).await.unwrap();
        assert_eq!((action.status(), action.may_be_retried()), (ActionStatus::Completed, false));
        assert!(store.action(fixture.rival, late.id).await.unwrap().is_none());
    }

    async fn an_unknown_action_is_retried_once_and_only_when_ruled_out(fixture: Fixture) {
        let (working, store) = (fixture.working().await, &fixture.store);
        let unknown = working.intent("a");
        working.claim(&unknown).await.unwrap();
        store.abandon_writes_in_flight().await.unwrap();
        let retry = async |id| working.claim(&Intent { retry_of: Some(unknown.id), ..working.intent(id) }).await;
        assert_eq!(retry("b").await, Err(ClaimRefusal::Outdated));
        // The request could still arrive, so its absence proves nothing yet.
        store.review(&unknown, &review(&fixture, Verdict::NotFound), None).await.unwrap();
        assert_eq!(retry("b").await, Err(ClaimRefusal::Outdated));
        let by_hand = Review { resolved_by: Some(novo_journal::Resolver::Key(working.key.id)), ..review(&fixture, Verdict::NotFound) };
        for review in [by_hand, review(&fixture, Verdict::Inconclusive)] {
            store.review(&unknown, &review, None).await.unwrap();
        }
        assert_eq!((retry("b").await, retry("c").await), (Ok(()), Err(ClaimRefusal::Outdated)));
    }

    async fn an_unknown_action_stays_in_view_behind_a_later_equal_one(fixture: Fixture) {
        let (working, store) = (fixture.working().await, &fixture.store);
        let (unknown, later) = (working.intent("a"), working.intent("b"));
        for (intent, outcome) in [(&unknown, Outcome::interrupted()), (&later, failed())] {
            working.claim(intent).await.unwrap();
            store.settle(intent, &outcome).await.unwrap();
        }
        let filter = ActionFilter { status: Some(ActionStatus::Failed), ..ActionFilter::default() };
        let listed = store.actions(fixture.acme, filter, PageRequest::default()).await.unwrap().items;
        assert_eq!(listed.iter().map(|action| action.intent.id).collect::<Vec<_>>(), [later.id]);
        let history = store.write_history(fixture.acme, unknown.thread, &WriteKey::Content(unknown.content)).await.unwrap();
        assert_eq!([history.open_action, history.latest_action].map(|action| action.unwrap().intent.id), [unknown.id, later.id]);
    }

    async fn a_branch_belongs_to_one_thread_in_one_spelling(fixture: Fixture) {
        let (first, second) = (fixture.working().await, fixture.working().await);
        let on = |intent, branch: &str| Intent { branch: Some(branch.into()), ..intent };
        let taking = on(first.intent("a"), "novo/fix");
        first.claim(&taking).await.unwrap();
        assert_eq!(second.claim(&on(second.intent("a"), "novo/fix")).await, Err(ClaimRefusal::BranchTaken));
        assert_eq!(first.claim(&on(first.intent("b"), "novo/FIX")).await, Err(ClaimRefusal::BranchTaken));
        fixture.store.settle(&taking, &failed()).await.unwrap();
        assert_eq!(second.claim(&on(second.intent("a"), "novo/fix")).await, Ok(()));
    }

    async fn a_branch_is_taken_over_only_from_the_owner_that_was_shown(fixture: Fixture) {
        let (first, second) = (fixture.working().await, fixture.working().await);
        first.claim(&Intent { branch: Some("novo/fix".into()), ..first.intent("a") }).await.unwrap();
        let taking = |from| Intent { branch: Some("novo/fix".into()), takeover: Some(novo_journal::Takeover { from, tip: "tip".into() }), ..second.intent("a") };
        assert_eq!(second.claim(&taking(None)).await, Err(ClaimRefusal::BranchTaken));
        let taking = taking(Some(first.run.thread_id));
        second.claim(&taking).await.unwrap();
        fixture.store.settle(&taking, &failed()).await.unwrap();
        let branch = fixture.store.owned_branch(fixture.acme, REPOSITORY, "novo/fix").await.unwrap().unwrap();
        assert_eq!((branch.thread, branch.inherited.as_deref()), (second.run.thread_id, Some("tip")));
    }

    async fn whose_commits_a_branch_has_changes_only_when_a_write_completes(fixture: Fixture) {
        let (working, store) = (fixture.working().await, &fixture.store);
        let on_branch = |id| Intent { branch: Some("novo/fix".into()), ..working.intent(id) };
        let noting = |id, commits: &[&str], is_restart| Intent { provenance: Some(novo_journal::Provenance { foreign_commits: commits.iter().map(|&it| it.into()).collect(), is_restart }), ..on_branch(id) };
        let taking = Intent { takeover: Some(novo_journal::Takeover { from: None, tip: "tip".into() }), ..noting("a", &["one", "two"], false) };
        for (intent, outcome, foreign, inherited) in [
            (taking, completed("a"), "one two", Some("tip")),
            (on_branch("b"), completed("b"), "one two", Some("tip")),
            (noting("c", &[], true), failed(), "one two", Some("tip")),
            (noting("d", &[], true), completed("d"), "", None),
        ] {
            working.claim(&intent).await.unwrap();
            store.settle(&intent, &outcome).await.unwrap();
            let branch = store.owned_branch(fixture.acme, REPOSITORY, "novo/fix").await.unwrap().unwrap();
            assert_eq!((&*branch.foreign_commits.join(" "), branch.inherited.as_deref()), (foreign, inherited));
        }
    }

    async fn the_last_pushed_commit_is_the_latest_writes_however_late_others_settle(fixture: Fixture) {
        let (working, store) = (fixture.working().await, &fixture.store);
        let pushes = ["a", "b", "c"].map(|id| Intent { branch: Some("novo/fix".into()), ..working.intent(id) });
        for push in &pushes {
            working.claim(push).await.unwrap();
        }
        for (index, outcome) in [(2, failed()), (1, completed("second")), (0, completed("first"))] {
            store.settle(&pushes[index], &outcome).await.unwrap();
        }
        let branch = store.owned_branch(fixture.acme, REPOSITORY, "Novo/Fix").await.unwrap().unwrap();
        assert_eq!((branch.thread, branch.last_pushed.as_deref()), (working.run.thread_id, Some("second")));
    }
}
