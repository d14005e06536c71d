//! Asks a tool server for its tools.

use std::{sync::Arc, time::Duration};

use futures_util::future::join;
use novo_primitives::OrganizationId;
use tokio::time::sleep;

use super::{
    catalog::{Catalog, Listing},
    description::compute,
    discovery::Asking,
};
use crate::{
    Adapters, Failure, RemoteTool, ServerFailure, Sign, ToolServer, ToolServerSession,
    adapters::Freshness, resource::Loaded, secrets::Credential, transport::within,
};

/// Before the second try. Listing changes nothing, so it can be sent again.
const HICCUP_PAUSE: Duration = Duration::from_millis(250);

impl Adapters {
    pub(super) async fn list_server(
        &self,
        organization: OrganizationId,
        server: &Loaded<ToolServer>,
        limit: Duration,
        asking: Asking,
    ) -> Result<Arc<Catalog>, Failure> {
        let config = server.config.clone();
        let auth = config.auth.as_ref();
        let credential = self.credential(organization, auth, Freshness::Recent).await?;
        let listed = within(limit, self.list_past_a_hiccup(&config, &credential, &asking));
        let (listing, tools) =
            listed.await.map_err(|failure| credential.hidden_in_failure(failure))?;
        let catalog = compute(move || Catalog::of_server(&config, listing, tools, &credential));
        let catalog = catalog.await;
        if server.config.trusted {
            return Ok(catalog.into());
        }
        let is_attached = !matches!(asking, Asking::AsCheck);
        Ok(self.screen(organization, server, catalog, is_attached).await?.into())
    }

    async fn list_past_a_hiccup(
        &self,
        server: &ToolServer,
        credential: &Credential,
        asking: &Asking,
    ) -> Result<(Listing, Vec<RemoteTool>), Failure> {
        let (listens, mut session) = match asking {
            Asking::ForRun(session) => (true, session.clone()),
            Asking::OnAttaching | Asking::AsCheck => (false, None),
        };
        let is_old = session.is_some();
        let first = match self.list_in(&mut session, server, credential, listens).await {
            Ok(listed) => return Ok(listed),
            Err(failure) => failure,
        };
        if first.sign == Sign::Refusal {
            credential.retire_token();
        }
        match first.sign {
            Sign::Busy | Sign::Hiccup => sleep(HICCUP_PAUSE).await,
            // What answers at the address now may speak another revision.
            Sign::Refusal if is_old => session = None,
            Sign::Refusal | Sign::Unreachable => return Err(first.failure),
        }
        let second = self.list_in(&mut session, server, credential, listens).await;
        second.map_err(|second| second.failure)
    }

    /// Opens `session` if need be.
    async fn list_in(
        &self,
        session: &mut Option<Arc<dyn ToolServerSession>>,
        server: &ToolServer,
        credential: &Credential,
        listens: bool,
    ) -> Result<(Listing, Vec<RemoteTool>), ServerFailure> {
        let credential = &credential.headers;
        let (url, version) = (server.url.as_url(), server.protocol_version);
        let open = match session.clone() {
            Some(open) => open,
            None => self.tool_servers.connect(url, version, credential).await?,
        };
        *session = Some(open.clone());
        let changes = open.changes();
        let listening = async {
            if listens {
                open.listen(credential).await;
            }
        };
        let ((), tools) = join(listening, open.tools(credential)).await;
        Ok((Listing { session: open, changes, is_overtaken: false.into() }, tools?))
    }
}
