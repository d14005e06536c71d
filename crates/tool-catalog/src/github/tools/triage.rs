//! Labels, assignees and the milestone, which issues and pull requests have alike.

use std::{collections::BTreeSet, num::NonZeroU64, ops::Deref};

use novo_tools::Job;

use super::{edits::Effects, labels, milestones};
use crate::github::{
    prelude::*,
    wire::{Label, User, fields_of},
};

/// An empty text or list changes nothing, since models send one for an argument that they do not
/// use. So a field is emptied by naming it.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Clearable {
    Body,
    Labels,
    Assignees,
    Milestone,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct Triage {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    labels: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    assignees: Vec<String>,
    milestone: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    clear: Vec<Clearable>,
}

/// What an issue or a pull request has now.
#[derive(Clone, Copy)]
pub(super) struct Triaged<'a> {
    pub(super) labels: &'a Many<Label<'a>>,
    pub(super) assignees: &'a Many<User<'a>>,
    /// The empty title stands for none.
    pub(super) milestone: &'a str,
}

impl Triage {
    pub(super) const EMPTIABLE: &[&str] = &["body", "labels", "assignees", "milestone"];

    pub(super) fn setting(
        labels: &[String],
        assignees: &[String],
        milestone: Option<&str>,
    ) -> Self {
        let milestone = milestone.map(Into::into);
        Self { labels: labels.into(), assignees: assignees.into(), milestone, clear: Vec::new() }
    }

    /// The description that an edit with `body` leaves, if it sets one.
    pub(super) fn body<'a>(&self, body: Option<&'a str>) -> Option<&'a str> {
        body.or(self.clear.contains(&Clearable::Body).then_some(""))
    }

    /// Shows rules each field that it clears as one that is set to nothing.
    pub(super) fn declare<F>(&self, planned: Planned<F>) -> Planned<F> {
        self.clear.iter().fold(planned, |planned, field| match field {
            Clearable::Body => planned.resolving("body", ""),
            Clearable::Labels => planned.resolving("labels", json!([])),
            Clearable::Assignees => planned.resolving("assignees", json!([])),
            Clearable::Milestone => planned.resolving("milestone", ""),
        })
    }

    /// The jobs of the tools for labels that it does.
    pub(super) fn jobs(&self, number: NonZeroU64, now: Triaged<'_>) -> Vec<Job> {
        let old: Vec<String> = now.labels.iter().map(ToString::to_string).collect();
        self.labels().map(|new| labels::jobs(number.get(), &old, new)).unwrap_or_default()
    }

    /// Whether it changes what only GitHub's route for issues can.
    pub(super) fn needs_issue_route(&self) -> bool {
        self.labels().is_some() || self.assignees().is_some() || self.milestone().is_some()
    }

    fn list<'a>(&self, given: &'a [String], field: Clearable) -> Option<&'a [String]> {
        (!given.is_empty() || self.clear.contains(&field)).then_some(given)
    }

    fn labels(&self) -> Option<&[String]> {
        self.list(&self.labels, Clearable::Labels)
    }

    fn assignees(&self) -> Option<&[String]> {
        self.list(&self.assignees, Clearable::Assignees)
    }

    /// The title that it sets. The empty one stands for none.
    fn milestone(&self) -> Option<&str> {
        self.milestone.as_deref().or(self.clear.contains(&Clearable::Milestone).then_some(""))
    }

    /// Turns an edit's fields into those that GitHub takes.
    pub(super) async fn resolve(&self, github: &Github, fields: Value) -> Result<Value, ToolError> {
        let mut fields = fields_of(fields);
        fields.shift_remove("clear");
        for (field, name, empty) in [
            (Clearable::Body, "body", json!("")),
            (Clearable::Labels, "labels", json!([])),
            (Clearable::Assignees, "assignees", json!([])),
            (Clearable::Milestone, "milestone", Value::Null),
        ] {
            if self.clear.contains(&field) && fields.insert(name.into(), empty).is_some() {
                return Err(ToolError::invalid_input(name, "set it or `clear` it, not both"));
            }
        }
        if let Some(title) = &self.milestone {
            fields.insert("milestone".into(), milestones::number_of(github, title).await?.into());
        }
        Ok(fields.into())
    }

    pub(super) fn effects(&self, effects: Effects, now: Triaged<'_>) -> Effects {
        effects
            .assignees(now.assignees, self.assignees())
            .milestone(Some(now.milestone).filter(|title| !title.is_empty()), self.milestone())
            .labels(now.labels, self.labels())
    }

    pub(super) fn holds(&self, now: Triaged<'_>) -> bool {
        self.labels().is_none_or(|sent| names(sent) == names(now.labels))
            && self.assignees().is_none_or(|sent| names(sent) == names(now.assignees))
            && self.milestone().is_none_or(|sent| sent == now.milestone)
    }

    /// What it asked for that GitHub's answer lacks.
    pub(super) fn dropped(&self, now: Triaged<'_>) -> Vec<String> {
        let mut dropped = Vec::new();
        for (kind, sent, found) in [
            ("label", self.labels(), names(now.labels)),
            ("assignee", self.assignees(), names(now.assignees)),
        ] {
            if sent.is_some_and(<[String]>::is_empty) && !found.is_empty() {
                dropped.push(format!("the removal of each {kind}"));
            }
            let missing = sent.into_iter().flatten().filter(|name| !found.contains(&plain(name)));
            dropped.extend(missing.map(|name| format!("{kind} {name}")));
        }
        if self.milestone().is_some_and(|sent| sent != now.milestone) {
            dropped.push("the milestone".into());
        }
        dropped
    }
}

impl Triaged<'_> {
    /// Refuses an empty list that could mean either "remove these" or nothing at all.
    pub(super) fn check_empty_lists(self, github: &Github) -> Result<(), ToolError> {
        let lists = [("labels", self.labels.len()), ("assignees", self.assignees.len())];
        let unclear = lists.into_iter().find(|&(name, had)| had > 0 && github.sent_empty.has(name));
        unclear.map_or(Ok(()), |(name, _)| Err(unclear_emptiness(name)))
    }
}

pub(super) fn unclear_emptiness(field: &str) -> ToolError {
    let message = format!(
        "is empty. To empty it, send `clear: [\"{field}\"]`. To keep it, leave it out or send null"
    );
    ToolError::invalid_input(field, message)
}

/// GitHub compares labels and logins without case.
fn plain(name: &str) -> String {
    name.trim().to_lowercase()
}

pub(super) fn names(items: &[impl Deref<Target = str>]) -> BTreeSet<String> {
    items.iter().map(|name| plain(name)).collect()
}
