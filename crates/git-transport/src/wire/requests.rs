//! Requests to one repository on one token.

use std::{io, pin::Pin, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::TryStreamExt;
use http::{HeaderValue, Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use novo_git_boundary::{GitError, PushFailure};
use novo_grants::Permit;
use novo_primitives::ExposeSecret;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    time::{sleep, timeout},
};
use tokio_util::io::StreamReader;

use super::{
    client::{Body, Http},
    packets::Packets,
};
use crate::{credential::Credential, host::fault};

/// Servers tell git's requests from a browser's by this prefix.
pub(super) const AGENT: &str = concat!("git/novo-", env!("CARGO_PKG_VERSION"));
const LFS_MEDIA_TYPE: &str = "application/vnd.git-lfs+json";
const SETTLING_PAUSE: Duration = Duration::from_millis(400);
/// Enough pauses to outlast a new token's settling.
const MAX_ATTEMPTS: usize = 16;
const MAX_REFUSAL_BYTES: u64 = 8 << 10;
const DEFAULT_RETRY_AFTER_SECONDS: u64 = 60;

pub(super) type Reply = Packets<Pin<Box<dyn AsyncRead + Send + Sync>>>;

#[derive(Clone, Copy)]
pub(super) enum Service {
    UploadPack,
    ReceivePack,
    LfsBatch,
}

/// A request that can be made again, for as long as it yields a body.
pub(super) struct Call<F> {
    pub(super) service: Service,
    /// How long sending it may take, up to the start of the reply.
    pub(super) patience: Duration,
    /// Stated up front, since not every server or proxy takes a chunked request.
    pub(super) length: u64,
    pub(super) body: F,
}

pub(crate) struct RepositoryClient {
    pub(super) http: Arc<Http>,
    permit: Permit,
    pub(crate) url: String,
    pub(crate) credential: Credential,
}

impl RepositoryClient {
    pub(crate) async fn open(http: &Arc<Http>, permit: &Permit) -> Result<Self, GitError> {
        Self::with(http, permit, Credential::shared(&http.connections, permit).await?)
    }

    pub(crate) fn with(
        http: &Arc<Http>,
        permit: &Permit,
        credential: Credential,
    ) -> Result<Self, GitError> {
        let url = http.url(crate::transport::repository_of(permit)?);
        Ok(Self { http: http.clone(), permit: permit.clone(), url, credential })
    }

    /// What the server said, fit to be shown.
    pub(super) fn said(&self, bytes: &[u8]) -> String {
        self.credential.token().redact(&String::from_utf8_lossy(bytes))
    }

    /// Posts a request that changes nothing.
    pub(super) async fn ask(&mut self, service: Service, text: String) -> Result<Reply, GitError> {
        let text = Bytes::from(text);
        let body = || Ok(Full::new(text.clone()).map_err(io::Error::other).boxed());
        let call = Call { service, patience: self.http.stall, length: text.len() as u64, body };
        self.post(call).await.map_err(failure_of_read)
    }

    /// Posts again only after a refusal of the token, which proves that nothing was applied.
    pub(super) async fn post(
        &mut self,
        call: Call<impl Fn() -> Result<Body, GitError>>,
    ) -> Result<Reply, PushFailure> {
        let (mut attempts, mut may_replace) = (0, true);
        loop {
            let request =
                (call.body)().and_then(|body| self.request(call.service, call.length, body));
            let response =
                self.http.send(request.map_err(PushFailure::NotApplied)?, call.patience).await?;
            let status = response.status();
            attempts += 1;
            if status == StatusCode::OK {
                return Ok(Packets::new(reader(response), self.http.stall));
            }
            let is_rate_limit = response.headers().contains_key(header::RETRY_AFTER);
            if matches!(status.as_u16(), 401 | 403 | 404)
                && !is_rate_limit
                && attempts < MAX_ATTEMPTS
            {
                if self.credential.is_settling(self.http.ambient.now()) {
                    sleep(SETTLING_PAUSE).await;
                    continue;
                }
                if status == StatusCode::UNAUTHORIZED
                    && std::mem::take(&mut may_replace)
                    && self
                        .credential
                        .replace(&self.http.connections, &self.permit)
                        .await
                        .map_err(PushFailure::NotApplied)?
                {
                    continue;
                }
            }
            return Err(self.refusal(response).await);
        }
    }

    fn request(
        &self,
        service: Service,
        length: u64,
        body: Body,
    ) -> Result<Request<Body>, GitError> {
        let git = |name| ["request", "result"].map(|part| format!("application/x-{name}-{part}"));
        let (path, protocol, [sent, accepted]) = match service {
            Service::UploadPack => ("git-upload-pack", "version=2", git("git-upload-pack")),
            Service::ReceivePack => ("git-receive-pack", "version=0", git("git-receive-pack")),
            Service::LfsBatch => {
                ("info/lfs/objects/batch", "version=0", [LFS_MEDIA_TYPE; 2].map(String::from))
            }
        };
        let mut authorization =
            HeaderValue::from_str(self.credential.authorization().expose_secret())
                .map_err(fault)?;
        authorization.set_sensitive(true);
        Request::post(format!("{}/{path}", self.url))
            .header(header::AUTHORIZATION, authorization)
            .header(header::USER_AGENT, AGENT)
            .header(header::CONTENT_TYPE, sent)
            .header(header::CONTENT_LENGTH, length)
            .header(header::ACCEPT, accepted)
            .header("git-protocol", protocol)
            .body(body)
            .map_err(fault)
    }

    async fn refusal(&self, response: Response<Incoming>) -> PushFailure {
        let status = response.status();
        let retry_after = response.headers().get(header::RETRY_AFTER);
        let retry_after = retry_after.and_then(|value| value.to_str().ok()?.parse().ok());
        PushFailure::NotApplied(match (status.as_u16(), retry_after) {
            (300..400, _) => {
                // The repository's name is out of date.
                self.http.connections.cue_sync(&self.permit);
                GitError::Redirected
            }
            (429, _) | (403, Some(_)) => GitError::RateLimited {
                retry_after: Duration::from_secs(
                    retry_after.unwrap_or(DEFAULT_RETRY_AFTER_SECONDS),
                ),
            },
            (status @ 400..500, _) => {
                let (mut start, mut body) = (reader(response).take(MAX_REFUSAL_BYTES), Vec::new());
                // The status is the answer, whether or not its words arrive.
                let _ = timeout(self.http.stall, start.read_to_end(&mut body)).await;
                GitError::Denied { status, message: self.said(&body) }
            }
            _ => return PushFailure::Unknown(format!("it answered {status}")),
        })
    }
}

/// A request that changes nothing has no outcome to be unsure of.
pub(super) fn failure_of_read(failure: PushFailure) -> GitError {
    match failure {
        PushFailure::NotApplied(error) => error,
        PushFailure::Unknown(cause) => GitError::Unavailable(cause),
    }
}

pub(super) fn reader(response: Response<Incoming>) -> Pin<Box<dyn AsyncRead + Send + Sync>> {
    Box::pin(StreamReader::new(response.into_body().into_data_stream().map_err(io::Error::other)))
}
