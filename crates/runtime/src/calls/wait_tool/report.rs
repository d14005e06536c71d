//! What one wait tells the agent.

use std::collections::BTreeMap;

use novo_primitives::ApprovalId;
use novo_tools::{Media, Reply};
use serde::Serialize;
use serde_json::value::to_raw_value;

use super::NAME;
use crate::{
    Approval, ApprovalStatus, Received, ToolCall,
    calls::{Answered, answer::Answer},
};

/// Kept free for the lines on what is left.
const CLOSING_BYTES: usize = 400;
const MAX_NAMED_PENDING: usize = 5;

#[derive(Default)]
pub(super) struct Report {
    calls: BTreeMap<ApprovalId, ToolCall>,
    passages: Vec<String>,
    media: Vec<Media>,
    room: usize,
    received: Vec<Received>,
    pending: Vec<ApprovalId>,
    /// How many are decided, and left to the next wait.
    postponed: usize,
}

#[derive(Serialize)]
struct Output<'a> {
    data: Vec<&'a ToolCall>,
}

impl Report {
    pub(super) fn new(max_text_bytes: usize) -> Self {
        Self { room: max_text_bytes.saturating_sub(CLOSING_BYTES), ..Self::default() }
    }

    /// Adds a result, and says whether there is room for more. A text is never cut, since that
    /// would break its fences: one that does not fit stays owed, and comes first in the next wait.
    pub(super) fn add(
        &mut self,
        id: ApprovalId,
        Answered { mut call, received }: Answered,
    ) -> bool {
        let passage = format!("{id}, {}: {}\n", call.name, call.text);
        let media = std::mem::take(&mut call.media);
        let fits = passage.len() <= self.room
            && Media::bytes_of(&self.media) + Media::bytes_of(&media) <= Media::MAX_MEDIA_BYTES;
        if fits || self.passages.is_empty() {
            self.room = self.room.saturating_sub(passage.len());
            self.passages.push(if fits { passage } else { format!("{}\n", call.text) });
            self.media.extend(media);
            self.received.extend(received.into_iter().chain([Received::Report(id)]));
        } else {
            self.postponed += 1;
        }
        self.calls.insert(id, call);
        fits
    }

    pub(super) fn add_unfinished(&mut self, approval: &Approval, mut answer: Answer) {
        if approval.status == ApprovalStatus::Pending {
            self.pending.push(approval.id);
        } else {
            self.postponed += 1;
            answer.text = format!("decided, but this wait ended first. Call {NAME} again");
        }
        self.calls.insert(approval.id, answer.about(approval));
    }

    /// The reply, and what it hands over.
    pub(super) fn finish(self) -> (Reply, Vec<Received>) {
        let output = Output { data: self.calls.values().collect() };
        let output = to_raw_value(&output).expect("calls are plain JSON data");
        let mut text = self.passages.concat() + &self.closing();
        text.truncate(text.trim_end().len());
        (
            Reply {
                output,
                text,
                url: None,
                head: None,
                exit_code: None,
                media: self.media,
                follow_ups: Vec::new(),
            },
            self.received,
        )
    }

    fn closing(&self) -> String {
        if self.calls.is_empty() {
            return "Nothing awaits approval.".to_owned();
        }
        let named: Vec<_> = self.pending.iter().map(ToString::to_string).collect();
        let pending = match named.len() {
            0 => String::new(),
            1..=MAX_NAMED_PENDING => format!("Still awaiting approval: {}. ", named.join(", ")),
            count => format!("{count} calls still await approval. "),
        };
        let postponed = match self.postponed {
            0 => String::new(),
            count => format!("{count} more decided, and not shown yet. "),
        };
        if pending.is_empty() && postponed.is_empty() {
            return String::new();
        }
        format!("{pending}{postponed}Call {NAME} again.")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::CallStatus;

    fn add(report: &mut Report, number: u8, text: &str) -> bool {
        let call = ToolCall {
            id: "call".parse().unwrap(),
            name: "tool".into(),
            status: CallStatus::Completed,
            output: None,
            text: text.into(),
            media: Vec::new(),
            error: None,
            approval_id: None,
            standing_approval_id: None,
            action_id: None,
            replayed: false,
        };
        let id = format!("apr_{number:032}").parse().unwrap();
        report.add(id, Answered { call, received: Vec::new() })
    }

    #[test]
    fn a_result_that_does_not_fit_is_not_cut_and_stays_owed() {
        let (mut report, long) = (Report::new(2000), "x".repeat(1900));
        assert!(add(&mut report, 1, "short") && !add(&mut report, 2, &long));
        let (reply, received) = report.finish();
        assert!(reply.text.contains("short\n1 more decided") && !reply.text.contains('x'));
        assert_eq!(received.len(), 1);

        let mut next = Report::new(2000);
        add(&mut next, 2, &long);
        let (reply, received) = next.finish();
        assert_eq!((reply.text, received.len()), (long, 1));
    }
}
