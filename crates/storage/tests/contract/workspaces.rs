use std::time::Duration;

use novo_primitives::PageRequest;
use novo_workspaces::{Change, Node, Removal, Taint, Tree, Workspace, WorkspaceStore};

use crate::fixture::Fixture;

async fn insert(fixture: &Fixture) -> Workspace {
    let now = fixture.ambient.now();
    let workspace = Workspace {
        id: fixture.ambient.new_id(),
        organization: fixture.acme,
        thread: fixture.ambient.new_id(),
        holder: Node { id: fixture.ambient.new_id(), name: "first".into() },
        is_window_open: false,
        taint: None,
        is_retired: false,
        is_kept_for_unpushed_work: false,
        created_at: now,
        last_used_at: now,
    };
    assert!(fixture.store.insert(&workspace).await.unwrap());
    workspace
}

on_both! {
    async fn a_thread_has_one_workspace_until_it_is_retired(fixture: Fixture) {
        let (store, first) = (&fixture.store, insert(&fixture).await);
        let rivals = [(); 4].map(|()| Workspace { id: fixture.ambient.new_id(), ..first.clone() });
        assert!(!store.insert(&rivals[0]).await.unwrap());
        assert_eq!(store.of_thread(fixture.acme, first.thread).await.unwrap().as_ref(), Some(&first));
        assert!(store.change(first.tree(), Change::Retired).await.unwrap());
        let won = futures_util::future::try_join_all(rivals.iter().map(|each| store.insert(each))).await.unwrap();
        assert_eq!(won.iter().filter(|&&won| won).count(), 1);
    }

    async fn a_retired_workspace_is_seen_only_by_its_holder(fixture: Fixture) {
        let (store, workspace) = (&fixture.store, insert(&fixture).await);
        store.change(workspace.tree(), Change::Retired).await.unwrap();
        assert_eq!(store.get(workspace.tree()).await.unwrap(), None);
        assert_eq!(store.list(fixture.acme, PageRequest::default()).await.unwrap().items, []);
        assert!(!store.change(workspace.tree(), Change::WindowOpen(true)).await.unwrap());
        assert_eq!(store.unsettled(fixture.ambient.new_id()).await.unwrap(), []);
        assert!(store.unsettled(workspace.holder.id).await.unwrap()[0].is_retired);
        store.remove(workspace.tree()).await.unwrap();
        assert_eq!(store.unsettled(workspace.holder.id).await.unwrap(), []);
    }

    async fn another_organization_can_neither_see_nor_change_it(fixture: Fixture) {
        let (store, workspace) = (&fixture.store, insert(&fixture).await);
        let theirs = Tree { organization: fixture.rival, workspace: workspace.id };
        assert_eq!(store.get(theirs).await.unwrap(), None);
        assert_eq!(store.of_thread(fixture.rival, workspace.thread).await.unwrap(), None);
        assert_eq!(store.list(fixture.rival, PageRequest::default()).await.unwrap().items, []);
        assert!(!store.change(theirs, Change::Retired).await.unwrap());
        store.remove(theirs).await.unwrap();
        assert_eq!(store.get(workspace.tree()).await.unwrap(), Some(workspace));
    }

    async fn it_is_unsettled_from_an_open_window_until_termination(fixture: Fixture) {
        let (store, workspace) = (&fixture.store, insert(&fixture).await);
        for (change, unsettled) in [
            (Change::WindowOpen(true), 1),
            (Change::WindowOpen(false), 0),
            (Change::Terminated, 0),
            (Change::WindowOpen(true), 1),
            (Change::Tainted("first".into()), 1),
            (Change::Tainted("second".into()), 1),
            (Change::Terminated, 0),
        ] {
            assert!(store.change(workspace.tree(), change.clone()).await.unwrap());
            assert_eq!(store.unsettled(workspace.holder.id).await.unwrap().len(), unsettled, "{change:?}");
        }
        let stored = fixture.reopen().await.get(workspace.tree()).await.unwrap().unwrap();
        assert_eq!(stored.taint, Some(Taint { reason: "first".into(), is_terminated: true }));
    }

    async fn a_workspace_is_kept_for_unpushed_work_until_it_is_used_again(fixture: Fixture) {
        let (store, workspace) = (&fixture.store, insert(&fixture).await);
        let cutoff = fixture.ambient.now() + Duration::from_secs(1);
        for (change, unused) in [(Change::KeptForUnpushedWork, 0), (Change::Used(workspace.last_used_at), 1)] {
            store.change(workspace.tree(), change).await.unwrap();
            assert_eq!(store.unused(workspace.holder.id, cutoff).await.unwrap().len(), unused);
        }
    }

    async fn a_removal_is_told_once_and_to_its_own_organization(fixture: Fixture) {
        let (store, deleted, swept) = (&fixture.store, insert(&fixture).await, insert(&fixture).await);
        store.change(deleted.tree(), Change::Retired).await.unwrap();
        store.retire_if_unused(swept.tree(), fixture.ambient.now() + Duration::from_secs(1)).await.unwrap();
        for (thread, removal) in [(deleted.thread, Removal::Deleted), (swept.thread, Removal::Swept)] {
            for (organization, told) in [(fixture.rival, None), (fixture.acme, Some(removal)), (fixture.acme, None)] {
                assert_eq!(store.take_removal(organization, thread).await.unwrap(), told);
            }
        }
    }

    async fn only_unused_workspaces_are_retired_and_the_rest_page_newest_first(fixture: Fixture) {
        let store = &fixture.store;
        let [older, unused, newer] = [insert(&fixture).await, insert(&fixture).await, insert(&fixture).await];
        let cutoff = fixture.ambient.now() + Duration::from_secs(1);
        for used in [&older, &newer] {
            store.change(used.tree(), Change::Used(cutoff)).await.unwrap();
        }
        for each in [&older, &unused, &newer] {
            let found = store.unused(each.holder.id, cutoff).await.unwrap();
            assert_eq!(found.len(), usize::from(each == &unused));
            store.retire_if_unused(each.tree(), cutoff).await.unwrap();
        }
        for (cursor, expected, has_more) in [(None, newer.id, true), (Some(newer.id), older.id, false)] {
            let page = store.list(fixture.acme, PageRequest::new(Some(1), cursor).unwrap()).await.unwrap();
            assert_eq!((page.items[0].id, page.has_more), (expected, has_more));
        }
    }
}
