//! The ways in which a write can break the rules.

use novo_replies::{ErrorCode, ToolError};

use crate::{BranchName, CommitSha, MalformedBranch, MergeMethod, quote};

const SETTINGS: &str = "capabilities.github.git";
/// Git sends no push, and so no push option, unless it has a new commit.
const EMPTY_COMMIT: &str = "run `git commit --allow-empty -m Continue`";

/// A write that the rules refuse. Nothing was sent.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Violation {
    #[error(transparent)]
    MalformedBranch(#[from] MalformedBranch),
    #[error("a new branch's name is made of letters, digits and ASCII punctuation. Choose another")]
    UnreadableBranch,
    #[error(
        "this agent writes only branches that start with `{prefix}`, and `{branch}` does not. Use \
         a name such as `{prefix}my-change` and open a pull request (`{SETTINGS}.branchPrefix`)"
    )]
    OutsidePrefix { branch: BranchName, prefix: String },
    #[error(
        "`{0}` is a base or default branch, which changes only by merging a pull request. Write \
         to another branch"
    )]
    BaseBranch(BranchName),
    #[error("this thread's branch is spelled `{0}`. Use that spelling, or another name")]
    CaseVariant(String),
    #[error(
        "pull requests may target {}, not `{base}` (`{SETTINGS}.baseBranches`)",
        quote::names(allowed)
    )]
    BaseNotAllowed { base: BranchName, allowed: Vec<BranchName> },
    #[error(
        "{} may not be changed by this agent, in any commit. Leave it as it was, or ask an admin to change \
         `{SETTINGS}.protectedPaths`",
        quote::names([.0])
    )]
    PathProtected(String),
    #[error(
        "{} is not a branch, and an agent pushes nothing else. Ask a person to publish a tag",
        quote::names([.0])
    )]
    NotABranch(String),
    #[error("`{0}` was not created by this thread, so it may not be written. Use a new name")]
    NotOwned(BranchName),
    #[error("`{0}` is protected on GitHub, and is never handed over. Write to another branch")]
    ProtectedBranch(BranchName),
    #[error(
        "`{0}` is neither another thread's branch nor the head of an open pull request, so it is \
         not handed over. Start a branch of your own from it"
    )]
    NotTakeable(BranchName),
    #[error(
        "`{branch}` was taken over at {tip}, and the commits that it had then can never be \
         dropped. Build on top of them"
    )]
    DropsInherited { branch: BranchName, tip: CommitSha },
    #[error("`{0}` has changed on GitHub since git looked at it. Fetch, then push again")]
    StalePush(BranchName),
    #[error(
        "`{0}` exists on GitHub, but no write of this thread is known to have made it. Repeat the \
         call whose outcome was unknown to reconcile it, or use a new name"
    )]
    OwnershipUnproven(BranchName),
    #[error(
        "someone else has changed `{branch}`: it is at {actual}, not at {expected} where this \
         thread left it. Take their commits in with `git pull` (in a managed workspace, \
         github_checkout), and push on top of them. With nothing to add, {EMPTY_COMMIT} first. \
         If they rewrote the branch, take it over or use a new name"
    )]
    BranchMoved { branch: BranchName, expected: CommitSha, actual: CommitSha },
    #[error(
        "`{0}` was deleted on GitHub after this thread wrote it, and its commits are not put \
         back. Start it again from the base branch with new commits only, or use a new name"
    )]
    BranchDeleted(BranchName),
    #[error(
        "the push would drop commits from `{0}`. Build on top of them, or pass `force: true` to \
         rewrite the branch"
    )]
    UnrequestedRewrite(BranchName),
    #[error(
        "the push would leave `{branch}` with no commit that `{base}` lacks. Only commits are \
         pushed: if you have changes, commit them, and if a reset or a rebase dropped yours, find \
         them with `git reflog`. To withdraw the work, close its pull request"
    )]
    NothingBeyondBase { branch: BranchName, base: BranchName },
    #[error(
        "{} is a Git LFS pointer, and the gateway cannot upload the content that it stands for. \
         Take it out of the commits",
        quote::names([.0])
    )]
    LfsPointer(String),
    #[error(
        "`.gitattributes` keeps {} in Git LFS, to which the gateway cannot upload, and its raw \
         bytes would break other clones. Leave the file out, or ask a person to push it",
        quote::names([.0])
    )]
    RawLfsFile(String),
    #[error("{0} merges more than two parents, which cannot be checked. Merge one at a time")]
    OctopusMerge(CommitSha),
    #[error(
        "this thread does not own the pull request's branch, so it may not merge it. Unless that \
         is a fork's, ask to take it over: call github_take_branch, or check it out, \
         {EMPTY_COMMIT} and then `git push -o take-branch`. Or ask a person to merge, or an admin \
         to set `{SETTINGS}.merge.allowUnowned`"
    )]
    UnownedMerge,
    #[error(
        "`{method}` is not allowed. Use {} (`{SETTINGS}.merge.methods`)",
        quote::names(allowed)
    )]
    MethodNotAllowed { method: MergeMethod, allowed: Vec<MergeMethod> },
    #[error(
        "no check has reported on this commit. Wait for CI, or ask an admin to set \
         `{SETTINGS}.merge.requiredChecks` to `[]` if there is none"
    )]
    NoChecks,
    #[error(
        "checks are not passing. Failing: {}. Not finished: {}. Fix them or wait, then merge \
         (`{SETTINGS}.merge.requiredChecks`)",
        quote::names(failing),
        quote::names(pending)
    )]
    ChecksNotPassing { failing: Vec<String>, pending: Vec<String> },
}

impl From<Violation> for ToolError {
    fn from(violation: Violation) -> Self {
        let coded = |code| Self::new(code, &violation);
        match &violation {
            Violation::MalformedBranch(_)
            | Violation::UnreadableBranch
            | Violation::OutsidePrefix { .. }
            | Violation::BaseBranch(_)
            | Violation::NotABranch(_)
            | Violation::ProtectedBranch(_)
            | Violation::DropsInherited { .. }
            | Violation::CaseVariant(_) => coded(ErrorCode::BranchNotAllowed),
            Violation::BaseNotAllowed { allowed, .. } => {
                coded(ErrorCode::BaseNotAllowed).with("allowed", allowed)
            }
            Violation::PathProtected(path) => coded(ErrorCode::PathProtected).with("path", path),
            Violation::NotOwned(_)
            | Violation::NotTakeable(_)
            | Violation::OwnershipUnproven(_)
            | Violation::UnownedMerge => coded(ErrorCode::BranchNotOwned),
            Violation::BranchMoved { expected, actual, .. } => {
                coded(ErrorCode::HeadMoved).with("expected", expected).with("actual", actual)
            }
            Violation::BranchDeleted(_) | Violation::StalePush(_) => coded(ErrorCode::HeadMoved),
            Violation::MethodNotAllowed { .. } => Self::invalid_input("method", &violation),
            Violation::UnrequestedRewrite(_) => Self::invalid_input("force", &violation),
            Violation::NothingBeyondBase { .. }
            | Violation::LfsPointer(_)
            | Violation::RawLfsFile(_)
            | Violation::OctopusMerge(_) => coded(ErrorCode::ToolFailed),
            Violation::NoChecks => coded(ErrorCode::ChecksNotPassing),
            Violation::ChecksNotPassing { failing, pending } => {
                coded(ErrorCode::ChecksNotPassing).with("failing", failing).with("pending", pending)
            }
        }
    }
}
