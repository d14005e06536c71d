//! Accepts connections, logs requests and lets faults act on them.

use std::{collections::BTreeMap, fs::File, io, pin::pin, sync::Arc, time::Instant};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http_body_util::{BodyExt, Full, StreamBody, combinators::UnsyncBoxBody};
use hyper::{
    Request, Response,
    body::{Frame, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use tokio::{
    io::{AsyncSeekExt, AsyncWriteExt},
    net::TcpListener,
};

use super::Reply;
use crate::{
    Host, InjectedFault, LoggedReply, LoggedRequest,
    faults::{Effect, secondary_limit},
    handles::pages,
    rest, shapes,
    smart_http::{self, Answer, Download},
    world::{Budget, SharedWorld, Usage, presented_token},
};

type Body = UnsyncBoxBody<Bytes, io::Error>;

#[derive(Default)]
pub(crate) struct Traffic {
    pub(crate) faults: Vec<InjectedFault>,
    pub(crate) log: BTreeMap<u64, LoggedRequest>,
    pub(crate) log_is_off: bool,
    pub(crate) arrived: u64,
    pub(crate) concurrency_limit: Option<usize>,
    /// Each request that is being served holds a clone.
    pub(crate) in_flight: Arc<()>,
}

#[derive(Clone)]
pub(crate) struct Server {
    pub(crate) host: Host,
    pub(crate) world: SharedWorld,
    pub(crate) traffic: Arc<Mutex<Traffic>>,
}

impl Server {
    pub(crate) async fn run(self, listener: std::net::TcpListener) {
        listener.set_nonblocking(true).expect("a listening socket");
        let listener = TcpListener::from_std(listener).expect("a listening socket");
        loop {
            let Ok((socket, _)) = listener.accept().await else { continue };
            drop(socket.set_nodelay(true));
            let server = self.clone();
            // A task of its own, because GitHub finishes a request whose client has left.
            let service = service_fn(move |request| {
                let exchange = tokio::spawn(server.clone().exchange(request));
                async { exchange.await? }
            });
            tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(socket), service));
        }
    }

    /// An error closes the connection without an answer.
    async fn exchange(self, request: Request<Incoming>) -> io::Result<Response<Body>> {
        let (head, body) = request.into_parts();
        let (body, upload) = if self.host == Host::Web && smart_http::serves(head.uri.path()) {
            (Bytes::new(), Some(spool(body).await?))
        } else {
            (body.collect().await.map_err(io::Error::other)?.to_bytes(), None)
        };
        let mut request = self.describe(head, body);
        let Some(_serving) = self.make_room() else {
            return respond(secondary_limit(403), None, false).await;
        };
        let (entry, injected) = self.admit(&mut request);
        let request = Arc::new(request);
        let fault = injected.as_ref().map(|injected| &*injected.fault);

        let mut applying = pin!(self.apply(entry, &request, upload));
        let mut answer = None;
        if fault.is_some_and(|fault| fault.after_applying) {
            answer = Some(applying.as_mut().await?);
        }
        if let Some(injected) = &injected {
            answer = self.disturb(injected, &request).await?.map(|reply| (reply, None)).or(answer);
        }
        let (mut reply, download) = match answer {
            Some(answer) => answer,
            None => applying.await?,
        };

        reply = reply.header("date", shapes::http_date(self.world.lock().now()));
        for (name, value) in fault.iter().flat_map(|fault| &fault.headers) {
            reply = reply.header(name, value);
        }
        self.amend(entry, |logged| {
            let Reply { status, headers, body } = reply.clone();
            logged.reply = Some(LoggedReply { sent_at: Instant::now(), status, headers, body });
        });
        let cut = fault.is_some_and(|fault| matches!(fault.effect, Effect::CutBody));
        respond(reply, download, cut).await
    }

    fn describe(&self, head: hyper::http::request::Parts, body: Bytes) -> LoggedRequest {
        let world = self.world.lock();
        LoggedRequest {
            arrived_at: Instant::now(),
            host: self.host,
            method: head.method.to_string(),
            path: head.uri.path().into(),
            named_path: rest::named_path(&world, head.uri.path()),
            query: head.uri.query().unwrap_or_default().into(),
            credential: world.describe_credential(&head.headers),
            headers: head.headers,
            body,
            faulted: false,
            applied: false,
            reply: None,
        }
    }

    fn make_room(&self) -> Option<Arc<()>> {
        let traffic = self.traffic.lock();
        let serving = Arc::strong_count(&traffic.in_flight) - 1;
        traffic
            .concurrency_limit
            .is_none_or(|limit| serving < limit)
            .then(|| traffic.in_flight.clone())
    }

    fn admit(&self, request: &mut LoggedRequest) -> (u64, Option<InjectedFault>) {
        let mut traffic = self.traffic.lock();
        let fault = traffic.faults.iter().find(|fault| fault.claims(request)).cloned();
        request.faulted = fault.is_some();
        traffic.arrived += 1;
        let entry = traffic.arrived;
        if !traffic.log_is_off {
            traffic.log.insert(entry, request.clone());
        }
        (entry, fault)
    }

    fn amend(&self, entry: u64, change: impl FnOnce(&mut LoggedRequest)) {
        if let Some(logged) = self.traffic.lock().log.get_mut(&entry) {
            change(logged);
        }
    }

    async fn apply(
        &self,
        entry: u64,
        request: &Arc<LoggedRequest>,
        upload: Option<File>,
    ) -> io::Result<Answer> {
        let (world, request) = (self.world.clone(), request.clone());
        let serve = move || match upload {
            Some(upload) => smart_http::serve(&world, &request, upload),
            None => Ok((
                pages::serve(&world, &request)
                    .unwrap_or_else(|| rest::serve(&mut world.lock(), &request)),
                None,
            )),
        };
        let answer = tokio::task::spawn_blocking(serve).await??;
        self.amend(entry, |logged| logged.applied = true);
        Ok(answer)
    }

    /// Acts out a fault, and returns the reply that it puts in place of the true one.
    async fn disturb(
        &self,
        injected: &InjectedFault,
        request: &LoggedRequest,
    ) -> io::Result<Option<Reply>> {
        injected.count_hit();
        match &injected.fault.effect {
            Effect::DropConnection => return Err(io::ErrorKind::ConnectionAborted.into()),
            Effect::Silence => std::future::pending().await,
            Effect::Delay(delay) => tokio::time::sleep(*delay).await,
            Effect::Hold => injected.released().await,
            _ => {}
        }
        Ok(match &injected.fault.effect {
            Effect::Status(status) => {
                let reason = hyper::StatusCode::from_u16(*status)
                    .ok()
                    .and_then(|code| code.canonical_reason());
                Some(Reply::error(*status, reason.unwrap_or("Server Error")))
            }
            Effect::Answer(status, body) => {
                Some(Reply::bytes(*status, "application/json", body.clone()))
            }
            Effect::EchoToken(status) => {
                let token =
                    presented_token(&request.headers).map(|(_, token)| token).unwrap_or_default();
                let header = request.header("authorization").unwrap_or_default();
                Some(Reply::error(
                    *status,
                    &format!("Could not use {token} (Authorization: {header})"),
                ))
            }
            Effect::PrimaryLimit(seconds) => {
                let usage = Usage::spent(
                    Budget::of(&request.path),
                    self.world.lock().now() + i64::from(*seconds),
                );
                Some(usage.stamp(usage.refusal()))
            }
            Effect::SecondaryLimit(status) => Some(secondary_limit(*status)),
            _ => None,
        })
    }
}

/// Git's requests go to disk, since a push can be larger than memory.
async fn spool(mut body: Incoming) -> io::Result<File> {
    let mut file = tokio::fs::File::from_std(tempfile::tempfile()?);
    while let Some(frame) = body.frame().await {
        file.write_all(&frame.map_err(io::Error::other)?.into_data().unwrap_or_default()).await?;
    }
    file.flush().await?;
    file.rewind().await?;
    Ok(file.into_std().await)
}

async fn respond(
    reply: Reply,
    download: Option<Download>,
    cut: bool,
) -> io::Result<Response<Body>> {
    let mut response = Response::builder().status(reply.status);
    for (name, value) in reply.headers {
        response = response.header(name, value);
    }
    let mut body = match download {
        Some(download) => {
            StreamBody::new(download.into_stream().map_ok(Frame::data)).boxed_unsync()
        }
        None => Full::new(reply.body).map_err(io::Error::other).boxed_unsync(),
    };
    if cut {
        let whole = body.collect().await?.to_bytes();
        response = response.header("content-length", whole.len());
        body = cut_short(&whole);
    }
    response.body(body).map_err(io::Error::other)
}

fn cut_short(body: &Bytes) -> Body {
    let half = stream::iter([Ok(body.slice(..body.len() / 2))]);
    let failure = stream::once(async {
        // hyper flushes when the body has nothing ready, and discards its buffer on an error.
        tokio::task::yield_now().await;
        Err(io::ErrorKind::ConnectionAborted.into())
    });
    StreamBody::new(half.chain(failure).map_ok(Frame::data)).boxed_unsync()
}
