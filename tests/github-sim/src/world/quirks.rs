//! Ways in which GitHub differs between hosts, or only shows at scale. Tests switch them on.

use std::collections::{BTreeMap, BTreeSet};

use super::{Caller, World};

const HOUR_SECONDS: i64 = 3600;

pub(crate) struct Quirks {
    /// Whether a dispatch refuses `return_run_details`, as Enterprise Server 3.19 does.
    pub(crate) lacks_run_details: bool,
    /// How far into a list of issues `page` may lead.
    pub(crate) countable_issues: usize,
    /// The repositories in which the next check for changed workflows times out.
    pub(crate) slow_workflow_checks: BTreeSet<u64>,
    pub(crate) content_per_hour: Option<usize>,
    /// When each piece of content was created.
    pub(crate) content_times: Vec<i64>,
    /// Organizations, each with one of its members.
    pub(crate) private_memberships: BTreeSet<(u64, u64)>,
    /// Whether the request that is being served may see those.
    pub(crate) shows_private_members: bool,
    /// For each organization that uses SAML, the people who have a session there.
    pub(crate) sso_sessions: BTreeMap<u64, BTreeSet<u64>>,
    /// For each person who has authorized the App, where they had a session at that time.
    pub(crate) sso_authorizations: BTreeMap<u64, BTreeSet<u64>>,
}

impl Default for Quirks {
    fn default() -> Self {
        Self {
            lacks_run_details: false,
            countable_issues: 9_900,
            slow_workflow_checks: BTreeSet::new(),
            content_per_hour: None,
            content_times: Vec::new(),
            private_memberships: BTreeSet::new(),
            shows_private_members: true,
            sso_sessions: BTreeMap::new(),
            sso_authorizations: BTreeMap::new(),
        }
    }
}

impl Quirks {
    pub(crate) fn serve(&mut self, caller: &Caller) {
        self.shows_private_members = match caller {
            Caller::Installation(scope) => scope.permissions.allows("members:read"),
            Caller::User(_) => true,
            Caller::Anonymous | Caller::App => false,
        };
    }

    pub(crate) fn hides_member(&self, organization: u64, user: u64) -> bool {
        !self.shows_private_members && self.private_memberships.contains(&(organization, user))
    }

    /// A later session changes nothing until the person revokes this authorization.
    pub(crate) fn authorize(&mut self, user: u64) {
        let sessions = self.sso_sessions.iter().filter(|(_, people)| people.contains(&user));
        let organizations = sessions.map(|(&organization, _)| organization).collect();
        self.sso_authorizations.entry(user).or_insert(organizations);
    }

    pub(crate) fn is_behind_sso(&self, organization: u64, user: u64) -> bool {
        self.sso_sessions.contains_key(&organization)
            && self.sso_authorizations.get(&user).is_none_or(|seen| !seen.contains(&organization))
    }
}

impl World {
    pub(crate) fn has_spent_content(&mut self) -> bool {
        let (now, quirks) = (self.now(), &mut self.quirks);
        quirks.content_times.retain(|&time| now < time + HOUR_SECONDS);
        quirks.content_per_hour.is_some_and(|limit| quirks.content_times.len() >= limit)
    }

    pub(crate) fn count_content(&mut self) {
        if self.quirks.content_per_hour.is_some() {
            let now = self.now();
            self.quirks.content_times.push(now);
        }
    }
}
