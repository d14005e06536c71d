//! Commits and changed files.

use serde_json::{Value, json};

use super::{git_node_id, merge, time};
use crate::{
    git::{Change, Commit, Signature},
    http::encode_segment,
    world::World,
};

impl World {
    /// The account whose no-reply address a signature carries.
    pub(crate) fn account_of(&self, signature: &Signature) -> Option<u64> {
        let local = signature.email.strip_suffix("@users.noreply.github.com")?;
        match local.split_once('+') {
            Some((id, login)) => self.find_account(login).filter(|found| id.parse() == Ok(*found)),
            // The short form is one that only people have.
            None => self.find_account(local).filter(|_| !local.ends_with("[bot]")),
        }
    }

    /// A commit as the git database shows it.
    pub(crate) fn git_commit_json(&self, repo: u64, commit: &Commit) -> Value {
        let (api, web) = (self.api_url(repo), self.html_url(repo));
        let link = |sha| json!({"sha": sha, "url": format!("{api}/git/commits/{sha}"), "html_url": format!("{web}/commit/{sha}")});
        let person = |signature: &Signature| json!({"name": signature.name, "email": signature.email, "date": time(signature.time)});
        let verified = self.signed_commits.contains(&commit.sha);
        let verification = json!({
            "verified": verified,
            "reason": if verified { "valid" } else { "unsigned" },
            "signature": null,
            "payload": null,
            "verified_at": verified.then(|| time(commit.committer.time)),
        });
        let details = json!({
            "node_id": git_node_id("C", repo, &commit.sha),
            "author": person(&commit.author),
            "committer": person(&commit.committer),
            "message": commit.message,
            "tree": {"sha": commit.tree, "url": format!("{api}/git/trees/{}", commit.tree)},
            "parents": commit.parents.iter().map(link).collect::<Value>(),
            "verification": verification,
        });
        merge(link(&commit.sha), details)
    }

    pub(crate) fn commit_json(&self, repo: u64, commit: &Commit) -> Value {
        let url = format!("{}/commits/{}", self.api_url(repo), commit.sha);
        let user = |signature| self.account_of(signature).map(|account| self.user_json(account));
        let mut inner = merge(self.git_commit_json(repo, commit), json!({"comment_count": 0}));
        let mut json = json!({
            "url": url,
            "comments_url": format!("{url}/comments"),
            "author": user(&commit.author),
            "committer": user(&commit.committer),
        });
        for outer in ["sha", "node_id", "html_url", "parents"] {
            json[outer] =
                inner.as_object_mut().and_then(|fields| fields.shift_remove(outer)).into();
        }
        json["commit"] = inner;
        json
    }

    pub(crate) fn change_json(&self, repo: u64, commit: &str, change: &Change) -> Value {
        let (web, path) = (self.html_url(repo), encode_segment(&change.path));
        let (additions, deletions) = (change.count('+'), change.count('-'));
        let mut json = json!({
            "sha": change.sha,
            "filename": change.path,
            "status": change.status,
            "additions": additions,
            "deletions": deletions,
            "changes": additions + deletions,
            "blob_url": format!("{web}/blob/{commit}/{path}"),
            "raw_url": format!("{web}/raw/{commit}/{path}"),
            "contents_url": format!("{}/contents/{path}?ref={commit}", self.api_url(repo)),
        });
        for (name, value) in
            [("patch", &change.patch), ("previous_filename", &change.previous_path)]
        {
            if let Some(value) = value {
                json[name] = value.as_str().into();
            }
        }
        json
    }
}
