//! Takes the command's requests, and sends them to the gateway with the key and the thread's name.
//! Bodies stream through in both directions, and nothing is sent twice.

mod route;

use std::{convert::Infallible, io, net::SocketAddr, path::Path, sync::Arc, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use http_body_util::Either;
use hyper::{
    HeaderMap, Request, Response, StatusCode, Version,
    body::Incoming,
    header::{self, HeaderName, HeaderValue},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use novo_network::SendError;
use novo_primitives::Name;
use novo_signing::Digest;
use serde_json::json;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, UnixListener},
    task::JoinSet,
};

use self::route::Route;
use crate::{Gateway, addresses::Addresses, gateway::Body};

const THREAD_NAME: HeaderName = HeaderName::from_static("novo-thread-name");
/// They describe one connection, or the sender's own credentials.
const NOT_PASSED_ON: [&str; 12] = [
    "authorization",
    "connection",
    "cookie",
    "expect",
    "host",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];
/// After a failure to accept, such as a lack of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// A loopback port for `git`, which cannot use a socket, and a socket for `gh`, which cannot use a
/// port without TLS.
pub(crate) struct Listeners {
    port: TcpListener,
    socket: UnixListener,
    pub(crate) address: SocketAddr,
}

impl Listeners {
    pub(crate) async fn bind(socket: &Path) -> io::Result<Self> {
        let port = TcpListener::bind("127.0.0.1:0").await?;
        Ok(Self { address: port.local_addr()?, port, socket: UnixListener::bind(socket)? })
    }
}

pub(crate) struct Relay {
    pub(crate) gateway: Gateway,
    pub(crate) public_url: String,
    pub(crate) addresses: Addresses,
    pub(crate) thread: Name,
    /// Of the secret that the command was given. Comparing digests leaks nothing through timing.
    pub(crate) secret: Digest,
}

impl Relay {
    /// Serves until the future is dropped, which also ends its connections.
    pub(crate) async fn serve(self, Listeners { port, socket, address }: Listeners) {
        let (relay, own, mut connections) = (Arc::new(self), address.to_string(), JoinSet::new());
        loop {
            let accepted = tokio::select! {
                accepted = port.accept() => accepted.map(|(stream, _)| {
                    drop(stream.set_nodelay(true));
                    connections.spawn(relay.clone().connection(stream, own.clone()))
                }),
                accepted = socket.accept() => accepted.map(|(stream, _)| {
                    connections.spawn(relay.clone().connection(stream, own.clone()))
                }),
            };
            if accepted.is_err() {
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
            while connections.try_join_next().is_some() {}
        }
    }

    /// A client that hangs up drops its request, so the gateway sees it hang up too.
    async fn connection(self: Arc<Self>, stream: impl AsyncRead + AsyncWrite + Unpin, own: String) {
        let service =
            service_fn(|request| async { Ok::<_, Infallible>(self.answer(request, &own).await) });
        drop(http1::Builder::new().serve_connection(TokioIo::new(stream), service).await);
    }

    async fn answer(&self, request: Request<Incoming>, own_address: &str) -> Response<Body> {
        // Only git uses the relay as a proxy, and so names a host in the request's target.
        let is_git = request.uri().authority().is_some();
        let refuse = |status, message: &str| refusal(status, message, is_git);
        if !self.admits(request.headers()) {
            let status = if is_git {
                StatusCode::PROXY_AUTHENTICATION_REQUIRED
            } else {
                StatusCode::UNAUTHORIZED
            };
            return refuse(status, "only the command that `novo exec` started may use this relay");
        }
        let route = match Route::of(&request, &self.addresses, own_address) {
            Ok(route) => route,
            Err(message) => return refuse(StatusCode::FORBIDDEN, &message),
        };
        let (mut head, body) = request.into_parts();
        let (Ok(uri), Ok(thread)) = (
            format!("{}{}", self.gateway.url(), route.target).parse(),
            HeaderValue::from_bytes(self.thread.as_str().as_bytes()),
        ) else {
            return refuse(StatusCode::BAD_REQUEST, "the request's URL is malformed");
        };
        (head.uri, head.version) = (uri, Version::HTTP_11);
        keep_end_to_end(&mut head.headers);
        head.headers.insert(THREAD_NAME, thread);
        let sent = match self.gateway.send(Request::from_parts(head, Either::Left(body))).await {
            Ok(sent) => sent,
            Err(error) => return refuse(StatusCode::FORBIDDEN, &error.to_string()),
        };
        match sent {
            // Git would answer this by asking the person for a password.
            Ok(reply) if is_git && reply.status() == StatusCode::UNAUTHORIZED => refuse(
                StatusCode::FORBIDDEN,
                "the gateway no longer accepts the key or login that `novo exec` was started with",
            ),
            Ok(mut reply) => {
                keep_end_to_end(reply.headers_mut());
                self.point_links_at(&route.api_base, reply.headers_mut());
                reply.map(Either::Left)
            }
            Err(SendError::NotSent(cause)) => {
                refuse(StatusCode::BAD_GATEWAY, &self.gateway.unreachable(cause).to_string())
            }
            Err(SendError::MayHaveArrived(cause)) => refuse(
                StatusCode::BAD_GATEWAY,
                &format!(
                    "the gateway's reply was lost: {cause}. Run the command again to learn what became of it"
                ),
            ),
        }
    }

    fn admits(&self, headers: &HeaderMap) -> bool {
        [header::PROXY_AUTHORIZATION, header::AUTHORIZATION]
            .iter()
            .filter_map(|name| secret_in(headers.get(name)?))
            .any(|secret| Digest::of(secret) == self.secret)
    }

    /// The gateway's links lead to its public URL, where the command's secret is worth nothing.
    fn point_links_at(&self, api_base: &str, headers: &mut HeaderMap) {
        let gateways = format!("{}/api/v3/", self.public_url);
        let links =
            headers.iter_mut().filter(|(name, _)| [header::LINK, header::LOCATION].contains(name));
        for (_, value) in links {
            let moved = value.to_str().map(|text| text.replace(&gateways, &format!("{api_base}/")));
            if let Some(moved) = moved.ok().and_then(|moved| moved.try_into().ok()) {
                *value = moved;
            }
        }
    }
}

fn secret_in(value: &HeaderValue) -> Option<String> {
    let (scheme, rest) = value.to_str().ok()?.split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("basic") {
        return Some(rest.to_owned());
    }
    let pair = String::from_utf8(STANDARD.decode(rest).ok()?).ok()?;
    Some(pair.split_once(':')?.1.to_owned())
}

fn keep_end_to_end(headers: &mut HeaderMap) {
    for name in NOT_PASSED_ON {
        headers.remove(name);
    }
}

/// Git prints a body of plain text, and `gh` the `message` of a JSON one.
fn refusal(status: StatusCode, message: &str, is_git: bool) -> Response<Body> {
    let (kind, body) = if is_git {
        ("text/plain; charset=utf-8", format!("novo: {message}\n"))
    } else {
        ("application/json", json!({"message": message}).to_string())
    };
    let mut response = Response::new(Either::Right(body.into()));
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(kind));
    response
}
