//! One file for each store trait.

mod adapters;
mod agents;
mod approvals;
mod claims;
mod connections;
mod journal;
mod keys;
mod records;
mod runs;
mod uses;
mod workspaces;

type Stored<T> = Result<T, novo_primitives::StoreError>;
