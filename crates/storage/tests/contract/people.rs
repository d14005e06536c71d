//! People and mapped groups.

use std::collections::BTreeSet;

use novo_journal::ClaimRefusal;
use novo_primitives::{OrganizationId, PageRequest, Timestamp};
use novo_runtime::{
    Account, GroupMapping, Key, KeyStore, PeopleChange, PeopleRefusal, PeopleStore, Person,
    PersonPatch, PersonRole, Run, RunStatus, RunStore,
};
use novo_signing::Digest;

use crate::fixture::Fixture;

fn account(subject: &str) -> Account {
    Account::Oidc { issuer: "https://id.test".into(), subject: subject.into() }
}

impl Fixture {
    fn person(&self, organization: OrganizationId, email: &str) -> Person {
        Person {
            id: self.ambient.new_id(),
            organization,
            name: email.parse().unwrap(),
            github_login: None,
            email: email.parse().ok(),
            role: Some(PersonRole::Admin),
            agent_ids: BTreeSet::new(),
            enabled: true,
            account: None,
            groups: BTreeSet::new(),
            access: None,
            last_signed_in_at: Some(self.ambient.now()),
            created_at: self.ambient.now(),
        }
    }

    async fn add(&self, person: &Person) -> Result<(), PeopleRefusal> {
        let change = PeopleChange::Add(person.clone().into());
        self.store.change_people(person.organization, change, false).await.unwrap()
    }

    async fn change(&self, change: PeopleChange) -> Result<(), PeopleRefusal> {
        self.store.change_people(self.acme, change, false).await.unwrap()
    }
}

on_both! {
    async fn a_person_is_stored_once_and_only_for_their_organization(fixture: Fixture) {
        let (store, ada) = (&fixture.store, fixture.person(fixture.acme, "ada@example.com"));
        fixture.add(&ada).await.unwrap();
        assert_eq!(fixture.add(&fixture.person(fixture.acme, "ada@example.com")).await, Err(PeopleRefusal::Taken));
        fixture.add(&fixture.person(fixture.rival, "ada@example.com")).await.unwrap();
        let listed = store.people(fixture.acme, PageRequest::default()).await.unwrap().items;
        assert_eq!(listed, [ada.clone().seen_at(&[], fixture.ambient.now())]);
        assert_eq!(store.people_matching(&account("1"), Some("ada@example.com")).await.unwrap().len(), 2);
        assert_eq!(store.people_matching(&account("1"), None).await.unwrap(), []);

        assert_eq!(store.person(fixture.rival, ada.id).await.unwrap(), None);
        let theirs = store.change_people(fixture.rival, PeopleChange::Delete(ada.id), false).await.unwrap();
        assert_eq!(theirs, Err(PeopleRefusal::NotFound));
        fixture.change(PeopleChange::Delete(ada.id)).await.unwrap();
        assert_eq!(store.person_name(fixture.acme, ada.id).await.unwrap(), Some(ada.name));
    }

    async fn one_of_two_accounts_is_bound_to_a_person(fixture: Fixture) {
        let ada = fixture.person(fixture.acme, "ada@example.com");
        fixture.add(&ada).await.unwrap();
        let bind = |subject: &str| fixture.change(PeopleChange::SignIn {
            person: ada.id, account: account(subject), groups: BTreeSet::new(), at: ada.created_at,
        });
        let (first, second) = tokio::join!(bind("1"), bind("2"));
        assert_ne!(first.is_ok(), second.is_ok());
    }

    async fn of_two_admins_who_disable_each_other_one_stays(fixture: Fixture) {
        let [ada, kim] = ["ada@example.com", "kim@example.com"].map(|email| fixture.person(fixture.acme, email));
        fixture.add(&ada).await.unwrap();
        fixture.add(&kim).await.unwrap();
        let off = PersonPatch { enabled: Some(false), ..PersonPatch::default() };
        let disable = |id| fixture.store.change_people(fixture.acme, PeopleChange::Update(id, off.clone()), true);
        let (first, second) = tokio::join!(disable(ada.id), disable(kim.id));
        let outcomes = [first.unwrap(), second.unwrap()];
        assert!(outcomes.contains(&Ok(())) && outcomes.contains(&Err(PeopleRefusal::LastAdmin)));
    }

    async fn no_write_is_claimed_on_groups_that_have_lapsed(fixture: Fixture) {
        let (mut working, store, ambient) = (fixture.working().await, &fixture.store, &fixture.ambient);
        let mapping = GroupMapping {
            id: ambient.new_id(),
            organization: fixture.acme,
            group: "core".parse().unwrap(),
            role: PersonRole::Member,
            agent_ids: [working.agent.id].into(),
            created_at: ambient.now(),
        };
        fixture.change(PeopleChange::AddMapping(mapping.clone())).await.unwrap();
        assert_eq!(store.group_mappings(fixture.acme).await.unwrap(), std::slice::from_ref(&mapping));
        let long_ago = Some(Timestamp::from_unix_seconds(0));
        let groups: BTreeSet<_> = [mapping.group].into();
        let ada = Person { groups: groups.clone(), last_signed_in_at: long_ago, ..fixture.person(fixture.acme, "ada@example.com") };
        fixture.add(&ada).await.unwrap();
        working.key = Key { id: ambient.new_id(), person_id: Some(ada.id), ..working.key.clone() };
        working.run = Run { id: ambient.new_id(), key_id: working.key.id, ..working.run.clone() };
        store.insert_key(&working.key, Digest::of("token")).await.unwrap();
        store.insert_run(&working.run, Digest::of("run")).await.unwrap();
        assert!(matches!(working.claim(&working.intent("stale")).await, Err(ClaimRefusal::Outdated)));

        let again = PeopleChange::SignIn { person: ada.id, account: account("1"), groups, at: ambient.now() };
        fixture.change(again).await.unwrap();
        assert!(working.claim(&working.intent("fresh")).await.is_ok());
        fixture.change(PeopleChange::DeleteMapping(mapping.id)).await.unwrap();
        let stored = store.stored_run(fixture.acme, working.run.id).await.unwrap().unwrap();
        assert_eq!((stored.run.status, stored.is_key_usable), (RunStatus::Cancelled, false));
    }
}
