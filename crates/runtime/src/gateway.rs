use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use novo_adapters::Adapters;
use novo_connections::Connections;
use novo_journal::Journal;
use novo_primitives::{Ambient, ApprovalId, OrganizationId, RunId};
use novo_signing::Digest;
use novo_tool_catalog::github::GithubServices;
use novo_workspaces::Workspaces;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    Key, Keys, NotReady, Readiness, RuntimeStore,
    calls::WriteLocks,
    calls::limits::CallRates,
    calls::profile::Profiles,
    calls::session::Session,
    identity::fresh::{Fresh, Stamp},
    identity::principal::RunTokens,
    records::metrics::Metrics,
    records::recorder::Recorder,
    records::streams::Streams,
};

#[derive(Debug, Clone)]
pub struct GatewaySettings {
    /// The base of links, without a slash at the end.
    pub public_url: String,
    /// For each run, on each node. Zero is off.
    pub run_calls_per_minute: u32,
}

/// What the gateway is made from.
pub struct Services {
    pub ambient: Ambient,
    pub store: Arc<dyn RuntimeStore>,
    pub connections: Arc<Connections>,
    pub github: GithubServices,
    pub workspaces: Workspaces,
    pub adapters: Arc<Adapters>,
}

/// The gateway. A clone is another handle to the same one.
#[derive(Clone)]
pub struct Gateway(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) settings: GatewaySettings,
    pub(crate) services: Services,
    pub(crate) journal: Journal,
    pub(crate) recorder: Recorder,
    pub(crate) keys: Fresh<Digest, Arc<Key>>,
    pub(crate) tokens: RunTokens,
    pub(crate) sessions: Fresh<(OrganizationId, RunId), Arc<Session>>,
    pub(crate) profiles: Profiles,
    pub(crate) rates: CallRates,
    pub(crate) write_locks: WriteLocks,
    pub(crate) streams: Streams,
    pub(crate) metrics: Metrics,
    pub(crate) readiness: Fresh<(), Result<Readiness, NotReady>>,
    /// Calls, which outlive their callers.
    pub(crate) calls: TaskTracker,
    pub(crate) closing: CancellationToken,
    changes: AtomicU64,
}

impl Gateway {
    /// Call this inside a Tokio runtime: it starts the task that writes events.
    pub fn new(services: Services, settings: GatewaySettings) -> Self {
        let gateway = Self(Arc::new(Shared {
            journal: Journal::new(services.store.clone(), services.ambient.clone()),
            recorder: Recorder::start(services.store.clone()),
            keys: Fresh::new(),
            tokens: RunTokens::new(),
            sessions: Fresh::new(),
            profiles: Profiles::new(),
            rates: CallRates::new(),
            write_locks: WriteLocks::default(),
            streams: Streams::default(),
            metrics: Metrics::default(),
            readiness: Fresh::new(),
            calls: TaskTracker::new(),
            closing: CancellationToken::new(),
            changes: AtomicU64::new(0),
            settings,
            services,
        }));
        gateway.audit_connection_changes();
        gateway
    }

    pub fn settings(&self) -> &GatewaySettings {
        &self.0.settings
    }

    pub fn connections(&self) -> &Arc<Connections> {
        &self.0.services.connections
    }

    pub fn workspaces(&self) -> &Workspaces {
        &self.0.services.workspaces
    }

    pub fn adapters(&self) -> &Arc<Adapters> {
        &self.0.services.adapters
    }

    /// Ends event streams, so that a server can drain.
    pub fn begin_shutdown(&self) {
        self.0.closing.cancel();
    }

    /// Waits until every call is settled and recorded.
    pub async fn shutdown(&self) {
        self.begin_shutdown();
        self.0.calls.close();
        self.0.calls.wait().await;
        self.connections().shutdown().await;
        self.0.recorder.flush().await;
    }

    pub(crate) fn store(&self) -> &dyn RuntimeStore {
        &*self.0.services.store
    }

    pub(crate) fn ambient(&self) -> &Ambient {
        &self.0.services.ambient
    }

    pub(crate) fn keyring(&self) -> Keys {
        Keys::new(self.0.services.store.clone(), self.ambient().clone())
    }

    /// Outdates everything that this node has cached about who may do what.
    pub(crate) fn note_change(&self) {
        self.0.changes.fetch_add(1, Ordering::SeqCst);
    }

    pub(crate) fn stamp(&self) -> Stamp {
        let changes = self.0.changes.load(Ordering::SeqCst) + self.connections().local_changes();
        Stamp { time: self.ambient().now(), changes }
    }

    pub(crate) fn approval_url(&self, id: ApprovalId) -> String {
        format!("{}/console/approvals/{id}", self.0.settings.public_url)
    }
}
