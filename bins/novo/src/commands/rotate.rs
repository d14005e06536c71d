//! `novo rotate-master-key`.

use anyhow::{Context, ensure};
use clap::Args;
use novo_primitives::{ExposeSecret, SecretString};
use novo_signing::MasterKey;

use crate::{
    settings::{DataSettings, given_secret},
    wiring::Data,
};

#[derive(Args)]
pub(crate) struct Arguments {
    /// The key to change to; needed with `NOVO_MASTER_KEY` [default: generated into the data folder]
    #[arg(long, env = "NOVO_NEW_MASTER_KEY", hide_env_values = true, value_name = "KEY")]
    new_master_key: Option<SecretString>,
    #[command(flatten)]
    data: DataSettings,
}

pub(crate) async fn run(arguments: Arguments) -> anyhow::Result<()> {
    let settings = &arguments.data;
    let given: Option<MasterKey> = given_secret(arguments.new_master_key.as_ref())
        .map(str::parse)
        .transpose()
        .context("NOVO_NEW_MASTER_KEY is malformed")?;
    let data = Data::open(settings).await?;
    data.require_used().await?;
    let current = data.folder.master_key_unless(settings.master_key()?)?;
    if let Some((current, new)) = current.as_ref().zip(given.as_ref()) {
        ensure!(
            current.to_base64().expose_secret() != new.to_base64().expose_secret(),
            "NOVO_NEW_MASTER_KEY is the current key. Make another with `openssl rand -base64 32`"
        );
    }
    let _lock = if data.is_shared { None } else { Some(data.folder.lock()?) };

    if data.is_shared || settings.master_key()?.is_some() {
        let new = given.context(
            "set NOVO_NEW_MASTER_KEY to the new key. Make one with `openssl rand -base64 32`",
        )?;
        // An earlier attempt may have been stopped just after its commit.
        if data.storage.unlock(&new).await.is_err() {
            data.unlock(settings).await?;
            data.storage.rotate_master_key(&new).await?;
        }
        eprintln!(
            "Rotated. Set NOVO_MASTER_KEY to the new key and restart every node. \
             Keep the old key for the backups that were made with it."
        );
    } else {
        data.unlock(settings).await?;
        let new = given.unwrap_or_else(|| MasterKey::generate(&data.ambient));
        data.folder.stage_master_key(&new).context("cannot store the new master key")?;
        data.storage.rotate_master_key(&new).await?;
        let old = data.folder.adopt_staged_master_key(data.ambient.now())?;
        eprintln!("Rotated. Earlier backups need the old key, which is now in {}.", old.display());
    }
    data.record_everywhere("master_key.rotate").await
}
