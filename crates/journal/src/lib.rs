#![doc = include_str!("../README.md")]

mod action;
mod call_id;
mod journal;
mod note;
mod outcome;
mod store;
mod subject;

pub use action::{
    Action, ActionStatus, Evidence, Intent, Provenance, Resolver, Review, Takeover, ToolUse,
    Verdict,
};
pub use call_id::CallId;
pub use journal::{Claim, Journal, Settlement};
pub use note::{Note, NoteKey};
pub use outcome::Outcome;
pub use store::{
    ActionFilter, Authority, Budget, ClaimRefusal, Conditions, JournalStore, OwnedBranch, WriteKey,
};
pub use subject::{Job, Routine, Subject};
