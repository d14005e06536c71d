//! Gives hyper its connections, and only ones that have passed the guard.

use std::{
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use futures_util::future::BoxFuture;
use http::Uri;
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_util::{
    client::legacy::connect::{Connected, Connection},
    rt::TokioIo,
};

use super::Proxy;
use crate::{AddressGuard, ConnectError, Stream};

#[derive(Clone)]
pub(super) struct Connector {
    pub(super) guard: AddressGuard,
    pub(super) proxy: Option<Arc<Proxy>>,
}

impl tower::Service<Uri> for Connector {
    type Response = Checked;
    type Error = ConnectError;
    type Future = BoxFuture<'static, Result<Checked, ConnectError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), ConnectError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let Self { guard, proxy } = self.clone();
        Box::pin(async move {
            let host = uri.host().ok_or(ConnectError::MalformedHost)?;
            let port =
                uri.port_u16().unwrap_or(if uri.scheme_str() == Some("https") { 443 } else { 80 });
            let stream = match proxy {
                Some(proxy) => proxy.connect(&guard, host, port).await?,
                None => guard.connect(host, port).await?,
            };
            Ok(Checked(TokioIo::new(stream)))
        })
    }
}

pub(super) struct Checked(TokioIo<Box<dyn Stream>>);

impl Connection for Checked {
    fn connected(&self) -> Connected {
        Connected::new()
    }
}

impl Read for Checked {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: ReadBufCursor<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(context, buffer)
    }
}

impl Write for Checked {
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
