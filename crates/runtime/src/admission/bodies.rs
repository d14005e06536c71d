//! Bounds the bytes of requests that a node holds at once.

use std::time::Duration;

use novo_primitives::{AgentId, KeyId, OrganizationId, PersonId, RunId};

use super::tally::{self, Share, Tally};
use crate::{Gateway, Principal, identity::principal::Credential};

// Each limit is well under the next, so a caller at its limit leaves room for its neighbours.
const MAX_BYTES_OF_CREDENTIAL: usize = 40 << 20;
const MAX_BYTES_OF_AGENT: usize = 60 << 20;
const MAX_BYTES_OF_ORGANIZATION: usize = 100 << 20;
const MAX_BYTES_OF_NODE: usize = 200 << 20;
/// One largest body. It is counted apart from the node's, so it takes nothing from known callers.
const MAX_BYTES_OF_STRANGERS: usize = 32 << 20;
/// About what a JSON value takes in memory once it is parsed.
const BYTES_OF_VALUE: usize = 160;
const MAX_WAIT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Scope {
    Key(KeyId),
    Person(PersonId),
    RunToken(RunId),
    Agent(AgentId),
    Organization(OrganizationId),
    Node,
    /// Everyone who has shown no credential.
    Strangers,
}

impl tally::Scope for Scope {
    fn limit(self) -> usize {
        match self {
            Self::Key(_) | Self::Person(_) | Self::RunToken(_) => MAX_BYTES_OF_CREDENTIAL,
            Self::Agent(_) => MAX_BYTES_OF_AGENT,
            Self::Organization(_) => MAX_BYTES_OF_ORGANIZATION,
            Self::Node => MAX_BYTES_OF_NODE,
            Self::Strangers => MAX_BYTES_OF_STRANGERS,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error(
    "too many large requests are under way, so this one was not handled. Send it again, and fewer \
     at once"
)]
pub struct NoRoom;

/// Bytes and parsed values are counted apart and taken in that order. A request that waits for the
/// second while it holds the first is then never part of a cycle.
#[derive(Default)]
pub(crate) struct Bodies {
    bytes: Tally<Scope>,
    values: Tally<Scope>,
}

/// The memory that one request's body may use, until this is dropped. It starts empty.
#[derive(Default)]
pub struct BodyRoom {
    bytes: Option<Share<Scope>>,
    values: Option<Share<Scope>>,
}

impl BodyRoom {
    /// A body up to this size needs no room, so ordinary requests never wait behind large ones. Like
    /// headers, such bodies are bounded by the number of connections.
    pub const FREE_BYTES: usize = 64 * 1024;

    /// Call it before reading the body. Without a `caller`, the room is that of all strangers.
    pub async fn take_bytes(
        &mut self,
        gateway: &Gateway,
        caller: Option<&Principal>,
        bytes: usize,
    ) -> Result<(), NoRoom> {
        self.bytes = take(&gateway.0.bodies.bytes, caller, bytes).await?;
        Ok(())
    }

    /// Gives back what a body of unknown length turned out not to need.
    pub fn keep_bytes(&mut self, bytes: usize) {
        if let Some(share) = &mut self.bytes {
            share.shrink_to(bytes);
        }
    }

    /// Call it before parsing a body that holds this many JSON values.
    pub async fn take_values(
        &mut self,
        gateway: &Gateway,
        caller: Option<&Principal>,
        values: usize,
    ) -> Result<(), NoRoom> {
        self.values = take(&gateway.0.bodies.values, caller, values * BYTES_OF_VALUE).await?;
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_none() && self.values.is_none()
    }
}

async fn take(
    tally: &Tally<Scope>,
    caller: Option<&Principal>,
    bytes: usize,
) -> Result<Option<Share<Scope>>, NoRoom> {
    if bytes <= BodyRoom::FREE_BYTES {
        return Ok(None);
    }
    let scopes = caller.map_or_else(|| vec![Scope::Strangers], scopes_of);
    // Boxed, so that small requests do not carry the state of a wait.
    let wait = Box::pin(tokio::time::timeout(MAX_WAIT, tally.take(&scopes, bytes)));
    wait.await.map(Some).map_err(|_| NoRoom)
}

fn scopes_of(caller: &Principal) -> Vec<Scope> {
    let own = match &caller.0 {
        Credential::Key(key) => Scope::Key(key.id),
        Credential::Person(person) => Scope::Person(person.id),
        Credential::RunToken { run, .. } => Scope::RunToken(*run),
    };
    let shared = [own, Scope::Organization(caller.organization()), Scope::Node];
    shared.into_iter().chain(caller.agent().map(Scope::Agent)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;

    #[tokio::test(start_paused = true)]
    async fn whoever_takes_all_that_they_can_leaves_room_for_their_neighbours() {
        let (tally, ambient) = (Tally::default(), novo_signing::system_ambient());
        let token = |organization, agent| {
            let (run, opened_by) = (ambient.new_id(), ambient.new_id());
            Some(Principal(Credential::RunToken {
                organization,
                run,
                agent,
                opened_by,
                person: None,
            }))
        };
        let (acme, fixer) = (ambient.new_id(), ambient.new_id());
        let stranger = None;
        let mut held = Vec::new();
        for (caller, expected_mib) in [
            (stranger, 32),
            (token(acme, fixer), 40),
            (token(acme, fixer), 20),
            (token(acme, fixer), 0),
            (token(acme, ambient.new_id()), 40),
            (token(acme, ambient.new_id()), 0),
            (token(ambient.new_id(), ambient.new_id()), 40),
            (token(ambient.new_id(), ambient.new_id()), 40),
            (token(ambient.new_id(), ambient.new_id()), 20),
        ] {
            let before = held.len();
            while let Ok(share) = take(&tally, caller.as_ref(), MIB).await {
                held.push(share);
            }
            assert_eq!(held.len() - before, expected_mib);
            assert!(take(&tally, caller.as_ref(), BodyRoom::FREE_BYTES).await.is_ok());
        }
    }
}
