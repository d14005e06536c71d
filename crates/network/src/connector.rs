//! Opens the connection that a client's pool asks for, up to the point where TLS starts.

use std::{
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use http::Uri;
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::{
    client::legacy::connect::{Connected, Connection, HttpConnector},
    rt::TokioIo,
};
use tower::ServiceExt;

use crate::{AddressGuard, Allowlist, ConnectError, Proxy, Stream, root_cause};

/// Who names the hosts that a client goes to.
#[derive(Clone)]
pub enum Hosts {
    /// A customer, so each address must pass the guard.
    Guarded(AddressGuard),
    /// The operator or GitHub, so an internal address is as good as any.
    Trusted,
}

pub(crate) async fn open(
    hosts: Hosts,
    proxy: Option<Arc<Proxy>>,
    uri: Uri,
) -> Result<Opened, ConnectError> {
    let host = uri.host().ok_or(ConnectError::MalformedHost)?;
    let port = uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 });
    let stream = match (hosts, proxy) {
        (Hosts::Guarded(guard), Some(proxy)) => proxy.connect_guarded(&guard, host, port).await,
        (Hosts::Guarded(guard), None) => guard.connect(host, port).await,
        (Hosts::Trusted, Some(proxy)) => {
            let system = AddressGuard::system(Allowlist::default());
            if proxy.carries_trusted(&system, host).await {
                proxy.tunnel(&system, host, &format!("{host}:{port}")).await
            } else {
                dial(host, &uri).await
            }
        }
        (Hosts::Trusted, None) => dial(host, &uri).await,
    };
    Ok(Opened(TokioIo::new(stream?)))
}

/// hyper's own dialler races IPv4 against IPv6, so a broken route for one costs no wait.
async fn dial(host: &str, uri: &Uri) -> Result<Box<dyn Stream>, ConnectError> {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    match tcp.oneshot(uri.clone()).await {
        Ok(stream) => Ok(Box::new(stream.into_inner())),
        Err(error) => {
            let cause = root_cause(&error);
            Err(ConnectError::Unreachable { host: host.to_owned(), cause })
        }
    }
}

pub(crate) struct Opened(TokioIo<Box<dyn Stream>>);

impl Connection for Opened {
    fn connected(&self) -> Connected {
        Connected::new()
    }
}

impl Read for Opened {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(context, buffer)
    }
}

impl Write for Opened {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(context)
    }
}
