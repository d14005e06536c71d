use axum::{Json, extract::State};
use novo_notifiers::{CreatedNotifier, NewNotifier, Notifier, NotifierPatch, NotifierTest};
use novo_primitives::NotifierId;
use novo_runtime::Gateway;

use crate::{
    ApiError,
    extract::{AsAdmin, Body, Id, Listing},
    reply::{Created, Deleted, List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add("POST /v1/notifiers", "notifiers.create", "Create a notifier", create)
        .add("GET /v1/notifiers", "notifiers.list", "List notifiers", list)
        .add("GET /v1/notifiers/{id}", "notifiers.get", "Read a notifier", get)
        .add("PATCH /v1/notifiers/{id}", "notifiers.update", "Change a notifier", update)
        .add("DELETE /v1/notifiers/{id}", "notifiers.delete", "Delete a notifier", delete)
        .add("POST /v1/notifiers/{id}/test", "notifiers.test", "Send a test message", test)
}

async fn create(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Body(new, _room): Body<NewNotifier>,
) -> Result<Created<CreatedNotifier>, ApiError> {
    Ok(Created(gateway.administration(admin).create_notifier(new).await?))
}

async fn list(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Listing(page, _): Listing<NotifierId>,
) -> Reply<List<Notifier>> {
    Ok(List::of(gateway.administration(admin).notifiers(page).await?, |notifier| notifier.id))
}

async fn get(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<NotifierId>,
) -> Reply<Notifier> {
    Ok(Json(gateway.administration(admin).notifier(id).await?))
}

async fn update(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<NotifierId>,
    Body(patch, _room): Body<NotifierPatch>,
) -> Reply<Notifier> {
    Ok(Json(gateway.administration(admin).update_notifier(id, patch).await?))
}

async fn delete(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<NotifierId>,
) -> Reply<Deleted> {
    gateway.administration(admin).delete_notifier(id).await?;
    Ok(Deleted::reply("notifier", id))
}

async fn test(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<NotifierId>,
) -> Reply<NotifierTest> {
    Ok(Json(gateway.administration(admin).test_notifier(id).await?))
}
