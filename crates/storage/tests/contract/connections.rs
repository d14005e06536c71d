use futures_util::future::join_all;
use novo_connections::{
    ConnectionRecord, ConnectionRef, ConnectionStore, Deletion, Lookup, Secrets,
};
use novo_grants::InstallationId;
use novo_primitives::{PageRequest, Timestamp};
use serde_json::{Value, json};

use crate::fixture::Fixture;

/// Past 32 bits, as GitHub's ids may be.
const INSTALLATION: u64 = 31_000_000_007;
const PERSON: u64 = 31_000_000_009;
const NOW: Timestamp = Timestamp::from_unix_seconds(1_800_000_000);

/// A record in its stored form, whose revision and secrets differ with each version.
fn record(reference: ConnectionRef, version: u32, is_bound: bool) -> ConnectionRecord {
    let binding = json!({
        "installation": INSTALLATION,
        "account": {"id": 1, "login": "acme", "type": "Organization"},
        "health": "Healthy",
        "permissions": {"issues": "write"},
        "person": {"id": PERSON, "login": "owner", "type": "User"},
        "repositories": [{"id": 7, "name": "acme/app", "private": true}],
        "owners": ["acme"],
        "account_access": false,
    });
    let document: Value = json!({
        "reference": reference, "version": version, "revision": version * 10, "config_version": 1,
        "name": "acme-github", "metadata": {"note": "a\0b"}, "enabled": true,
        "authorization": {"attempt": 1, "expires_at": NOW, "step": "Open"},
        "binding": is_bound.then_some(binding), "next_sync_at": is_bound.then_some(NOW),
        "created_at": NOW, "updated_at": NOW,
    });
    let mut record: ConnectionRecord = serde_json::from_value(document).unwrap();
    let secrets = json!({"user_grant": {"access": format!("token-{version}")}});
    record.secrets = Secrets::from_text(&secrets.to_string().into()).unwrap();
    record
}

async fn insert(fixture: &Fixture) -> ConnectionRef {
    let reference = ConnectionRef { organization: fixture.acme, id: fixture.ambient.new_id() };
    fixture.store.insert_connection(&record(reference, 1, false)).await.unwrap();
    reference
}

on_both! {
    async fn of_replacements_that_race_one_wins_with_its_secrets(fixture: Fixture) {
        let (store, reference) = (&fixture.store, insert(&fixture).await);
        let next = record(reference, 2, true);
        let outcomes = join_all((0..8).map(|_| store.replace_connection(&next))).await;
        assert_eq!(outcomes.into_iter().filter(|outcome| *outcome.as_ref().unwrap()).count(), 1);
        assert!(!store.replace_connection(&record(reference, 4, true)).await.unwrap());
        assert_eq!(store.connection(fixture.acme, reference.id).await.unwrap(), Some(next));
        assert_eq!(store.connection_revision(fixture.acme, reference.id).await.unwrap(), Some(20));
    }

    async fn another_organization_cannot_see_change_or_delete_it(fixture: Fixture) {
        let (store, rival, id) = (&fixture.store, fixture.rival, insert(&fixture).await.id);
        assert_eq!(store.connection(rival, id).await.unwrap(), None);
        assert_eq!(store.connection_revision(rival, id).await.unwrap(), None);
        assert!(store.connections(rival, PageRequest::default()).await.unwrap().items.is_empty());
        let theirs = record(ConnectionRef { organization: rival, id }, 2, true);
        assert!(!store.replace_connection(&theirs).await.unwrap());
        assert_eq!(store.delete_connection(rival, id).await.unwrap(), Deletion::NotFound);
        assert!(store.connection(fixture.acme, id).await.unwrap().is_some());
    }

    async fn a_deleted_connection_cannot_be_written_back(fixture: Fixture) {
        let (store, reference) = (&fixture.store, insert(&fixture).await);
        let deletion = store.delete_connection(fixture.acme, reference.id).await;
        assert_eq!(deletion.unwrap(), Deletion::Deleted);
        assert!(!store.replace_connection(&record(reference, 2, true)).await.unwrap());
        assert_eq!(store.connection(fixture.acme, reference.id).await.unwrap(), None);
    }

    async fn lookups_follow_each_replacement(fixture: Fixture) {
        let (store, reference) = (&fixture.store, insert(&fixture).await);
        let by_installation = Lookup::Installation(InstallationId(INSTALLATION));
        let too_early = Lookup::DueBy(Timestamp::from_unix_micros(NOW.unix_micros() - 1));
        for (version, is_bound) in [(2, true), (3, false)] {
            store.replace_connection(&record(reference, version, is_bound)).await.unwrap();
            for lookup in [by_installation, Lookup::Person(PERSON), Lookup::DueBy(NOW)] {
                let found = store.find_connections(lookup).await.unwrap();
                assert_eq!(found, Vec::from_iter(is_bound.then_some(reference)));
            }
            assert!(store.find_connections(too_early).await.unwrap().is_empty());
        }
    }

    async fn a_list_pages_from_newest_to_oldest(fixture: Fixture) {
        let (older, newer) = (insert(&fixture).await, insert(&fixture).await);
        let mut cursor = None;
        for (expected, has_more) in [(newer, true), (older, false)] {
            let request = PageRequest::new(Some(1), cursor).unwrap();
            let page = fixture.store.connections(fixture.acme, request).await.unwrap();
            assert_eq!((page.items, page.has_more), (vec![record(expected, 1, false)], has_more));
            cursor = Some(expected.id);
        }
    }
}
