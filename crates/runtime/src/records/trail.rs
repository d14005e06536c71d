//! Reading the audit trail, and adding to it.

use futures_util::{Stream, stream};
use novo_primitives::{AuditId, OrganizationId, Page, PageRequest};

use crate::{
    Actor, Admin, AuditEntry, AuditFilter, AuditKind, GatewayError, Principal, Records,
    TooManyStreams, identity::principal::Credential,
};

const EXPORT_PAGE: u16 = 200;

/// A URL from a browser's address bar, as GitHub's API gives that page: with no query, no closing
/// slash and no tab of a pull request.
fn page_of(url: &str) -> String {
    let (address, anchor) = url.split_at(url.find('#').unwrap_or(url.len()));
    let path = address.split_once('?').map_or(address, |(path, _)| path).trim_end_matches('/');
    let parts: Vec<_> = path.split('/').collect();
    match parts[..] {
        [scheme, "", host, owner, repository, "pull", number, _tab, ..] => {
            format!("{scheme}//{host}/{owner}/{repository}/pull/{number}")
        }
        _ => format!("{path}{anchor}"),
    }
}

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
        let filter = AuditFilter { page_url: filter.page_url.as_deref().map(page_of), ..filter };
        let mut page = self.gateway.store().audit(admin.organization(), filter, page).await?;
        let people_in = |entry: &AuditEntry| {
            [entry.person_id, entry.acted_by, entry.decided_by.and_then(Actor::person)]
        };
        let ids = page.items.iter().flat_map(people_in).flatten().collect();
        let names = self.names_of_people(admin.organization(), ids).await?;
        for entry in &mut page.items {
            let [person, actor, decider] = people_in(entry).map(|id| names.get(&id?).cloned());
            (entry.person_name, entry.acted_by_name, entry.decided_by_name) =
                (person, actor, decider);
        }
        Ok(page)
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
            person_id: caller.person(),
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

#[cfg(test)]
mod tests {
    use super::page_of;

    #[test]
    fn each_tab_of_a_pull_request_is_its_page() {
        let page = "https://github.com/acme/pull/pull/2";
        for rest in ["", "/", "?w=1", "/files", "/files?w=1#diff-1", "/commits/abc"] {
            assert_eq!(page_of(&format!("{page}{rest}")), page);
        }
        let branch = "https://github.com/acme/app/tree/pull/2/files";
        assert_eq!(page_of(branch), branch);
    }
}
