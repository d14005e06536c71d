//! Which answers have reached their caller. An answer that has not is kept for it, whatever else
//! the thread does meanwhile.

use novo_primitives::{ActionId, ApprovalId, OrganizationId, Timestamp};

/// The record that a caller was still there when its answer was ready. Receipts are stored with the
/// next batch of events, so a crash can only make an answer be given once more.
#[derive(Debug, Clone, Copy)]
pub struct Receipt {
    pub organization: OrganizationId,
    pub of: Received,
    pub at: Timestamp,
}

#[derive(Debug, Clone, Copy)]
pub enum Received {
    Result(ActionId),
    Denial(ApprovalId),
    /// What came of an approval, whatever it was. A wait no longer gives it unasked.
    Report(ApprovalId),
}
