#![doc = include_str!("../README.md")]

mod boundary;
mod diff;
mod error;
mod evidence;
mod merge;
mod names;
mod ownership;
mod paths;
mod policy;
mod preview;
mod push;
pub mod quote;
mod remote;
mod source;
mod violation;

pub use boundary::{GitBoundary, GitContext};
pub use diff::ShownDiff;
pub use error::GitError;
pub use evidence::PushEvidence;
pub use merge::{Check, CheckState, MergeMethod, MergePolicy};
pub use names::{BranchName, CommitSha, MalformedBranch, MalformedSha};
pub use ownership::{check_owner, check_ownership};
pub use policy::GitPolicy;
pub use preview::PushPreview;
pub use push::{CheckedPush, NamedPush, PushReport, ReadyPush, UncheckedPush};
pub use remote::{
    ChangeKind, ChangedFile, Commit, FetchToken, GitRemote, Mirror, Outgoing, PackUpload, Packs,
    PatchLog, PushFailure, Quarantine, RefUpdate, Refs, Seed,
};
pub use source::PackSource;
pub use violation::Violation;
