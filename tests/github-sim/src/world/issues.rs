//! Issues, their comments, labels and events.

use serde_json::{Value, json};

use super::{Caller, Pull, World};

const DEFAULT_LABEL_COLOR: &str = "ededed";

#[derive(Clone)]
pub(crate) struct Label {
    pub(crate) id: u64,
    pub(crate) name: String,
    pub(crate) color: String,
    pub(crate) description: Option<String>,
}

pub(crate) struct Comment {
    pub(crate) id: u64,
    pub(crate) author: u64,
    pub(crate) body: String,
    pub(crate) created_at: i64,
}

pub(crate) struct Event {
    pub(crate) id: u64,
    pub(crate) actor: u64,
    pub(crate) kind: &'static str,
    pub(crate) details: Value,
    pub(crate) created_at: i64,
}

/// The ids of other issues, in any repository.
#[derive(Default)]
pub(crate) struct Links {
    pub(crate) parent: Option<u64>,
    pub(crate) duplicate_of: Option<u64>,
    pub(crate) blocked_by: Vec<u64>,
    /// Those that a pull request is meant to close.
    pub(crate) closes: Vec<u64>,
    pub(crate) refers_to: Vec<u64>,
}

#[derive(Default)]
pub(crate) struct Issue {
    pub(crate) id: u64,
    pub(crate) repo: u64,
    pub(crate) number: u64,
    pub(crate) author: u64,
    pub(crate) title: String,
    pub(crate) body: Option<String>,
    /// When, and by whom.
    pub(crate) closed: Option<(i64, u64)>,
    pub(crate) state_reason: Option<&'static str>,
    pub(crate) labels: Vec<Label>,
    pub(crate) assignees: Vec<u64>,
    /// The milestone's number.
    pub(crate) milestone: Option<u64>,
    pub(crate) is_locked: bool,
    pub(crate) links: Links,
    pub(crate) comments: Vec<Comment>,
    pub(crate) events: Vec<Event>,
    pub(crate) created_at: i64,
    pub(crate) updated_at: i64,
    pub(crate) pull: Option<Pull>,
}

impl Issue {
    pub(crate) fn state(&self) -> &'static str {
        if self.closed.is_some() { "closed" } else { "open" }
    }

    pub(crate) fn read_permission(&self) -> &'static str {
        if self.pull.is_some() { "pull_requests:read" } else { "issues:read" }
    }

    /// Whether its title, body or a comment holds `term`, which is in lower case.
    pub(crate) fn holds(&self, term: &str) -> bool {
        let comments = self.comments.iter().map(|comment| &comment.body);
        let mut texts = [&self.title].into_iter().chain(&self.body).chain(comments);
        texts.any(|text| text.to_lowercase().contains(term))
    }

    pub(crate) fn mentions(&self, login: &str) -> bool {
        self.holds(&format!("@{}", login.to_lowercase()))
    }

    pub(crate) fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| label.name.eq_ignore_ascii_case(name))
    }
}

impl World {
    pub(crate) fn all_issues(&self) -> impl Iterator<Item = &Issue> {
        self.repositories.values().flat_map(|repo| repo.issues.values())
    }

    pub(crate) fn readable_issues(&self, caller: &Caller) -> impl Iterator<Item = &Issue> {
        self.all_issues().filter(|issue| self.allows(caller, issue.repo, issue.read_permission()))
    }

    /// The issues and pull requests that refer to `target`, as far as the caller can read them.
    pub(crate) fn references_to(
        &self,
        caller: &Caller,
        target: &Issue,
    ) -> impl Iterator<Item = &Issue> {
        self.readable_issues(caller).filter(|Issue { links, .. }| {
            links.refers_to.contains(&target.id) || links.closes.contains(&target.id)
        })
    }

    pub(crate) fn issue_at(&self, repo: u64, number: u64) -> &Issue {
        self.repo(repo).issues.get(&number).expect("the issue exists")
    }

    /// The issue, marked as updated now.
    pub(crate) fn touch_issue(&mut self, repo: u64, number: u64) -> &mut Issue {
        let now = self.now();
        let issue = self.repo_mut(repo).issues.get_mut(&number).expect("the issue exists");
        issue.updated_at = now;
        issue
    }

    pub(crate) fn open_issue(
        &mut self,
        repo: u64,
        author: u64,
        title: &str,
        body: Option<&str>,
    ) -> u64 {
        let (id, now) = (self.next_id(), self.now());
        let body = body.filter(|body| !body.is_empty()).map(String::from);
        let issue = Issue {
            id,
            author,
            title: title.into(),
            body,
            created_at: now,
            updated_at: now,
            ..Issue::default()
        };
        self.file_issue(repo, issue)
    }

    /// Gives an issue the repository's next number.
    pub(crate) fn file_issue(&mut self, repo: u64, issue: Issue) -> u64 {
        let repository = self.repo_mut(repo);
        repository.last_number += 1;
        let number = repository.last_number;
        repository.issues.insert(number, Issue { repo, number, ..issue });
        number
    }

    pub(crate) fn new_comment(&mut self, author: u64, body: &str) -> Comment {
        Comment { id: self.next_id(), author, body: body.into(), created_at: self.now() }
    }

    pub(crate) fn comment(&mut self, repo: u64, number: u64, author: u64, body: &str) -> u64 {
        let comment = self.new_comment(author, body);
        let id = comment.id;
        self.touch_issue(repo, number).comments.push(comment);
        id
    }

    pub(crate) fn record_event(
        &mut self,
        repo: u64,
        number: u64,
        actor: u64,
        kind: &'static str,
        details: Value,
    ) {
        let event = Event { id: self.next_id(), actor, kind, details, created_at: self.now() };
        self.touch_issue(repo, number).events.push(event);
    }

    pub(crate) fn close_issue(
        &mut self,
        repo: u64,
        number: u64,
        actor: u64,
        reason: Option<&'static str>,
    ) {
        let now = self.now();
        let issue = self.touch_issue(repo, number);
        if issue.pull.is_none() {
            issue.state_reason =
                reason.or(issue.closed.and(issue.state_reason)).or(Some("completed"));
        }
        if issue.closed.is_none() {
            issue.closed = Some((now, actor));
            let details = json!({"state_reason": issue.state_reason});
            self.record_event(repo, number, actor, "closed", details);
        }
    }

    pub(crate) fn reopen_issue(&mut self, repo: u64, number: u64, actor: u64) {
        let issue = self.touch_issue(repo, number);
        if issue.closed.take().is_some() {
            issue.state_reason = issue.pull.is_none().then_some("reopened");
            self.record_event(repo, number, actor, "reopened", json!({}));
        }
    }

    /// The repository's label of this name, created if there is none.
    pub(crate) fn label(&mut self, repo: u64, name: &str) -> &mut Label {
        let id = self.next_id();
        let labels = &mut self.repo_mut(repo).labels;
        let index = labels
            .iter()
            .position(|label| label.name.eq_ignore_ascii_case(name))
            .unwrap_or_else(|| {
                labels.push(Label {
                    id,
                    name: name.into(),
                    color: DEFAULT_LABEL_COLOR.into(),
                    description: None,
                });
                labels.len() - 1
            });
        &mut labels[index]
    }

    pub(crate) fn add_label(&mut self, repo: u64, number: u64, actor: u64, name: &str) {
        if !self.issue_at(repo, number).has_label(name) {
            let label = self.label(repo, name).clone();
            self.record_event(repo, number, actor, "labeled", label_details(&label));
            self.touch_issue(repo, number).labels.push(label);
        }
    }

    /// Returns whether the issue had the label.
    pub(crate) fn remove_label(&mut self, repo: u64, number: u64, actor: u64, name: &str) -> bool {
        let labels = &self.issue_at(repo, number).labels;
        let Some(index) = labels.iter().position(|label| label.name.eq_ignore_ascii_case(name))
        else {
            return false;
        };
        let label = self.touch_issue(repo, number).labels.remove(index);
        self.record_event(repo, number, actor, "unlabeled", label_details(&label));
        true
    }
}

fn label_details(label: &Label) -> Value {
    json!({"label": {"name": label.name, "color": label.color}})
}
