//! The folder that holds the SQLite file and the master key.

use std::{
    fs::{self, File, Permissions, TryLockError},
    io::{ErrorKind, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use novo_primitives::{Ambient, ExposeSecret, Timestamp};
use novo_signing::MasterKey;
use rustix::fs::Mode;
use tempfile::{NamedTempFile, TempPath};

const DATABASE: &str = "novo.db";
const MASTER_KEY: &str = "master.key";
/// The next master key, while a rotation is under way.
const STAGED_KEY: &str = "master.key.next";
const WORKSPACES: &str = "workspaces";
const LOCK: &str = "serve.lock";

pub(crate) struct DataFolder(PathBuf);

impl DataFolder {
    /// From here on, whatever the process creates is its owner's alone.
    pub(crate) fn prepare(path: PathBuf) -> anyhow::Result<Self> {
        rustix::process::umask(Mode::RWXG | Mode::RWXO);
        let folder = Self(path);
        let advice = || {
            format!(
                "cannot use the data folder {}. Choose another with NOVO_DATA_DIR",
                folder.0.display()
            )
        };
        folder.create().with_context(advice)?;
        Ok(folder)
    }

    fn create(&self) -> std::io::Result<()> {
        fs::create_dir_all(&self.0)?;
        // A folder with other things in it may be shared, so its mode is not ours to change.
        if fs::read_dir(&self.0)?.next().is_none() {
            fs::set_permissions(&self.0, Permissions::from_mode(0o700))?;
        }
        Ok(())
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.0.join(DATABASE)
    }

    pub(crate) fn workspaces(&self) -> PathBuf {
        self.0.join(WORKSPACES)
    }

    /// Keeps other gateways out of this folder for as long as the file is open.
    pub(crate) fn lock(&self) -> anyhow::Result<File> {
        let file = File::create(self.0.join(LOCK))?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => {
                bail!(
                    "another gateway is using {}. Stop it, or give this one its own NOVO_DATA_DIR",
                    self.0.display()
                )
            }
            Err(TryLockError::Error(error)) => Err(error).context("cannot lock the data folder"),
        }
    }

    pub(crate) fn master_key(&self) -> anyhow::Result<Option<MasterKey>> {
        self.read_key(MASTER_KEY)
    }

    /// A key from the settings comes before the folder's.
    pub(crate) fn master_key_unless(
        &self,
        given: Option<MasterKey>,
    ) -> anyhow::Result<Option<MasterKey>> {
        if given.is_some() { Ok(given) } else { self.master_key() }
    }

    pub(crate) fn staged_master_key(&self) -> anyhow::Result<Option<MasterKey>> {
        self.read_key(STAGED_KEY)
    }

    fn read_key(&self, name: &str) -> anyhow::Result<Option<MasterKey>> {
        let path = self.0.join(name);
        let key = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            text => text.map_err(anyhow::Error::from).and_then(|text| Ok(text.parse()?)),
        };
        key.map(Some).with_context(|| format!("cannot read the master key in {}", path.display()))
    }

    /// The key is on the disk, whole, before anything is sealed with it.
    pub(crate) fn generate_master_key(&self, ambient: &Ambient) -> anyhow::Result<MasterKey> {
        let key = MasterKey::generate(ambient);
        self.key_file(&key)?.persist_noclobber(self.0.join(MASTER_KEY))?;
        sync_folder(&self.0)?;
        Ok(key)
    }

    /// Stores a key beside the current one, so that a crash finds whichever the database needs.
    pub(crate) fn stage_master_key(&self, key: &MasterKey) -> anyhow::Result<()> {
        self.key_file(key)?.persist(self.0.join(STAGED_KEY))?;
        Ok(sync_folder(&self.0)?)
    }

    /// Makes the staged key the current one, and says where the old one is kept.
    pub(crate) fn adopt_staged_master_key(&self, now: Timestamp) -> anyhow::Result<PathBuf> {
        let (current, old) = (self.0.join(MASTER_KEY), self.dated(MASTER_KEY, now));
        self.key_file(&self.master_key()?.context("the old master key is gone")?)?
            .persist_noclobber(&old)?;
        fs::rename(self.0.join(STAGED_KEY), current)?;
        sync_folder(&self.0)?;
        Ok(old)
    }

    /// Puts `copy` in the database's place. If one was there, says where it is kept.
    pub(crate) fn replace_database(
        &self,
        copy: TempPath,
        now: Timestamp,
    ) -> anyhow::Result<Option<PathBuf>> {
        let kept = self.database().exists().then(|| self.dated(DATABASE, now));
        // The database moves first: without its log it would be an older one that holds no writes.
        for suffix in ["", "-wal", "-shm"] {
            let name = format!("{DATABASE}{suffix}");
            match fs::rename(
                self.0.join(&name),
                format!("{}{suffix}", self.dated(DATABASE, now).display()),
            ) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                moved => moved?,
            }
        }
        sync_folder(&self.0)?;
        copy.persist_noclobber(self.database())?;
        sync_folder(&self.0)?;
        Ok(kept)
    }

    fn dated(&self, name: &str, now: Timestamp) -> PathBuf {
        self.0.join(format!("{name}.until-{}", now.to_string().replace(':', "")))
    }

    fn key_file(&self, key: &MasterKey) -> std::io::Result<NamedTempFile> {
        synced_line(&self.0, key.to_base64().expose_secret())
    }
}

/// A file of one line, whole on the disk before it is given its name.
pub(crate) fn synced_line(folder: &Path, line: &str) -> std::io::Result<NamedTempFile> {
    let mut file = NamedTempFile::new_in(folder)?;
    writeln!(file, "{line}")?;
    file.as_file().sync_all()?;
    Ok(file)
}

/// Makes the folder's new names durable.
pub(crate) fn sync_folder(folder: &Path) -> std::io::Result<()> {
    File::open(folder)?.sync_all()
}
