//! One file for each store trait.

mod adapters;
mod agents;
mod approvals;
mod audit;
mod claims;
mod configuration;
mod connections;
mod created_app;
mod creations;
mod events;
mod health;
mod journal;
mod keys;
mod notes;
mod notifiers;
mod people;
mod records;
mod retention;
mod runs;
mod sign_ins;
mod standing;
mod tokens;
mod uses;
mod workspaces;

pub(crate) use approvals::is_undone as is_undone_approval;
pub(crate) use audit::NewAuditRow;
pub(crate) use events::{StoredEvent, pack_events};

type Stored<T> = Result<T, novo_primitives::StoreError>;
