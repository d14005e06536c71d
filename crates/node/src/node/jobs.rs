//! What a node does on a timer.

use std::{fmt::Display, num::NonZeroU16, time::Duration};

use novo_runtime::Gateway;
use novo_storage::Storage;
use tokio::task::JoinSet;

const SYNC_INTERVAL: Duration = Duration::from_mins(1);
const APP_INTERVAL: Duration = Duration::from_secs(2);
const SWEEP_INTERVAL: Duration = Duration::from_secs(5);
const WORKSPACE_UPKEEP_INTERVAL: Duration = Duration::from_secs(2);
const RETENTION_INTERVAL: Duration = Duration::from_hours(1);

/// They stop when the set is dropped. Each is safe to run on every node.
pub(super) fn start(
    jobs: &mut JoinSet<()>,
    gateway: &Gateway,
    storage: Storage,
    retention_days: Option<NonZeroU16>,
) {
    let notifying = gateway.clone();
    jobs.spawn(async move { notifying.operations().deliver_notices().await });
    jobs.spawn(every(APP_INTERVAL, "loading the GitHub App", gateway.clone(), async |gateway| {
        gateway.operations().load_github_app().await
    }));
    jobs.spawn(every(SYNC_INTERVAL, "syncing connections", gateway.clone(), async |gateway| {
        gateway.operations().sync_connections().await
    }));
    jobs.spawn(every(
        SWEEP_INTERVAL,
        "reconciling unknown outcomes",
        gateway.clone(),
        async |gateway| gateway.calls().sweep_unknown_outcomes().await,
    ));
    jobs.spawn(every(
        WORKSPACE_UPKEEP_INTERVAL,
        "workspace upkeep",
        gateway.clone(),
        async |gateway| gateway.operations().maintain_workspaces().await,
    ));
    jobs.spawn(every(
        RETENTION_INTERVAL,
        "sweeping old workspaces",
        gateway.clone(),
        async |gateway| gateway.operations().sweep_workspaces().await,
    ));
    jobs.spawn(every(
        RETENTION_INTERVAL,
        "deleting old records",
        storage,
        move |storage| async move { storage.delete_old_records(retention_days).await },
    ));
}

async fn every<S: Clone, T, E: Display, F: Future<Output = Result<T, E>>>(
    pause: Duration,
    name: &str,
    subject: S,
    job: impl Fn(S) -> F,
) {
    loop {
        if let Err(error) = job(subject.clone()).await {
            tracing::warn!(%error, "{name} failed, and will be tried again");
        }
        tokio::time::sleep(pause).await;
    }
}
