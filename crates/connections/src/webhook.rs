//! GitHub's webhooks. They can come late, twice or out of order, so each is only a cue to sync.

use std::sync::Arc;

use novo_grants::InstallationId;
use novo_primitives::InvalidField;
use serde::Deserialize;

use crate::{ConnectionError, Connections, Lookup};

/// Those after which someone's role in some repository may be another.
const ROLE_EVENTS: [&str; 6] =
    ["member", "membership", "organization", "repository", "team", "team_add"];

#[derive(Deserialize)]
struct Payload {
    installation: Option<Identified>,
    sender: Option<Identified>,
}

#[derive(Deserialize)]
struct Identified {
    id: u64,
}

impl Connections {
    /// Checks the signature of `body`, then syncs the connections that it concerns.
    pub async fn webhook(
        self: &Arc<Self>,
        event: &str,
        signature_header: &str,
        body: &[u8],
    ) -> Result<(), ConnectionError> {
        if !self.app()?.verifies_webhook(body, signature_header) {
            return Err(ConnectionError::BadSignature);
        }
        if ROLE_EVENTS.contains(&event) {
            self.known_roles.forget();
        }
        if let Some(lookup) = concerned(event, body)? {
            self.sync_soon(&self.store.find_connections(lookup).await?).await;
        }
        Ok(())
    }
}

fn concerned(event: &str, body: &[u8]) -> Result<Option<Lookup>, InvalidField> {
    let payload = || {
        serde_json::from_slice::<Payload>(body)
            .map_err(|_| InvalidField::new("body", "send the webhook's payload as JSON"))
    };
    Ok(match event {
        "github_app_authorization" => payload()?.sender.map(|sender| Lookup::Person(sender.id)),
        "installation"
        | "installation_repositories"
        | "installation_target"
        | "repository"
        | "public" => payload()?
            .installation
            .map(|installation| Lookup::Installation(InstallationId(installation.id))),
        _ => None,
    })
}
