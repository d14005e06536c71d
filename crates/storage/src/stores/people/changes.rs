//! The transaction that changes people, and ends what they lose by it.

use std::collections::{BTreeSet, HashSet};

use diesel::prelude::*;
use novo_primitives::{AgentId, GroupMappingId, OrganizationId};
use novo_runtime::{
    Actor, GroupMapping, Key, PeopleChange, PeopleRefusal, Person, PersonRole, RunStatus,
};

use super::{
    person_row,
    rows::{MappingRow, PersonRow},
};
use crate::{
    db::{Db, Fault, sql},
    schema::{deleted_people, group_mappings, keys, organizations, people, runs},
    stores::{approvals::Stopped, keys::KeyRow},
};

type Changed = Result<Result<(), PeopleRefusal>, Fault>;

fn mapping_row(
    organization: OrganizationId,
    id: GroupMappingId,
) -> diesel::dsl::Find<group_mappings::table, (String, String)> {
    group_mappings::table.find((organization.to_string(), id.to_string()))
}

fn one_row(rows: usize, otherwise: PeopleRefusal) -> Result<(), PeopleRefusal> {
    (rows == 1).then_some(()).ok_or(otherwise)
}

impl Db<'_> {
    /// What people lose is judged once all of `changes` are made.
    pub(in crate::stores) fn change_people(
        &mut self,
        organization: OrganizationId,
        changes: Vec<PeopleChange>,
        keeps_an_admin: bool,
    ) -> Changed {
        self.hold_people(organization)?;
        let (mut concerned, mut touches_groups) = (Vec::new(), false);
        for change in changes {
            match &change {
                PeopleChange::Update(id, _)
                | PeopleChange::SignIn { person: id, .. }
                | PeopleChange::Delete(id) => concerned.push(*id),
                PeopleChange::UpdateMapping(..) | PeopleChange::DeleteMapping(_) => {
                    touches_groups = true;
                }
                PeopleChange::Add(_) | PeopleChange::AddMapping(_) => {}
            }
            if let Err(refusal) = self.apply_to_people(organization, change)? {
                return Ok(Err(refusal));
            }
        }
        if touches_groups {
            let everybody = self.everybody(organization)?.into_iter();
            concerned.extend(everybody.filter(|it| !it.groups.is_empty()).map(|it| it.id));
        }
        if keeps_an_admin && !self.everybody(organization)?.iter().any(is_proven_admin) {
            return Ok(Err(PeopleRefusal::LastAdmin));
        }
        for id in concerned {
            let person = self.person(organization, id)?;
            if person.as_ref().is_none_or(|person| person.access.is_none()) {
                self.end_sign_ins(organization, Actor::Person(id))?;
                self.withdraw_approvals(organization, Stopped::Approver(id))?;
            }
            self.end_codes_of(id, person.as_ref())?;
            let tokens = keys::table
                .filter(keys::organization_id.eq(organization.to_string()))
                .filter(keys::person_id.eq(id.to_string()))
                .filter(keys::revoked_at.is_null());
            for row in sql!(self.load::<KeyRow>(tokens))? {
                let token = Key::try_from(row)?;
                if !token.is_allowed_by(person.as_ref()) {
                    self.end_token(&token)?;
                }
            }
        }
        Ok(Ok(()))
    }

    /// Takes deleted agents out of every list that names them.
    pub(in crate::stores) fn take_agents_from_people(
        &mut self,
        organization: OrganizationId,
        agents: &HashSet<AgentId>,
    ) -> Result<(), Fault> {
        self.hold_people(organization)?;
        let take_from = |list: &mut BTreeSet<AgentId>| {
            list.extract_if(.., |agent| agents.contains(agent)).count() > 0
        };
        for mut person in self.everybody(organization)? {
            if take_from(&mut person.agent_ids) {
                self.replace_person(&person)?;
            }
        }
        for mut mapping in self.mappings(organization)? {
            if take_from(&mut mapping.agent_ids) {
                self.replace_mapping(&mapping)?;
            }
        }
        Ok(())
    }

    /// Keeps every other change of the organization's people waiting until this transaction ends.
    pub(in crate::stores) fn hold_people(
        &mut self,
        organization: OrganizationId,
    ) -> Result<(), Fault> {
        let row = diesel::update(organizations::table.find(organization.to_string()));
        let unchanged = organizations::created_at.eq(organizations::created_at);
        Ok(sql!(self.execute(row.set(unchanged))).map(drop)?)
    }

    fn apply_to_people(&mut self, organization: OrganizationId, change: PeopleChange) -> Changed {
        use PeopleRefusal::{NotFound, Taken, TooManyMappings};
        match change {
            PeopleChange::Add(person) => {
                let (insert, row) = (diesel::insert_into(people::table), PersonRow::from(&*person));
                let rows = sql!(self.execute(insert.values(row).on_conflict_do_nothing()))?;
                Ok(one_row(rows, Taken))
            }
            PeopleChange::Update(id, patch) => {
                let Some(person) = self.person(organization, id)? else { return Ok(Err(NotFound)) };
                self.replace_person(&patch.apply(person)).map(Ok)
            }
            PeopleChange::SignIn { person: id, account, groups, at } => {
                let Some(person) = self.person(organization, id)? else { return Ok(Err(NotFound)) };
                if person.account.as_ref().is_some_and(|own| own.stable_id() != account.stable_id())
                {
                    return Ok(Err(Taken));
                }
                let (account, last_signed_in_at) = (Some(account), Some(at));
                self.replace_person(&Person { account, groups, last_signed_in_at, ..person })
                    .map(Ok)
            }
            PeopleChange::Delete(id) => {
                let Some(person) = self.person(organization, id)? else { return Ok(Err(NotFound)) };
                let kept = (
                    deleted_people::organization_id.eq(organization.to_string()),
                    deleted_people::id.eq(id.to_string()),
                    deleted_people::name.eq(person.name.as_str()),
                );
                sql!(self.execute(diesel::insert_into(deleted_people::table).values(kept)))?;
                sql!(self.execute(diesel::delete(person_row(organization, id))))?;
                Ok(Ok(()))
            }
            PeopleChange::AddMapping(mapping) => {
                if self.mappings(organization)?.len() >= GroupMapping::MAX_PER_ORGANIZATION {
                    return Ok(Err(TooManyMappings));
                }
                let (insert, row) =
                    (diesel::insert_into(group_mappings::table), MappingRow::from(&mapping));
                let rows = sql!(self.execute(insert.values(row).on_conflict_do_nothing()))?;
                Ok(one_row(rows, Taken))
            }
            PeopleChange::UpdateMapping(id, patch) => {
                let mapping = self.mappings(organization)?.into_iter().find(|it| it.id == id);
                let Some(mapping) = mapping else { return Ok(Err(NotFound)) };
                self.replace_mapping(&patch.apply(mapping)).map(Ok)
            }
            PeopleChange::DeleteMapping(id) => {
                let rows = sql!(self.execute(diesel::delete(mapping_row(organization, id))))?;
                Ok(one_row(rows, NotFound))
            }
        }
    }

    fn replace_person(&mut self, person: &Person) -> Result<(), Fault> {
        let (stored, row) = (person_row(person.organization, person.id), PersonRow::from(person));
        Ok(sql!(self.execute(diesel::update(stored).set(&row))).map(drop)?)
    }

    fn replace_mapping(&mut self, mapping: &GroupMapping) -> Result<(), Fault> {
        let (stored, row) =
            (mapping_row(mapping.organization, mapping.id), MappingRow::from(mapping));
        Ok(sql!(self.execute(diesel::update(stored).set(&row))).map(drop)?)
    }

    /// The runs end first, so that none of them opens an approval which the revocation misses.
    fn end_token(&mut self, token: &Key) -> Result<(), Fault> {
        let running = runs::table
            .filter(runs::organization_id.eq(token.organization_id.to_string()))
            .filter(runs::key_id.eq(token.id.to_string()))
            .filter(runs::status.eq(RunStatus::Running.to_string()));
        let cancelled = runs::status.eq(RunStatus::Cancelled.to_string());
        sql!(self.execute(diesel::update(running).set(cancelled)))?;
        self.revoke_key(token.organization_id, token.id, self.context.ambient.now())
    }
}

/// One who has never signed in may be a misspelling, and so does not count.
fn is_proven_admin(person: &Person) -> bool {
    person.is_at_least(PersonRole::Admin) && person.last_signed_in_at.is_some()
}
