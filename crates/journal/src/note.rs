//! What a thread's later writes need to know of its earlier calls, on any node. Notes are erased
//! with their thread.

use std::sync::Arc;

use novo_grants::RepositoryId;
use novo_primitives::{OrganizationId, StoreError, ThreadId};
use serde::{Serialize, de::DeserializeOwned};

use crate::JournalStore;

#[derive(Debug, Clone)]
pub struct NoteKey {
    pub organization: OrganizationId,
    pub thread: ThreadId,
    pub repository: RepositoryId,
    pub name: String,
}

/// The place of one note.
pub struct Note {
    pub store: Arc<dyn JournalStore>,
    pub key: NoteKey,
}

impl Note {
    pub async fn read<T: DeserializeOwned>(&self) -> Result<Option<T>, StoreError> {
        let text = self.store.note(&self.key).await?;
        let value = text.map(|text| serde_json::from_str(&text)).transpose();
        value.map_err(|_| StoreError::new("a thread's note is unreadable"))
    }

    pub async fn write(&self, value: &(impl Serialize + Sync)) -> Result<(), StoreError> {
        self.store.set_note(&self.key, serde_json::json!(value).to_string()).await
    }
}
