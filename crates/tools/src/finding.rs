use crate::Reply;

/// What a read showed about a write.
#[derive(Debug)]
pub enum Finding {
    /// What we have made since it was sent, oldest first, whichever journal entry made it.
    Created {
        /// The write made one of these, unless other entries account for them all.
        matching: Vec<Reply>,
        /// These differ from what was sent, but may have matched before an edit.
        edited: Vec<Reply>,
    },
    /// The state that the write asked for holds.
    InEffect(Reply),
    /// The write took effect, and a later change has replaced the state that it asked for.
    Superseded(Reply),
    /// Nothing shows the write.
    Absent,
    /// What was read proves nothing, for this reason.
    Inconclusive(&'static str),
}

impl Finding {
    pub const NO_EVIDENCE: Self = Self::Inconclusive("no read can prove this kind of write");

    /// For a write that asks for a state.
    pub fn of_state(holds: bool, reply: impl FnOnce() -> Reply) -> Self {
        if holds { Self::InEffect(reply()) } else { Self::Absent }
    }

    /// For an edit, which a later one can undo without a trace.
    pub fn of_edit(holds: bool, is_untouched: bool, reply: impl FnOnce() -> Reply) -> Self {
        if holds || is_untouched {
            return Self::of_state(holds, reply);
        }
        Self::Inconclusive("it has changed since, and that may have undone this write")
    }
}
