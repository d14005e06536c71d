#![doc = include_str!("../README.md")]

mod boundary;
mod client_push;
mod diff;
mod error;
mod evidence;
mod foreign;
mod lfs;
mod lfs_paths;
mod merge;
mod names;
mod ownership;
mod paths;
mod policy;
mod preview;
pub mod protocol;
mod push;
pub mod quote;
mod remote;
mod serving;
mod source;
mod violation;

pub use boundary::{GitBoundary, GitContext};
pub use client_push::{ClientPush, SpooledPack};
pub use diff::ShownDiff;
pub use error::GitError;
pub use evidence::PushEvidence;
pub use foreign::ForeignCommits;
pub use lfs::{LfsDownload, LfsId, LfsObject};
pub use lfs_paths::LfsPaths;
pub use merge::{Check, CheckState, MergeMethod, MergePolicy};
pub use names::{BranchName, CommitSha, MalformedBranch, MalformedSha};
pub use ownership::{check_owner, check_ownership, deleted_tip, inherited_tip};
pub use policy::GitPolicy;
pub use preview::PushPreview;
pub use push::{CheckedPush, NamedPush, PushReport, ReadyPush, UncheckedPush};
pub use remote::{
    ChangeKind, ChangedFile, Commit, FetchToken, GitRemote, Mirror, Outgoing, PackUpload, Packs,
    PatchLog, PushFailure, Quarantine, RefUpdate, Refs, Seed,
};
pub use serving::{BRANCHES_AND_TAGS, CheckedFetch, EVERY_REF, OfferedRef, OfferedRefs};
pub use source::PackSource;
pub use violation::Violation;
