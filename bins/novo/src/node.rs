//! One running gateway, without a server.

mod jobs;

use std::{fs::File, num::NonZeroU16};

use axum::Router;
use clap::{Args, Command, FromArgMatches};
use novo_runtime::{Gateway, HealthStore};
use parking_lot::Mutex;
use prometheus_client::registry::Registry;
use tokio::task::JoinSet;

use crate::{
    settings::ServeSettings,
    wiring::{self, Data},
};

/// A gateway with its database and its background jobs. Serve its [`router`](Self::router).
pub struct Node {
    gateway: Gateway,
    claimed: Claimed,
    jobs: Mutex<JoinSet<()>>,
}

/// Data that no other gateway uses, with its secrets open.
pub(crate) struct Claimed {
    data: Data,
    _lock: File,
}

impl Claimed {
    pub(crate) async fn open(settings: &ServeSettings) -> anyhow::Result<Self> {
        let data = Data::open(&settings.data).await?;
        let lock = data.folder.lock()?;
        data.unlock(&settings.data).await?;
        Ok(Self { data, _lock: lock })
    }

    pub(crate) async fn start(
        self,
        settings: &ServeSettings,
        public_url: String,
    ) -> anyhow::Result<Node> {
        let data = &self.data;
        let gateway = wiring::gateway(settings, data, public_url)?;
        if !data.is_shared {
            data.storage.abandon_writes_in_flight().await?;
        }
        gateway.operations().load_github_app().await?;
        let retention_days = NonZeroU16::new(settings.record_retention_days);
        let jobs = jobs::start(&gateway, data.storage.clone(), retention_days).into();
        Ok(Node { gateway, claimed: self, jobs })
    }
}

impl Node {
    /// `public_url` is where the router will be served, with any prefix. The other settings are
    /// those of `novo serve`: these `flags`, and the `NOVO_*` variables.
    ///
    /// It sets the process's umask, so that what the gateway creates is its owner's alone.
    pub async fn start(public_url: &str, flags: &[&str]) -> anyhow::Result<Self> {
        let first = ["novo", "--public-url", public_url];
        let command = ServeSettings::augment_args(Command::new("novo"));
        let matches = command.try_get_matches_from(first.iter().chain(flags))?;
        let settings = ServeSettings::from_arg_matches(&matches)?;
        let public_url = crate::settings::base_url(public_url)?;
        let node = Claimed::open(&settings).await?.start(&settings, public_url).await?;
        node.log_warnings().await?;
        Ok(node)
    }

    /// For managing agents and calling tools without HTTP.
    pub fn gateway(&self) -> &Gateway {
        &self.gateway
    }

    /// The REST API, `/mcp`, GitHub's callbacks and the console.
    pub fn router(&self) -> Router {
        self.router_with_metrics(&mut Registry::default())
    }

    /// The same, with the duration of its requests counted in `registry`.
    pub fn router_with_metrics(&self, registry: &mut Registry) -> Router {
        let api = novo_http::router(self.gateway.clone());
        let routes = novo_console::router(self.gateway.clone(), api.clone()).merge(api);
        novo_http::observe(routes, self.gateway.clone(), &self.data().ambient, registry)
    }

    /// Stops the jobs and ends event streams, so that a server can drain.
    pub fn begin_shutdown(&self) {
        self.jobs.lock().abort_all();
        self.gateway.begin_shutdown();
    }

    /// Waits until every call is settled and recorded.
    pub async fn shutdown(&self) {
        self.begin_shutdown();
        self.gateway.shutdown().await;
    }

    pub(crate) fn data(&self) -> &Data {
        &self.claimed.data
    }

    pub(crate) async fn log_warnings(&self) -> anyhow::Result<()> {
        if let Err(advice) = self.gateway.operations().check_github_app() {
            tracing::warn!("{advice}");
        }
        if self.data().storage.are_writes_held().await? {
            tracing::warn!(
                "this database was restored: no write is sent until `novo restore --confirm`"
            );
        }
        Ok(())
    }
}
