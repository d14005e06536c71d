//! Git LFS. Files are downloaded through the gateway, so a client needs no way to GitHub's store.

use std::{sync::Arc, time::Duration};

use axum::{
    body::Body,
    extract::Path,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use moka::sync::Cache;
use novo_git_boundary::{LfsDownload, LfsId, LfsObject};
use novo_grants::RepositoryId;
use novo_primitives::ThreadId;
use novo_tool_catalog::github::GitUse::Fetch;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::io::ReaderStream;

use crate::{bodies::CHUNK_BYTES, caller::Caller, failure::Failure};

const MEDIA_TYPE: &str = "application/vnd.git-lfs+json";
/// Well within the life of GitHub's links.
const LINK_LIFE: Duration = Duration::from_mins(5);
const MAX_LINKS: u64 = 10_000;
const MISSING: &str = "GitHub does not have this LFS file";

/// The links of recent batches. Each serves one download, as part of its batch's call.
pub(crate) struct Downloads(Cache<(ThreadId, RepositoryId, LfsId), Arc<dyn LfsDownload>>);

impl Downloads {
    pub(crate) fn new() -> Self {
        Self(Cache::builder().time_to_live(LINK_LIFE).max_capacity(MAX_LINKS).build())
    }
}

#[derive(Deserialize)]
struct Batch {
    operation: String,
    objects: Vec<LfsObject>,
}

fn reply(status: StatusCode, body: &Value) -> Response {
    (status, [(header::CONTENT_TYPE, MEDIA_TYPE)], body.to_string()).into_response()
}

fn refusal(Failure { status, message }: Failure) -> Response {
    reply(status, &json!({"message": format!("novo: {message}")}))
}

pub(crate) async fn batch(caller: Caller, body: Body) -> Response {
    answer_batch(&caller, body).await.map_or_else(refusal, |body| reply(StatusCode::OK, &body))
}

async fn answer_batch(caller: &Caller, body: Body) -> Result<Value, Failure> {
    let gateway = &caller.host.gateway;
    let received = novo_http::read_json(gateway, Some(&caller.principal), body).await?;
    let Batch { operation, objects } = serde_json::from_slice(&received.bytes)
        .map_err(|fault| Failure::new(StatusCode::UNPROCESSABLE_ENTITY, fault))?;
    if operation != "download" {
        let message = "Git LFS files can be downloaded here, but not uploaded. Take them out of \
                       the commits, or ask a person to push them";
        return Err(Failure::new(StatusCode::FORBIDDEN, message));
    }
    if objects.len() > LfsObject::MAX_BATCH {
        let message = format!("ask for at most {} files at once", LfsObject::MAX_BATCH);
        return Err(Failure::new(StatusCode::PAYLOAD_TOO_LARGE, message));
    }
    let granted = grant(caller, objects.clone()).await?;
    let files =
        format!("{}/{}.git/info/lfs/files", gateway.settings().public_url, caller.repository);
    let describe = |LfsObject { oid, size }: &LfsObject| {
        if granted.contains(oid) {
            let href = format!("{files}/{}/{size}", oid.as_str());
            json!({"oid": oid, "size": size, "actions": {"download": {"href": href}}})
        } else {
            json!({"oid": oid, "size": size, "error": {"code": 404, "message": MISSING}})
        }
    };
    Ok(json!({"transfer": "basic", "objects": objects.iter().map(describe).collect::<Value>()}))
}

/// Asks GitHub in one call, keeps its links, and returns the files that it has.
async fn grant(caller: &Caller, objects: Vec<LfsObject>) -> Result<Vec<LfsId>, Failure> {
    let asking = caller.read(move |git| {
        let objects = objects.clone();
        async move {
            let found = git.boundary().remote().lfs_downloads(&git.permit, &objects).await?;
            Ok((git.repository.id, found))
        }
    });
    let (repository, found) = asking.await?;
    let granted = found.keys().cloned().collect();
    for (oid, link) in found {
        caller.host.downloads.0.insert((caller.access.thread(), repository, oid), link);
    }
    Ok(granted)
}

pub(crate) async fn download(caller: Caller, Path(object): Path<LfsObject>) -> Response {
    open(&caller, object).await.unwrap_or_else(refusal)
}

async fn open(caller: &Caller, object: LfsObject) -> Result<Response, Failure> {
    let links = &caller.host.downloads.0;
    let key = (caller.access.thread(), caller.git(Fetch)?.repository.id, object.oid.clone());
    // The batch may have gone to another node.
    if !links.contains_key(&key) {
        grant(caller, vec![object]).await?;
    }
    let link = links.remove(&key).ok_or_else(|| Failure::new(StatusCode::NOT_FOUND, MISSING))?;
    let content = ReaderStream::with_capacity(link.open().await?, CHUNK_BYTES);
    // A repository's file must never run as a page of the gateway's origin.
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    Ok((headers, Body::from_stream(content)).into_response())
}

/// By this status a client knows a server without locks, and pushes on.
pub(crate) async fn no_locks() -> Response {
    refusal(Failure::new(StatusCode::NOT_FOUND, "Git LFS locks are not offered"))
}
