//! A mirror lasts no longer than the grant that filled it.

use std::time::Duration;

use crate::GitTransport;

/// For withdrawals that were made on another node.
const SWEEP_INTERVAL: Duration = Duration::from_mins(1);

impl GitTransport {
    /// Drops each mirror once its connection no longer reaches its repository. It never returns,
    /// so run it in a task of its own.
    pub async fn follow_grants(self) {
        let connections = &self.http.connections;
        let mut withdrawals = connections.withdrawals();
        loop {
            for key in self.mirrors.keys() {
                let Ok(snapshot) = connections.snapshot(key.organization, key.connection).await
                else {
                    continue;
                };
                let grant = snapshot.as_ref().and_then(|snapshot| snapshot.grant().ok());
                if grant.is_none_or(|grant| grant.repositories.get(key.repository).is_none()) {
                    self.mirrors.remove(key);
                }
            }
            // The sweep finds out what was withdrawn, so a missed message loses nothing.
            let _ = tokio::time::timeout(SWEEP_INTERVAL, withdrawals.recv()).await;
            while withdrawals.try_recv().is_ok() {}
        }
    }
}
