//! What stops an agent that does too much.

use std::{sync::Arc, time::Duration};

use moka::sync::Cache;
use novo_journal::Budget;
use novo_primitives::{RunId, Timestamp};
use novo_tools::{ErrorCode, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Run, admission::window::Window};

const MINUTE: Duration = Duration::from_mins(1);
const DAY: Duration = Duration::from_hours(24);
/// Longer than any run with a token lives.
const RUN_COUNTER_LIFE: Duration = Duration::from_hours(24 * 90);

/// Budgets, exact across nodes. Each counts from when it is set; days are UTC days.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Limits {
    pub calls_per_run: Option<u32>,
    pub calls_per_day: Option<u32>,
    /// Writes that are sent. A replay, a wait for approval or a workspace tool is not one.
    pub writes_per_run: Option<u32>,
    pub writes_per_day: Option<u32>,
}

impl Limits {
    pub(crate) fn on_calls(&self, run: &Run, now: Timestamp) -> Vec<Budget> {
        budgets(run, now, ("callsPerRun", self.calls_per_run), ("callsPerDay", self.calls_per_day))
    }

    pub(crate) fn on_writes(&self, run: &Run, now: Timestamp) -> Vec<Budget> {
        budgets(
            run,
            now,
            ("writesPerRun", self.writes_per_run),
            ("writesPerDay", self.writes_per_day),
        )
    }
}

type NamedLimit = (&'static str, Option<u32>);

fn budgets(run: &Run, now: Timestamp, per_run: NamedLimit, per_day: NamedLimit) -> Vec<Budget> {
    let of_run = per_run.1.map(|limit| {
        let counter = format!("{}/{}", run.id, per_run.0);
        Budget { name: per_run.0, counter, limit, expires_at: now + RUN_COUNTER_LIFE }
    });
    let of_day = per_day.1.map(|limit| {
        let counter = format!("{}/{}/{}", run.agent_id, per_day.0, now.day());
        Budget { name: per_day.0, counter, limit, expires_at: now + DAY }
    });
    of_run.into_iter().chain(of_day).collect()
}

pub(crate) fn over_budget(budget: &Budget) -> ToolError {
    let Budget { name, limit, .. } = budget;
    let message = format!(
        "the agent's `limits.{name}` of {limit} is used up. Stop, or ask an admin to raise it"
    );
    ToolError::new(ErrorCode::LimitReached, message).with("limit", name)
}

/// What this node counts for one run.
pub(crate) struct RunCounters {
    minute: Window,
}

impl RunCounters {
    pub(crate) fn admit(&self, now: Timestamp, per_minute: u32) -> Result<(), ToolError> {
        if per_minute == 0 {
            return Ok(());
        }
        let Err(left) = self.minute.admit(now, MINUTE, per_minute) else { return Ok(()) };
        let wait = left.as_secs() + 1;
        let message = format!(
            "this run made {per_minute} calls in a minute (NOVO_RUN_CALLS_PER_MINUTE). Wait {wait} s"
        );
        Err(ToolError::new(ErrorCode::LimitReached, message).with("retryAfterSeconds", wait))
    }
}

pub(crate) struct CallRates(Cache<RunId, Arc<RunCounters>>);

impl CallRates {
    pub(crate) fn new() -> Self {
        Self(Cache::builder().time_to_idle(2 * MINUTE).build())
    }

    pub(crate) fn of(&self, run: RunId) -> Arc<RunCounters> {
        self.0.get_with(run, || RunCounters { minute: Window::new() }.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_looping_run_is_refused_until_its_minute_is_over() {
        let rate = CallRates::new().of(format!("run_{:032}", 1).parse().unwrap());
        let admits = |second| rate.admit(Timestamp::from_unix_seconds(second), 2).is_ok();
        assert_eq!([100, 101, 159, 160].map(admits), [true, true, false, true]);
    }
}
