//! An installation of the App.

use std::collections::BTreeSet;

use serde_json::json;

use crate::{GithubSim, Permissions, Repository, Selection, TokenScope, world::SharedWorld};

/// The App's installation on one account. Each change raises the webhook that GitHub would.
#[derive(Clone)]
pub struct Installation {
    world: SharedWorld,
    id: u64,
}

impl GithubSim {
    /// Installs the App on an account, without the browser.
    pub fn install(&self, account: &str, selection: Selection) -> Installation {
        let mut world = self.world.lock();
        let account = world.user(account);
        let installer = world.accounts[&account].owners.first().copied().unwrap_or(account);
        Installation { world: self.world.clone(), id: world.install(account, installer, selection) }
    }

    /// The installation on an account, if there is one.
    pub fn installation(&self, account: &str) -> Option<Installation> {
        let world = self.world.lock();
        let id = world.installation_on(world.find_account(account)?)?.id;
        Some(Installation { world: self.world.clone(), id })
    }
}

impl Installation {
    /// GitHub's id.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// The ids of the repositories that it covers, ascending.
    pub fn repository_ids(&self) -> Vec<u64> {
        self.world.lock().covered(self.id)
    }

    /// Replaces the selection.
    pub fn select(&self, selection: Selection) {
        self.world.lock().select(self.id, selection);
    }

    /// Selects what it covers now, and this repository too.
    pub fn add_repository(&self, repository: &Repository) {
        self.select(Selection::Only(
            self.repository_ids().into_iter().chain([repository.id()]).collect(),
        ));
    }

    /// Selects what it covers now, except this repository.
    pub fn remove_repository(&self, repository: &Repository) {
        let kept: BTreeSet<_> =
            self.repository_ids().into_iter().filter(|&id| id != repository.id()).collect();
        self.select(Selection::Only(kept));
    }

    /// Replaces the accepted permissions, written as `"contents:read issues:write"`.
    pub fn accept_permissions(&self, permissions: &str) {
        let mut world = self.world.lock();
        world.installation_mut(self.id).permissions =
            Permissions::from(permissions).for_installation();
        world.announce(self.id, "installation", "new_permissions_accepted", json!({}));
    }

    /// Suspends it: mints and live tokens get 403.
    pub fn suspend(&self) {
        let mut world = self.world.lock();
        world.installation_mut(self.id).suspended_at = Some(world.now());
        world.announce(self.id, "installation", "suspend", json!({}));
    }

    /// Ends a suspension.
    pub fn unsuspend(&self) {
        let mut world = self.world.lock();
        world.installation_mut(self.id).suspended_at = None;
        world.announce(self.id, "installation", "unsuspend", json!({}));
    }

    /// Removes it: mints get 404 and live tokens 401.
    pub fn uninstall(&self) {
        self.world.lock().uninstall(self.id);
    }

    /// A token for all its repositories with these permissions, minted without a JWT.
    pub fn token(&self, permissions: &str) -> String {
        let permissions = Permissions::from(permissions).with_metadata();
        self.world
            .lock()
            .mint(TokenScope { installation_id: self.id, repository_ids: None, permissions })
            .0
    }
}
