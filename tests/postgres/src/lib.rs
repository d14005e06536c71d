//! A throwaway PostgreSQL server: one for each test process, with a database for each test.

use std::{
    fs,
    net::TcpListener,
    os::unix::{fs::chown, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{
        LazyLock,
        atomic::{AtomicU32, Ordering},
    },
};

use tokio_postgres::{Client, NoTls};

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

/// Stops the server and removes its files once standard input closes, which it does however the
/// test process ends.
const WATCHDOG: &str =
    r#"read -r _; "$1/pg_ctl" stop --silent -m immediate -D "$2/data"; rm -rf "$2""#;

struct Server {
    port: u16,
    _watchdog: Child,
}

static SERVER: LazyLock<Server> = LazyLock::new(Server::start);

/// The URL of a new, empty database.
pub async fn new_database() -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let port = tokio::task::spawn_blocking(|| SERVER.port).await.expect("PostgreSQL starts");
    let name = format!("test{}", COUNT.fetch_add(1, Ordering::Relaxed));
    let url = |database: &str| format!("postgres://novo@127.0.0.1:{port}/{database}");
    let client = connect(&url("postgres")).await;
    client.batch_execute(&format!("CREATE DATABASE {name}")).await.expect("a database is created");
    url(&name)
}

pub async fn connect(url: &str) -> Client {
    let (client, connection) =
        tokio_postgres::connect(url, NoTls).await.expect("PostgreSQL answers");
    tokio::spawn(connection);
    client
}

/// The folder of the server's programs: on the `PATH`, or else where Debian keeps them.
pub fn programs() -> Option<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let debian = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let mut folders =
        std::env::split_paths(&path).chain(debian.map(|version| version.path().join("bin")));
    folders.find_map(|folder| Some(folder.join("initdb").canonicalize().ok()?.parent()?.to_owned()))
}

impl Server {
    fn start() -> Self {
        let programs = programs().expect("PostgreSQL is installed; `cargo xtask test` installs it");
        let folder = tempfile::tempdir().expect("a temporary folder").keep();
        let is_root = rustix::process::geteuid().is_root();
        if is_root {
            chown(&folder, Some(NOBODY), Some(NOBODY)).expect("root can give a folder away");
        }
        let command = |program: &Path| {
            let mut command = Command::new(program);
            command.current_dir(&folder).stdout(Stdio::null());
            if is_root {
                command.uid(NOBODY).gid(NOBODY);
            }
            command
        };
        let watchdog = command("sh".as_ref())
            .args(["-c", WATCHDOG, "sh"])
            .args([&programs, &folder])
            .stdin(Stdio::piped())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .expect("the watchdog starts");

        let initdb =
            ["-D", "data", "-U", "novo", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
        assert!(
            command(&programs.join("initdb"))
                .args(initdb)
                .status()
                .is_ok_and(|status| status.success()),
            "initdb failed"
        );
        // Another process can take the port between our look and the server's start.
        let port = (0..5).map(|_| free_port()).find(|port| {
            let options = format!("-p {port} -h 127.0.0.1 -k '' -F -c max_connections=300");
            let mut start = command(&programs.join("pg_ctl"));
            start.args(["start", "--wait", "-D", "data", "-l", "log", "-o", &options]);
            start.status().is_ok_and(|status| status.success())
        });
        Self { port: port.expect("PostgreSQL did not start"), _watchdog: watchdog }
    }
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0")
        .and_then(|listener| listener.local_addr())
        .expect("a free port")
        .port()
}

/// For clients that must be given a TLS configuration, and only ever speak to plain loopback.
pub fn tls_trusting_nobody() -> rustls::ClientConfig {
    #[expect(deprecated, reason = "ring is the project's one crypto library")]
    let provider = rustls::crypto::ring::default_provider();
    let builder = rustls::ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions();
    builder
        .expect("ring has the default versions")
        .with_root_certificates(rustls::RootCertStore::empty())
        .with_no_client_auth()
}
