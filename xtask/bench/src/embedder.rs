//! The survey's embedded column. It starts a [`Node`] from the `NOVO_*` variables, makes the tool
//! call that each line of its input asks for, and prints the call with the time that it took.

use std::{process::ExitCode, time::Instant};

use novo::Node;
use novo_primitives::RunId;
use novo_runtime::{CallRequest, Gateway};
use serde::Deserialize;
use serde_json::{Value, json};

/// The same as the binary's, so that the columns compare.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Deserialize)]
struct Request {
    id: u64,
    params: Params,
}

#[derive(Deserialize)]
struct Params {
    token: String,
    run: RunId,
    call: CallRequest,
}

fn main() -> anyhow::Result<ExitCode> {
    if let Some(code) = novo::supervise_if_asked() {
        return Ok(code);
    }
    let runtime = tokio::runtime::Runtime::new()?;
    let node = runtime.block_on(Node::start("http://127.0.0.1:1", &[]))?;
    for line in std::io::stdin().lines() {
        // On a worker thread, where a service's handler would be.
        let answer = runtime.spawn(answer(node.gateway().clone(), serde_json::from_str(&line?)?));
        println!("{}", runtime.block_on(answer)??);
    }
    runtime.block_on(node.shutdown());
    Ok(ExitCode::SUCCESS)
}

async fn answer(gateway: Gateway, Request { id, params }: Request) -> anyhow::Result<Value> {
    let start = Instant::now();
    let principal = gateway.authenticate(&params.token).await?;
    let access = gateway.run_access(&principal, params.run).await?;
    let call = gateway.call_tool(access, params.call).await?;
    let millis = start.elapsed().as_secs_f64() * 1000.0;
    Ok(json!({"id": id, "millis": millis, "call": call}))
}
