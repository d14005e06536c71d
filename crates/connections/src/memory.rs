use std::collections::BTreeMap;

use async_trait::async_trait;
use novo_primitives::{ConnectionId, OrganizationId, Page, PageRequest, StoreError};
use parking_lot::Mutex;

use crate::{ConnectionRecord, ConnectionRef, ConnectionStore, Deletion, Lookup};

/// A store for tests that need no database. It knows of no agents, and of organizations only by
/// the ids in its connections.
#[derive(Default)]
pub struct MemoryConnectionStore(Mutex<BTreeMap<(OrganizationId, ConnectionId), ConnectionRecord>>);

fn key(record: &ConnectionRecord) -> (OrganizationId, ConnectionId) {
    (record.reference.organization, record.reference.id)
}

#[async_trait]
impl ConnectionStore for MemoryConnectionStore {
    async fn insert_connection(&self, record: &ConnectionRecord) -> Result<(), StoreError> {
        self.0.lock().insert(key(record), record.clone());
        Ok(())
    }

    async fn connection(
        &self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Result<Option<ConnectionRecord>, StoreError> {
        let record = self.0.lock().get(&(organization, id)).cloned();
        // Lets another caller come between a read and its write, as a database would.
        tokio::task::yield_now().await;
        Ok(record)
    }

    async fn connection_revision(
        &self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Result<Option<u32>, StoreError> {
        Ok(self.0.lock().get(&(organization, id)).map(ConnectionRecord::revision))
    }

    async fn connections(
        &self,
        organization: OrganizationId,
        page: PageRequest<ConnectionId>,
    ) -> Result<Page<ConnectionRecord>, StoreError> {
        let records = self.0.lock();
        let listed = records.iter().rev().filter(|((owner, id), _)| {
            *owner == organization && page.cursor.is_none_or(|cursor| *id < cursor)
        });
        Ok(page.page_of(listed.map(|(_, record)| record.clone()).collect()))
    }

    async fn replace_connection(&self, record: &ConnectionRecord) -> Result<bool, StoreError> {
        let mut records = self.0.lock();
        let stored =
            records.get_mut(&key(record)).filter(|held| held.version + 1 == record.version);
        Ok(stored.map(|stored| stored.clone_from(record)).is_some())
    }

    async fn delete_connection(
        &self,
        organization: OrganizationId,
        id: ConnectionId,
    ) -> Result<Deletion, StoreError> {
        Ok(self
            .0
            .lock()
            .remove(&(organization, id))
            .map_or(Deletion::NotFound, |_| Deletion::Deleted))
    }

    async fn find_connections(&self, lookup: Lookup) -> Result<Vec<ConnectionRef>, StoreError> {
        let matches = |record: &&ConnectionRecord| match lookup {
            Lookup::Installation(id) => record.installation() == Some(id),
            Lookup::Person(id) => record.person_id() == Some(id),
            Lookup::DueBy(time) => record.sync_due_at().is_some_and(|due| due <= time),
        };
        Ok(self.0.lock().values().filter(matches).map(ConnectionRecord::reference).collect())
    }

    async fn organization_name(&self, organization: OrganizationId) -> Result<String, StoreError> {
        Ok(organization.to_string())
    }

    async fn has_several_organizations(&self) -> Result<bool, StoreError> {
        let records = self.0.lock();
        let mut organizations = records.keys().map(|(organization, _)| organization);
        let first = organizations.next();
        Ok(organizations.any(|other| Some(other) != first))
    }
}
