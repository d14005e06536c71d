use std::{path::PathBuf, sync::Arc};

use novo_adapters::Adapters;
use novo_connections::Connections;
use novo_journal::Journal;
use novo_notifiers::Notifiers;
use novo_oauth::ClientDocuments;
use novo_primitives::{Ambient, ApprovalId, ChangeLog, OrganizationId, RunId, Timestamp};
use novo_signing::Digest;
use novo_tool_catalog::github::GithubServices;
use novo_workspaces::Workspaces;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use crate::{
    Key, NotReady, OidcProvider, Readiness, RuntimeStore, ToolProvider,
    admission::{bodies::Bodies, streams::Streams, window::Window},
    calls::WriteLocks,
    calls::client::KeptParts,
    calls::limits::CallRates,
    calls::run_state::RunState,
    calls::toolset::Toolsets,
    calls::unheard::UnheardCalls,
    calls::{providers, sending::Sending, waiting::Decisions},
    identity::fresh::{Fresh, Stamp, Subject},
    identity::named_threads::NamedRuns,
    identity::principal::RunTokens,
    operations::metrics::Metrics,
    records::recorder::Recorder,
};

#[derive(Debug, Clone)]
pub struct GatewaySettings {
    /// The base of links, without a slash at the end.
    pub public_url: String,
    /// Where this gateway's GitHub has its pages and repositories.
    pub github_url: String,
    /// This node's, which `novo exec` hides from an agent on the same machine.
    pub data_folder: PathBuf,
    /// For each run, on each node. Zero is off.
    pub run_calls_per_minute: u32,
    /// How long a local agent's `git` or `gh` waits for an approval.
    pub approval_wait: std::time::Duration,
}

/// What the gateway is made from.
pub struct Services {
    pub ambient: Ambient,
    pub store: Arc<dyn RuntimeStore>,
    pub connections: Arc<Connections>,
    pub github: GithubServices,
    pub workspaces: Workspaces,
    pub adapters: Arc<Adapters>,
    pub notifiers: Notifiers,
    /// Where people sign in, beside GitHub.
    pub oidc: Option<Arc<dyn OidcProvider>>,
    pub client_documents: Arc<dyn ClientDocuments>,
    /// Tool families beside the built-in ones.
    pub tool_providers: Vec<Arc<dyn ToolProvider>>,
}

/// The gateway. A clone is another handle to the same one.
///
/// Tools are called here. All else is done through one of its services:
/// [`calls`](Self::calls), [`identity`](Self::identity), [`administration`](Self::administration),
/// [`records`](Self::records), [`operations`](Self::operations) and
/// [`github_callbacks`](Self::github_callbacks).
#[derive(Clone)]
pub struct Gateway(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) settings: GatewaySettings,
    pub(crate) services: Services,
    pub(crate) started_at: Timestamp,
    pub(crate) journal: Journal,
    pub(crate) recorder: Recorder,
    pub(crate) keys: Fresh<Digest, Arc<Key>>,
    pub(crate) tokens: RunTokens,
    pub(crate) named_runs: NamedRuns,
    pub(crate) run_states: Fresh<(OrganizationId, RunId), Arc<RunState>>,
    pub(crate) toolsets: Toolsets,
    pub(crate) rates: CallRates,
    pub(crate) providers: Vec<Arc<dyn ToolProvider>>,
    pub(crate) write_locks: WriteLocks,
    pub(crate) sending: Sending,
    pub(crate) unheard: UnheardCalls,
    pub(crate) kept_parts: KeptParts,
    pub(crate) decisions: Decisions,
    pub(crate) streams: Streams,
    /// Counted apart, so that idle clients never take the room of a wait for approval.
    pub(crate) tool_watches: Streams,
    pub(crate) bodies: Bodies,
    pub(crate) device_codes: Window,
    pub(crate) metrics: Metrics,
    pub(crate) readiness: Fresh<(), Result<Readiness, NotReady>>,
    /// Calls, which outlive their callers.
    pub(crate) calls: TaskTracker,
    /// Changes of configuration, which outlive their callers too.
    pub(crate) changes_under_way: TaskTracker,
    pub(crate) closing: CancellationToken,
    changes: ChangeLog,
}

impl Gateway {
    /// Call this inside a Tokio runtime: it starts the task that writes events.
    pub fn new(services: Services, settings: GatewaySettings) -> Self {
        // With one log, a connection's change outdates its organization's runs like any other.
        let changes = services.connections.local_changes().clone();
        let gateway = Self(Arc::new(Shared {
            started_at: services.ambient.now(),
            journal: Journal::new(services.store.clone(), services.ambient.clone()),
            recorder: Recorder::start(services.store.clone()),
            keys: Fresh::new(&changes, |key| {
                vec![Subject::Organization(key.organization_id), Subject::Key(key.id)]
            }),
            tokens: RunTokens::new(),
            named_runs: NamedRuns::new(),
            run_states: Fresh::new(&changes, |state| {
                vec![Subject::Organization(state.run.organization), Subject::Run(state.run.id)]
            }),
            toolsets: Toolsets::new(),
            rates: CallRates::new(),
            providers: providers::all(&services),
            write_locks: WriteLocks::default(),
            sending: Sending::default(),
            unheard: UnheardCalls::new(services.ambient.clone()),
            kept_parts: KeptParts::new(),
            decisions: Decisions::new(),
            streams: Streams::default(),
            tool_watches: Streams::default(),
            bodies: Bodies::default(),
            device_codes: Window::new(),
            metrics: Metrics::default(),
            readiness: Fresh::new(&changes, |_| Vec::new()),
            calls: TaskTracker::new(),
            changes_under_way: TaskTracker::new(),
            closing: CancellationToken::new(),
            changes,
            settings,
            services,
        }));
        gateway.audit_connection_changes();
        gateway
    }

    pub fn settings(&self) -> &GatewaySettings {
        &self.0.settings
    }

    pub(crate) fn connections(&self) -> &Arc<Connections> {
        &self.0.services.connections
    }

    pub(crate) fn workspaces(&self) -> &Workspaces {
        &self.0.services.workspaces
    }

    pub(crate) fn adapters(&self) -> &Arc<Adapters> {
        &self.0.services.adapters
    }

    pub(crate) fn notifiers(&self) -> &Notifiers {
        &self.0.services.notifiers
    }

    /// Ends event streams and waits for approval, so that a server can drain.
    pub fn begin_shutdown(&self) {
        self.0.closing.cancel();
        self.adapters().begin_shutdown();
    }

    /// Waits until every call is settled and recorded.
    pub async fn shutdown(&self) {
        self.begin_shutdown();
        self.0.calls.close();
        self.0.calls.wait().await;
        self.0.changes_under_way.close();
        self.0.changes_under_way.wait().await;
        self.connections().shutdown().await;
        self.0.recorder.flush().await;
    }

    pub(crate) fn store(&self) -> &dyn RuntimeStore {
        &*self.0.services.store
    }

    pub(crate) fn ambient(&self) -> &Ambient {
        &self.0.services.ambient
    }

    /// Has this node load again whatever it has cached about `subject`.
    pub(crate) fn outdate(&self, subject: Subject) {
        self.0.changes.note(subject);
    }

    pub(crate) fn stamp(&self) -> Stamp {
        Stamp { time: self.ambient().now(), changes: self.0.changes.count() }
    }

    /// The page on which a person decides an approval.
    pub fn approval_url(&self, id: ApprovalId) -> String {
        format!("{}{}", self.0.settings.public_url, approval_page(id))
    }
}

impl GatewaySettings {
    /// The console's page to which a provider sends a person back.
    pub fn sign_in_url(public_url: &str) -> String {
        format!("{public_url}/console/sign-in")
    }
}

pub(crate) fn approval_page(id: ApprovalId) -> String {
    format!("/console/approvals/{id}")
}
