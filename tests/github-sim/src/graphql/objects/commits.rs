//! Refs, commits and blame.

use serde_json::{Value, json};

use super::text;
use crate::{
    git::{Commit, Signature},
    graphql::{Resolved, Resolver},
    shapes::{git_node_id, merge, time, with_all},
};

const SHORT_SHA_LENGTH: usize = 7;

fn git_ref(repo: u64, prefix: &str, name: &str) -> Value {
    let full_name = format!("{prefix}{name}");
    json!({
        "_repo": repo,
        "_commit": full_name,
        "id": git_node_id("REF", repo, &full_name),
        "name": name,
        "prefix": prefix,
    })
}

impl Resolver<'_> {
    /// The branch or tag with this short or full name.
    pub(in crate::graphql) fn find_ref(&self, repo: u64, name: &str) -> Resolved {
        self.require(repo, "contents:read")?;
        let found = ["refs/heads/", "refs/tags/"].into_iter().find_map(|prefix| {
            let name = name.strip_prefix(prefix).unwrap_or(name);
            self.world.git(repo).resolve(&format!("{prefix}{name}"))?;
            Some(git_ref(repo, prefix, name))
        });
        Ok(found.into())
    }

    pub(super) fn refs(&self, repo: u64, prefix: &str) -> Resolved {
        self.require(repo, "contents:read")?;
        let refs = self.world.git(repo).refs("refs");
        let names = refs.iter().filter_map(|(name, _)| name.strip_prefix(prefix));
        Ok(names.map(|name| git_ref(repo, prefix, name)).collect())
    }

    pub(super) fn protection(&self, repo: u64, full_name: &str) -> Resolved {
        let branch = full_name.strip_prefix("refs/heads/").unwrap_or_default();
        if !self.world.repo(repo).protected_branches.contains(branch) {
            return Ok(Value::Null);
        }
        self.require(repo, "administration:read")?;
        Ok(json!({"pattern": branch}))
    }

    pub(in crate::graphql) fn commit_named(&self, repo: u64, name: &str) -> Resolved {
        self.require(repo, "contents:read")?;
        Ok(self.world.git(repo).find_commit(name).map(|commit| self.commit(repo, &commit)).into())
    }

    fn git_object(&self, repo: u64, id_prefix: &str, sha: &str) -> Value {
        let json = json!({
            "_repo": repo,
            "id": git_node_id(id_prefix, repo, sha),
            "oid": sha,
            "abbreviatedOid": sha[..SHORT_SHA_LENGTH],
        });
        with_all(json, "url commitUrl", format!("{}/commit/{sha}", self.world.html_url(repo)))
    }

    fn commit(&self, repo: u64, commit: &Commit) -> Value {
        let person = |signature: &Signature| {
            let user = self.world.account_of(signature).map(|account| self.user(account));
            json!({"name": signature.name, "email": signature.email, "date": time(signature.time), "user": user})
        };
        let (headline, body) = commit.message.split_once('\n').unwrap_or((&commit.message, ""));
        let signature =
            json!({"__typename": "GpgSignature", "isValid": true, "wasSignedByGitHub": true});
        let details = json!({
            "__typename": "Commit",
            "tree": self.git_object(repo, "TREE", &commit.tree),
            "message": commit.message,
            "messageHeadline": headline,
            "messageBody": body.trim_start(),
            "author": person(&commit.author),
            "authors": [person(&commit.author)],
            "committer": person(&commit.committer),
            "authoredDate": time(commit.author.time),
            "committedDate": time(commit.committer.time),
            "signature": self.world.signed_commits.contains(&commit.sha).then_some(signature),
        });
        merge(self.git_object(repo, "C", &commit.sha), details)
    }

    pub(super) fn commit_field(
        &self,
        repo: u64,
        sha: &str,
        field: &str,
        arguments: &Value,
    ) -> Resolved {
        Ok(match field {
            "statusCheckRollup" => self.rollup(repo, sha)?,
            "history" => {
                self.world.git(repo).log(&[sha]).iter().map(|old| self.commit(repo, old)).collect()
            }
            "blame" => self.blame(repo, sha, text(arguments, "path")),
            "associatedPullRequests" => self.issues_anywhere(|issue| {
                issue.pull.as_ref().is_some_and(|pull| {
                    [issue.repo, pull.head_repo].contains(&repo)
                        && (pull.head_sha == sha || pull.merge.as_deref() == Some(sha))
                })
            }),
            _ => Value::Null,
        })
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
}
