//! `novo backup` and `novo restore`.

use std::path::PathBuf;

use clap::{ArgGroup, Args};
use novo_node::maintenance;

use crate::settings::DataSettings;

const HELD: &str = "No write is sent until you run `novo restore --confirm`. Before that, end the \
    runs that wrote after the backup was made, and revoke again the keys that were revoked since.";

#[derive(Args)]
pub(crate) struct Backup {
    /// The file to create
    file: PathBuf,
    #[command(flatten)]
    data: DataSettings,
}

#[derive(Args)]
#[command(group(ArgGroup::new("step").required(true).args(["file", "in_place", "confirm"])))]
pub(crate) struct Restore {
    /// A file from `novo backup`; the gateway must be stopped
    file: Option<PathBuf>,
    /// Hold the writes of a database that was put back by other means, such as `pg_restore`
    #[arg(long)]
    in_place: bool,
    /// Let writes be sent again
    #[arg(long)]
    confirm: bool,
    #[command(flatten)]
    data: DataSettings,
}

pub(crate) fn back_up(Backup { file, data }: &Backup) -> anyhow::Result<()> {
    let file = std::path::absolute(file)?;
    maintenance::back_up(&data.options()?, &file)?;
    eprintln!("Wrote {}. It holds no master key: keep a copy of that apart.", file.display());
    Ok(())
}

pub(crate) async fn restore(arguments: Restore) -> anyhow::Result<()> {
    let data = arguments.data.options()?;
    if arguments.confirm {
        maintenance::confirm_restore(&data).await?;
        eprintln!("Writes are sent again, except in organizations that have paused their own.");
        return Ok(());
    }
    if let Some(file) = &arguments.file {
        if let Some(kept) = maintenance::restore(&data, file).await? {
            eprintln!("The database that was here is now in {}.", kept.display());
        }
    } else {
        maintenance::hold_writes(&data).await?;
    }
    eprintln!("Restored. {HELD}");
    Ok(())
}
