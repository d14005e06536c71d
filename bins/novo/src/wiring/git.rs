use std::sync::Arc;

use novo_connections::Connections;
use novo_git_boundary::{Delivery, WorkspaceGit};
use novo_git_transport::{GitTransport, Limits, TransportSettings};
use novo_workspaces::Workspaces;

use super::Data;
use crate::settings::ServeSettings;

const FOLDER: &str = "mirrors";

pub(super) fn build(
    settings: &ServeSettings,
    data: &Data,
    connections: &Arc<Connections>,
    workspaces: Workspaces,
) -> anyhow::Result<WorkspaceGit> {
    let settings = TransportSettings {
        web_url: settings.github.client()?.urls.web().clone(),
        folder: data.folder.path().join(FOLDER),
        limits: Limits { mirror_bytes: settings.git_mirror_mib << 20, ..Limits::default() },
    };
    let transport =
        GitTransport::new(settings, &data.tls, connections.clone(), data.ambient.clone())?;
    tokio::spawn(transport.clone().follow_grants());
    Ok(WorkspaceGit::new(workspaces, Arc::new(transport), Delivery::Packs))
}
