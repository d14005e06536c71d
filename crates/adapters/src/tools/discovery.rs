//! Finding out which tools a source has, without letting a hung one hold up run after run.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use novo_primitives::{OrganizationId, RunId};
use novo_tools::CallContext;
use tokio::time::{Instant, sleep};

use super::{cache::Discovered, catalog::Catalog, description::compute, source::Source};
use crate::{Adapters, Failure, ToolServer, adapters::Freshness, transport::within};

/// How long a source may hold up a run's tool list, unless its `timeoutMs` says otherwise.
const DISCOVERY_TIME: Duration = Duration::from_secs(3);
/// The pause before a hung source is asked again.
const RETRY_PAUSE: Duration = Duration::from_secs(5);
/// How long a fetched description is used before it is fetched again.
const FETCHED_LIFETIME: Duration = Duration::from_hours(1);
const STILL_HUNG: &str = "it has not answered in time since an earlier run asked";

impl Source {
    fn discovery_time(&self) -> Duration {
        let timeout = match self {
            Self::Server(server) => server.config.timeout_ms,
            Self::Connection(connection) => connection.config.timeout_ms,
        };
        timeout.map_or(DISCOVERY_TIME, Duration::from)
    }

    fn is_fetched(&self) -> bool {
        matches!(self, Self::Connection(connection) if connection.config.spec_url.is_some())
    }

    /// Whether an attempt that began at `started` failed for lack of an answer.
    fn has_hung<T>(&self, outcome: &Result<T, Failure>, started: Instant) -> bool {
        let is_remote = matches!(self, Self::Server(_)) || self.is_fetched();
        is_remote && outcome.is_err() && started.elapsed() >= self.discovery_time()
    }
}

impl Adapters {
    /// Closes the sessions that this node holds with tool servers for a run that has ended.
    pub async fn end_run(&self, run: RunId) {
        self.catalogs.end_run(run).await;
    }

    pub(super) async fn discover(
        self: &Arc<Self>,
        context: &CallContext,
        source: &Source,
    ) -> Result<Arc<Catalog>, Failure> {
        let (cache, key) = self.catalogs.cache_and_key(source, Some(context.run));
        match cache.get(&key).await {
            Some(old)
                if source.is_fetched() && self.ambient.now().since(old.at) > FETCHED_LIFETIME =>
            {
                cache.invalidate(&key).await;
            }
            Some(known) => return Ok(known.catalog),
            None => {}
        }
        if self.catalogs.hung.get(&source.version()).await.is_some() {
            return Err(Failure::NotDone(STILL_HUNG.into()));
        }
        // A hang must be noted even if the caller has given up first.
        detached(self.clone().first_ask(context.organization, context.run, source.clone())).await
    }

    /// Asks a source again, outside any run. A stored description cannot have changed, so its
    /// cached catalog serves.
    pub(super) async fn rediscover(
        &self,
        organization: OrganizationId,
        source: &Source,
    ) -> Result<Arc<Catalog>, Failure> {
        if matches!(source, Source::Connection(_)) && !source.is_fetched() {
            return self.ask_once(organization, None, source).await;
        }
        let found = self.ask(organization, source).await?;
        if source.is_fetched() {
            let (id, version) = source.version();
            self.catalogs.keep(id, version, found.catalog.clone(), found.at).await;
        }
        Ok(found.catalog)
    }

    async fn first_ask(
        self: Arc<Self>,
        organization: OrganizationId,
        run: RunId,
        source: Source,
    ) -> Result<Arc<Catalog>, Failure> {
        let (adapters, asked, started) = (self.clone(), source.clone(), Instant::now());
        // A slow download goes on, and serves the next run.
        let asking =
            detached(async move { adapters.ask_once(organization, Some(run), &asked).await });
        let found = if source.is_fetched() {
            within(source.discovery_time().max(DISCOVERY_TIME), asking).await
        } else {
            asking.await
        };
        if source.has_hung(&found, started)
            && self.catalogs.hung.entry(source.version()).or_default().await.is_fresh()
        {
            tokio::spawn(watch(Arc::downgrade(&self), organization, source));
        }
        found
    }

    /// Callers who ask together share one request, and its answer is kept.
    async fn ask_once(
        &self,
        organization: OrganizationId,
        run: Option<RunId>,
        source: &Source,
    ) -> Result<Arc<Catalog>, Failure> {
        let (cache, key) = self.catalogs.cache_and_key(source, run);
        let found = cache.try_get_with(key, self.ask(organization, source)).await;
        Ok(found.map_err(Arc::unwrap_or_clone)?.catalog)
    }

    async fn ask(
        &self,
        organization: OrganizationId,
        source: &Source,
    ) -> Result<Discovered, Failure> {
        let catalog = match source {
            Source::Server(server) => {
                self.connect(organization, &server.config, source.discovery_time()).await?
            }
            Source::Connection(connection) => {
                self.read_description(organization, connection).await?
            }
        };
        self.catalogs.hung.invalidate(&source.version()).await;
        Ok(Discovered { catalog, at: self.ambient.now() })
    }

    async fn connect(
        &self,
        organization: OrganizationId,
        server: &ToolServer,
        limit: Duration,
    ) -> Result<Arc<Catalog>, Failure> {
        let auth = server.auth.as_ref();
        let credential = self.credential(organization, auth, Freshness::Recent).await?;
        let (url, version) = (server.url.as_url(), server.protocol_version);
        let connected = within(limit, self.tool_servers.connect(url, version, &credential.headers));
        let (session, tools) =
            connected.await.map_err(|failure| credential.hidden_in_failure(failure))?;
        let server = server.clone();
        Ok(compute(move || Catalog::of_server(&server, &session, tools, &credential)).await.into())
    }

    /// A source that another node has changed or deleted is not asked.
    async fn still_hangs(&self, organization: OrganizationId, source: &Source) -> bool {
        let current = self.source(organization, source.id(), Freshness::Current).await;
        let started = Instant::now();
        current.is_ok_and(|current| current.version() == source.version())
            && source.has_hung(&self.rediscover(organization, source).await, started)
    }
}

/// Asks a hung source in the runs' place, until it answers or no run wants it any more.
async fn watch(adapters: Weak<Adapters>, organization: OrganizationId, source: Source) {
    loop {
        sleep(RETRY_PAUSE).await;
        let Some(adapters) = adapters.upgrade() else { return };
        let (hung, version) = (&adapters.catalogs.hung, source.version());
        if !hung.contains_key(&version) || !adapters.still_hangs(organization, &source).await {
            return hung.invalidate(&version).await;
        }
    }
}

/// Runs `work` to its end, even if its caller leaves.
async fn detached<T: Send + 'static>(
    work: impl Future<Output = Result<T, Failure>> + Send + 'static,
) -> Result<T, Failure> {
    tokio::spawn(work).await.map_err(|error| Failure::NotDone(error.to_string()))?
}
