//! Opening, editing and closing issues.

use std::num::NonZeroU64;

use novo_grants::Permission::Issues;

use super::{
    edits::{Effects, State, changes},
    events::{Seen, Step},
    issues::{self, GetIssue, Issue, ListIssues},
    labels, milestones,
    triage::Triage,
};
use crate::github::{
    arguments::require_text,
    empties::with_dropped,
    paging::items,
    prelude::*,
    proof::{Likeness, Revision, same_if_sent, same_text},
};

pub(super) fn tools() -> Vec<Entry> {
    vec![
        Entry::write::<CreateIssue, _>(),
        Entry::write::<CloseIssue, _>(),
        Entry::write::<UpdateIssue, _>(),
    ]
}

fn revision(issue: &Issue<'_>) -> Revision {
    Revision::of(&(issue, &issue.body))
}

/// `describe` gives the edit's effects on the issue as it is now, and the facts to journal.
async fn plan_edit<F>(
    github: &Github,
    number: NonZeroU64,
    fields: &Value,
    describe: impl FnOnce(Effects, &Issue<'_>) -> (Effects, F),
) -> Result<Planned<F>, ToolError> {
    let response = issues::read(github, number).await?;
    let issue = Issue::only(&response)?;
    issue.triaged().check_empty_lists(github)?;
    let (effects, facts) = describe(Effects::on(github, number), &issue);
    let request = issues::route(github, number).send(Method::Patch, fields);
    let planned = effects.planned(request, facts).on_issue(github, number);
    let rewrites_text = fields.get("title").or(fields.get("body")).is_some();
    Ok(if rewrites_text { planned } else { planned.routine(Routine::Triage) }
        .noting("title", &issue.title)
        .noting("author", &issue.author)
        .noting("url", &issue.url)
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
    #[serde(skip_serializing_if = "Option::is_none")]
    milestone: Option<String>,
}

impl Tool for CreateIssue {
    const NAME: &str = "github_create_issue";
    const DESCRIPTION: &str = "Open a new issue.";
    const PERMISSIONS: Permissions = Permissions::write(Issues);
}

impl WriteTool for CreateIssue {
    type Facts = ();

    const REPEAT: Repeat = Repeat::Duplicates;

    async fn plan(&self, github: &Github) -> Result<Planned<()>, ToolError> {
        require_text("title", &self.title)?;
        let mut fields = json!(self);
        if let Some(title) = &self.milestone {
            fields["milestone"] = milestones::number_of(github, title).await?.into();
        }
        let request = github.route().at("issues").send(Method::Post, &fields);
        let planned = Planned::new(format!("Open an issue in {}", github.name()), request, ());
        Ok(planned
            .doing(labels::jobs(0, &[], &self.labels))
            .creating()
            .verified_by::<ListIssues>(json!({"state": "all"})))
    }

    fn reply(&self, github: &Github, (): &(), response: &Response) -> Receipt {
        let issue: Issue<'_> = response.json()?;
        let sent = Triage::setting(&self.labels, &self.assignees, self.milestone.as_deref());
        Ok(with_dropped(issue.written(github, "Opened"), &sent.dropped(issue.triaged())))
    }

    async fn prove(&self, github: &Github, (): &(), sent: Timestamp) -> Proof {
        let list = github.route().at("issues").get().query("state", "all");
        let (pages, marker) = github.changed_since(list.query("direction", "asc"), sent).await?;
        let mut ours = items::<Issue<'_>>(&pages)?;
        ours.retain(|issue| {
            !issue.is_pull_request() && marker.fits(&issue.author, &issue.created_at)
        });
        Ok(marker.found(ours.iter().map(|issue| {
            let is_same = same_text(&self.title, &issue.title)
                && same_text(self.body.as_deref().unwrap_or_default(), &issue.body);
            let likeness = Likeness::of(is_same, *issue.updated_at != *issue.created_at);
            (likeness, issue.written(github, "Opened"))
        })))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum CloseReason {
    Completed,
    NotPlanned,
    Duplicate,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(from = "Closing", rename_all = "camelCase")]
struct CloseIssue {
    number: NonZeroU64,
    reason: CloseReason,
    #[serde(skip_serializing_if = "Option::is_none")]
    duplicate_of: Option<NonZeroU64>,
}

/// As it is sent. Zero is what some models send for "not given".
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Closing {
    number: NonZeroU64,
    reason: Option<CloseReason>,
    duplicate_of: Option<u64>,
}

impl From<Closing> for CloseIssue {
    fn from(Closing { number, reason, duplicate_of }: Closing) -> Self {
        let duplicate_of = duplicate_of.and_then(NonZeroU64::new);
        let usual =
            if duplicate_of.is_some() { CloseReason::Duplicate } else { CloseReason::Completed };
        Self { number, reason: reason.unwrap_or(usual), duplicate_of }
    }
}

impl CloseIssue {
    /// GitHub takes the original's id, which could name an issue anywhere. So it is looked up here.
    async fn original_id(&self, github: &Github, original: NonZeroU64) -> Result<u64, ToolError> {
        let refuse = |fault: &str| ToolError::invalid_input("duplicateOf", fault);
        if self.reason != CloseReason::Duplicate {
            return Err(refuse("goes only with the reason `duplicate`"));
        }
        let another = || refuse("give the number of another issue of this repository");
        let response =
            github.find(&issues::route(github, original).get()).await?.ok_or_else(another)?;
        let issue: Issue<'_> = response.json()?;
        (original != self.number && !issue.is_pull_request())
            .then_some(issue.id)
            .ok_or_else(another)
    }
}

impl Tool for CloseIssue {
    const NAME: &str = "github_close_issue";
    const DESCRIPTION: &str = "Close an issue. It does not close pull requests.";
    const PERMISSIONS: Permissions = Permissions::write(Issues);
}

impl WriteTool for CloseIssue {
    type Facts = Seen;

    const REPEAT: Repeat = Repeat::SetsState;

    async fn plan(&self, github: &Github) -> Result<Planned<Seen>, ToolError> {
        let (number, mut fields) =
            (self.number, json!({"state": State::Closed, "state_reason": self.reason}));
        if let Some(original) = self.duplicate_of {
            fields["duplicate_issue_id"] = self.original_id(github, original).await?.into();
        }
        let mut planned = plan_edit(github, number, &fields, |effects, issue| {
            let seen = Seen { number, updated_at: issue.updated_at.to_string() };
            (effects.state(Some(State::Closed)), seen)
        })
        .await?;
        if let Some(original) = self.duplicate_of {
            planned.summary = format!("{} as a duplicate of #{original}", planned.summary);
        }
        Ok(planned)
    }

    fn reply(&self, github: &Github, _: &Seen, response: &Response) -> Receipt {
        let issue: Issue<'_> = response.json()?;
        // GitHub documents that it ignores the reason for an issue that is closed already.
        let dropped = (json!(self.reason) != *issue.state_reason).then(|| "the reason".to_owned());
        Ok(with_dropped(issue.written(github, "Closed"), dropped.as_slice()))
    }

    async fn prove(&self, github: &Github, seen: &Seen, sent: Timestamp) -> Proof {
        let response = issues::read(github, self.number).await?;
        let issue = Issue::only(&response)?;
        let holds = &*issue.state == "closed";
        let verb = if holds { "Closed" } else { "Closed (and someone has since reopened)" };
        let steps = [Step { kind: "closed", subject: "", holds }];
        seen.prove(github, sent, &issue.updated_at, &steps, || issue.written(github, verb)).await
    }

    async fn still_holds(
        &self,
        github: &Github,
        _: &Seen,
        _: Timestamp,
    ) -> Result<bool, ToolError> {
        let response = issues::read(github, self.number).await?;
        let issue = Issue::only(&response)?;
        Ok(&*issue.state == "closed" && json!(self.reason) == *issue.state_reason)
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct UpdateIssue {
    number: NonZeroU64,
    title: Option<String>,
    body: Option<String>,
    state: Option<State>,
    #[serde(flatten)]
    triage: Triage,
}

impl Tool for UpdateIssue {
    const NAME: &str = "github_update_issue";
    const DESCRIPTION: &str = "Edit or reopen an issue. Each given field replaces the old value.";
    const PERMISSIONS: Permissions = Permissions::write(Issues);
    const EMPTIABLE: &[&str] = Triage::EMPTIABLE;
    const OFFER: Offer = Offer::Extended;
}

impl WriteTool for UpdateIssue {
    type Facts = Revision;

    const REPEAT: Repeat = Repeat::SetsState;

    async fn plan(&self, github: &Github) -> Result<Planned<Revision>, ToolError> {
        let fields = self.triage.resolve(github, changes(github, self)?).await?;
        let mut jobs = Vec::new();
        if matches!(self.state, Some(State::Closed)) {
            jobs.push(job::<CloseIssue>(json!(CloseIssue {
                number: self.number,
                reason: CloseReason::Completed,
                duplicate_of: None
            })));
        }
        let planned = plan_edit(github, self.number, &fields, |effects, issue| {
            jobs.extend(self.triage.jobs(self.number, issue.triaged()));
            let effects = self
                .triage
                .effects(effects.state(self.state), issue.triaged())
                .title(&issue.title, self.title.as_deref())
                .body(&issue.body, self.triage.body(self.body.as_deref()));
            (effects, revision(issue))
        })
        .await?;
        Ok(self.triage.declare(planned).doing(jobs))
    }

    fn reply(&self, github: &Github, _: &Revision, response: &Response) -> Receipt {
        let issue: Issue<'_> = response.json()?;
        let dropped = self.triage.dropped(issue.triaged());
        Ok(github.sent_empty.noted(with_dropped(issue.written(github, "Updated"), &dropped)))
    }

    async fn prove(&self, github: &Github, before: &Revision, _: Timestamp) -> Proof {
        let response = issues::read(github, self.number).await?;
        let issue = Issue::only(&response)?;
        let holds = same_if_sent(self.title.as_deref(), &issue.title)
            && same_if_sent(self.triage.body(self.body.as_deref()), &issue.body)
            && same_if_sent(self.state.map(Into::into), &issue.state)
            && self.triage.holds(issue.triaged());
        Ok(Finding::of_edit(holds, revision(&issue) == *before, || {
            issue.written(github, "Updated")
        }))
    }
}
