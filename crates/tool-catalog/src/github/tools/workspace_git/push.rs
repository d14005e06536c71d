//! Publishing one branch, from the checkout or from a git client.

use std::{collections::BTreeSet, fmt::Write as _};

use async_trait::async_trait;
use novo_git_boundary::{
    CheckedPush, ClientPush, GitError, PushEvidence, PushFailure, PushReport, ReadyPush, RefUpdate,
    Violation,
};
use novo_grants::{Permission::Contents, Permissions, Permit, Repository};
use novo_journal::{Action, Claim, Evidence, Outcome, Provenance, ToolUse};
use novo_tools::{
    Call, Dispatch, Effect, Finding, Job, Plan, ReadyDispatch, Repeat, Reply, Subject, ToolError,
    Write, WriteSteps, deserialize, visible,
};
use novo_workspace_git::{CheckoutError, LocalPush};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::github::{
    catalog::{Bind, Entry},
    context::{Github, Invocation},
    declare::Tool,
    family,
    subject::job,
    tools::{
        branches,
        commits::GetCommit,
        takeover::{Handover, MAX_LOGIN_BYTES, TakeBranch},
    },
    wire::fields_of,
};

/// Each costs a request to GitHub when a deleted branch starts again.
const MAX_FIRST_COMMITS: usize = 10;
const MAX_NAMED_AUTHORS: usize = 5;

#[derive(Deserialize, Serialize, JsonSchema)]
pub(in crate::github) struct PushBranch {
    branch: String,
    /// Allow rewriting this thread's branch
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    force: bool,
}

impl Tool for PushBranch {
    const NAME: &'static str = "github_push_branch";
    const DESCRIPTION: &'static str = "Publish the local branch of this name, or else HEAD, as a \
        new branch or to one that this thread created. Commit first. Use it for git push, which has \
        no credential in the shell.";
    const PERMISSIONS: Permissions = Permissions::write(Contents);
}

pub(super) fn entry() -> Entry {
    let bind: Bind = |invocation, input| {
        let request = Request { tool: deserialize(&input)?, take_branch: false, client: None };
        Ok(request.call(Github::open(invocation, &input)?))
    };
    Entry {
        prove: Some(|invocation, action| Box::pin(prove(invocation, action))),
        ..Entry::new::<PushBranch, Repository>(Effect::Write, bind)
    }
}

/// Binds a push that a git client has sent.
pub(in crate::github) fn bind_client(
    invocation: Invocation,
    input: &Map<String, Value>,
    client: ClientPush,
) -> Result<Call, ToolError> {
    let request = Request { client: Some(client), ..deserialize(input)? };
    if request.take_branch {
        invocation.access.check_offered(family::entry(TakeBranch::NAME)?)?;
    }
    Ok(request.call(Github::open(invocation, input)?))
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    #[serde(flatten)]
    tool: PushBranch,
    /// Takes the branch over with the same approval, if it is someone else's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    take_branch: bool,
    /// None for a push from the checkout.
    #[serde(skip)]
    client: Option<ClientPush>,
}

impl Request {
    fn call(self, github: Github) -> Call {
        let lock = Some(self.tool.branch.clone());
        let write = github.write(self, |request, github| PushSteps { request, github, push: None });
        Call::Write(Write { repeat: Repeat::SetsState, lock, ..write })
    }
}

/// What is journalled with a push, and all that its result is made from.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Facts {
    update: RefUpdate,
    commits: usize,
    changed_files: usize,
    is_rewrite: bool,
    #[serde(default)]
    is_head_elsewhere: bool,
}

struct PushSteps {
    request: Request,
    github: Github,
    push: Option<LocalPush>,
}

impl PushSteps {
    /// The checkout is read once, so the commit that is matched, shown and sent is the same one.
    async fn take_push(&mut self) -> Result<LocalPush, ToolError> {
        if let Some(push) = self.push.take() {
            return Ok(push);
        }
        let (github, Request { tool, take_branch, client }) = (&self.github, &self.request);
        let branch = if *take_branch {
            github.policy().takeable_branch(&tool.branch)?
        } else {
            branches::writable(github, &tool.branch).await?
        };
        let Some(client) = client.clone() else {
            return Ok(github.git().begin_push(&github.checkout()?, &tool.branch).await?);
        };
        let push = github.git_boundary().begin_client_push(&github.git_context()?, branch, client);
        Ok(LocalPush { push, is_head: true, is_other_work: false })
    }
}

#[async_trait]
impl WriteSteps for PushSteps {
    async fn local_facts(&mut self) -> Result<Option<String>, ToolError> {
        let push = self.take_push().await?;
        Ok(Some(self.push.insert(push).push.commit().to_string()))
    }

    async fn still_holds(&mut self, earlier: &Action) -> Result<Option<bool>, ToolError> {
        let Facts { update, .. } = deserialize(&earlier.intent.evidence.facts)?;
        Ok(Some(branches::tip(&self.github, &update.branch).await? == Some(update.new)))
    }

    async fn plan(mut self: Box<Self>) -> Result<Plan, ToolError> {
        let LocalPush { push, is_head, is_other_work } = self.take_push().await?;
        let Self { request: Request { tool, take_branch, .. }, github, .. } = *self;
        let handover =
            if take_branch { Handover::find(&github, push.branch()).await? } else { None };
        let owned = match &handover {
            Some(handover) => Some(handover.record(github.call.thread)),
            None => branches::owned(&github, push.branch()).await?,
        };
        let own = owned.as_ref().filter(|owned| owned.thread == github.call.thread);
        if is_other_work && own.is_some_and(|own| own.last_pushed.is_some()) {
            return Err(CheckoutError::OtherWork.into());
        }
        let checked = github
            .git_boundary()
            .check_push(&github.git_context()?, push, owned.as_ref(), tool.force)
            .await?;

        let report = &checked.report;
        if report.is_restart {
            check_all_new(&github, report).await?;
        }
        let facts = Facts {
            update: report.update.clone(),
            commits: report.outgoing.commits.len(),
            changed_files: report.outgoing.files.len(),
            is_rewrite: report.is_rewrite,
            is_head_elsewhere: !is_head,
        };
        let input = json!({"repository": github.name(), "ref": tool.branch});
        let verify = Some(ToolUse { name: GetCommit::NAME.into(), input });
        let permit = github.permit(report.permissions)?;
        // Which commits a rewrite drops depends on where the branch is.
        let replaced = report.update.old.as_ref().filter(|_| report.is_rewrite);
        let preview = replaced.map(|old| ("replaces".to_owned(), json!(old))).into_iter().collect();
        let taking = handover.as_ref().map(|handover| handover.summary(&github) + ". ");
        let files = checked.changed_paths();
        let taking_job = handover.is_some().then(|| Job {
            is_separate: true,
            ..job::<TakeBranch>(json!({"branch": tool.branch}))
        });
        Ok(Plan {
            summary: taking.unwrap_or_default() + &summary(&github, report, tool.force),
            takeover: handover.as_ref().map(Handover::takeover),
            provenance: Some(Provenance {
                foreign_commits: report.foreign.kept.iter().map(ToString::to_string).collect(),
                is_restart: report.is_restart,
            }),
            drops_foreign_work: !report.foreign.dropped.is_empty(),
            // The push names the tip that it replaces, which covers all but these.
            can_go_stale: handover.is_some() || report.is_restart || report.is_first_branch,
            preview,
            request: None,
            pinned: Some(report.update.new.to_string()),
            branch: Some(tool.branch),
            subject: Subject {
                files,
                also_counts_as: taking_job.into_iter().collect(),
                ..Subject::default()
            },
            evidence: Evidence { verify, facts: json!(facts), creates: false },
            dispatch: Box::new(PushDispatch { github, facts, permit, checked }),
        })
    }
}

/// Refuses commits that GitHub has had before. Whatever is built on a new commit is new too.
async fn check_all_new(github: &Github, report: &PushReport) -> Result<(), ToolError> {
    for (index, commit) in report.outgoing.first_commits().into_iter().enumerate() {
        if index == MAX_FIRST_COMMITS
            || branches::find_commit(github, "branch", commit.as_str()).await?.is_some()
        {
            return Err(Violation::BranchDeleted(report.update.branch.clone()).into());
        }
    }
    Ok(())
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn summary(github: &Github, report: &PushReport, force: bool) -> String {
    let RefUpdate { branch, old, new } = &report.update;
    let mut line = format!(
        "Push {} changing {} to {}{branch} in {}, at {}",
        counted(report.outgoing.commits.len(), "commit"),
        counted(report.outgoing.files.len(), "file"),
        if old.is_none() { "the new branch " } else { "" },
        github.name(),
        new.short(),
    );
    let remarks = [
        (report.is_rewrite, "This force push rewrites the branch and drops commits from it"),
        (
            force && !report.is_rewrite,
            "This force push drops nothing, and may rewrite the branch only if it is approved anew",
        ),
        (report.keeps_foreign_commits, "It keeps commits that someone else added to the branch"),
        (report.is_restart, "Someone deleted an earlier branch of this name"),
        (report.is_first_branch, "The repository is empty, so this becomes its default branch"),
    ];
    for (_, remark) in remarks.iter().filter(|(applies, _)| *applies) {
        let _ = write!(line, ". {remark}");
    }
    let dropped = &report.foreign.dropped;
    if !dropped.is_empty() {
        let authors: BTreeSet<_> =
            dropped.iter().map(|commit| visible(&commit.author, MAX_LOGIN_BYTES)).collect();
        let more = if authors.len() > MAX_NAMED_AUTHORS { " and others" } else { "" };
        let named = authors.into_iter().take(MAX_NAMED_AUTHORS).collect::<Vec<_>>().join(", ");
        let commits = counted(dropped.len(), "commit");
        let _ = write!(line, ". It drops {commits} that someone else added, by {named}{more}");
    }
    line
}

struct PushDispatch {
    github: Github,
    facts: Facts,
    permit: Permit,
    checked: CheckedPush,
}

#[async_trait]
impl Dispatch for PushDispatch {
    async fn background(&mut self) -> Result<Map<String, Value>, ToolError> {
        Ok(fields_of(self.checked.preview().await?))
    }

    async fn ready(self: Box<Self>) -> Result<Box<dyn ReadyDispatch>, ToolError> {
        let Self { github, facts, permit, checked } = *self;
        github.access.services.api.pace_write(&permit, github.call.agent).await?;
        Ok(Box::new(ReadyPushDispatch { push: checked.ready(&permit).await?, github, facts }))
    }
}

struct ReadyPushDispatch {
    github: Github,
    facts: Facts,
    push: ReadyPush,
}

#[async_trait]
impl ReadyDispatch for ReadyPushDispatch {
    async fn send(self: Box<Self>, claim: &Claim) -> Outcome {
        let Self { github, facts, push } = *self;
        match github.git_boundary().push(push, claim).await {
            Ok(()) => Outcome::Completed(reply(&github, &facts)),
            Err(PushFailure::NotApplied(error)) => Outcome::Failed(explain(error)),
            Err(PushFailure::Unknown(cause)) => Outcome::Unknown { cause },
        }
    }
}

fn explain(error: GitError) -> ToolError {
    let wants_signatures =
        matches!(&error, GitError::Rejected(said) if said.contains("signatures"));
    let mut error = ToolError::from(error);
    if wants_signatures {
        error.message += ". Commits from a workspace are unsigned. Write with \
                          github_create_or_update_file, which GitHub signs";
    }
    error
}

fn reply(github: &Github, facts: &Facts) -> Reply {
    let RefUpdate { branch, old, new } = &facts.update;
    let url = github.git_boundary().branch_url(&github.target, branch);
    let mut text = github.text();
    if old.as_ref() == Some(new) {
        text.line(format_args!("`{branch}` was already at {new}: {url}"));
    } else {
        let verb = if facts.is_rewrite { "Rewrote" } else { "Pushed" };
        let commits = counted(facts.commits, "new commit");
        text.line(format_args!("{verb} `{branch}` at {new}, with {commits}: {url}"));
    }
    if facts.is_head_elsewhere {
        text.line("That is the local branch of this name. HEAD is elsewhere, and was not pushed.");
    }
    text.line(if facts.commits == 0 {
        "Only commits are pushed. If you have changes, commit them and push again."
    } else {
        "github_upsert_pull_request opens or updates its pull request."
    });
    let output = json!({
        "branch": branch,
        "sha": new,
        "previousSha": old,
        "commits": facts.commits,
        "changedFiles": facts.changed_files,
        "url": url,
    });
    text.reply(&output).at(url).with_head(new.as_str())
}

async fn prove(invocation: Invocation, action: Action) -> Result<Finding, ToolError> {
    let (github, _) = Github::reopen(invocation, &action)?;
    let facts: Facts = deserialize(&action.intent.evidence.facts)?;
    Ok(match github.git_boundary().find_push(&github.git_context()?, &facts.update).await? {
        PushEvidence::Landed => Finding::InEffect(reply(&github, &facts)),
        PushEvidence::Unchanged => Finding::Absent,
        PushEvidence::MovedElsewhere => {
            Finding::Inconclusive("the branch has moved, and does not hold the pushed commit")
        }
    })
}
