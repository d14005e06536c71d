#![doc = include_str!("../README.md")]

mod access;
mod app;
mod authorize;
mod callback;
mod change;
mod confirmation;
mod connections;
mod created_app;
mod drift;
mod error;
mod link;
mod memory;
mod probe;
mod proof;
mod record;
mod resource;
mod roles;
mod scrub;
mod secrets;
mod snapshot;
mod spending;
mod store;
mod sync;
mod token;
mod token_cache;
mod user_grant;
mod users;
mod webhook;

pub use access::{AccessChange, NotGrantableReason, SelectedRepository, UpdateConnection};
pub use app::{
    Account, AccountKind, AppError, AppRegistration, GithubApp, Installation, Minted, UserTokens,
};
pub use authorize::{AuthorizationLinks, Authorize};
pub use callback::{Callback, CallbackError, Landing, Offer};
pub use change::{Change, ChangeKind};
pub use confirmation::Confirmation;
pub use connections::Connections;
pub use created_app::{AppChoices, AppHost, AppStore, ManifestForm, STANDARD_PERMISSIONS};
pub use error::{ConnectionError, TokenError};
pub use memory::MemoryConnectionStore;
pub use probe::{AccountProbe, Probe, RepositoryProbe};
pub use proof::Candidate;
pub use record::{ConnectionRecord, ConnectionRef};
pub use resource::{
    Access, AccountSummary, AuthorizationProgress, AuthorizationStatus, GithubConnection, Problem,
    Status,
};
pub use scrub::scrub;
pub use secrets::Secrets;
pub use snapshot::{GrantSnapshot, Withdrawal};
pub use store::{ConnectionStore, Deletion, Lookup};
pub use token::{Token, TokenScope};
