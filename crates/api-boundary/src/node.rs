//! What GitHub's opaque node ids stand for.

use novo_grants::{Grant, RepositoryId};
use novo_tool_catalog::github::{ReadRequest, Response};
use novo_tools::{ErrorCode, ToolError};
use serde_json::{Value, json};

use crate::{quoted, read_json};

const LOOKUP: &str = "query($id: ID!) { node(id: $id) { __typename \
    ...on Repository { databaseId } \
    ...on Issue { number within: repository { databaseId } } \
    ...on PullRequest { number within: repository { databaseId } } \
    ...on PullRequestReviewThread { within: repository { databaseId } } } }";

/// A repository, or an issue, pull request or review thread in one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Node {
    pub repository: RepositoryId,
    pub kind: NodeKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NodeKind {
    Repository,
    Issue(u64),
    PullRequest(u64),
    ReviewThread,
}

/// A granted node that a reply held.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sighting {
    pub id: String,
    pub node: Node,
    /// A pull request's head at that moment, whether or not the caller asked for it.
    pub head: Option<String>,
}

impl Node {
    /// Asks GitHub what `id` stands for.
    pub fn lookup(id: &str) -> ReadRequest {
        ReadRequest::graphql(LOOKUP, &json!({"id": id}))
    }

    /// Reads the reply to a [lookup](Self::lookup). A node outside the grant counts as missing.
    pub fn found(response: &Response, grant: &Grant) -> Result<Option<Self>, ToolError> {
        let object = &read_json(response)?["data"]["node"];
        let node = object["__typename"].as_str().and_then(|name| Self::of(name, object));
        Ok(node.filter(|node| grant.repository_by_id(node.repository).is_some()))
    }

    /// The same words for an id that does not exist and for one outside the grant.
    pub fn not_found(id: &str) -> ToolError {
        let message = format!(
            "{} is not the id of a granted repository, or of an issue or pull request in one",
            quoted(id)
        );
        ToolError::new(ErrorCode::RepositoryNotGranted, message)
    }

    /// The fields that [`of`](Self::of) and a [`Sighting`] need from an object of this type.
    pub(crate) fn proof(type_name: &str) -> &'static str {
        match type_name {
            "Repository" => "id databaseId",
            "PullRequest" => "id number headRefOid within:repository{databaseId}",
            _ => "id number within:repository{databaseId}",
        }
    }

    pub(crate) fn of(type_name: &str, object: &Value) -> Option<Self> {
        let (kind, repository) = match type_name {
            "Repository" => (NodeKind::Repository, object),
            "Issue" => (NodeKind::Issue(object["number"].as_u64()?), &object["within"]),
            "PullRequest" => (NodeKind::PullRequest(object["number"].as_u64()?), &object["within"]),
            "PullRequestReviewThread" => (NodeKind::ReviewThread, &object["within"]),
            _ => return None,
        };
        Some(Self { repository: RepositoryId(repository["databaseId"].as_u64()?), kind })
    }
}
