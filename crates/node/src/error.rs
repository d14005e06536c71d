use std::{io, net::SocketAddr, path::PathBuf};

use novo_connections::ConnectionError;
use novo_github_client::SettingError;
use novo_primitives::StoreError;
use novo_storage::OpenError;

/// Why a node, or its data alone, could not be opened.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the public URL must be an http or https URL with no user, query or fragment")]
    PublicUrl,
    #[error("the file of certificates cannot be used: {0}")]
    Certificates(String),
    #[error(transparent)]
    Github(#[from] SettingError),

    #[error("cannot use {}", path.display())]
    DataFolder { path: PathBuf, source: io::Error },
    #[error("another gateway is using {}", .0.display())]
    DataFolderInUse(PathBuf),
    #[error(transparent)]
    Mirrors(#[from] novo_git_transport::SetupError),

    #[error("{0}")]
    Sqlite(OpenError),
    #[error("{0}")]
    Postgres(OpenError),
    #[error("a PostgreSQL database was given no master key")]
    NoMasterKey,
    /// The master key is not the database's, or the database failed while that was checked.
    #[error(transparent)]
    Unlock(OpenError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("cannot load the GitHub App that the console created")]
    CreatedApp(#[source] ConnectionError),

    #[error("cannot find this program, which also runs each sandbox")]
    OwnProgram(#[source] io::Error),
    #[error("cannot listen on {address}")]
    Listen { address: SocketAddr, source: io::Error },
}
