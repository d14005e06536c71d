//! The audit trail's export, and the entries that come from outside the gateway's own methods.

use futures_util::{Stream, stream};
use novo_primitives::{Ambient, OrganizationId, PageRequest, StoreError};

use crate::{
    Admin, AuditEntry, AuditFilter, AuditKind, Batch, Gateway, GatewayError, Principal,
    RecordStore, identity::principal::Credential,
};

/// An entry can hold an agent's whole configuration, so an export reads few at a time.
const EXPORT_PAGE: u16 = 200;

/// A request that an edge refused, from a caller whom it knows.
#[derive(Debug)]
pub struct Refusal {
    /// The method and the route's pattern, as in `POST /v1/keys`.
    pub route: String,
    pub status: u16,
    pub request_id: String,
}

impl Gateway {
    /// Every entry that matches, newest first, a page at a time.
    pub fn export_audit(
        &self,
        admin: Admin,
        filter: AuditFilter,
    ) -> impl Stream<Item = Result<Vec<AuditEntry>, GatewayError>> + Send + use<> {
        let gateway = self.clone();
        stream::try_unfold(Some(None), move |next| {
            let (gateway, filter) = (gateway.clone(), filter.clone());
            async move {
                let Some(cursor) = next else { return Ok(None) };
                let page = PageRequest::new(Some(EXPORT_PAGE), cursor)?;
                let page = gateway.audit(&admin, filter, page).await?;
                let next = page.has_more.then(|| page.items.last().map(|entry| entry.id));
                Ok(Some((page.items, next)))
            }
        })
    }

    pub async fn record_refusal(&self, caller: &Principal, refusal: Refusal) {
        let entry = AuditEntry {
            status: Some(refusal.status.to_string()),
            request_id: Some(refusal.request_id),
            ..self.audit_entry(caller.organization(), AuditKind::Refusal, &refusal.route)
        };
        let entry = match &caller.0 {
            Credential::Key(key) => {
                AuditEntry { key_id: Some(key.id), agent_id: key.agent_id, ..entry }
            }
            Credential::RunToken { organization, run } => {
                let Ok(session) = self.session(*organization, *run).await else { return };
                AuditEntry { key_id: Some(session.run.key_id), ..entry.of_run(&session.run) }
            }
        };
        if self.0.recorder.make_room().await {
            self.0.recorder.audit(entry);
        }
    }
}

/// Puts on record a change that the operator made by command. Its entry names no key.
pub async fn record_operator_change(
    store: &dyn RecordStore,
    ambient: &Ambient,
    organization: OrganizationId,
    name: &str,
    resource: String,
) -> Result<(), StoreError> {
    let entry = AuditEntry {
        resource_id: Some(resource),
        ..AuditEntry::new(ambient, organization, AuditKind::Configuration, name)
    };
    store.append(Batch { audit: vec![entry], ..Batch::default() }.into()).await
}
