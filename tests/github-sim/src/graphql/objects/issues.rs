//! Issues, and what pull requests share with them.

use serde_json::{Value, json};

use super::{admits, directed, text};
use crate::{
    graphql::{Failure, Resolved, Resolver},
    shapes::{merge, node_id, time, with_all},
    world::{Comment, Issue},
};

const REACTIONS: [&str; 8] =
    ["THUMBS_UP", "THUMBS_DOWN", "LAUGH", "HOORAY", "CONFUSED", "HEART", "ROCKET", "EYES"];

pub(super) fn state(issue: &Issue) -> &'static str {
    match (issue.closed, &issue.pull) {
        (None, _) => "OPEN",
        (_, Some(pull)) if pull.merge.is_some() => "MERGED",
        _ => "CLOSED",
    }
}

fn reaction_groups() -> Value {
    REACTIONS.iter().map(|content| json!({"content": content})).collect()
}

impl Resolver<'_> {
    pub(in crate::graphql) fn issue(&self, issue: &Issue) -> Value {
        json!({
            "__typename": if issue.pull.is_some() { "PullRequest" } else { "Issue" },
            "_repo": issue.repo,
            "_number": issue.number,
            "id": issue.node_id(),
            "url": self.world.issue_html_url(issue),
        })
    }

    /// The issues and pull requests of every repository in which the caller may read them.
    pub(super) fn issues_anywhere(&self, is_wanted: impl Fn(&Issue) -> bool) -> Value {
        let issues = self.world.readable_issues(self.caller).filter(|issue| is_wanted(issue));
        issues.map(|issue| self.issue(issue)).collect()
    }

    pub(super) fn numbered(&self, repo: u64, field: &str, number: u64) -> Resolved {
        let (permission, what, is_pull) = match field {
            "issue" => ("issues:read", "an Issue", Some(false)),
            "pullRequest" => ("pull_requests:read", "a PullRequest", Some(true)),
            _ => ("issues:read;pull_requests:read", "an issue or pull request", None),
        };
        self.require(repo, permission)?;
        let issue = (self.world.repo(repo).issues.get(&number))
            .filter(|issue| is_pull.is_none_or(|is_pull| is_pull == issue.pull.is_some()))
            .ok_or_else(|| Failure::not_found(&format!("{what} with the number of {number}.")))?;
        self.require(repo, issue.read_permission())?;
        Ok(self.issue(issue))
    }

    pub(super) fn listed(&self, repo: u64, pulls: bool, arguments: &Value) -> Resolved {
        self.require(repo, if pulls { "pull_requests:read" } else { "issues:read" })?;
        let mut issues: Vec<_> = (self.world.repo(repo).issues.values())
            .filter(|issue| issue.pull.is_some() == pulls)
            .filter(|issue| self.passes(issue, arguments))
            .filter(|issue| self.passes(issue, &arguments["filterBy"]))
            .collect();
        match text(&arguments["orderBy"], "field") {
            "UPDATED_AT" => issues.sort_by_key(|issue| issue.updated_at),
            "COMMENTS" => issues.sort_by_key(|issue| issue.comments.len()),
            _ => {}
        }
        Ok(directed(issues.into_iter().map(|issue| self.issue(issue)).collect(), arguments))
    }

    fn passes(&self, issue: &Issue, filters: &Value) -> bool {
        let holds =
            |name: &str, test: &dyn Fn(&str) -> bool| filters[name].as_str().is_none_or(test);
        let is = |account: u64, login: &str| {
            login == "*" || self.world.login(account).eq_ignore_ascii_case(login)
        };
        let pull = issue.pull.as_ref();
        admits(&filters["states"], state(issue))
            && filters["labels"].as_array().is_none_or(|names| {
                names.iter().filter_map(Value::as_str).any(|name| issue.has_label(name))
            })
            && holds("assignee", &|login| issue.assignees.iter().any(|&user| is(user, login)))
            && holds("createdBy", &|login| is(issue.author, login))
            && holds("mentioned", &|login| issue.mentions(login))
            && holds("milestone", &|id| {
                self.world.milestone_of(issue).is_some_and(|found| id.parse() == Ok(found.id))
            })
            && holds("milestoneNumber", &|number| number.parse().ok() == issue.milestone)
            && holds("since", &|since| time(issue.updated_at).as_str() >= since)
            && holds("baseRefName", &|name| pull.is_some_and(|pull| pull.base == name))
            && holds("headRefName", &|name| pull.is_some_and(|pull| pull.head == name))
    }

    pub(super) fn issue_field(&self, issue: &Issue, field: &str, arguments: &Value) -> Resolved {
        let (world, id) = (&*self.world, issue.pull.as_ref().map_or(issue.id, |pull| pull.id));
        Ok(match field {
            "databaseId" => id.into(),
            "fullDatabaseId" => id.to_string().into(),
            "number" => issue.number.into(),
            "title" => json!(issue.title),
            "body" => issue.body.as_deref().unwrap_or_default().into(),
            "state" => state(issue).into(),
            "stateReason" => issue.state_reason.map(str::to_uppercase).into(),
            "closed" => issue.closed.is_some().into(),
            "closedAt" => issue.closed.map(|(at, _)| time(at)).into(),
            "createdAt" => time(issue.created_at).into(),
            "updatedAt" => time(issue.updated_at).into(),
            "author" => self.account(issue.author),
            "authorAssociation" => world.association(issue.author, issue.repo).into(),
            "viewerDidAuthor" => (issue.author == world.actor(self.caller)).into(),
            "assignees" | "assignedActors" => {
                issue.assignees.iter().map(|&user| self.user(user)).collect()
            }
            "labels" => issue.labels.iter().map(|label| self.label(issue.repo, label)).collect(),
            "milestone" => {
                world.milestone_of(issue).map(|found| self.milestone(issue.repo, found)).into()
            }
            "comments" => self.issue_comments(issue).collect(),
            "reactionGroups" => reaction_groups(),
            "timelineItems" => self.timeline(issue, &arguments["itemTypes"]),
            _ => match &issue.pull {
                Some(pull) => self.pull_field(issue, pull, field, arguments)?,
                None => self.link_field(issue, field, arguments),
            },
        })
    }

    /// These lead into other repositories, as far as the caller's token reaches.
    fn link_field(&self, issue: &Issue, field: &str, arguments: &Value) -> Value {
        let is_child = |other: &Issue| other.links.parent == Some(issue.id);
        match field {
            "parent" => {
                self.issues_anywhere(|other| issue.links.parent == Some(other.id))[0].clone()
            }
            "subIssues" => self.issues_anywhere(is_child),
            "subIssuesSummary" => {
                let children = || self.world.all_issues().filter(|other| is_child(other));
                let total = children().count();
                let completed = children().filter(|child| child.closed.is_some()).count();
                let percent = (100 * completed).checked_div(total).unwrap_or_default();
                json!({"total": total, "completed": completed, "percentCompleted": percent})
            }
            "blockedBy" => self.issues_anywhere(|other| issue.links.blocked_by.contains(&other.id)),
            "blocking" => self.issues_anywhere(|other| other.links.blocked_by.contains(&issue.id)),
            "closedByPullRequestsReferences" => self.issues_anywhere(|other| {
                other.links.closes.contains(&issue.id)
                    && (state(other) != "CLOSED" || arguments["includeClosedPrs"] == true)
            }),
            _ => Value::Null,
        }
    }

    fn timeline(&self, issue: &Issue, kinds: &Value) -> Value {
        let comments = self.issue_comments(issue).filter(|_| admits(kinds, "ISSUE_COMMENT"));
        let sources = (self.world.references_to(self.caller, issue))
            .filter(|_| admits(kinds, "CROSS_REFERENCED_EVENT"));
        let references = sources.map(|source| {
            json!({
                "__typename": "CrossReferencedEvent",
                "id": node_id("CRE", source.id),
                "actor": self.account(source.author),
                "createdAt": time(source.created_at),
                "isCrossRepository": source.repo != issue.repo,
                "willCloseTarget": source.links.closes.contains(&issue.id),
                "source": self.issue(source),
                "target": self.issue(issue),
            })
        });
        comments.chain(references).collect()
    }

    fn issue_comments(&self, issue: &Issue) -> impl Iterator<Item = Value> {
        issue.comments.iter().map(move |comment| self.issue_comment(issue, comment))
    }

    pub(super) fn issue_comment(&self, issue: &Issue, comment: &Comment) -> Value {
        let comment = self.comment(issue, comment, "IC", "issuecomment-");
        merge(comment, json!({"__typename": "IssueComment"}))
    }

    /// The fields that comments and reviews share. `anchor` starts the fragment of the link.
    pub(super) fn comment(
        &self,
        issue: &Issue,
        comment: &Comment,
        id_prefix: &str,
        anchor: &str,
    ) -> Value {
        let json = json!({
            "_repo": issue.repo,
            "_number": issue.number,
            "id": node_id(id_prefix, comment.id),
            "databaseId": comment.id,
            "fullDatabaseId": comment.id.to_string(),
            "author": self.account(comment.author),
            "authorAssociation": self.world.association(comment.author, issue.repo),
            "viewerDidAuthor": comment.author == self.world.actor(self.caller),
            "body": comment.body,
            "url": format!("{}#{anchor}{}", self.world.issue_html_url(issue), comment.id),
            "reactionGroups": reaction_groups(),
        });
        with_all(json, "createdAt updatedAt", time(comment.created_at))
    }
}
