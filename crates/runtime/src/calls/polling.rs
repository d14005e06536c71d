//! A read that waits for something is made again until that has come. It is bound anew each time,
//! so a run that ends, or a grant that is withdrawn, ends the wait too.

use std::time::Duration;

use novo_tools::{Call, Polling, Reply};
use tokio::time::{Instant, sleep_until};

use super::{Calling, Stop, record::Trace};

/// Each pause is half as long again as the one before it.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const MAX_PAUSE: Duration = Duration::from_secs(15);

impl Calling {
    /// Goes on from the read's first `reply`.
    pub(super) async fn poll(
        &mut self,
        Polling { timeout, is_over }: Polling,
        mut reply: Reply,
        trace: &mut Trace,
    ) -> Result<Reply, Stop> {
        if is_over(&reply, Duration::ZERO) {
            return Ok(reply);
        }
        let (started, longest) = (Instant::now(), self.longest_wait());
        let deadline = started + timeout.unwrap_or(longest).min(longest);
        let (_slot, closing) = (self.slot_to_wait()?, self.gateway.0.closing.clone());
        let mut pause = FIRST_PAUSE;
        while Instant::now() < deadline && !is_over(&reply, started.elapsed()) {
            let sleep = sleep_until(deadline.min(Instant::now() + pause));
            if closing.run_until_cancelled(sleep).await.is_none() {
                break;
            }
            pause = MAX_PAUSE.min(pause * 3 / 2);
            self.reload_caller().await?;
            // A new rule may ask about the read, and then the next call does.
            let (Call::Read(read), _) = self.bind(self.sent_input(), trace).await? else { break };
            let next = self.tracked(read)?.reply;
            reply = next.await?;
        }
        Ok(reply)
    }
}
