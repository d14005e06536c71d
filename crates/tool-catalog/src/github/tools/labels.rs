//! A repository's labels, and those of an issue or a pull request.

use std::num::NonZeroU64;

use novo_grants::Permission::{Issues, PullRequests};
use novo_tools::visible;

use super::{
    events::{Seen, Step},
    issues::{self, GetIssue, Issue, read_for_either_kind},
    pulls::GetPullRequest,
};
use crate::github::{
    arguments::require_text,
    prelude::*,
    wire::{Label, joined},
};

const MAX_SUMMARY_BYTES: usize = 200;

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::read::<ListLabels, _>(),
        Entry::write::<AddLabels, _>(),
        Entry::write::<RemoveLabel, _>(),
    ]
}

#[derive(Deserialize, Serialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Definition<'a> {
    name: Str<'a>,
    color: Maybe<'a>,
    description: Maybe<'a>,
}

impl Row for Definition<'_> {
    const HEADER: &'static str = "name\tdescription";

    fn write(&self, fence: &mut Fence<'_>) -> bool {
        fence.row(&[&self.name, &self.description])
    }
}

#[derive(Deserialize, JsonSchema)]
struct ListLabels {
    #[serde(flatten)]
    paging: Paging,
}

impl Tool for ListLabels {
    const NAME: &str = "github_list_labels";
    const DESCRIPTION: &str = "List the labels that the repository defines.";
    const PERMISSIONS: Permissions = Permissions::read(Issues);
}

impl ReadTool for ListLabels {
    async fn read(self, github: &Github) -> Result<Reply, ToolError> {
        let page = github.page(&self.paging, github.route().at("labels").get()).await?;
        Ok(github.rows(page.window, "labels", &page.json::<Vec<Definition<'_>>>()?))
    }
}

/// The issue or pull request whose labels change.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Labelled {
    seen: Seen,
    is_pull_request: bool,
    url: String,
    /// For the approver alone.
    #[serde(skip)]
    title: String,
}

impl Labelled {
    async fn find(github: &Github, number: NonZeroU64) -> Result<Self, ToolError> {
        let request = issues::route(github, number).get();
        let response = read_for_either_kind(github, request).await?;
        let issue: Issue<'_> = response.json()?;
        let seen = Seen { number, updated_at: issue.updated_at.to_string() };
        Ok(Self {
            seen,
            is_pull_request: issue.is_pull_request(),
            url: issue.url.to_string(),
            title: issue.title.to_string(),
        })
    }

    fn permissions(&self) -> Permissions {
        Permissions::write(if self.is_pull_request { PullRequests } else { Issues })
    }

    fn route(&self, github: &Github) -> Route {
        issues::route(github, self.seen.number).at("labels")
    }

    fn planned(self, github: &Github, change: &str, request: WriteRequest) -> Planned<Self> {
        let (number, permissions) = (self.seen.number, Some(self.permissions()));
        let summary =
            format!("{} on {}#{number}", visible(change, MAX_SUMMARY_BYTES), github.name());
        let (title, url) = (self.title.clone(), self.url.clone());
        let planned = Planned { permissions, ..Planned::new(summary, request, self) };
        let planned = planned.noting("title", title).noting("url", url);
        let read = json!({"number": number});
        if planned.facts.is_pull_request {
            planned
                .on_pull_request(github, number)
                .routine(Routine::Branch)
                .verified_by::<GetPullRequest>(read)
        } else {
            planned.on_issue(github, number).routine(Routine::Triage).verified_by::<GetIssue>(read)
        }
    }

    fn reply(&self, github: &Github, labels: &[Label<'_>]) -> Reply {
        let mut text = github.text();
        text.line(format_args!("#{} now has {} labels.", self.seen.number, labels.len()));
        text.fence("labels").field("labels", joined(labels));
        text.reply(&json!({"number": self.seen.number, "labels": labels})).at(&self.url)
    }

    /// Whether each of `names` is now present, or now absent, as `wanted` says.
    async fn prove(
        &self,
        github: &Github,
        names: &[String],
        wanted: bool,
        sent: Timestamp,
    ) -> Proof {
        let github = &github.reading_with(self.permissions())?;
        let response = issues::read(github, self.seen.number).await?;
        let issue: Issue<'_> = response.json()?;
        let has = |name: &str| {
            issue.labels.iter().any(|label| label.to_lowercase() == name.trim().to_lowercase())
        };
        let kind = if wanted { "labeled" } else { "unlabeled" };
        let steps: Vec<_> = names
            .iter()
            .map(|name| Step { kind, subject: name, holds: has(name) == wanted })
            .collect();
        let reply = || self.reply(github, &issue.labels);
        self.seen.prove(github, sent, &issue.updated_at, &steps, reply).await
    }
}

/// The jobs of the tools for labels that replacing `old` with `new` does. An issue that is being
/// opened has the number 0.
pub(super) fn jobs(number: u64, old: &[String], new: &[String]) -> Vec<novo_tools::Job> {
    let only_in = |these: &[String], others: &[String]| -> Vec<String> {
        let (these, others) = (these.iter().map(|name| name.trim()), super::triage::names(others));
        these.filter(|name| !others.contains(&name.to_lowercase())).map(Into::into).collect()
    };
    let (added, removed) = (only_in(new, old), only_in(old, new));
    let adding =
        (!added.is_empty()).then(|| job::<AddLabels>(json!({"number": number, "labels": added})));
    let removing =
        removed.iter().map(|label| job::<RemoveLabel>(json!({"number": number, "label": label})));
    adding.into_iter().chain(removing).collect()
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct AddLabels {
    number: NonZeroU64,
    labels: Vec<String>,
}

impl Tool for AddLabels {
    const NAME: &str = "github_add_labels";
    const DESCRIPTION: &str = "Add labels to an issue or pull request, keeping its others.";
    const PERMISSIONS: Permissions = Permissions::write(Issues);
}

impl WriteTool for AddLabels {
    type Facts = Labelled;

    const REPEAT: Repeat = Repeat::SetsState;

    async fn plan(&self, github: &Github) -> Result<Planned<Labelled>, ToolError> {
        if self.labels.is_empty() {
            return Err(ToolError::invalid_input("labels", "name at least one"));
        }
        self.labels.iter().try_for_each(|label| require_text("labels", label))?;
        let labelled = Labelled::find(github, self.number).await?;
        let request = labelled.route(github).send(Method::Post, &json!({"labels": self.labels}));
        Ok(labelled.planned(github, &format!("Add the labels {}", joined(&self.labels)), request))
    }

    fn reply(&self, github: &Github, labelled: &Labelled, response: &Response) -> Receipt {
        Ok(labelled.reply(github, &response.json::<Vec<_>>()?))
    }

    async fn prove(&self, github: &Github, labelled: &Labelled, sent: Timestamp) -> Proof {
        labelled.prove(github, &self.labels, true, sent).await
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct RemoveLabel {
    number: NonZeroU64,
    label: String,
}

impl Tool for RemoveLabel {
    const NAME: &str = "github_remove_label";
    const DESCRIPTION: &str = "Remove one label from an issue or pull request.";
    const PERMISSIONS: Permissions = Permissions::write(Issues);
}

impl WriteTool for RemoveLabel {
    type Facts = Labelled;

    const REPEAT: Repeat = Repeat::SetsState;

    async fn plan(&self, github: &Github) -> Result<Planned<Labelled>, ToolError> {
        let route = issues::route(github, self.number).at("labels").named("label", &self.label)?;
        let labelled = Labelled::find(github, self.number).await?;
        Ok(labelled.planned(
            github,
            &format!("Remove the label {}", self.label),
            route.send_empty(Method::Delete),
        ))
    }

    fn reply(&self, github: &Github, labelled: &Labelled, response: &Response) -> Receipt {
        Ok(labelled.reply(github, &response.json::<Vec<_>>()?))
    }

    async fn prove(&self, github: &Github, labelled: &Labelled, sent: Timestamp) -> Proof {
        labelled.prove(github, std::slice::from_ref(&self.label), false, sent).await
    }
}
