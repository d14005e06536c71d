//! Learning what became of a push whose outcome is unknown.

use crate::{GitBoundary, GitContext, GitError, RefUpdate};

/// What the branch shows about a push whose outcome is unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PushEvidence {
    Landed,
    Unchanged,
    MovedElsewhere,
}

impl GitBoundary {
    /// Reads the branch to learn what became of `update`.
    pub async fn find_push(
        &self,
        context: &GitContext<'_>,
        update: &RefUpdate,
    ) -> Result<PushEvidence, GitError> {
        let refs = self.refs(context, [update.branch.full_ref()]).await?;
        let tip = match refs.branch(&update.branch) {
            Some(tip) if *tip == update.new => return Ok(PushEvidence::Landed),
            tip if tip == update.old.as_ref() => return Ok(PushEvidence::Unchanged),
            None => return Ok(PushEvidence::MovedElsewhere),
            Some(tip) => tip,
        };
        // Someone may have built on it. A commit that was there before proves nothing, though.
        let mirror = self.remote.mirror(&context.permit, &refs).await?;
        let before = update.old.as_ref().or(refs.branch(&refs.default_branch));
        let was_there = match before {
            Some(before) => mirror.is_ancestor(&update.new, before).await?,
            None => false,
        };
        let has_landed = !was_there && mirror.is_ancestor(&update.new, tip).await?;
        Ok(if has_landed { PushEvidence::Landed } else { PushEvidence::MovedElsewhere })
    }
}
