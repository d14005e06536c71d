use std::sync::Arc;

use novo_adapters::{
    AdapterId, AdapterStore, Change, Deleted, DocumentChange, Record, Saved, Users,
};
use novo_primitives::{
    ExposeSecret, IdKind, PageRequest, SecretContextId, SecretId, SecretKind, ToolServerId,
};

use crate::fixture::Fixture;

fn change(fixture: &Fixture, id: AdapterId, version: u32, uses: &[AdapterId]) -> Change {
    let now = fixture.ambient.now();
    let record = Record {
        id,
        version,
        config: format!("version {version}"),
        secret: Some(format!("secret {version}").into()),
        retiring_secret: (version == 2).then(|| "secret 1".into()),
        retiring_until: (version == 2).then_some(now),
        created_at: now,
        updated_at: now,
    };
    Change { record, uses: uses.to_vec(), document: DocumentChange::Keep }
}

async fn save(fixture: &Fixture, id: AdapterId, version: u32, uses: &[AdapterId]) -> Saved {
    fixture.store.save(fixture.acme, change(fixture, id, version, uses)).await.unwrap()
}

async fn new_secret(fixture: &Fixture) -> AdapterId {
    let id: SecretId = fixture.ambient.new_id();
    assert_eq!(save(fixture, id.into(), 1, &[]).await, Saved::Yes);
    id.into()
}

fn server_id(fixture: &Fixture) -> AdapterId {
    let id: ToolServerId = fixture.ambient.new_id();
    id.into()
}

on_both! {
    async fn only_the_next_version_is_saved(fixture: Fixture) {
        let id = new_secret(&fixture).await;
        for (version, expected) in [(1, Saved::Stale), (3, Saved::Stale), (2, Saved::Yes), (2, Saved::Stale)] {
            assert_eq!(save(&fixture, id, version, &[]).await, expected, "{version}");
        }
        let record = fixture.store.get(fixture.acme, id).await.unwrap().unwrap();
        assert_eq!(record.config, "version 2");
        assert_eq!(record.secret.unwrap().expose_secret(), "secret 2");
        assert_eq!(record.retiring_secret.unwrap().expose_secret(), "secret 1");
        save(&fixture, id, 3, &[]).await;
        assert!(fixture.store.get(fixture.acme, id).await.unwrap().unwrap().retiring_secret.is_none());
    }

    async fn a_document_is_replaced_only_by_one_who_has_read_it(fixture: Fixture) {
        let (id, store) = (server_id(&fixture), &fixture.store);
        let replace = async |organization, before: Option<&str>, after: &str| {
            store.replace_document(organization, id, before.map(Into::into), after.into()).await.unwrap()
        };
        assert!(!replace(fixture.acme, None, "missing").await);
        save(&fixture, id, 1, &[]).await;
        assert!(!replace(fixture.rival, None, "theirs").await);
        assert!(replace(fixture.acme, None, "first").await);
        assert!(!replace(fixture.acme, None, "late").await);
        assert!(replace(fixture.acme, Some("first"), "second").await);
        assert_eq!(save(&fixture, id, 2, &[]).await, Saved::Yes);
        assert_eq!(store.document(fixture.acme, id).await.unwrap().unwrap(), "second");
    }

    async fn another_organization_cannot_read_change_use_or_delete(fixture: Fixture) {
        let (id, store, rival) = (new_secret(&fixture).await, &fixture.store, fixture.rival);
        assert!(store.get(rival, id).await.unwrap().is_none());
        assert!(store.list(rival, SecretKind::PREFIX, PageRequest::default()).await.unwrap().items.is_empty());
        assert_eq!(store.save(rival, change(&fixture, id, 2, &[])).await.unwrap(), Saved::Stale);
        let user = change(&fixture, server_id(&fixture), 1, &[id]);
        assert_eq!(store.save(rival, user).await.unwrap(), Saved::Missing(id));
        assert_eq!(store.delete(rival, id).await.unwrap(), Deleted::NotFound);
    }

    async fn a_list_has_one_kind_newest_first(fixture: Fixture) {
        let mut ids = [new_secret(&fixture).await, new_secret(&fixture).await];
        ids.sort_unstable();
        let context: SecretContextId = fixture.ambient.new_id();
        save(&fixture, context.into(), 1, &[]).await;
        for (cursor, expected, has_more) in [(None, ids[1], true), (Some(ids[1]), ids[0], false)] {
            let request = PageRequest::new(Some(1), cursor).unwrap();
            let page = fixture.store.list(fixture.acme, SecretKind::PREFIX, request).await.unwrap();
            assert_eq!((page.items[0].id, page.has_more), (expected, has_more));
        }
    }

    async fn a_document_stays_until_it_is_set_again(fixture: Fixture) {
        let (id, text) = (server_id(&fixture), "openapi: 3.1.0");
        let steps = [
            (DocumentChange::Set(Some(Arc::new(text.into()))), Some(text)),
            (DocumentChange::Keep, Some(text)),
            (DocumentChange::Set(None), None),
        ];
        for (version, (document, expected)) in (1..).zip(steps) {
            let change = Change { document, ..change(&fixture, id, version, &[]) };
            fixture.store.save(fixture.acme, change).await.unwrap();
            assert_eq!(fixture.store.document(fixture.acme, id).await.unwrap().as_deref(), expected);
        }
    }

    async fn what_is_used_outlives_its_user(fixture: Fixture) {
        let (secret, server) = (new_secret(&fixture).await, server_id(&fixture));
        save(&fixture, server, 1, &[secret, secret]).await;
        let in_use = Deleted::InUse(Users { agents: Vec::new(), resources: vec![server] });
        for (id, expected) in [(secret, in_use), (server, Deleted::Yes), (secret, Deleted::Yes), (secret, Deleted::NotFound)] {
            assert_eq!(fixture.store.delete(fixture.acme, id).await.unwrap(), expected);
        }
    }

    async fn of_a_use_and_a_delete_at_once_exactly_one_succeeds(fixture: Fixture) {
        for _ in 0..20 {
            let uses = [new_secret(&fixture).await];
            let (saved, deleted) = tokio::join!(
                save(&fixture, server_id(&fixture), 1, &uses),
                fixture.store.delete(fixture.acme, uses[0]),
            );
            assert_ne!(saved == Saved::Yes, deleted.unwrap() == Deleted::Yes);
        }
    }
}
