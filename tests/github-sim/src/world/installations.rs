//! Installations of the App, and the webhooks that announce their changes.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::World;
use crate::{Delivery, Permissions, shapes::merge};

/// Which of an account's repositories an installation covers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    /// All of them, future ones included.
    All,
    /// Those with these ids. See [`Selection::of`].
    Only(BTreeSet<u64>),
}

impl Selection {
    /// Exactly these repositories.
    pub fn of<'a>(repositories: impl IntoIterator<Item = &'a crate::Repository>) -> Self {
        Self::Only(repositories.into_iter().map(crate::Repository::id).collect())
    }

    pub(crate) fn name(&self) -> &'static str {
        if *self == Self::All { "all" } else { "selected" }
    }
}

pub(crate) struct Installation {
    pub(crate) id: u64,
    pub(crate) account: u64,
    pub(crate) installer: u64,
    pub(crate) selection: Selection,
    pub(crate) permissions: Permissions,
    pub(crate) created_at: i64,
    pub(crate) suspended_at: Option<i64>,
}

pub(crate) struct InstallRequest {
    pub(crate) id: u64,
    pub(crate) account: u64,
    pub(crate) requester: u64,
    pub(crate) created_at: i64,
}

impl World {
    pub(crate) fn installation_mut(&mut self, id: u64) -> &mut Installation {
        self.installations.get_mut(&id).expect("the App has not been uninstalled")
    }

    pub(crate) fn installation_on(&self, account: u64) -> Option<&Installation> {
        self.installations.values().find(|installation| installation.account == account)
    }

    pub(crate) fn installation_covering(&self, repo: u64) -> Option<&Installation> {
        let owner = self.repositories.get(&repo)?.owner;
        self.installation_on(owner).filter(|installation| match &installation.selection {
            Selection::All => true,
            Selection::Only(ids) => ids.contains(&repo),
        })
    }

    pub(crate) fn covers(&self, installation: u64, repo: u64) -> bool {
        self.installation_covering(repo).is_some_and(|covering| covering.id == installation)
    }

    pub(crate) fn covered(&self, installation: u64) -> Vec<u64> {
        self.repositories.keys().copied().filter(|&repo| self.covers(installation, repo)).collect()
    }

    pub(crate) fn install(&mut self, account: u64, installer: u64, selection: Selection) -> u64 {
        assert!(self.installation_on(account).is_none(), "the App is installed there already");
        let id = self.next_id();
        let permissions = self.app.permissions.for_installation();
        let installation = Installation {
            id,
            account,
            installer,
            selection,
            permissions,
            created_at: self.now(),
            suspended_at: None,
        };
        self.installations.insert(id, installation);
        let request =
            self.install_requests.extract_if(.., |request| request.account == account).last();
        let details = json!({
            "repositories": self.repository_stubs(&self.covered(id)),
            "requester": request.map(|request| self.user_json(request.requester)),
        });
        self.announce(id, "installation", "created", details);
        id
    }

    pub(crate) fn uninstall(&mut self, id: u64) {
        let details = json!({"repositories": self.repository_stubs(&self.covered(id))});
        self.announce(id, "installation", "deleted", details);
        self.installations.remove(&id);
    }

    pub(crate) fn select(&mut self, installation: u64, selection: Selection) {
        let before: BTreeSet<_> = self.covered(installation).into_iter().collect();
        self.installation_mut(installation).selection = selection;
        let after: BTreeSet<_> = self.covered(installation).into_iter().collect();
        let added: Vec<_> = after.difference(&before).copied().collect();
        let removed: Vec<_> = before.difference(&after).copied().collect();
        self.announce_repositories(installation, &added, &removed);
    }

    pub(crate) fn announce_repositories(&self, installation: u64, added: &[u64], removed: &[u64]) {
        if self.app.webhook_url.is_none() {
            return;
        }
        for (action, added, removed) in [("added", added, &[][..]), ("removed", &[][..], removed)] {
            if added.len() + removed.len() > 0 {
                let details = json!({
                    "repository_selection": self.installations[&installation].selection.name(),
                    "repositories_added": self.repository_stubs(added),
                    "repositories_removed": self.repository_stubs(removed),
                    "requester": null,
                });
                self.announce(installation, "installation_repositories", action, details);
            }
        }
    }

    pub(crate) fn announce(&self, installation: u64, event: &str, action: &str, details: Value) {
        let installation = &self.installations[&installation];
        let described = if matches!(event, "installation" | "installation_repositories") {
            self.installation_json(installation)
        } else {
            json!({"id": installation.id, "node_id": crate::shapes::node_id("II", installation.id)})
        };
        let payload = json!({"action": action, "installation": described, "sender": self.user_json(installation.installer)});
        self.send_webhook(Delivery::new(event, merge(payload, details)));
    }
}
