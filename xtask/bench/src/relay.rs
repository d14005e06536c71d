//! The least that anything between a caller and the upstream costs: bytes copied both ways.

use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
};

/// Returns the relay's URL. It has a thread of its own, so it must be woken as a process would be.
pub(crate) fn start(upstream: &str) -> std::io::Result<String> {
    let upstream = upstream.trim_start_matches("http://").to_owned();
    let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    let url = format!("http://{}", listener.local_addr()?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    std::thread::spawn(move || runtime.block_on(relay(listener, upstream)));
    Ok(url)
}

async fn relay(listener: std::net::TcpListener, upstream: String) -> std::io::Result<()> {
    let listener = TcpListener::from_std(listener)?;
    loop {
        let (mut near, mut far) =
            (listener.accept().await?.0, TcpStream::connect(&upstream).await?);
        near.set_nodelay(true)?;
        far.set_nodelay(true)?;
        tokio::spawn(async move { copy_bidirectional(&mut near, &mut far).await });
    }
}
