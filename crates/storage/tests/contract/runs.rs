//! Keys, agents and runs.

use futures_util::future::join_all;
use novo_primitives::{Name, PageRequest};
use novo_runtime::{
    Agent, AgentStore, KeyPatch, KeyStore, NamedThread, Run, RunFilter, RunStatus, RunStore,
    ThreadNamer,
};
use novo_signing::Digest;
use serde_json::json;

use crate::fixture::Fixture;

on_both! {
    async fn records_come_back_as_stored_and_only_to_their_organization(fixture: Fixture) {
        let (working, store, acme, rival) = (fixture.working().await, &fixture.store, fixture.acme, fixture.rival);
        let agent = store.agent(acme, working.agent.id).await.unwrap().unwrap();
        assert_eq!((json!(agent), &agent.repository_ids), (json!(working.agent), &working.agent.repository_ids));
        assert_eq!(store.key_by_digest(Digest::of(working.key.id.to_string())).await.unwrap().as_ref(), Some(&working.key));
        assert_eq!(store.runs(acme, RunFilter::default(), PageRequest::default()).await.unwrap().items, std::slice::from_ref(&working.run));

        assert!(store.agent(rival, agent.id).await.unwrap().is_none());
        assert!(store.update_key(rival, working.key.id, KeyPatch::default()).await.unwrap().is_none());
        assert!(store.stored_run(rival, working.run.id).await.unwrap().is_none());
        assert!(!store.end_run(rival, working.run.id, RunStatus::Cancelled).await.unwrap());
        assert!(!store.delete_agent(rival, agent.id, fixture.ambient.now()).await.unwrap());
    }

    async fn one_of_many_changes_to_one_version_wins(fixture: Fixture) {
        let next = Agent { config_version: 2, ..fixture.working().await.agent };
        let results = join_all((0..8).map(|_| fixture.store.replace_agent(&next))).await;
        assert_eq!(results.into_iter().filter(|result| *result.as_ref().unwrap()).count(), 1);
    }

    async fn one_of_many_clients_starts_a_keys_run(fixture: Fixture) {
        let working = fixture.working().await;
        let start = async |_| {
            let run = Run { id: fixture.ambient.new_id(), ..working.run.clone() };
            fixture.store.start_key_run(&working.key, &run).await.unwrap().then_some(run.id)
        };
        let started: Vec<_> = join_all((0..8).map(start)).await.into_iter().flatten().collect();
        let key = fixture.store.key(fixture.acme, working.key.id).await.unwrap().unwrap();
        assert_eq!(started, [key.run_id.unwrap()]);
    }

    async fn one_of_many_clients_starts_a_named_thread_and_each_later_run(fixture: Fixture) {
        let (working, store) = (fixture.working().await, &fixture.store);
        let name: Name = "laptop:/src/app".parse().unwrap();
        let mut seen: Option<NamedThread> = None;
        for _ in 0..2 {
            let start = async |_| {
                let thread = seen.map_or_else(|| fixture.ambient.new_id(), |seen| seen.thread);
                let run = Run { id: fixture.ambient.new_id(), thread_id: thread, ..working.run.clone() };
                let is_first = store.start_named_run(&name, seen.map(|seen| seen.run), &run).await.unwrap();
                is_first.then_some(NamedThread { thread, run: run.id })
            };
            let started: Vec<_> = join_all((0..8).map(start)).await.into_iter().flatten().collect();
            seen = store.named_thread(fixture.acme, ThreadNamer::Key(working.key.id), &name).await.unwrap();
            assert_eq!(started, [seen.unwrap()]);
        }
        assert_eq!(store.named_thread(fixture.rival, ThreadNamer::Key(working.key.id), &name).await.unwrap(), None);
        assert_eq!(store.named_thread(fixture.acme, ThreadNamer::Key(fixture.ambient.new_id()), &name).await.unwrap(), None);
    }

    async fn a_persons_named_thread_outlasts_their_token_and_is_listed_apart(fixture: Fixture) {
        let (working, store, ambient) = (fixture.working().await, &fixture.store, &fixture.ambient);
        let (name, person): (Name, _) = ("laptop".parse().unwrap(), ambient.new_id());
        let with_new_token = || Run {
            id: ambient.new_id(),
            thread_id: ambient.new_id(),
            key_id: ambient.new_id(),
            person_id: Some(person),
            person_name: "ada".parse().ok(),
            ..working.run.clone()
        };
        let first = with_new_token();
        assert!(store.start_named_run(&name, None, &first).await.unwrap());
        assert!(!store.start_named_run(&name, None, &with_new_token()).await.unwrap());
        let named = async |namer| store.named_thread(fixture.acme, namer, &name).await.unwrap();
        let found = named(ThreadNamer::Person(person, working.agent.id)).await.unwrap();
        assert_eq!(store.thread(fixture.acme, found.thread).await.unwrap().unwrap().person_id, Some(person));
        assert_eq!(named(ThreadNamer::Person(person, ambient.new_id())).await, None);
        assert_eq!(named(ThreadNamer::Key(first.key_id)).await, None);
        for (person, run) in [(Some(person), &first), (None, &working.run)] {
            let filter = RunFilter { person, is_of_keys: person.is_none(), ..RunFilter::default() };
            let listed = store.runs(fixture.acme, filter, PageRequest::default()).await;
            assert_eq!(listed.unwrap().items, std::slice::from_ref(run));
        }
    }

    async fn a_deleted_agent_keeps_its_name_in_its_own_organization(fixture: Fixture) {
        let (store, mut agent) = (&fixture.store, fixture.working().await.agent);
        (agent.config.name, agent.config_version) = ("fixer".parse().ok(), 2);
        assert!(store.replace_agent(&agent).await.unwrap());
        assert!(store.delete_agent(fixture.acme, agent.id, fixture.ambient.now()).await.unwrap());
        assert_eq!(store.agent_name(fixture.acme, agent.id).await.unwrap(), agent.config.name);
        assert_eq!(store.agent_name(fixture.ambient.new_id(), agent.id).await.unwrap(), None);
    }

    async fn deleting_an_agent_revokes_its_keys_and_cancels_its_runs(fixture: Fixture) {
        let (deleted, kept) = (fixture.working().await, fixture.working().await);
        assert!(fixture.store.delete_agent(fixture.acme, deleted.agent.id, fixture.ambient.now()).await.unwrap());
        for (working, expected) in [(deleted, (RunStatus::Cancelled, false, None)), (kept, (RunStatus::Running, true, Some(1)))] {
            let stored = fixture.store.stored_run(fixture.acme, working.run.id).await.unwrap().unwrap();
            assert_eq!((stored.run.status, stored.is_key_usable, stored.agent_version), expected);
        }
    }
}
