//! The transaction that applies a configuration file.

use std::collections::HashSet;

use async_trait::async_trait;
use diesel::prelude::*;
use novo_primitives::OrganizationId;
use novo_runtime::{ApplyRefusal, ConfigurationStore, ConfigurationWrite, PeopleRefusal};

use super::{Stored, adapters::adapters};
use crate::{
    Storage,
    db::{Db, Fault, sql},
    schema::{agents, group_mappings, notifiers, people},
};

impl Db<'_> {
    /// In order.
    fn configured_ids(&mut self, organization: OrganizationId) -> Result<Vec<String>, Fault> {
        let mut ids = Vec::new();
        macro_rules! add_ids_of {
            ($($table:ident),*) => {$(
                let own = $table::table.filter($table::organization_id.eq(organization.to_string()));
                ids.extend(sql!(self.load::<String>(own.select($table::id)))?);
            )*};
        }
        add_ids_of!(adapters, agents, notifiers, people, group_mappings);
        ids.sort_unstable();
        Ok(ids)
    }

    fn apply_configuration(
        &mut self,
        organization: OrganizationId,
        writes: Vec<ConfigurationWrite>,
        keeps_an_admin: bool,
    ) -> Result<Result<(), ApplyRefusal>, Fault> {
        use ConfigurationWrite as Write;
        let (now, mut to_people) = (self.context.ambient.now(), Vec::new());
        let deleted = writes.iter().filter_map(|write| match write {
            Write::DeleteAgent(id) => Some(*id),
            _ => None,
        });
        let deleted: HashSet<_> = deleted.collect();
        if !deleted.is_empty() {
            self.take_agents_from_people(organization, &deleted)?;
        }
        for write in writes {
            let is_made = match write {
                Write::Adapter(change) => self.save_adapter(organization, *change)?.is_ok(),
                Write::Agent(agent) if agent.config_version == 1 => {
                    self.insert_agent(&agent).map(|()| true)?
                }
                Write::Agent(agent) => self.replace_agent(&agent)?,
                Write::Notifier(notifier, secrets) if notifier.config_version == 1 => {
                    self.insert_notifier(&notifier, secrets).map(|()| true)?
                }
                Write::Notifier(notifier, secrets) => self.replace_notifier(&notifier, secrets)?,
                Write::People(change) => {
                    to_people.push(change);
                    true
                }
                Write::DeleteAdapter(id) => self.delete_adapter(organization, id)?.is_ok(),
                Write::DeleteAgent(id) => self.delete_agent(organization, id, now)?,
                Write::DeleteNotifier(id) => self.delete_notifier(organization, id)?,
            };
            if !is_made {
                return Ok(Err(ApplyRefusal::Overtaken));
            }
        }
        if to_people.is_empty() {
            return Ok(Ok(()));
        }
        // Deletions were planned last. Made first, they leave room for what takes their place.
        to_people.reverse();
        let changed = self.change_people(organization, to_people, keeps_an_admin)?;
        Ok(changed.map_err(|refusal| match refusal {
            PeopleRefusal::LastAdmin => ApplyRefusal::LastAdmin,
            _ => ApplyRefusal::Overtaken,
        }))
    }
}

#[async_trait]
impl ConfigurationStore for Storage {
    async fn apply_configuration(
        &self,
        organization: OrganizationId,
        mut seen: Vec<String>,
        writes: Vec<ConfigurationWrite>,
        keeps_an_admin: bool,
    ) -> Stored<Result<(), ApplyRefusal>> {
        seen.sort_unstable();
        self.write_or_refuse(move |db| {
            // One file at a time, or two could each create a resource of the same name.
            db.hold_people(organization)?;
            if db.configured_ids(organization)? != seen {
                return Ok(Err(ApplyRefusal::Overtaken));
            }
            db.apply_configuration(organization, writes, keeps_an_admin)
        })
        .await
    }
}
