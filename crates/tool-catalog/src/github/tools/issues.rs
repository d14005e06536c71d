//! Reading issues.

use std::num::NonZeroU64;

use futures_util::join;
use novo_grants::Permission::{Issues, PullRequests};
use serde::de::IgnoredAny;

use super::{
    discussion::Discussion,
    milestones::{self, Milestone, title_of},
    triage::Triaged,
};
use crate::github::{
    arguments::StateFilter,
    paging::Cursor,
    prelude::*,
    scan::Pages,
    wire::{Label, User, author, compact, merged},
};

/// GitHub lists pull requests among the issues, so filling one page can take several of its own.
const MAX_SCANNED_PAGES: usize = 10;

pub(super) fn tools() -> Vec<Entry> {
    vec![Entry::read::<ListIssues, _>(), Entry::read::<GetIssue, _>()]
}

/// GitHub serves pull requests in this shape too.
#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"), rename_all(serialize = "camelCase"))]
pub(super) struct Issue<'a> {
    #[serde(default, skip_serializing)]
    pub(super) id: u64,
    pub(super) number: u64,
    pub(super) title: Str<'a>,
    pub(super) state: Str<'a>,
    pub(super) state_reason: Maybe<'a>,
    #[serde(rename(deserialize = "user"))]
    pub(super) author: User<'a>,
    author_association: Maybe<'a>,
    pub(super) labels: Many<Label<'a>>,
    pub(super) assignees: Many<User<'a>>,
    #[serde(default)]
    comments: usize,
    pub(super) created_at: Maybe<'a>,
    pub(super) updated_at: Maybe<'a>,
    #[serde(rename(deserialize = "html_url"))]
    pub(super) url: Str<'a>,
    #[serde(skip_serializing)]
    pub(super) body: Maybe<'a>,
    #[serde(skip_serializing)]
    pub(super) repository_url: Maybe<'a>,
    #[serde(skip_serializing)]
    milestone: Option<Milestone>,
    #[serde(skip_serializing)]
    pull_request: Option<IgnoredAny>,
}

impl<'a> Issue<'a> {
    /// Reads an issue, and refuses a pull request: GitHub would accept its number, but an agent's
    /// filter may allow the issue tools alone.
    pub(super) fn only(response: &'a Response) -> Result<Self, ToolError> {
        let issue: Self = response.json()?;
        if issue.is_pull_request() {
            let message =
                format!("#{} is a pull request. Use the pull request tools", issue.number);
            return Err(ToolError::invalid_input("number", message));
        }
        Ok(issue)
    }

    pub(super) fn is_pull_request(&self) -> bool {
        self.pull_request.is_some()
    }

    pub(super) fn triaged(&self) -> Triaged<'_> {
        Triaged {
            labels: &self.labels,
            assignees: &self.assignees,
            milestone: title_of(self.milestone.as_ref()),
        }
    }

    /// The result of a write that left the issue like this.
    pub(super) fn written(&self, github: &Github, verb: &str) -> Reply {
        let Self { number, state, url, .. } = self;
        github.written(
            format_args!("{verb} issue #{number}"),
            url,
            json!({"number": number, "state": state}),
        )
    }

    /// Writes the row, with `name` in the place of the number.
    pub(super) fn write_as(&self, name: &dyn std::fmt::Display, fence: &mut Fence<'_>) -> bool {
        fence.row(&[
            name,
            &self.state,
            &self.author,
            &self.author_association,
            &self.labels,
            &compact(&self.created_at),
            &compact(&self.updated_at),
            &self.title,
        ])
    }
}

impl Row for Issue<'_> {
    const HEADER: &'static str = "number\tstate\tauthor\trole\tlabels\tcreated\tupdated\ttitle";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        self.write_as(&self.number, fence)
    }
}

pub(super) fn route(github: &Github, number: NonZeroU64) -> Route {
    github.route().at("issues").id(number)
}

pub(super) async fn read(github: &Github, number: NonZeroU64) -> Result<Response, ToolError> {
    Ok(github.read(&route(github, number).get()).await?)
}

/// Says once what each row's URL is, given one of them.
pub(super) fn name_urls(text: &mut Text, example: Option<&str>) {
    if let Some((parent, _)) = example.and_then(|url| url.rsplit_once('/')) {
        text.line(format_args!("URLs: {parent}/NUMBER"));
    }
}

/// GitHub may hide a pull request from a token that has `issues` alone.
pub(super) async fn read_for_either_kind(
    github: &Github,
    request: ReadRequest,
) -> Result<Response, ToolError> {
    match github.read(&request).await {
        Err(error) if error.status() == Some(403) => {
            github.read_with(Permissions::read(PullRequests), &request).await
        }
        response => Ok(response?),
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListIssues {
    state: Option<StateFilter>,
    #[serde(default)]
    labels: Vec<String>,
    milestone: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListIssues {
    const NAME: &str = "github_list_issues";
    const DESCRIPTION: &str = "List issues, newest first and open by default, without bodies.";
    const PERMISSIONS: Permissions = Permissions::read(Issues);
    const SHOWS_AUTHORS: bool = true;
}

impl ReadTool for ListIssues {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let labels = (!self.labels.is_empty()).then(|| self.labels.join(","));
        let mut list = github
            .route()
            .at("issues")
            .get()
            .query_if("state", self.state)
            .query_if("labels", labels);
        if let Some(title) = &self.milestone {
            list = list.query("milestone", milestones::number_of(github, title).await?);
        }
        let read = |request: ReadRequest| async move {
            github.read(&request).await.map_err(ToolError::from)
        };
        let pages = Pages::<MAX_SCANNED_PAGES>::new();
        let is_issue = |listed: &Issue<'_>| !listed.is_pull_request();
        let scan = self.paging.scan(list, &pages, read, Response::json, is_issue).await?;
        let mut text = github.text();
        name_urls(&mut text, scan.items.first().map(|issue| &*issue.url));
        let listed = scan.rows(&mut text, "issues");
        Ok(text.reply(&listed))
    }
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct GetIssue {
    number: NonZeroU64,
    /// Add the latest comments
    comments: Option<bool>,
    cursor: Option<Cursor>,
}

impl Tool for GetIssue {
    const NAME: &str = "github_get_issue";
    const DESCRIPTION: &str = "Read one issue with its body.";
    const PERMISSIONS: Permissions = Permissions::read(Issues);
    const SHOWS_AUTHORS: bool = true;
}

impl ReadTool for GetIssue {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let first_page = Discussion::first_page(github, self.number, self.comments);
        let (response, first_page) = join!(read(github, self.number), first_page);
        let response = response?;
        let issue = Issue::only(&response)?;
        let discussion =
            Discussion::complete(github, self.number, first_page?, issue.comments).await?;

        let Issue { number, state, created_at, updated_at, comments, url, .. } = &issue;
        let mut text = github.text();
        text.line(format_args!(
            "Issue #{number}, {state}, created {created_at}, updated {updated_at}, {comments} \
             comments: {url}"
        ));
        let milestone = issue.triaged().milestone;
        let source = format!("issue by {}", author(&issue.author, &issue.author_association));
        let shown = discussion.show(&mut text, &source, &issue.body, self.cursor, |fence| {
            fence
                .field("title", &issue.title)
                .field("labels", &issue.labels)
                .field("assignees", &issue.assignees)
                .field("milestone", milestone);
        })?;
        let milestone = json!({"milestone": (!milestone.is_empty()).then_some(milestone)});
        Ok(text.reply(&merged(merged(&issue, milestone), shown)))
    }
}
