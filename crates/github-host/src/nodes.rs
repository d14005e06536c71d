//! Which granted repository, issue or pull request a node id stands for.

use moka::sync::Cache;
use novo_api_boundary::{Node, NodeKind, Sighting};
use novo_grants::Permit;
use novo_tool_catalog::github::Look;
use novo_tools::ToolError;

use crate::caller::Caller;

const CAPACITY: u64 = 20_000;
/// A reply with more pull requests is a list, and no look at any of them.
const MAX_LOOKED_AT: usize = 3;

/// The ids in recent replies. A client learns an id from one, so a lookup is seldom needed.
pub(crate) struct Nodes(Cache<String, Node>);

impl Nodes {
    pub(crate) fn new() -> Self {
        Self(Cache::new(CAPACITY))
    }
}

impl Caller {
    /// Takes note of what a reply to this caller held. `look` says how it showed a pull request.
    pub(crate) async fn note(
        &self,
        sightings: Vec<Sighting>,
        look: fn(String) -> Look,
    ) -> Result<(), ToolError> {
        let (known, mut heads) = (&self.host.nodes.0, Vec::new());
        for Sighting { id, node, head } in sightings {
            if let (NodeKind::PullRequest(number), Some(head)) = (node.kind, head) {
                heads.push((node.repository, number, head));
            }
            if !known.contains_key(&id) {
                known.insert(id, node);
            }
        }
        if heads.len() <= MAX_LOOKED_AT {
            for (repository, number, head) in heads {
                self.github.note_look(&self.context(), repository, number, look(head)).await?;
            }
        }
        Ok(())
    }

    /// What `id` stands for, if that lies in one of the caller's granted repositories.
    pub(crate) async fn locate(&self, id: &str) -> Result<Node, ToolError> {
        let (known, grant) = (&self.host.nodes.0, self.github.grant());
        if let Some(node) = known.get(id) {
            let is_granted = grant.repository_by_id(node.repository).is_some();
            return is_granted.then_some(node).ok_or_else(|| Node::not_found(id));
        }
        let reachable = self.github.within_reach().await?;
        let granted: Vec<_> = reachable.grant().repositories().cloned().collect();
        for repositories in granted.chunks(Permit::MAX_REPOSITORIES) {
            let response = self.github.read(repositories, &Node::lookup(id)).await?;
            if let Some(node) = Node::found(&response, grant)? {
                known.insert(id.to_owned(), node);
                return Ok(node);
            }
        }
        Err(Node::not_found(id))
    }
}
