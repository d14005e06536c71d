//! Keeps writes within a limit for any minute. A burst up to the limit goes at once.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::rate_limits::Payer;

const WINDOW: Duration = Duration::from_mins(1);
/// A caller is better served by "try again in 40 s" than by a call that hangs.
const MAX_WAIT: Duration = Duration::from_secs(10);

/// The times of a payer's recent and reserved writes, in order.
type Schedule = Arc<Mutex<VecDeque<Instant>>>;

pub(crate) struct Pacer {
    writes_per_window: usize,
    schedules: Mutex<HashMap<Payer, Schedule>>,
}

/// A place in the schedule. Dropping it unused gives it back.
pub(crate) struct Slot(Option<(Schedule, Instant)>);

impl Pacer {
    pub(crate) fn new(writes_per_minute: u32) -> Self {
        Self { writes_per_window: writes_per_minute as usize, schedules: Mutex::default() }
    }

    /// Waits for the payer's turn, or says how far off that is.
    pub(crate) async fn take_turn(&self, payer: Payer) -> Result<Slot, Duration> {
        if self.writes_per_window == 0 {
            return Ok(Slot(None));
        }
        let schedule = self.schedules.lock().entry(payer).or_default().clone();
        let now = Instant::now();
        let turn = self.reserve(&mut schedule.lock(), now)?;
        let slot = Slot(Some((schedule, turn)));
        if now < turn {
            sleep_until(turn).await;
        }
        Ok(slot)
    }

    fn reserve(&self, times: &mut VecDeque<Instant>, now: Instant) -> Result<Instant, Duration> {
        times.drain(..times.partition_point(|&time| time + WINDOW <= now));
        let must_pass = times.len().checked_sub(self.writes_per_window).map(|index| times[index]);
        let turn = must_pass.map_or(now, |time| time + WINDOW);
        if turn - now > MAX_WAIT {
            return Err(turn - now);
        }
        times.insert(times.partition_point(|&time| time <= turn), turn);
        Ok(turn)
    }
}

impl Slot {
    pub(crate) fn spend(&mut self) {
        self.0 = None;
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let Some((schedule, turn)) = &self.0 {
            let mut times = schedule.lock();
            if let Ok(index) = times.binary_search(turn) {
                times.remove(index);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use novo_grants::InstallationId;
    use tokio::time::advance;

    use super::*;

    const ACME: Payer = Payer::Installation(InstallationId(1));

    /// Writes once, and returns the seconds waited or the seconds to come back in.
    async fn write(pacer: &Pacer, writer: Payer) -> Result<u64, u64> {
        let start = Instant::now();
        pacer.take_turn(writer).await.map_err(|wait| wait.as_secs())?.spend();
        Ok(start.elapsed().as_secs())
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_goes_at_once_and_the_next_write_is_refused_or_waits() {
        let pacer = Pacer::new(2);
        assert_eq!([write(&pacer, ACME).await, write(&pacer, ACME).await], [Ok(0), Ok(0)]);
        assert_eq!(write(&pacer, ACME).await, Err(60));
        assert_eq!(write(&pacer, Payer::Installation(InstallationId(2))).await, Ok(0));
        advance(Duration::from_secs(55)).await;
        assert_eq!(write(&pacer, ACME).await, Ok(5));
    }

    #[tokio::test(start_paused = true)]
    async fn an_unused_slot_is_given_back() {
        let pacer = Pacer::new(1);
        drop(pacer.take_turn(ACME).await.ok().unwrap());
        assert_eq!([write(&pacer, ACME).await, write(&pacer, ACME).await], [Ok(0), Err(60)]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_limit_of_zero_never_waits() {
        let pacer = Pacer::new(0);
        assert_eq!([write(&pacer, ACME).await, write(&pacer, ACME).await], [Ok(0), Ok(0)]);
    }
}
