use std::time::Duration;

use novo_notifiers::{
    DeliveryFailure, EventType, Notifier, NotifierStore, NotifierType, Secrets, Settings, Turn,
    TurnEnding,
};
use novo_primitives::ExposeSecret;
use novo_runtime::ApprovalStore;

use crate::fixture::Fixture;

const LEASE: Duration = Duration::from_mins(1);

impl Fixture {
    async fn notifier(&self) -> Notifier {
        let (name, now) = ("team".parse().unwrap(), self.ambient.now());
        let events = EventType::SUBSCRIBABLE.into();
        let notifier = Notifier {
            id: self.ambient.new_id(),
            organization: self.acme,
            settings: Settings { name, kind: NotifierType::Slack, events, enabled: true },
            waiting: 0,
            last_delivered_at: None,
            last_failure: None,
            config_version: 1,
            created_at: now,
            updated_at: now,
        };
        let secrets = Secrets { url: Some("http://127.0.0.1/hook".into()), signing: None };
        assert!(self.store.insert_notifier(&notifier, secrets, 1).await.unwrap());
        notifier
    }

    async fn turn(&self, notifier: &Notifier, lease: Duration) -> Option<Turn> {
        self.store.take_turn(self.acme, notifier.id, lease, 10).await.unwrap()
    }
}

on_both! {
    async fn a_notifier_is_its_organizations_and_changes_one_version_at_a_time(fixture: Fixture) {
        let (notifier, store) = (fixture.notifier().await, &fixture.store);
        let another = Notifier { id: fixture.ambient.new_id(), ..notifier.clone() };
        assert!(!store.insert_notifier(&another, Secrets::default(), 1).await.unwrap());
        assert_eq!(store.notifier(fixture.rival, notifier.id).await.unwrap(), None);
        assert!(!store.delete_notifier(fixture.rival, notifier.id).await.unwrap());
        let changed = Notifier { config_version: 2, ..notifier.clone() };
        for is_first in [true, false] {
            assert_eq!(store.replace_notifier(&changed, Secrets::default()).await.unwrap(), is_first);
        }
        let url = async || store.notifier_secrets(fixture.acme, notifier.id).await.unwrap().url;
        assert_eq!(url().await.unwrap().expose_secret(), "http://127.0.0.1/hook");
        assert!(store.delete_notifier(fixture.acme, notifier.id).await.unwrap() && url().await.is_none());
    }

    async fn one_node_has_the_turn_until_its_lease_ends(fixture: Fixture) {
        let (working, notifier, store) = (fixture.working().await, fixture.notifier().await, &fixture.store);
        assert!(store.due_notifiers().await.unwrap().is_empty());
        // The second is refused, and so raises no notice.
        for _ in 0..2 {
            store.insert_approval(&working.approval("a")).await.unwrap();
        }
        assert_eq!(store.due_notifiers().await.unwrap(), [(fixture.acme, notifier.id)]);
        let lapsed = fixture.turn(&notifier, Duration::ZERO).await.unwrap();
        let turn = fixture.turn(&notifier, LEASE).await.unwrap();
        store.end_turn(&lapsed, TurnEnding::Postponed(Duration::ZERO)).await.unwrap();
        assert!(fixture.turn(&notifier, LEASE).await.is_none());
        assert_eq!(turn.notices.len(), 1);
        store.end_turn(&turn, TurnEnding::Delivered(vec![turn.notices[0].id])).await.unwrap();
        assert!(fixture.turn(&notifier, LEASE).await.unwrap().notices.is_empty());
    }

    async fn a_refused_notice_goes_behind_the_others(fixture: Fixture) {
        let (working, notifier, store) = (fixture.working().await, fixture.notifier().await, &fixture.store);
        for call in ["a", "b"] {
            store.insert_approval(&working.approval(call)).await.unwrap();
        }
        let first = fixture.turn(&notifier, LEASE).await.unwrap();
        let failure = DeliveryFailure { message: "no".into(), at: fixture.ambient.now() };
        let refused = vec![first.notices[0].id];
        store.end_turn(&first, TurnEnding::Failed { failure, pause: Duration::ZERO, refused }).await.unwrap();
        let second = fixture.turn(&notifier, LEASE).await.unwrap();
        assert_eq!((second.failures, &second.notices[1]), (1, &first.notices[0]));
    }
}
