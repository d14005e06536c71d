//! What a notifier is told, and a webhook's form of it.

use novo_primitives::{NoticeId, ThreadId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "NotifierEvent")]
pub enum EventType {
    #[serde(rename = "approval.requested")]
    ApprovalRequested,
    #[serde(rename = "approval.decided")]
    ApprovalDecided,
    #[serde(rename = "action.unknown")]
    ActionUnknown,
    #[serde(rename = "connection.broken")]
    ConnectionBroken,
    /// Sent only when an admin asks for it.
    #[serde(rename = "notifier.test")]
    #[schemars(skip)]
    Test,
}

impl EventType {
    pub const SUBSCRIBABLE: [Self; 4] = [
        Self::ApprovalRequested,
        Self::ApprovalDecided,
        Self::ActionUnknown,
        Self::ConnectionBroken,
    ];
}

/// Something that happened. It never holds a call's input or a diff.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct News {
    #[serde(rename = "type")]
    pub kind: EventType,
    /// One line, in which an agent may have chosen words.
    pub summary: String,
    /// The path of the page where a person acts on it.
    pub page: String,
    /// An object with the other fields of a webhook's `data`.
    pub details: Value,
    /// The thread whose erasure takes it along.
    pub thread: Option<ThreadId>,
}

/// News that waits for a notifier. Its id stays the same in every attempt.
#[derive(Debug, Clone, PartialEq)]
pub struct Notice {
    pub id: NoticeId,
    pub news: News,
}

impl Notice {
    pub(crate) fn url(&self, public_url: &str) -> String {
        format!("{public_url}{}", self.news.page)
    }

    pub(crate) fn webhook_body(&self, public_url: &str) -> Value {
        let mut data = self.news.details.clone();
        data["summary"] = json!(self.news.summary);
        data["url"] = json!(self.url(public_url));
        json!({"id": self.id, "type": self.news.kind, "createdAt": self.id.created_at(), "data": data})
    }
}
