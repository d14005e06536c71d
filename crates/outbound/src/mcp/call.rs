//! Calling a tool, for as long as it shows progress.

use std::{pin::pin, time::Duration};

use http::HeaderMap;
use novo_adapters::{Failure, MAX_CALL_TIME, RemoteResult, RemoteTool, ServerFailure};
use serde_json::{Map, Value, json};
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use super::{
    McpSession,
    exchange::{Call, Request},
    headers,
    message::error_text,
};

/// How often a server may hand a call back, to be continued from a state that it names.
const MAX_ROUNDS: usize = 10;
const ROUND_PAUSE: Duration = Duration::from_millis(250);

impl McpSession {
    pub(super) async fn call_tool(
        &self,
        tool: &RemoteTool,
        arguments: &Map<String, Value>,
        credential: &HeaderMap,
        patience: Duration,
    ) -> Result<RemoteResult, ServerFailure> {
        let (headers, progress) = (headers::of_call(tool, arguments), Notify::new());
        let params = json!({"name": tool.name, "arguments": arguments});
        let call = Call { headers: &headers, progress: &progress };
        while_progressing(self.rounds(params, credential, call), &progress, patience).await?
    }

    async fn rounds(
        &self,
        mut params: Value,
        credential: &HeaderMap,
        call: Call<'_>,
    ) -> Result<RemoteResult, ServerFailure> {
        for round in 0..MAX_ROUNDS {
            let request = Request::new("tools/call", &params, credential);
            let failed =
                |failure: ServerFailure| if round == 0 { failure } else { failure.after_arrival() };
            let reply = self.request(Request { call: Some(call), ..request }).await;
            let reply = reply.map_err(failed)?;
            if let Some(error) = reply.error() {
                return Ok(RemoteResult::Declined(error_text(error)));
            }
            let mut result = reply.result().map_err(failed)?;
            if result["resultType"].as_str().is_none_or(|kind| kind == "complete") {
                return Ok(RemoteResult::Returned(result));
            }
            let asks = result["inputRequests"].as_object().is_some_and(|asked| !asked.is_empty());
            if asks || !result["requestState"].is_string() {
                let reason = "the tool needs further input, which the gateway cannot give";
                return Ok(RemoteResult::Declined(reason.into()));
            }
            params["requestState"] = result["requestState"].take();
            sleep(ROUND_PAUSE).await;
        }
        Err(Failure::Uncertain(format!("it handed the call back {MAX_ROUNDS} times")).into())
    }
}

/// Dropping `work` is what cancels the call.
async fn while_progressing<T>(
    work: impl Future<Output = T>,
    progress: &Notify,
    patience: Duration,
) -> Result<T, Failure> {
    let (mut work, mut cap) = (pin!(work), pin!(sleep(MAX_CALL_TIME)));
    loop {
        tokio::select! {
            biased;
            () = &mut cap => {
                let minutes = MAX_CALL_TIME.as_secs() / 60;
                return Err(Failure::Uncertain(format!("it did not finish in {minutes} minutes")));
            }
            done = &mut work => return Ok(done),
            heard = timeout(patience, progress.notified()) => {
                heard.map_err(|_| Failure::timed_out(patience))?;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn progress_extends_a_call_only_to_the_cap() {
        let (progress, started) = (Notify::new(), tokio::time::Instant::now());
        let endless = async {
            loop {
                sleep(Duration::from_secs(20)).await;
                progress.notify_one();
            }
        };
        let ended: Result<(), _> =
            while_progressing(endless, &progress, Duration::from_secs(30)).await;
        assert_eq!(ended, Err(Failure::Uncertain("it did not finish in 30 minutes".into())));
        assert_eq!(started.elapsed().as_secs(), MAX_CALL_TIME.as_secs());
    }
}
