#![doc = include_str!("../README.md")]

mod administration;
mod admission;
mod authorization;
mod calls;
mod error;
mod gateway;
mod github_callbacks;
mod identity;
pub mod news;
mod operations;
mod records;
mod store;

pub use administration::agents::config::{Agent, AgentConfig, AgentPatch, Capabilities};
pub use administration::configuration::{
    ApplyConfiguration, Configuration, ConfigurationError,
    report::{AppliedConfiguration, ConfigurationAction, ConfigurationChange},
    store::{ApplyRefusal, ConfigurationStore, ConfigurationWrite},
};
pub use administration::creation::{Creation, CreationRecord, CreationStore, CreationTicket};
pub use administration::reach::{AgentReach, Reach};
pub use administration::rule_trial::{TriedCall, TriedOutcome};
pub use administration::tool_preview::ToolPreview;
pub use administration::{Administration, github_app::AppStatus};
pub use admission::{
    bodies::{BodyRoom, NoRoom},
    streams::TooManyStreams,
};
pub use authorization::Authorization;
pub use authorization::consent::{Asking, DeviceAuthorization, OfferedAgent, Question};
pub use authorization::exchange::IssuedTokens;
pub use authorization::store::{AccessToken, Login, TokenStore};
pub use authorization::tokens::{Token, TokenFilter, TokenKeeper};
pub use calls::actions::ActionView;
pub use calls::approvals::approvers::{Approvers, Rights as ApprovalRights, SelfApproval};
pub use calls::approvals::diff::DiffPage;
pub use calls::approvals::record::{
    Approval, ApprovalStatus, Decision, FirstApproval, Overruled, Request as ApprovalRequest,
    SentCall,
};
pub use calls::approvals::scope::{Scope, ScopeOffer};
pub use calls::approvals::standing::{StandingApproval, StandingFilter};
pub use calls::approvals::viewer::MembersShare;
pub use calls::approvals::{Answering, ApprovalFilter, Choice};
pub use calls::client::{ModelClient, ToolWatch};
pub use calls::limits::Limits;
pub use calls::outcomes::{ApprovalOutcome, CallStates, WriteState};
pub use calls::providers::{AgentSetup, ToolProvider};
pub use calls::receipts::{Receipt, Received};
pub use calls::reconciliation::Resolution;
pub use calls::rules::DecidingRule;
pub use calls::run_state::RunAccess;
pub use calls::{CallRequest, CallStatus, Calls, ToolCall};
pub use error::GatewayError;
pub use gateway::{Gateway, GatewaySettings, Services};
pub use github_callbacks::GithubCallbacks;
pub use identity::keys::{IssuedKey, Key, KeyPatch, NewKey, Organization, OrganizationPatch, Role};
pub use identity::local::{LocalRun, NewLocalRun};
pub use identity::named_threads::{NamedThread, ThreadNamer};
pub use identity::people::entry::Identified;
pub use identity::people::handles::{Email, GithubLogin};
pub use identity::people::record::{
    Access, Account, GroupMapping, GroupMappingPatch, NewGroupMapping, NewPerson, Person,
    PersonPatch, PersonRole,
};
pub use identity::people::sign_in::Arrival;
pub use identity::people::store::{PeopleChange, PeopleRefusal, PeopleStore};
pub use identity::people::trip::{OidcProvider, Provider, SignInError, Trip};
pub use identity::principal::{Admin, Approver, Member, Principal};
pub use identity::runs::record::{NewRun, OpenedRun, Run, RunFilter, RunStatus, Thread};
pub use identity::sign_in::{OperatorLink, OperatorSession, SignInRecord, SignInStore, SignedIn};
pub use identity::{Identity, actor::Actor, operator_keys::Keys};
pub use operations::Operations;
pub use operations::readiness::{HealthStore, NotReady, Readiness};
pub use records::audit::{AuditEntry, AuditFilter, AuditKind};
pub use records::events::{CallSummary, Event, EventFilter, JournalledOutput, NewEvent};
pub use records::usage::{Usage, UsageCursor};
pub use records::{Records, changes::record_operator_change, trail::RefusedRequest};
pub use store::{
    AgentStore, ApprovalStore, Batch, KeyStore, RecordStore, RunStore, RuntimeStore, StandingStore,
    StoredRun, WriteHistory,
};
