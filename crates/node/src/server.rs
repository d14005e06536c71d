//! A node with a port of its own: accepts connections with hyper, and drains them.

use std::{future::pending, io, net::SocketAddr, pin::Pin, sync::Arc, time::Duration};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use prometheus_client::registry::Registry;
use rustix::process::{Resource, getrlimit};
use tokio::{
    io::AsyncWrite,
    net::{TcpListener, TcpSocket},
    sync::Semaphore,
    task::JoinSet,
    time::timeout,
};
use tokio_io_timeout::TimeoutWriter;

use crate::{Builder, Error, Node, base_url, node::ExclusiveData};

/// How long a client may take over its headers, or stay idle between requests. It is longer than
/// the idle time of common load balancers, so that they close first.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
/// How long a client may take none of a reply that is waiting for it.
const STALL_TIMEOUT: Duration = Duration::from_secs(30);
/// Further clients wait in the backlog.
const MAX_CONNECTIONS: u64 = 16_384;
const MAX_HEADER_BYTES: usize = 64 * 1024;
const BACKLOG: u32 = 4096;
/// The pause after a failed accept, which mostly means that file descriptors have run out.
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
/// How long open requests may take to finish. Calls are waited for beyond this.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(25);

/// Where a [`Server`] listens, and where others reach it.
#[derive(Debug, Clone)]
pub struct Addresses {
    pub listen: SocketAddr,
    /// Serves Prometheus metrics, without a credential.
    pub metrics: Option<SocketAddr>,
    /// The base of callbacks and links. None derives it from the port that was bound.
    pub public_url: Option<String>,
}

impl Addresses {
    pub fn new(listen: SocketAddr) -> Self {
        Self { listen, metrics: None, public_url: None }
    }

    /// The base of links when the server is bound to `bound`, without a slash at the end.
    pub fn public_url_at(&self, bound: SocketAddr) -> Result<String, Error> {
        match &self.public_url {
            Some(url) => base_url(url),
            None if bound.ip().is_unspecified() => Ok(format!("http://localhost:{}", bound.port())),
            None => Ok(format!("http://{bound}")),
        }
    }
}

/// A started node and its ports, from [`Builder::listen`].
pub struct Server {
    node: Node,
    listener: TcpListener,
    metrics: Option<TcpListener>,
    address: SocketAddr,
}

impl Server {
    /// The limit on open files that lets a server take all of its connections. Clients get half of
    /// the limit, so that the database and GitHub can always be reached.
    pub const OPEN_FILES: u64 = 2 * MAX_CONNECTIONS;

    pub(crate) async fn start(
        data: ExclusiveData,
        builder: Builder,
        addresses: &Addresses,
    ) -> Result<Self, Error> {
        // The node must know its port, and no client is let in until it has started.
        let (socket, address) = bind(addresses.listen)?;
        let metrics = addresses.metrics.map(|address| listen(bind(address)?)).transpose()?;
        let node = Node::start(data, builder, addresses.public_url_at(address)?).await?;
        Ok(Self { node, listener: listen((socket, address))?, metrics, address })
    }

    pub fn node(&self) -> &Node {
        &self.node
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Logs where it listens, and what the operator must still do.
    pub async fn announce(&self) -> Result<(), Error> {
        let data = self.node.data().folder().display();
        tracing::info!(%data, "listening on http://{}", self.address);
        if let Some(Ok(address)) = self.metrics.as_ref().map(TcpListener::local_addr) {
            tracing::info!("metrics are at http://{address}/metrics");
        }
        self.node.log_warnings().await
    }

    /// Serves until `stop`. Then it drains its connections, and waits until every call is settled.
    pub async fn serve_until(self, stop: impl Future<Output = ()>) {
        let Self { node, listener, metrics, .. } = self;
        let (mut registry, mut metrics_server) = (Registry::with_prefix("novo"), JoinSet::new());
        let router = node.router_with_metrics(&mut registry);
        if let Some(listener) = metrics {
            let router = novo_http::metrics_router(node.gateway().clone(), registry);
            metrics_server.spawn(async { drop(accept_until(pending(), listener, router).await) });
        }
        let connections = accept_until(stop, listener, router).await;
        drop(metrics_server);
        node.begin_shutdown();
        let _ = timeout(DRAIN_TIMEOUT, connections.shutdown()).await;
        node.shutdown().await;
    }
}

/// A socket that takes no connections yet, and the address that it got.
fn bind(address: SocketAddr) -> Result<(TcpSocket, SocketAddr), Error> {
    let bind = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.local_addr().map(|bound| (socket, bound))
    };
    bind().map_err(|source: io::Error| Error::Listen { address, source })
}

fn listen((socket, address): (TcpSocket, SocketAddr)) -> Result<TcpListener, Error> {
    socket.listen(BACKLOG).map_err(|source| Error::Listen { address, source })
}

/// Serves until `stop`, and returns the connections that are still open.
async fn accept_until(
    stop: impl Future<Output = ()>,
    listener: TcpListener,
    router: Router,
) -> GracefulShutdown {
    let connections = GracefulShutdown::new();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .max_header_size(MAX_HEADER_BYTES)
        .max_buf_size(MAX_HEADER_BYTES);
    let room = Arc::new(Semaphore::new(connection_limit()));
    let accept = async {
        loop {
            let Ok(place) = room.clone().acquire_owned().await else { return };
            match listener.accept().await {
                Ok((stream, _)) => {
                    let _ = stream.set_nodelay(true);
                    let connection = http.serve_connection(
                        TokioIo::new(without_stalls(stream)),
                        TowerToHyperService::new(router.clone()),
                    );
                    let connection = connections.watch(connection);
                    tokio::spawn(async move { drop((connection.await, place)) });
                }
                Err(error) => {
                    tracing::warn!(%error, "cannot accept a connection");
                    tokio::time::sleep(ACCEPT_RETRY).await;
                }
            }
        }
    };
    tokio::select! {
        () = stop => {}
        () = accept => {}
    }
    connections
}

fn connection_limit() -> usize {
    let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    usize::try_from(MAX_CONNECTIONS.min(files / 2)).unwrap_or(usize::MAX)
}

fn without_stalls<S: AsyncWrite>(stream: S) -> Pin<Box<TimeoutWriter<S>>> {
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(STALL_TIMEOUT));
    Box::pin(stream)
}
