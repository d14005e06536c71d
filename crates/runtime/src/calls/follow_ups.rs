//! Calls that finish another's job. Each is the agent's own, with its checks and its record.

use std::{
    fmt::Write as _,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use novo_tools::{BoxFuture, FollowUp, Text};

use super::{CallRequest, ToolCall};
use crate::{Gateway, GatewayError, RunAccess};

/// For one call of the agent's, with those that its follow-ups bring in turn.
const MAX_FOLLOW_UPS: usize = 256;

impl Gateway {
    /// Makes each call in turn, and adds what it said to the text of `call`. The future is boxed
    /// since a follow-up comes back here.
    pub(super) fn follow_up(
        self,
        mut access: RunAccess,
        mut call: ToolCall,
        follow_ups: Vec<FollowUp>,
    ) -> BoxFuture<ToolCall> {
        Box::pin(async move {
            let made = Arc::clone(access.follow_ups_made.get_or_insert_default());
            let (room, mut unshown) = (access.max_text_bytes() - Text::MIN_CAP, 0);
            for FollowUp { purpose, name, input } in follow_ups {
                if made.fetch_add(1, Ordering::Relaxed) >= MAX_FOLLOW_UPS {
                    call.text.push_str("\nMore is left to do. Repeat the call to go on.");
                    break;
                }
                let request = CallRequest { id: None, name, input: Some(input) };
                let said = match self.call_afresh(access.clone(), request).await {
                    Ok(done) => done.text,
                    Err(error) => error.to_string(),
                };
                if call.text.len() + purpose.len() + said.len() < room {
                    let _ = write!(call.text, "\n{purpose}: {said}");
                } else {
                    unshown += 1;
                }
            }
            if unshown > 0 {
                let _ =
                    write!(call.text, "\nThe results of {unshown} more steps did not fit here.");
            }
            call
        })
    }

    /// The calls before it may have taken minutes, in which the agent or its run may have changed.
    async fn call_afresh(
        &self,
        mut access: RunAccess,
        request: CallRequest,
    ) -> Result<ToolCall, GatewayError> {
        access.state = self.run_state(access.state.run.organization, access.run_id()).await?;
        self.call_tool(access, request).await
    }
}

/// How many follow-ups a request has led to.
pub(super) type FollowUpCount = Option<Arc<AtomicUsize>>;
