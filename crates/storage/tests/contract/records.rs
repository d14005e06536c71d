//! Events, the audit trail and usage.

use std::sync::Arc;

use futures_util::future::join_all;
use novo_journal::Settlement;
use novo_primitives::{AuditId, Page, PageRequest};
use novo_runtime::{
    AuditFilter, Batch, Event, EventFilter, JournalledOutput, NewEvent, RecordStore, Run, Usage,
    UsageCursor,
};
use serde_json::{json, value::to_raw_value};

use crate::{fixture::Fixture, seed::completed};

/// `events` events, one audit entry and one counted call.
fn batch(fixture: &Fixture, run: &Run, events: usize, url: &str) -> Arc<Batch> {
    let (id, at): (AuditId, _) = (fixture.ambient.new_id(), fixture.ambient.now());
    let event = NewEvent {
        organization: run.organization,
        run: run.id,
        kind: "test",
        answers: None,
        fields: to_raw_value(&json!({})).unwrap(),
        journalled: None,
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
        ..Batch::default()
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

    async fn pages_of_large_records_end_at_their_bytes_and_still_reach_every_one(fixture: Fixture) {
        let (run, store) = (fixture.working().await.run, &fixture.store);
        // Two bytes to a character, so that a measure in characters would fit more.
        for bytes in [1_500_000, 1_500_000, 1_500_000, 5_000_000, 10, 10] {
            let mut batch = Arc::into_inner(batch(&fixture, &run, 1, "")).unwrap();
            batch.events[0].fields = to_raw_value(&json!({"text": "é".repeat(bytes / 2)})).unwrap();
            batch.audit[0].resource_id = Some("é".repeat(bytes / 2));
            store.append(batch.into()).await.unwrap();
        }
        let (mut events, mut cursor) = (Vec::new(), None);
        while events.is_empty() || cursor.is_some() {
            let page = PageRequest::new(None, cursor).unwrap();
            let page = store.events(fixture.acme, run.id, EventFilter::All, page).await.unwrap().map(|event| event.id);
            cursor = page.items.last().copied().filter(|_| page.has_more);
            events.push(page.items);
        }
        assert_eq!(events, [vec![1, 2], vec![3], vec![4], vec![5, 6]]);

        let (mut lengths, mut cursor) = (Vec::new(), None);
        while lengths.is_empty() || cursor.is_some() {
            let page = PageRequest::new(None, cursor).unwrap();
            let page = store.audit(fixture.acme, AuditFilter::default(), page).await.unwrap();
            cursor = page.items.last().map(|entry| entry.id).filter(|_| page.has_more);
            lengths.push(page.items.len());
        }
        assert_eq!(lengths, [2, 1, 2, 1]);
    }

    async fn each_filter_finds_its_events_across_blocks(fixture: Fixture) {
        let (run, store) = (fixture.working().await.run, &fixture.store);
        // More blocks than a search looks over at once, and then one batch that fills several.
        for calls in (0..210).map(|call| call..=call).chain([210..=399]) {
            let mut batch = Arc::into_inner(batch(&fixture, &run, 1, "")).unwrap();
            let plain = batch.events.remove(0);
            for call in calls {
                let answers = format!("call-{}", call % 300).parse().ok();
                batch.events.extend([NewEvent { kind: Event::INPUT, ..plain.clone() }, NewEvent { answers, ..plain.clone() }]);
            }
            store.append(batch.into()).await.unwrap();
        }
        let ids = async |filter, page| store.events(fixture.acme, run.id, filter, page).await.unwrap().map(|event| event.id);
        for (call, found) in [("call-0", vec![602]), ("call-100", vec![202]), ("call-300", vec![])] {
            assert_eq!(ids(EventFilter::LatestAnswerTo(call.parse().unwrap()), PageRequest::default()).await.items, found);
        }
        let inputs = ids(EventFilter::LatestInputs(350), PageRequest::longest(None)).await.items;
        assert_eq!(inputs, (50..400).rev().map(|call| 2 * call + 1).collect::<Vec<u32>>());
        let answers = ids(EventFilter::Answers, PageRequest::new(Some(300), Some(3)).unwrap()).await;
        assert_eq!(answers, Page { items: (2..302).map(|call| 2 * call).collect(), has_more: true });
        let last = ids(EventFilter::All, PageRequest::new(Some(3), Some(797)).unwrap()).await;
        assert_eq!(last, Page { items: vec![798, 799, 800], has_more: false });
    }

    async fn a_writes_output_comes_from_the_journal_and_counts_towards_its_page(fixture: Fixture) {
        let (working, store) = (fixture.working().await, &fixture.store);
        let intent = working.intent("a");
        working.claim(&intent).await.unwrap();
        let mut batch = Arc::into_inner(batch(&fixture, &working.run, 2, "")).unwrap();
        for event in &mut batch.events {
            event.fields = to_raw_value(&json!({"output": null, "after": 1})).unwrap();
            event.journalled = Some(JournalledOutput { action: intent.id, bytes: 3_000_000 });
        }
        batch.settlements.push(Settlement { intent: intent.into(), outcome: completed("1") });
        store.append(batch.into()).await.unwrap();
        let page = store.events(fixture.acme, working.run.id, EventFilter::All, PageRequest::default()).await.unwrap();
        let page = page.map(|event| json!(event.fields).to_string());
        assert_eq!(page, Page { items: vec![r#"{"output":{},"after":1}"#.to_owned()], has_more: true });
    }

    async fn usage_goes_on_from_its_cursor_within_a_day_and_across_days(fixture: Fixture) {
        let (run, store) = (fixture.working().await.run, &fixture.store);
        let one = batch(&fixture, &run, 0, "").usage[0].clone();
        let count = |(day, tool): (&str, &str)| Usage { day: day.into(), tool: tool.into(), ..one.clone() };
        let usage = [("2027-01-01", "a/b"), ("2027-01-01", "c"), ("2027-01-02", "a")].map(count).to_vec();
        store.append(Batch { usage: usage.clone(), ..Batch::default() }.into()).await.unwrap();
        for (place, last_seen) in usage.iter().enumerate() {
            let cursor = UsageCursor::at(last_seen).to_string().parse().ok();
            let rest = store.usage(fixture.acme, "2027-01-01".into(), "2027-01-09".into(), cursor).await.unwrap();
            assert_eq!(rest.items, usage[place + 1..]);
        }
    }

    async fn a_batch_that_is_offered_again_is_stored_once(fixture: Fixture) {
        let (run, store) = (fixture.working().await.run, &fixture.store);
        let (first, second) = (batch(&fixture, &run, 1, "first"), batch(&fixture, &run, 1, "second"));
        for batch in [&first, &first, &second] {
            store.append(batch.clone()).await.unwrap();
        }
        let usage = store.usage(fixture.acme, "2027-01-01".into(), "2027-01-01".into(), None).await.unwrap().items;
        assert_eq!(usage[0].calls, 2);
        let by_url = AuditFilter { url: Some("first".into()), ..AuditFilter::default() };
        let by_time = AuditFilter { until: Some(second.audit[0].id.created_at()), ..AuditFilter::default() };
        for filter in [by_url, by_time] {
            let found = store.audit(fixture.acme, filter, PageRequest::default()).await.unwrap();
            assert_eq!(found.map(|entry| entry.id).items, [first.audit[0].id]);
        }
    }
}
