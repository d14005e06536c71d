//! From an HTTP connection's description, stored or fetched, to its tools.

use std::sync::Arc;

use http::{Method, StatusCode};
use novo_primitives::{InvalidField, OrganizationId};

use super::catalog::Catalog;
use crate::{
    AdapterError, Adapters, DocumentChange, Endpoint, Failure, HttpConnection, HttpRequest,
    adapters::Freshness,
    openapi::{Api, MAX_DOCUMENT_BYTES},
    resource::Loaded,
    secrets::Credential,
};

impl Adapters {
    pub(super) async fn read_description(
        &self,
        organization: OrganizationId,
        connection: &Loaded<HttpConnection>,
    ) -> Result<Arc<Catalog>, Failure> {
        let Loaded { record, config } = connection;
        let Some(url) = config.spec_url.as_ref().map(Endpoint::as_url) else {
            let stored =
                self.store.document(organization, record.id).await.map_err(AdapterError::from)?;
            let text = stored.ok_or(AdapterError::NotFound(record.id))?;
            return import(text.into(), config.clone(), Credential::default()).await;
        };
        // The Secret belongs to the API, and the description may be published elsewhere.
        let is_own =
            config.base_url.as_ref().is_some_and(|base| base.as_url().origin() == url.origin());
        let auth = config.auth.as_ref().filter(|_| is_own);
        let credential = self.credential(organization, auth, Freshness::Recent).await?;
        let reply = self.http.send(HttpRequest {
            method: Method::GET,
            url: url.clone(),
            headers: credential.headers.clone(),
            secret_query: credential.query.clone(),
            body: bytes::Bytes::new(),
            timeout: config.gates().timeout,
            max_reply_bytes: MAX_DOCUMENT_BYTES,
        });
        let unusable = |cause: &dyn std::fmt::Display| {
            Failure::NotDone(
                credential.hidden_in(format!("`specUrl` gave no description: {cause}")),
            )
        };
        let reply = reply.await.map_err(|failure| unusable(&failure))?;
        if reply.status == StatusCode::UNAUTHORIZED {
            credential.retire_token();
        }
        reply.success().map_err(|failure| unusable(&failure))?;
        let text = reply.text().ok_or_else(|| unusable(&"it is not text"))?.into_owned();
        drop(reply);
        import(text.into(), config.clone(), credential).await
    }

    /// Takes a description's text out of a connection that is being saved, and imports it.
    pub(crate) async fn take_document(
        connection: &mut HttpConnection,
        before: Option<&HttpConnection>,
    ) -> Result<(DocumentChange, Option<Arc<Catalog>>), InvalidField> {
        let has_stored_text = before.is_some_and(|before| before.spec_url.is_none());
        match (connection.spec.take().map(Arc::new), &connection.spec_url) {
            (None, Some(_)) => Ok((DocumentChange::Set(None), None)),
            (None, None) if has_stored_text => Ok((DocumentChange::Keep, None)),
            (Some(text), None) => {
                let catalog = import(text.clone(), connection.clone(), Credential::default()).await;
                let catalog = catalog.map_err(|cause| InvalidField::new("spec", cause))?;
                Ok((DocumentChange::Set(Some(text)), Some(catalog)))
            }
            _ => Err(InvalidField::new("spec", "give either `spec` or `specUrl`")),
        }
    }
}

async fn import(
    text: Arc<String>,
    connection: HttpConnection,
    credential: Credential,
) -> Result<Arc<Catalog>, Failure> {
    compute(move || match Api::import(&text, &connection, &credential) {
        Ok(api) => Ok(Catalog::of_api(&connection, api).into()),
        // A parser's message can quote the text.
        Err(error) => Err(Failure::NotDone(credential.hidden_in(error.to_string()))),
    })
    .await
}

/// Runs long work without holding up other calls.
pub(super) async fn compute<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.expect("the work does not panic, and is never aborted")
}
