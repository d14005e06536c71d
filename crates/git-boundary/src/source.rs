//! Where a push's objects come from.

use std::sync::Arc;

use async_trait::async_trait;
use novo_replies::Redactor;
use tokio::io::AsyncWrite;

use crate::{CommitSha, GitError, RefUpdate};

/// Gives one pack for one push: a checkout in a sandbox does, and so can a request's body.
///
/// Nothing that it gives is trusted. A source that lies only makes its own push fail.
#[async_trait]
pub trait PackSource: Send + Sync {
    /// Writes the pack to `sink`. It may be thin, and may leave out what the mirror holds.
    ///
    /// `shared` are those of [`published`](Self::published) that the mirror is known to hold.
    async fn write_pack(
        &mut self,
        shared: &[CommitSha],
        sink: &mut (dyn AsyncWrite + Send + Unpin),
    ) -> Result<(), GitError>;

    /// The commits that it believes GitHub to have, if it can still leave them out of its pack.
    fn published(&self) -> &[CommitSha] {
        &[]
    }

    /// Hides the secrets that its commits could hold, wherever a preview or a refusal quotes them.
    fn redactor(&self) -> Arc<Redactor> {
        Arc::default()
    }

    /// Learns that GitHub has the update. The journal waits for this, so it must be quick.
    async fn note_pushed(&self, _update: &RefUpdate) {}
}
