#![doc = include_str!("../README.md")]

mod administration;
mod calls;
mod error;
mod gateway;
mod identity;
mod readiness;
mod records;
mod store;

pub use administration::agents::config::{Agent, AgentConfig, AgentPatch, Capabilities};
pub use administration::tool_preview::ToolPreview;
pub use administration::trail::{Refusal, record_operator_change};
pub use calls::actions::ActionView;
pub use calls::approvals::ApprovalFilter;
pub use calls::approvals::record::{
    Approval, ApprovalStatus, Decider, Decision, Request as ApprovalRequest,
};
pub use calls::limits::Limits;
pub use calls::reconciliation::Resolution;
pub use calls::session::RunAccess;
pub use calls::{CallRequest, CallStatus, ToolCall};
pub use error::GatewayError;
pub use gateway::{Gateway, GatewaySettings, Services};
pub use identity::keys::{
    IssuedKey, Key, KeyPatch, Keys, NewKey, Organization, OrganizationPatch, Role,
};
pub use identity::principal::{Admin, Approver, Principal};
pub use identity::runs::record::{NewRun, OpenedRun, Run, RunFilter, RunStatus, Thread};
pub use identity::sign_in::{OperatorLink, SignInRecord, SignInStore, SignedIn};
pub use readiness::{HealthStore, NotReady, Readiness};
pub use records::audit::{AuditEntry, AuditFilter, AuditKind, Usage};
pub use records::events::{CallSummary, Event, EventFilter, NewEvent};
pub use records::streams::{StreamSlot, TooManyStreams};
pub use store::{
    AgentStore, ApprovalStore, Batch, KeyStore, RecordStore, RunStanding, RunStore, RuntimeStore,
    WriteHistory,
};
