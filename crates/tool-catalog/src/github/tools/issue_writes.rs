//! Opening, editing and closing issues.

use std::{collections::BTreeSet, num::NonZeroU64, ops::Deref};

use novo_grants::{Permission::Issues, Permissions};
use novo_journal::{Reply, ToolError};
use novo_primitives::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::issues::{self, GetIssue, Issue, ListIssues};
use crate::{
    Finding,
    github::{
        Method, Response, WriteFailure,
        arguments::require_text,
        catalog::{Entry, Offer},
        context::Github,
        declare::{Planned, Tool, WriteTool},
        paging::items,
        proof::{same_if_sent, same_text},
        wire::{Maybe, User},
    },
};

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::write::<CreateIssue, _>(),
        Entry::write::<CloseIssue, _>(),
        Entry::write::<UpdateIssue, _>(),
    ]
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum State {
    Open,
    Closed,
}

/// An entry of an issue's or a pull request's history.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub(super) struct Event<'a> {
    #[serde(rename = "event")]
    pub(super) kind: Maybe<'a>,
    pub(super) actor: User<'a>,
    pub(super) created_at: Maybe<'a>,
    pub(super) requested_reviewer: User<'a>,
}

/// The fields of `input` that an edit sends. It must have some.
pub(super) fn changes(input: &impl Serialize) -> Result<Value, ToolError> {
    let Value::Object(mut fields) = json!(input) else { unreachable!("an input is a struct") };
    fields.retain(|name, value| name != "number" && !value.is_null());
    if fields.is_empty() {
        return Err(ToolError::invalid_input("title", "give this or another field to change"));
    }
    Ok(fields.into())
}

async fn plan_edit(
    github: &Github,
    number: NonZeroU64,
    verb: &str,
    fields: &Value,
) -> Result<Planned<()>, ToolError> {
    let route = issues::route(github, number);
    let response = github.read(&route.clone().get()).await?;
    let summary = format!("{verb} {}#{number}", github.name());
    Ok(Planned::new(summary, route.send(Method::Patch, fields), ())
        .showing("title", Issue::only(&response)?.title)
        .verified_by::<GetIssue>(json!({"number": number})))
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct CreateIssue {
    title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    labels: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    assignees: Vec<String>,
}

impl Tool for CreateIssue {
    const NAME: &str = "github_create_issue";
    const DESCRIPTION: &str = "Open a new issue.";
    const PERMISSIONS: Permissions = Permissions::write(Issues);
}

impl WriteTool for CreateIssue {
    type Facts = ();

    async fn plan(&self, github: &Github) -> Result<Planned<()>, ToolError> {
        require_text("title", &self.title)?;
        let request = github.route().at("issues").send(Method::Post, self);
        let planned = Planned::new(format!("Open an issue in {}", github.name()), request, ());
        Ok(planned.verified_by::<ListIssues>(json!({"state": "all"})))
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Result<Reply, WriteFailure> {
        Ok(response.json::<Issue<'_>>()?.written(github, "Opened"))
    }

    async fn prove(&self, github: &Github, (): &(), sent: Timestamp) -> Result<Finding, ToolError> {
        let list = github.route().at("issues").get().query("state", "all");
        let (pages, marker) = github.changed_since(list.query("direction", "asc"), sent).await?;
        let ours = items::<Issue<'_>>(&pages)?.into_iter().filter(|issue| {
            !issue.is_pull_request()
                && marker.fits(&issue.author, &issue.created_at)
                && same_text(&self.title, &issue.title)
                && same_text(self.body.as_deref().unwrap_or_default(), &issue.body)
        });
        Ok(marker.found(ours.map(|issue| issue.written(github, "Opened"))))
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum CloseReason {
    #[default]
    Completed,
    NotPlanned,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct CloseIssue {
    number: NonZeroU64,
    #[serde(default)]
    reason: CloseReason,
}

impl Tool for CloseIssue {
    const NAME: &str = "github_close_issue";
    const DESCRIPTION: &str = "Close an issue. It does not close pull requests.";
    const PERMISSIONS: Permissions = Permissions::write(Issues);
}

impl WriteTool for CloseIssue {
    type Facts = ();

    async fn plan(&self, github: &Github) -> Result<Planned<()>, ToolError> {
        let fields = json!({"state": State::Closed, "state_reason": self.reason});
        plan_edit(github, self.number, "Close", &fields).await
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Result<Reply, WriteFailure> {
        Ok(response.json::<Issue<'_>>()?.written(github, "Closed"))
    }

    async fn prove(&self, github: &Github, (): &(), sent: Timestamp) -> Result<Finding, ToolError> {
        let route = issues::route(github, self.number);
        let response = github.read(&route.clone().get()).await?;
        let issue = Issue::only(&response)?;
        if &*issue.state == "closed" {
            return Ok(Finding::InEffect(issue.written(github, "Closed")));
        }
        let (pages, marker) = github.marked_pages(route.at("events").get(), sent).await?;
        let was_closed = items::<Event<'_>>(&pages)?
            .iter()
            .any(|event| &*event.kind == "closed" && marker.fits(&event.actor, &event.created_at));
        let verb = "Closed (and someone has since reopened)";
        Ok(Finding::of_state(was_closed, || issue.written(github, verb)))
    }
}

/// An empty list changes nothing, since models send one for an argument that they do not use.
#[derive(Serialize, Deserialize, JsonSchema)]
struct UpdateIssue {
    number: NonZeroU64,
    title: Option<String>,
    body: Option<String>,
    state: Option<State>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    labels: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    assignees: Vec<String>,
}

impl Tool for UpdateIssue {
    const NAME: &str = "github_update_issue";
    const DESCRIPTION: &str = "Edit or reopen an issue. Each given field replaces the old value.";
    const PERMISSIONS: Permissions = Permissions::write(Issues);
    const OFFER: Offer = Offer::Extended;
}

impl WriteTool for UpdateIssue {
    type Facts = ();

    async fn plan(&self, github: &Github) -> Result<Planned<()>, ToolError> {
        plan_edit(github, self.number, "Edit", &changes(self)?).await
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Result<Reply, WriteFailure> {
        Ok(response.json::<Issue<'_>>()?.written(github, "Updated"))
    }

    async fn prove(&self, github: &Github, (): &(), _: Timestamp) -> Result<Finding, ToolError> {
        let response = github.read(&issues::route(github, self.number).get()).await?;
        let issue = Issue::only(&response)?;
        let holds = same_if_sent(self.title.as_deref(), &issue.title)
            && same_if_sent(self.body.as_deref(), &issue.body)
            && same_if_sent(self.state.map(Into::into), &issue.state)
            && (self.labels.is_empty() || names(&self.labels) == names(&issue.labels))
            && (self.assignees.is_empty() || names(&self.assignees) == names(&issue.assignees));
        Ok(Finding::of_state(holds, || issue.written(github, "Updated")))
    }
}

/// GitHub compares labels and logins without case.
pub(super) fn names(items: &[impl Deref<Target = str>]) -> BTreeSet<String> {
    items.iter().map(|name| name.trim().to_lowercase()).collect()
}
