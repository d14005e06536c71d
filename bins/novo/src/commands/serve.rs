//! `novo serve`.

use std::{fmt::Display, future::pending, num::NonZeroU16, time::Duration};

use novo_runtime::{Gateway, HealthStore};
use prometheus_client::registry::Registry;
use rustix::process::Signal as SignalNumber;
use tokio::{
    signal::unix::{Signal, SignalKind, signal},
    task::JoinSet,
    time::timeout,
};

use crate::{
    logging,
    server::{self, Reserved},
    settings::{ServeSettings, given},
    wiring::{self, Data},
};

const SYNC_INTERVAL: Duration = Duration::from_mins(1);
const APP_INTERVAL: Duration = Duration::from_secs(2);
const SWEEP_INTERVAL: Duration = Duration::from_secs(5);
const WORKSPACE_UPKEEP_INTERVAL: Duration = Duration::from_secs(2);
const RETENTION_INTERVAL: Duration = Duration::from_hours(1);
/// How long open requests may take to finish. Calls are waited for beyond this.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(25);

pub(crate) async fn run(settings: ServeSettings) -> anyhow::Result<()> {
    logging::start(&settings.log)?;
    let data = Data::open(&settings.data).await?;
    let _lock = data.folder.lock()?;
    data.unlock(&settings.data).await?;
    let reserved = Reserved::bind(&settings.address.listen, "NOVO_LISTEN").await?;
    let metrics = match given(settings.metrics_listen.as_deref()) {
        Some(listen) => Some(Reserved::bind(listen, "NOVO_METRICS_LISTEN").await?.listen()?),
        None => None,
    };
    let address = reserved.address()?;
    let gateway = wiring::gateway(&settings, &data, settings.address.public_url(address)?)?;
    if !data.is_shared {
        data.storage.abandon_writes_in_flight().await?;
    }
    gateway.connections().load_created_app().await?;
    let mut signals = Signals {
        terminate: signal(SignalKind::terminate())?,
        interrupt: signal(SignalKind::interrupt())?,
    };

    // Left alone, this signal would end the process where a file reaches its size limit. Caught,
    // the limit is a failed write, like a full disk.
    let _file_too_large = signal(SignalKind::from_raw(SignalNumber::XFSZ.as_raw()))?;
    let listener = reserved.listen()?;
    tracing::info!(data = %data.folder.path().display(), "listening on http://{address}");
    if let Err(advice) = gateway.connections().app() {
        tracing::warn!("{advice}");
    }
    if data.storage.are_writes_held().await? {
        tracing::warn!(
            "this database was restored: no write is sent until `novo restore --confirm`"
        );
    }
    super::console::announce(&data, &gateway.settings().public_url).await?;

    let mut jobs = start_jobs(&gateway);
    let (storage, days) = (data.storage.clone(), NonZeroU16::new(settings.record_retention_days));
    jobs.spawn(every(
        RETENTION_INTERVAL,
        "deleting old records",
        storage,
        move |storage| async move { storage.delete_old_records(days).await },
    ));
    let mut registry = Registry::with_prefix("novo");
    let api = novo_http::router(gateway.clone());
    let router = novo_http::observe(
        novo_console::router(gateway.clone(), api.clone()).merge(api),
        gateway.clone(),
        &data.ambient,
        &mut registry,
    );
    if let Some(listener) = metrics {
        tracing::info!("metrics are at http://{}/metrics", listener.local_addr()?);
        let router = novo_http::metrics_router(gateway.clone(), registry);
        jobs.spawn(async { drop(server::accept_until(pending(), listener, router).await) });
    }
    let connections = server::accept_until(signals.next(), listener, router).await;

    tracing::info!("draining; a second signal stops at once");
    drop(jobs);
    gateway.begin_shutdown();
    tokio::select! {
        () = async {
            let _ = timeout(DRAIN_TIMEOUT, connections.shutdown()).await;
            gateway.shutdown().await;
        } => tracing::info!("stopped"),
        () = signals.next() => anyhow::bail!("stopped early; writes that were in flight now have an unknown outcome"),
    }
    Ok(())
}

struct Signals {
    terminate: Signal,
    interrupt: Signal,
}

impl Signals {
    async fn next(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
}

/// They stop when the set is dropped. Each is safe to run on every node.
fn start_jobs(gateway: &Gateway) -> JoinSet<()> {
    let mut jobs = JoinSet::new();
    jobs.spawn(every(APP_INTERVAL, "loading the GitHub App", gateway.clone(), async |gateway| {
        gateway.connections().load_created_app().await
    }));
    jobs.spawn(every(SYNC_INTERVAL, "syncing connections", gateway.clone(), async |gateway| {
        gateway.connections().sync_due().await
    }));
    jobs.spawn(every(
        SWEEP_INTERVAL,
        "reconciling unknown outcomes",
        gateway.clone(),
        async |gateway| gateway.sweep_unknown_outcomes().await,
    ));
    jobs.spawn(every(
        WORKSPACE_UPKEEP_INTERVAL,
        "workspace upkeep",
        gateway.clone(),
        async |gateway| gateway.workspaces().maintain().await,
    ));
    jobs.spawn(every(
        RETENTION_INTERVAL,
        "sweeping old workspaces",
        gateway.clone(),
        async |gateway| gateway.workspaces().sweep().await,
    ));
    jobs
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
