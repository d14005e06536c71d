//! Counts of calls, which outlast the audit trail.

use std::{fmt, str::FromStr, time::Duration};

use novo_primitives::{AgentId, ObjectTag, OrganizationId, Page, Timestamp};
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::DeserializeFromStr;

use crate::{Admin, GatewayError, Records};

const DEFAULT_PERIOD: Duration = Duration::from_hours(29 * 24);

/// How often one agent called one tool on one UTC day.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "usage", rename_all = "camelCase")]
#[schemars(rename = "Usage", transform = ObjectTag("usage"))]
pub struct Usage {
    #[serde(skip)]
    pub organization: OrganizationId,
    pub day: String,
    pub agent_id: AgentId,
    pub tool: String,
    pub calls: i64,
    /// The writes that took effect outside the workspace, also those that were found later.
    pub writes: i64,
    pub failures: i64,
}

impl Usage {
    /// Callers choose the tools' names, so nothing else bounds the list. Each item is small.
    pub const MAX_IN_PAGE: usize = 50_000;
}

/// The last item of a page of usage.
#[derive(Debug, Clone, PartialEq, Eq, DeserializeFromStr)]
pub struct UsageCursor {
    pub day: String,
    pub agent: AgentId,
    pub tool: String,
}

impl UsageCursor {
    pub fn at(usage: &Usage) -> Self {
        Self { day: usage.day.clone(), agent: usage.agent_id, tool: usage.tool.clone() }
    }
}

impl fmt::Display for UsageCursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}/{}", self.day, self.agent, self.tool)
    }
}

impl FromStr for UsageCursor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (day, rest) = text.split_once('/')?;
            let (agent, tool) = rest.split_once('/')?;
            Some(Self { day: day.into(), agent: agent.parse().ok()?, tool: tool.into() })
        };
        parse().ok_or("send the `nextCursor` of the page before")
    }
}

impl Records<'_> {
    /// From the day of `since` to the day of `until`, both included. By default, the last 30 days.
    pub async fn usage(
        self,
        admin: &Admin,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
        after: Option<UsageCursor>,
    ) -> Result<Page<Usage>, GatewayError> {
        let until = until.unwrap_or_else(|| self.gateway.ambient().now());
        let since = since.unwrap_or(until - DEFAULT_PERIOD);
        self.recorder().flush().await;
        Ok(self
            .gateway
            .store()
            .usage(admin.organization(), since.day(), until.day(), after)
            .await?)
    }
}
