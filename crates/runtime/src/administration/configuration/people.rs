//! People and mapped groups in a file.

use async_trait::async_trait;
use novo_configuration::{Directory, Entry, Kind};
use novo_primitives::{Ambient, GroupMappingKind, IdKind, InvalidField, PersonKind, read_fields};
use serde_json::{Value, json};

use super::{
    inventory::{Stored, all_of},
    section::{Declaration, Keeper, Section, Wanted, typed},
};
use crate::{
    Account, Administration, ConfigurationWrite, GatewayError, GithubLogin, GroupMapping,
    GroupMappingPatch, NewGroupMapping, NewPerson, PeopleChange, Person, PersonPatch, PersonRole,
    identity::people::{GithubAccounts, check_agent_count},
};

/// The `role` of someone who has only what their groups give. Leaving it out would be a slip.
const NO_ROLE: &str = "none";

struct People;
struct Groups;

pub(super) fn people() -> Section {
    let normalize = |fields: Value| {
        let (new, role) = read_person(fields)?;
        let name = new.name.clone().unwrap_or(new.default_name()?);
        let NewPerson { github_login, email, agent_ids, enabled, .. } = new;
        Ok(person_fields(json!({
            "githubLogin": github_login,
            "email": email,
            "name": name,
            "role": role,
            "agentIds": agent_ids,
            "enabled": enabled.unwrap_or(true),
        })))
    };
    let kind = Kind::new::<NewPerson>("people", "person", PersonKind::PREFIX, normalize);
    let kind = kind.identified_by(&["githubLogin", "email"]).ignoring_case();
    Section { kind, object: "person", most: usize::MAX, keeper: Box::new(People) }
}

pub(super) fn groups() -> Section {
    let normalize = |fields: Value| {
        let NewGroupMapping { group, role, agent_ids } = read_fields(fields)?;
        Ok(json!({"group": group, "role": role, "agentIds": agent_ids}))
    };
    let kind = Kind::new::<NewGroupMapping>("groups", "group", GroupMappingKind::PREFIX, normalize);
    Section {
        kind: kind.identified_by(&["group"]),
        object: "group_mapping",
        most: GroupMapping::MAX_PER_ORGANIZATION,
        keeper: Box::new(Groups),
    }
}

fn read_person(mut fields: Value) -> Result<(NewPerson, Option<PersonRole>), InvalidField> {
    let has_role = fields["role"] != NO_ROLE;
    if !has_role {
        fields["role"] = json!(PersonRole::Member);
    }
    let new: NewPerson = read_fields(fields)?;
    let role = has_role.then_some(new.role);
    Ok((new, role))
}

/// Those of a person's fields that a file states.
fn person_fields(mut person: Value) -> Value {
    if person["role"].is_null() {
        person["role"] = NO_ROLE.into();
    }
    only(person, &["githubLogin", "email", "name", "role", "agentIds", "enabled"])
}

fn only(mut fields: Value, keys: &[&str]) -> Value {
    keys.iter().map(|&key| (key, fields[key].take())).collect()
}

/// The login that an entry gives its person, if it is one of theirs.
pub(super) fn login_in(entry: &Entry) -> Option<GithubLogin> {
    let is_person = entry.kind.id_prefix == PersonKind::PREFIX;
    entry.name.parse().ok().filter(|_| is_person)
}

/// Whether it is someone whom a group admits, and whose record is all that keeps them out.
pub(super) fn is_shut_out(resource: &Stored) -> bool {
    resource.fields["role"] == NO_ROLE && resource.fields["enabled"] == false
}

/// The account of a new person, unless someone who stays has it under an earlier login.
async fn free_account(
    admin: Administration<'_>,
    login: &GithubLogin,
    directory: &Directory,
    accounts: &GithubAccounts,
) -> Result<Option<Account>, GatewayError> {
    let Some(account) = accounts.of(login)? else { return Ok(None) };
    for holder in admin.gateway.store().people_matching(&account, None).await? {
        let name = directory.name_of(&holder.id.to_string());
        let stays = |name: &&str| matches!(directory.find(PersonKind::PREFIX, name), Ok(Some(_)));
        if let Some(name) = name.filter(stays) {
            let message = format!("that account is listed already, as {name}");
            return Err(InvalidField::new("githubLogin", message).into());
        }
    }
    Ok(Some(account))
}

#[async_trait]
impl Keeper for People {
    fn new_id(&self, ambient: &Ambient) -> String {
        ambient.new_id::<PersonKind>().to_string()
    }

    async fn stored(
        &self,
        admin: Administration<'_>,
        kind: &'static Kind,
    ) -> Result<Vec<Stored>, GatewayError> {
        let (store, organization) = (admin.gateway.store(), admin.organization_id());
        let all = all_of(|page| store.people(organization, page), |person| person.id).await?;
        let stored = |person: &Person| Stored {
            is_stated: person.role.is_some() || !person.enabled || !person.agent_ids.is_empty(),
            ..Stored::new(kind, &person.id, person_fields(json!(person)))
        };
        Ok(all.iter().map(stored).collect())
    }

    async fn declare(
        &self,
        admin: Administration<'_>,
        wanted: Wanted<'_>,
    ) -> Result<Option<Declaration>, GatewayError> {
        let (id, (new, role)) = (typed(wanted.id), read_person(wanted.fields)?);
        check_agent_count(&new.agent_ids)?;
        let change = if wanted.is_new {
            let account = match &new.github_login {
                Some(login) => {
                    free_account(admin, login, wanted.directory, wanted.accounts).await?
                }
                None => None,
            };
            let person =
                admin.gateway.identity().new_person(admin.organization_id(), new, account)?;
            PeopleChange::Add(Person { id, role, ..person }.into())
        } else {
            let patch = PersonPatch {
                name: Some(new.name.clone().unwrap_or(new.default_name()?)),
                role: Some(role),
                enabled: new.enabled,
                agent_ids: Some(new.agent_ids),
            };
            PeopleChange::Update(id, patch)
        };
        Ok(Some(ConfigurationWrite::People(change).into()))
    }

    fn deletion(&self, id: &str) -> ConfigurationWrite {
        ConfigurationWrite::People(PeopleChange::Delete(typed(id)))
    }
}

#[async_trait]
impl Keeper for Groups {
    fn new_id(&self, ambient: &Ambient) -> String {
        ambient.new_id::<GroupMappingKind>().to_string()
    }

    async fn stored(
        &self,
        admin: Administration<'_>,
        kind: &'static Kind,
    ) -> Result<Vec<Stored>, GatewayError> {
        let all = admin.gateway.store().group_mappings(admin.organization_id()).await?;
        let fields = |mapping: &GroupMapping| only(json!(mapping), &["group", "role", "agentIds"]);
        Ok(all.iter().map(|mapping| Stored::new(kind, &mapping.id, fields(mapping))).collect())
    }

    async fn declare(
        &self,
        admin: Administration<'_>,
        wanted: Wanted<'_>,
    ) -> Result<Option<Declaration>, GatewayError> {
        let NewGroupMapping { group, role, agent_ids } = read_fields(wanted.fields)?;
        check_agent_count(&agent_ids)?;
        let (id, organization) = (typed(wanted.id), admin.organization_id());
        let change = if wanted.is_new {
            let created_at = admin.gateway.ambient().now();
            PeopleChange::AddMapping(GroupMapping {
                id,
                organization,
                group,
                role,
                agent_ids,
                created_at,
            })
        } else {
            PeopleChange::UpdateMapping(
                id,
                GroupMappingPatch { role: Some(role), agent_ids: Some(agent_ids) },
            )
        };
        Ok(Some(ConfigurationWrite::People(change).into()))
    }

    fn deletion(&self, id: &str) -> ConfigurationWrite {
        ConfigurationWrite::People(PeopleChange::DeleteMapping(typed(id)))
    }
}
