use novo_journal::{ClaimRefusal, Intent, WriteKey};
use novo_primitives::PageRequest;
use novo_runtime::{
    Approval, ApprovalFilter, ApprovalStatus::*, ApprovalStore, Batch, Receipt, Received,
    RecordStore, RunStatus, RunStore, Scope, StandingApproval, StandingFilter, StandingStore,
};

use crate::{fixture::Fixture, seed::Working};

/// Approves a new call with `scope`, under `once` if that is `Call`.
async fn stand(fixture: &Fixture, working: &Working<'_>, id: &str, scope: Scope) -> Approval {
    let asked = working.approval(id);
    fixture.store.insert_approval(&asked).await.unwrap();
    let mut approved = working.decided(&asked, Approved);
    let decision = approved.decision.as_mut().unwrap();
    (decision.scope, decision.standing_approval_id) = (scope, Some(fixture.ambient.new_id()));
    assert!(fixture.store.decide_approval(&approved, Pending).await.unwrap());
    approved
}

async fn in_force(fixture: &Fixture) -> Vec<StandingApproval> {
    let (filter, page) = (StandingFilter::default(), PageRequest::default());
    fixture.store.standing_approvals(fixture.acme, filter, page).await.unwrap().items
}

on_both! {
    async fn a_write_is_claimed_under_a_standing_approval_only_until_it_is_withdrawn(fixture: Fixture) {
        let (working, other, store) = (fixture.working().await, fixture.working().await, &fixture.store);
        let standing = stand(&fixture, &working, "a", Scope::Tool).await.standing().unwrap();
        let claim = async |by: &Working<'_>, id| by.claim(&Intent { standing_approval: Some(standing.id), ..by.intent(id) }).await;
        assert_eq!(in_force(&fixture).await, std::slice::from_ref(&standing));
        assert_eq!((claim(&working, "b").await, claim(&other, "b").await), (Ok(()), Err(ClaimRefusal::Outdated)));
        assert!(!store.withdraw_standing_approval(fixture.rival, standing.id).await.unwrap());
        assert!(store.withdraw_standing_approval(fixture.acme, standing.id).await.unwrap());
        assert_eq!(claim(&working, "c").await, Err(ClaimRefusal::Outdated));
    }

    async fn a_standing_approval_ends_with_a_denial_a_cancellation_or_under_once_its_run(fixture: Fixture) {
        let (working, cancelled, store) = (fixture.working().await, fixture.working().await, &fixture.store);
        let kept = stand(&fixture, &working, "a", Scope::Tool).await;
        let denied = stand(&fixture, &working, "b", Scope::Tool).await;
        stand(&fixture, &working, "c", Scope::Call).await;
        stand(&fixture, &cancelled, "a", Scope::Tool).await;
        assert_eq!(in_force(&fixture).await.len(), 4);
        assert!(store.decide_approval(&working.decided(&denied, Denied), Approved).await.unwrap());
        store.end_run(fixture.acme, working.run.id, RunStatus::Completed).await.unwrap();
        store.end_run(fixture.acme, cancelled.run.id, RunStatus::Cancelled).await.unwrap();
        assert_eq!(in_force(&fixture).await, [kept.standing().unwrap()]);
    }

    async fn a_call_opens_each_attempt_once(fixture: Fixture) {
        let (working, store) = (fixture.working().await, &fixture.store);
        let (first, second) = (working.approval("a"), Approval { attempt: 1, ..working.approval("a") });
        for (approval, is_new) in [(&first, true), (&working.approval("a"), false), (&second, true)] {
            assert_eq!(store.insert_approval(approval).await.unwrap(), is_new);
        }
        let history = store.write_history(fixture.acme, first.thread_id, &WriteKey::Id(first.tool_call_id)).await.unwrap();
        assert_eq!(history.latest_approval, Some(second));
    }

    async fn a_whole_diff_is_its_organizations(fixture: Fixture) {
        let (approval, store) = (fixture.working().await.approval("a"), &fixture.store);
        store.insert_whole_diff(&approval, "+a".into()).await.unwrap();
        store.delete_old_records(None).await.unwrap();
        let read = async |organization| store.whole_diff(organization, approval.id).await.unwrap();
        assert_eq!((read(fixture.acme).await, read(fixture.rival).await), (Some("+a".into()), None));
    }

    async fn a_wait_finds_what_is_neither_expired_nor_reported(fixture: Fixture) {
        let (working, store, now) = (fixture.working().await, &fixture.store, fixture.ambient.now());
        let waiting = working.approval("a");
        let [denied, reported] = ["b", "c"].map(|id| Approval { status: Denied, ..working.approval(id) });
        let lapsed = Approval { expires_at: now, ..working.approval("d") };
        let all = [&waiting, &denied, &reported, &lapsed];
        for approval in all {
            store.insert_approval(approval).await.unwrap();
        }
        let receipts = vec![Receipt { organization: fixture.acme, of: Received::Report(reported.id), at: now }];
        store.append(Batch { receipts, ..Batch::default() }.into()).await.unwrap();
        let (ids, first) = (all.map(|approval| approval.id), novo_primitives::ApprovalId::first_at(now));
        for (organization, pending, mut unreported) in [(fixture.acme, vec![waiting.id], vec![waiting.id, denied.id]), (fixture.rival, vec![], vec![])] {
            unreported.sort();
            assert_eq!(store.pending_approvals(organization, &ids, now).await.unwrap(), pending);
            assert_eq!(store.unreported_approvals(organization, waiting.thread_id, first, now, 9).await.unwrap(), unreported);
        }
    }

    async fn an_approval_is_used_once_and_only_when_approved(fixture: Fixture) {
        let (working, store) = (fixture.working().await, &fixture.store);
        let approval = working.approval("a");
        store.insert_approval(&approval).await.unwrap();
        let claim = async |id| working.claim(&Intent { approval: Some(approval.id), ..working.intent(id) }).await;
        let decide = async |organization, from, to| store.decide_approval(&Approval { organization, ..working.decided(&approval, to) }, from).await.unwrap();
        assert_eq!(claim("a").await, Err(ClaimRefusal::Outdated));
        assert!(!decide(fixture.rival, Pending, Approved).await && decide(fixture.acme, Pending, Approved).await);
        assert!(!decide(fixture.acme, Pending, Denied).await);
        assert_eq!((claim("a").await, claim("b").await), (Ok(()), Err(ClaimRefusal::Outdated)));
        assert!(!decide(fixture.acme, Approved, Denied).await && !store.retire_approval(fixture.acme, approval.id).await.unwrap());
    }

    async fn an_expired_approval_is_neither_decided_used_nor_pending(fixture: Fixture) {
        let (working, store, now) = (fixture.working().await, &fixture.store, fixture.ambient.now());
        let lapsed = Approval { expires_at: now, ..working.approval("a") };
        let unused = Approval { status: Approved, expires_at: now, ..working.approval("b") };
        let waiting = working.approval("c");
        for approval in [&lapsed, &unused, &waiting] {
            store.insert_approval(approval).await.unwrap();
        }
        assert!(!store.decide_approval(&working.decided(&lapsed, Approved), Pending).await.unwrap());
        assert!(working.claim(&Intent { approval: Some(unused.id), ..working.intent("b") }).await.is_err());
        for (status, expected) in [(Pending, vec![waiting.id]), (Approved, vec![]), (Expired, vec![unused.id, lapsed.id])] {
            let filter = ApprovalFilter { status: Some(status), ..ApprovalFilter::default() };
            let listed = store.approvals(fixture.acme, filter, now, PageRequest::default()).await.unwrap();
            assert_eq!(listed.map(|approval| approval.id).items, expected);
        }
    }
}
