//! Keeps writes within a limit for any minute or hour, and shares that limit fairly.
//!
//! A burst goes at once, but each writer leaves a part of the slots free for the next.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use moka::sync::Cache;
use novo_primitives::{AgentId, OrganizationId};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::rate_limits::Payer;

/// A caller is better served by "try again in 40 s" than by a call that hangs.
pub(crate) const MAX_WAIT: Duration = Duration::from_secs(10);
/// An agent holds at most this many slots for each that stays free. Of 80, the first agent gets
/// 60, the next 15, the next 4 and the last 1.
const AGENT_SLOTS_PER_FREE: usize = 3;
/// The same for all of an organization's agents, on an installation that others use too.
const ORGANIZATION_SLOTS_PER_FREE: usize = 7;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Writer {
    pub organization: OrganizationId,
    pub agent: AgentId,
}

/// A payer's recent and reserved writes, in order of time.
type Schedule = VecDeque<(Instant, Writer)>;

pub(crate) struct Pacer {
    slots: usize,
    window: Duration,
    schedules: Cache<Payer, Arc<Mutex<Schedule>>>,
}

/// A place in a schedule. Dropping it unused gives it back.
pub(crate) struct Slot(Option<(Arc<Mutex<Schedule>>, Instant, Writer)>);

impl Pacer {
    pub(crate) fn per_minute(writes: u32) -> Self {
        Self::new(writes, Duration::from_mins(1))
    }

    pub(crate) fn per_hour(writes: u32) -> Self {
        Self::new(writes, Duration::from_hours(1))
    }

    fn new(writes: u32, window: Duration) -> Self {
        let schedules = Cache::builder().time_to_idle(window + MAX_WAIT).build();
        Self { slots: writes as usize, window, schedules }
    }

    /// Waits until the writer may write, or says how far off that is. `is_shared` says whether
    /// other organizations have the same payer, and is awaited only if that matters.
    pub(crate) async fn wait_for_slot(
        &self,
        payer: Payer,
        writer: Writer,
        is_shared: impl Future<Output = bool>,
    ) -> Result<Slot, Duration> {
        if self.slots == 0 {
            return Ok(Slot(None));
        }
        let schedule = self.schedules.get_with(payer, Arc::default);
        let [when_alone, with_others] = {
            let (booked, now) = (&mut schedule.lock(), Instant::now());
            [false, true].map(|is_shared| self.earliest(booked, writer, is_shared, now))
        };
        let is_shared = when_alone == with_others || is_shared.await;

        let now = Instant::now();
        let time = {
            let mut booked = schedule.lock();
            let time = self.earliest(&mut booked, writer, is_shared, now);
            if time - now > MAX_WAIT {
                return Err(time - now);
            }
            let place = booked.partition_point(|&(other, _)| other <= time);
            booked.insert(place, (time, writer));
            time
        };
        let slot = Slot(Some((schedule, time, writer)));
        if now < time {
            sleep_until(time).await;
        }
        Ok(slot)
    }

    /// When enough of `booked` will have left the window for one more of this writer's.
    fn earliest(
        &self,
        booked: &mut Schedule,
        writer: Writer,
        is_shared: bool,
        now: Instant,
    ) -> Instant {
        booked.drain(..booked.partition_point(|&(time, _)| time + self.window <= now));
        let (mut of_agent, mut of_organization) = (0, 0);
        // From the latest back, the first write that leaves no room is the one that must pass.
        for (later, &(time, other)) in booked.iter().rev().enumerate() {
            of_agent += usize::from(other == writer);
            of_organization += usize::from(other.organization == writer.organization);
            let free = self.slots.saturating_sub(later + 1);
            if of_agent >= AGENT_SLOTS_PER_FREE * free
                || (is_shared && of_organization >= ORGANIZATION_SLOTS_PER_FREE * free)
            {
                return time + self.window;
            }
        }
        now
    }
}

impl Slot {
    pub(crate) fn spend(&mut self) {
        self.0 = None;
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let Some((schedule, time, writer)) = &self.0 {
            let mut booked = schedule.lock();
            if let Some(place) = booked.iter().rposition(|write| *write == (*time, *writer)) {
                booked.remove(place);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::ready;

    use novo_grants::InstallationId;
    use novo_signing::system_ambient;
    use tokio::time::advance;

    use super::*;

    const ACME: Payer = Payer::Installation(InstallationId(1));

    fn writer() -> Writer {
        Writer { organization: system_ambient().new_id(), agent: system_ambient().new_id() }
    }

    fn colleague(of: Writer) -> Writer {
        Writer { organization: of.organization, ..writer() }
    }

    /// Writes once, and returns the seconds waited or the seconds to come back in.
    async fn write(pacer: &Pacer, at: Payer, writer: Writer) -> Result<u64, u64> {
        let start = Instant::now();
        let slot = pacer.wait_for_slot(at, writer, ready(false)).await;
        slot.map_err(|wait| wait.as_secs())?.spend();
        Ok(start.elapsed().as_secs())
    }

    /// How many writes go before one is refused.
    async fn burst(pacer: &Pacer, writer: Writer, is_shared: bool) -> usize {
        let mut count = 0;
        while let Ok(mut slot) = pacer.wait_for_slot(ACME, writer, ready(is_shared)).await {
            slot.spend();
            count += 1;
        }
        count
    }

    #[tokio::test(start_paused = true)]
    async fn a_burst_goes_at_once_and_the_next_write_is_refused_or_waits() {
        let (pacer, me) = (Pacer::per_minute(2), writer());
        assert_eq!([write(&pacer, ACME, me).await, write(&pacer, ACME, me).await], [Ok(0), Ok(0)]);
        assert_eq!(write(&pacer, ACME, me).await, Err(60));
        assert_eq!(write(&pacer, Payer::Installation(InstallationId(2)), me).await, Ok(0));
        advance(Duration::from_secs(55)).await;
        assert_eq!(write(&pacer, ACME, me).await, Ok(5));
    }

    #[tokio::test(start_paused = true)]
    async fn each_agent_leaves_slots_for_the_next_and_together_they_keep_the_limit() {
        let (pacer, first, start) = (Pacer::per_minute(80), writer(), Instant::now());
        let mut bursts = Vec::new();
        for _ in 0..5 {
            bursts.push(burst(&pacer, colleague(first), false).await);
        }
        assert_eq!((bursts, start.elapsed()), (vec![60, 15, 4, 1, 0], Duration::ZERO));
    }

    #[tokio::test(start_paused = true)]
    async fn any_number_of_one_organizations_agents_leave_slots_for_another() {
        let (pacer, first) = (Pacer::per_minute(80), writer());
        let mut taken = 0;
        for _ in 0..100 {
            taken += burst(&pacer, colleague(first), true).await;
        }
        assert_eq!((taken, burst(&pacer, writer(), true).await), (70, 8));
    }

    #[tokio::test(start_paused = true)]
    async fn an_hours_slots_come_back_after_an_hour() {
        let (pacer, me) = (Pacer::per_hour(500), writer());
        assert_eq!(burst(&pacer, me, false).await, 375);
        advance(Duration::from_mins(59)).await;
        assert_eq!(write(&pacer, ACME, me).await, Err(60));
        advance(Duration::from_mins(1)).await;
        assert_eq!(write(&pacer, ACME, me).await, Ok(0));
    }

    #[tokio::test(start_paused = true)]
    async fn an_unused_slot_is_given_back() {
        let (pacer, me) = (Pacer::per_minute(1), writer());
        drop(pacer.wait_for_slot(ACME, me, ready(false)).await.ok().unwrap());
        assert_eq!(
            [write(&pacer, ACME, me).await, write(&pacer, ACME, me).await],
            [Ok(0), Err(60)]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_limit_of_zero_never_waits() {
        let (pacer, me) = (Pacer::per_minute(0), writer());
        assert_eq!([write(&pacer, ACME, me).await, write(&pacer, ACME, me).await], [Ok(0), Ok(0)]);
    }
}
