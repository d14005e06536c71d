//! When a source leaves a run, and when it returns. A failed call alone takes nothing out.

use std::{sync::Arc, time::Duration};

use moka::sync::Cache;
use novo_primitives::{RunId, Timestamp};
use novo_tools::{CallContext, ErrorCode, ToolError};
use serde_json::json;
use tokio::time::timeout;

use super::{
    AdapterTools,
    cache::SERVER_IDLE_TIME,
    catalog::Catalog,
    discovery::{DISCOVERY_TIME, RETRY_PAUSE},
    source::Source,
};
use crate::{AdapterId, ServerFailure, Sign};

/// After this many, a server must answer for its tool list or leave.
const MAX_FAILURES_IN_A_ROW: u32 = 3;
const MAX_STANDINGS: u64 = 100_000;

/// How each source that has failed in a run stands there, as far as this node knows.
pub(crate) struct Standings(Cache<(AdapterId, RunId), Standing>);

#[derive(Clone, Default)]
struct Standing {
    failures: u32,
    outage: Option<Outage>,
    has_returned: bool,
}

#[derive(Clone)]
struct Outage {
    reason: String,
    /// Of the source. One that an admin has changed since is asked at once.
    version: u32,
    asked_at: Timestamp,
}

impl Default for Standings {
    fn default() -> Self {
        Self(Cache::builder().max_capacity(MAX_STANDINGS).time_to_idle(SERVER_IDLE_TIME).build())
    }
}

impl Standings {
    fn of(&self, source: &Source, run: RunId) -> Option<Standing> {
        self.0.get(&(source.id(), run))
    }

    /// Gives the standing as it was before.
    fn change(&self, source: &Source, run: RunId, edit: impl FnOnce(&mut Standing)) -> Standing {
        let mut before = Standing::default();
        self.0.entry((source.id(), run)).and_upsert_with(|entry| {
            let mut standing = entry.map(moka::Entry::into_value).unwrap_or_default();
            before = standing.clone();
            edit(&mut standing);
            standing
        });
        before
    }

    /// Says whether that makes too many.
    fn count_failure(&self, source: &Source, run: RunId) -> bool {
        let before = self.change(source, run, |standing| standing.failures += 1);
        before.failures + 1 >= MAX_FAILURES_IN_A_ROW
    }

    pub(super) fn note_answer(&self, source: &Source, run: RunId) {
        if self.of(source, run).is_some_and(|standing| standing.failures > 0) {
            self.change(source, run, |standing| standing.failures = 0);
        }
    }
}

impl AdapterTools {
    /// A source's tools, unless it is down. One that is out of the run is asked again after a pause.
    pub(super) async fn catalog(
        &self,
        context: &CallContext,
        source: &Source,
    ) -> Result<Arc<Catalog>, ToolError> {
        self.catalog_after(RETRY_PAUSE, context, source).await
    }

    /// A call to a tool server is worth asking it at once.
    pub(super) async fn catalog_for_call(
        &self,
        context: &CallContext,
        source: &Source,
    ) -> Result<Arc<Catalog>, ToolError> {
        let pause = if matches!(source, Source::Server(_)) { Duration::ZERO } else { RETRY_PAUSE };
        self.catalog_after(pause, context, source).await
    }

    async fn catalog_after(
        &self,
        pause: Duration,
        context: &CallContext,
        source: &Source,
    ) -> Result<Arc<Catalog>, ToolError> {
        let (catalogs, run) = (&self.adapters.catalogs, context.run);
        let outage = catalogs.standings.of(source, run).and_then(|standing| standing.outage);
        if let Some(outage) = &outage
            && outage.version == source.version().1
            && context.ambient.now().since(outage.asked_at) < pause
        {
            return Err(out_of_run(source, &outage.reason));
        }
        let catalog = match self.adapters.discover(context, source, outage.is_some()).await {
            Ok(catalog) => catalog,
            Err(failure) => match catalogs.postpone(source, run, context.ambient.now()).await {
                // The last list serves while a new one fails by chance.
                Some(last)
                    if outage.is_none() && !catalogs.standings.count_failure(source, run) =>
                {
                    last
                }
                _ => {
                    self.drop_out(context, source, &failure.to_string()).await;
                    return Err(out_of_run(source, &failure.to_string()));
                }
            },
        };
        if outage.is_some() {
            self.note_return(context, source);
        }
        self.report_held(context, source, &catalog).await;
        Ok(catalog)
    }

    /// Takes a server out of the run if its failed call shows that it is down.
    pub(super) async fn note_failed_call(
        &self,
        context: &CallContext,
        source: &Source,
        failure: &ServerFailure,
    ) {
        let standings = &self.adapters.catalogs.standings;
        match failure.sign {
            Sign::Busy => standings.note_answer(source, context.run),
            Sign::Unreachable => self.drop_out(context, source, &failure.to_string()).await,
            Sign::Hiccup | Sign::Refusal => {
                if standings.count_failure(source, context.run) {
                    let check = self.clone().check(context.clone(), source.clone());
                    // A slow check goes on, while the call's result does not wait for it.
                    let _ = timeout(DISCOVERY_TIME, tokio::spawn(check)).await;
                }
            }
        }
    }

    async fn check(self, context: CallContext, source: Source) {
        if let Err(failure) = self.adapters.discover(&context, &source, true).await {
            self.drop_out(&context, &source, &failure.to_string()).await;
        }
    }

    /// Takes a source's tools out of the run, and reports that once for each outage.
    pub(super) async fn drop_out(&self, context: &CallContext, source: &Source, reason: &str) {
        let (version, asked_at) = (source.version().1, context.ambient.now());
        let outage = Some(Outage { reason: reason.to_owned(), version, asked_at });
        let standings = &self.adapters.catalogs.standings;
        let before = standings.change(source, context.run, |standing| standing.outage = outage);
        if before.outage.is_some() {
            return;
        }
        // The flag keeps other nodes, and this one after a restart, from reporting it too.
        let is_first = self.log.set_flag(context, &format!("dropped:{}", source.id())).await;
        if is_first.unwrap_or(true) || before.has_returned {
            let (event, id_field) = source.unavailable_event();
            let data =
                json!({id_field: source.id(), "name": source.gates().name, "reason": reason});
            self.log.emit(context, event, &data);
        }
    }

    fn note_return(&self, context: &CallContext, source: &Source) {
        let returned = Standing { has_returned: true, ..Standing::default() };
        let standings = &self.adapters.catalogs.standings;
        if standings.change(source, context.run, |standing| *standing = returned).outage.is_some() {
            let (event, id_field) = source.available_event();
            let data = json!({id_field: source.id(), "name": source.gates().name});
            self.log.emit(context, event, &data);
        }
    }
}

fn out_of_run(source: &Source, reason: &str) -> ToolError {
    let message = format!(
        "{source} has failed ({reason}), so its tools are out of this run until it answers again. \
         Try again later"
    );
    ToolError::new(ErrorCode::ToolNotAvailable, message)
}
