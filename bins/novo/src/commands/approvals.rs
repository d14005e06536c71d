//! `novo approvals`. It goes through a running gateway, so each decision is some key's.

use std::time::Duration;

use clap::{Args, Subcommand, builder::PossibleValuesParser};
use hyper::Method;
use novo_primitives::{ApprovalId, PageRequest, PersonId, StandingApprovalId};
use serde_json::{Value, json};
use url::form_urlencoded;

use crate::{
    output::{Output, harmless, plain, table},
    remote::{Remote, RemoteSettings},
};

const STATUSES: [&str; 4] = ["pending", "approved", "denied", "expired"];
const SCOPES: [&str; 4] = ["call", "branch", "triage", "tool"];
const TIMEOUT: Duration = Duration::from_secs(30);
/// What `show` prints, in this order.
const SHOWN_FIELDS: [&str; 20] = [
    "id",
    "status",
    "summary",
    "warning",
    "tool",
    "agentName",
    "agentId",
    "personName",
    "personId",
    "onBehalfOf",
    "expiresAt",
    "coversRun",
    "rule",
    "scopes",
    "pinnedSha",
    "rights",
    "firstApproval",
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

        /// Only what this person asked for
        #[arg(long, value_name = "ID")]
        person: Option<PersonId>,
    },
    /// Show exactly what a write would do
    Show { id: ApprovalId },
    /// Let the agent repeat its call and have it sent
    Approve {
        #[command(flatten)]
        decision: Decision,

        /// Also let the thread's further calls of this kind through; `show` says what each covers
        #[arg(long, value_parser = PossibleValuesParser::new(SCOPES))]
        scope: Option<String>,
    },
    /// Deny a write that is waiting
    Deny {
        #[command(flatten)]
        decision: Decision,

        /// Also if it has been approved, as long as it has not been sent
        #[arg(long)]
        take_back: bool,
    },
    /// List the standing approvals that are in force
    Standing,
    /// Withdraw a standing approval
    Withdraw { id: StandingApprovalId },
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
    let (json, lines) =
        match action.unwrap_or(Action::List { status: STATUSES[0].into(), person: None }) {
            Action::List { status, person } => list(&remote, &status, person, output.json).await?,
            Action::Show { id } => show(&remote, id).await?,
            Action::Approve { decision, scope } => {
                let body = json!({"scope": scope, "expectedStatus": "pending"});
                decide(&remote, "approve", decision, body).await?
            }
            Action::Deny { decision, take_back } => {
                let body = json!({"expectedStatus": (!take_back).then_some("pending")});
                decide(&remote, "deny", decision, body).await?
            }
            Action::Standing => list_standing(&remote).await?,
            Action::Withdraw { id } => {
                let path = format!("/v1/standing-approvals/{id}");
                (
                    remote.ask(Method::DELETE, &path, None, TIMEOUT).await?,
                    vec![format!("withdrawn: {id}")],
                )
            }
        };
    Ok(output.print(&json, lines)?)
}

async fn list(
    remote: &Remote,
    status: &str,
    person: Option<PersonId>,
    is_whole: bool,
) -> anyhow::Result<(Value, Vec<String>)> {
    let path = if is_whole { "/v1/approvals" } else { "/v1/approvals/summaries" };
    let person = person.map(|id| id.to_string());
    let mut filter = vec![("status", status)];
    filter.extend(person.as_deref().map(|id| ("personId", id)));
    let approvals = all_pages(remote, path, &filter).await?;
    let columns = [
        ("ID", "/id"),
        ("CREATED", "/createdAt"),
        ("ASKED BY", "/personName"),
        ("DECIDED BY", "/decision/byName"),
        ("SUMMARY", "/summary"),
        ("WARNING", "/warning"),
    ];
    Ok(tabulated(approvals, columns, format!("No approval is {status}.")))
}

async fn list_standing(remote: &Remote) -> anyhow::Result<(Value, Vec<String>)> {
    let in_force = all_pages(remote, "/v1/standing-approvals", &[]).await?;
    let columns = [
        ("ID", "/id"),
        ("THREAD", "/threadId"),
        ("ASKED BY", "/personName"),
        ("APPROVER", "/approvedBy"),
        ("APPROVER'S NAME", "/approvedByName"),
        ("COVERS", "/description"),
    ];
    Ok(tabulated(in_force, columns, "No standing approval is in force.".to_owned()))
}

async fn all_pages(
    remote: &Remote,
    path: &str,
    filter: &[(&str, &str)],
) -> anyhow::Result<Vec<Value>> {
    let (mut items, mut cursor) = (Vec::new(), String::new());
    let limit = PageRequest::<()>::MAX_LIMIT.to_string();
    loop {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(filter)
            .extend_pairs([("limit", &limit), ("cursor", &cursor)])
            .finish();
        let page = remote.ask(Method::GET, &format!("{path}?{query}"), None, TIMEOUT).await?;
        items.extend(page["data"].as_array().into_iter().flatten().cloned());
        let Some(next) = page["nextCursor"].as_str() else { return Ok(items) };
        next.clone_into(&mut cursor);
    }
}

/// Each column is a heading and a JSON pointer.
fn tabulated(
    items: Vec<Value>,
    columns: [(&str, &str); 6],
    if_none: String,
) -> (Value, Vec<String>) {
    let header = columns.map(|(heading, _)| heading.to_owned());
    let row =
        |item: &Value| columns.map(|(_, field)| item.pointer(field).map(plain).unwrap_or_default());
    let lines = if items.is_empty() {
        vec![if_none]
    } else {
        table([header].into_iter().chain(items.iter().map(row)))
    };
    (items.into(), lines)
}

async fn show(remote: &Remote, id: ApprovalId) -> anyhow::Result<(Value, Vec<String>)> {
    let approval = remote.ask(Method::GET, &format!("/v1/approvals/{id}"), None, TIMEOUT).await?;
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
    mut body: Value,
) -> anyhow::Result<(Value, Vec<String>)> {
    let path = format!("/v1/approvals/{id}/{verb}");
    body["reason"] = json!(reason);
    let approval = remote.ask(Method::POST, &path, Some(body), TIMEOUT).await?;
    let line = format!("{}: {}", plain(&approval["status"]), plain(&approval["summary"]));
    Ok((approval, vec![line]))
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
