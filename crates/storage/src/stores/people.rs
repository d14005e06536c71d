//! Reading people and mapped groups.

mod changes;
mod rows;

use async_trait::async_trait;
use diesel::prelude::*;
use novo_primitives::{Name, OrganizationId, Page, PageRequest, PersonId};
use novo_runtime::{Account, GroupMapping, Key, PeopleChange, PeopleRefusal, PeopleStore, Person};

use self::rows::{MappingRow, PersonRow};
use super::Stored;
use crate::{
    Storage,
    db::{Db, Fault, one, page, page_of, parse, sql},
    schema::{deleted_people, group_mappings, people},
};

fn person_row(
    organization: OrganizationId,
    id: PersonId,
) -> diesel::dsl::Find<people::table, (String, String)> {
    people::table.find((organization.to_string(), id.to_string()))
}

impl Db<'_> {
    pub(super) fn person(
        &mut self,
        organization: OrganizationId,
        id: PersonId,
    ) -> Result<Option<Person>, Fault> {
        let stored: Option<Person> =
            one(sql!(self.first::<PersonRow>(person_row(organization, id))))?;
        stored.map(|person| self.with_access(person)).transpose()
    }

    /// Whether the key works. A person's token also needs its person to have its agent.
    pub(super) fn is_in_force(&mut self, key: &Key) -> Result<bool, Fault> {
        let person = match key.person_id {
            Some(person) => self.person(key.organization_id, person)?,
            None => None,
        };
        Ok(key.is_in_force(person.as_ref(), self.context.ambient.now()))
    }

    fn with_access(&mut self, person: Person) -> Result<Person, Fault> {
        let mappings =
            if person.groups.is_empty() { Vec::new() } else { self.mappings(person.organization)? };
        Ok(person.seen_at(&mappings, self.context.ambient.now()))
    }

    fn everybody(&mut self, organization: OrganizationId) -> Result<Vec<Person>, Fault> {
        let (mappings, now) = (self.mappings(organization)?, self.context.ambient.now());
        let own = people::table.filter(people::organization_id.eq(organization.to_string()));
        let rows = sql!(self.load::<PersonRow>(own))?;
        rows.into_iter().map(|row| Ok(Person::try_from(row)?.seen_at(&mappings, now))).collect()
    }

    fn mappings(&mut self, organization: OrganizationId) -> Result<Vec<GroupMapping>, Fault> {
        let own = group_mappings::table
            .filter(group_mappings::organization_id.eq(organization.to_string()))
            .order(group_mappings::id.desc());
        sql!(self.load::<MappingRow>(own))?.into_iter().map(GroupMapping::try_from).collect()
    }
}

#[async_trait]
impl PeopleStore for Storage {
    async fn change_people(
        &self,
        organization: OrganizationId,
        change: PeopleChange,
        keeps_an_admin: bool,
    ) -> Stored<Result<(), PeopleRefusal>> {
        self.write_or_refuse(move |db| db.change_people(organization, vec![change], keeps_an_admin))
            .await
    }

    async fn person(&self, organization: OrganizationId, id: PersonId) -> Stored<Option<Person>> {
        self.read(move |db| db.person(organization, id)).await
    }

    async fn people(
        &self,
        organization: OrganizationId,
        page: PageRequest<PersonId>,
    ) -> Stored<Page<Person>> {
        self.read(move |db| {
            let stored: Page<Person> =
                page_of(page!(db, people[group_names], PersonRow, organization, page))?;
            let (mappings, now) = (db.mappings(organization)?, db.context.ambient.now());
            Ok(stored.map(|person| person.seen_at(&mappings, now)))
        })
        .await
    }

    async fn people_matching(
        &self,
        account: &Account,
        handle: Option<&str>,
    ) -> Stored<Vec<Person>> {
        // No login or address is empty, and none is both.
        let handle = handle.unwrap_or_default().to_owned();
        let is_listed = people::github_login.eq(handle.clone()).or(people::email.eq(handle));
        let matching =
            people::table.filter(people::stable_id.eq(account.stable_id()).or(is_listed));
        self.read(|db| {
            let rows = sql!(db.load::<PersonRow>(matching))?;
            rows.into_iter().map(|row| db.with_access(row.try_into()?)).collect()
        })
        .await
    }

    async fn lists_handle(&self, organization: OrganizationId, handle: &str) -> Stored<bool> {
        let listed = people::table
            .filter(people::organization_id.eq(organization.to_string()))
            .filter(
                people::github_login.eq(handle.to_owned()).or(people::email.eq(handle.to_owned())),
            )
            .select(people::id);
        self.read(|db| Ok(sql!(db.first::<String>(listed)).optional()?.is_some())).await
    }

    async fn person_name(
        &self,
        organization: OrganizationId,
        id: PersonId,
    ) -> Stored<Option<Name>> {
        self.read(move |db| {
            let listed = person_row(organization, id).select(people::name);
            if let Some(name) = sql!(db.first::<String>(listed)).optional()? {
                return parse(Some(name));
            }
            let deleted = deleted_people::table.find((organization.to_string(), id.to_string()));
            parse(sql!(db.first::<String>(deleted.select(deleted_people::name))).optional()?)
        })
        .await
    }

    async fn group_mappings(&self, organization: OrganizationId) -> Stored<Vec<GroupMapping>> {
        self.read(move |db| db.mappings(organization)).await
    }
}
