//! Pools of connections, and the two ways in which a request can fail.

use std::{error::Error, io, sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use http::{Request, Response, Uri};
use hyper::body::{Body, Incoming};
use hyper_rustls::{HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_util::{
    client::legacy::Client,
    rt::{TokioExecutor, TokioTimer},
};
use tokio::time::timeout;
use tower::{BoxError, Service, service_fn, util::BoxCloneSyncService};

use crate::{
    ConnectError, Hosts, Proxy,
    connector::{self, Opened},
};

/// Each pooled connection holds a buffer, which would grow to six times this. It bounds the
/// headers of a reply too.
const READ_BUFFER_BYTES: usize = 64 << 10;

/// What all of a program's outgoing connections have in common.
#[derive(Clone)]
pub struct Network {
    tls: Arc<rustls::ClientConfig>,
    proxy: Option<Arc<Proxy>>,
}

#[derive(Debug, Clone, Copy)]
pub struct Timeouts {
    /// For resolving, dialling, the proxy and TLS together. Keep it below the caller's own
    /// deadline, so that a request which never left is known not to have.
    pub connect: Duration,
    /// How long an unused connection is kept. Keep it below the server's limit: a write that meets
    /// a connection as the server closes it has an unknown outcome.
    pub idle: Duration,
}

/// One pool of connections. Clones share it.
pub struct HttpClient<B>(Client<BoxCloneSyncService<Uri, MaybeHttpsStream<Opened>, BoxError>, B>);

/// Why there is no reply. No text holds a header, a path or a query.
#[derive(Debug, thiserror::Error)]
pub enum SendError {
    #[error(transparent)]
    NotSent(ConnectError),
    #[error("the connection was lost: {0}")]
    MayHaveArrived(String),
}

impl Network {
    /// `tls` decides which certificate authorities are trusted.
    pub fn new(tls: &rustls::ClientConfig, proxy: Option<Proxy>) -> Self {
        // HTTP/1.1 alone, where one request's failure says nothing of another's.
        let mut tls = tls.clone();
        tls.alpn_protocols.clear();
        Self { tls: tls.into(), proxy: proxy.map(Arc::new) }
    }

    pub fn client<B>(&self, hosts: Hosts, timeouts: Timeouts) -> HttpClient<B>
    where
        B: Body<Data: Send> + Send,
    {
        let proxy = self.proxy.clone();
        let plain = service_fn(move |uri| -> BoxFuture<'static, _> {
            Box::pin(connector::open(hosts.clone(), proxy.clone(), uri))
        });
        let https = HttpsConnectorBuilder::new().with_tls_config((*self.tls).clone());
        let https = https.https_or_http().enable_http1().wrap_connector(plain);
        let timed = service_fn(move |uri| -> BoxFuture<'static, _> {
            // It is always ready, since `plain` is a function.
            let connecting = timeout(timeouts.connect, https.clone().call(uri));
            Box::pin(async { connecting.await.map_err(io::Error::from)? })
        });
        HttpClient(
            Client::builder(TokioExecutor::new())
                .pool_timer(TokioTimer::new())
                .pool_idle_timeout(timeouts.idle)
                .http1_max_buf_size(READ_BUFFER_BYTES)
                .build(BoxCloneSyncService::new(timed)),
        )
    }
}

impl<B> Clone for HttpClient<B> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<B> HttpClient<B>
where
    B: Body<Data: Send, Error: Into<BoxError>> + Send + Unpin + 'static,
{
    /// Sends `request` once, and returns when the reply's headers are in. The caller sets the
    /// deadline, and a request that meets it may have arrived.
    pub async fn send(&self, request: Request<B>) -> Result<Response<Incoming>, SendError> {
        self.0.request(request).await.map_err(|error| {
            let cause = root_cause(&error);
            if !error.is_connect() {
                return SendError::MayHaveArrived(cause);
            }
            let ours = error.source().and_then(|source| source.downcast_ref()).cloned();
            SendError::NotSent(ours.unwrap_or(ConnectError::Handshake(cause)))
        })
    }
}

/// The words of the innermost error, which says what happened, without the system's number for it.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    if let Some(inner) = error.source() {
        return root_cause(inner);
    }
    let mut words = error.to_string();
    words.truncate(words.find(" (os error ").unwrap_or(words.len()));
    words
}
