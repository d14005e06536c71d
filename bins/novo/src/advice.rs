//! The next step after one of the node's errors, in the command's own flags and variables.

use novo_node::{Error, maintenance::MaintenanceError};
use novo_storage::OpenError;

/// Adds the next step to an error that has one.
pub(crate) fn explain(error: anyhow::Error) -> anyhow::Error {
    let advice = error.downcast_ref().and_then(after_opening);
    match advice.or_else(|| error.downcast_ref().and_then(after_maintenance)) {
        Some(advice) => anyhow::anyhow!("{error:#}. {advice}"),
        None => error,
    }
}

fn after_opening(error: &Error) -> Option<&'static str> {
    Some(match error {
        Error::Sqlite(cause) | Error::Postgres(cause)
            if !matches!(cause, OpenError::Unavailable(_)) =>
        {
            return None;
        }
        Error::PublicUrl => "Check NOVO_PUBLIC_URL",
        Error::Certificates(_) => "NOVO_CA_FILE must name a file of PEM certificates",
        Error::DataFolder { .. } | Error::Mirrors(_) | Error::Sqlite(_) => "Check NOVO_DATA_DIR",
        Error::DataFolderInUse(_) => "Stop it, or give this one its own NOVO_DATA_DIR",
        Error::Postgres(_) => "Check NOVO_DATABASE_URL",
        Error::NoMasterKey => {
            "It needs NOVO_MASTER_KEY, the same on every node. Make one with `openssl rand -base64 32`"
        }
        Error::Listen { .. } => "Choose another address with NOVO_LISTEN or NOVO_METRICS_LISTEN",
        Error::Github(_)
        | Error::Unlock(_)
        | Error::Store(_)
        | Error::CreatedApp(_)
        | Error::OwnProgram(_) => return None,
    })
}

fn after_maintenance(error: &MaintenanceError) -> Option<&'static str> {
    Some(match error {
        MaintenanceError::Open(error) => return after_opening(error),
        MaintenanceError::NeverUsed => "Check NOVO_DATA_DIR and NOVO_DATABASE_URL",
        MaintenanceError::NoDatabase(_) => "Check NOVO_DATA_DIR",
        MaintenanceError::RestoreOfPostgres => {
            "Then run `novo restore --in-place` before any node starts"
        }
        MaintenanceError::NoKeyForBackup(_) => "Put the backup's there, or set NOVO_MASTER_KEY",
        MaintenanceError::SameKey | MaintenanceError::NoNewKey => {
            "Set NOVO_NEW_MASTER_KEY to one from `openssl rand -base64 32`"
        }
        MaintenanceError::Store(_)
        | MaintenanceError::NotAudited(_)
        | MaintenanceError::BackupOfPostgres
        | MaintenanceError::Exists(_)
        | MaintenanceError::Copy { .. }
        | MaintenanceError::Write { .. }
        | MaintenanceError::NothingToConfirm => return None,
    })
}
