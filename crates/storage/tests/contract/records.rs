//! Events, the audit trail and usage.

use std::sync::Arc;

use futures_util::future::join_all;
use novo_primitives::{AuditId, PageRequest};
use novo_runtime::{AuditFilter, Batch, EventFilter, NewEvent, RecordStore, Run, Usage};
use serde_json::json;

use crate::fixture::Fixture;

/// `events` events, one audit entry and one counted call.
fn batch(fixture: &Fixture, run: &Run, events: usize, url: &str) -> Arc<Batch> {
    let (id, at): (AuditId, _) = (fixture.ambient.new_id(), fixture.ambient.now());
    let event = NewEvent {
        organization: run.organization,
        run: run.id,
        kind: "test",
        answers: None,
        fields: "{}".into(),
        at,
    };
    let entry = json!({"id": id, "organizationId": run.organization, "kind": "tool_call", "name": "tool", "url": url, "createdAt": at});
    let usage = Usage {
        organization: run.organization,
        day: "2027-01-01".into(),
        agent_id: run.agent_id,
        tool: "tool".into(),
        calls: 1,
        writes: 0,
        failures: 0,
    };
    Arc::new(Batch {
        events: vec![event; events],
        audit: vec![serde_json::from_value(entry).unwrap()],
        usage: vec![usage],
    })
}

on_both! {
    async fn events_from_two_nodes_are_numbered_without_gaps(fixture: Fixture) {
        let (run, nodes) = (fixture.working().await.run, [fixture.store.clone(), fixture.reopen().await]);
        join_all((0..10).map(async |turn| nodes[turn % 2].append(batch(&fixture, &run, 150, "")).await.unwrap())).await;
        let events = async |organization, after| {
            let page = fixture.store.events(organization, run.id, EventFilter::All, PageRequest::longest(Some(after))).await;
            page.unwrap().map(|event| event.id).items
        };
        assert_eq!(events(fixture.acme, 500).await, (501..=1500).collect::<Vec<_>>());
        assert!(events(fixture.rival, 0).await.is_empty());
    }

    async fn a_batch_that_is_offered_again_is_stored_once(fixture: Fixture) {
        let (run, store) = (fixture.working().await.run, &fixture.store);
        let (first, second) = (batch(&fixture, &run, 1, "first"), batch(&fixture, &run, 1, "second"));
        for batch in [&first, &first, &second] {
            store.append(batch.clone()).await.unwrap();
        }
        let usage = store.usage(fixture.acme, "2027-01-01".into(), "2027-01-01".into()).await.unwrap();
        assert_eq!(usage[0].calls, 2);
        let by_url = AuditFilter { url: Some("first".into()), ..AuditFilter::default() };
        let by_time = AuditFilter { until: Some(second.audit[0].id.created_at()), ..AuditFilter::default() };
        for filter in [by_url, by_time] {
            let found = store.audit(fixture.acme, filter, PageRequest::default()).await.unwrap();
            assert_eq!(found.map(|entry| entry.id).items, [first.audit[0].id]);
        }
    }
}
