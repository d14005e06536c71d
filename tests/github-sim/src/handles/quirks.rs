//! Switches for what GitHub does only on some hosts, or only at scale.

use crate::{GithubSim, Repository};

impl GithubSim {
    /// Refuses `return_run_details` in a workflow dispatch, as Enterprise Server 3.19 does.
    pub fn refuse_run_details(&self) {
        self.world.lock().quirks.lacks_run_details = true;
    }

    /// Refuses a `page` that starts after this many issues, unless `after` comes with it.
    pub fn limit_issue_pages(&self, items: usize) {
        self.world.lock().quirks.countable_issues = items;
    }

    /// Enforces the secondary limit on requests that create content. GitHub's is 500.
    pub fn limit_content_per_hour(&self, requests: usize) {
        self.world.lock().quirks.content_per_hour = Some(requests);
    }

    /// Hides a membership from installation tokens that lack `members:read`.
    pub fn conceal_membership(&self, organization: &str, login: &str) {
        let membership = (self.user(organization), self.user(login));
        self.world.lock().quirks.private_memberships.insert(membership);
    }

    /// Hides the organization's installation from each person who has no SAML session there when
    /// they authorize the App.
    pub fn require_sso(&self, organization: &str) {
        let organization = self.user(organization);
        self.world.lock().quirks.sso_sessions.entry(organization).or_default();
    }

    /// Starts a person's SAML session at an organization.
    pub fn start_sso(&self, organization: &str, login: &str) {
        let (organization, user) = (self.user(organization), self.user(login));
        self.world.lock().quirks.sso_sessions.entry(organization).or_default().insert(user);
    }
}

impl Repository {
    /// Refuses the next push without `workflows:write`, as GitHub does in a large repository.
    pub fn time_out_workflow_check(&self) {
        self.world.lock().quirks.slow_workflow_checks.insert(self.id);
    }
}
