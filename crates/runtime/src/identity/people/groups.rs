//! The groups that an admin has mapped to roles.

use novo_primitives::{GroupMappingId, Page, PageRequest};

use crate::{
    Admin, GatewayError, GroupMapping, GroupMappingPatch, Identity, NewGroupMapping, PeopleChange,
};

impl GroupMapping {
    pub const MAX_PER_ORGANIZATION: usize = 200;
}

impl Identity<'_> {
    pub async fn create_group_mapping(
        self,
        admin: &Admin,
        NewGroupMapping { group, role, agent_ids }: NewGroupMapping,
    ) -> Result<GroupMapping, GatewayError> {
        let (organization, id, created_at) =
            (admin.organization(), self.ambient().new_id(), self.ambient().now());
        self.check_agents(organization, Some(&agent_ids)).await?;
        let mapping = GroupMapping { id, organization, group, role, agent_ids, created_at };
        let change = PeopleChange::AddMapping(mapping.clone());
        self.change_people(admin, "group_mapping.create", change).await?;
        Ok(mapping)
    }

    pub async fn group_mapping(
        self,
        admin: &Admin,
        id: GroupMappingId,
    ) -> Result<GroupMapping, GatewayError> {
        let all = self.store().group_mappings(admin.organization()).await?;
        all.into_iter().find(|it| it.id == id).ok_or(GatewayError::NotFound("group mapping"))
    }

    pub async fn group_mappings(
        self,
        admin: &Admin,
        page: PageRequest<GroupMappingId>,
    ) -> Result<Page<GroupMapping>, GatewayError> {
        let mut all = self.store().group_mappings(admin.organization()).await?;
        all.retain(|it| page.cursor.is_none_or(|cursor| it.id < cursor));
        Ok(page.page_of(all))
    }

    pub async fn update_group_mapping(
        self,
        admin: &Admin,
        id: GroupMappingId,
        patch: GroupMappingPatch,
    ) -> Result<GroupMapping, GatewayError> {
        self.check_agents(admin.organization(), patch.agent_ids.as_ref()).await?;
        let change = PeopleChange::UpdateMapping(id, patch);
        self.change_people(admin, "group_mapping.update", change).await?;
        self.group_mapping(admin, id).await
    }

    /// Its people lose what only this group gave them.
    pub async fn delete_group_mapping(
        self,
        admin: &Admin,
        id: GroupMappingId,
    ) -> Result<(), GatewayError> {
        self.change_people(admin, "group_mapping.delete", PeopleChange::DeleteMapping(id)).await
    }
}
