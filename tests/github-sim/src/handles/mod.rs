//! What tests hold to seed, change and read the simulated world. Misuse panics.

mod accounts;
mod actions;
mod browser;
mod gist;
mod installation;
mod issue;
pub(crate) mod pages;
mod pull_request;
mod quirks;
mod release;
mod repository;

pub use actions::{Workflow, WorkflowRun};
pub use browser::{Browser, BrowserError};
pub use gist::Gist;
pub use installation::Installation;
pub use issue::{Comment, Issue};
pub use pull_request::{PullRequest, Review, ReviewThread};
pub use release::Release;
pub use repository::Repository;
