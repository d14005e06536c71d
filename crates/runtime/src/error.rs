use novo_adapters::AdapterError;
use novo_grants::RepositoryChoice;
use novo_journal::{ActionStatus, CallId};
use novo_primitives::{InvalidField, StoreError};

use crate::{ApprovalStatus, Decision, Organization, RunStatus, SignInError};

/// Why the gateway refused a request. What became of a tool call is not an error: it is in the
/// [`ToolCall`](crate::ToolCall).
#[derive(Debug, Clone, thiserror::Error)]
pub enum GatewayError {
    #[error("{0}")]
    Unauthenticated(&'static str),
    #[error("this credential may not do that. Use {0}")]
    Forbidden(&'static str),
    /// The caller may see an approval, and may not decide it.
    #[error("{0}")]
    NotYours(&'static str),
    #[error("there is no such {0} in this organization. Check the id")]
    NotFound(&'static str),
    #[error("`{field}`: there is no such {kind} in this organization. Choose another")]
    NoSuchReference { field: &'static str, kind: &'static str },
    #[error(transparent)]
    Invalid(#[from] InvalidField),
    #[error(
        "`capabilities.github.repositories`: the connection does not grant {}. Leave that out, or \
         grant it on the connection first",
        .0.iter().map(RepositoryChoice::as_str).collect::<Vec<_>>().join(", ")
    )]
    BeyondConnection(Vec<RepositoryChoice>),
    #[error(
        "it has changed and is now at `configVersion` {0}. Read it again, then repeat the change"
    )]
    StaleVersion(u32),
    #[error("the call id `{0}` was used for another input in this thread. Use a new id")]
    IdempotencyConflict(CallId),
    #[error(
        "this organization has that {0} already. Change the one that is listed, or delete it if its login or address has passed to somebody else"
    )]
    AlreadyListed(&'static str),
    #[error(
        "that would leave no admin who can sign in. Make somebody else an admin, and have them sign in first"
    )]
    LastAdmin,
    #[error("the agent is disabled. An admin can enable it")]
    AgentDisabled,
    #[error("the run is {0}. Open a new run with the same `threadId`")]
    RunEnded(RunStatus),
    #[error("{}", closed(*.0, .1.as_deref()))]
    ApprovalClosed(ApprovalStatus, Option<Box<Decision>>),
    #[error("the action's outcome is not unknown, so there is nothing to resolve")]
    NothingToResolve(ActionStatus),
    #[error(
        "nothing was done, because this browser has since signed in to “{}”. Reload the page to work there",
        .0.name
    )]
    OrganizationChanged(Box<Organization>),
    #[error("the call was interrupted. Repeat it with the same id to learn what became of it")]
    Interrupted,
    #[error(transparent)]
    SignIn(#[from] SignInError),
    #[error(transparent)]
    Adapter(#[from] AdapterError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

fn closed(status: ApprovalStatus, decision: Option<&Decision>) -> String {
    match (status, decision) {
        (ApprovalStatus::Pending, _) => "the approval is still pending. Read it again".to_owned(),
        (ApprovalStatus::Expired, _) | (_, None) => format!(
            "the approval is already {status}. If the agent repeats an expired call, a new one opens"
        ),
        (_, Some(Decision { by, by_name, at, .. })) => {
            let who = by_name.as_ref().map_or(by.to_string(), |name| format!("{name} ({by})"));
            let at = at.whole_seconds();
            format!("the approval is already {status}, by {who} at {at}. Yours changed nothing")
        }
    }
}
