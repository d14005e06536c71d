//! Git LFS's batch API, and the downloads that it grants.

use std::{
    collections::{BTreeMap, HashMap},
    io,
    pin::Pin,
    sync::Arc,
};

use async_trait::async_trait;
use http::{Request, StatusCode, header};
use http_body_util::{BodyExt, Empty};
use novo_git_boundary::{GitError, LfsDownload, LfsId, LfsObject};
use serde::Deserialize;
use serde_json::json;
use tokio::{
    io::{AsyncRead, AsyncReadExt},
    time::timeout,
};
use url::Url;

use super::{
    Http, RepositoryClient,
    requests::{AGENT, Service, failure_of_read, reader},
};

const MAX_REPLY_BYTES: u64 = 4 << 20;

#[derive(Deserialize)]
struct Batch {
    objects: Vec<Granted>,
}

#[derive(Deserialize)]
struct Granted {
    oid: LfsId,
    actions: Option<Actions>,
}

#[derive(Deserialize)]
struct Actions {
    download: Option<Link>,
}

#[derive(Deserialize)]
struct Link {
    href: Url,
    header: Option<BTreeMap<String, String>>,
}

struct Download {
    http: Arc<Http>,
    link: Link,
}

impl RepositoryClient {
    pub(crate) async fn lfs_downloads(
        &mut self,
        objects: &[LfsObject],
    ) -> Result<HashMap<LfsId, Arc<dyn LfsDownload>>, GitError> {
        let request = json!({"operation": "download", "transfers": ["basic"], "objects": objects});
        let reply = self.ask(Service::LfsBatch, request.to_string()).await?;
        let (mut reply, mut body) = (reply.into_source().take(MAX_REPLY_BYTES), Vec::new());
        // A reply that breaks off is not JSON.
        let _ = timeout(self.http.stall, reply.read_to_end(&mut body)).await;
        let batch: Batch = serde_json::from_slice(&body)
            .map_err(|_| GitError::Unavailable("its list of LFS files was unreadable".into()))?;
        let download = |Granted { oid, actions }| {
            let download = Download { http: self.http.clone(), link: actions?.download? };
            Some((oid, Arc::new(download) as Arc<dyn LfsDownload>))
        };
        Ok(batch.objects.into_iter().filter_map(download).collect())
    }
}

#[async_trait]
impl LfsDownload for Download {
    /// The link leads to another host, so it gets GitHub's headers for it and never our token.
    async fn open(&self) -> Result<Pin<Box<dyn AsyncRead + Send + Sync>>, GitError> {
        let (http, Link { href, header: headers }) = (&self.http, &self.link);
        let unusable = || GitError::Unavailable("its link to an LFS file was unusable".into());
        if !["https", http.web_url.scheme()].contains(&href.scheme()) {
            return Err(unusable());
        }
        let mut request = Request::get(href.as_str()).header(header::USER_AGENT, AGENT);
        for (name, value) in headers.iter().flatten() {
            request = request.header(name, value);
        }
        let request = request.body(Empty::new().map_err(io::Error::other).boxed());
        let response = http.send(request.map_err(|_| unusable())?, http.stall).await;
        match response.map_err(failure_of_read)? {
            response if response.status() == StatusCode::OK => Ok(reader(response)),
            other => {
                Err(GitError::Unavailable(format!("its LFS store answered {}", other.status())))
            }
        }
    }
}
