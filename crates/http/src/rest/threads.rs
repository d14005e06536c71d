use axum::extract::State;
use novo_primitives::ThreadId;
use novo_runtime::Gateway;

use crate::{
    extract::{AsAdmin, Id},
    reply::{Deleted, Reply},
    routes::Routes,
};

pub(super) fn routes() -> Routes {
    Routes::default().add(
        "DELETE /v1/threads/{id}",
        "threads.delete",
        "End a thread, and erase its workspace and the inputs and outputs of its calls",
        delete,
    )
}

async fn delete(
    State(gateway): State<Gateway>,
    AsAdmin(admin): AsAdmin,
    Id(id): Id<ThreadId>,
) -> Reply<Deleted> {
    gateway.administration(admin).delete_thread(id).await?;
    Ok(Deleted::reply("thread", id))
}
