//! What notifiers are told. A store keeps each of these in the transaction that makes it true.

use novo_connections::ConnectionRecord;
use novo_journal::Intent;
use novo_notifiers::{EventType, News};
use serde_json::json;

use crate::{Approval, ApprovalStatus, gateway::approval_page};

/// That it waits for a person or, once it is decided, how.
pub fn of_approval(approval: &Approval) -> News {
    let (request, is_pending) = (&approval.request, approval.status == ApprovalStatus::Pending);
    News {
        kind: if is_pending { EventType::ApprovalRequested } else { EventType::ApprovalDecided },
        summary: request.summary.clone(),
        page: approval_page(approval.id),
        details: json!({
            "approvalId": approval.id,
            "status": approval.status,
            "tool": request.tool,
            "warning": request.warning.as_ref().filter(|_| is_pending),
            "decidedBy": approval.decider(),
            "decidedByName": approval.decision.as_ref().and_then(|it| it.by_name.as_ref()),
            "personId": request.person_id,
            "personName": request.person_name,
            "agentId": approval.agent_id,
            "agentName": request.agent_name,
            "onBehalfOf": request.on_behalf_of,
            "threadId": approval.thread_id,
            "runId": approval.run_id,
            "expiresAt": approval.expires_at,
        }),
        thread: Some(approval.thread_id),
    }
}

pub fn of_unknown_outcome(intent: &Intent) -> News {
    let repository = intent.repository.as_ref().map(|repository| &repository.name);
    let place = repository.map(|name| format!(" in {name}")).unwrap_or_default();
    News {
        kind: EventType::ActionUnknown,
        summary: format!("A call to {}{place} may or may not have happened", intent.call.name),
        page: format!("/console/actions/{}", intent.id),
        details: json!({
            "actionId": intent.id,
            "tool": intent.call.name,
            "repository": repository,
            "agentId": intent.agent,
            "threadId": intent.thread,
            "runId": intent.run,
        }),
        thread: Some(intent.thread),
    }
}

/// None unless it is broken.
pub fn of_broken_connection(connection: &ConnectionRecord) -> Option<News> {
    let (id, reason) = (connection.reference().id, connection.breakage()?);
    Some(News {
        kind: EventType::ConnectionBroken,
        summary: format!("Agents cannot use {}: {reason}", connection.name().as_str()),
        page: format!("/console/connections/{id}"),
        details: json!({"connectionId": id}),
        thread: None,
    })
}
