//! An embedder's sandbox provider in miniature: plain processes behind a header-injecting proxy.

use std::{
    path::{Path, PathBuf},
    process::Stdio,
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use axum::{
    body::{Body, Bytes},
    extract::State,
    http::{HeaderMap, Method, StatusCode, Uri, header::AUTHORIZATION},
    response::{IntoResponse, Response},
};
use novo_primitives::ExposeSecret;
use novo_workspaces::{
    Command, Entry, Exit, FileSlice, Found, HeaderRule, ListQuery, Match, NetworkPolicy,
    PolicySnapshot, ReadQuery, Sandbox, SandboxError, SandboxProvider, SandboxSettings,
    SearchQuery, Streams, Tree,
};
use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;

/// Past any timeout that the window sets on a call.
const AGES: Duration = Duration::from_mins(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Defect {
    ApplyHangs,
    RestoreFails,
    RestoreHangs,
    /// It reports success and leaves the rule in force.
    RestoreLies,
    TerminationFails,
}

#[derive(Default)]
pub(super) struct Record {
    pub(super) defects: Vec<Defect>,
    pub(super) in_force: Vec<HeaderRule>,
    pub(super) most_in_force: usize,
    pub(super) terminations: usize,
}

#[derive(Clone)]
pub(super) struct Provider {
    /// Every workspace's files.
    pub(super) tree: PathBuf,
    pub(super) proxy_url: String,
    pub(super) record: Arc<Mutex<Record>>,
    /// The one origin that the proxy forwards to.
    upstream: String,
    client: system_tests::Client,
}

impl Provider {
    pub(super) async fn start(tree: PathBuf, upstream: &str) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let provider = Self {
            tree,
            proxy_url: format!("http://{}", listener.local_addr().unwrap()),
            record: Arc::default(),
            upstream: format!("{upstream}/"),
            client: system_tests::Client::new(upstream),
        };
        let proxy = axum::Router::new().fallback(forward).with_state(provider.clone());
        tokio::spawn(axum::serve(listener, proxy).into_future());
        provider
    }

    fn has(&self, defect: Defect) -> bool {
        self.record.lock().defects.contains(&defect)
    }

    async fn hang_if(&self, defect: Defect) {
        if self.has(defect) {
            tokio::time::pause();
            tokio::spawn(async {
                tokio::time::advance(AGES).await;
                tokio::time::resume();
            });
            std::future::pending::<()>().await;
        }
    }
}

async fn forward(
    State(provider): State<Provider>,
    method: Method,
    uri: Uri,
    mut headers: HeaderMap,
    body: Bytes,
) -> Response {
    let url = uri.to_string();
    if !url.starts_with(&provider.upstream) {
        return StatusCode::FORBIDDEN.into_response();
    }
    if let Some(rule) = provider.record.lock().in_force.iter().find(|rule| rule.urls.contains(&url))
    {
        headers.insert(AUTHORIZATION, rule.authorization.expose_secret().parse().unwrap());
    }
    let sent = provider.client.request(method, &url).headers(headers).body(body).send().await;
    let Ok(reply) = sent else { return StatusCode::BAD_GATEWAY.into_response() };
    (reply.status(), reply.headers().clone(), Body::from_stream(reply.bytes_stream()))
        .into_response()
}

#[async_trait]
impl NetworkPolicy for Provider {
    async fn read_back(&self) -> Result<PolicySnapshot, SandboxError> {
        let record = self.record.lock();
        Ok(PolicySnapshot(record.in_force.iter().map(|rule| rule.urls.join(" ")).collect()))
    }

    async fn apply(&self, rule: &HeaderRule) -> Result<(), SandboxError> {
        self.hang_if(Defect::ApplyHangs).await;
        let mut record = self.record.lock();
        record.in_force.push(rule.clone());
        record.most_in_force = record.most_in_force.max(record.in_force.len());
        Ok(())
    }

    async fn restore(&self, _: &PolicySnapshot) -> Result<(), SandboxError> {
        self.hang_if(Defect::RestoreHangs).await;
        if self.has(Defect::RestoreFails) {
            return Err(SandboxError::Lost("the enforcer is down".into()));
        }
        if !self.has(Defect::RestoreLies) {
            self.record.lock().in_force.clear();
        }
        Ok(())
    }
}

#[async_trait]
impl SandboxProvider for Provider {
    async fn create(&self, _: Tree) -> Result<(), SandboxError> {
        std::fs::create_dir_all(&self.tree).unwrap();
        Ok(())
    }

    async fn resume(
        &self,
        tree: Tree,
        _: &SandboxSettings,
    ) -> Result<Arc<dyn Sandbox>, SandboxError> {
        self.isolate(tree).await
    }

    async fn isolate(&self, _: Tree) -> Result<Arc<dyn Sandbox>, SandboxError> {
        Ok(Arc::new(self.clone()))
    }

    async fn terminate(&self, _: Tree) -> Result<(), SandboxError> {
        if self.has(Defect::TerminationFails) {
            return Err(SandboxError::Lost("the provider is down".into()));
        }
        self.record.lock().terminations += 1;
        Ok(())
    }

    async fn delete(&self, _: Tree) -> Result<(), SandboxError> {
        unused()
    }
}

fn unused<T>() -> Result<T, SandboxError> {
    Err(SandboxError::Refused("the window needs only `exec`".into()))
}

#[async_trait]
impl Sandbox for Provider {
    fn is_running(&self) -> bool {
        true
    }

    async fn exec(&self, command: &Command, streams: Streams<'_>) -> Result<Exit, SandboxError> {
        let mut process = system_tests::local_command(&command.program, &self.tree);
        process.args(&command.arguments).env("http_proxy", &self.proxy_url);
        process.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = tokio::process::Command::from(process).kill_on_drop(true).spawn().unwrap();
        if let (Some(input), Some(mut stdin)) = (streams.stdin, child.stdin.take()) {
            tokio::io::copy(input, &mut stdin).await.unwrap();
        }
        let output = child.wait_with_output().await.unwrap();
        streams.stdout.write_all(&output.stdout).await.unwrap();
        streams.stderr.write_all(&output.stderr).await.unwrap();
        Ok(Exit::Code(output.status.code().unwrap()))
    }

    fn network_policy(&self) -> Option<Arc<dyn NetworkPolicy>> {
        Some(Arc::new(self.clone()))
    }

    async fn copy_in(&self, _: &Path, _: &str) -> Result<(), SandboxError> {
        unused()
    }

    async fn read_file(&self, _: &ReadQuery) -> Result<FileSlice, SandboxError> {
        unused()
    }

    async fn write_file(&self, _: &str, _: &[u8]) -> Result<(), SandboxError> {
        unused()
    }

    async fn list_files(&self, _: &ListQuery) -> Result<Found<Entry>, SandboxError> {
        unused()
    }

    async fn search_files(&self, _: &SearchQuery) -> Result<Found<Match>, SandboxError> {
        unused()
    }
}
