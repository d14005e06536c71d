//! The objects of the schema that are served, and the fields that lead from one to another.
//! Keys that start with one `_` say where an object lives.

use base64::prelude::*;
use serde_json::{Value, json};

use super::{Failure, Resolved, Resolver};
use crate::{
    git::{Commit, Signature},
    shapes::{node_id, time, with_all},
    world::{Comment, Repository, Thread},
};

const MAX_PAGE_SIZE: usize = 100;
const SHORT_SHA_LENGTH: usize = 7;

/// A review thread's repository, pull request number and index.
pub(super) type ThreadPlace = (u64, u64, usize);

pub(super) fn text<'a>(value: &'a Value, name: &str) -> &'a str {
    value[name].as_str().unwrap_or_default()
}

impl Resolver<'_> {
    pub(super) fn resolve(&mut self, object: &Value, field: &str, arguments: &Value) -> Resolved {
        let [repo, number] =
            ["_repo", "_number"].map(|key| object[key].as_u64().unwrap_or_default());
        match (text(object, "__typename"), field) {
            ("Mutation", "createCommitOnBranch") => self.create_commit(&arguments["input"]),
            ("Mutation", "resolveReviewThread") => self.resolve_thread(&arguments["input"]),
            ("Query", "node") => self.node(text(arguments, "id")),
            ("Query", "repository") => {
                let name = format!("{}/{}", text(arguments, "owner"), text(arguments, "name"));
                Ok(self.repository(self.find_repository(&name)?))
            }
            ("Repository", "object") => self
                .object(repo, arguments["oid"].as_str().unwrap_or(text(arguments, "expression"))),
            ("Repository", "ref") => self.branch(repo, text(arguments, "qualifiedName")),
            ("Repository", "defaultBranchRef") => {
                self.branch(repo, &self.world.repo(repo).default_branch)
            }
            ("Repository", "pullRequest") => {
                self.pull_request(repo, arguments["number"].as_u64().unwrap_or_default())
            }
            ("PullRequestReviewThread", "pullRequest") => self.pull_request(repo, number),
            ("PullRequest" | "PullRequestReviewThread" | "Commit", "repository") => {
                Ok(self.repository(repo))
            }
            ("Commit", "blame") => {
                Ok(self.blame(repo, text(object, "oid"), text(arguments, "path")))
            }
            ("PullRequest", "reviewThreads") => {
                let threads = 0..self.world.pull_at(repo, number).threads.len();
                connection(field, arguments, threads.collect(), |index| {
                    self.thread((repo, number, index))
                })
            }
            ("PullRequestReviewThread", "comments") => {
                let thread = self.thread_at(self.find_thread(text(object, "id"))?);
                connection(field, arguments, thread.comments.iter().collect(), |(_, comment)| {
                    self.comment(object, thread, comment)
                })
            }
            (kind, _) => Err(Failure::new(
                "NOT_SIMULATED",
                format!("Field '{field}' doesn't exist on the simulator's type '{kind}'"),
            )),
        }
    }

    pub(super) fn find_repository(&self, name: &str) -> Resolved<u64> {
        let repo = self.world.follow_name(name).filter(|&repo| self.world.sees(self.caller, repo));
        repo.ok_or_else(|| {
            Failure::new(
                "NOT_FOUND",
                format!("Could not resolve to a Repository with the name '{name}'."),
            )
        })
    }

    /// A thread's id is global: it finds the thread in any repository that the caller can see.
    pub(super) fn find_thread(&self, id: &str) -> Resolved<ThreadPlace> {
        let mut pulls = self.world.repositories.values().flat_map(Repository::pulls);
        let place = pulls.find_map(|(issue, pull)| {
            Some((
                issue.repo,
                issue.number,
                pull.threads.iter().position(|thread| thread.node_id == id)?,
            ))
        });
        let place = place.filter(|&(repo, ..)| self.world.sees(self.caller, repo));
        place.ok_or_else(|| {
            Failure::new(
                "NOT_FOUND",
                format!("Could not resolve to a node with the global id of '{id}'"),
            )
        })
    }

    fn thread_at(&self, (repo, number, index): ThreadPlace) -> &Thread {
        &self.world.pull_at(repo, number).threads[index]
    }

    fn node(&self, id: &str) -> Resolved {
        for repo in
            self.world.repositories.values().filter(|repo| self.world.sees(self.caller, repo.id))
        {
            if node_id("R", repo.id) == id {
                return Ok(self.repository(repo.id));
            }
            if let Some((issue, _)) = repo.pulls().find(|(_, pull)| node_id("PR", pull.id) == id) {
                return self.pull_request(repo.id, issue.number);
            }
        }
        let place = self.find_thread(id)?;
        self.require(place.0, "pull_requests:read")?;
        Ok(self.thread(place))
    }

    /// GraphQL shows a bot's login without its `[bot]`.
    fn actor(&self, id: u64) -> Value {
        let account = &self.world.accounts[&id];
        json!({"__typename": format!("{:?}", account.kind), "login": account.login.trim_end_matches("[bot]"), "databaseId": id})
    }

    fn repository(&self, id: u64) -> Value {
        let repo = self.world.repo(id);
        json!({
            "__typename": "Repository",
            "_repo": id,
            "id": node_id("R", id),
            "databaseId": id,
            "name": repo.name,
            "nameWithOwner": self.world.full_name(id),
            "owner": self.actor(repo.owner),
            "isPrivate": repo.is_private(),
            "url": self.world.html_url(id),
        })
    }

    fn object(&self, repo: u64, name: &str) -> Resolved {
        self.require(repo, "contents:read")?;
        Ok(self.world.git(repo).find_commit(name).map(|commit| self.commit(repo, &commit)).into())
    }

    pub(super) fn branch(&self, repo: u64, name: &str) -> Resolved {
        let name = name.trim_start_matches("refs/heads/");
        let target = self.object(repo, &format!("refs/heads/{name}"))?;
        Ok((!target.is_null())
            .then(|| json!({"__typename": "Ref", "name": name, "target": target}))
            .into())
    }

    fn commit(&self, repo: u64, commit: &Commit) -> Value {
        let person = |signature: &Signature| {
            let user = self.world.account_of(signature).map(|account| self.actor(account));
            json!({"name": signature.name, "email": signature.email, "date": time(signature.time), "user": user})
        };
        let (headline, body) = commit.message.split_once('\n').unwrap_or((&commit.message, ""));
        let signed = self.world.signed_commits.contains(&commit.sha);
        let json = json!({
            "__typename": "Commit",
            "_repo": repo,
            "oid": commit.sha,
            "abbreviatedOid": commit.sha[..SHORT_SHA_LENGTH],
            "tree": {"oid": commit.tree},
            "message": commit.message,
            "messageHeadline": headline,
            "messageBody": body.trim_start(),
            "author": person(&commit.author),
            "committer": person(&commit.committer),
            "authoredDate": time(commit.author.time),
            "committedDate": time(commit.committer.time),
            "signature": signed.then(|| json!({"isValid": true, "wasSignedByGitHub": true})),
        });
        with_all(
            json,
            "url commitUrl",
            format!("{}/commit/{}", self.world.html_url(repo), commit.sha),
        )
    }

    /// A path that is not there has no ranges.
    fn blame(&self, repo: u64, commit: &str, path: &str) -> Value {
        let git = self.world.git(repo);
        let history = git.log(&[commit, "--", path]);
        let ranges = git.blame(commit, path).into_iter().map(|(first, last, sha)| {
            let describe = |commit: &Commit| self.commit(repo, commit);
            let known = history.iter().find(|commit| commit.sha == sha).map(describe);
            let commit = known.or_else(|| git.find_commit(&sha).as_ref().map(describe));
            json!({"startingLine": first, "endingLine": last, "age": 1, "commit": commit})
        });
        json!({"ranges": ranges.collect::<Value>()})
    }

    fn pull_request(&self, repo: u64, number: u64) -> Resolved {
        self.require(repo, "pull_requests:read")?;
        let found = self.world.repo(repo).pulls().find(|(issue, _)| issue.number == number);
        let missing = || {
            Failure::new(
                "NOT_FOUND",
                format!("Could not resolve to a PullRequest with the number of {number}."),
            )
        };
        let (issue, pull) = found.ok_or_else(missing)?;
        Ok(json!({
            "__typename": "PullRequest",
            "_repo": repo,
            "_number": number,
            "id": node_id("PR", pull.id),
            "number": number,
            "title": issue.title,
            "author": self.actor(issue.author),
            "state": pull.merge.as_ref().map_or(issue.state(), |_| "merged").to_uppercase(),
            "isDraft": pull.draft,
            "headRefName": pull.head,
            "headRefOid": pull.head_sha,
            "baseRefName": pull.base,
            "url": self.world.issue_html_url(issue),
        }))
    }

    pub(super) fn thread(&self, place: ThreadPlace) -> Value {
        let ((repo, number, _), thread) = (place, self.thread_at(place));
        let (anchor, outdated) = (&thread.anchor, self.world.is_outdated(repo, number, thread));
        let json = json!({
            "__typename": "PullRequestReviewThread",
            "_repo": repo,
            "_number": number,
            "id": thread.node_id,
            "path": anchor.path,
            "line": (!outdated).then_some(anchor.line),
            "startLine": anchor.start_line.filter(|_| !outdated),
            "originalLine": anchor.line,
            "originalStartLine": anchor.start_line,
            "diffSide": anchor.side,
            "subjectType": "LINE",
            "isOutdated": outdated,
            "resolvedBy": thread.resolved_by.map(|account| self.actor(account)),
        });
        with_all(json, "isResolved isCollapsed", thread.resolved_by.is_some())
    }

    fn comment(&self, parent: &Value, thread: &Thread, comment: &Comment) -> Value {
        let repo = parent["_repo"].as_u64().unwrap_or_default();
        let json = json!({
            "__typename": "PullRequestReviewComment",
            "id": node_id("PRRC", comment.id),
            "fullDatabaseId": comment.id.to_string(),
            "author": self.actor(comment.author),
            "authorAssociation": self.world.association(comment.author, repo),
            "body": comment.body,
            "path": thread.anchor.path,
            "line": parent["line"],
            "outdated": parent["isOutdated"],
            "diffHunk": thread.anchor.hunk,
            "url": format!("{}/pull/{}#discussion_r{}", self.world.html_url(repo), parent["_number"], comment.id),
        });
        with_all(json, "createdAt updatedAt", time(comment.created_at))
    }
}

fn connection<T>(
    name: &str,
    arguments: &Value,
    items: Vec<T>,
    render: impl Fn(T) -> Value,
) -> Resolved {
    let size = |key: &str| arguments[key].as_u64().and_then(|size| usize::try_from(size).ok());
    let cursor = |index: usize| BASE64_STANDARD.encode(format!("cursor:{index}"));
    let total = items.len();
    let position = |key: &str| {
        let invalid = || {
            Failure::new(
                "INVALID_CURSOR_ARGUMENTS",
                format!("`{}` does not appear to be a valid cursor.", text(arguments, key)),
            )
        };
        arguments[key]
            .as_str()
            .map(|given| (0..total).find(|&index| cursor(index) == given).ok_or_else(invalid))
            .transpose()
    };
    let from = position("after")?.map_or(0, |index| index + 1);
    let to = position("before")?.unwrap_or(total).max(from);
    let page = match (size("first"), size("last")) {
        (Some(first @ 1..=MAX_PAGE_SIZE), None) => from..to.min(from + first),
        (None, Some(last @ 1..=MAX_PAGE_SIZE)) => from.max(to.saturating_sub(last))..to,
        _ => {
            let message = format!(
                "You must provide a `first` or `last` value from 1 to 100 to paginate the `{name}` connection."
            );
            return Err(Failure::new("MISSING_PAGINATION_BOUNDARIES", message));
        }
    };
    let nodes: Vec<_> = items.into_iter().take(page.end).skip(page.start).map(render).collect();
    let edges = page
        .clone()
        .zip(&nodes)
        .map(|(index, node)| json!({"cursor": cursor(index), "node": node}));
    let page_info = json!({
        "hasPreviousPage": page.start > 0,
        "hasNextPage": page.end < total,
        "startCursor": page.clone().next().map(cursor),
        "endCursor": page.clone().next_back().map(cursor),
    });
    let kind = if name == "comments" { "Comment" } else { "Thread" };
    let kind = format!("PullRequestReview{kind}Connection");
    Ok(
        json!({"__typename": kind, "totalCount": total, "pageInfo": page_info, "edges": edges.collect::<Value>(), "nodes": nodes}),
    )
}
