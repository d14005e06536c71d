#![doc = include_str!("../README.md")]

mod merge;
mod names;
mod ownership;
mod paths;
mod policy;
mod violation;

pub use merge::{Check, CheckState, MergeMethod, MergePolicy, RequiredChecks};
pub use names::{BranchName, CommitSha, MalformedBranch, MalformedSha};
pub use ownership::{check_owner, check_ownership};
pub use policy::GitPolicy;
pub use violation::Violation;
