//! The operator's HTTP proxy, and which connections go round it.

use std::net::{IpAddr, SocketAddr};

use futures_util::future::BoxFuture;
use http::{HeaderValue, Uri};
use hyper_util::{
    client::{
        legacy::connect::proxy::Tunnel,
        proxy::matcher::{Intercept, Matcher},
    },
    rt::TokioIo,
};
use tower::ServiceExt;
use url::Host;

use crate::{AddressGuard, Allowlist, ConnectError, Stream, guard::parse_host, root_cause};

const DEFAULT_PORT: u16 = 80;

/// An HTTP proxy. It is always asked to `CONNECT`, for `http` URLs too.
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
    /// The hosts, ranges and `.domains` in `bypass` are dialled directly.
    pub fn new(url: &str, bypass: Allowlist) -> Result<Self, MalformedProxy> {
        // hyper's matcher reads the URL and encodes its credentials; it sends nothing.
        let matcher = Matcher::builder().all(url).build_strict().map_err(|_| MalformedProxy)?;
        let proxy = matcher.intercept(&Uri::from_static("https://any.invalid"));
        Self::of(&proxy.ok_or(MalformedProxy)?, bypass)
    }

    /// The proxy that `HTTPS_PROXY`, `NO_PROXY` and their relatives choose for `destination`.
    pub fn from_environment(destination: &Uri) -> Result<Option<Self>, MalformedProxy> {
        let proxy = Matcher::from_env().intercept(destination);
        proxy.map(|proxy| Self::of(&proxy, Allowlist::default())).transpose()
    }

    fn of(proxy: &Intercept, bypass: Allowlist) -> Result<Self, MalformedProxy> {
        if proxy.uri().scheme_str() != Some("http") {
            return Err(MalformedProxy);
        }
        Ok(Self { uri: proxy.uri().clone(), authorization: proxy.basic_auth().cloned(), bypass })
    }

    fn bypasses_name(&self, host: &str) -> bool {
        self.bypass.has_name(host) || self.bypass.has_parent_of(host)
    }

    fn bypasses_all(&self, addresses: &[IpAddr]) -> bool {
        addresses.iter().all(|&address| self.bypass.has_address(address))
    }

    /// Whether a connection to a trusted `host` goes through the proxy. `guard` only resolves.
    pub(crate) async fn carries_trusted(&self, guard: &AddressGuard, host: &str) -> bool {
        // A proxy on another machine would reach its own loopback, and could read plain HTTP.
        let is_out_of_reach = is_loopback(host) && !self.uri.host().is_some_and(is_loopback);
        if is_out_of_reach || self.bypasses_name(host) {
            return false;
        }
        // Where only the proxy can resolve names, a lookup would just wait and fail.
        !(self.bypass.has_ranges()
            && guard.addresses_of(host).await.is_ok_and(|found| self.bypasses_all(&found)))
    }

    /// The proxy is given the address that the guard checked, or a name that the guard allows.
    pub(crate) async fn connect_guarded(
        &self,
        guard: &AddressGuard,
        host: &str,
        port: u16,
    ) -> Result<Box<dyn Stream>, ConnectError> {
        if self.bypasses_name(host) {
            return guard.connect(host, port).await;
        }
        // Such a name needs no check, so it works where only the proxy can resolve it.
        if guard.allows_name(host) {
            return self.tunnel(guard, host, &format!("{host}:{port}")).await;
        }
        let addresses = guard.check(host).await?;
        if self.bypasses_all(&addresses) {
            return guard.dial(host, &addresses, port).await;
        }
        // This host cannot tell whether the proxy has a route for IPv6.
        let address = addresses.iter().find(|address| address.is_ipv4()).unwrap_or(&addresses[0]);
        self.tunnel(guard, host, &SocketAddr::new(*address, port).to_string()).await
    }

    pub(crate) async fn tunnel(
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
            let cause = format!("the proxy failed: {}", root_cause(&error));
            ConnectError::Unreachable { host: host.to_owned(), cause }
        })
    }
}

fn is_loopback(host: &str) -> bool {
    match parse_host(host) {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::guard::tests::guard;

    #[tokio::test]
    async fn a_trusted_host_goes_round_the_proxy_only_if_excluded_or_out_of_its_reach() {
        let bypass = "git.corp, .logs.example, 10.0.0.0/8";
        for (proxy, host, answer, is_carried) in [
            ("proxy.corp", "api.example", &["93.184.216.34"][..], true),
            ("proxy.corp", "known-to-the-proxy.example", &[], true),
            ("proxy.corp", "api.git.corp", &[], true),
            ("proxy.corp", "catalogs.example", &[], true),
            ("proxy.corp", "git.corp", &[], false),
            ("proxy.corp", "eu.logs.example", &[], false),
            ("proxy.corp", "inside.corp", &["10.0.0.7"], false),
            ("proxy.corp", "localhost", &[], false),
            ("proxy.corp", "[::1]", &[], false),
            ("127.0.0.1", "127.0.0.1", &[], true),
        ] {
            let proxy = Proxy::new(&format!("http://{proxy}:3128"), bypass.parse().unwrap());
            let (guard, _) = guard("", &[answer]);
            assert_eq!(proxy.unwrap().carries_trusted(&guard, host).await, is_carried, "{host}");
        }
    }

    #[test]
    fn a_proxy_that_is_not_plain_http_is_refused() {
        for url in ["socks5://proxy.corp", "https://proxy.corp", "", "http://"] {
            assert!(Proxy::new(url, Allowlist::default()).is_err(), "{url}");
        }
    }
}
