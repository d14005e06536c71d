//! A service with a route of its own, and the gateway under `/novo`. It takes the `NOVO_*`
//! variables, and an address: `cargo run --example nested 127.0.0.1:3000`.

use std::process::ExitCode;

use anyhow::Context;
use axum::{Router, routing::get};
use novo::Node;
use tokio::{net::TcpListener, runtime::Runtime};

fn main() -> anyhow::Result<ExitCode> {
    if let Some(code) = novo::supervise_if_asked() {
        return Ok(code);
    }
    let address = std::env::args().nth(1).context("give an address to listen on")?;
    Runtime::new()?.block_on(serve(&address))?;
    Ok(ExitCode::SUCCESS)
}

async fn serve(address: &str) -> anyhow::Result<()> {
    let listener = TcpListener::bind(address).await?;
    let url = format!("http://{}", listener.local_addr()?);
    let node = Node::start(&format!("{url}/novo"), &[]).await?;
    let service =
        Router::new().route("/", get(async || "The shop")).nest_service("/novo", node.router());
    println!("{url}");

    let gateway = node.gateway().clone();
    let stop = async move {
        let _ = tokio::signal::ctrl_c().await;
        gateway.begin_shutdown();
    };
    axum::serve(listener, service).with_graceful_shutdown(stop).await?;
    node.shutdown().await;
    Ok(())
}
