use std::sync::Arc;

use novo_connections::Connections;
use novo_git_transport::{GitTransport, Limits, TransportSettings};
use novo_network::Network;
use novo_workspace_git::WorkspaceGit;
use novo_workspaces::Workspaces;
use tokio::task::JoinSet;

use crate::{Builder, Data, Error};

pub(super) fn build(
    builder: &Builder,
    data: &Data,
    network: &Network,
    connections: &Arc<Connections>,
    workspaces: Workspaces,
    tasks: &mut JoinSet<()>,
) -> Result<WorkspaceGit, Error> {
    let settings = TransportSettings {
        web_url: builder.github.client.urls.web().clone(),
        folder: data.folder.mirrors()?,
        limits: Limits { mirror_bytes: builder.github.mirror_bytes, ..Limits::default() },
    };
    let transport =
        GitTransport::new(settings, network, connections.clone(), data.ambient.clone())?;
    tasks.spawn(transport.clone().follow_grants());
    Ok(WorkspaceGit::new(workspaces, Arc::new(transport), builder.delivery))
}
