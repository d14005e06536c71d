//! The folder that holds the SQLite file and the master key.

use std::{
    fs::{self, File, Permissions, TryLockError},
    io::{ErrorKind, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use novo_primitives::{Ambient, ExposeSecret};
use novo_signing::MasterKey;
use rustix::fs::Mode;

const DATABASE: &str = "novo.db";
const MASTER_KEY: &str = "master.key";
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
        let path = self.0.join(MASTER_KEY);
        let key = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            text => text.map_err(anyhow::Error::from).and_then(|text| Ok(text.parse()?)),
        };
        key.map(Some).with_context(|| format!("cannot read the master key in {}", path.display()))
    }

    /// The key is on the disk, whole, before anything is sealed with it.
    pub(crate) fn generate_master_key(&self, ambient: &Ambient) -> anyhow::Result<MasterKey> {
        let key = MasterKey::generate(ambient);
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        writeln!(file, "{}", key.to_base64().expose_secret())?;
        file.as_file().sync_all()?;
        file.persist_noclobber(self.0.join(MASTER_KEY))?;
        File::open(&self.0)?.sync_all()?;
        Ok(key)
    }
}
