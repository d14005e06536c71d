#![doc = include_str!("../README.md")]

mod actions;
mod agent;
mod agents;
mod approval;
mod approvals;
mod audit;
mod call;
mod error;
mod events;
mod fresh;
mod gateway;
mod keys;
mod limits;
mod metrics;
mod principal;
mod profile;
mod readiness;
mod reconciliation;
mod recorder;
mod run;
mod run_log;
mod runs;
mod session;
mod sign_in;
mod store;
mod streams;
mod tool_preview;
mod trail;

pub use actions::ActionView;
pub use agent::{Agent, AgentConfig, AgentPatch, Capabilities};
pub use approval::{Approval, ApprovalStatus, Decider, Decision, Request as ApprovalRequest};
pub use approvals::ApprovalFilter;
pub use audit::{AuditEntry, AuditFilter, AuditKind, Usage};
pub use call::{CallRequest, CallStatus, ToolCall};
pub use error::GatewayError;
pub use events::{CallSummary, Event, EventFilter, NewEvent};
pub use gateway::{Gateway, GatewaySettings, Services};
pub use keys::{IssuedKey, Key, KeyPatch, Keys, NewKey, Organization, OrganizationPatch, Role};
pub use limits::Limits;
pub use principal::{Admin, Approver, Principal};
pub use readiness::{HealthStore, NotReady, Readiness};
pub use reconciliation::Resolution;
pub use run::{NewRun, OpenedRun, Run, RunFilter, RunStatus, Thread};
pub use session::RunAccess;
pub use sign_in::{OperatorLink, SignInRecord, SignInStore, SignedIn};
pub use store::{
    AgentStore, ApprovalStore, Batch, KeyStore, RecordStore, RunStanding, RunStore, RuntimeStore,
    WriteHistory,
};
pub use streams::{StreamSlot, TooManyStreams};
pub use tool_preview::ToolPreview;
pub use trail::{Refusal, record_operator_change};
