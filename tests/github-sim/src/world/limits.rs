//! Primary rate limits.

use std::collections::HashMap;

use serde_json::json;

use super::Caller;
use crate::http::Reply;

/// One of GitHub's separate request budgets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Budget {
    /// 5,000 an hour.
    Core,
    /// 5,000 an hour.
    Graphql,
    /// 30 a minute.
    Search,
    /// 10 a minute.
    CodeSearch,
}

impl Budget {
    pub(crate) fn of(path: &str) -> Self {
        match path {
            "/graphql" => Self::Graphql,
            "/search/code" => Self::CodeSearch,
            _ if path.starts_with("/search/") => Self::Search,
            _ => Self::Core,
        }
    }

    /// The name, the default limit and the window in seconds.
    fn terms(self) -> (&'static str, u64, i64) {
        match self {
            Self::Core => ("core", 5000, 3600),
            Self::Graphql => ("graphql", 5000, 3600),
            Self::Search => ("search", 30, 60),
            Self::CodeSearch => ("code_search", 10, 60),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Usage {
    budget: Budget,
    limit: u64,
    pub(crate) used: u64,
    reset: i64,
}

impl Usage {
    pub(crate) fn spent(budget: Budget, reset: i64) -> Self {
        let limit = budget.terms().1;
        Self { budget, limit, used: limit, reset }
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.used >= self.limit
    }

    pub(crate) fn to_json(self) -> serde_json::Value {
        let Self { limit, used, reset, .. } = self;
        json!({"limit": limit, "used": used, "remaining": limit.saturating_sub(used), "reset": reset})
    }

    pub(crate) fn refusal(&self) -> Reply {
        let message = "API rate limit exceeded for this installation or user.";
        match self.budget {
            Budget::Graphql => {
                Reply::ok(&json!({"errors": [{"type": "RATE_LIMITED", "message": message}]}))
            }
            _ => Reply::error(403, message),
        }
    }

    pub(crate) fn stamp(&self, reply: Reply) -> Reply {
        reply
            .header("x-ratelimit-limit", self.limit.to_string())
            .header("x-ratelimit-remaining", self.limit.saturating_sub(self.used).to_string())
            .header("x-ratelimit-used", self.used.to_string())
            .header("x-ratelimit-reset", self.reset.to_string())
            .header("x-ratelimit-resource", self.budget.terms().0)
    }
}

#[derive(Default)]
pub(crate) struct Limits {
    overrides: HashMap<Budget, u64>,
    usage: HashMap<(u64, Budget), Usage>,
}

impl Limits {
    pub(crate) fn set(&mut self, budget: Budget, limit: u64) {
        self.overrides.insert(budget, limit);
    }

    /// The current window of whoever pays for the call. An installation's tokens share one.
    pub(crate) fn usage(
        &mut self,
        caller: &Caller,
        budget: Budget,
        now: i64,
    ) -> Option<&mut Usage> {
        let payer = match caller {
            Caller::Installation(scope) => scope.installation_id,
            Caller::User(user) => *user,
            Caller::Anonymous | Caller::App => return None,
        };
        let (_, limit, window) = budget.terms();
        let fresh = Usage { budget, limit, used: 0, reset: now + window };
        let usage = self.usage.entry((payer, budget)).or_insert(fresh);
        if usage.reset <= now {
            *usage = fresh;
        }
        usage.limit = self.overrides.get(&budget).copied().unwrap_or(limit);
        Some(usage)
    }
}
