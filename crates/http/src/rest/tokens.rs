use axum::{Json, extract::State};
use novo_primitives::KeyId;
use novo_runtime::{Gateway, Token, TokenFilter};

use crate::{
    extract::{AsTokenKeeper, Id, Listing},
    reply::{List, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default()
        .add("GET /v1/tokens", "tokens.list", "List the tokens that people's clients hold", list)
        .add("GET /v1/tokens/{id}", "tokens.get", "Read whose a token is", get)
        .add("DELETE /v1/tokens/{id}", "tokens.revoke", "Revoke a person's token for good", revoke)
}

async fn list(
    State(gateway): State<Gateway>,
    AsTokenKeeper(keeper): AsTokenKeeper,
    Listing(page, filter): Listing<KeyId, TokenFilter>,
) -> Reply<List<Token>> {
    Ok(List::of(gateway.authorization().tokens(keeper, filter, page).await?, |token| token.id))
}

async fn get(
    State(gateway): State<Gateway>,
    AsTokenKeeper(keeper): AsTokenKeeper,
    Id(id): Id<KeyId>,
) -> Reply<Token> {
    Ok(Json(gateway.authorization().token(keeper, id).await?))
}

async fn revoke(
    State(gateway): State<Gateway>,
    AsTokenKeeper(keeper): AsTokenKeeper,
    Id(id): Id<KeyId>,
) -> Reply<Token> {
    Ok(Json(gateway.authorization().revoke_token(keeper, id).await?))
}
