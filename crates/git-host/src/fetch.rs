//! `git-upload-pack`: clone, fetch and `ls-remote`.

use std::sync::Arc;

use axum::{
    body::Body,
    http::{HeaderMap, StatusCode},
    response::Response,
};
use novo_git_boundary::{
    CheckedFetch, EVERY_REF, OfferedRefs,
    protocol::{self, FetchRequest, PREFIX_BYTES, UploadRequest, Version},
};
use novo_tool_catalog::github::GitUse::Fetch;
use novo_tools::ToolError;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream};

use crate::{
    bodies::{self, CHUNK_BYTES},
    caller::Caller,
    failure::Failure,
    git_reply,
};

/// Room for the ids of some 150,000 refs.
const MAX_REQUEST_BYTES: u64 = 8 << 20;

fn version(headers: &HeaderMap) -> Version {
    let header = headers.get("git-protocol").and_then(|value| value.to_str().ok());
    Version::asked_in(header.unwrap_or_default())
}

pub(crate) async fn advertise(caller: &Caller, headers: &HeaderMap) -> Result<String, Failure> {
    if let (Version::V2, Ok(git)) = (version(headers), caller.git(Fetch)) {
        // A new command starts here, and must not be served by an earlier one's refs.
        caller.forget_listing(&git, Fetch);
        return Ok(protocol::advertise_commands());
    }
    // The call puts a refusal on record.
    let offered = list(caller, EVERY_REF.iter().map(ToString::to_string).collect()).await?;
    Ok(protocol::advertise_fetch(&offered))
}

pub(crate) async fn serve(
    mut caller: Caller,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Failure> {
    let received =
        novo_http::read_body(&caller.host.gateway, Some(&caller.principal), body).await?;
    caller.access = caller.access.holding(received.room);
    let answer = match read(&headers, received.bytes.into()).await? {
        UploadRequest::Nothing => Ok(Body::empty()),
        UploadRequest::ListRefs(query) => {
            let listed = list(&caller, query.prefixes.clone()).await;
            listed.map(|offered| protocol::list_refs(&offered, &query).into())
        }
        UploadRequest::Fetch(request) => fetch(&caller, request).await,
    };
    // From here on, git prints only what comes with status 200.
    let body = answer.unwrap_or_else(|failure| protocol::error(&failure.message).into());
    Ok(git_reply("git-upload-pack", "result", body))
}

async fn read(headers: &HeaderMap, body: Body) -> Result<UploadRequest, Failure> {
    let (mut reader, mut bytes) =
        (bodies::decoded(headers, body)?.take(MAX_REQUEST_BYTES), Vec::new());
    reader
        .read_to_end(&mut bytes)
        .await
        .map_err(|error| Failure::new(StatusCode::BAD_REQUEST, error))?;
    if reader.limit() == 0 {
        return Err(Failure::new(StatusCode::PAYLOAD_TOO_LARGE, "fetch fewer refs at once"));
    }
    Ok(UploadRequest::read(version(headers), &bytes)?)
}

async fn list(caller: &Caller, prefixes: Vec<String>) -> Result<Arc<OfferedRefs>, Failure> {
    let listing = caller.read(move |git| {
        let prefixes = prefixes.clone();
        async move {
            let prefixes: Vec<_> = prefixes.iter().map(String::as_str).collect();
            let offered = git.boundary().offered_refs(&git.permit, &prefixes).await?;
            Ok((git, Arc::new(offered)))
        }
    });
    let (git, offered) = listing.await?;
    caller.keep_listing(&git, Fetch, offered.clone());
    Ok(offered)
}

/// A fetch of refs that were just listed belongs to the call that listed them.
async fn fetch(caller: &Caller, request: FetchRequest) -> Result<Body, Failure> {
    let listed = caller.git(Fetch).ok().and_then(|git| {
        let offered = caller.listing(&git, Fetch).filter(|offered| offered.cover(&request))?;
        Some((git, offered))
    });
    let Some((git, offered)) = listed else {
        let checked = caller.read(move |git| {
            let request = request.clone();
            async move { git.boundary().check_fetch(&git.permit, request, None).await }
        });
        return Ok(answer(checked.await?, None));
    };
    if request.is_done() {
        caller.forget_listing(&git, Fetch);
    }
    let warning = match offered.sole_branch(&request).filter(|_| request.version() == Version::V2) {
        Some(branch) => {
            git.write_warning(caller.access.thread(), &branch, Some(&offered.default_branch))
                .await?
        }
        None => None,
    };
    let checked = git.boundary().check_fetch(&git.permit, request, Some(&offered)).await?;
    Ok(answer(checked, warning))
}

fn answer(checked: CheckedFetch, warning: Option<String>) -> Body {
    let write = |mut sink: DuplexStream| async move {
        if let Err(error) = checked.answer(&mut sink).await {
            let error = protocol::error(&ToolError::from(error).message);
            let _ = sink.write_all(error.as_bytes()).await;
        }
    };
    let Some(warning) = warning else { return bodies::written_by(write) };
    bodies::written_by(|sink| async move {
        let (source, inner) = tokio::io::duplex(CHUNK_BYTES);
        let _ = tokio::join!(write(inner), insert_remark(source, sink, &warning));
    })
}

/// Copies an answer in version 2, with a remark where its side band begins.
async fn insert_remark(
    mut source: DuplexStream,
    mut sink: DuplexStream,
    remark: &str,
) -> std::io::Result<u64> {
    let mut content = Vec::<u8>::new();
    while content != b"packfile\n" {
        let mut prefix = [0; PREFIX_BYTES];
        source.read_exact(&mut prefix).await?;
        let length = protocol::content_bytes(prefix).map_err(std::io::Error::other)?;
        content.resize(length.unwrap_or(0), 0);
        source.read_exact(&mut content).await?;
        sink.write_all(&[&prefix[..], &content[..]].concat()).await?;
    }
    sink.write_all(protocol::remark(remark).as_bytes()).await?;
    tokio::io::copy(&mut source, &mut sink).await
}
