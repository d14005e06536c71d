//! Users and organizations.

use serde_json::json;

use crate::{GithubSim, world::AccountKind};

impl GithubSim {
    /// The id of the account with this login. Like every call that takes a login, it creates a
    /// user if there is no such account.
    pub fn user(&self, login: &str) -> u64 {
        self.world.lock().user(login)
    }

    /// The login `SLUG[bot]`, which authors what installation tokens write.
    pub fn bot_login(&self) -> String {
        let world = self.world.lock();
        world.login(world.app.bot).into()
    }

    /// Creates an organization with one owner, and returns its id.
    pub fn add_organization(&self, login: &str, owner: &str) -> u64 {
        let id = {
            let mut world = self.world.lock();
            assert!(world.find_account(login).is_none(), "{login} exists already");
            world.add_account(login, AccountKind::Organization)
        };
        self.add_owner(login, owner);
        id
    }

    /// Makes a user an owner of an organization, and so an admin of all its repositories.
    pub fn add_owner(&self, organization: &str, login: &str) {
        let (organization, user) = (self.user(organization), self.user(login));
        self.world.lock().account_mut(organization).owners.insert(user);
    }

    /// Makes a user a member of an organization, which opens no repository to them.
    pub fn add_member(&self, organization: &str, login: &str) {
        let (organization, user) = (self.user(organization), self.user(login));
        self.world.lock().account_mut(organization).members.insert(user);
    }

    /// Takes an owner or member out of an organization.
    pub fn remove_member(&self, organization: &str, login: &str) {
        let (organization, user) = (self.user(organization), self.user(login));
        let mut world = self.world.lock();
        let account = world.account_mut(organization);
        account.owners.remove(&user);
        account.members.remove(&user);
    }

    /// Changes an account's login. The old names of its repositories redirect.
    pub fn rename_account(&self, login: &str, new_login: &str) {
        let mut world = self.world.lock();
        let id = world.user(login);
        world.account_mut(id).login = new_login.into();
        let owned = world.repositories.values().filter(|repo| repo.owner == id);
        for (repo, name) in owned.map(|repo| (repo.id, repo.name.clone())).collect::<Vec<_>>() {
            world.name_repository(repo, id, &name);
        }
        if let Some(installation) = world.installation_on(id) {
            let account = world.user_json(id);
            let details = json!({"target_type": account["type"], "account": account, "changes": {"login": {"from": login}}});
            world.announce(installation.id, "installation_target", "renamed", details);
        }
    }

    /// A user token, issued without the browser.
    pub fn user_token(&self, login: &str) -> String {
        let user = self.user(login);
        self.world.lock().issue_user_token(user)["access_token"].as_str().unwrap_or_default().into()
    }

    /// The user withdraws their authorization of the App, which kills their tokens.
    pub fn revoke_authorization(&self, login: &str) {
        let user = self.user(login);
        self.world.lock().revoke_authorization(user);
    }
}
