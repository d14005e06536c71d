use std::time::Duration;

use novo_primitives::Timestamp;
use parking_lot::Mutex;

/// Counts requests in fixed stretches of time: when the current one began, and how many it has had.
pub(crate) struct Window(Mutex<(Timestamp, u32)>);

impl Window {
    pub(crate) fn new() -> Self {
        Self(Mutex::new((Timestamp::from_unix_seconds(0), 0)))
    }

    /// Counts one more, or says how long it is until the next stretch.
    pub(crate) fn admit(
        &self,
        now: Timestamp,
        length: Duration,
        most: u32,
    ) -> Result<(), Duration> {
        let (started, count) = &mut *self.0.lock();
        if now.since(*started) >= length {
            (*started, *count) = (now, 0);
        }
        if *count >= most {
            return Err((*started + length).since(now));
        }
        *count += 1;
        Ok(())
    }
}
