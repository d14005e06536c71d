//! `/api/graphql`.

use axum::{
    Json,
    body::Body,
    response::{IntoResponse, Response},
};
use novo_api_boundary::{
    graphql::{Confined, Operation, Query, Request, Shaped},
    writes::Write,
};
use novo_tool_catalog::github::Look;
use novo_tools::ToolError;
use serde_json::{Map, json};

use crate::{
    caller::Caller,
    failure::Failure,
    reads::{Allowed, Served},
    writes,
};

pub(crate) async fn serve(caller: Caller, body: Body) -> Response {
    answer(caller, body).await.unwrap_or_else(Failure::into_graphql)
}

async fn answer(caller: Caller, body: Body) -> Result<Response, Failure> {
    let (caller, body) = caller.receive(body).await?;
    let request = Request::read(&body)?;
    let selection = match Operation::parse(&request)? {
        Operation::Query(selection) => selection,
        Operation::Mutation(field) => {
            return writes::mutation(&caller, Write::mutation(&request, field)?).await;
        }
    };
    let query = Query::check(&selection, &caller.github.bot_login().await?)?;
    if let Some(reply) = query.local_reply() {
        return Ok(Json(reply).into_response());
    }
    let opening = request.branch_checked_before_opening().map(String::from);
    let input = Map::from_iter([
        ("query".into(), request.query.into()),
        ("variables".into(), request.variables.into()),
    ]);
    caller.read(query.tool(), input, confine(caller.clone(), query, opening)).await
}

/// `opening` is the branch, if `gh pr create` is checking that it has no pull request yet.
async fn confine(
    mut caller: Caller,
    query: Query,
    opening: Option<String>,
) -> Result<Allowed, ToolError> {
    if query.has_several_roots() {
        caller.github = caller.github.within_reach().await?;
    }
    let mut nodes = Vec::new();
    for id in query.node_ids() {
        nodes.push((id.clone(), caller.locate(&id).await?));
    }
    let confined = Confined::new(query, &caller.github, &nodes)?;
    let repositories = confined.repositories().to_vec();
    let send = async move {
        let response = caller.github.read(confined.repositories(), &confined.request()).await?;
        let Shaped { mut body, failure, sightings } = confined.shape(&response, &caller.github)?;
        let look = if confined.is_inspection() { Look::Inspection } else { Look::Glimpse };
        caller.note(sightings, look).await?;
        // Run again, `gh` would stop here, short of its labels and reviewers. The mutation that
        // follows makes this check in its place.
        if let Some(branch) = opening
            && caller.has_begun_opening(confined.repositories()[0].id, &branch).await?
            && let Some(open) = body.pointer_mut("/data/repository/pullRequests/nodes")
        {
            *open = json!([]);
        }
        Ok(Served { response: Json(body).into_response(), failure })
    };
    Ok(Allowed { repositories, send: Box::pin(send) })
}
