//! Assignees and the milestone, which issues and pull requests have alike.

use std::{collections::BTreeSet, ops::Deref};

use novo_tools::visible;

use super::edits::Effects;
use crate::github::{
    paging::items,
    prelude::*,
    wire::{User, fields_of},
};

const MAX_TITLE_BYTES: usize = 200;

#[derive(Deserialize)]
pub(super) struct Milestone {
    number: u64,
    title: String,
}

/// An empty text or list changes nothing, since models send one for an argument that they do not
/// use. So a field is emptied by naming it.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Clearable {
    Body,
    Assignees,
    Milestone,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub(super) struct Triage {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    assignees: Vec<String>,
    milestone: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    clear: Vec<Clearable>,
}

impl Triage {
    /// The description that an edit with `body` leaves, if it sets one.
    pub(super) fn body<'a>(&self, body: Option<&'a str>) -> Option<&'a str> {
        body.or(self.clear.contains(&Clearable::Body).then_some(""))
    }

    /// Shows rules each field that it clears as one that is set to nothing.
    pub(super) fn declare<F>(&self, planned: Planned<F>) -> Planned<F> {
        self.clear.iter().fold(planned, |planned, field| match field {
            Clearable::Body => planned.resolving("body", ""),
            Clearable::Assignees => planned.resolving("assignees", json!([])),
            Clearable::Milestone => planned.resolving("milestone", ""),
        })
    }

    /// Whether it changes what only GitHub's route for issues can.
    pub(super) fn needs_issue_route(&self) -> bool {
        self.assignees().is_some() || self.milestone().is_some()
    }

    fn assignees(&self) -> Option<&[String]> {
        let is_set = !self.assignees.is_empty() || self.clear.contains(&Clearable::Assignees);
        is_set.then_some(&self.assignees[..])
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
            (Clearable::Assignees, "assignees", json!([])),
            (Clearable::Milestone, "milestone", Value::Null),
        ] {
            if self.clear.contains(&field) && fields.insert(name.into(), empty).is_some() {
                return Err(ToolError::invalid_input(name, "set it or `clear` it, not both"));
            }
        }
        if let Some(title) = &self.milestone {
            fields.insert("milestone".into(), milestone_number(github, title).await?.into());
        }
        Ok(fields.into())
    }

    pub(super) fn effects(
        &self,
        effects: Effects,
        assignees: &Many<User<'_>>,
        milestone: Option<&Milestone>,
    ) -> Effects {
        effects
            .assignees(assignees, self.assignees())
            .milestone(milestone.map(|old| old.title.as_str()), self.milestone())
    }

    pub(super) fn holds(&self, assignees: &[User<'_>], milestone: Option<&Milestone>) -> bool {
        let title = milestone.map_or("", |milestone| milestone.title.as_str());
        self.assignees().is_none_or(|sent| names(sent) == names(assignees))
            && self.milestone().is_none_or(|sent| sent == title)
    }
}

pub(super) async fn milestone_number(github: &Github, title: &str) -> Result<u64, ToolError> {
    let list = github.route().at("milestones").get().query("state", "all");
    let pages = github.all_pages(&list).await?;
    let found = items::<Milestone>(&pages)?.into_iter().find(|each| each.title == title);
    found.map(|milestone| milestone.number).ok_or_else(|| {
        let title = visible(title, MAX_TITLE_BYTES);
        ToolError::invalid_input("milestone", format!("none has the title `{title}`"))
    })
}

/// GitHub compares labels and logins without case.
pub(super) fn names(items: &[impl Deref<Target = str>]) -> BTreeSet<String> {
    items.iter().map(|name| name.trim().to_lowercase()).collect()
}
