//! The gateway's side of a running sandbox. It believes nothing about sizes or time.

use std::{
    fmt::Display,
    fs::File,
    io::{self, Seek, Write},
    os::fd::{AsFd, OwnedFd},
    path::Path,
    pin::pin,
    sync::Arc,
    time::Duration,
};

use async_trait::async_trait;
use novo_primitives::ExposeSecret;
use novo_workspaces::{
    Command, Entry, Exit, FileSlice, Found, ListQuery, Match, ReadQuery, Sandbox, SandboxError,
    SearchQuery, Streams,
};
use rustix::fs::{MemfdFlags, memfd_create};
use serde::de::DeserializeOwned;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, Interest, sink},
    net::UnixStream,
    time::{sleep, timeout},
};

use super::{
    launch::{Process, socket_pair},
    not_started,
    proxy::Proxy,
    wire::{self, CHUNK_BYTES, Channel, Extent, HEADER_BYTES, Request},
};

const HANDOVER_TIMEOUT: Duration = Duration::from_secs(10);
/// Long enough to copy a large repository's pack to a slow disk.
const FILE_TIMEOUT: Duration = Duration::from_mins(5);
/// How long a command that ran out of time has to die and hand over its last output.
const KILL_TIMEOUT: Duration = Duration::from_secs(2);

pub(super) struct Client {
    pub(super) control: UnixStream,
    pub(super) process: Arc<Process>,
    pub(super) proxy: Option<Proxy>,
}

type Output<'a> = &'a mut (dyn AsyncWrite + Send + Unpin);

fn lost(cause: impl Display) -> SandboxError {
    SandboxError::Lost(cause.to_string())
}

fn stream_failed(cause: impl Display) -> SandboxError {
    SandboxError::Refused(format!("the command was stopped: {cause}"))
}

impl Client {
    /// Nothing has run if this fails: the supervisor acts only on a whole request.
    async fn begin(
        &self,
        request: &Request,
        input: Option<OwnedFd>,
    ) -> Result<UnixStream, SandboxError> {
        let handover = async {
            let (mut socket, theirs) = socket_pair()?;
            let descriptors: Vec<_> =
                [&theirs].into_iter().chain(&input).map(AsFd::as_fd).collect();
            let send = || wire::send_descriptors(&self.control, &descriptors);
            self.control.async_io(Interest::WRITABLE, send).await?;
            drop(theirs);
            socket.write_all(&wire::json_frame(request)).await?;
            io::Result::Ok(socket)
        };
        timeout(HANDOVER_TIMEOUT, handover).await.map_err(not_started)?.map_err(not_started)
    }

    async fn ask<T: DeserializeOwned>(
        &self,
        request: Request,
        input: Option<File>,
    ) -> Result<T, SandboxError> {
        let socket = self.begin(&request, input.map(OwnedFd::from)).await?;
        timeout(FILE_TIMEOUT, receive(socket, &mut sink(), &mut sink())).await.map_err(lost)?
    }
}

/// Passes output on until the result arrives.
async fn receive<T: DeserializeOwned>(
    socket: impl AsyncRead + Unpin,
    stdout: Output<'_>,
    stderr: Output<'_>,
) -> Result<T, SandboxError> {
    let (mut socket, mut payload) = (BufReader::new(socket), Vec::new());
    loop {
        let mut header = [0; HEADER_BYTES];
        socket.read_exact(&mut header).await.map_err(|_| lost("it has ended"))?;
        let (channel, length) = wire::parse_header(header).map_err(lost)?;
        payload.resize(length, 0);
        socket.read_exact(&mut payload).await.map_err(lost)?;
        match channel {
            Channel::Stdout => stdout.write_all(&payload).await.map_err(stream_failed)?,
            Channel::Stderr => stderr.write_all(&payload).await.map_err(stream_failed)?,
            Channel::Json => {
                let result: Result<T, String> = serde_json::from_slice(&payload).map_err(lost)?;
                return result.map_err(SandboxError::Refused);
            }
        }
    }
}

/// Copies `source` to a command, and returns only if reading it fails. A command is free to
/// leave its input unread.
async fn feed(input: Option<(&mut (dyn AsyncRead + Send + Unpin), UnixStream)>) -> io::Error {
    if let Some((source, mut socket)) = input {
        let mut chunk = vec![0; CHUNK_BYTES];
        loop {
            match source.read(&mut chunk).await {
                Err(error) => return error,
                Ok(length) if length > 0 && socket.write_all(&chunk[..length]).await.is_ok() => {}
                Ok(_) => break,
            }
        }
    }
    std::future::pending().await
}

#[async_trait]
impl Sandbox for Client {
    fn is_running(&self) -> bool {
        self.process.is_running()
    }

    async fn exec(&self, command: &Command, streams: Streams<'_>) -> Result<Exit, SandboxError> {
        let Streams { stdin, stdout, stderr } = streams;
        let environment = command.environment.iter();
        let request = Request::Exec {
            program: command.program.clone(),
            arguments: command.arguments.clone(),
            environment: environment
                .map(|each| (each.name.clone(), each.value.expose_secret().into()))
                .collect(),
        };
        let (ours, theirs) =
            stdin.is_some().then(socket_pair).transpose().map_err(not_started)?.unzip();
        let (reader, mut writer) = self.begin(&request, theirs).await?.into_split();
        let exit = {
            let mut code = pin!(receive(reader, stdout, stderr));
            tokio::select! {
                code = &mut code => Exit::Code(code?),
                error = feed(stdin.zip(ours)) => return Err(stream_failed(error)),
                () = sleep(command.timeout) => {
                    let _ = writer.shutdown().await;
                    let _ = timeout(KILL_TIMEOUT, code).await;
                    Exit::TimedOut
                }
            }
        };
        // Most clients hide the proxy's answer to a refused tunnel.
        for refusal in self.proxy.iter().flat_map(Proxy::take_refusals) {
            stderr
                .write_all(format!("novo: {refusal}\n").as_bytes())
                .await
                .map_err(stream_failed)?;
        }
        stdout.flush().await.and(stderr.flush().await).map_err(stream_failed)?;
        Ok(exit)
    }

    /// Only the supervisor gets the descriptor, and the kernel does the copying.
    async fn copy_in(&self, source: &Path, path: &str) -> Result<(), SandboxError> {
        let source = File::open(source).map_err(not_started)?;
        self.ask(Request::Write(path.into()), Some(source)).await
    }

    async fn read_file(&self, query: &ReadQuery) -> Result<FileSlice, SandboxError> {
        let socket = self.begin(&Request::Read(query.clone()), None).await?;
        // Twice the content leaves room for its framing and bounds what a rogue supervisor sends.
        let socket =
            socket.take((query.max_bytes.saturating_mul(2).saturating_add(CHUNK_BYTES)) as u64);
        let mut bytes = Vec::new();
        let Extent { offset, size } =
            timeout(FILE_TIMEOUT, receive(socket, &mut bytes, &mut sink()))
                .await
                .map_err(lost)??;
        bytes.truncate(query.max_bytes);
        Ok(FileSlice { offset, bytes, size })
    }

    /// The content crosses whole, so a caller that gives up cannot leave half a file.
    async fn write_file(&self, path: &str, content: &[u8]) -> Result<(), SandboxError> {
        let mut source =
            File::from(memfd_create("content", MemfdFlags::CLOEXEC).map_err(not_started)?);
        source.write_all(content).and_then(|()| source.rewind()).map_err(not_started)?;
        self.ask(Request::Write(path.into()), Some(source)).await
    }

    async fn list_files(&self, query: &ListQuery) -> Result<Found<Entry>, SandboxError> {
        self.ask(Request::List(query.clone()), None).await
    }

    async fn search_files(&self, query: &SearchQuery) -> Result<Found<Match>, SandboxError> {
        self.ask(Request::Search(query.clone()), None).await
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.process.kill();
    }
}
