//! The rows of version 0.1, and what each becomes.

use diesel::{
    prelude::*,
    sql_types::{BigInt, Bool, Nullable, Text},
};
use novo_journal::CallId;
use novo_primitives::{ActionId, AgentId, AuditId, RunId, ThreadId};
use novo_signing::Digest;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Place, at};
use crate::{
    OpenError,
    db::{Db, Fault, parse, sql},
    packing::pack_json,
    schema::{actions, approvals},
    short_keys::{call_key, key, page_key, url_key},
    stores::{NewAuditRow, StoredEvent, pack_events},
};

fn damaged(row: String, table: &'static str, error: &serde_json::Error) -> Fault {
    OpenError::DamagedRow { row, table, cause: error.to_string() }.into()
}

#[derive(QueryableByName)]
struct OldAction {
    #[diesel(sql_type = Text)]
    organization_id: String,
    #[diesel(sql_type = Text)]
    id: String,
    #[diesel(sql_type = Text)]
    agent_id: String,
    #[diesel(sql_type = Text)]
    thread_id: String,
    #[diesel(sql_type = Text)]
    call_id: String,
    #[diesel(sql_type = Text)]
    content: String,
    #[diesel(sql_type = Text)]
    status: String,
    #[diesel(sql_type = Bool)]
    is_open: bool,
    #[diesel(sql_type = Bool)]
    is_ruled_out: bool,
    #[diesel(sql_type = BigInt)]
    send_deadline: i64,
    #[diesel(sql_type = Nullable<BigInt>)]
    settled_at: Option<i64>,
    #[diesel(sql_type = Nullable<Text>)]
    retried_by: Option<String>,
    #[diesel(sql_type = Nullable<Text>)]
    url: Option<String>,
    #[diesel(sql_type = Nullable<Text>)]
    review: Option<String>,
    #[diesel(sql_type = Text)]
    intent: String,
    #[diesel(sql_type = Nullable<Text>)]
    outcome: Option<String>,
}

pub(super) fn convert_actions(db: &mut Db<'_>, query: &str, after: &Place) -> Result<(), Fault> {
    for old in sql!(db.load::<OldAction>(at!(query, after)))? {
        let intent = pack_json(old.intent.as_bytes())?;
        let outcome = old.outcome.map(|json| pack_json(json.as_bytes())).transpose()?;
        let row = (
            actions::organization.eq(db.number_of(old.organization_id.parse()?)?),
            actions::id.eq(key(old.id.parse::<ActionId>()?)),
            actions::agent_id.eq(key(old.agent_id.parse::<AgentId>()?)),
            actions::thread_id.eq(key(old.thread_id.parse::<ThreadId>()?)),
            actions::call_id.eq(call_key(&old.call_id.parse::<CallId>()?)),
            actions::content.eq(old.content.parse::<Digest>()?.as_bytes().to_vec()),
            actions::status.eq(old.status),
            actions::is_open.eq(old.is_open),
            actions::is_ruled_out.eq(old.is_ruled_out),
            actions::send_deadline.eq(old.send_deadline),
            actions::settled_at.eq(old.settled_at),
            actions::retried_by.eq(parse::<ActionId>(old.retried_by)?.map(key)),
            actions::url_key.eq(old.url.as_deref().map(url_key)),
            actions::bytes.eq(intent.bytes + outcome.as_ref().map_or(0, |packed| packed.bytes)),
            actions::review.eq(old.review),
            actions::intent.eq(intent.data),
            actions::outcome.eq(outcome.map(|packed| packed.data)),
        );
        sql!(db.execute(diesel::insert_into(actions::table).values(row)))?;
    }
    Ok(())
}

#[derive(QueryableByName)]
struct OldAuditEntry {
    #[diesel(sql_type = Text)]
    organization_id: String,
    #[diesel(sql_type = Text)]
    id: String,
    #[diesel(sql_type = Text)]
    kind: String,
    #[diesel(sql_type = Text)]
    name: String,
    #[diesel(sql_type = Nullable<Text>)]
    status: Option<String>,
    #[diesel(sql_type = Nullable<Text>)]
    agent_id: Option<String>,
    #[diesel(sql_type = Nullable<Text>)]
    run_id: Option<String>,
    #[diesel(sql_type = Nullable<Text>)]
    url: Option<String>,
    #[diesel(sql_type = Text)]
    entry: String,
}

pub(super) fn convert_audit(db: &mut Db<'_>, query: &str, after: &Place) -> Result<(), Fault> {
    let (entries, mut rows) = (sql!(db.load::<OldAuditEntry>(at!(query, after)))?, Vec::new());
    for old in &entries {
        let entry = pack_json(old.entry.as_bytes())?;
        rows.push(NewAuditRow {
            organization: db.number_of(old.organization_id.parse()?)?,
            id: key(old.id.parse::<AuditId>()?),
            kind: &old.kind,
            name: &old.name,
            status: old.status.as_deref(),
            agent_id: parse::<AgentId>(old.agent_id.clone())?.map(key),
            person_id: None,
            run_id: parse::<RunId>(old.run_id.clone())?.map(key),
            page_key: old.url.as_deref().map(page_key),
            bytes: entry.bytes,
            url: old.url.as_deref(),
            entry: entry.data,
        });
    }
    db.insert_audit_rows(&rows)
}

#[derive(QueryableByName)]
struct OldEvent {
    #[diesel(sql_type = Text)]
    organization_id: String,
    #[diesel(sql_type = Text)]
    run_id: String,
    #[diesel(sql_type = BigInt)]
    id: i64,
    #[diesel(sql_type = Text)]
    kind: String,
    #[diesel(sql_type = Nullable<Text>)]
    answers: Option<String>,
    #[diesel(sql_type = BigInt)]
    created_at: i64,
    #[diesel(sql_type = Text)]
    fields: String,
}

pub(super) fn convert_events(db: &mut Db<'_>, query: &str, after: &Place) -> Result<(), Fault> {
    let (events, mut blocks) = (sql!(db.load::<OldEvent>(at!(query, after)))?, Vec::new());
    let follows = |a: &OldEvent, b: &OldEvent| {
        (&a.organization_id, &a.run_id, a.id + 1) == (&b.organization_id, &b.run_id, b.id)
    };
    for run in events.chunk_by(follows) {
        let mut stored = Vec::with_capacity(run.len());
        for old in run {
            stored.push(StoredEvent {
                kind: old.kind.as_str().into(),
                at: old.created_at,
                answers: old.answers.as_deref().map(Into::into),
                journalled: None,
                fields: serde_json::from_str(&old.fields).map_err(|error| {
                    damaged(format!("event {} of {}", old.id, old.run_id), "old_events", &error)
                })?,
            });
        }
        let organization = db.number_of(run[0].organization_id.parse()?)?;
        pack_events(&mut blocks, organization, run[0].run_id.parse()?, run[0].id, &stored)?;
    }
    db.insert_event_blocks(&blocks)
}

#[derive(QueryableByName)]
struct OldApproval {
    #[diesel(sql_type = Text)]
    organization_id: String,
    #[diesel(sql_type = Text)]
    id: String,
    #[diesel(sql_type = Text)]
    status: String,
    #[diesel(sql_type = Nullable<Text>)]
    action_id: Option<String>,
    #[diesel(sql_type = BigInt)]
    created_at: i64,
    #[diesel(sql_type = Text)]
    request: String,
}

/// The tool that a request is for and, for a tool of GitHub's, its repository in lower case.
fn tool_and_repository(request: &str) -> serde_json::Result<(String, Option<String>)> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Request<'a> {
        tool: String,
        repository_id: Option<u64>,
        #[serde(borrow)]
        input: &'a RawValue,
    }
    #[derive(Deserialize)]
    struct Input {
        repository: String,
    }
    let Request { tool, repository_id, input } = serde_json::from_str(request)?;
    let input = repository_id.and_then(|_| serde_json::from_str::<Input>(input.get()).ok());
    Ok((tool, input.map(|input| input.repository.to_lowercase())))
}

pub(super) fn convert_approvals(db: &mut Db<'_>, query: &str, after: &Place) -> Result<(), Fault> {
    for old in sql!(db.load::<OldApproval>(at!(query, after)))? {
        let (tool, repository) = tool_and_repository(&old.request)
            .map_err(|error| damaged(format!("approval {}", old.id), "approvals", &error))?;
        let was_reported = old.status == "denied" || old.action_id.is_some();
        let added = (
            approvals::tool.eq(tool),
            approvals::repository.eq(repository),
            approvals::reported_at.eq(was_reported.then_some(old.created_at)),
        );
        let row = approvals::table.find((old.organization_id, old.id));
        sql!(db.execute(diesel::update(row).set(added)))?;
    }
    Ok(())
}
