//! `novo approvals`. It goes through a running gateway, so each decision is some key's.

use std::time::Duration;

use anyhow::{Context, bail};
use clap::{Args, Subcommand, builder::PossibleValuesParser};
use hyper::Method;
use novo_primitives::{ApprovalId, PageRequest};
use novo_replies::visible;
use serde_json::{Value, json};
use tokio::time::timeout;
use url::form_urlencoded;

use crate::{
    output::{Output, table},
    remote::{Remote, RemoteSettings, text_of},
};

const STATUSES: [&str; 4] = ["pending", "approved", "denied", "expired"];
const TIMEOUT: Duration = Duration::from_secs(30);
/// What `show` prints, in this order.
const SHOWN_FIELDS: [&str; 14] = [
    "id",
    "status",
    "summary",
    "warning",
    "tool",
    "agentName",
    "agentId",
    "onBehalfOf",
    "expiresAt",
    "coversRun",
    "pinnedSha",
    "decision",
    "input",
    "preview",
];

#[derive(Args)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,

    #[command(flatten)]
    remote: RemoteSettings,

    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum Action {
    /// List approvals, newest first; this is the default
    List {
        #[arg(long, default_value = STATUSES[0], value_parser = PossibleValuesParser::new(STATUSES))]
        status: String,
    },
    /// Show exactly what a write would do
    Show { id: ApprovalId },
    /// Let the agent repeat its call and have it sent
    Approve(Decision),
    /// Deny a write that has not been sent
    Deny(Decision),
}

#[derive(Args)]
struct Decision {
    id: ApprovalId,

    /// Why; the agent is shown the reason of a denial
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

pub(crate) async fn run(Arguments { action, remote, output }: Arguments) -> anyhow::Result<()> {
    let remote = remote.connect()?;
    let (json, lines) = match action.unwrap_or(Action::List { status: STATUSES[0].into() }) {
        Action::List { status } if output.json => list(&remote, "/v1/approvals", &status).await?,
        Action::List { status } => list(&remote, "/v1/approvals/summaries", &status).await?,
        Action::Show { id } => show(&remote, id).await?,
        Action::Approve(decision) => decide(&remote, "approve", decision).await?,
        Action::Deny(decision) => decide(&remote, "deny", decision).await?,
    };
    Ok(output.print(&json, lines)?)
}

async fn list(remote: &Remote, path: &str, status: &str) -> anyhow::Result<(Value, Vec<String>)> {
    let (mut approvals, mut cursor) = (Vec::new(), String::new());
    let limit = PageRequest::<()>::MAX_LIMIT.to_string();
    loop {
        let query = [("status", status), ("limit", limit.as_str()), ("cursor", cursor.as_str())];
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
        let page = ask(remote, &format!("{path}?{query}"), None).await?;
        approvals.extend(page["data"].as_array().into_iter().flatten().cloned());
        let Some(next) = page["nextCursor"].as_str() else { break };
        next.clone_into(&mut cursor);
    }
    let header = ["ID", "CREATED", "SUMMARY", "WARNING"].map(String::from);
    let row = |approval: &Value| {
        ["id", "createdAt", "summary", "warning"].map(|name| plain(&approval[name]))
    };
    let lines = if approvals.is_empty() {
        vec![format!("No approval is {status}.")]
    } else {
        table([header].into_iter().chain(approvals.iter().map(row)))
    };
    Ok((approvals.into(), lines))
}

async fn show(remote: &Remote, id: ApprovalId) -> anyhow::Result<(Value, Vec<String>)> {
    let approval = ask(remote, &format!("/v1/approvals/{id}"), None).await?;
    let mut lines = Vec::new();
    for name in SHOWN_FIELDS.into_iter().filter(|name| !approval[name].is_null()) {
        outline(&mut lines, "", name, &approval[name]);
    }
    Ok((approval, lines))
}

async fn decide(
    remote: &Remote,
    verb: &str,
    Decision { id, reason }: Decision,
) -> anyhow::Result<(Value, Vec<String>)> {
    let path = format!("/v1/approvals/{id}/{verb}");
    let approval = ask(remote, &path, Some(json!({"reason": reason}))).await?;
    let line = format!("{}: {}", plain(&approval["status"]), plain(&approval["summary"]));
    Ok((approval, vec![line]))
}

/// Posts `body`, or without one reads `path`.
async fn ask(remote: &Remote, path: &str, body: Option<Value>) -> anyhow::Result<Value> {
    let request = remote.request(if body.is_some() { Method::POST } else { Method::GET }, path);
    let exchange = async {
        let response =
            remote.send(request, body.map(|body| body.to_string()).unwrap_or_default()).await?;
        anyhow::Ok((response.status(), text_of(response).await?))
    };
    let (status, text) =
        timeout(TIMEOUT, exchange).await.with_context(|| remote.unreachable())??;
    let body: Value = serde_json::from_str(&text).unwrap_or_default();
    match &body["error"]["message"] {
        Value::Null if status.is_success() && body["object"].is_string() => Ok(body),
        Value::Null => bail!("the answer, {status}, is not a gateway's. Check NOVO_URL"),
        message => bail!("{}", plain(message)),
    }
}

/// Each line of a text is marked, so that none can pass for a field.
fn outline(lines: &mut Vec<String>, indent: &str, name: &str, value: &Value) {
    let (label, deeper) = (format!("{indent}{}:", harmless(name)), format!("{indent}  "));
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            lines.push(label);
            for (name, field) in fields {
                outline(lines, &deeper, name, field);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            lines.push(label);
            for (place, item) in (1..).zip(items) {
                outline(lines, &deeper, &place.to_string(), item);
            }
        }
        Value::String(text) if text.contains('\n') => {
            lines.push(label);
            let text = text.replace("\r\n", "\n");
            lines.extend(text.split('\n').map(|line| format!("{deeper}| {}", harmless(line))));
        }
        Value::Null => lines.push(format!("{label} null")),
        _ => lines.push(format!("{label} {}", plain(value))),
    }
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => harmless(text),
        other => other.to_string(),
    }
}

/// A model wrote this text, and a terminal would obey the control characters in it.
fn harmless(text: &str) -> String {
    visible(text, usize::MAX).into()
}
