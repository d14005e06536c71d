//! Every setting is a flag and a `NOVO_*` variable.

mod github;
mod oidc;
mod outbound;
mod workspaces;

use std::{net::SocketAddr, num::NonZeroU16, path::PathBuf};

use anyhow::{Context, ensure};
use clap::Args;
use novo_node::{Addresses, Builder, DataOptions, GithubOptions, Node, Tls};
use novo_primitives::{ExposeSecret, SecretString};

pub(crate) use self::{github::GithubSettings, workspaces::WorkspaceSettings};
use crate::logging::LogSettings;

pub(crate) const DEFAULT_LISTEN: &str = "127.0.0.1:8787";

#[derive(Args)]
pub(crate) struct ServeSettings {
    #[command(flatten)]
    pub(crate) address: AddressSettings,

    /// Calls that one run may make in a minute; 0 is off
    #[arg(long, env = "NOVO_RUN_CALLS_PER_MINUTE", value_name = "COUNT")]
    #[arg(default_value_t = Builder::DEFAULT_RUN_CALLS_PER_MINUTE)]
    pub(crate) run_calls_per_minute: u32,
    /// How long a local agent's `git` or `gh` waits for an approval
    #[arg(long, env = "NOVO_APPROVAL_WAIT_SECONDS", value_name = "SECONDS")]
    #[arg(default_value_t = Builder::DEFAULT_APPROVAL_WAIT_SECONDS)]
    pub(crate) approval_wait_seconds: u16,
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
    #[arg(default_value_t = GithubOptions::default().mirror_bytes >> 20)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..1 << 32))]
    pub(crate) git_mirror_mib: u64,

    #[command(flatten)]
    pub(crate) data: DataSettings,

    #[command(flatten)]
    pub(crate) github: GithubSettings,

    #[command(flatten)]
    pub(crate) oidc: oidc::ProviderSettings,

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

/// The system's certificates, and those in `ca_file`.
pub(crate) fn tls(ca_file: Option<&str>) -> Result<Tls, novo_node::Error> {
    given(ca_file).map_or_else(|| Ok(Tls::default()), |file| Tls::also_trusting(file.as_ref()))
}

/// `setting` is the name of the variable that `listen` came from.
async fn resolve(listen: &str, setting: &str) -> anyhow::Result<SocketAddr> {
    let addresses = tokio::net::lookup_host(listen.trim()).await.ok();
    let address = addresses.and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    address
        .with_context(|| format!("{setting} must be an address and a port, such as 127.0.0.1:8787"))
}

impl ServeSettings {
    pub(crate) fn builder(&self) -> anyhow::Result<Builder> {
        let mirror_bytes = self.git_mirror_mib << 20;
        Ok(Node::builder(self.data.options()?)
            .github(GithubOptions { mirror_bytes, ..self.github.options()? })
            .oidc(self.oidc.options()?)
            .outbound(self.outbound.options()?)
            .workspaces(self.workspaces.options()?)
            .bubblewrap(self.workspaces.bubblewrap()?)
            .run_calls_per_minute(self.run_calls_per_minute)
            .approval_wait_seconds(self.approval_wait_seconds)
            .record_retention_days(NonZeroU16::new(self.record_retention_days)))
    }

    pub(crate) async fn addresses(&self) -> anyhow::Result<Addresses> {
        let mut addresses = self.address.resolve().await?;
        if let Some(listen) = given(self.metrics_listen.as_deref()) {
            addresses.metrics = Some(resolve(listen, "NOVO_METRICS_LISTEN").await?);
        }
        Ok(addresses)
    }
}

impl AddressSettings {
    pub(crate) async fn resolve(&self) -> anyhow::Result<Addresses> {
        Ok(Addresses {
            listen: resolve(&self.listen, "NOVO_LISTEN").await?,
            metrics: None,
            public_url: given(self.public_url.as_deref()).map(str::to_owned),
        })
    }
}

impl DataSettings {
    pub(crate) fn options(&self) -> anyhow::Result<DataOptions> {
        let platforms = || Some(dirs::data_dir()?.join("novo"));
        let folder = given(self.data_dir.as_deref()).map(PathBuf::from).or_else(platforms);
        let master_key = given_secret(self.master_key.as_ref()).map(str::parse).transpose();
        Ok(DataOptions {
            folder: folder.context("this system has no usual data folder. Set NOVO_DATA_DIR")?,
            postgres_url: self.postgres_url()?,
            master_key: master_key.context("NOVO_MASTER_KEY is malformed")?,
            tls: tls(self.ca_file.as_deref())?,
        })
    }

    fn postgres_url(&self) -> anyhow::Result<Option<SecretString>> {
        let Some(url) = given_secret(self.database_url.as_ref()) else { return Ok(None) };
        ensure!(
            url.starts_with("postgres://") || url.starts_with("postgresql://"),
            "NOVO_DATABASE_URL must start with postgres://. For SQLite leave it out, and choose the folder with NOVO_DATA_DIR"
        );
        Ok(Some(url.into()))
    }
}
