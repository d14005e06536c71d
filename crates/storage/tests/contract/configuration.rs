use std::time::Duration;

use novo_primitives::Timestamp;
use novo_runtime::{
    Agent, AgentStore, ApplyRefusal, ConfigurationStore, ConfigurationWrite, CreationRecord,
    CreationStore, KeyPatch, KeyStore,
};
use novo_signing::Digest;

use crate::{fixture::Fixture, seed::HOUR};

on_both! {
    async fn a_files_writes_are_made_together_or_not_at_all(fixture: Fixture) {
        let (old, store) = (fixture.working().await.agent, &fixture.store);
        let new = Agent { id: fixture.ambient.new_id(), ..old.clone() };
        let apply = async |seen: &[&Agent], config_version: u32| {
            let changed = Agent { config_version, ..old.clone() };
            let writes = [new.clone(), changed].map(|agent| ConfigurationWrite::Agent(agent.into()));
            let seen = seen.iter().map(|agent| agent.id.to_string()).collect();
            store.apply_configuration(fixture.acme, seen, writes.into(), false).await.unwrap()
        };
        assert_eq!(apply(&[&old], 3).await, Err(ApplyRefusal::Overtaken));
        assert_eq!(apply(&[], 2).await, Err(ApplyRefusal::Overtaken));
        assert!(store.agent(fixture.acme, new.id).await.unwrap().is_none());
        assert_eq!(apply(&[&old], 2).await, Ok(()));
        assert!(store.agent(fixture.acme, new.id).await.unwrap().is_some());
    }

    async fn an_idempotency_key_is_held_until_it_is_freed_or_expires(fixture: Fixture) {
        let (store, key, request) = (&fixture.store, Digest::of("key"), Digest::of("request"));
        let begin = async |organization, life| {
            store.begin_creation(organization, key, request, life).await.unwrap()
        };
        assert_eq!(begin(fixture.acme, Duration::ZERO).await, None);
        assert_eq!(begin(fixture.acme, HOUR).await, None);
        assert_eq!(begin(fixture.rival, HOUR).await, None);
        store.end_creation(fixture.acme, key, Some("made".into())).await.unwrap();
        store.end_creation(fixture.rival, key, None).await.unwrap();
        let first = CreationRecord { request, outcome: Some("made".into()) };
        assert_eq!(begin(fixture.acme, HOUR).await, Some(first));
        assert_eq!(begin(fixture.rival, HOUR).await, None);
    }

    async fn an_expired_key_claims_nothing_and_its_last_use_only_moves_on(fixture: Fixture) {
        let (working, store) = (fixture.working().await, &fixture.store);
        let (id, [early, late]) = (working.key.id, [1, 2].map(Timestamp::from_unix_seconds));
        working.claim(&working.intent("before")).await.unwrap();
        for at in [late, early] {
            store.note_key_use(fixture.acme, id, at).await.unwrap();
        }
        let patch = KeyPatch { expires_at: Some(Some(late)), ..KeyPatch::default() };
        let key = store.update_key(fixture.acme, id, patch).await.unwrap().unwrap();
        assert_eq!((key.expires_at, key.last_used_at), (Some(late), Some(late)));
        assert!(working.claim(&working.intent("after")).await.is_err());
    }
}
