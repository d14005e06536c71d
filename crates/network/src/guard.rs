//! Connections that never reach an internal address unless the operator allows it.

mod allowlist;
mod internal;

use std::{
    io,
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpStream,
    time::timeout,
};
use url::Host;

pub use allowlist::{Allowlist, MalformedAllowlist};

const RESOLVE_TIMEOUT: Duration = Duration::from_secs(5);
/// For each address, so that one dead address leaves time for the next.
const DIAL_TIMEOUT: Duration = Duration::from_secs(4);
const MAX_ADDRESSES_TRIED: usize = 4;

pub trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

#[async_trait]
pub trait Resolver: Send + Sync {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>>;
}

#[async_trait]
pub trait Dialler: Send + Sync {
    async fn dial(&self, address: SocketAddr) -> io::Result<Box<dyn Stream>>;
}

/// The operating system's resolver, and TCP.
struct SystemNetwork;

#[async_trait]
impl Resolver for SystemNetwork {
    async fn resolve(&self, name: &str) -> io::Result<Vec<IpAddr>> {
        Ok(tokio::net::lookup_host((name, 0)).await?.map(|address| address.ip()).collect())
    }
}

#[async_trait]
impl Dialler for SystemNetwork {
    async fn dial(&self, address: SocketAddr) -> io::Result<Box<dyn Stream>> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        Ok(Box::new(stream))
    }
}

/// Why there is no connection. In every case, nothing was sent.
#[derive(Debug, Clone, thiserror::Error)]
pub enum ConnectError {
    #[error("the host is neither a name nor an address")]
    MalformedHost,
    #[error("`{host}` is an internal address")]
    Internal { host: String },
    #[error("`{host}` could not be resolved: {cause}")]
    Unresolved { host: String, cause: String },
    #[error("`{host}` could not be reached: {cause}")]
    Unreachable { host: String, cause: String },
    /// TLS failed, or connecting as a whole took too long.
    #[error("no connection: {0}")]
    Handshake(String),
}

#[derive(Clone)]
pub struct AddressGuard {
    allowed: Arc<Allowlist>,
    resolver: Arc<dyn Resolver>,
    dialler: Arc<dyn Dialler>,
}

impl AddressGuard {
    pub fn new(allowed: Allowlist, resolver: Arc<dyn Resolver>, dialler: Arc<dyn Dialler>) -> Self {
        Self { allowed: allowed.into(), resolver, dialler }
    }

    /// A guard on the real network.
    pub fn system(allowed: Allowlist) -> Self {
        Self::new(allowed, Arc::new(SystemNetwork), Arc::new(SystemNetwork))
    }

    /// The addresses of `host` that may be dialled; there is at least one. `host` is written as in
    /// a URL, though an IPv6 address may leave out its brackets.
    pub async fn check(&self, host: &str) -> Result<Vec<IpAddr>, ConnectError> {
        let mut addresses = self.addresses_of(host).await?;
        if !self.allows_name(host) {
            addresses.retain(|&ip| !internal::is_internal(ip) || self.allowed.has_address(ip));
        }
        if addresses.is_empty() {
            return Err(ConnectError::Internal { host: host.to_owned() });
        }
        Ok(addresses)
    }

    /// Resolves `host` once, and dials only the addresses that passed the check.
    pub async fn connect(&self, host: &str, port: u16) -> Result<Box<dyn Stream>, ConnectError> {
        let addresses = self.check(host).await?;
        self.dial(host, &addresses, port).await
    }

    /// Only for a host that the operator named.
    pub(crate) async fn connect_unchecked(
        &self,
        host: &str,
        port: u16,
    ) -> Result<Box<dyn Stream>, ConnectError> {
        self.dial(host, &self.addresses_of(host).await?, port).await
    }

    pub(crate) fn allows_name(&self, host: &str) -> bool {
        self.allowed.has_name(host)
    }

    pub(crate) async fn addresses_of(&self, host: &str) -> Result<Vec<IpAddr>, ConnectError> {
        let name = match parse_host(host).ok_or(ConnectError::MalformedHost)? {
            Host::Ipv4(address) => return Ok(vec![address.into()]),
            Host::Ipv6(address) => return Ok(vec![address.into()]),
            Host::Domain(name) => name,
        };
        let unresolved = |cause: io::Error| ConnectError::Unresolved {
            host: name.clone(),
            cause: cause.to_string(),
        };
        let addresses = within(RESOLVE_TIMEOUT, self.resolver.resolve(&name)).await;
        match addresses.map_err(unresolved)? {
            none if none.is_empty() => Err(unresolved(io::ErrorKind::NotFound.into())),
            addresses => Ok(addresses),
        }
    }

    pub(crate) async fn dial(
        &self,
        host: &str,
        addresses: &[IpAddr],
        port: u16,
    ) -> Result<Box<dyn Stream>, ConnectError> {
        let mut cause = io::Error::from(io::ErrorKind::NotFound);
        for &address in addresses.iter().take(MAX_ADDRESSES_TRIED) {
            match within(DIAL_TIMEOUT, self.dialler.dial((address, port).into())).await {
                Ok(stream) => return Ok(stream),
                Err(error) => cause = error,
            }
        }
        Err(ConnectError::Unreachable { host: host.to_owned(), cause: crate::root_cause(&cause) })
    }
}

async fn within<T>(limit: Duration, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    timeout(limit, work).await.map_err(|_| io::ErrorKind::TimedOut)?
}

/// Reads every spelling of an address, such as `0x7f.1`, as that address and not as a name.
pub(crate) fn parse_host(host: &str) -> Option<Host> {
    host.parse().map(Host::Ipv6).or_else(|_| Host::parse(host)).ok()
}

#[cfg(test)]
pub(crate) mod tests;
