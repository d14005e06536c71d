use axum::{Json, extract::State};
use novo_primitives::{ExposeSecret, KeyId, ThreadId};
use novo_runtime::{Gateway, IssuedKey, Key, KeyPatch, NewKey, Organization, OrganizationPatch};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ApiError,
    extract::{AsAdmin, Body, Id, Listing},
    reply::{Created, List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add("GET /v1/organization", "organization.get", "Read the organization", organization)
        .add(
            "PATCH /v1/organization",
            "organization.update",
            "Pause or resume all writes",
            update_organization,
        )
        .add("POST /v1/keys", "keys.create", "Create a key, which is shown this once", create)
        .add("GET /v1/keys", "keys.list", "List keys", list)
        .add("GET /v1/keys/{id}", "keys.get", "Read a key's settings", get)
        .add("PATCH /v1/keys/{id}", "keys.update", "Rename, disable or enable a key", update)
        .add("DELETE /v1/keys/{id}", "keys.revoke", "Revoke a key for good", revoke)
        .add(
            "POST /v1/keys/{id}/thread",
            "keys.setThread",
            "Choose an agent key's thread on /mcp",
            set_thread,
        )
}

async fn organization(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
) -> Reply<Organization> {
    Ok(Json(gateway.administration(admin).organization().await?))
}

async fn update_organization(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Body(patch, _room): Body<OrganizationPatch>,
) -> Reply<Organization> {
    Ok(Json(gateway.administration(admin).update_organization(patch).await?))
}

#[derive(Serialize, JsonSchema)]
struct CreatedKey {
    #[serde(flatten)]
    settings: Key,
    /// The key itself. It cannot be read again.
    key: String,
}

async fn create(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Body(new, _room): Body<NewKey>,
) -> Result<Created<CreatedKey>, ApiError> {
    let IssuedKey { key, secret } = gateway.identity().create_key(&admin, new).await?;
    Ok(Created(CreatedKey { settings: key, key: secret.expose_secret().to_owned() }))
}

async fn list(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Listing(page, _): Listing<KeyId>,
) -> Reply<List<Key>> {
    Ok(List::of(gateway.identity().keys(&admin, page).await?, |key| key.id))
}

async fn get(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<KeyId>,
) -> Reply<Key> {
    Ok(Json(gateway.identity().key(&admin, id).await?))
}

async fn update(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<KeyId>,
    Body(patch, _room): Body<KeyPatch>,
) -> Reply<Key> {
    Ok(Json(gateway.identity().update_key(&admin, id, patch).await?))
}

async fn revoke(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<KeyId>,
) -> Reply<Key> {
    Ok(Json(gateway.identity().revoke_key(&admin, id).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct KeyThread {
    /// Left out, a fresh thread starts.
    thread_id: Option<ThreadId>,
}

async fn set_thread(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<KeyId>,
    Body(body, _room): Body<KeyThread>,
) -> Reply<Key> {
    Ok(Json(gateway.identity().set_key_thread(&admin, id, body.thread_id).await?))
}
