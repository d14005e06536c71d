//! `novo backup` and `novo restore`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::{ArgGroup, Args};
use novo_signing::{MasterKey, system_ambient};
use tempfile::TempPath;

use crate::{
    data_folder::{DataFolder, sync_folder},
    settings::DataSettings,
    wiring::Data,
};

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
    ensure!(
        data.postgres_url()?.is_none(),
        "`novo backup` copies SQLite. Back PostgreSQL up with `pg_dump --format=custom`"
    );
    let (database, file) =
        (DataFolder::prepare(data.folder()?)?.database(), std::path::absolute(file)?);
    ensure!(
        database.exists(),
        "there is no database at {}. Check NOVO_DATA_DIR",
        database.display()
    );
    ensure!(!file.exists(), "{} exists already. Name a new file", file.display());
    let folder = file.parent().context("name a file for the backup")?;
    copy_into(folder, &database, None)?.persist_noclobber(&file)?;
    sync_folder(folder)?;
    eprintln!("Wrote {}. It holds no master key: keep a copy of that apart.", file.display());
    Ok(())
}

pub(crate) async fn restore(arguments: Restore) -> anyhow::Result<()> {
    if let Some(file) = &arguments.file {
        put_back(file, &arguments.data)?;
    }
    let data = Data::open(&arguments.data).await?;
    if arguments.in_place {
        // A wrong setting opens a new database, and holding that would leave the real one free.
        data.require_used().await?;
    }
    if arguments.confirm {
        ensure!(data.storage.release_writes().await?, "no restore is waiting to be confirmed");
        data.record_everywhere("database.confirm_restore").await?;
        eprintln!("Writes are sent again, except in organizations that have paused their own.");
    } else {
        if arguments.in_place {
            data.storage.hold_writes().await?;
        }
        data.record_everywhere("database.restore").await?;
        eprintln!("Restored. {HELD}");
    }
    Ok(())
}

fn put_back(backup: &Path, settings: &DataSettings) -> anyhow::Result<()> {
    ensure!(
        settings.postgres_url()?.is_none(),
        "put PostgreSQL back with `pg_restore`, then run `novo restore --in-place` before any node starts"
    );
    let folder = DataFolder::prepare(settings.folder()?)?;
    let _lock = folder.lock()?;
    let key = folder.master_key_unless(settings.master_key()?)?;
    let key = key.with_context(|| {
        format!(
            "a backup holds no master key. Set NOVO_MASTER_KEY, or put its `master.key` in {}",
            folder.path().display()
        )
    })?;
    let copy = copy_into(folder.path(), backup, Some(&key))?;
    if let Some(kept) = folder.replace_database(copy, system_ambient().now())? {
        eprintln!("The database that was here is now in {}.", kept.display());
    }
    Ok(())
}

/// A whole copy on the disk, which is deleted unless it is given its name.
fn copy_into(folder: &Path, database: &Path, key: Option<&MasterKey>) -> anyhow::Result<TempPath> {
    let copy = tempfile::NamedTempFile::new_in(folder)
        .with_context(|| format!("cannot write in {}", folder.display()))?
        .into_temp_path();
    novo_storage::copy_sqlite(database, &copy, key, system_ambient())
        .with_context(|| format!("cannot copy {}", database.display()))?;
    std::fs::File::open(&copy)?.sync_all()?;
    Ok(copy)
}
