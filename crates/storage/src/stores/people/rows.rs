//! People and mapped groups, as rows.

use diesel::prelude::*;
use novo_primitives::Timestamp;
use novo_runtime::{Account, GroupMapping, Person};
use serde_json::json;

use crate::{
    db::{Fault, from_json, parse, text, time},
    schema::{group_mappings, people},
};

#[derive(Queryable, Selectable, Insertable, AsChangeset)]
#[diesel(table_name = people, primary_key(organization_id, id))]
#[diesel(treat_none_as_null = true, treat_none_as_default_value = false)]
pub(super) struct PersonRow {
    organization_id: String,
    id: String,
    name: String,
    github_login: Option<String>,
    email: Option<String>,
    role: Option<String>,
    agent_ids: String,
    enabled: bool,
    stable_id: Option<String>,
    account: Option<String>,
    group_names: String,
    last_signed_in_at: Option<i64>,
    created_at: i64,
}

impl From<&Person> for PersonRow {
    fn from(person: &Person) -> Self {
        Self {
            organization_id: person.organization.to_string(),
            id: person.id.to_string(),
            name: person.name.to_string(),
            github_login: text(person.github_login.as_ref()),
            email: text(person.email.as_ref()),
            role: text(person.role),
            agent_ids: json!(person.agent_ids).to_string(),
            enabled: person.enabled,
            stable_id: person.account.as_ref().map(Account::stable_id),
            account: person.account.as_ref().map(|account| json!(account).to_string()),
            group_names: json!(person.groups).to_string(),
            last_signed_in_at: person.last_signed_in_at.map(Timestamp::unix_micros),
            created_at: person.created_at.unix_micros(),
        }
    }
}

/// The person has no access until [`Person::seen_at`] works it out.
impl TryFrom<PersonRow> for Person {
    type Error = Fault;

    fn try_from(row: PersonRow) -> Result<Self, Fault> {
        Ok(Self {
            id: row.id.parse()?,
            organization: row.organization_id.parse()?,
            name: row.name.parse()?,
            github_login: parse(row.github_login)?,
            email: parse(row.email)?,
            role: parse(row.role)?,
            agent_ids: serde_json::from_str(&row.agent_ids)?,
            enabled: row.enabled,
            account: from_json(row.account)?,
            groups: serde_json::from_str(&row.group_names)?,
            access: None,
            last_signed_in_at: row.last_signed_in_at.map(time),
            created_at: time(row.created_at),
        })
    }
}

#[derive(Queryable, Insertable, AsChangeset)]
#[diesel(table_name = group_mappings, primary_key(organization_id, id))]
pub(super) struct MappingRow {
    organization_id: String,
    id: String,
    group_name: String,
    role: String,
    agent_ids: String,
    created_at: i64,
}

impl From<&GroupMapping> for MappingRow {
    fn from(mapping: &GroupMapping) -> Self {
        Self {
            organization_id: mapping.organization.to_string(),
            id: mapping.id.to_string(),
            group_name: mapping.group.to_string(),
            role: mapping.role.to_string(),
            agent_ids: json!(mapping.agent_ids).to_string(),
            created_at: mapping.created_at.unix_micros(),
        }
    }
}

impl TryFrom<MappingRow> for GroupMapping {
    type Error = Fault;

    fn try_from(row: MappingRow) -> Result<Self, Fault> {
        Ok(Self {
            id: row.id.parse()?,
            organization: row.organization_id.parse()?,
            group: row.group_name.parse()?,
            role: row.role.parse()?,
            agent_ids: serde_json::from_str(&row.agent_ids)?,
            created_at: time(row.created_at),
        })
    }
}
