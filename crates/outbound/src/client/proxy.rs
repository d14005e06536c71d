use std::{io, net::SocketAddr};

use futures_util::future::BoxFuture;
use http::{HeaderValue, Uri};
use hyper_util::{
    client::{legacy::connect::proxy::Tunnel, proxy::matcher::Matcher},
    rt::TokioIo,
};
use tower::ServiceExt;

use crate::{AddressGuard, Allowlist, ConnectError, Stream};

const DEFAULT_PORT: u16 = 80;

/// The operator's HTTP proxy. It is asked to `CONNECT` to the address that the guard checked, or
/// to a name that the guard's allowlist holds.
#[derive(Debug, Clone)]
pub struct Proxy {
    uri: Uri,
    authorization: Option<HeaderValue>,
    bypass: Allowlist,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("write the proxy as `http://HOST:PORT` or `http://USER:PASSWORD@HOST:PORT`")]
pub struct MalformedProxy;

impl Proxy {
    /// The hosts and ranges in `bypass` are dialled directly.
    pub fn new(url: &str, bypass: Allowlist) -> Result<Self, MalformedProxy> {
        // hyper's matcher reads the URL and encodes its credentials; it sends nothing.
        let matcher = Matcher::builder().all(url).build_strict().map_err(|_| MalformedProxy)?;
        let proxy = matcher.intercept(&Uri::from_static("https://any.invalid"));
        let proxy =
            proxy.filter(|proxy| proxy.uri().scheme_str() == Some("http")).ok_or(MalformedProxy)?;
        Ok(Self { uri: proxy.uri().clone(), authorization: proxy.basic_auth().cloned(), bypass })
    }

    pub(super) async fn connect(
        &self,
        guard: &AddressGuard,
        host: &str,
        port: u16,
    ) -> Result<Box<dyn Stream>, ConnectError> {
        if self.bypass.has_name(host) {
            return guard.connect(host, port).await;
        }
        // Such a name needs no check, so it works where only the proxy can resolve it.
        if guard.allows_name(host) {
            return self.tunnel(guard, host, &format!("{host}:{port}")).await;
        }
        let addresses = guard.check(host).await?;
        if addresses.iter().all(|&address| self.bypass.has_address(address)) {
            return guard.dial(host, &addresses, port).await;
        }
        // This host cannot tell whether the proxy has a route for IPv6.
        let address = addresses.iter().find(|address| address.is_ipv4()).unwrap_or(&addresses[0]);
        self.tunnel(guard, host, &SocketAddr::new(*address, port).to_string()).await
    }

    async fn tunnel(
        &self,
        guard: &AddressGuard,
        host: &str,
        target: &str,
    ) -> Result<Box<dyn Stream>, ConnectError> {
        let target = format!("http://{target}").parse().map_err(|_| ConnectError::MalformedHost)?;
        let guard = guard.clone();
        let dial_proxy = tower::service_fn(move |proxy: Uri| {
            let guard = guard.clone();
            async move {
                let (host, port) = (proxy.host().unwrap_or_default(), proxy.port_u16());
                guard.connect_unchecked(host, port.unwrap_or(DEFAULT_PORT)).await.map(TokioIo::new)
            }
        });
        let mut tunnel = Tunnel::new(self.uri.clone(), dial_proxy);
        if let Some(authorization) = &self.authorization {
            tunnel = tunnel.with_auth(authorization.clone());
        }
        // Boxed, or the compiler cannot see that the future is `Send`.
        let opening: BoxFuture<'static, _> = Box::pin(tunnel.oneshot(target));
        opening.await.map(TokioIo::into_inner).map_err(|error| {
            let cause = io::Error::other(format!("the operator's proxy failed: {error}"));
            ConnectError::Unreachable { host: host.to_owned(), cause }
        })
    }
}
