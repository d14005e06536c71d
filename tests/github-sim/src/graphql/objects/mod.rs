//! The objects of the schema, and the fields that lead from one to another. Keys that start with
//! one `_` say where an object lives. A field that resolves to null is completed as empty.

mod accounts;
mod checks;
mod commits;
mod issues;
mod nodes;
mod pulls;
mod repositories;
mod reviews;

use serde_json::{Value, json};

use super::{Failure, Resolved, Resolver, schema};
use crate::rest::search;

pub(super) fn text<'a>(value: &'a Value, name: &str) -> &'a str {
    value[name].as_str().unwrap_or_default()
}

fn number(value: &Value, name: &str) -> u64 {
    value[name].as_u64().unwrap_or_default()
}

/// Whether a filter that lists choices, such as `states`, is absent or has this one.
fn admits(choices: &Value, value: &str) -> bool {
    choices.as_array().is_none_or(|choices| choices.iter().any(|choice| choice == value))
}

/// Whether the argument `query` is absent or is part of `name`.
fn matches_query(arguments: &Value, name: &str) -> bool {
    name.to_lowercase().contains(&text(arguments, "query").to_lowercase())
}

/// Items in ascending order, turned round if `orderBy` says so.
fn directed(mut items: Vec<Value>, arguments: &Value) -> Value {
    if arguments["orderBy"]["direction"] == "DESC" {
        items.reverse();
    }
    items.into()
}

impl Resolver<'_> {
    pub(super) fn resolve(&mut self, object: &Value, field: &str, arguments: &Value) -> Resolved {
        let (repo, issue) = (number(object, "_repo"), number(object, "_number"));
        match (text(object, "__typename"), field) {
            ("Mutation", _) => self.mutate(field, &arguments["input"]),
            ("Query", _) => self.query(field, arguments),
            ("User" | "Organization", _) => {
                self.account_field(number(object, "databaseId"), field, arguments)
            }
            (_, "repository") => Ok(self.repository(repo)),
            ("Repository", _) => self.repository_field(repo, field, arguments),
            ("Issue" | "PullRequest", _) => {
                self.issue_field(self.world.issue_at(repo, issue), field, arguments)
            }
            (_, "issue" | "pullRequest") => Ok(self.issue(self.world.issue_at(repo, issue))),
            ("PullRequestCommit" | "PullRequestReview", "commit") | ("Ref", "target") => {
                self.commit_named(repo, text(object, "_commit"))
            }
            ("Ref", "branchProtectionRule") => self.protection(repo, text(object, "_commit")),
            ("Commit", _) => self.commit_field(repo, text(object, "oid"), field, arguments),
            ("CheckSuite", "workflowRun") => self.workflow_run(repo, &object["_run"]),
            (_, "isRequired") => Ok(object["_required"].clone()),
            _ => Ok(Value::Null),
        }
    }

    fn query(&self, field: &str, arguments: &Value) -> Resolved {
        let login = text(arguments, "login");
        let account = self.world.find_account(login).map(|account| self.account(account));
        let of_kind = |kind: &str| {
            let missing = || Failure::not_found(&format!("a {kind} with the login of '{login}'."));
            account.clone().filter(|found| found["__typename"] == kind).ok_or_else(missing)
        };
        Ok(match field {
            "__type" => schema::find(text(arguments, "name")).map(schema::Type::describe).into(),
            "node" => self.node(text(arguments, "id"))?,
            "nodes" => {
                let ids = arguments["ids"].as_array().into_iter().flatten();
                ids.map(|id| self.node(id.as_str().unwrap_or_default())).collect::<Resolved>()?
            }
            "repository" => {
                let name = format!("{}/{}", text(arguments, "owner"), text(arguments, "name"));
                self.repository(self.find_repository(&name, arguments["followRenames"] != false)?)
            }
            "repositoryOwner" => of_kind("User").or_else(|_| of_kind("Organization")).ok().into(),
            "user" => of_kind("User")?,
            "organization" => of_kind("Organization")?,
            "viewer" => self.user(self.world.actor(self.caller)),
            "search" => self.search(text(arguments, "query"), text(arguments, "type")),
            _ => Value::Null,
        })
    }

    /// Where REST refuses a search, GraphQL finds nothing.
    fn search(&self, query: &str, kind: &str) -> Value {
        let (count, hits): (_, Vec<_>) = if kind == "REPOSITORY" {
            let hits = search::find_repositories(self.world, self.caller, query);
            let hits = hits.unwrap_or_default().into_iter();
            ("repositoryCount", hits.map(|repo| self.repository(repo.id)).collect())
        } else {
            let hits = search::find_issues(self.world, self.caller, query, kind != "ISSUE");
            let hits = hits.unwrap_or_default().into_iter();
            ("issueCount", hits.map(|issue| self.issue(issue)).collect())
        };
        json!({count: hits.len(), "nodes": hits})
    }
}
