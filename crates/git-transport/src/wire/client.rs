//! One node's connections to GitHub's git service. No redirect is followed.

use std::{error::Error, io, sync::Arc, time::Duration};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::combinators::BoxBody;
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{Client, connect::HttpConnector},
    rt::{TokioExecutor, TokioTimer},
};
use novo_connections::Connections;
use novo_git_boundary::{GitError, PushFailure};
use novo_grants::Repository;
use novo_primitives::Ambient;
use tokio::time::timeout;
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Short, since a push that meets a connection as the server closes it has an unknown outcome.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);

pub(super) type Body = BoxBody<Bytes, io::Error>;

pub(crate) struct Http {
    client: Client<HttpsConnector<HttpConnector>, Body>,
    web_url: Url,
    pub(crate) connections: Arc<Connections>,
    pub(super) ambient: Ambient,
    pub(super) stall: Duration,
}

impl Http {
    pub(crate) fn new(
        web_url: Url,
        tls: &rustls::ClientConfig,
        connections: Arc<Connections>,
        ambient: Ambient,
        stall: Duration,
    ) -> Self {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        let mut tls = tls.clone();
        tls.alpn_protocols.clear();
        let https = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
        let client = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .build(https.enable_http1().wrap_connector(tcp));
        Self { client, web_url, connections, ambient, stall }
    }

    pub(crate) fn url(&self, repository: &Repository) -> String {
        format!("{}/{}.git", self.web_url.as_str().trim_end_matches('/'), repository.name)
    }

    pub(super) async fn send(
        &self,
        request: Request<Body>,
        patience: Duration,
    ) -> Result<Response<Incoming>, PushFailure> {
        match timeout(patience, self.client.request(request)).await {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(error)) if error.is_connect() => {
                let causes = std::iter::successors(error.source(), |&cause| cause.source());
                let cause = causes.last().map(ToString::to_string).unwrap_or_default();
                let message = format!("no connection could be made ({cause})");
                Err(PushFailure::NotApplied(GitError::Unavailable(message)))
            }
            Ok(Err(_)) => Err(PushFailure::Unknown("the connection was lost".into())),
            Err(_) => {
                Err(PushFailure::Unknown(format!("no reply came within {} s", patience.as_secs())))
            }
        }
    }
}
