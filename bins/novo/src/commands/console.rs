//! `novo console`, and the link that `novo serve` prints.

use std::io::{IsTerminal, Write};

use clap::Args;
use novo_node::Data;
use novo_runtime::{KeyStore, OperatorLink};

use crate::settings::{AddressSettings, DataSettings};

const FIRST_ORGANIZATION: &str = "default";
const LINK_MINUTES: u64 = OperatorLink::LIFE.as_secs() / 60;

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    address: AddressSettings,

    #[command(flatten)]
    data: DataSettings,
}

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let addresses = arguments.address.resolve().await?;
    let public_url = addresses.public_url_at(addresses.listen)?;
    let link = new_link(&Data::open(&arguments.data.options()?).await?, &public_url).await?;
    eprintln!("This link signs you in as the operator, once and within {LINK_MINUTES} minutes.");
    Ok(writeln!(std::io::stdout(), "{link}")?)
}

/// A link opens every organization, and logs are often collected. So the first start's link ends
/// when there is an organization to open, and later starts show one only to a person who is watching.
pub(crate) async fn announce(data: &Data, public_url: &str) -> anyhow::Result<()> {
    let link = if data.storage.organizations().await?.is_empty() {
        let link = OperatorLink::issue_for_first_start(&data.storage, &data.ambient).await?;
        novo_console::operator_url(public_url, &link, FIRST_ORGANIZATION)
    } else if std::io::stderr().is_terminal() {
        new_link(data, public_url).await?
    } else {
        tracing::info!(
            "the console is at {public_url}/console; `novo console` prints the operator's sign-in link"
        );
        return Ok(());
    };
    tracing::info!("sign in to the console, once and within {LINK_MINUTES} minutes: {link}");
    Ok(())
}

async fn new_link(data: &Data, public_url: &str) -> anyhow::Result<String> {
    let organizations = data.storage.organizations().await?;
    let suggested = organizations.first().map_or(FIRST_ORGANIZATION, |first| first.name.as_str());
    let link = OperatorLink::issue(&data.storage, &data.ambient).await?;
    Ok(novo_console::operator_url(public_url, &link, suggested))
}
