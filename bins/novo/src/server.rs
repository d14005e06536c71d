//! Accepts connections with hyper, and drains them.

use std::{net::SocketAddr, pin::Pin, sync::Arc, time::Duration};

use anyhow::Context;
use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    server::graceful::GracefulShutdown,
    service::TowerToHyperService,
};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::{
    io::AsyncWrite,
    net::{TcpListener, TcpSocket},
    sync::Semaphore,
};
use tokio_io_timeout::TimeoutWriter;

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

/// `setting` is the name of the variable that `listen` came from.
pub(crate) async fn resolve(listen: &str, setting: &str) -> anyhow::Result<SocketAddr> {
    let addresses = tokio::net::lookup_host(listen.trim()).await.ok();
    let address = addresses.and_then(|addresses| addresses.min_by_key(SocketAddr::is_ipv6));
    address
        .with_context(|| format!("{setting} must be an address and a port, such as 127.0.0.1:8787"))
}

/// An address that is ours but takes no connections yet.
pub(crate) struct Reserved(TcpSocket);

impl Reserved {
    pub(crate) async fn bind(listen: &str, setting: &str) -> anyhow::Result<Self> {
        let address = resolve(listen, setting).await?;
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address).with_context(|| {
            format!("cannot listen on {address}. Choose another with {setting}")
        })?;
        Ok(Self(socket))
    }

    pub(crate) fn address(&self) -> std::io::Result<SocketAddr> {
        self.0.local_addr()
    }

    pub(crate) fn listen(self) -> anyhow::Result<TcpListener> {
        self.0.listen(BACKLOG).context(
            "cannot listen: the address is in use. Check NOVO_LISTEN and NOVO_METRICS_LISTEN",
        )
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

/// Raises the limit on open files as far as it needs to and may. Clients get half of them, so that
/// the database and GitHub can always be reached.
fn connection_limit() -> usize {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(2 * MAX_CONNECTIONS);
    let mut files = current.unwrap_or(u64::MAX);
    if files < wanted
        && setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum }).is_ok()
    {
        files = wanted;
    }
    usize::try_from(MAX_CONNECTIONS.min(files / 2)).unwrap_or(usize::MAX)
}

fn without_stalls<S: AsyncWrite>(stream: S) -> Pin<Box<TimeoutWriter<S>>> {
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(STALL_TIMEOUT));
    Box::pin(stream)
}
