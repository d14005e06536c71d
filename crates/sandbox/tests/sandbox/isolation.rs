use std::{
    env, fs,
    os::unix::{
        fs::{MetadataExt, PermissionsExt},
        process::CommandExt,
    },
    process::Command,
};

use rustix::io::{FdFlags, fcntl_setfd};
use serde_json::json;
use tempfile::TempDir;

use crate::host::{Host, SUPERVISOR_VARIABLE, supervisor};

const NOBODY: u32 = 65_534;

#[tokio::test]
async fn nothing_of_the_gateways_environment_or_descriptors_is_inside() {
    let host = Host::new();
    let inheritable = fs::File::open(host.private_file()).unwrap();
    fcntl_setfd(&inheritable, FdFlags::empty()).unwrap();
    assert!(env::var_os("CARGO_MANIFEST_DIR").is_some());
    let seen = host.sh("cat /proc/[0-9]*/{environ,cmdline}; ls -l /proc/self/fd/").await;
    assert!(seen.contains("HOME=/home/agent") && seen.contains("/dev/null"), "{seen}");
    assert!(!seen.contains("CARGO_") && !seen.contains("master.key"), "{seen}");
}

#[tokio::test]
async fn the_gateways_data_and_other_workspaces_are_invisible() {
    let mut host = Host::new();
    host.private_file();
    host.sh("touch mine ~/mine /tmp/mine; sleep 1000 &").await;
    host.context.thread = host.context.ambient.new_id();
    let found = host.sh(r"find / \( -path /usr -o -path /proc \) -prune -o \( -name mine -o -name master.key -o -name shadow \) -print").await;
    assert_eq!(found, "");
    assert!(!host.sh("cat /proc/[0-9]*/comm").await.contains("sleep"));
}

#[tokio::test]
async fn commands_are_unprivileged_inside_and_outside() {
    let host = Host::new();
    assert_eq!(
        host.sh("touch made; whoami; grep -E 'CapEff|NoNewPrivs' /proc/self/status").await,
        "agent\nCapEff:\t0000000000000000\nNoNewPrivs:\t1"
    );
    let made = fs::metadata(host.workspace_folder().await.join("tree/made")).unwrap();
    assert!(made.uid() != 0 && made.gid() != 0);
    assert!(host.sh_fails("unshare --user true").await.contains("unshare failed"));
    for folder in ["/", "/usr", "/dev", "/run"] {
        assert!(
            host.sh_fails(&format!("touch {folder}/new")).await.contains("Read-only"),
            "{folder}"
        );
    }
}

#[tokio::test]
async fn nothing_survives_deletion() {
    let host = Host::new();
    let job = host.start_job().await;
    assert!(job.is_alive());
    host.delete().await;
    assert!(!job.is_alive());
}

#[tokio::test]
async fn a_toolchain_is_on_the_path_and_read_only() {
    let toolchain = TempDir::new().unwrap();
    fs::set_permissions(&toolchain, fs::Permissions::from_mode(0o777)).unwrap();
    std::os::unix::fs::symlink(".", toolchain.path().join("bin")).unwrap();
    std::os::unix::fs::symlink("/usr/bin/git", toolchain.path().join("git")).unwrap();
    let host = Host::with(|settings| settings.toolchains.push(toolchain.path().into()));
    assert_eq!(host.sh("type -p git").await, format!("{}/bin/git", toolchain.path().display()));
    assert!(host.sh_fails("touch $(type -p git).new").await.contains("Read-only"));
}

async fn assert_unavailable(host: &Host, fix: &str) {
    let error = host.refusal("shell", json!({"command": "true"})).await;
    assert!(error.starts_with("workspace_unavailable") && error.contains(fix), "{error}");
    let pinned = host.workspaces.of_thread(host.context.organization, host.context.thread);
    assert_eq!(pinned.await.unwrap(), None);
}

#[tokio::test]
async fn a_toolchain_that_holds_the_data_folder_is_refused() {
    let host = Host::with(|settings| {
        settings.toolchains.extend(settings.directory.parent().map(Into::into));
    });
    assert_unavailable(&host, "Keep the data folder outside").await;
}

#[tokio::test]
async fn a_missing_bubblewrap_names_the_fix() {
    let host = Host::with(|settings| settings.bubblewrap = settings.directory.join("missing"));
    assert_unavailable(&host, "apt-get install bubblewrap").await;
}

#[tokio::test]
async fn denied_namespaces_name_the_fix() {
    let script = TempDir::new().unwrap();
    let path = script.path().join("bwrap");
    // The real program, in a namespace that may make no more of them.
    let body = "#!/bin/sh\nexec bwrap --dev-bind / / --unshare-user --disable-userns --cap-drop ALL bwrap \"$@\"\n";
    // Written by another process, so that no fork of this one holds it open when it is run.
    let write = ["-c", "printf %s \"$1\" >\"$0\"; chmod +x \"$0\"", path.to_str().unwrap(), body];
    assert!(Command::new("sh").args(write).status().unwrap().success());
    assert_unavailable(&Host::with(|settings| settings.bubblewrap = path), "bwrap-userns-restrict")
        .await;
}

/// Root launches in two stages and other users in one, so under root this repeats the rest as
/// `nobody`.
#[test]
fn the_guards_hold_for_a_gateway_that_is_not_root() {
    let copies = TempDir::new().unwrap();
    fs::set_permissions(&copies, fs::Permissions::from_mode(0o755)).unwrap();
    let [tests, supervisor] = [env::current_exe().unwrap(), supervisor()].map(|program| {
        assert!(
            Command::new("install").arg(&program).arg(copies.path()).status().unwrap().success()
        );
        copies.path().join(program.file_name().unwrap())
    });
    let mut rerun = Command::new(tests);
    rerun
        .args(["--skip", "not_root"])
        .env(SUPERVISOR_VARIABLE, supervisor)
        .env_remove("TMPDIR")
        .current_dir(&copies);
    if rustix::process::geteuid().is_root() {
        rerun.uid(NOBODY).gid(NOBODY);
    }
    let output = rerun.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}
