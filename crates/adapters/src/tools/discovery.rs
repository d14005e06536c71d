//! Finding out which tools a source has, once, and `test`.

use std::{sync::Arc, time::Duration};

use http::{HeaderMap, Method};
use moka::future::Cache;
use novo_primitives::{InvalidField, OrganizationId, RunId, Timestamp};
use novo_tool_catalog::{CallContext, ToolSpec};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::time::Instant;

use super::{Skipped, catalog::Catalog, source::Source};
use crate::{
    AdapterError, AdapterId, Adapters, DocumentChange, Endpoint, Failure, HttpConnection,
    HttpRequest, MAX_DOCUMENT_BYTES, ToolServer, adapters::Freshness, openapi::Api,
    resource::Loaded,
};

/// The longest that one server may hold up a run's tool list.
const DISCOVERY_TIME: Duration = Duration::from_secs(3);
/// The same for a server that hung when it was last asked, and has not answered since.
const SHORT_DISCOVERY_TIME: Duration = Duration::from_millis(500);
const MAX_HUNG_SOURCES: u64 = 10_000;
/// How long a fetched description is used before it is fetched again.
const FETCHED_LIFETIME: Duration = Duration::from_hours(1);
/// Also how long a tool server's session outlasts its last use.
const SERVER_IDLE_TIME: Duration = Duration::from_mins(30);
/// Clears out the versions that another node has replaced.
const API_IDLE_TIME: Duration = Duration::from_hours(24);
const MAX_CACHED_BYTES: u64 = 256 * 1024 * 1024;

/// A source at one version. A tool server's session may hold state, so each run has its own.
type Key = (AdapterId, u32, Option<RunId>);

#[derive(Clone)]
struct Discovered {
    catalog: Arc<Catalog>,
    at: Timestamp,
}

pub(crate) struct Catalogs {
    servers: Cache<Key, Discovered>,
    apis: Cache<Key, Discovered>,
    /// The sources, each at one version, that get only [`SHORT_DISCOVERY_TIME`].
    hung: Cache<(AdapterId, u32), ()>,
}

impl Default for Catalogs {
    fn default() -> Self {
        let cache = || {
            let weight =
                |_: &Key, each: &Discovered| each.catalog.weight.try_into().unwrap_or(u32::MAX);
            let recent_first = moka::policy::EvictionPolicy::lru();
            Cache::builder()
                .max_capacity(MAX_CACHED_BYTES)
                .weigher(weight)
                .eviction_policy(recent_first)
        };
        Self {
            servers: cache().time_to_idle(SERVER_IDLE_TIME).build(),
            apis: cache().time_to_idle(API_IDLE_TIME).build(),
            hung: Cache::new(MAX_HUNG_SOURCES),
        }
    }
}

impl Catalogs {
    pub(crate) async fn keep(
        &self,
        id: AdapterId,
        version: u32,
        catalog: Arc<Catalog>,
        at: Timestamp,
    ) {
        self.apis.insert((id, version, None), Discovered { catalog, at }).await;
    }

    /// Drops every version of a source that has changed.
    pub(crate) async fn forget(&self, id: AdapterId) {
        match id {
            AdapterId::ToolServer(_) => remove(&self.servers, |key| key.0 == id).await,
            AdapterId::HttpConnection(_) => remove(&self.apis, |key| key.0 == id).await,
            _ => {}
        }
    }

    /// What is already known of a source, without asking it.
    pub(super) async fn known(&self, source: &Source, run: RunId) -> Option<Arc<Catalog>> {
        let (cache, key) = self.place(source, run);
        Some(cache.get(&key).await?.catalog)
    }

    fn place(&self, source: &Source, run: RunId) -> (&Cache<Key, Discovered>, Key) {
        let (id, version) = (source.id(), source.record().version);
        match source {
            Source::Server(_) => (&self.servers, (id, version, Some(run))),
            Source::Connection(_) => (&self.apis, (id, version, None)),
        }
    }
}

async fn remove(cache: &Cache<Key, Discovered>, is_unwanted: impl Fn(&Key) -> bool) {
    let keys: Vec<_> = cache.iter().map(|(key, _)| *key).filter(is_unwanted).collect();
    for key in &keys {
        cache.invalidate(key).await;
    }
    // Only this lets go of what was removed.
    cache.run_pending_tasks().await;
}

/// What an agent would be offered.
#[derive(Debug, Serialize, JsonSchema)]
pub struct TestReport {
    pub ok: bool,
    pub tools: Vec<Arc<ToolSpec>>,
    pub skipped: Vec<Skipped>,
    pub error: Option<TestError>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TestError {
    pub code: &'static str,
    pub message: String,
}

impl Adapters {
    /// Closes the sessions that this node holds with tool servers for a run that has ended.
    pub async fn end_run(&self, run: RunId) {
        remove(&self.catalogs.servers, |key| key.2 == Some(run)).await;
    }

    /// Connects to a tool server, or reads an HTTP connection's description afresh.
    pub async fn test(
        &self,
        organization: OrganizationId,
        id: AdapterId,
    ) -> Result<TestReport, AdapterError> {
        let source = self.source(organization, id, Freshness::Current).await?;
        let key = (id, source.record().version, None);
        let (found, code) = match &source {
            Source::Server(_) => (self.ask(organization, &source).await, "tool_server_unavailable"),
            Source::Connection(connection) => {
                let read = || self.ask(organization, &source);
                let found = if connection.config.spec_url.is_some() {
                    read().await
                } else {
                    self.catalogs.apis.try_get_with(key, read()).await.map_err(Arc::unwrap_or_clone)
                };
                if let Ok(found) = &found {
                    self.catalogs.apis.insert(key, found.clone()).await;
                }
                (found, "http_connection_unavailable")
            }
        };
        let auth = source.gates().auth;
        let credential = self.credential(organization, auth, Freshness::Current).await;
        Ok(match credential.and(found) {
            Ok(Discovered { catalog, .. }) => {
                let skipped = catalog.skipped.clone();
                let expand =
                    move || catalog.tools().iter().map(|tool| tool.spec().clone()).collect();
                TestReport { ok: true, tools: compute(expand).await, skipped, error: None }
            }
            Err(failure) => {
                let error =
                    Some(TestError { code, message: format!("{source} failed: {failure}") });
                TestReport { ok: false, tools: Vec::new(), skipped: Vec::new(), error }
            }
        })
    }

    pub(super) async fn discover(
        self: &Arc<Self>,
        context: &CallContext,
        source: &Source,
    ) -> Result<Arc<Catalog>, Failure> {
        let (cache, key) = self.catalogs.place(source, context.run);
        let is_fetched = matches!(source, Source::Connection(api) if api.config.spec_url.is_some());
        match cache.get(&key).await {
            Some(old) if is_fetched && self.ambient.now().since(old.at) > FETCHED_LIFETIME => {
                cache.invalidate(&key).await;
            }
            Some(known) => return Ok(known.catalog),
            None => {}
        }
        let (hung, version, started) = (&self.catalogs.hung, (key.0, key.1), Instant::now());
        let has_hung = hung.contains_key(&version);
        // In a task of its own, so that a late answer still serves the next run.
        let (adapters, cache, source) = (self.clone(), cache.clone(), source.clone());
        let organization = context.organization;
        let task = tokio::spawn(async move {
            cache.try_get_with(key, adapters.ask(organization, &source)).await
        });
        let found = async {
            let found = task.await.map_err(|error| Failure::NotDone(error.to_string()))?;
            Ok(found.map_err(Arc::unwrap_or_clone)?.catalog)
        };
        if has_hung {
            return within(SHORT_DISCOVERY_TIME, found).await;
        }
        let found = if is_fetched { within(DISCOVERY_TIME, found).await } else { found.await };
        if found.is_err() && started.elapsed() >= DISCOVERY_TIME {
            hung.insert(version, ()).await;
        }
        found
    }

    async fn ask(
        &self,
        organization: OrganizationId,
        source: &Source,
    ) -> Result<Discovered, Failure> {
        let catalog = match source {
            Source::Server(server) => self.connect(organization, &server.config).await?,
            Source::Connection(connection) => {
                let text = self.description(organization, connection).await?;
                import(text.into(), connection.config.clone()).await.map_err(Failure::NotDone)?
            }
        };
        self.catalogs.hung.invalidate(&(source.id(), source.record().version)).await;
        Ok(Discovered { catalog, at: self.ambient.now() })
    }

    async fn connect(
        &self,
        organization: OrganizationId,
        server: &ToolServer,
    ) -> Result<Arc<Catalog>, Failure> {
        let gates = server.gates();
        let credential = self.credential(organization, gates.auth, Freshness::Recent).await?;
        let connect = self.tool_servers.connect(
            server.url.as_url(),
            server.protocol_version,
            &credential.headers,
        );
        let connected = within(gates.timeout.min(DISCOVERY_TIME), connect).await;
        let (session, tools) =
            connected.map_err(|failure| credential.hidden_in_failure(failure))?;
        Ok(Catalog::of_server(server, &session, tools).into())
    }

    async fn description(
        &self,
        organization: OrganizationId,
        connection: &Loaded<HttpConnection>,
    ) -> Result<String, Failure> {
        let Loaded { record, config } = connection;
        let Some(url) = config.spec_url.as_ref().map(Endpoint::as_url) else {
            let stored =
                self.store.document(organization, record.id).await.map_err(AdapterError::from)?;
            return Ok(stored.ok_or(AdapterError::NotFound(record.id))?);
        };
        // The Secret belongs to the API, and the description may be published elsewhere.
        let is_own =
            config.base_url.as_ref().is_some_and(|base| base.as_url().origin() == url.origin());
        let headers = if is_own {
            self.credential(organization, config.auth.as_ref(), Freshness::Recent).await?.headers
        } else {
            HeaderMap::new()
        };
        let reply = self.http.send(HttpRequest {
            method: Method::GET,
            url: url.clone(),
            headers,
            body: bytes::Bytes::new(),
            timeout: config.gates().timeout,
            max_reply_bytes: MAX_DOCUMENT_BYTES,
        });
        let unusable = |cause: &dyn std::fmt::Display| {
            Failure::NotDone(format!("`specUrl` gave no description: {cause}"))
        };
        let reply = reply.await.map_err(|failure| unusable(&failure))?;
        reply.success().map_err(|failure| unusable(&failure))?;
        String::from_utf8(reply.body.into()).map_err(|_| unusable(&"it is not UTF-8 text"))
    }

    /// Takes a description's text out of a connection that is being saved, and imports it.
    pub(crate) async fn take_document(
        connection: &mut HttpConnection,
        before: Option<&HttpConnection>,
    ) -> Result<(DocumentChange, Option<Arc<Catalog>>), InvalidField> {
        let has_stored_text = before.is_some_and(|before| before.spec_url.is_none());
        match (connection.spec.take().map(Arc::new), &connection.spec_url) {
            (None, Some(_)) => Ok((DocumentChange::Set(None), None)),
            (None, None) if has_stored_text => Ok((DocumentChange::Keep, None)),
            (Some(text), None) => {
                let catalog = import(text.clone(), connection.clone()).await;
                let catalog = catalog.map_err(|cause| InvalidField::new("spec", cause))?;
                Ok((DocumentChange::Set(Some(text)), Some(catalog)))
            }
            _ => Err(InvalidField::new("spec", "give either `spec` or `specUrl`")),
        }
    }
}

async fn import(text: Arc<String>, connection: HttpConnection) -> Result<Arc<Catalog>, String> {
    compute(move || {
        let api = Api::import(&text, &connection).map_err(|error| error.to_string())?;
        Ok(Catalog::of_api(&connection, api).into())
    })
    .await
}

/// Runs long work without holding up other calls.
async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.expect("the work does not panic, and is never aborted")
}

pub(super) async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    tokio::time::timeout(limit, work).await.map_err(|_| Failure::timed_out(limit))?
}
