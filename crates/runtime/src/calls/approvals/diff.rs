//! An approval's whole diff. It is kept apart from the preview, which every list and repeat loads.

use novo_primitives::{ApprovalId, InvalidField, ObjectTag, StoreError};
use novo_tools::WHOLE_DIFF;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::{Approval, Approver, Calls, GatewayError};

/// Stands in the preview for a whole diff that is kept.
const WHOLE_DIFF_BYTES: &str = "wholeDiffBytes";
const PAGE_BYTES: usize = 1 << 20;

/// A page of a diff. It ends with a line, unless one line fills it.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "object", rename = "approval_diff", rename_all = "camelCase")]
#[schemars(rename = "ApprovalDiff", transform = ObjectTag("approval_diff"))]
pub struct DiffPage {
    pub text: String,
    pub total_bytes: usize,
    pub has_more: bool,
    /// Pass it as `cursor` for the next page.
    pub next_cursor: Option<String>,
}

impl Calls<'_> {
    pub async fn approval_diff(
        self,
        approver: &Approver,
        id: ApprovalId,
        cursor: Option<&str>,
    ) -> Result<DiffPage, GatewayError> {
        let preview = self.approval(approver, id).await?.request.preview;
        let diff = if preview.contains_key(WHOLE_DIFF_BYTES) {
            self.store().whole_diff(approver.organization, id).await?
        } else {
            Some(preview.get("diff").and_then(Value::as_str).unwrap_or_default().to_owned())
        };
        let diff = diff.ok_or(GatewayError::NotFound("diff"))?;
        let start = cursor.map_or(Some(0), |cursor| cursor.parse().ok());
        let page = start.and_then(|start| page_of(&diff, start));
        Ok(page.ok_or_else(|| InvalidField::new("cursor", "use the `nextCursor` of a page"))?)
    }

    /// Moves the whole diff out of a new approval's preview, and into the store.
    pub(crate) async fn keep_whole_diff(self, approval: &mut Approval) -> Result<(), StoreError> {
        let preview = &mut approval.request.preview;
        let Some(Value::String(diff)) = preview.shift_remove(WHOLE_DIFF) else { return Ok(()) };
        // PostgreSQL's text holds no NUL, and git looks for one only at a file's start.
        let diff = diff.replace('\0', "\u{fffd}");
        preview.insert(WHOLE_DIFF_BYTES.to_owned(), diff.len().into());
        self.store().insert_whole_diff(approval, diff).await
    }
}

fn page_of(diff: &str, start: usize) -> Option<DiffPage> {
    let rest = diff.get(start..)?;
    let fitting = &rest[..rest.floor_char_boundary(PAGE_BYTES)];
    let has_more = fitting.len() < rest.len();
    let end = fitting.rfind('\n').filter(|_| has_more).map_or(fitting.len(), |last| last + 1);
    let next_cursor = has_more.then(|| (start + end).to_string());
    Some(DiffPage { text: rest[..end].to_owned(), total_bytes: diff.len(), has_more, next_cursor })
}
