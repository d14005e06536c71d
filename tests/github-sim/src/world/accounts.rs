//! Users, organizations and bots.

use std::collections::BTreeSet;

use super::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AccountKind {
    User,
    Organization,
    Bot,
}

pub(crate) struct Account {
    pub(crate) id: u64,
    pub(crate) login: String,
    pub(crate) kind: AccountKind,
    pub(crate) owners: BTreeSet<u64>,
    pub(crate) members: BTreeSet<u64>,
}

impl Account {
    pub(crate) fn is_owned_by(&self, user: u64) -> bool {
        self.id == user || self.owners.contains(&user)
    }

    pub(crate) fn includes(&self, user: u64) -> bool {
        self.is_owned_by(user) || self.members.contains(&user)
    }
}

impl World {
    pub(crate) fn add_account(&mut self, login: &str, kind: AccountKind) -> u64 {
        let id = self.next_id();
        let account = Account {
            id,
            login: login.into(),
            kind,
            owners: BTreeSet::new(),
            members: BTreeSet::new(),
        };
        self.accounts.insert(id, account);
        id
    }

    pub(crate) fn find_account(&self, login: &str) -> Option<u64> {
        self.accounts
            .values()
            .find(|account| account.login.eq_ignore_ascii_case(login))
            .map(|account| account.id)
    }

    /// The account with this login, created as a user if there is none.
    pub(crate) fn user(&mut self, login: &str) -> u64 {
        self.find_account(login).unwrap_or_else(|| self.add_account(login, AccountKind::User))
    }

    pub(crate) fn account_mut(&mut self, id: u64) -> &mut Account {
        self.accounts.get_mut(&id).expect("accounts are never deleted")
    }

    pub(crate) fn login(&self, id: u64) -> &str {
        &self.accounts[&id].login
    }
}
