//! Fetches the document in which an OAuth client describes itself.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, StatusCode, header::ACCEPT};
use novo_adapters::Failure;
use novo_oauth::{ClientDocuments, MAX_METADATA_BYTES};
use url::Url;

use crate::{GuardedClient, client::read_body};

const TIMEOUT: Duration = Duration::from_secs(10);

#[async_trait]
impl ClientDocuments for GuardedClient {
    async fn fetch(&self, url: &Url) -> Result<Vec<u8>, String> {
        let fetch = async {
            let headers =
                HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json"))]);
            let reply = self.exchange(Method::GET, url, headers, Bytes::new()).await?;
            if reply.status() != StatusCode::OK {
                return Err(Failure::NotDone(format!("it answered HTTP {}", reply.status())));
            }
            let mut document = Vec::new();
            read_body(reply.into_body(), &mut document, MAX_METADATA_BYTES).await.map(|()| document)
        };
        let timed = tokio::time::timeout(TIMEOUT, fetch).await;
        timed.unwrap_or_else(|_| Err(Failure::timed_out(TIMEOUT))).map_err(|why| why.to_string())
    }
}
