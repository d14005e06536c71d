//! Remembers GitHub's refusals, since it bans an App that keeps asking.

use std::{collections::HashMap, time::Duration};

use novo_grants::{InstallationId, Permit, Scope};
use novo_primitives::{ConnectionId, Timestamp};
use novo_tool_catalog::github::Endpoint;
use parking_lot::RwLock;

/// Whose limits a request counts against.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Payer {
    Installation(InstallationId),
    /// The person who authorized this connection.
    Person(ConnectionId),
}

impl Payer {
    pub(crate) fn of(permit: &Permit) -> Self {
        match permit.scope() {
            Scope::Repositories { .. } => Self::Installation(permit.installation()),
            Scope::Account => Self::Person(permit.connection()),
        }
    }
}

/// GitHub keeps a separate primary limit for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Budget {
    Core,
    Graphql,
    Search,
    CodeSearch,
    Mints,
}

impl Budget {
    pub(crate) fn of(endpoint: &Endpoint) -> Self {
        match endpoint {
            Endpoint::Graphql => Self::Graphql,
            Endpoint::Rest(target) if target.starts_with("/search/code") => Self::CodeSearch,
            Endpoint::Rest(target) if target.starts_with("/search/") => Self::Search,
            Endpoint::Rest(_) => Self::Core,
        }
    }

    fn secondary(self) -> Closed {
        match self {
            Self::Search | Self::CodeSearch => Closed::Searches,
            Self::Core | Self::Graphql | Self::Mints => Closed::AllButSearches,
        }
    }
}

/// What a limit holds back.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Closed {
    One(Budget),
    Searches,
    AllButSearches,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Limit {
    pub wait: Duration,
    /// A primary limit closes one budget. A secondary one closes the searches, or all the others.
    pub is_primary: bool,
}

#[derive(Default)]
pub(crate) struct RateLimits {
    closed_until: RwLock<HashMap<(Payer, Closed), Timestamp>>,
}

impl RateLimits {
    pub(crate) fn note(&self, payer: Payer, budget: Budget, limit: Limit, now: Timestamp) {
        let mut closed_until = self.closed_until.write();
        closed_until.retain(|_, end| now < *end);
        let closed = if limit.is_primary { Closed::One(budget) } else { budget.secondary() };
        let end = closed_until.entry((payer, closed)).or_insert(now);
        *end = (now + limit.wait).max(*end);
    }

    /// How long the budget stays closed, if it is.
    pub(crate) fn wait(&self, payer: Payer, budget: Budget, now: Timestamp) -> Option<Duration> {
        let closed_until = self.closed_until.read();
        let ends = [Closed::One(budget), budget.secondary()]
            .map(|closed| closed_until.get(&(payer, closed)));
        ends.into_iter().flatten().max().filter(|&&end| now < end).map(|end| end.since(now))
    }
}
