use axum::{Json, extract::State};
use novo_primitives::PersonId;
use novo_runtime::{Gateway, NewPerson, Person, PersonPatch};

use crate::{
    ApiError,
    extract::{AsAdmin, Body, Id, Listing},
    reply::{Created, Deleted, List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add("POST /v1/people", "people.create", "Add a person", create)
        .add("GET /v1/people", "people.list", "List people", list)
        .add("GET /v1/people/{id}", "people.get", "Read a person", get)
        .add("PATCH /v1/people/{id}", "people.update", "Change a person", update)
        .add("DELETE /v1/people/{id}", "people.delete", "Delete a person", delete)
}

async fn create(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Body(new, _room): Body<NewPerson>,
) -> Result<Created<Person>, ApiError> {
    Ok(Created(gateway.identity().create_person(&admin, new).await?))
}

async fn list(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Listing(page, _): Listing<PersonId>,
) -> Reply<List<Person>> {
    Ok(List::of(gateway.identity().people(&admin, page).await?, |listed| listed.id))
}

async fn get(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<PersonId>,
) -> Reply<Person> {
    Ok(Json(gateway.identity().person(&admin, id).await?))
}

async fn update(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<PersonId>,
    Body(patch, _room): Body<PersonPatch>,
) -> Reply<Person> {
    Ok(Json(gateway.identity().update_person(&admin, id, patch).await?))
}

async fn delete(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<PersonId>,
) -> Reply<Deleted> {
    gateway.identity().delete_person(&admin, id).await?;
    Ok(Deleted::reply("person", id))
}
