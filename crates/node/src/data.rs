use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use novo_primitives::Ambient;
use novo_runtime::Keys;
use novo_signing::{MasterKey, system_ambient};
use novo_storage::{Database, OpenError, Storage};

use crate::{DataOptions, Error, Tls, data_folder::DataFolder};

/// The database and the data folder. It takes no lock, so it opens beside a running node.
pub struct Data {
    pub ambient: Ambient,
    pub storage: Storage,
    pub(crate) tls: Tls,
    pub(crate) folder: DataFolder,
    /// Whether other nodes may use the database.
    pub(crate) is_shared: bool,
    pub(crate) given_key: Option<MasterKey>,
}

impl Data {
    /// Creates what is missing, and brings the schema up to date unless an earlier version still
    /// runs in the folder. Secrets stay shut until [`unlock`](Self::unlock).
    pub async fn open(options: &DataOptions) -> Result<Self, Error> {
        Self::open_with(options, system_ambient()).await
    }

    pub(crate) async fn open_with(options: &DataOptions, ambient: Ambient) -> Result<Self, Error> {
        let (folder, tls) = (DataFolder::prepare(&options.folder)?, options.tls.clone());
        let probed = folder.clone();
        let is_served = move || matches!(probed.lock(), Err(Error::DataFolderInUse(_)));
        let storage = if let Some(url) = options.postgres_url.clone() {
            let database = Database::Postgres { url, tls: tls.config().clone() };
            Storage::open_beside(database, ambient.clone(), is_served)
                .await
                .map_err(Error::Postgres)?
        } else {
            let database = Database::Sqlite(folder.create_database()?);
            Storage::open_beside(database, ambient.clone(), is_served)
                .await
                .map_err(Error::Sqlite)?
        };
        let (is_shared, given_key) = (options.postgres_url.is_some(), options.master_key.clone());
        Ok(Self { ambient, storage, tls, folder, is_shared, given_key })
    }

    /// The operator's way to organizations and their first keys, as in `novo keys`.
    pub fn keys(&self) -> Keys {
        Keys::new(Arc::new(self.storage.clone()), self.ambient.clone())
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// None with PostgreSQL.
    pub fn sqlite_file(&self) -> Option<PathBuf> {
        (!self.is_shared).then(|| self.folder.database())
    }

    /// Opens the secrets with the key from the options or the folder, or else a new one.
    pub async fn unlock(&self) -> Result<(), Error> {
        let key = match self.given_key.clone() {
            Some(key) => key,
            None if self.is_shared => return Err(Error::NoMasterKey),
            None => match self.folder.master_key()? {
                Some(key) => key,
                None if self.storage.has_master_key().await? => {
                    return Err(Error::Unlock(OpenError::WrongMasterKey));
                }
                None => self.folder.generate_master_key(&self.ambient)?,
            },
        };
        match (self.storage.unlock(&key).await, self.folder.staged_master_key()?) {
            // A rotation was stopped between its commit and its last step.
            (Err(OpenError::WrongMasterKey), Some(staged)) if self.given_key.is_none() => {
                self.storage.unlock(&staged).await.map_err(Error::Unlock)?;
                self.folder.adopt_staged_master_key(self.ambient.now()).map(drop)
            }
            (unlocked, _) => unlocked.map_err(Error::Unlock),
        }
    }
}
