use novo_journal::{ClaimRefusal, Intent, WriteKey};
use novo_primitives::PageRequest;
use novo_runtime::{
    Approval, ApprovalFilter, ApprovalStatus::*, ApprovalStore, Batch, Receipt, Received,
    RecordStore,
};

use crate::fixture::Fixture;

on_both! {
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
        let decide = async |organization, status| store.decide_approval(organization, approval.id, status, &working.decision()).await.unwrap();
        assert_eq!(claim("a").await, Err(ClaimRefusal::Outdated));
        assert!(!decide(fixture.rival, Approved).await && decide(fixture.acme, Approved).await);
        assert_eq!((claim("a").await, claim("b").await), (Ok(()), Err(ClaimRefusal::Outdated)));
        assert!(!decide(fixture.acme, Denied).await && !store.retire_approval(fixture.acme, approval.id).await.unwrap());
    }

    async fn an_expired_approval_is_neither_decided_used_nor_pending(fixture: Fixture) {
        let (working, store, now) = (fixture.working().await, &fixture.store, fixture.ambient.now());
        let lapsed = Approval { expires_at: now, ..working.approval("a") };
        let unused = Approval { status: Approved, expires_at: now, ..working.approval("b") };
        let waiting = working.approval("c");
        for approval in [&lapsed, &unused, &waiting] {
            store.insert_approval(approval).await.unwrap();
        }
        assert!(!store.decide_approval(fixture.acme, lapsed.id, Approved, &working.decision()).await.unwrap());
        assert!(working.claim(&Intent { approval: Some(unused.id), ..working.intent("b") }).await.is_err());
        for (status, expected) in [(Pending, vec![waiting.id]), (Approved, vec![]), (Expired, vec![unused.id, lapsed.id])] {
            let filter = ApprovalFilter { status: Some(status), ..ApprovalFilter::default() };
            let listed = store.approvals(fixture.acme, filter, now, PageRequest::default()).await.unwrap();
            assert_eq!(listed.map(|approval| approval.id).items, expected);
        }
    }
}
