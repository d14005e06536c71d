//! The steps of a launch, in order.

use std::{ffi::OsString, io::ErrorKind, path::PathBuf};

use novo_primitives::{ExposeSecret, Name};
use novo_signing::{Digest, new_token, system_ambient};
use tempfile::TempDir;
use tokio::{net::UnixListener, task::JoinSet};

use crate::{
    Error, Exposure, Gateway, Running,
    addresses::Addresses,
    environment::Environment,
    gh_settings, git_settings,
    hiding::Hiding,
    private_folder,
    process::Starter,
    relay::{Listeners, Relay},
    working_tree::{WorkingTree, default_thread_name, machine_name},
};

const SECRET_PREFIX: &str = "novo_relay_";
/// Every data folder that a gateway has run on holds this file.
const GATEWAY_LOCK: &str = "serve.lock";

pub struct Options {
    /// None names the thread after the machine and the working tree.
    pub thread: Option<Name>,
    /// Whether to hide the person's credentials with bubblewrap.
    pub hide: bool,
}

/// A relay that runs, and all that a command needs to use it. Dropping it ends both.
pub struct Launch {
    thread: Option<Name>,
    hide: bool,
    hiding: Hiding,
    environment: Environment,
    program: PathBuf,
    _relay: JoinSet<()>,
    folder: TempDir,
}

impl Launch {
    pub async fn prepare(gateway: Gateway, options: Options) -> Result<Self, Error> {
        shut_out_debuggers();
        let (tree, machine) = tokio::join!(WorkingTree::current(), machine_name());
        let tree = tree?;
        let thread = options.thread.unwrap_or_else(|| default_thread_name(&machine, &tree.folder));
        let run = gateway.open(&thread, &tree.sources()).await?;
        let gateway_urls = gateway.url().parse().into_iter().chain([run.public_url.clone()]);
        let addresses = Addresses::new(&run.github_url, gateway_urls.collect());

        let folder = private_folder::create(&std::env::temp_dir())
            .map_err(Error::cannot("make a temporary folder"))?;
        let socket = folder.path().join("gh.sock");
        let listeners = Listeners::bind(&socket).await.map_err(Error::cannot("start the relay"))?;
        let secret = new_token(SECRET_PREFIX, &system_ambient());
        let (secret, relay_address) = (secret.expose_secret(), listeners.address);

        let persons = Environment::current();
        let mut environment = persons.without_credentials();
        environment.set("NOVO_URL", format!("http://{relay_address}"));
        environment.set("NOVO_API_KEY", secret);
        let proxy_url = format!("http://novo:{secret}@{relay_address}");
        git_settings::install(folder.path(), &tree, &addresses, &proxy_url, &mut environment)
            .map_err(Error::cannot("write the settings for git"))?;
        gh_settings::install(
            folder.path(),
            addresses.shown_host(),
            &socket,
            secret,
            &mut environment,
        )
        .map_err(Error::cannot("write the settings for gh"))?;

        let program = std::env::current_exe().map_err(Error::cannot("find this program's file"))?;
        let current = std::env::current_dir().unwrap_or_default();
        let needed = [&*current, folder.path(), &program];
        // A gateway in a container names a path that is something else on this machine.
        let data_folder = run.data_folder.filter(|folder| folder.join(GATEWAY_LOCK).exists());
        let hiding = Hiding::plan(&persons, &tree, &addresses, data_folder, &needed);

        let public_url = run.public_url.as_str().trim_end_matches('/').to_owned();
        let relay = Relay { gateway, public_url, addresses, thread, secret: Digest::of(secret) };
        let serving = JoinSet::from_iter([relay.serve(listeners)]);
        let (thread, hide) = (run.thread_name, options.hide);
        Ok(Self { thread, hide, hiding, environment, program, _relay: serving, folder })
    }

    /// The thread's name. None for a run token, which works in its run's thread.
    pub fn thread(&self) -> Option<&Name> {
        self.thread.as_ref()
    }

    /// Starts a program with its arguments. Before it runs, `report` is told what stays in its sight.
    pub async fn start(
        self,
        command: &[OsString],
        report: impl FnMut(&Exposure),
    ) -> Result<Running, Error> {
        let start = async {
            let socket = self.folder.path().join("start.sock");
            let (listener, program, environment) =
                (&UnixListener::bind(&socket)?, &self.program, &self.environment);
            let starter = Starter { program, socket: &socket, listener, command, environment };
            let hidden = if !self.hide {
                Err("you asked for that")
            } else if cfg!(target_os = "linux") {
                let attempt = starter
                    .in_bubblewrap(self.hiding.bubblewrap_arguments(self.folder.path()))
                    .await;
                attempt.map_err(|error| match error.kind() {
                    ErrorKind::NotFound => "bubblewrap is not installed",
                    _ => "bubblewrap does not work here",
                })
            } else {
                Err("hiding needs Linux")
            };
            let (waiting, all) = match hidden {
                Ok(waiting) => (waiting, None),
                Err(reason) => (
                    starter.plainly().await?,
                    Some(self.hiding.exposure_without_bubblewrap(reason)),
                ),
            };
            all.iter().chain(&self.hiding.exposures).for_each(report);
            waiting.release(self).await
        };
        start.await.map_err(Error::cannot("start the command"))
    }
}

/// Keeps the key in this process's memory and variables from the user's other processes.
fn shut_out_debuggers() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
}
