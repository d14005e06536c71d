//! Repositories.

use serde_json::{Value, json};

use super::{merge, node_id, time, with_all, with_urls};
use crate::world::{Role, World};

const REPOSITORY_URLS: &str = "archive={archive_format}{/ref} assignees=assignees{/user} blobs=git/blobs{/sha} \
     branches=branches{/branch} collaborators=collaborators{/collaborator} comments=comments{/number} \
     commits=commits{/sha} compare=compare/{base}...{head} contents=contents/{+path} contributors deployments \
     downloads events forks git_commits=git/commits{/sha} git_refs=git/refs{/sha} git_tags=git/tags{/sha} hooks \
     issue_comment=issues/comments{/number} issue_events=issues/events{/number} issues=issues{/number} \
     keys=keys{/key_id} labels=labels{/name} languages merges milestones=milestones{/number} \
     notifications=notifications{?since,all,participating} pulls=pulls{/number} releases=releases{/id} stargazers \
     statuses=statuses/{sha} subscribers subscription tags teams trees=git/trees{/sha}";

impl World {
    pub(crate) fn api_url(&self, repo: u64) -> String {
        format!("{}/repos/{}", self.urls.api, self.full_name(repo))
    }

    pub(crate) fn html_url(&self, repo: u64) -> String {
        format!("{}/{}", self.urls.web, self.full_name(repo))
    }

    fn repository_stub(&self, id: u64) -> Value {
        let repo = self.repo(id);
        json!({
            "id": id,
            "node_id": node_id("R", id),
            "name": repo.name,
            "full_name": self.full_name(id),
            "private": repo.is_private(),
        })
    }

    /// Repositories as installation webhooks list them.
    pub(crate) fn repository_stubs(&self, ids: &[u64]) -> Value {
        ids.iter().map(|&id| self.repository_stub(id)).collect()
    }

    pub(crate) fn repository_json(&self, id: u64) -> Value {
        let (repo, url, html_url) = (self.repo(id), self.api_url(id), self.html_url(id));
        let details = json!({
            "owner": self.user_json(repo.owner),
            "description": repo.description,
            "fork": repo.parent.is_some(),
            "url": url,
            "html_url": html_url,
            "svn_url": html_url,
            "clone_url": format!("{html_url}.git"),
            "git_url": format!("{}.git", html_url.replacen("http", "git", 1)),
            "ssh_url": format!("git@localhost:{}.git", self.full_name(id)),
            "default_branch": repo.default_branch,
            "visibility": if repo.is_private() { "private" } else { "public" },
            "archived": repo.archived,
            "has_issues": true,
            "topics": [],
        });
        let open_issues = repo.issues.values().filter(|issue| issue.closed.is_none()).count();
        let json = with_urls(merge(self.repository_stub(id), details), &url, REPOSITORY_URLS);
        let json = with_all(json, "homepage language mirror_url license", Value::Null);
        let json = with_all(
            json,
            "has_downloads has_projects has_wiki has_pages has_discussions disabled",
            false,
        );
        let json =
            with_all(json, "forks forks_count size stargazers_count watchers watchers_count", 0);
        let json = with_all(json, "open_issues open_issues_count", open_issues);
        with_all(json, "created_at updated_at pushed_at", time(repo.created_at))
    }

    /// A repository with the rights that a person has in it.
    pub(crate) fn repository_json_for(&self, id: u64, role: Option<Role>) -> Value {
        let has = |least| role >= Some(least);
        let permissions = json!({
            "admin": has(Role::Admin),
            "maintain": has(Role::Maintain),
            "push": has(Role::Push),
            "triage": has(Role::Triage),
            "pull": has(Role::Pull),
        });
        merge(self.repository_json(id), json!({"permissions": permissions}))
    }

    pub(crate) fn full_repository_json(&self, id: u64, role: Option<Role>) -> Value {
        let mut json =
            with_all(self.repository_json_for(id, role), "network_count subscribers_count", 0);
        if let Some(parent) =
            self.repo(id).parent.filter(|parent| self.repositories.contains_key(parent))
        {
            json = with_all(json, "parent source", self.repository_json(parent));
        }
        json
    }
}
