use std::time::Duration;

use novo_connections::AppStore;
use novo_primitives::ExposeSecret;
use novo_runtime::{Actor, SignInRecord, SignInStore};
use novo_signing::Digest;

use crate::fixture::Fixture;

const HOUR: Duration = Duration::from_hours(1);

on_both! {
    async fn a_link_is_spent_once_and_takes_the_others_with_it(fixture: Fixture) {
        let [first, second, unknown] = ["first", "second", "unknown"].map(Digest::of);
        let store = &fixture.store;
        store.insert_link(first, HOUR).await.unwrap();
        store.insert_link(second, HOUR).await.unwrap();
        assert!(!store.spend_link(unknown).await.unwrap());
        let (one, other) = tokio::join!(store.spend_link(first), store.spend_link(first));
        assert_ne!(one.unwrap(), other.unwrap());
        assert!(!store.spend_link(second).await.unwrap());
    }

    async fn links_and_sign_ins_expire(fixture: Fixture) {
        let (store, key) = (&fixture.store, fixture.ambient.new_id());
        let record = SignInRecord { organization: fixture.acme, holder: Actor::Key(key), is_operator: true };
        let [live, expired] = ["live", "expired"].map(Digest::of);
        store.insert_sign_in(live, record, HOUR).await.unwrap();
        store.insert_sign_in(expired, record, Duration::ZERO).await.unwrap();
        store.insert_link(expired, Duration::ZERO).await.unwrap();
        assert_eq!(store.sign_in(live).await.unwrap(), Some(record));
        assert_eq!(store.sign_in(expired).await.unwrap(), None);
        assert!(!store.spend_link(expired).await.unwrap());
    }

    async fn a_created_app_belongs_to_its_host(fixture: Fixture) {
        let [host, other] = ["https://a.test", "https://b.test"].map(|url| url.parse().unwrap());
        for credentials in ["first", "second"] {
            fixture.store.put_created_app(&host, credentials.into()).await.unwrap();
        }
        let stored = fixture.store.created_app(&host).await.unwrap().unwrap();
        assert_eq!(stored.expose_secret(), "second");
        assert!(fixture.store.created_app(&other).await.unwrap().is_none());
    }
}
