//! `novo rotate-master-key`.

use anyhow::Context;
use clap::Args;
use novo_node::maintenance;
use novo_primitives::SecretString;

use crate::settings::{DataSettings, given_secret};

#[derive(Args)]
pub(crate) struct Arguments {
    /// The key to change to; needed with `NOVO_MASTER_KEY` [default: generated into the data folder]
    #[arg(long, env = "NOVO_NEW_MASTER_KEY", hide_env_values = true, value_name = "KEY")]
    new_master_key: Option<SecretString>,
    #[command(flatten)]
    data: DataSettings,
}

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let new = given_secret(arguments.new_master_key.as_ref()).map(str::parse).transpose();
    let new = new.context("NOVO_NEW_MASTER_KEY is malformed")?;
    match maintenance::rotate_master_key(&arguments.data.options()?, new).await? {
        Some(old) => eprintln!(
            "Rotated. Earlier backups need the old key, which is now in {}.",
            old.display()
        ),
        None => eprintln!(
            "Rotated. Set NOVO_MASTER_KEY to the new key and restart every node. \
             Keep the old key for the backups that were made with it."
        ),
    }
    Ok(())
}
