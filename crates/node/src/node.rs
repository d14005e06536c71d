//! One running gateway, without a server.

mod jobs;

use std::fs::File;

use axum::Router;
use novo_github_client::GithubUrls;
use novo_runtime::{Gateway, HealthStore};
use parking_lot::Mutex;
use prometheus_client::registry::Registry;
use tokio::task::JoinSet;

use crate::{Builder, Data, DataOptions, Error, wiring};

/// A gateway with its database and its background jobs. Serve its [`router`](Self::router).
pub struct Node {
    gateway: Gateway,
    exclusive: ExclusiveData,
    jobs: Mutex<JoinSet<()>>,
    github_urls: GithubUrls,
    own_routes: Router<Gateway>,
}

/// Data whose folder no other gateway uses, with its secrets open.
pub(crate) struct ExclusiveData {
    data: Data,
    _lock: File,
}

impl ExclusiveData {
    pub(crate) async fn lock(data: Data) -> Result<Self, Error> {
        let lock = data.folder.lock()?;
        data.unlock().await?;
        Ok(Self { data, _lock: lock })
    }
}

impl Node {
    pub fn builder(data: DataOptions) -> Builder {
        Builder::new(data)
    }

    pub(crate) async fn start(
        exclusive: ExclusiveData,
        builder: Builder,
        public_url: String,
    ) -> Result<Self, Error> {
        let (data, mut jobs) = (&exclusive.data, JoinSet::new());
        let gateway = wiring::gateway(&builder, data, public_url, &mut jobs)?;
        if !data.is_shared {
            data.storage.abandon_writes_in_flight().await?;
        }
        gateway.operations().load_github_app().await.map_err(Error::CreatedApp)?;
        if builder.runs_jobs {
            jobs::start(&mut jobs, &gateway, data.storage.clone(), builder.record_retention_days);
        }
        let github_urls = builder.github.client.urls.clone();
        Ok(Self { gateway, exclusive, jobs: jobs.into(), github_urls, own_routes: builder.routes })
    }

    /// For managing agents and calling tools without HTTP.
    pub fn gateway(&self) -> &Gateway {
        &self.gateway
    }

    /// The REST API, `/mcp`, git, GitHub's API and callbacks, and the console.
    pub fn router(&self) -> Router {
        self.router_with_metrics(&mut Registry::default())
    }

    /// The same, with the duration of its requests counted in `registry`.
    pub fn router_with_metrics(&self, registry: &mut Registry) -> Router {
        let api = novo_http::router(self.gateway.clone());
        let github_host = novo_github_host::router(self.gateway.clone(), self.github_urls.api());
        let routes =
            novo_console::router(self.gateway.clone(), api.clone()).merge(api).merge(github_host);
        let routes = routes.merge(novo_git_host::router(self.gateway.clone()));
        let routes = routes.merge(self.own_routes.clone().with_state(self.gateway.clone()));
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

    pub fn data(&self) -> &Data {
        &self.exclusive.data
    }

    pub(crate) async fn log_warnings(&self) -> Result<(), Error> {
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
