//! `novo export`.

use std::io::{Write, stdout};

use anyhow::Context;
use clap::Args;
use hyper::Method;

use crate::remote::{LONG_TIMEOUT, RemoteSettings};

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    remote: RemoteSettings,
}

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let remote = arguments.remote.connect()?;
    let answer = remote.ask(Method::GET, "/v1/configuration", None, LONG_TIMEOUT).await?;
    for id in answer["unnamed"].as_array().into_iter().flatten() {
        eprintln!("warning: {id} is left out, because it has no name");
    }
    let text = answer["text"].as_str().context("the answer is not a gateway's. Check NOVO_URL")?;
    Ok(stdout().write_all(text.as_bytes())?)
}
