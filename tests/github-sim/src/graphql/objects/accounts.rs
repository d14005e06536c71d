//! Users, organizations and bots, and the ways from them into repositories.

use serde_json::{Value, json};

use super::{admits, issues::state, text};
use crate::{
    graphql::{Resolved, Resolver},
    shapes::merge,
};

impl Resolver<'_> {
    /// GraphQL shows a bot's login without its `[bot]`.
    pub(super) fn account(&self, id: u64) -> Value {
        let account = &self.world.accounts[&id];
        let (kind, login) =
            (format!("{:?}", account.kind), account.login.trim_end_matches("[bot]"));
        merge(self.user(id), json!({"__typename": kind, "login": login}))
    }

    /// An account in a field of the type `User`, where a bot keeps its `[bot]`.
    pub(super) fn user(&self, id: u64) -> Value {
        let rest = self.world.user_json(id);
        json!({
            "__typename": "User",
            "id": rest["node_id"],
            "databaseId": id,
            "login": rest["login"],
            "url": rest["html_url"],
            "avatarUrl": rest["avatar_url"],
        })
    }

    pub(super) fn account_field(&self, id: u64, field: &str, arguments: &Value) -> Resolved {
        Ok(match field {
            "repositories" => {
                let owned = self.visible_repositories().filter(|repo| repo.owner == id);
                owned.map(|repo| self.repository(repo.id)).collect()
            }
            "repository" => {
                let name = format!("{}/{}", self.world.login(id), text(arguments, "name"));
                self.repository(self.find_repository(&name, true)?)
            }
            "issues" | "pullRequests" => self.issues_anywhere(|issue| {
                issue.author == id
                    && issue.pull.is_some() == (field == "pullRequests")
                    && admits(&arguments["states"], state(issue))
            }),
            _ => Value::Null,
        })
    }
}
