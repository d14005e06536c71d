//! One receive-pack command, written by the gateway.

use std::{io, path::Path, time::Duration};

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Frame;
use novo_git_boundary::{CommitSha, GitError, PushFailure, RefUpdate};
use novo_journal::Claim;
use tokio::io::AsyncRead;
use tokio_util::io::ReaderStream;

use super::{
    RepositoryClient,
    packets::{DATA, FLUSH, Packets, packet},
    requests::{Call, Service},
};
use crate::host::fault;

const NO_OBJECT: &str = "0000000000000000000000000000000000000000";
const CHUNK_BYTES: usize = 64 << 10;
const MAX_REPORT_BYTES: usize = 64 << 10;
/// An upload that is slower than this on average is given up.
const MIN_BYTES_PER_SECOND: u64 = 256 << 10;

impl RepositoryClient {
    /// Has the token accepted by a push of nothing. A server that refuses a large upload may hang
    /// up in the middle of it, which would leave the outcome unknown.
    pub(crate) async fn probe_push(&mut self) -> Result<(), GitError> {
        self.ask(Service::ReceivePack, FLUSH.into()).await.map(drop)
    }

    pub(crate) async fn push(
        &mut self,
        claim: &Claim,
        update: &RefUpdate,
        pack: &Path,
    ) -> Result<(), PushFailure> {
        let pack_bytes = pack.metadata().map_err(fault).map_err(PushFailure::NotApplied)?.len();
        let (old, name) = (update.old.as_ref(), update.branch.full_ref());
        let old = old.map_or(NO_OBJECT, CommitSha::as_str);
        let command = format!("{old} {} {name}\0 report-status side-band-64k quiet", update.new);
        let command = Bytes::from(packet(command) + FLUSH);
        let body = || {
            if !claim.may_send() {
                return Err(GitError::Unavailable("the time to send the push ran out".into()));
            }
            let file = tokio::fs::File::from_std(std::fs::File::open(pack).map_err(fault)?);
            let chunks = stream::iter([Ok(command.clone())])
                .chain(ReaderStream::with_capacity(file, CHUNK_BYTES));
            Ok(BodyExt::boxed(StreamBody::new(chunks.map_ok(Frame::data))))
        };
        let patience = self.http.stall + Duration::from_secs(pack_bytes / MIN_BYTES_PER_SECOND);
        let length = command.len() as u64 + pack_bytes;
        let reply =
            self.post(Call { service: Service::ReceivePack, patience, length, body }).await?;
        match Report::read(reply).await.verdict(&name, self.http.stall).await {
            Verdict::Applied => Ok(()),
            Verdict::Refused(said) => {
                Err(PushFailure::NotApplied(GitError::Rejected(self.said(&said))))
            }
            Verdict::Unclear => Err(PushFailure::Unknown("its report was incomplete".into())),
        }
    }
}

/// What came back, as far as it came.
#[derive(Default)]
struct Report {
    status: Vec<u8>,
    /// What hooks and rules printed, which is where GitHub explains a refusal.
    remarks: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq)]
enum Verdict {
    Applied,
    Refused(Vec<u8>),
    Unclear,
}

impl Report {
    async fn read(mut reply: Packets<impl AsyncRead + Unpin>) -> Self {
        let mut report = Self::default();
        while let Ok(Some([band, data @ ..])) = reply.next().await {
            let kept = if *band == DATA { &mut report.status } else { &mut report.remarks };
            kept.extend(data.iter().take(MAX_REPORT_BYTES - kept.len()));
        }
        report
    }

    /// A refusal arrives as HTTP 200 too, so success takes both `unpack ok` and `ok` for the ref.
    async fn verdict(self, name: &str, stall: Duration) -> Verdict {
        let mut lines = Packets::new(self.status.as_slice(), stall);
        let mut next = async || -> io::Result<String> {
            Ok(String::from_utf8_lossy(lines.next().await?.unwrap_or_default()).trim_end().into())
        };
        let (unpack, result) = (next().await.unwrap_or_default(), next().await.unwrap_or_default());
        let reason =
            match (unpack.strip_prefix("unpack "), result.strip_prefix(&format!("ng {name} "))) {
                (Some("ok"), None) if result == format!("ok {name}") => return Verdict::Applied,
                (Some("ok"), Some(reason)) => reason,
                (Some("ok") | None, _) => return Verdict::Unclear,
                (Some(failure), _) => failure,
            };
        Verdict::Refused([reason.as_bytes(), b"\n", &self.remarks].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn verdict(lines: &[&str]) -> Verdict {
        let status = lines.iter().map(packet).collect::<String>().into();
        let report = Report { status, remarks: b"GH013".into() };
        report.verdict("refs/heads/novo/a", Duration::from_mins(1)).await
    }

    #[tokio::test]
    async fn success_needs_both_lines_and_the_right_ref() {
        assert_eq!(verdict(&["unpack ok", "ok refs/heads/novo/a"]).await, Verdict::Applied);
        for lines in [
            &[][..],
            &["unpack ok"],
            &["ok refs/heads/novo/a"],
            &["unpack ok", "ok refs/heads/novo/ab"],
        ] {
            assert_eq!(verdict(lines).await, Verdict::Unclear, "{lines:?}");
        }
    }

    #[tokio::test]
    async fn a_refusal_carries_its_reason_and_the_servers_remarks() {
        let declined = verdict(&["unpack ok", "ng refs/heads/novo/a declined"]).await;
        assert_eq!(declined, Verdict::Refused(b"declined\nGH013".into()));
        assert_eq!(verdict(&["unpack failed"]).await, Verdict::Refused(b"failed\nGH013".into()));
    }
}
