//! Takes out of a REST reply what lies outside the grant, and what would work as a credential.

use serde_json::{Map, Value};

use crate::Rights;

/// Objects that describe the repository that this one was made from.
const ORIGINS: [&str; 3] = ["parent", "source", "template_repository"];
/// What stays of a fork that a pull request or a workflow run comes from.
const FORK_FIELDS: [&str; 8] =
    ["id", "node_id", "name", "full_name", "owner", "private", "fork", "html_url"];

/// The roots of the two APIs, without a final slash.
#[derive(Debug, Clone)]
pub struct Addresses {
    pub github: String,
    pub gateway: String,
}

pub(super) struct Filter<'a> {
    pub(super) rights: &'a dyn Rights,
    pub(super) addresses: &'a Addresses,
}

impl Filter<'_> {
    pub(super) fn apply(&self, value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.apply(item)),
            Value::Object(object) => {
                if self.is_foreign_repository(object) {
                    object.retain(|key, _| FORK_FIELDS.contains(&key.as_str()));
                }
                object.retain(|key, value| self.keeps(key, value));
            }
            _ => {}
        }
    }

    fn keeps(&self, key: &str, value: &mut Value) -> bool {
        match (key, &mut *value) {
            ("temp_clone_token", _) => return false,
            // For a private repository, this link holds a token.
            ("download_url", Value::String(link)) if link.contains('?') => *value = Value::Null,
            ("parent_issue_url", Value::String(link)) => {
                if !self.is_granted_link(link) {
                    return false;
                }
                self.redirect(link);
            }
            // A run or a check lists the pull requests of any repository that have its commit.
            ("pull_requests", Value::Array(pulls)) => self.keep_granted_pull_requests(pulls),
            (_, Value::Object(object))
                if ORIGINS.contains(&key) && self.is_foreign_repository(object) =>
            {
                return false;
            }
            (_, Value::String(link)) if matches!(key, "url" | "href") || key.ends_with("_url") => {
                self.redirect(link);
            }
            _ => {}
        }
        self.apply(value);
        true
    }

    pub(super) fn keep_granted_pull_requests(&self, pulls: &mut Vec<Value>) {
        pulls.retain(|pull| self.rights.repository_with_id(&pull["base"]["repo"]["id"]).is_some());
    }

    /// Whether an issue's event tells of an issue or a commit in a repository that is not granted.
    pub(super) fn leads_outside(&self, event: &Value) -> bool {
        match event {
            Value::Array(items) => items.iter().any(|item| self.leads_outside(item)),
            Value::Object(object) => {
                let is_foreign_link = |key: &&str| {
                    object
                        .get(*key)
                        .and_then(Value::as_str)
                        .is_some_and(|link| link.contains("/repos/") && !self.is_granted_link(link))
                };
                self.is_foreign_repository(object)
                    || ["url", "repository_url", "commit_url"].iter().any(is_foreign_link)
                    || object.values().any(|value| self.leads_outside(value))
            }
            _ => false,
        }
    }

    fn is_foreign_repository(&self, object: &Map<String, Value>) -> bool {
        object.contains_key("full_name")
            && object.get("id").and_then(|id| self.rights.repository_with_id(id)).is_none()
    }

    /// Whether a link such as `…/repos/OWNER/NAME/issues/1` names a granted repository.
    fn is_granted_link(&self, link: &str) -> bool {
        let mut segments = link.split_once("/repos/").unwrap_or_default().1.split('/');
        let name = segments.next().zip(segments.next());
        name.is_some_and(|(owner, name)| self.rights.repository(owner, name).is_ok())
    }

    /// Clients follow these links with the gateway's credential, which must not go to GitHub.
    fn redirect(&self, link: &mut String) {
        let Addresses { github, gateway } = self.addresses;
        let is_api = |path: &str| {
            ["/repos/", "/repositories/", "/users/", "/orgs/"]
                .iter()
                .any(|root| path.starts_with(root))
        };
        if link.strip_prefix(github).is_some_and(is_api) {
            link.replace_range(..github.len(), gateway);
        }
    }
}
