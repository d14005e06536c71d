//! Puts a server on loopback behind a round trip of 50 ms and 100 Mbit/s each way.

use std::{io, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::mpsc,
    time::{Instant, sleep, sleep_until},
};

const ONE_WAY: Duration = Duration::from_millis(25);
const TIME_PER_BYTE: Duration = Duration::from_nanos(80);
const CHUNK_BYTES: usize = 64 << 10;
/// More than the line holds, so that a sender never waits for anything but the line.
const CHUNKS_IN_FLIGHT: usize = 256;

/// Returns `url` as it is reached over the line. Connecting takes one round trip, as without TLS.
pub(crate) fn start(url: &str) -> io::Result<String> {
    let server = url.split('/').nth(2).ok_or(io::ErrorKind::InvalidInput)?.to_owned();
    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    let url = url.replacen(&server, &listener.local_addr()?.to_string(), 1);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    std::thread::spawn(move || runtime.block_on(accept(listener, server)));
    Ok(url)
}

async fn accept(listener: std::net::TcpListener, server: String) -> io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    loop {
        let (near, far) = (listener.accept().await?.0, TcpStream::connect(&server).await?);
        near.set_nodelay(true)?;
        far.set_nodelay(true)?;
        let ((from_near, to_near), (from_far, to_far)) = (near.into_split(), far.into_split());
        tokio::spawn(async {
            sleep(2 * ONE_WAY).await;
            tokio::join!(carry(from_near, to_far), carry(from_far, to_near))
        });
    }
}

async fn carry(mut from: OwnedReadHalf, mut to: OwnedWriteHalf) {
    let (line, mut arrivals) = mpsc::channel(CHUNKS_IN_FLIGHT);
    let send = async move {
        let (mut free_at, mut chunk) = (Instant::now(), vec![0; CHUNK_BYTES]);
        while let Ok(length @ 1..) = from.read(&mut chunk).await {
            let bytes = u32::try_from(length).expect("a chunk is small");
            free_at = free_at.max(Instant::now()) + TIME_PER_BYTE * bytes;
            if line.send((free_at + ONE_WAY, chunk[..length].to_vec())).await.is_err() {
                break;
            }
        }
    };
    let deliver = async move {
        while let Some((due, chunk)) = arrivals.recv().await {
            sleep_until(due).await;
            if to.write_all(&chunk).await.is_err() {
                break;
            }
        }
    };
    tokio::join!(send, deliver);
}
