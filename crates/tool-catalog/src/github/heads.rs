//! Which head of a pull request a thread has seen, for a review or a merge that names none.

use novo_grants::RepositoryId;
use novo_journal::{Note, NoteKey};
use novo_tools::{CallContext, ToolError};
use serde::{Deserialize, Serialize};

use super::{GithubReader, context::Access};

/// What a read showed of a pull request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Look {
    /// It had this head, but the reader saw nothing of its code. `gh` reads like this just before
    /// it reviews or merges, so a glimpse must never replace a head that was seen.
    Glimpse(String),
    /// It was shown, at this head.
    Inspection(String),
    /// Its changes were shown. They name no head, but are no older than the latest glimpse.
    Diff,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Heads {
    seen: String,
    latest: String,
}

impl Look {
    fn after(self, known: Option<Heads>) -> Option<Heads> {
        let both = |head: String| Heads { seen: head.clone(), latest: head };
        match (self, known) {
            (Self::Glimpse(latest), Some(known)) => Some(Heads { latest, ..known }),
            (Self::Glimpse(head) | Self::Inspection(head), _) => Some(both(head)),
            (Self::Diff, known) => known.map(|known| both(known.latest)),
        }
    }
}

impl Access {
    fn note(&self, call: &CallContext, repository: RepositoryId, name: String) -> Note {
        let (organization, thread) = (call.organization, call.thread);
        let key = NoteKey { organization, thread, repository, name };
        Note { store: self.services.journal.clone(), key }
    }

    /// Returns the head that the thread has then seen. Only a local agent can write without naming
    /// a head, so no other pays for the note.
    pub(super) async fn note_look(
        &self,
        call: &CallContext,
        repository: RepositoryId,
        number: u64,
        look: Look,
    ) -> Result<Option<String>, ToolError> {
        if !self.is_local {
            return Ok(None);
        }
        let note = self.note(call, repository, format!("head {number}"));
        let known: Option<Heads> = note.read().await?;
        let heads = look.after(known.clone());
        if let Some(changed) = heads.as_ref().filter(|_| heads != known) {
            note.write(changed).await?;
        }
        Ok(heads.map(|heads| heads.seen))
    }
}

impl GithubReader {
    /// The thread's note of this name about a repository.
    pub fn note(&self, call: &CallContext, repository: RepositoryId, name: String) -> Note {
        self.0.note(call, repository, name)
    }

    /// Takes note of a read of a pull request, and returns the head that the thread has then seen.
    pub async fn note_look(
        &self,
        call: &CallContext,
        repository: RepositoryId,
        number: u64,
        look: Look,
    ) -> Result<Option<String>, ToolError> {
        self.0.note_look(call, repository, number, look).await
    }

    /// Whether `head` is where this thread left `branch`.
    pub async fn has_pushed(
        &self,
        call: &CallContext,
        repository: RepositoryId,
        branch: &str,
        head: &str,
    ) -> Result<bool, ToolError> {
        let journal = &self.0.services.journal;
        let owned = journal.owned_branch(call.organization, repository, branch).await?;
        Ok(owned.is_some_and(|owned| {
            owned.thread == call.thread && owned.last_pushed.as_deref() == Some(head)
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::{Look::*, *};

    fn seen_after<const N: usize>(looks: [Look; N]) -> Option<String> {
        looks.into_iter().fold(None, |known, look| look.after(known)).map(|heads| heads.seen)
    }

    #[test]
    fn a_glimpse_counts_only_as_the_first_look() {
        assert_eq!(seen_after([Glimpse("a".into()), Glimpse("b".into())]).unwrap(), "a");
        assert_eq!(seen_after([Inspection("a".into()), Glimpse("b".into())]).unwrap(), "a");
        assert_eq!(seen_after([Glimpse("a".into()), Inspection("b".into())]).unwrap(), "b");
    }

    #[test]
    fn a_diff_shows_the_head_that_was_glimpsed_before_it() {
        let (a, b) = (Glimpse("a".into()), Glimpse("b".into()));
        assert_eq!(seen_after([a.clone(), b.clone(), Diff]).unwrap(), "b");
        assert_eq!(seen_after([a, Diff, b]).unwrap(), "a");
        assert_eq!(seen_after([Diff]), None);
    }
}
