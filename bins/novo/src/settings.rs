//! Every setting is a flag and a `NOVO_*` variable.

mod github;
mod outbound;
mod workspaces;

use std::{net::SocketAddr, path::PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use novo_primitives::{ExposeSecret, SecretString};
use novo_signing::MasterKey;
use url::Url;

pub(crate) use self::{github::GithubSettings, workspaces::WorkspaceSettings};
use crate::logging::LogSettings;

pub(crate) const DEFAULT_LISTEN: &str = "127.0.0.1:8787";

#[derive(Args)]
pub(crate) struct ServeSettings {
    #[command(flatten)]
    pub(crate) address: AddressSettings,

    /// Calls that one run may make in a minute; 0 is off
    #[arg(long, env = "NOVO_RUN_CALLS_PER_MINUTE", default_value_t = 1200, value_name = "COUNT")]
    pub(crate) run_calls_per_minute: u32,
    /// Address to serve Prometheus metrics on, without a credential [default: off]
    #[arg(long, env = "NOVO_METRICS_LISTEN", value_name = "ADDRESS")]
    pub(crate) metrics_listen: Option<String>,
    /// Days to keep events, audit entries, and idle threads with their journal; 0 keeps them all
    #[arg(
        long = "retention-days",
        env = "NOVO_RETENTION_DAYS",
        default_value_t = 0,
        value_name = "DAYS"
    )]
    pub(crate) record_retention_days: u16,

    /// Disk for this node's git mirrors; no larger repository can be checked out
    #[arg(long, env = "NOVO_GIT_MIRROR_MIB", value_name = "MIB")]
    #[arg(default_value_t = novo_git_transport::Limits::default().mirror_bytes >> 20)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..1 << 32))]
    pub(crate) git_mirror_mib: u64,

    #[command(flatten)]
    pub(crate) data: DataSettings,

    #[command(flatten)]
    pub(crate) github: GithubSettings,

    #[command(flatten)]
    pub(crate) workspaces: WorkspaceSettings,

    #[command(flatten)]
    pub(crate) outbound: outbound::OutboundSettings,

    #[command(flatten)]
    pub(crate) log: LogSettings,
}

#[derive(Args)]
pub(crate) struct AddressSettings {
    /// Address to serve on
    #[arg(long, env = "NOVO_LISTEN", default_value = DEFAULT_LISTEN, value_name = "ADDRESS")]
    pub(crate) listen: String,

    /// Base of callbacks and links [default: from the listen address]
    #[arg(long, env = "NOVO_PUBLIC_URL", value_name = "URL")]
    public_url: Option<String>,
}

/// Where the gateway keeps its data. Subcommands take these too.
#[derive(Args)]
#[command(next_help_heading = "Data")]
pub(crate) struct DataSettings {
    /// Folder for the SQLite file, the master key, mirrors and workspaces [default: the platform's data folder]
    #[arg(long, env = "NOVO_DATA_DIR", global = true, value_name = "FOLDER")]
    data_dir: Option<String>,

    /// A postgres:// URL, for several nodes [default: SQLite in the data folder]
    #[arg(
        long,
        env = "NOVO_DATABASE_URL",
        global = true,
        hide_env_values = true,
        value_name = "URL"
    )]
    database_url: Option<SecretString>,

    /// 32 bytes in base64 that seal every stored secret; required with PostgreSQL [default: generated into the data folder]
    #[arg(
        long,
        env = "NOVO_MASTER_KEY",
        global = true,
        hide_env_values = true,
        value_name = "KEY"
    )]
    master_key: Option<SecretString>,

    /// PEM certificates to trust beside the system's
    #[arg(long, env = "NOVO_CA_FILE", global = true, value_name = "FILE")]
    ca_file: Option<String>,
}

/// A variable that is set but empty counts as not set, as container files often leave them.
pub(crate) fn given(value: Option<&str>) -> Option<&str> {
    value.map(str::trim).filter(|value| !value.is_empty())
}

pub(crate) fn given_secret(value: Option<&SecretString>) -> Option<&str> {
    given(value.map(ExposeSecret::expose_secret))
}

impl AddressSettings {
    /// Without a slash at the end.
    pub(crate) fn public_url(&self, bound: SocketAddr) -> anyhow::Result<String> {
        let Some(text) = given(self.public_url.as_deref()) else {
            return Ok(if bound.ip().is_unspecified() {
                format!("http://localhost:{}", bound.port())
            } else {
                format!("http://{bound}")
            });
        };
        base_url(text)
    }
}

/// Checks a public URL, and takes the slash off its end.
pub(crate) fn base_url(text: &str) -> anyhow::Result<String> {
    let is_base = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.query().is_none()
            && url.fragment().is_none()
            && url.username().is_empty()
    };
    let url = Url::parse(text).ok().filter(is_base);
    let url = url
        .context("NOVO_PUBLIC_URL must be an http or https URL with no user, query or fragment")?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

impl DataSettings {
    pub(crate) fn folder(&self) -> anyhow::Result<PathBuf> {
        let platforms = || Some(dirs::data_dir()?.join("novo"));
        let folder = given(self.data_dir.as_deref()).map(PathBuf::from).or_else(platforms);
        Ok(std::path::absolute(
            folder.context("this system has no usual data folder. Set NOVO_DATA_DIR")?,
        )?)
    }

    pub(crate) fn postgres_url(&self) -> anyhow::Result<Option<SecretString>> {
        let Some(url) = given_secret(self.database_url.as_ref()) else { return Ok(None) };
        ensure!(
            url.starts_with("postgres://") || url.starts_with("postgresql://"),
            "NOVO_DATABASE_URL must start with postgres://. For SQLite leave it out, and choose the folder with NOVO_DATA_DIR"
        );
        Ok(Some(url.into()))
    }

    pub(crate) fn master_key(&self) -> anyhow::Result<Option<MasterKey>> {
        given_secret(self.master_key.as_ref())
            .map(str::parse)
            .transpose()
            .context("NOVO_MASTER_KEY is malformed")
    }

    pub(crate) fn ca_file(&self) -> Option<&str> {
        given(self.ca_file.as_deref())
    }
}
