//! Repositories, with their labels, milestones and releases.

use serde_json::{Value, json};

use super::{admits, directed, matches_query, number, text};
use crate::{
    Role,
    graphql::{Failure, Resolved, Resolver},
    http::encode_segment,
    shapes::{node_id, time, with_all},
    world::{AccountKind, Caller, Label, Milestone, Release, Repository},
};

impl Resolver<'_> {
    pub(super) fn visible_repositories(&self) -> impl Iterator<Item = &Repository> {
        self.world.repositories.values().filter(|repo| self.world.sees(self.caller, repo.id))
    }

    pub(in crate::graphql) fn find_repository(&self, name: &str, follow: bool) -> Resolved<u64> {
        let repo =
            if follow { self.world.follow_name(name) } else { self.world.find_repository(name) };
        repo.filter(|&repo| self.world.sees(self.caller, repo))
            .ok_or_else(|| Failure::not_found(&format!("a Repository with the name '{name}'.")))
    }

    pub(super) fn repository(&self, id: u64) -> Value {
        json!({
            "__typename": "Repository",
            "_repo": id,
            "id": node_id("R", id),
            "databaseId": id,
            "name": self.world.repo(id).name,
        })
    }

    /// A repository that another leads to. It is null for a caller who cannot see it.
    pub(super) fn related_repository(&self, id: Option<u64>) -> Value {
        id.filter(|&id| self.world.sees(self.caller, id)).map(|id| self.repository(id)).into()
    }

    pub(super) fn repository_field(&self, id: u64, field: &str, arguments: &Value) -> Resolved {
        let (world, repo) = (&*self.world, self.world.repo(id));
        let forks = || self.visible_repositories().filter(|fork| fork.parent == Some(id));
        // An App has no role, so its `viewerPermission` is null.
        let role = match *self.caller {
            Caller::User(user) => world.role(user, id).or(Some(Role::Pull)),
            _ => None,
        };
        Ok(match field {
            "nameWithOwner" => world.full_name(id).into(),
            "owner" => self.account(repo.owner),
            "url" | "openGraphImageUrl" => world.html_url(id).into(),
            "sshUrl" => world.repository_json(id)["ssh_url"].take(),
            "description" => json!(repo.description),
            "visibility" => format!("{:?}", repo.visibility).to_uppercase().into(),
            "createdAt" | "updatedAt" | "pushedAt" => time(repo.created_at).into(),
            "isArchived" => repo.archived.into(),
            "isEmpty" => repo.git.refs("refs/heads").is_empty().into(),
            "isFork" => repo.parent.is_some().into(),
            "isPrivate" => repo.is_private().into(),
            "isInOrganization" => {
                (world.accounts[&repo.owner].kind == AccountKind::Organization).into()
            }
            "hasIssuesEnabled" => true.into(),
            "mergeCommitAllowed" => (!repo.forbidden_merge_methods.contains("merge")).into(),
            "squashMergeAllowed" => (!repo.forbidden_merge_methods.contains("squash")).into(),
            "rebaseMergeAllowed" => (!repo.forbidden_merge_methods.contains("rebase")).into(),
            "viewerDefaultMergeMethod" => "MERGE".into(),
            "viewerCanAdminister" => (role == Some(Role::Admin)).into(),
            "viewerPermission" => json!(role.map(|role| match role {
                Role::Pull => "READ",
                Role::Triage => "TRIAGE",
                Role::Push => "WRITE",
                Role::Maintain => "MAINTAIN",
                Role::Admin => "ADMIN",
            })),
            "parent" => self.related_repository(repo.parent),
            "templateRepository" => self.related_repository(repo.template),
            "forks" => forks().map(|fork| self.repository(fork.id)).collect(),
            "forkCount" => forks().count().into(),
            "assignableUsers" | "mentionableUsers" => (world.assignable(id))
                .filter(|&user| matches_query(arguments, world.login(user)))
                .map(|user| self.user(user))
                .collect(),
            "defaultBranchRef" => self.find_ref(id, &repo.default_branch)?,
            "ref" => self.find_ref(id, text(arguments, "qualifiedName"))?,
            "refs" => self.refs(id, text(arguments, "refPrefix"))?,
            "object" => {
                let name = arguments["oid"].as_str().unwrap_or(text(arguments, "expression"));
                self.commit_named(id, name)?
            }
            "issue" | "pullRequest" | "issueOrPullRequest" => {
                self.numbered(id, field, number(arguments, "number"))?
            }
            "issues" | "pullRequests" => self.listed(id, field == "pullRequests", arguments)?,
            "label" | "labels" | "milestone" | "milestones" => {
                self.require(id, "issues:read;pull_requests:read")?;
                self.planning_field(repo, field, arguments)
            }
            "release" | "releases" | "latestRelease" => {
                self.require(id, "contents:read")?;
                self.release_field(id, field, arguments)
            }
            _ => Value::Null,
        })
    }

    fn planning_field(&self, repo: &Repository, field: &str, arguments: &Value) -> Value {
        let label = |label: &Label| self.label(repo.id, label);
        let milestone = |milestone: &Milestone| self.milestone(repo.id, milestone);
        match field {
            "label" => (repo.labels.iter())
                .find(|found| found.name.eq_ignore_ascii_case(text(arguments, "name")))
                .map(label)
                .into(),
            "labels" => {
                let mut labels: Vec<_> = repo.labels.iter().map(label).collect();
                labels.retain(|label| matches_query(arguments, text(label, "name")));
                if arguments["orderBy"]["field"] == "NAME" {
                    labels.sort_by_key(|label| text(label, "name").to_lowercase());
                }
                directed(labels, arguments)
            }
            "milestone" => repo.milestone(number(arguments, "number")).map(milestone).into(),
            _ => (repo.milestones.iter())
                .filter(|_| admits(&arguments["states"], "OPEN"))
                .filter(|found| matches_query(arguments, &found.title))
                .map(milestone)
                .collect(),
        }
    }

    pub(super) fn label(&self, repo: u64, label: &Label) -> Value {
        let json = json!({
            "__typename": "Label",
            "_repo": repo,
            "id": node_id("LA", label.id),
            "name": label.name,
            "color": label.color,
            "description": label.description,
            "url": format!("{}/labels/{}", self.world.html_url(repo), encode_segment(&label.name)),
        });
        with_all(json, "createdAt updatedAt", time(self.world.repo(repo).created_at))
    }

    pub(super) fn milestone(&self, repo: u64, milestone: &Milestone) -> Value {
        let json = json!({
            "__typename": "Milestone",
            "_repo": repo,
            "id": node_id("MI", milestone.id),
            "number": milestone.number,
            "title": milestone.title,
            "state": "OPEN",
            "url": self.world.milestone_html_url(repo, milestone),
        });
        with_all(json, "createdAt updatedAt", time(milestone.created_at))
    }

    pub(super) fn releases(&self, repo: u64) -> impl Iterator<Item = &Release> {
        self.world.releases_for(self.caller, repo)
    }

    fn release_field(&self, repo: u64, field: &str, arguments: &Value) -> Value {
        let mut all = self.releases(repo).map(|release| self.release(repo, release));
        match field {
            "release" => all.find(|release| release["tagName"] == arguments["tagName"]).into(),
            "latestRelease" => all.find(|release| release["isLatest"] == true).into(),
            _ => directed(all.collect(), arguments),
        }
    }

    pub(super) fn release(&self, repo: u64, release: &Release) -> Value {
        let rest = self.world.release_json(repo, release);
        let latest = self.world.repo(repo).latest_release();
        let json = json!({
            "__typename": "Release",
            "_repo": repo,
            "id": rest["node_id"],
            "databaseId": release.id,
            "name": rest["name"],
            "tagName": release.tag,
            "description": release.notes,
            "url": rest["html_url"],
            "author": self.user(release.author),
            "isDraft": rest["draft"],
            "isPrerelease": rest["prerelease"],
            "isLatest": latest.is_some_and(|latest| latest.id == release.id),
            "publishedAt": rest["published_at"],
        });
        with_all(json, "createdAt updatedAt", time(release.created_at))
    }
}
