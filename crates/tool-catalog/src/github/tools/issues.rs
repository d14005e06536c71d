use std::{fmt::Display, num::NonZeroU64};

use novo_grants::{Permission::Issues, Permissions};
use novo_journal::{Reply, ToolError};
use novo_primitives::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::json;

use super::comments::{self, Comment};
use crate::{
    Fence, Finding,
    github::{
        Method, Response, WriteFailure,
        catalog::Entry,
        context::Github,
        declare::{Planned, ReadTool, Tool, WriteTool},
        paging::{Cursor, Paging, Row},
        proof::same_text,
        wire::{Label, Str, User, author, day, joined},
    },
};

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::read::<ListIssues, _>(),
        Entry::read::<GetIssue, _>(),
        Entry::write::<CreateIssue, _>(),
        Entry::write::<CloseIssue, _>(),
    ]
}

/// GitHub serves pull requests in this shape too.
#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all(serialize = "camelCase"))]
pub(super) struct Issue<'a> {
    number: u64,
    pub(super) title: Str<'a>,
    state: Str<'a>,
    state_reason: Option<Str<'a>>,
    #[serde(rename(deserialize = "user"))]
    author: Option<User<'a>>,
    author_association: Option<Str<'a>>,
    labels: Option<Vec<Label<'a>>>,
    assignees: Option<Vec<User<'a>>>,
    #[serde(default)]
    comments: usize,
    created_at: Option<Str<'a>>,
    updated_at: Option<Str<'a>>,
    #[serde(rename(deserialize = "html_url"))]
    pub(super) url: Str<'a>,
    #[serde(skip_serializing)]
    body: Option<Str<'a>>,
    #[serde(skip_serializing)]
    pull_request: Option<IgnoredAny>,
}

impl Issue<'_> {
    pub(super) fn is_pull_request(&self) -> bool {
        self.pull_request.is_some()
    }

    fn author(&self) -> impl Display {
        author(self.author.as_ref(), self.author_association.as_deref())
    }

    /// The result of a write that left the issue like this.
    fn written(&self, github: &Github, verb: &str) -> Reply {
        let mut text = github.text();
        text.line(format_args!("{verb} issue #{}: {}", self.number, self.url));
        text.reply(&json!({"number": self.number, "state": self.state, "url": self.url}))
            .at(&*self.url)
    }
}

impl Row for Issue<'_> {
    const HEADER: &'static [&'static dyn Display] =
        &[&"number", &"state", &"author", &"labels", &"comments", &"updated", &"title"];

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        let (labels, updated) = (joined(self.labels.as_deref()), day(self.updated_at.as_deref()));
        fence.row(&[
            &self.number,
            &self.state,
            &self.author(),
            &labels,
            &self.comments,
            &updated,
            &self.title,
        ])
    }
}

/// Reads an issue, and refuses a pull request: GitHub would accept its number, but an agent's
/// filter may allow the issue tools alone.
fn only_issue(response: &Response) -> Result<Issue<'_>, ToolError> {
    let issue: Issue<'_> = response.json()?;
    if issue.is_pull_request() {
        let message = format!("#{} is a pull request. Use the pull request tools", issue.number);
        return Err(ToolError::invalid_input("number", message));
    }
    Ok(issue)
}

#[derive(Debug, Clone, Copy, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum StateFilter {
    Open,
    Closed,
    All,
}

#[derive(Deserialize, JsonSchema)]
struct ListIssues {
    state: Option<StateFilter>,
    labels: Option<Vec<String>>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListIssues {
    const NAME: &str = "github_list_issues";
    const DESCRIPTION: &str = "List issues, newest first and open by default, without bodies.";
    const PERMISSIONS: Permissions = Permissions::read(Issues);
}

impl ReadTool for ListIssues {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let window = self.paging.window()?;
        let labels = self.labels.filter(|labels| !labels.is_empty()).map(|labels| labels.join(","));
        let list = github
            .route()
            .at("issues")
            .get()
            .query_if("state", self.state)
            .query_if("labels", labels);
        let response = github.read(&window.request(list)).await?;
        let page = response.json::<Vec<Issue<'_>>>()?.into_iter();
        let issues = page.map(|issue| (!issue.is_pull_request()).then_some(issue));
        Ok(window.reply(
            github.text(),
            format_args!("issues of {}", github.name()),
            &response,
            issues,
        ))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct GetIssue {
    number: NonZeroU64,
    /// Add the latest comments
    comments: Option<bool>,
    cursor: Option<Cursor>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct IssueOutput<'a> {
    #[serde(flatten)]
    issue: &'a Issue<'a>,
    body: &'a str,
    next_cursor: Option<Cursor>,
    #[serde(skip_serializing_if = "Option::is_none")]
    latest_comments: Option<Vec<Comment<'a>>>,
}

impl Tool for GetIssue {
    const NAME: &str = "github_get_issue";
    const DESCRIPTION: &str = "Read one issue with its body.";
    const PERMISSIONS: Permissions = Permissions::read(Issues);
}

impl ReadTool for GetIssue {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let response = github.read(&github.route().at("issues").id(self.number).get()).await?;
        let issue = only_issue(&response)?;
        let comment_pages = match self.comments {
            Some(true) => Some(comments::latest_pages(github, self.number, issue.comments).await?),
            _ => None,
        };

        let mut text = github.text();
        text.line(format_args!(
            "Issue #{}, {}, created {}, updated {}, {} comments: {}",
            issue.number,
            issue.state,
            day(issue.created_at.as_deref()),
            day(issue.updated_at.as_deref()),
            issue.comments,
            issue.url
        ));
        let mut fence = text.fence(format_args!("issue by {}", issue.author()));
        fence.row(&[&"title", &issue.title]);
        fence.row_unless_empty("labels", issue.labels.as_deref());
        fence.row_unless_empty("assignees", issue.assignees.as_deref());
        let (whole, cursor) =
            (issue.body.as_deref().unwrap_or_default(), self.cursor.unwrap_or_default());
        let rest = cursor.rest_of(whole)?;
        let share = if comment_pages.is_some() { fence.room() / 2 } else { rest.len() };
        let body = fence.prose(&rest[..rest.floor_char_boundary(share)]);
        drop(fence);
        let next_cursor = cursor.after(body, whole, &mut text);
        let latest_comments = comment_pages
            .as_deref()
            .map(|pages| comments::show_latest(&mut text, pages, issue.comments))
            .transpose()?;
        Ok(text.reply(&IssueOutput { issue: &issue, body, next_cursor, latest_comments }))
    }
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
        super::require_text("title", &self.title)?;
        let request = github.route().at("issues").send(Method::Post, self);
        let planned = Planned::new(format!("Open an issue in {}", github.name()), request, ());
        Ok(planned.verified_by::<ListIssues>(json!({"state": "all"})))
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Result<Reply, WriteFailure> {
        Ok(response.json::<Issue<'_>>()?.written(github, "Opened"))
    }

    async fn prove(
        &self,
        github: &Github,
        (): &(),
        sent_at: Timestamp,
    ) -> Result<Finding, ToolError> {
        let list =
            github.route().at("issues").get().query("state", "all").query("direction", "asc");
        github
            .find_created(list, sent_at, |page, marker| {
                let is_ours = |issue: &&Issue<'_>| {
                    !issue.is_pull_request()
                        && marker.fits(issue.author.as_ref(), issue.created_at.as_deref())
                        && same_text(&self.title, Some(&issue.title))
                        && same_text(
                            self.body.as_deref().unwrap_or_default(),
                            issue.body.as_deref(),
                        )
                };
                let issues: Vec<Issue<'_>> = page.json()?;
                Ok(issues
                    .iter()
                    .filter(is_ours)
                    .map(|issue| issue.written(github, "Opened"))
                    .collect())
            })
            .await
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

/// An entry of an issue's history.
#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Event<'a> {
    #[serde(rename = "event")]
    kind: Option<Str<'a>>,
    actor: Option<User<'a>>,
    created_at: Option<Str<'a>>,
}

impl WriteTool for CloseIssue {
    type Facts = ();

    async fn plan(&self, github: &Github) -> Result<Planned<()>, ToolError> {
        let route = github.route().at("issues").id(self.number);
        let response = github.read(&route.clone().get()).await?;
        let issue = only_issue(&response)?;
        let request =
            route.send(Method::Patch, &json!({"state": "closed", "state_reason": self.reason}));
        let planned = Planned::new(format!("Close {}#{}", github.name(), self.number), request, ());
        Ok(planned
            .showing("title", &issue.title)
            .verified_by::<GetIssue>(json!({"number": self.number})))
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Result<Reply, WriteFailure> {
        Ok(response.json::<Issue<'_>>()?.written(github, "Closed"))
    }

    async fn prove(
        &self,
        github: &Github,
        (): &(),
        sent_at: Timestamp,
    ) -> Result<Finding, ToolError> {
        let route = github.route().at("issues").id(self.number);
        let response = github.read(&route.clone().get()).await?;
        let issue = only_issue(&response)?;
        if &*issue.state == "closed" {
            return Ok(Finding::InEffect(issue.written(github, "Closed")));
        }
        let marker = github.marker(sent_at, &response).await?;
        for page in github.all_pages(&route.at("events").get()).await? {
            let is_ours = |event: &Event<'_>| {
                event.kind.as_deref() == Some("closed")
                    && marker.fits(event.actor.as_ref(), event.created_at.as_deref())
            };
            if page.json::<Vec<Event<'_>>>()?.iter().any(is_ours) {
                return Ok(Finding::InEffect(
                    issue.written(github, "Closed (and someone has since reopened)"),
                ));
            }
        }
        Ok(Finding::Absent)
    }
}
