//! What the gateway counts for its operator. No label holds anything that a tenant chose.

use novo_journal::Verdict;
use novo_tools::ErrorCode;
use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};

use crate::{CallStatus, Operations};

type Counters<const LABELS: usize> = Family<[(&'static str, &'static str); LABELS], Counter>;

#[derive(Default)]
pub(crate) struct Metrics {
    calls: Counters<4>,
    reviews: Counters<2>,
    calls_in_progress: Gauge,
    open_streams: Gauge,
    undecided_writes: Gauge,
    writes_held: Gauge,
    ready: Gauge,
}

impl Metrics {
    pub(crate) fn count_call(
        &self,
        tool: &str,
        status: CallStatus,
        code: Option<ErrorCode>,
        is_replayed: bool,
    ) {
        let source = match tool.split_once('_') {
            Some(("github", _)) => "github",
            Some(("mcp" | "api", _)) => "adapter",
            _ => "other",
        };
        let labels = [
            ("source", source),
            ("status", status.into()),
            ("code", code.map_or("", Into::into)),
            ("replayed", if is_replayed { "true" } else { "false" }),
        ];
        self.calls.get_or_create(&labels).inc();
    }

    pub(crate) fn count_review(&self, verdict: Verdict, is_by_hand: bool) {
        let by = if is_by_hand { "operator" } else { "evidence" };
        self.reviews.get_or_create(&[("verdict", verdict.into()), ("by", by)]).inc();
    }
}

impl Operations<'_> {
    pub fn register_metrics(self, registry: &mut Registry) {
        let metrics = &self.gateway.0.metrics;
        registry.register("tool_calls", "Tool calls that were answered", metrics.calls.clone());
        registry.register("reviews", "Verdicts on unknown outcomes", metrics.reviews.clone());
        for (name, help, gauge) in [
            ("tool_calls_in_progress", "Tool calls under way", &metrics.calls_in_progress),
            ("open_streams", "Event streams and exports", &metrics.open_streams),
            ("undecided_writes", "Unknown outcomes without a verdict", &metrics.undecided_writes),
            ("writes_held", "1 while a restore waits to be confirmed", &metrics.writes_held),
            ("ready", "1 while this node can serve", &metrics.ready),
        ] {
            registry.register(name, help, gauge.clone());
        }
    }

    /// Brings the gauges up to date. Call it before each scrape.
    pub async fn measure(self) {
        let metrics = &self.gateway.0.metrics;
        let level = |count: usize| i64::try_from(count).unwrap_or(i64::MAX);
        metrics.calls_in_progress.set(level(self.gateway.0.calls.len()));
        metrics.open_streams.set(level(self.gateway.0.streams.count()));
        let readiness = self.readiness().await;
        metrics.ready.set(readiness.is_ok().into());
        if let Ok(readiness) = readiness {
            metrics.writes_held.set(readiness.writes_held.into());
            if let Ok(count) = self.gateway.store().count_undecided().await {
                metrics.undecided_writes.set(count);
            }
        }
    }
}
