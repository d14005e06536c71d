//! Finding out which tools a source has, without letting a hung one hold up run after run.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use novo_primitives::{OrganizationId, RunId};
use novo_tools::CallContext;
use tokio::time::{Instant, sleep};

use super::{cache::Discovered, catalog::Catalog, source::Source};
use crate::{Adapters, Failure, ToolServerSession, adapters::Freshness, transport::within};

/// How long a source may hold up a run's tool list, unless its `timeoutMs` says otherwise.
pub(super) const DISCOVERY_TIME: Duration = Duration::from_secs(3);
/// The pause before a source that has failed is asked again.
pub(super) const RETRY_PAUSE: Duration = Duration::from_secs(5);
/// How long a fetched description is used before it is fetched again.
const FETCHED_LIFETIME: Duration = Duration::from_hours(1);
const STILL_HUNG: &str = "it has not answered in time since an earlier run asked";

/// Why a tool server is asked for its tools.
pub(super) enum Asking {
    /// With the session that the run already has, if any.
    ForRun(Option<Arc<dyn ToolServerSession>>),
    OnAttaching,
    AsCheck,
}

impl Source {
    pub(super) fn discovery_time(&self) -> Duration {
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

    /// A tool server that `is_in_doubt` is asked although its tools are known.
    pub(super) async fn discover(
        self: &Arc<Self>,
        context: &CallContext,
        source: &Source,
        is_in_doubt: bool,
    ) -> Result<Arc<Catalog>, Failure> {
        let (cache, key) = self.catalogs.cache_and_key(source, Some(context.run));
        let mut session = None;
        match cache.get(&key).await {
            Some(old)
                if source.is_fetched() && self.ambient.now().since(old.at) > FETCHED_LIFETIME =>
            {
                cache.invalidate(&key).await;
            }
            Some(known) => match &known.catalog.listing {
                Some(listing) if is_in_doubt || known.is_outdated(self.ambient.now()) => {
                    session = Some(listing.session.clone());
                }
                _ => return Ok(known.catalog),
            },
            None => {}
        }
        if self.catalogs.hung.get(&source.version()).await.is_some() {
            return Err(Failure::NotDone(STILL_HUNG.into()));
        }
        // A hang must be noted even if the caller has given up first.
        let (organization, run) = (context.organization, context.run);
        detached(self.clone().ask_for_run(organization, run, source.clone(), session)).await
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
        let found = self.ask(organization, source, Asking::AsCheck).await?;
        if source.is_fetched() {
            let (id, version) = source.version();
            self.catalogs.keep(id, version, found.catalog.clone(), found.at).await;
        }
        Ok(found.catalog)
    }

    async fn ask_for_run(
        self: Arc<Self>,
        organization: OrganizationId,
        run: RunId,
        source: Source,
        session: Option<Arc<dyn ToolServerSession>>,
    ) -> Result<Arc<Catalog>, Failure> {
        let (adapters, asked, started) = (self.clone(), source.clone(), Instant::now());
        // A slow download goes on, and serves the next run.
        let asking = detached(async move {
            if session.is_some() {
                adapters.relist(organization, run, &asked, Asking::ForRun(session)).await?;
            }
            adapters.ask_once(organization, Some(run), &asked).await
        });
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
        let found = cache.try_get_with(key, self.ask(organization, source, Asking::ForRun(None)));
        Ok(found.await.map_err(Arc::unwrap_or_clone)?.catalog)
    }

    /// Replaces the kept answer. It stays if the server fails.
    async fn relist(
        &self,
        organization: OrganizationId,
        run: RunId,
        source: &Source,
        asking: Asking,
    ) -> Result<(), Failure> {
        let (cache, key) = self.catalogs.cache_and_key(source, Some(run));
        let replace = async {
            cache.insert(key, self.ask(organization, source, asking).await?).await;
            self.catalogs.standings.note_answer(source, run);
            Ok::<_, Failure>(())
        };
        let replaced = self.catalogs.relisting.try_get_with(key, replace).await;
        self.catalogs.relisting.invalidate(&key).await;
        replaced.map_err(Arc::unwrap_or_clone)
    }

    pub(super) async fn ask(
        &self,
        organization: OrganizationId,
        source: &Source,
        asking: Asking,
    ) -> Result<Discovered, Failure> {
        let catalog = match source {
            Source::Server(server) => {
                Box::pin(self.list_server(organization, server, source.discovery_time(), asking))
                    .await?
            }
            Source::Connection(connection) => {
                self.read_description(organization, connection).await?
            }
        };
        self.catalogs.hung.invalidate(&source.version()).await;
        Ok(Discovered { catalog, at: self.ambient.now(), failed_at: None })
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
