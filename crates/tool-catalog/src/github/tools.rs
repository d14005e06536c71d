//! The declarations, one file for each group.

mod comments;
mod issues;
mod labels;

use novo_journal::ToolError;

use super::catalog::Entry;

pub(super) fn all() -> Vec<Entry> {
    [issues::tools(), comments::tools(), labels::tools()].into_iter().flatten().collect()
}

/// GitHub refuses a blank text, and nobody should be asked to approve one.
fn require_text(field: &str, text: &str) -> Result<(), ToolError> {
    if text.trim().is_empty() {
        Err(ToolError::invalid_input(field, "must not be blank"))
    } else {
        Ok(())
    }
}
