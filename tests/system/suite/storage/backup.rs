//! `novo backup` and `novo restore`.

use std::{
    fs,
    os::unix::{fs::PermissionsExt, process::ExitStatusExt},
    path::Path,
};

use serde_json::json;
use system_tests::{Run, Settings, Setup, World};

use crate::commenting::{COMMENT, assert_says, comment, comments, get_approved, start, trail};

async fn back_up(world: &World) -> String {
    let file = world.folder.path().join("backup.db").display().to_string();
    world.server.settings.stdout(&["backup", &file]).await;
    file
}

async fn assert_held(world: &World, run: &Run) {
    world.admin.patch("/v1/organization", json!({"writesPaused": false})).await.ok();
    let refusal = run.failed(COMMENT, comment("Held."), "writes_paused").await;
    assert_says(&refusal.to_string(), "novo restore --confirm");
    assert_eq!(world.admin.get("/readyz").await.ok()["writesHeld"], true);
}

#[tokio::test]
async fn a_restore_holds_every_write_until_the_operator_confirms() {
    let (mut world, run) = start(Setup::default(), "never").await;
    let settings = world.server.settings.clone();
    let asking = world.run(json!({"approval": "always"})).await;
    get_approved(&world, &asking, "approved", "Approved.").await;
    let before = run.call_as("before", COMMENT, comment("Before.")).await;
    let (file, _) = tokio::join!(back_up(&world), run.completed(COMMENT, comment("During.")));
    asking.call_as("approved", COMMENT, comment("Approved.")).await;
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);

    assert_says(&settings.refusal(&["restore", &file]).await, "another gateway");
    world.server.kill().await;
    settings.stdout(&["restore", &file]).await;
    world.server.restart().await;
    assert_held(&world, &run).await;
    assert_eq!(
        run.call_as("before", COMMENT, comment("Before.")).await["output"],
        before["output"]
    );
    run.completed("github_get_issue", json!({"number": 1})).await;

    settings.stdout(&["restore", "--confirm"]).await;
    run.completed(COMMENT, comment("After.")).await;
    // The old journal has forgotten that this approval was used.
    assert_eq!(
        asking.call_as("approved", COMMENT, comment("Approved.")).await["status"],
        "awaiting_approval"
    );
    assert_eq!(comments(&world), ["Before.", "During.", "Approved.", "After."]);
    assert_eq!(trail(&world, "name=database.confirm_restore").await.len(), 1);
    assert_says(&settings.refusal(&["restore", "--confirm"]).await, "no restore is waiting");
}

#[tokio::test]
async fn a_backup_that_is_copied_into_place_by_hand_holds_writes_too() {
    let (mut world, run) = start(Setup::default(), "never").await;
    let (file, folder) = (back_up(&world).await, world.folder.path().join("elsewhere"));
    fs::create_dir(&folder).unwrap();
    fs::copy(file, folder.join("novo.db")).unwrap();
    fs::copy(world.server.settings.data_folder().join("master.key"), folder.join("master.key"))
        .unwrap();
    world.server.settings = world.server.settings.clone().with("NOVO_DATA_DIR", folder.display());
    world.server.restart().await;
    assert_held(&world, &run).await;
}

#[tokio::test]
async fn a_bad_backup_or_key_is_refused_and_replaces_nothing() {
    let (mut world, run) = start(Setup::default(), "never").await;
    let (file, settings) = (back_up(&world).await, world.server.settings.clone());
    assert_says(&settings.refusal(&["backup", &file]).await, "exists already");
    world.server.stop().await;

    let (whole, bad) = (fs::read(&file).unwrap(), format!("{file}.bad"));
    assert_says(&settings.refusal(&["restore", &bad]).await, "No such file");
    for content in [&b""[..], b"not a database", &whole[..whole.len() / 2]] {
        fs::write(&bad, content).unwrap();
        assert_says(&settings.refusal(&["restore", &bad]).await, "cannot copy");
    }
    let wrong_key = settings.clone().with("NOVO_MASTER_KEY", format!("{}=", "A".repeat(43)));
    assert_says(&wrong_key.refusal(&["restore", &file]).await, "master key is not the one");
    let empty = settings.with("NOVO_DATA_DIR", world.folder.path().join("empty").display());
    assert_says(&empty.refusal(&["restore", &file]).await, "holds no master key");
    assert_says(&empty.refusal(&["backup", &format!("{file}.new")]).await, "no database");
    assert_says(&empty.refusal(&["restore", "--in-place"]).await, "no gateway has run");

    world.server.restart().await;
    run.completed(COMMENT, comment("Untouched.")).await;
}

#[tokio::test]
async fn postgres_is_restored_with_its_own_programs_and_then_held() {
    let (mut world, run) = start(Setup::default().on_postgres(), "never").await;
    assert_says(&world.server.settings.refusal(&["backup", "unused.db"]).await, "pg_dump");
    run.call_as("before", COMMENT, comment("Before.")).await;
    let (dump, copy) = (world.folder.path().join("novo.dump"), test_postgres::new_database().await);
    let original = world.server.settings.get("NOVO_DATABASE_URL").unwrap();
    for (program, arguments) in [
        ("pg_dump", ["--format=custom", original, "--file"]),
        ("pg_restore", ["--single-transaction", "--dbname", &copy]),
    ] {
        let mut command =
            tokio::process::Command::new(test_postgres::programs().unwrap().join(program));
        assert!(command.args(arguments).arg(&dump).status().await.unwrap().success());
    }
    world.server.settings = world.server.settings.clone().with("NOVO_DATABASE_URL", copy);
    world.server.settings.stdout(&["restore", "--in-place"]).await;
    world.server.restart().await;
    assert_held(&world, &run).await;
    world.server.settings.stdout(&["restore", "--confirm"]).await;
    assert_eq!(run.call_as("before", COMMENT, comment("Before.")).await["replayed"], true);
    run.completed(COMMENT, comment("After.")).await;
}

/// Runs a command that the kernel kills once it has written a megabyte to one file.
async fn kill_while_copying(settings: &Settings, arguments: &[&str]) {
    let mut command = settings.command_of("prlimit".as_ref());
    command.args(["--core=0", "--fsize=1000000"]).arg(Settings::binary()).args(arguments);
    let signal = command.status().await.unwrap().signal();
    assert_eq!(signal, Some(rustix::process::Signal::XFSZ.as_raw()));
}

fn names_in(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

#[tokio::test]
async fn a_killed_backup_or_restore_leaves_no_copy_and_can_be_run_again() {
    let (mut world, run) = start(Setup::default(), "never").await;
    world.server.stop().await;
    world.sql("CREATE TABLE ballast AS SELECT zeroblob(4000000) AS bytes").await;
    let (settings, backups) = (world.server.settings.clone(), tempfile::tempdir().unwrap());
    let file = backups.path().join("monday.db").display().to_string();

    kill_while_copying(&settings, &["backup", &file]).await;
    assert_eq!(names_in(backups.path()), [""; 0]);
    settings.stdout(&["backup", &file]).await;
    assert_eq!(names_in(backups.path()), ["monday.db"]);

    let before = names_in(settings.data_folder());
    kill_while_copying(&settings, &["restore", &file]).await;
    assert_eq!(names_in(settings.data_folder()), before);
    settings.stdout(&["restore", &file]).await;
    world.server.restart().await;
    assert_held(&world, &run).await;
}
