//! Taking over a branch that this thread did not make.

use std::{fmt::Write as _, num::NonZeroU64};

use async_trait::async_trait;
use futures_util::try_join;
use novo_git_boundary::{BranchName, CommitSha, Violation, check_owner, inherited_tip};
use novo_grants::{
    Permission::{Contents, PullRequests},
    Repository,
};
use novo_journal::{Action, Evidence, Outcome, OwnedBranch, Takeover};
use novo_primitives::ThreadId;
use novo_tools::{Audience, Call, Effect, Plan, Write, WriteSteps, deserialize, visible};

use super::{
    branches,
    pulls::{self, PullRequest},
    repository::default_branch,
};
use crate::github::{
    catalog::Bind,
    context::{Access, Invocation},
    family,
    paging::items,
    prelude::*,
};

pub(super) const MAX_LOGIN_BYTES: usize = 100;

pub(super) fn tools() -> Vec<Entry> {
    let bind: Bind = |invocation, input| {
        let tool: TakeBranch = deserialize(&input)?;
        let (github, lock) = (Github::open(invocation, &input)?, Some(tool.branch.clone()));
        let write = github.write(tool, |tool, github| Taking { tool, github });
        Ok(Call::Write(Write {
            // Nothing is sent to GitHub.
            destination: Audience::Internal,
            destination_check: None,
            asks_each_time: true,
            repeat: Repeat::SetsState,
            lock,
            ..write
        }))
    };
    vec![Entry {
        prove: Some(|invocation, action| Box::pin(prove(invocation, action))),
        ..Entry::new::<TakeBranch, Repository>(Effect::Write, bind)
    }]
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(in crate::github) struct TakeBranch {
    branch: String,
}

impl Tool for TakeBranch {
    const NAME: &str = "github_take_branch";
    const DESCRIPTION: &str = "Ask a person to let this thread write another thread's branch, or \
                               an open pull request's. Its commits can never be dropped.";
    const PERMISSIONS: Permissions = Permissions::write(Contents).and_read(PullRequests);
    const OFFER: Offer = Offer::Extended;
}

/// A branch that may be handed over, and whose it is.
pub(super) struct Handover {
    branch: BranchName,
    tip: CommitSha,
    thread: Option<ThreadId>,
    /// The open pull request whose head it is, and its author.
    pull: Option<(NonZeroU64, String)>,
}

impl Handover {
    /// None if there is nothing to take: the branch does not exist, or is the thread's as it is.
    pub(super) async fn find(
        github: &Github,
        branch: &BranchName,
    ) -> Result<Option<Self>, ToolError> {
        #[derive(Deserialize)]
        struct Branch {
            name: String,
            commit: Tip,
            protected: bool,
        }
        #[derive(Deserialize)]
        struct Tip {
            sha: CommitSha,
        }
        let github = &github.reading_with(TakeBranch::PERMISSIONS)?;
        let request = github.route().at("branches").nested("branch", branch.as_str())?.get();
        let list = pulls::from_branch(github, Some(branch));
        let (found, default, owned, pages) = try_join!(
            async { Ok::<_, ToolError>(github.find(&request).await?) },
            default_branch(github),
            branches::owned(github, branch),
            github.all_pages(&list)
        )?;
        github.policy().check_not_base(branch, &default)?;
        let found = found.map(|response| response.json::<Branch>()).transpose()?;
        // GitHub answers for a renamed branch under its old name too.
        let Some(Branch { commit: Tip { sha: tip }, protected, .. }) =
            found.filter(|found| found.name == branch.as_str())
        else {
            return Ok(None);
        };
        let left_at = check_owner(github.call.thread, branch, owned.as_ref(), true).ok().flatten();
        if left_at.as_ref() == Some(&tip) {
            return Ok(None);
        }
        if protected {
            return Err(Violation::ProtectedBranch(branch.clone()).into());
        }
        let pulls = items::<PullRequest<'_>>(&pages)?;
        let pull = pulls.iter().find(|pull| pull.is_from(branch));
        let pull =
            pull.map(|pull| (pull.number, visible(&pull.author, MAX_LOGIN_BYTES).into_owned()));
        // A record under another spelling is that of another branch, which must not lose it.
        let is_other_spelling = owned.as_ref().is_some_and(|owned| owned.name != branch.as_str());
        if is_other_spelling || (owned.is_none() && pull.is_none()) {
            return Err(Violation::NotTakeable(branch.clone()).into());
        }
        Ok(Some(Self {
            branch: branch.clone(),
            tip,
            thread: owned.map(|owned| owned.thread),
            pull,
        }))
    }

    pub(super) fn summary(&self, github: &Github) -> String {
        let mut line =
            format!("Take over {} in {}, at {}", self.branch, github.name(), self.tip.short());
        if let Some(thread) = self.thread {
            let _ = write!(line, ". It belongs to {thread}");
        }
        if let Some((number, author)) = &self.pull {
            let _ = write!(line, ". It is the head of pull request #{number} by {author}");
        }
        line
    }

    pub(super) fn takeover(&self) -> Takeover {
        Takeover { from: self.thread, tip: self.tip.to_string() }
    }

    /// The journal's record of the branch once `thread` has it.
    pub(super) fn record(&self, thread: ThreadId) -> OwnedBranch {
        let (name, tip) = (self.branch.to_string(), Some(self.tip.to_string()));
        OwnedBranch {
            thread,
            name,
            last_pushed: tip.clone(),
            inherited: tip,
            foreign_commits: Vec::new(),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Taken {
    branch: BranchName,
    sha: CommitSha,
}

impl Taken {
    fn reply(&self, github: &Github) -> Reply {
        let mut text = github.text();
        let Self { branch, sha } = self;
        text.line(format_args!("This thread has `{branch}` now, at {sha}. Add commits on top."));
        text.reply(self)
    }

    async fn holds(&self, github: &Github) -> Result<bool, ToolError> {
        let owned = branches::owned(github, &self.branch).await?;
        Ok(inherited_tip(github.call.thread, owned.as_ref()).as_ref() == Some(&self.sha))
    }
}

struct Taking {
    tool: TakeBranch,
    github: Github,
}

#[async_trait]
impl WriteSteps for Taking {
    async fn still_holds(&mut self, earlier: &Action) -> Result<Option<bool>, ToolError> {
        let (taken, github) = (deserialize::<Taken>(&earlier.intent.evidence.facts)?, &self.github);
        Ok(Some(
            taken.holds(github).await? && Handover::find(github, &taken.branch).await?.is_none(),
        ))
    }

    async fn plan(self: Box<Self>) -> Result<Plan, ToolError> {
        let Self { tool, github } = *self;
        let branch = github.policy().takeable_branch(&tool.branch)?;
        let Some(handover) = Handover::find(&github, &branch).await? else {
            let message =
                "it does not exist, or is this thread's already, so there is nothing to take";
            return Err(ToolError::invalid_input("branch", message));
        };
        let taken = Taken { branch, sha: handover.tip.clone() };
        // The claim itself hands the branch over.
        let done = std::future::ready(Outcome::Completed(taken.reply(&github)));
        Ok(Plan {
            pinned: Some(handover.tip.to_string()),
            branch: Some(tool.branch),
            takeover: Some(handover.takeover()),
            evidence: Evidence { facts: json!(taken), ..Evidence::default() },
            ..Plan::new(handover.summary(&github), done)
        })
    }
}

async fn prove(invocation: Invocation, action: Action) -> Proof {
    let (github, _) = Github::<Repository>::reopen(invocation, &action)?;
    let taken: Taken = deserialize(&action.intent.evidence.facts)?;
    let reply = taken.reply(&github);
    Ok(if taken.holds(&github).await? {
        Finding::InEffect(reply)
    } else {
        Finding::Superseded(reply)
    })
}

/// A branch that a thread has fetched.
#[derive(Clone, Copy)]
pub(in crate::github) struct Seen<'a> {
    pub(in crate::github) branch: &'a BranchName,
    /// The default branch, if it is known.
    pub(in crate::github) default: Option<&'a BranchName>,
    /// Whether GitHub has it.
    pub(in crate::github) exists: bool,
}

/// Why `thread` cannot write the branch, if it cannot. `way` is how its client asks for one.
pub(in crate::github) async fn write_warning(
    access: &Access,
    thread: ThreadId,
    repository: &Repository,
    Seen { branch, default, exists }: Seen<'_>,
    way: &str,
) -> Result<Option<String>, ToolError> {
    let policy = &access.capability.git;
    let cannot = |reason: &str| Ok(Some(format!("This thread cannot write `{branch}`: {reason}.")));
    if default == Some(branch)
        || matches!(policy.takeable_branch(branch.as_str()), Err(Violation::BaseBranch(_)))
    {
        return cannot("it changes only by merging a pull request");
    }
    let Ok(permit) = access.grant.permit(repository, Permissions::NONE) else { return Ok(None) };
    let journal = &access.services.journal;
    let owned = journal.owned_branch(permit.organization(), repository.id, branch.as_str()).await?;
    if matches!(check_owner(thread, branch, owned.as_ref(), exists), Err(Violation::NotOwned(_))) {
        let may_take = exists && access.check_offered(family::entry(TakeBranch::NAME)?).is_ok();
        let offer =
            if may_take { format!(", or ask for this one with {way}") } else { String::new() };
        return cannot(&format!("it is someone else's. Push to a new branch{offer}"));
    }
    if inherited_tip(thread, owned.as_ref()).is_none()
        && policy.writable_branch(branch.as_str()).is_err()
    {
        return cannot(&format!(
            "it writes only plain names that start with `{}`",
            policy.branch_prefix()
        ));
    }
    Ok(None)
}
