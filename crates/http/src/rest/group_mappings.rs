use axum::{Json, extract::State};
use novo_primitives::GroupMappingId;
use novo_runtime::{Gateway, GroupMapping, GroupMappingPatch, NewGroupMapping};

use crate::{
    ApiError,
    extract::{AsAdmin, Body, Id, Listing},
    reply::{Created, Deleted, List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add("POST /v1/group-mappings", "groupMappings.create", "Give a group a role", create)
        .add("GET /v1/group-mappings", "groupMappings.list", "List group mappings", list)
        .add("GET /v1/group-mappings/{id}", "groupMappings.get", "Read a group mapping", get)
        .add(
            "PATCH /v1/group-mappings/{id}",
            "groupMappings.update",
            "Change a group mapping",
            update,
        )
        .add(
            "DELETE /v1/group-mappings/{id}",
            "groupMappings.delete",
            "Delete a group mapping",
            delete,
        )
}

async fn create(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Body(new, _room): Body<NewGroupMapping>,
) -> Result<Created<GroupMapping>, ApiError> {
    Ok(Created(gateway.identity().create_group_mapping(&admin, new).await?))
}

async fn list(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Listing(page, _): Listing<GroupMappingId>,
) -> Reply<List<GroupMapping>> {
    Ok(List::of(gateway.identity().group_mappings(&admin, page).await?, |listed| listed.id))
}

async fn get(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<GroupMappingId>,
) -> Reply<GroupMapping> {
    Ok(Json(gateway.identity().group_mapping(&admin, id).await?))
}

async fn update(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<GroupMappingId>,
    Body(patch, _room): Body<GroupMappingPatch>,
) -> Reply<GroupMapping> {
    Ok(Json(gateway.identity().update_group_mapping(&admin, id, patch).await?))
}

async fn delete(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<GroupMappingId>,
) -> Reply<Deleted> {
    gateway.identity().delete_group_mapping(&admin, id).await?;
    Ok(Deleted::reply("group_mapping", id))
}
