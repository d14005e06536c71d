use axum::{Json, extract::State};
use novo_grants::RepositoryName;
use novo_primitives::{AgentId, ApprovalId, Name, ObjectTag, PersonId, RunId, ThreadId, Timestamp};
use novo_runtime::{
    Answering, Approval, ApprovalFilter, ApprovalRights, ApprovalStatus, Choice, Decision,
    FirstApproval, Gateway, GatewayError, Scope, ScopeOffer,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ApiError,
    extract::{AsApprover, Body, Id, Listing},
    reply::{List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add("GET /v1/approvals", "approvals.list", "List approvals", list)
        .add(
            "GET /v1/approvals/summaries",
            "approvals.listSummaries",
            "List approvals without their inputs and previews, which can be large",
            list_summaries,
        )
        .add("GET /v1/approvals/{id}", "approvals.get", "Read an approval", get)
        .add(
            "POST /v1/approvals/{id}/approve",
            "approvals.approve",
            "Let the agent repeat the call and have it sent",
            approve,
        )
        .add(
            "POST /v1/approvals/{id}/deny",
            "approvals.deny",
            "Deny a write that has not been sent",
            deny,
        )
        .add(
            "POST /v1/approvals/decide",
            "approvals.decide",
            "Approve or deny several pending calls, with a result for each",
            decide,
        )
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Filter {
    status: Option<ApprovalStatus>,
    agent_id: Option<AgentId>,
    thread_id: Option<ThreadId>,
    run_id: Option<RunId>,
    tool: Option<String>,
    repository: Option<RepositoryName>,
    /// Who asked.
    person_id: Option<PersonId>,
}

impl From<Filter> for ApprovalFilter {
    fn from(filter: Filter) -> Self {
        let Filter { status, agent_id, thread_id, run_id, tool, repository, person_id } = filter;
        Self {
            status,
            agent: agent_id,
            thread: thread_id,
            run: run_id,
            tool,
            repository,
            person: person_id,
            share: None,
        }
    }
}

async fn list(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Listing(page, filter): Listing<ApprovalId, Filter>,
) -> Reply<List<Approval>> {
    Ok(List::of(gateway.calls().approvals(&approver, filter.into(), page).await?, |approval| {
        approval.id
    }))
}

/// An approval's row in an inbox. Read the approval itself before deciding.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "object", rename = "approval_summary", rename_all = "camelCase")]
#[schemars(rename = "ApprovalSummary", transform = ObjectTag("approval_summary"))]
struct Summary {
    id: ApprovalId,
    status: ApprovalStatus,
    tool: String,
    #[serde(rename = "summary")]
    line: String,
    /// Up to 200 characters of what the call says. It is the agent's or an outsider's text.
    excerpt: String,
    warning: Option<String>,
    repository: Option<RepositoryName>,
    branch: Option<String>,
    /// Of its issue or pull request.
    number: Option<u64>,
    scopes: Vec<ScopeOffer>,
    first_approval: Option<FirstApproval>,
    decision: Option<Decision>,
    rights: Option<ApprovalRights>,
    agent_id: AgentId,
    agent_name: Option<Name>,
    person_id: Option<PersonId>,
    person_name: Option<Name>,
    on_behalf_of: Option<Name>,
    /// The piece of work.
    thread_id: ThreadId,
    run_id: RunId,
    expires_at: Timestamp,
    created_at: Timestamp,
}

impl From<Approval> for Summary {
    fn from(approval: Approval) -> Self {
        let excerpt = approval.request.excerpt();
        let subject = approval.request.subject.unwrap_or_default();
        Self {
            id: approval.id,
            status: approval.status,
            tool: approval.request.tool,
            line: approval.request.summary,
            excerpt,
            warning: approval.request.warning,
            repository: approval.request.repository,
            branch: subject.branch,
            number: subject.number,
            scopes: approval.request.scopes,
            first_approval: approval.first_approval,
            decision: approval.decision,
            rights: approval.rights,
            agent_id: approval.agent_id,
            agent_name: approval.request.agent_name,
            person_id: approval.request.person_id,
            person_name: approval.request.person_name,
            on_behalf_of: approval.request.on_behalf_of,
            thread_id: approval.thread_id,
            run_id: approval.run_id,
            expires_at: approval.expires_at,
            created_at: approval.created_at,
        }
    }
}

async fn list_summaries(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Listing(page, filter): Listing<ApprovalId, Filter>,
) -> Reply<List<Summary>> {
    let (gateway, approver, filter) = (&gateway, &approver, &ApprovalFilter::from(filter));
    let summaries = |page| async move {
        gateway
            .calls()
            .approvals(approver, filter.clone(), page)
            .await
            .map(|page| page.map(Summary::from))
    };
    let id = |summary: &Summary| summary.id;
    Ok(List::of(page.gather(id, summaries).await?, id))
}

async fn get(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Id(id): Id<ApprovalId>,
) -> Reply<Approval> {
    Ok(Json(gateway.calls().approval(&approver, id).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "ApprovalConsent")]
struct Consent {
    reason: Option<String>,
    /// One of the approval's `scopes`. Left out, it is `call`.
    scope: Option<Scope>,
    /// If the approval's status is another, the answer is 409 and says who decided.
    expected_status: Option<ApprovalStatus>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "ApprovalDecision")]
struct Denial {
    /// The agent is shown the reason of a denial.
    reason: Option<String>,
    /// If the approval's status is another, the answer is 409 and says who decided.
    expected_status: Option<ApprovalStatus>,
}

async fn approve(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Id(id): Id<ApprovalId>,
    Body(Consent { reason, scope, expected_status }, _room): Body<Consent>,
) -> Reply<Approval> {
    let choice = Choice::Approve(scope.unwrap_or_default());
    let answering = Answering { choice, reason, expected_status };
    Ok(Json(gateway.calls().decide(&approver, id, answering).await?))
}

async fn deny(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Id(id): Id<ApprovalId>,
    Body(Denial { reason, expected_status }, _room): Body<Denial>,
) -> Reply<Approval> {
    let answering = Answering { choice: Choice::Deny, reason, expected_status };
    Ok(Json(gateway.calls().decide(&approver, id, answering).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ApprovalBatch")]
struct Batch {
    /// Up to 100.
    ids: Vec<ApprovalId>,
    decision: Verb,
    reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Verb {
    Approve,
    Deny,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "object", rename = "approval_results")]
#[schemars(rename = "ApprovalResults", transform = ObjectTag("approval_results"))]
struct Results {
    /// In the order of `ids`.
    data: Vec<Outcome>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ApprovalResult")]
struct Outcome {
    id: ApprovalId,
    /// The approval's status now, if it could be read.
    status: Option<ApprovalStatus>,
    decision: Option<Decision>,
    /// Why this request did not decide it.
    error: Option<ApiError>,
}

async fn decide(
    State(gateway): State<Gateway>,
    AsApprover(approver): AsApprover,
    Body(Batch { ids, decision, reason }, _room): Body<Batch>,
) -> Reply<Results> {
    let (choice, wanted) = match decision {
        Verb::Approve => (Choice::Approve(Scope::Call), ApprovalStatus::Approved),
        Verb::Deny => (Choice::Deny, ApprovalStatus::Denied),
    };
    let results = gateway.calls().decide_pending(&approver, &ids, choice, reason).await?;
    let outcomes = ids.into_iter().zip(results).map(|(id, result)| {
        let (status, decision) = match &result {
            Ok(None) => (Some(ApprovalStatus::Pending), None),
            Ok(decision) => (Some(wanted), decision.clone()),
            Err(GatewayError::ApprovalClosed(status, decision)) => {
                (Some(*status), decision.as_deref().cloned())
            }
            Err(_) => (None, None),
        };
        Outcome { id, status, decision, error: result.err().map(ApiError::from) }
    });
    Ok(Json(Results { data: outcomes.collect() }))
}
