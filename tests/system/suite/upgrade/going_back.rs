//! What leaves the released version's data in a form that it can still use.

use std::fs::{self, File};

use system_tests::Settings;

use super::{COMMENT, Database, assert_status, comment, load::Upgraded};

/// The released version refuses a database with any migration but its own.
async fn is_unconverted(settings: &Settings) -> bool {
    let versions = match settings.get("NOVO_DATABASE_URL") {
        Some(_) => "SELECT CAST(version AS bytea) AS value FROM __diesel_schema_migrations",
        None => "SELECT CAST(version AS BLOB) AS value FROM __diesel_schema_migrations",
    };
    settings.select_bytes(versions).await == [b"0001"]
}

#[tokio::test]
async fn no_command_converts_a_database_that_the_released_version_still_serves() {
    for database in Database::BOTH {
        let old = Upgraded::unpack(database, "database.sql").await;
        let settings = &old.world.server.settings;
        let its_lock = File::create(settings.data_folder().join("serve.lock")).unwrap();
        its_lock.lock().unwrap();
        for command in [&["serve"][..], &["keys", "list"], &["console"], &["rotate-master-key"]] {
            let refusal = settings.refusal(command).await;
            assert!(refusal.trim_end().ends_with("Stop that gateway first"), "{refusal}");
        }
        assert!(is_unconverted(settings).await);

        its_lock.unlock().unwrap();
        settings.stdout(&["keys", "list"]).await;
        assert!(!is_unconverted(settings).await);
    }
}

#[tokio::test]
async fn a_backup_before_the_upgrade_is_not_converted_and_holds_its_writes() {
    let mut old = Upgraded::unpack(Database::Sqlite, "database.sql").await;
    let (settings, backup) =
        (old.world.server.settings.clone(), old.world.folder.path().join("before.db"));
    settings.stdout(&["backup", backup.to_str().unwrap()]).await;
    assert!(is_unconverted(&settings).await);
    for log in ["novo.db-wal", "novo.db-shm"] {
        drop(fs::remove_file(settings.data_folder().join(log)));
    }
    fs::rename(backup, settings.data_folder().join("novo.db")).unwrap();
    assert!(is_unconverted(&settings).await);

    old.world.server.restart().await;
    old.run("free").failed(COMMENT, comment("Held."), "writes_paused").await;
    settings.stdout(&["restore", "--confirm"]).await;
    assert_status(&old.repeat("approved").await, "awaiting_approval");
    assert_status(&old.run("once").call(COMMENT, comment("Asked.")).await, "awaiting_approval");
}
