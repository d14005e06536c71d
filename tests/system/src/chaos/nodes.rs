//! The gateway's processes, and what is done to them.

use tokio::{sync::watch, time::sleep};

use super::script::{Breakdown, Kind};
use crate::{Link, Server, World};

pub(super) struct Nodes {
    servers: Vec<(Server, Option<Link>)>,
    /// Each start takes a new port: the old one may have gone to a client meanwhile.
    urls: watch::Sender<Vec<String>>,
    pub(super) kills: usize,
    pub(super) outages: usize,
}

impl Nodes {
    /// Replaces the world's own server.
    pub(super) async fn take_over(world: &mut World, on_postgres: bool) -> Self {
        world.server.stop().await;
        let mut servers = Vec::new();
        if on_postgres {
            for name in ["first", "second"] {
                let folder = world.folder.path().join(name);
                let settings =
                    world.server.settings.clone().with("NOVO_DATA_DIR", folder.display());
                let (link, settings) = Link::insert(settings).await;
                servers.push((Server::start(settings).await, Some(link)));
            }
        } else {
            servers.push((Server::start(world.server.settings.clone()).await, None));
        }
        let urls =
            watch::Sender::new(servers.iter().map(|(server, _)| server.url.clone()).collect());
        Self { servers, urls, kills: 0, outages: 0 }
    }

    pub(super) fn urls(&self) -> watch::Receiver<Vec<String>> {
        self.urls.subscribe()
    }

    pub(super) async fn suffer(&mut self, Breakdown { node, after, kind }: Breakdown) {
        sleep(after).await;
        let node = node % self.servers.len();
        match (kind, &mut self.servers[node]) {
            (Kind::Kill, (server, _)) => {
                // Before the port is free for anyone else to take.
                self.urls.send_modify(|urls| urls[node].clear());
                server.kill().await;
                *server = Server::start(server.settings.clone()).await;
                self.urls.send_modify(|urls| urls[node].clone_from(&server.url));
                self.kills += 1;
                return;
            }
            (Kind::Outage { length, .. }, (_, Some(link))) => {
                link.cut();
                sleep(length).await;
                link.mend();
            }
            (Kind::Outage { length, room }, (server, None)) => {
                server.limit_file_size(Some(room)).await;
                sleep(length).await;
                server.limit_file_size(None).await;
            }
        }
        self.outages += 1;
    }
}
