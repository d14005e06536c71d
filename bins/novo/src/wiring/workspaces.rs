use std::{fs, path::Path, sync::Arc};

use anyhow::Context;
use async_trait::async_trait;
use novo_connections::Connections;
use novo_primitives::{Ambient, NodeId};
use novo_sandbox::Bubblewrap;
use novo_workspaces::{
    CommitIdentity, IdentitySource, ProjectedSecrets, Workspaces, WorkspacesSettings,
};

use super::Data;
use crate::{data_folder::synced_line, settings::WorkspaceSettings};

/// Kept among the trees, so that whichever gateway has them is their holder.
const NODE_ID: &str = "node.id";

pub(super) fn build(
    settings: &WorkspaceSettings,
    data: &Data,
    connections: Arc<Connections>,
    secrets: Arc<dyn ProjectedSecrets>,
) -> anyhow::Result<Workspaces> {
    let folder = data.folder.workspaces();
    let node = node_id(&folder, &data.ambient)
        .with_context(|| format!("cannot use {}", folder.join(NODE_ID).display()))?;
    let service = WorkspacesSettings {
        identity: Arc::new(AppIdentity(connections)),
        secrets,
        ..settings.service(node)?
    };
    let provider = Arc::new(Bubblewrap::new(settings.sandbox(folder)?));
    let probed = provider.clone();
    tokio::spawn(async move {
        if let Err(error) = probed.probe().await {
            tracing::warn!("workspace tools will fail, while the others work: {error}");
        }
    });
    Ok(Workspaces::new(Arc::new(data.storage.clone()), provider, service, data.ambient.clone()))
}

fn node_id(folder: &Path, ambient: &Ambient) -> anyhow::Result<NodeId> {
    let path = folder.join(NODE_ID);
    if !path.try_exists()? {
        fs::create_dir_all(folder)?;
        let id: NodeId = ambient.new_id();
        synced_line(folder, &id.to_string())?.persist(&path)?;
    }
    Ok(fs::read_to_string(path)?.trim().parse()?)
}

/// Commits name the App's bot, as GitHub spells it.
struct AppIdentity(Arc<Connections>);

#[async_trait]
impl IdentitySource for AppIdentity {
    async fn identity(&self) -> CommitIdentity {
        let Ok(app) = self.0.app() else { return CommitIdentity::default() };
        let Ok(slug) = app.slug().await else { return CommitIdentity::default() };
        CommitIdentity {
            name: format!("{slug}[bot]"),
            email: format!("{slug}[bot]@users.noreply.github.com"),
        }
    }
}
