//! Reading the audit trail, and adding to it.

use futures_util::{Stream, stream};
use novo_primitives::{AuditId, OrganizationId, Page, PageRequest};

use crate::{
    Admin, AuditEntry, AuditFilter, AuditKind, GatewayError, Principal, Records, TooManyStreams,
    identity::principal::Credential,
};

const EXPORT_PAGE: u16 = 200;

/// A request that an edge refused, from a caller whom it knows.
#[derive(Debug)]
pub struct RefusedRequest {
    /// The method and the route's pattern, as in `POST /v1/keys`.
    pub route: String,
    pub status: u16,
    pub request_id: String,
}

impl Records<'_> {
    pub async fn audit(
        self,
        admin: &Admin,
        filter: AuditFilter,
        page: PageRequest<AuditId>,
    ) -> Result<Page<AuditEntry>, GatewayError> {
        self.recorder().flush().await;
        Ok(self.gateway.store().audit(admin.organization(), filter, page).await?)
    }

    /// Every entry that matches, newest first, a page at a time.
    pub fn export_audit(
        self,
        admin: Admin,
        filter: AuditFilter,
    ) -> Result<
        impl Stream<Item = Result<Vec<AuditEntry>, GatewayError>> + Send + use<>,
        TooManyStreams,
    > {
        let slot = self.gateway.0.streams.open_for_export(admin.organization())?;
        let gateway = self.gateway.clone();
        Ok(stream::try_unfold((slot, Some(None)), move |(slot, next)| {
            let (gateway, filter) = (gateway.clone(), filter.clone());
            async move {
                let Some(cursor) = next else { return Ok(None) };
                let page = PageRequest::new(Some(EXPORT_PAGE), cursor)?;
                let page = gateway.records().audit(&admin, filter, page).await?;
                let next = page.has_more.then(|| page.items.last().map(|entry| entry.id));
                Ok(Some((page.items, (slot, next))))
            }
        }))
    }

    pub async fn note_refusal(self, caller: &Principal, request: RefusedRequest) {
        let mut entry = AuditEntry {
            status: Some(request.status.to_string()),
            request_id: Some(request.request_id),
            key_id: caller.actor().key(),
            agent_id: caller.agent(),
            ..self.entry(caller.organization(), AuditKind::Refusal, &request.route)
        };
        if let Credential::RunToken { organization, run, .. } = caller.0 {
            let Ok(state) = self.gateway.run_state(organization, run).await else { return };
            entry = entry.of_run(&state.run);
        }
        if self.recorder().make_room().await {
            self.recorder().audit(entry);
        }
    }

    /// A new entry with only what every entry has.
    pub(crate) fn entry(
        self,
        organization: OrganizationId,
        kind: AuditKind,
        name: &str,
    ) -> AuditEntry {
        AuditEntry::new(self.gateway.ambient(), organization, kind, name)
    }

    /// Adds an entry, and waits until the store has been offered it.
    pub(crate) async fn commit(self, entry: AuditEntry) {
        self.recorder().audit(entry);
        self.recorder().flush().await;
    }
}
