//! `novo serve`, with what belongs to the whole process: logging, signals and limits.

use novo_node::Server;
use rustix::process::{Resource, Rlimit, Signal as SignalNumber, getrlimit, setrlimit};
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::{logging, settings::ServeSettings};

pub(crate) async fn run(settings: ServeSettings) -> anyhow::Result<()> {
    logging::start(&settings.log)?;
    allow_open_files(Server::OPEN_FILES);
    let server = settings.builder()?.listen(&settings.addresses().await?).await?;
    let (mut for_draining, mut for_giving_up) = (Signals::catch()?, Signals::catch()?);
    // Left alone, this signal would end the process where a file reaches its size limit. Caught,
    // the limit is a failed write, like a full disk.
    let _file_too_large = signal(SignalKind::from_raw(SignalNumber::XFSZ.as_raw()))?;

    server.announce().await?;
    let node = server.node();
    super::console::announce(node.data(), &node.gateway().settings().public_url).await?;

    let first_signal = async {
        for_draining.next().await;
        tracing::info!("draining; a second signal stops at once");
    };
    let second_signal = async {
        for_giving_up.next().await;
        for_giving_up.next().await;
    };
    tokio::select! {
        () = server.serve_until(first_signal) => tracing::info!("stopped"),
        () = second_signal => anyhow::bail!("stopped early; writes that were in flight now have an unknown outcome"),
    }
    Ok(())
}

/// Raises the limit as far as the process may. The server makes do with whatever it gets.
fn allow_open_files(count: u64) {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.map_or(count, |maximum| maximum.min(count));
    if current.is_some_and(|current| current < wanted) {
        let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    }
}

struct Signals {
    terminate: Signal,
    interrupt: Signal,
}

impl Signals {
    fn catch() -> std::io::Result<Self> {
        Ok(Self {
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
        })
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
}
