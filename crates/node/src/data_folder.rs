//! The folder that holds the SQLite file and the master key. What is made in it is private by its
//! own mode, whatever the process's umask.

use std::{
    fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError},
    io::{self, ErrorKind},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
    str::FromStr,
};

use novo_primitives::{Ambient, ExposeSecret, NodeId, Timestamp};
use novo_signing::MasterKey;

use crate::{
    Error,
    new_file::{NewFile, PRIVATE_FILE, sync_folder},
};

const DATABASE: &str = "novo.db";
const MASTER_KEY: &str = "master.key";
/// The next master key, while a rotation is under way.
const STAGED_KEY: &str = "master.key.next";
const WORKSPACES: &str = "workspaces";
/// Kept among the workspaces, so that whichever gateway has them is their holder.
const NODE_ID: &str = "node.id";
const MIRRORS: &str = "mirrors";
const LOCK: &str = "serve.lock";
const PRIVATE_FOLDER: u32 = 0o700;

#[derive(Clone)]
pub(crate) struct DataFolder(PathBuf);

impl DataFolder {
    pub(crate) fn prepare(path: &Path) -> Result<Self, Error> {
        at(path, |path| {
            create_folder(path)?;
            // A folder with other things in it may be shared, so its mode is not ours to change.
            if fs::read_dir(path)?.next().is_none() {
                fs::set_permissions(path, Permissions::from_mode(PRIVATE_FOLDER))?;
            }
            std::path::absolute(path).map(Self)
        })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.0.join(DATABASE)
    }

    /// SQLite would make the file readable by all. It gives its logs the mode of the database.
    pub(crate) fn create_database(&self) -> Result<PathBuf, Error> {
        // One that exists is not opened: closing it would drop this process's locks on it.
        at(&self.database(), |path| match private_file().create_new(true).open(path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
            _ => Ok(path.into()),
        })
    }

    pub(crate) fn workspaces(&self) -> Result<PathBuf, Error> {
        self.subfolder(WORKSPACES)
    }

    pub(crate) fn mirrors(&self) -> Result<PathBuf, Error> {
        self.subfolder(MIRRORS)
    }

    fn subfolder(&self, name: &str) -> Result<PathBuf, Error> {
        at(&self.0.join(name), |path| create_folder(path).map(|()| path.into()))
    }

    pub(crate) fn node_id(&self, ambient: &Ambient) -> Result<NodeId, Error> {
        let path = self.workspaces()?.join(NODE_ID);
        if let Some(id) = read_line(&path)? {
            return Ok(id);
        }
        let id: NodeId = ambient.new_id();
        write_line(&path, &id.to_string()).map(|()| id)
    }

    /// Keeps other gateways out of this folder for as long as the file is open.
    pub(crate) fn lock(&self) -> Result<File, Error> {
        let path = self.0.join(LOCK);
        let file = at(&path, |path| private_file().create(true).open(path))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => Err(Error::DataFolderInUse(self.0.clone())),
            Err(TryLockError::Error(source)) => Err(Error::DataFolder { path, source }),
        }
    }

    pub(crate) fn master_key(&self) -> Result<Option<MasterKey>, Error> {
        read_line(&self.0.join(MASTER_KEY))
    }

    /// A key from the options comes before the folder's.
    pub(crate) fn master_key_unless(
        &self,
        given: Option<MasterKey>,
    ) -> Result<Option<MasterKey>, Error> {
        if given.is_some() { Ok(given) } else { self.master_key() }
    }

    pub(crate) fn staged_master_key(&self) -> Result<Option<MasterKey>, Error> {
        read_line(&self.0.join(STAGED_KEY))
    }

    /// The key is on the disk, whole, before anything is sealed with it.
    pub(crate) fn generate_master_key(&self, ambient: &Ambient) -> Result<MasterKey, Error> {
        let key = MasterKey::generate(ambient);
        write_line(&self.0.join(MASTER_KEY), key.to_base64().expose_secret()).map(|()| key)
    }

    /// Stores a key beside the current one, so that a crash finds whichever the database needs.
    /// The current one must open the database, since a key that was staged before is dropped.
    pub(crate) fn stage_master_key(&self, key: &MasterKey) -> Result<(), Error> {
        let staged = self.0.join(STAGED_KEY);
        at(&staged, |path| unless_absent(fs::remove_file(path)))?;
        write_line(&staged, key.to_base64().expose_secret())
    }

    /// Makes the staged key the current one, and says where the old one is kept.
    pub(crate) fn adopt_staged_master_key(&self, now: Timestamp) -> Result<PathBuf, Error> {
        let (current, old) = (self.0.join(MASTER_KEY), self.dated(MASTER_KEY, now));
        write_line(&old, at(&current, |path| fs::read_to_string(path))?.trim())?;
        at(&current, |path| {
            fs::rename(self.0.join(STAGED_KEY), path)?;
            sync_folder(&self.0)
        })?;
        Ok(old)
    }

    /// Puts `copy` in the database's place. If one was there, says where it is kept.
    pub(crate) fn replace_database(
        &self,
        copy: NewFile,
        now: Timestamp,
    ) -> Result<Option<PathBuf>, Error> {
        at(&self.database(), |database| {
            let (had_one, kept) = (database.exists(), self.dated(DATABASE, now));
            // The database moves first: without its log it would be an older one that holds no writes.
            for suffix in ["", "-wal", "-shm"] {
                let [from, to] =
                    [database, &kept].map(|path| format!("{}{suffix}", path.display()));
                unless_absent(fs::rename(from, to))?;
            }
            sync_folder(&self.0)?;
            copy.publish()?;
            Ok(had_one.then_some(kept))
        })
    }

    fn dated(&self, name: &str, now: Timestamp) -> PathBuf {
        self.0.join(format!("{name}.until-{}", now.to_string().replace(':', "")))
    }
}

/// Runs `work` on a path, which its error then names.
fn at<T>(path: &Path, work: impl FnOnce(&Path) -> io::Result<T>) -> Result<T, Error> {
    work(path).map_err(|source| Error::DataFolder { path: path.into(), source })
}

fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

fn create_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(PRIVATE_FOLDER).create(path)
}

fn private_file() -> OpenOptions {
    OpenOptions::new().write(true).mode(PRIVATE_FILE).clone()
}

fn read_line<T>(path: &Path) -> Result<Option<T>, Error>
where
    T: FromStr<Err: std::error::Error + Send + Sync + 'static>,
{
    at(path, |path| {
        let text = unless_absent(fs::read_to_string(path))?;
        text.map(|text| text.trim().parse().map_err(io::Error::other)).transpose()
    })
}

fn write_line(path: &Path, line: &str) -> Result<(), Error> {
    at(path, |path| NewFile::holding(path, format!("{line}\n").as_bytes())?.publish())
}
