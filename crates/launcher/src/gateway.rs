//! The gateway, as the launcher reaches it. Nothing else here holds the key.

use std::{path::PathBuf, sync::Arc, time::Duration};

use http_body_util::{BodyExt, Either, Full, Limited};
use hyper::{
    Request, Response, StatusCode,
    body::{Bytes, Incoming},
    header::{AUTHORIZATION, CONTENT_TYPE},
};
use novo_network::{HttpClient, SendError};
use novo_primitives::Name;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::{Credential, Error};

pub(crate) const OPEN_PATH: &str = "/v1/local-runs";
const OPEN_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_OPEN_REPLY_BYTES: usize = 64 << 10;

/// A body that streams through, or one that was made here.
pub(crate) type Body = Either<Incoming, Full<Bytes>>;

pub struct Gateway {
    client: HttpClient<Body>,
    /// Without a slash at the end.
    url: String,
    credential: Arc<dyn Credential>,
}

/// What the gateway says as it opens the thread's run.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LocalRun {
    /// None for a run token, whose thread no name selects.
    pub(crate) thread_name: Option<Name>,
    pub(crate) public_url: Url,
    pub(crate) github_url: Url,
    pub(crate) data_folder: Option<PathBuf>,
}

impl Gateway {
    pub fn new(client: HttpClient<Body>, url: &str, credential: Arc<dyn Credential>) -> Self {
        Self { client, url: url.trim_end_matches('/').to_owned(), credential }
    }

    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    /// Sends `request` once. The outer error says that there is no credential to send it with.
    pub(crate) async fn send(
        &self,
        mut request: Request<Body>,
    ) -> Result<Result<Response<Incoming>, SendError>, Error> {
        request.headers_mut().insert(AUTHORIZATION, self.credential.authorization().await?);
        Ok(self.client.send(request).await)
    }

    pub(crate) fn unreachable(&self, cause: impl std::fmt::Display) -> Error {
        Error::Unreachable { url: self.url.clone(), cause: cause.to_string() }
    }

    pub(crate) async fn open(&self, thread: &Name, remotes: &[String]) -> Result<LocalRun, Error> {
        let not_a_gateway = || Error::NotAGateway(self.url.clone());
        let body = json!({"threadName": thread, "remotes": remotes}).to_string();
        let request = Request::post(format!("{}{OPEN_PATH}", self.url))
            .header(CONTENT_TYPE, "application/json")
            .body(Either::Right(body.into()))
            .map_err(|_| not_a_gateway())?;
        let exchange = async {
            let reply = self.send(request).await?.map_err(|error| self.unreachable(error))?;
            let (status, body) = (reply.status(), Limited::new(reply, MAX_OPEN_REPLY_BYTES));
            Ok((status, body.collect().await.map_err(|_| not_a_gateway())?.to_bytes()))
        };
        let timed = tokio::time::timeout(OPEN_TIMEOUT, exchange).await;
        let (status, body) = timed.unwrap_or_else(|_| Err(self.unreachable("it took too long")))?;
        if status.is_success() {
            return serde_json::from_slice(&body).map_err(|_| not_a_gateway());
        }
        let refusal: Value = serde_json::from_slice(&body).unwrap_or_default();
        let message = refusal["error"]["message"].as_str().or(refusal["message"].as_str());
        let message = message.filter(|_| status != StatusCode::NOT_FOUND);
        Err(message.map_or_else(not_a_gateway, |message| Error::Refused(message.to_owned())))
    }
}
