#![doc = include_str!("../README.md")]

mod choice;
mod grant;
mod permissions;
mod permit;
mod person;
mod repository;

pub use choice::{RepositoryChoice, RepositoryPattern};
pub use grant::{ConnectionGrant, Grant, Refusal};
pub use permissions::{Level, Permission, Permissions};
pub use permit::{InstallationId, Permit, Scope};
pub use person::{GithubUser, RepositoryRole};
pub use repository::{
    Login, MalformedName, Repository, RepositoryId, RepositoryName, RepositorySet,
};
