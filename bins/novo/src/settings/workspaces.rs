use std::{path::PathBuf, time::Duration};

use anyhow::{Context, ensure};
use clap::{Args, builder::RangedU64ValueParser};
use novo_node::{BubblewrapOptions, WorkspaceOptions};
use novo_sandbox::Limits;

use super::given;

const MIB: u64 = 1 << 20;

#[derive(Args)]
#[command(next_help_heading = "Workspaces")]
pub(crate) struct WorkspaceSettings {
    /// Comma-separated hosts that a workspace reaches when its agent sets no `network` [default: none]
    #[arg(long = "workspace-network", env = "NOVO_WORKSPACE_NETWORK", value_name = "HOSTS")]
    network: Option<String>,

    /// How long an unused sandbox keeps running; its files stay
    #[arg(long = "workspace-idle-seconds", env = "NOVO_WORKSPACE_IDLE_SECONDS")]
    #[arg(default_value_t = WorkspaceOptions::default().idle_stop.as_secs(), value_name = "SECONDS")]
    idle_seconds: u64,

    /// How long an unused workspace is kept; 0 is for ever
    #[arg(long = "workspace-retention-days", env = "NOVO_WORKSPACE_RETENTION_DAYS")]
    #[arg(default_value_t = WorkspaceOptions::DEFAULT_RETENTION_DAYS, value_name = "DAYS")]
    retention_days: u16,

    /// How many agents' sandboxes this node runs at once
    #[arg(long = "workspace-sandboxes", env = "NOVO_WORKSPACE_SANDBOXES", value_name = "COUNT")]
    #[arg(default_value_t = WorkspaceOptions::default().max_sandboxes)]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..1 << 20))]
    sandboxes: usize,

    /// Memory for each sandbox
    #[arg(long = "workspace-memory-mib", env = "NOVO_WORKSPACE_MEMORY_MIB", value_name = "MIB")]
    #[arg(default_value_t = Limits::default().memory_bytes / MIB, value_parser = clap::value_parser!(u64).range(1024..1 << 32))]
    memory_mib: u64,

    /// Disk for each workspace
    #[arg(long = "workspace-disk-mib", env = "NOVO_WORKSPACE_DISK_MIB", value_name = "MIB")]
    #[arg(default_value_t = Limits::default().disk_bytes / MIB, value_parser = clap::value_parser!(u64).range(1..1 << 32))]
    disk_mib: u64,

    /// Comma-separated folders that workspaces see read-only, each with its `bin` on their PATH [default: none]
    #[arg(
        long = "workspace-toolchains",
        env = "NOVO_WORKSPACE_TOOLCHAINS",
        value_name = "FOLDERS"
    )]
    toolchains: Option<String>,

    /// The bubblewrap program [default: `bwrap` on the PATH]
    #[arg(long, env = "NOVO_BUBBLEWRAP", value_name = "FILE")]
    bubblewrap: Option<String>,

    /// What other nodes call this one when it holds a workspace [default: the host name]
    #[arg(long, env = "NOVO_NODE_NAME", value_name = "NAME")]
    node_name: Option<String>,
}

fn items(list: Option<&str>) -> impl Iterator<Item = &str> {
    list.unwrap_or_default().split(',').filter_map(|item| given(Some(item)))
}

impl WorkspaceSettings {
    pub(crate) fn options(&self) -> anyhow::Result<WorkspaceOptions> {
        let node_name = given(self.node_name.as_deref()).map(str::parse).transpose();
        let hosts = items(self.network.as_deref()).map(|host| {
            host.parse().with_context(|| format!("NOVO_WORKSPACE_NETWORK holds `{host}`"))
        });
        let retention_hours = 24 * u64::from(self.retention_days);
        Ok(WorkspaceOptions {
            network: hosts.collect::<Result<_, _>>()?,
            max_sandboxes: self.sandboxes,
            idle_stop: Duration::from_secs(self.idle_seconds),
            retention: (retention_hours > 0).then(|| Duration::from_hours(retention_hours)),
            node_name: node_name
                .map_err(anyhow::Error::msg)
                .context("NOVO_NODE_NAME is malformed")?,
        })
    }

    pub(crate) fn bubblewrap(&self) -> anyhow::Result<BubblewrapOptions> {
        let toolchains: Vec<_> = items(self.toolchains.as_deref()).map(PathBuf::from).collect();
        for folder in &toolchains {
            ensure!(
                folder.is_absolute() && folder.is_dir(),
                "NOVO_WORKSPACE_TOOLCHAINS holds `{}`, which is not the absolute path of a folder",
                folder.display()
            );
        }
        let (memory_bytes, disk_bytes) = (self.memory_mib * MIB, self.disk_mib * MIB);
        Ok(BubblewrapOptions {
            program: given(self.bubblewrap.as_deref()).map(PathBuf::from),
            toolchains,
            limits: Limits { memory_bytes, disk_bytes, ..Limits::default() },
        })
    }
}
