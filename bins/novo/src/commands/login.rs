//! `novo login` and `novo logout`.

use anyhow::Context;
use clap::Args;

use crate::{
    login::{
        browser, device,
        file::{Login, LoginFile},
        server::{Server, shown},
    },
    remote::{Address, UrlSettings},
};

#[derive(Args)]
pub(crate) struct Arguments {
    /// Show a code to enter in a browser on any machine [default: over SSH, or without a display]
    #[arg(long)]
    device: bool,

    #[command(flatten)]
    address: UrlSettings,
}

pub(crate) async fn log_in(arguments: Arguments) -> anyhow::Result<()> {
    let file = LoginFile::of_user()?;
    let address = arguments.address.resolve(file.read().ok().flatten().as_ref())?;
    let server = Server::at(&address)?;
    server.check_name().await?;
    let tokens = match browser::opener().filter(|_| !arguments.device) {
        Some(opener) => browser::sign_in(&server, opener).await?,
        None => device::sign_in(&server).await?,
    };
    let person = tokens.person_name.as_ref().map_or("you".into(), |name| shown(name.as_str()));
    let agent =
        tokens.agent_name.as_ref().map_or(tokens.agent_id.to_string(), |name| shown(name.as_str()));

    let locked = file.lock().await?;
    let earlier = file.read().ok().flatten();
    locked.write(&Login::new(address.url, address.ca_file, tokens))?;
    drop(locked);
    eprintln!("Signed in. `novo exec` and `novo mcp` now act for {person} as the agent {agent}.");
    if let Some(earlier) = earlier
        && let Err(error) = revoke(&earlier).await
    {
        eprintln!("warning: {error:#}");
    }
    if std::env::var_os("NOVO_API_KEY").is_some_and(|key| !key.is_empty()) {
        eprintln!("warning: NOVO_API_KEY is set, and is used in place of this login");
    }
    Ok(())
}

pub(crate) async fn log_out() -> anyhow::Result<()> {
    let file = LoginFile::of_user()?;
    let locked = file.lock().await?;
    let Some(login) = file.read().transpose() else {
        eprintln!("You are not signed in.");
        return Ok(());
    };
    locked.remove()?;
    let unreadable =
        "the login is deleted here, but it could not be read. Revoke it in the console";
    revoke(&login.ok().context(unreadable)?).await?;
    eprintln!("Signed out.");
    Ok(())
}

async fn revoke(login: &Login) -> anyhow::Result<()> {
    let revoked = Server::at(&Address::of(login))?.revoke(&login.tokens.refresh_token).await;
    revoked.with_context(|| {
        format!(
            "the old login is deleted here, but not revoked. Do that at {}/console/tokens",
            login.url
        )
    })
}
