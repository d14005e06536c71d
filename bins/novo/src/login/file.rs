//! Where a login is kept.

use std::{
    fs::{self, DirBuilder, File},
    io::{self, ErrorKind, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use novo_primitives::{Clock, SystemClock, Timestamp};
use serde::{Deserialize, Serialize};

use super::server::Tokens;

const NAME: &str = "login.json";

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Login {
    /// The gateway's. The tokens are sent nowhere else.
    pub(crate) url: String,
    pub(crate) ca_file: Option<String>,
    /// On this machine's clock, which need not agree with the gateway's.
    refresh_at: Timestamp,
    #[serde(flatten)]
    pub(crate) tokens: Tokens,
}

impl Login {
    pub(crate) fn new(url: String, ca_file: Option<String>, tokens: Tokens) -> Self {
        let life = Duration::from_secs(tokens.expires_in);
        Self { url, ca_file, refresh_at: SystemClock.now() + life / 10 * 9, tokens }
    }

    pub(super) fn is_due(&self) -> bool {
        SystemClock.now() >= self.refresh_at
    }

    pub(super) fn acts_as(&self, other: &Self) -> bool {
        (&self.url, self.tokens.person_id, self.tokens.agent_id)
            == (&other.url, other.tokens.person_id, other.tokens.agent_id)
    }
}

/// It is in the same folder on every system, which `novo exec` hides from its command.
#[derive(Clone)]
pub(crate) struct LoginFile {
    folder: PathBuf,
}

/// The right to change the file, which one process has at a time.
pub(crate) struct Locked {
    folder: PathBuf,
    _lock: File,
}

impl LoginFile {
    pub(crate) fn of_user() -> anyhow::Result<Self> {
        let chosen = std::env::var_os("XDG_CONFIG_HOME").map(PathBuf::from);
        let usual = || dirs::home_dir().map(|home| home.join(".config"));
        let config = chosen.filter(|path| path.is_absolute()).or_else(usual);
        Ok(Self { folder: config.context("set HOME, under which a login is kept")?.join("novo") })
    }

    pub(crate) fn read(&self) -> anyhow::Result<Option<Login>> {
        let path = self.folder.join(NAME);
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => {
                let json = read.with_context(|| format!("cannot read {}", path.display()))?;
                // The parser's own words could quote a token.
                let damaged = || format!("{} is damaged. Run `novo login`", path.display());
                serde_json::from_slice(&json).ok().map(Some).with_context(damaged)
            }
        }
    }

    pub(crate) async fn lock(&self) -> anyhow::Result<Locked> {
        let folder = self.folder.clone();
        let lock = move || -> io::Result<Locked> {
            DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
            let lock = private_file(&folder.join("login.lock"))?;
            lock.lock().map(|()| Locked { folder, _lock: lock })
        };
        let locked = tokio::task::spawn_blocking(lock).await?;
        locked.with_context(|| format!("cannot write in {}", self.folder.display()))
    }
}

impl Locked {
    /// Readers take no lock, so the file is replaced whole.
    pub(crate) fn write(&self, login: &Login) -> anyhow::Result<()> {
        let (draft, path) = (self.folder.join("login.new"), self.folder.join(NAME));
        let write = || {
            let mut file = private_file(&draft)?;
            file.write_all(&serde_json::to_vec_pretty(login)?)?;
            file.sync_all()?;
            fs::rename(&draft, &path)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    }

    pub(crate) fn remove(&self) -> anyhow::Result<()> {
        let path = self.folder.join(NAME);
        fs::remove_file(&path).with_context(|| format!("cannot delete {}", path.display()))
    }
}

fn private_file(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(true).mode(0o600).open(path)
}
