#![doc = include_str!("../README.md")]

mod checkout;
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
mod quote;
mod remote;
mod service;
mod status;
mod tree;
mod violation;
mod window;

pub use checkout::{CheckedOut, Source};
pub use diff::ShownDiff;
pub use error::GitError;
pub use evidence::PushEvidence;
pub use merge::{Check, CheckState, MergeMethod, MergePolicy};
pub use names::{BranchName, CommitSha, MalformedBranch, MalformedSha};
pub use ownership::{check_owner, check_ownership};
pub use policy::GitPolicy;
pub use preview::PushPreview;
pub use push::{CheckedPush, PushReport, ReadyPush, UncheckedPush};
pub use remote::{
    ChangeKind, ChangedFile, Commit, GitRemote, Loan, Mirror, Outgoing, PackUpload, Packs,
    PatchLog, PushFailure, Quarantine, RefUpdate, Refs, Seed,
};
pub use service::{Delivery, Site, WorkspaceGit};
pub use status::{LocalChange, Status};
pub use violation::Violation;
