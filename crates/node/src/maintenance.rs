//! Backing the data up, restoring it, and rotating its master key.

use std::{
    io,
    path::{Path, PathBuf},
};

use novo_primitives::{ExposeSecret, StoreError};
use novo_runtime::{KeyStore, record_operator_change};
use novo_signing::{MasterKey, system_ambient};
use novo_storage::OpenError;

use crate::{
    Data, DataOptions, Error,
    data_folder::DataFolder,
    new_file::{NewFile, folder_of},
};

#[derive(Debug, thiserror::Error)]
pub enum MaintenanceError {
    #[error(transparent)]
    Open(#[from] Error),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("the change was made, but is not on the audit trail")]
    NotAudited(#[source] StoreError),
    #[error("no gateway has run on this database")]
    NeverUsed,

    #[error("only SQLite is copied. Back PostgreSQL up with `pg_dump --format=custom`")]
    BackupOfPostgres,
    #[error("there is no database at {}", .0.display())]
    NoDatabase(PathBuf),
    #[error("{} exists already. Name a new file", .0.display())]
    Exists(PathBuf),
    #[error("cannot copy {}", path.display())]
    Copy { path: PathBuf, source: OpenError },
    #[error("cannot write {}", path.display())]
    Write { path: PathBuf, source: io::Error },

    #[error("only SQLite is restored from a file. Put PostgreSQL back with `pg_restore`")]
    RestoreOfPostgres,
    #[error("a backup holds no master key, and there is no `master.key` in {}", .0.display())]
    NoKeyForBackup(PathBuf),
    #[error("no restore is waiting to be confirmed")]
    NothingToConfirm,

    #[error("the new master key is the current key")]
    SameKey,
    #[error("the master key is not kept in the data folder, so a new one must be given")]
    NoNewKey,
}

/// Copies the SQLite database, which may be in use, to a new file. This blocks until it is done.
pub fn back_up(options: &DataOptions, file: &Path) -> Result<(), MaintenanceError> {
    if options.postgres_url.is_some() {
        return Err(MaintenanceError::BackupOfPostgres);
    }
    let database = DataFolder::prepare(&options.folder)?.database();
    if !database.exists() {
        return Err(MaintenanceError::NoDatabase(database));
    }
    if file.exists() {
        return Err(MaintenanceError::Exists(file.into()));
    }
    let published = copy(&database, file, None)?.publish();
    published.map_err(|source| MaintenanceError::Write { path: file.into(), source })
}

/// Puts a backup in place of the SQLite database, while no node runs, and holds all writes. If a
/// database was there, says where it is kept.
pub async fn restore(
    options: &DataOptions,
    backup: &Path,
) -> Result<Option<PathBuf>, MaintenanceError> {
    if options.postgres_url.is_some() {
        return Err(MaintenanceError::RestoreOfPostgres);
    }
    let folder = DataFolder::prepare(&options.folder)?;
    let _lock = folder.lock()?;
    let key = folder.master_key_unless(options.master_key.clone())?;
    let key = key.ok_or_else(|| MaintenanceError::NoKeyForBackup(folder.path().into()))?;
    let copy = copy(backup, &folder.database(), Some(&key))?;
    let kept = folder.replace_database(copy, system_ambient().now())?;
    audit(&Data::open(options).await?, "database.restore").await?;
    Ok(kept)
}

/// Holds the writes of a database that was put back by other means.
pub async fn hold_writes(options: &DataOptions) -> Result<(), MaintenanceError> {
    let data = open_used(options).await?;
    data.storage.hold_writes().await?;
    audit(&data, "database.restore").await
}

/// Lets writes be sent again after a restore.
pub async fn confirm_restore(options: &DataOptions) -> Result<(), MaintenanceError> {
    let data = Data::open(options).await?;
    if !data.storage.release_writes().await? {
        return Err(MaintenanceError::NothingToConfirm);
    }
    audit(&data, "database.confirm_restore").await
}

/// Seals every secret under `new`. A key in the data folder is replaced there, by a generated one
/// if `new` is None, and the result says where the old one is kept.
pub async fn rotate_master_key(
    options: &DataOptions,
    new: Option<MasterKey>,
) -> Result<Option<PathBuf>, MaintenanceError> {
    let data = open_used(options).await?;
    let current = data.folder.master_key_unless(data.given_key.clone())?;
    if let Some((current, new)) = current.as_ref().zip(new.as_ref())
        && current.to_base64().expose_secret() == new.to_base64().expose_secret()
    {
        return Err(MaintenanceError::SameKey);
    }
    let _lock = if data.is_shared { None } else { Some(data.folder.lock()?) };

    let old_key_file = if data.is_shared || data.given_key.is_some() {
        let new = new.ok_or(MaintenanceError::NoNewKey)?;
        // An earlier attempt may have been stopped just after its commit.
        if data.storage.unlock(&new).await.is_err() {
            data.unlock().await?;
            data.storage.rotate_master_key(&new).await?;
        }
        None
    } else {
        data.unlock().await?;
        let new = new.unwrap_or_else(|| MasterKey::generate(&data.ambient));
        data.folder.stage_master_key(&new)?;
        data.storage.rotate_master_key(&new).await?;
        Some(data.folder.adopt_staged_master_key(data.ambient.now())?)
    };
    audit(&data, "master_key.rotate").await?;
    Ok(old_key_file)
}

/// A wrong option opens a new database, and a change to that would leave the real one as it is.
async fn open_used(options: &DataOptions) -> Result<Data, MaintenanceError> {
    let data = Data::open(options).await?;
    if data.storage.has_master_key().await? { Ok(data) } else { Err(MaintenanceError::NeverUsed) }
}

fn copy(from: &Path, to: &Path, key: Option<&MasterKey>) -> Result<NewFile, MaintenanceError> {
    let copy = novo_storage::copy_sqlite(from, folder_of(to), key, system_ambient())
        .map_err(|source| MaintenanceError::Copy { path: from.into(), source })?;
    NewFile::draining(to, &copy)
        .map_err(|source| MaintenanceError::Write { path: to.into(), source })
}

/// Puts a change of the whole database on each organization's audit trail.
async fn audit(data: &Data, change: &str) -> Result<(), MaintenanceError> {
    let record = async {
        for organization in data.storage.organizations().await? {
            let (id, resource) = (organization.id, organization.id.to_string());
            record_operator_change(&data.storage, &data.ambient, id, change, resource).await?;
        }
        Ok(())
    };
    record.await.map_err(MaintenanceError::NotAudited)
}
