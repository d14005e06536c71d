//! What tests hold to seed, change and read the simulated world. Misuse panics.

mod accounts;
mod browser;
mod installation;
mod issue;
mod pull_request;
mod repository;

pub use browser::{Browser, BrowserError};
pub use installation::Installation;
pub use issue::{Comment, Issue};
pub use pull_request::PullRequest;
pub use repository::Repository;
