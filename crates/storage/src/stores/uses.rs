//! Which resources an agent, or another resource, depends on.

use diesel::prelude::*;
use novo_primitives::OrganizationId;

use crate::{
    db::{Db, Fault, sql},
    schema::resource_uses as uses,
};

impl Db<'_> {
    /// Replaces what `user` uses.
    pub(crate) fn set_uses(
        &mut self,
        organization: OrganizationId,
        user: &str,
        resources: &[String],
    ) -> Result<(), Fault> {
        let (of_organization, of_user) =
            (uses::organization_id.eq(organization.to_string()), uses::user_id.eq(user));
        sql!(self.execute(diesel::delete(uses::table.filter(&of_organization).filter(of_user))))?;
        for resource in resources {
            let row = (&of_organization, of_user, uses::resource_id.eq(resource));
            sql!(
                self.execute(diesel::insert_into(uses::table).values(row).on_conflict_do_nothing())
            )?;
        }
        Ok(())
    }

    /// The ids of everything that uses `resource`.
    pub(crate) fn users_of(
        &mut self,
        organization: OrganizationId,
        resource: &str,
    ) -> Result<Vec<String>, Fault> {
        let users = uses::table
            .filter(uses::organization_id.eq(organization.to_string()))
            .filter(uses::resource_id.eq(resource));
        Ok(sql!(self.load(users.select(uses::user_id).order(uses::user_id)))?)
    }
}
