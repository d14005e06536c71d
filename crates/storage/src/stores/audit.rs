//! The audit trail. A call's entry is its one row; its input and output are with the run's events.

#![expect(clippy::ref_option_ref, reason = "diesel's derive takes a reference to each field")]

use diesel::{
    prelude::*,
    sql_types::{Integer, Nullable, Text},
};
use novo_primitives::{
    AgentId, AuditId, OrganizationId, Page, PageRequest, PersonId, RunId, Timestamp,
};
use novo_runtime::{AuditEntry, AuditFilter, AuditKind};

use crate::{
    db::{Db, Fault, index_condition, insert_all, page_by_key, sql},
    packing::{pack, unpack},
    schema::audit,
    short_keys::{blank_id, id_of, key, page_key},
};

/// Stands for the time that an entry's id holds.
const TIME_OF_ID: Timestamp = Timestamp::from_unix_micros(0);

diesel::define_sql_function! {
    fn substr(text: Nullable<Text>, from: Integer, characters: Integer) -> Nullable<Text>;
}

diesel::define_sql_function! {
    fn lower(text: Nullable<Text>) -> Nullable<Text>;
}

#[derive(Insertable)]
#[diesel(table_name = audit, treat_none_as_default_value = false)]
pub(crate) struct NewAuditRow<'a> {
    pub(crate) organization: i64,
    pub(crate) id: Vec<u8>,
    pub(crate) kind: &'a str,
    pub(crate) name: &'a str,
    pub(crate) status: Option<&'a str>,
    pub(crate) agent_id: Option<Vec<u8>>,
    pub(crate) person_id: Option<Vec<u8>>,
    pub(crate) run_id: Option<Vec<u8>>,
    pub(crate) page_key: Option<Vec<u8>>,
    pub(crate) bytes: i64,
    pub(crate) url: Option<&'a str>,
    pub(crate) entry: Vec<u8>,
}

#[derive(Queryable, Selectable)]
#[diesel(table_name = audit)]
struct AuditRow {
    id: Vec<u8>,
    name: String,
    status: Option<String>,
    agent_id: Option<Vec<u8>>,
    run_id: Option<Vec<u8>>,
    url: Option<String>,
    entry: Vec<u8>,
}

impl<'a> NewAuditRow<'a> {
    /// What has a column is left out of the JSON.
    fn new(organization: i64, entry: &'a AuditEntry) -> Result<Self, Fault> {
        let has_time_of_id = entry.created_at == entry.id.created_at();
        let rest = pack(&AuditEntry {
            id: blank_id(),
            organization_id: blank_id(),
            name: String::new(),
            status: None,
            agent_id: None,
            run_id: None,
            url: None,
            created_at: if has_time_of_id { TIME_OF_ID } else { entry.created_at },
            ..entry.clone()
        })?;
        let url = entry.url.as_deref();
        Ok(Self {
            organization,
            id: key(entry.id),
            kind: entry.kind.into(),
            name: &entry.name,
            status: entry.status.as_deref(),
            agent_id: entry.agent_id.map(key),
            person_id: entry.person_id.map(key),
            run_id: entry.run_id.map(key),
            page_key: url.map(page_key),
            bytes: rest.bytes + i64::try_from(url.map_or(0, str::len))?,
            url,
            entry: rest.data,
        })
    }
}

impl AuditRow {
    fn into_entry(self, organization_id: OrganizationId) -> Result<AuditEntry, Fault> {
        let (id, rest): (AuditId, AuditEntry) = (id_of(&self.id)?, unpack(&self.entry)?);
        Ok(AuditEntry {
            id,
            organization_id,
            name: self.name,
            status: self.status,
            agent_id: self.agent_id.as_deref().map(id_of).transpose()?,
            run_id: self.run_id.as_deref().map(id_of).transpose()?,
            url: self.url,
            created_at: if rest.created_at == TIME_OF_ID {
                id.created_at()
            } else {
                rest.created_at
            },
            ..rest
        })
    }
}

impl Db<'_> {
    pub(super) fn append_audit(&mut self, entries: &[AuditEntry]) -> Result<(), Fault> {
        let mut rows = Vec::with_capacity(entries.len());
        for entry in entries {
            rows.push(NewAuditRow::new(self.number_of(entry.organization_id)?, entry)?);
        }
        self.insert_audit_rows(&rows)
    }

    pub(crate) fn insert_audit_rows(&mut self, rows: &[NewAuditRow<'_>]) -> Result<(), Fault> {
        Ok(insert_all!(self, audit::table, rows)?)
    }

    pub(super) fn has_audit_entry(&mut self, entry: &AuditEntry) -> Result<bool, Fault> {
        let row = audit::table.find((self.number_of(entry.organization_id)?, key(entry.id)));
        Ok(sql!(self.get_result(diesel::select(diesel::dsl::exists(row))))?)
    }

    pub(super) fn audit_entries(
        &mut self,
        organization: OrganizationId,
        filter: &AuditFilter,
        page: PageRequest<AuditId>,
    ) -> Result<Page<AuditEntry>, Fault> {
        let (number, db) = (self.number_of(organization)?, self);
        let rows = page_by_key!(db, audit, AuditRow, page,
            audit::organization.eq(number), Vec<u8>: page.cursor.map(key), [audit::bytes],
            filter.kind => |kind: AuditKind| audit::kind.eq(<&str>::from(kind)),
            filter.kind.filter(|&kind| kind != AuditKind::ToolCall) => |_| index_condition("kind <> 'tool_call'"),
            filter.status.as_deref().filter(|&status| status != "completed") => |_| index_condition("status <> 'completed'"),
            filter.name.as_deref() => |name| audit::name.eq(name),
            filter.status.as_deref() => |status| audit::status.eq(status),
            filter.agent => |agent: AgentId| audit::agent_id.eq(key(agent)),
            filter.person => |person: PersonId| audit::person_id.eq(key(person)),
            filter.run => |run: RunId| audit::run_id.eq(key(run)),
            filter.url.as_deref().or(filter.page_url.as_deref()) => |url: &str| audit::page_key.eq(page_key(url)),
            filter.url.as_deref() => |url| audit::url.eq(url),
            filter.page_url.as_deref() => |url: &str| {
                let url = url.to_ascii_lowercase();
                let start = format!("{url}#");
                let length = i32::try_from(start.chars().count()).unwrap_or(i32::MAX);
                lower(audit::url).eq(url).or(substr(lower(audit::url), 1, length).eq(start))
            },
            filter.since => |time| audit::id.ge(key(AuditId::first_at(time))),
            filter.until => |time| audit::id.lt(key(AuditId::first_at(time))),
        );
        rows.try_map(|row| row.into_entry(organization))
    }
}
