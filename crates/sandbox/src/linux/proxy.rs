//! A sandbox's one way out. It adds nothing to a request, and looks up no name that is not allowed.

use std::{collections::BTreeSet, convert::Infallible, sync::Arc, time::Duration};

use bytes::Bytes;
use http_body_util::{Either, Full};
use hyper::{
    HeaderMap, Method, Request, Response, StatusCode, Uri, body::Incoming, client, header, server,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use novo_network::{AddressGuard, ConnectError, Stream};
use novo_workspaces::Egress;
use parking_lot::Mutex;
use tokio::{
    net::TcpListener,
    sync::{OwnedSemaphorePermit, Semaphore},
};
use tokio_util::sync::{CancellationToken, DropGuard};

/// Further connections wait, so that one sandbox cannot use up the gateway's descriptors.
const MAX_CONNECTIONS: usize = 128;
const MAX_REPORTED_REFUSALS: usize = 5;
const MAX_HOST_BYTES: usize = 255;
const ACCEPT_RETRY: Duration = Duration::from_millis(100);
const HTTP_PORT: u16 = 80;
const HOP_BY_HOP: [&str; 6] =
    ["connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "upgrade"];

type Reply = Response<Either<Incoming, Full<Bytes>>>;
type Failure = (StatusCode, String);

/// Serves until it is dropped, which also cuts every connection.
pub(super) struct Proxy {
    shared: Arc<Shared>,
    _stop: DropGuard,
}

struct Shared {
    egress: Egress,
    guard: AddressGuard,
    refusals: Mutex<BTreeSet<String>>,
    stop: CancellationToken,
}

/// One connection from the sandbox. Its slot is free once every task that serves it has ended.
struct Connection {
    shared: Arc<Shared>,
    _slot: OwnedSemaphorePermit,
}

impl Proxy {
    pub(super) fn serve(listener: TcpListener, egress: Egress, guard: AddressGuard) -> Self {
        let stop = CancellationToken::new();
        let shared =
            Arc::new(Shared { egress, guard, refusals: Mutex::default(), stop: stop.clone() });
        shared.spawn(accept(listener, shared.clone()));
        Self { shared, _stop: stop.drop_guard() }
    }

    /// The refusals that have not been reported yet.
    pub(super) fn take_refusals(&self) -> BTreeSet<String> {
        std::mem::take(&mut self.shared.refusals.lock())
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    let slots = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(slot) = slots.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_RETRY).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let connection = Arc::new(Connection { shared: shared.clone(), _slot: slot });
        let service = service_fn(move |request| connection.clone().answer(request));
        let mut server = server::conn::http1::Builder::new();
        server.timer(TokioTimer::new()).preserve_header_case(true);
        shared.spawn(server.serve_connection(TokioIo::new(stream), service).with_upgrades());
    }
}

impl Shared {
    fn spawn(&self, task: impl Future<Output: Send> + Send + 'static) {
        tokio::spawn(self.stop.clone().run_until_cancelled_owned(task));
    }

    async fn connect(&self, host: &str, port: u16) -> Result<Box<dyn Stream>, Failure> {
        self.egress.check(host, port).map_err(|reason| self.refuse(reason))?;
        self.guard.connect(host, port).await.map_err(|error| match error {
            ConnectError::Internal { .. } => {
                self.refuse(format!("{error}, which no `workspace.network` setting can allow."))
            }
            error => bad_gateway(error),
        })
    }

    fn refuse(&self, reason: String) -> Failure {
        let mut refusals = self.refusals.lock();
        if refusals.len() < MAX_REPORTED_REFUSALS {
            refusals.insert(reason.clone());
        }
        (StatusCode::FORBIDDEN, reason)
    }
}

impl Connection {
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Result<Reply, Infallible> {
        let reply = self.relay(request).await;
        Ok(reply.unwrap_or_else(|(status, reason)| plain(status, format!("{reason}\n"))))
    }

    async fn relay(self: Arc<Self>, request: Request<Incoming>) -> Result<Reply, Failure> {
        let (uri, is_tunnel) = (request.uri(), request.method() == Method::CONNECT);
        let port = match uri.scheme_str() {
            None if is_tunnel => uri.port_u16(),
            Some("http") if !is_tunnel => uri.port_u16().or(Some(HTTP_PORT)),
            _ => None,
        };
        let Some((host, port)) = uri.host().filter(|host| host.len() <= MAX_HOST_BYTES).zip(port)
        else {
            let reason =
                "This is a proxy. Send CONNECT with a host and port, or a whole http:// URL.";
            return Err((StatusCode::BAD_REQUEST, reason.into()));
        };
        let mut upstream = self.shared.connect(host, port).await?;
        if !is_tunnel {
            return self.forward(request, upstream).await.map_err(bad_gateway);
        }
        self.shared.clone().spawn(async move {
            if let Ok(tunnel) = hyper::upgrade::on(request).await {
                let _ =
                    tokio::io::copy_bidirectional(&mut TokioIo::new(tunnel), &mut upstream).await;
            }
            drop(self);
        });
        Ok(plain(StatusCode::OK, String::new()))
    }

    async fn forward(
        &self,
        mut request: Request<Incoming>,
        upstream: Box<dyn Stream>,
    ) -> hyper::Result<Reply> {
        let uri = std::mem::take(request.uri_mut());
        *request.uri_mut() = uri.path_and_query().cloned().map(Uri::from).unwrap_or_default();
        strip_hop_by_hop(request.headers_mut());
        // The host that was checked is the one that is asked, whatever the header said.
        let authority = uri.authority().and_then(|authority| authority.as_str().rsplit('@').next());
        if let Some(host) = authority.and_then(|host| host.parse().ok()) {
            request.headers_mut().insert(header::HOST, host);
        }
        let mut client = client::conn::http1::Builder::new();
        let (mut sender, driver) =
            client.preserve_header_case(true).handshake(TokioIo::new(upstream)).await?;
        self.shared.spawn(driver);
        let mut response = sender.send_request(request).await?;
        strip_hop_by_hop(response.headers_mut());
        Ok(response.map(Either::Left))
    }
}

fn strip_hop_by_hop(headers: &mut HeaderMap) {
    for name in HOP_BY_HOP {
        headers.remove(name);
    }
}

fn bad_gateway(cause: impl std::fmt::Display) -> Failure {
    (StatusCode::BAD_GATEWAY, cause.to_string())
}

fn plain(status: StatusCode, body: String) -> Reply {
    let mut reply = Response::new(Either::Right(Full::from(body)));
    *reply.status_mut() = status;
    reply
}
