use std::sync::Arc;

use novo_primitives::{Ambient, OrganizationId};
use novo_runtime::{KeyStore, Organization};
use novo_signing::{MasterKey, system_ambient};
use novo_storage::{Database, Storage};
use tempfile::TempDir;

/// An unlocked store with two organizations.
pub(crate) struct Fixture {
    pub(crate) store: Storage,
    pub(crate) ambient: Ambient,
    pub(crate) acme: OrganizationId,
    pub(crate) rival: OrganizationId,
    pub(crate) master_key: MasterKey,
    place: Place,
}

enum Place {
    Folder(TempDir),
    Url(String),
}

impl Fixture {
    pub(crate) async fn sqlite() -> Self {
        Self::new(Place::Folder(tempfile::tempdir().expect("a temporary folder"))).await
    }

    pub(crate) async fn postgres() -> Self {
        Self::new(Place::Url(test_postgres::new_database().await)).await
    }

    /// Another node's view of the same database, still locked.
    pub(crate) async fn reopen(&self) -> Storage {
        self.place.open().await
    }

    async fn new(place: Place) -> Self {
        let (store, ambient) = (place.open().await, system_ambient());
        let master_key = MasterKey::generate(&ambient);
        store.unlock(&master_key).await.expect("a new database takes any key");
        let organization = async |name: &str| {
            let name = name.parse().expect("a name");
            let new = Organization {
                id: ambient.new_id(),
                name,
                writes_paused: false,
                created_at: ambient.now(),
            };
            store.ensure_organization(new).await.expect("an organization is stored").id
        };
        let (acme, rival) = (organization("acme").await, organization("rival").await);
        Self { store, ambient, acme, rival, master_key, place }
    }
}

impl Place {
    async fn open(&self) -> Storage {
        let database = match self {
            Self::Folder(folder) => Database::Sqlite(folder.path().join("novo.db")),
            Self::Url(url) => Database::Postgres {
                url: url.as_str().into(),
                tls: Arc::new(test_postgres::tls_trusting_nobody()),
            },
        };
        Storage::open(database, system_ambient()).await.expect("the database opens")
    }
}
