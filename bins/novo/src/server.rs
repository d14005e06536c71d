//! Accepts connections with hyper, and drains them.

use std::{net::SocketAddr, time::Duration};

use anyhow::Context;
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use tokio::net::{TcpListener, TcpSocket};

/// How long a client may take over its headers, or stay idle between requests. It is longer than
/// the idle time of common load balancers, so that they close first.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
const MAX_HEADER_BYTES: usize = 64 * 1024;
const BACKLOG: u32 = 4096;
/// The pause after a failed accept, which mostly means that file descriptors have run out.
const ACCEPT_RETRY: Duration = Duration::from_millis(100);

/// An address that is ours but takes no connections yet.
pub(crate) struct Reserved(TcpSocket);

impl Reserved {
    pub(crate) async fn bind(listen: &str) -> anyhow::Result<Self> {
        let addresses = tokio::net::lookup_host(listen.trim()).await.ok();
        let address = addresses.and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
        let address =
            address.context("NOVO_LISTEN must be an address and a port, such as 127.0.0.1:8787")?;
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address).with_context(|| {
            format!("cannot listen on {address}. Choose another with NOVO_LISTEN")
        })?;
        Ok(Self(socket))
    }

    pub(crate) fn address(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }

    pub(crate) fn listen(self) -> anyhow::Result<TcpListener> {
        self.0.listen(BACKLOG).context("cannot listen. Choose another address with NOVO_LISTEN")
    }
}

/// Serves until `stop`, and returns the connections that are still open.
pub(crate) async fn accept_until(
    stop: impl Future<Output = ()>,
    listener: TcpListener,
    router: Router,
) -> GracefulShutdown {
    let connections = GracefulShutdown::new();
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .max_buf_size(MAX_HEADER_BYTES);
    let accept = async {
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let _ = stream.set_nodelay(true);
                    let connection = http.serve_connection(
                        TokioIo::new(stream),
                        TowerToHyperService::new(router.clone()),
                    );
                    tokio::spawn(connections.watch(connection));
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
