//! `novo serve`.

use std::{future::pending, time::Duration};

use prometheus_client::registry::Registry;
use rustix::process::Signal as SignalNumber;
use tokio::{
    signal::unix::{Signal, SignalKind, signal},
    task::JoinSet,
    time::timeout,
};

use crate::{
    logging,
    node::Claimed,
    server::{self, Reserved},
    settings::{ServeSettings, given},
};

/// How long open requests may take to finish. Calls are waited for beyond this.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(25);

pub(crate) async fn run(settings: ServeSettings) -> anyhow::Result<()> {
    logging::start(&settings.log)?;
    let claimed = Claimed::open(&settings).await?;
    let reserved = Reserved::bind(&settings.address.listen, "NOVO_LISTEN").await?;
    let metrics = match given(settings.metrics_listen.as_deref()) {
        Some(listen) => Some(Reserved::bind(listen, "NOVO_METRICS_LISTEN").await?.listen()?),
        None => None,
    };
    let address = reserved.address()?;
    let node = claimed.start(&settings, settings.address.public_url(address)?).await?;
    let (gateway, data) = (node.gateway(), node.data());
    let mut signals = Signals {
        terminate: signal(SignalKind::terminate())?,
        interrupt: signal(SignalKind::interrupt())?,
    };

    // Left alone, this signal would end the process where a file reaches its size limit. Caught,
    // the limit is a failed write, like a full disk.
    let _file_too_large = signal(SignalKind::from_raw(SignalNumber::XFSZ.as_raw()))?;
    let listener = reserved.listen()?;
    tracing::info!(data = %data.folder.path().display(), "listening on http://{address}");
    node.log_warnings().await?;
    super::console::announce(data, &gateway.settings().public_url).await?;

    let mut jobs = JoinSet::new();
    let mut registry = Registry::with_prefix("novo");
    let router = node.router_with_metrics(&mut registry);
    if let Some(listener) = metrics {
        tracing::info!("metrics are at http://{}/metrics", listener.local_addr()?);
        let router = novo_http::metrics_router(gateway.clone(), registry);
        jobs.spawn(async { drop(server::accept_until(pending(), listener, router).await) });
    }
    let connections = server::accept_until(signals.next(), listener, router).await;

    tracing::info!("draining; a second signal stops at once");
    drop(jobs);
    node.begin_shutdown();
    tokio::select! {
        () = async {
            let _ = timeout(DRAIN_TIMEOUT, connections.shutdown()).await;
            node.shutdown().await;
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
