//! An agent that does what real ones do: it repeats a call until it has an answer.

use std::{
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use futures_util::future::join_all;
use parking_lot::Mutex;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::{
    sync::{OwnedSemaphorePermit, watch},
    time::{Instant, sleep},
};

use super::script::Write;
use crate::{Client, World, text};

const RETRY_PAUSE: Duration = Duration::from_millis(150);
/// Without an id, a repeat is recognised for two minutes.
const PATIENCE: Duration = Duration::from_mins(2);

pub(super) struct Caller {
    admin: Client,
    /// One whose writes pass, and one whose writes need approval, each with its idle runs. A thread
    /// makes one write at a time, as a caller without ids must.
    agents: [(String, Mutex<Vec<String>>); 2],
    urls: watch::Receiver<Vec<String>>,
    requests: AtomicUsize,
    storage_refusals: AtomicUsize,
}

/// A write, and the tool call that each of its senders got in the end.
pub(super) struct Told {
    pub(super) write: Write,
    pub(super) answers: Vec<Value>,
    run: String,
}

impl Caller {
    pub(super) fn new(
        world: &World,
        agents: [String; 2],
        urls: watch::Receiver<Vec<String>>,
    ) -> Self {
        Self {
            // A client that does not search each reply for secrets, which grow with each start.
            admin: Client::new("").with_key(world.admin.bearer.as_deref().unwrap_or_default()),
            agents: agents.map(|agent| (agent, Mutex::default())),
            urls,
            requests: AtomicUsize::new(0),
            storage_refusals: AtomicUsize::new(0),
        }
    }

    pub(super) fn storage_refusals(&self) -> usize {
        self.storage_refusals.load(Relaxed)
    }

    /// The turn is given up at the first setback, so that waiting for a dead node stalls no others.
    pub(super) async fn write(&self, write: Write, turn: OwnedSemaphorePermit) -> Told {
        let (agent, idle) = &self.agents[usize::from(write.needs_approval)];
        let idle_run = idle.lock().pop();
        let run = match idle_run {
            Some(run) => run,
            None => text(&self.post("/v1/runs", &json!({"agentId": agent})).await["id"]).to_owned(),
        };
        let id = write.has_id.then_some(&write.marker);
        let request = json!({"id": id, "name": write.tool, "input": write.input});
        let turn = Mutex::new(Some(turn));
        let senders = (0..=usize::from(write.is_doubled))
            .map(|_| self.call(&run, &request, || drop(turn.lock().take())));
        let answers = join_all(senders).await;
        idle.lock().push(run.clone());
        Told { write, answers, run }
    }

    /// Repeats each answered call under its id.
    pub(super) async fn replay(&self, Told { write, answers, run }: &Told) -> Vec<Value> {
        let mut replays = Vec::new();
        for answer in answers {
            let request = json!({"id": answer["id"], "name": write.tool, "input": write.input});
            replays.push(self.call(run, &request, || ()).await);
        }
        replays
    }

    /// Makes a new call in place of an action that was ruled out, and does so twice at once.
    pub(super) async fn retry(&self, Told { write, run, .. }: &Told, action: &str) {
        let mut request = json!({"name": write.tool, "input": write.input});
        request["input"]["retryOf"] = json!(action);
        join_all([(); 2].map(|()| self.call(run, &request, || ()))).await;
    }

    pub(super) async fn has_undecided_writes(&self) -> bool {
        !self.actions("in_flight").await.is_empty()
            || self
                .actions("outcome_unknown")
                .await
                .iter()
                .any(|each| each["verdict"] != "not_found")
    }

    pub(super) async fn actions(&self, status: &str) -> Vec<Value> {
        let (mut actions, mut cursor) = (Vec::new(), String::new());
        loop {
            let path = format!("/v1/actions?limit=1000&status={status}&cursor={cursor}");
            let mut page = self.persist(Method::GET, &path, &Value::Null, || ()).await;
            actions.append(page["data"].as_array_mut().expect("a list has data"));
            let Some(next) = page["nextCursor"].as_str() else { return actions };
            next.clone_into(&mut cursor);
        }
    }

    /// Goes on until the journal has the call.
    async fn call(&self, run: &str, request: &Value, on_setback: impl Fn()) -> Value {
        let (path, give_up) = (format!("/v1/runs/{run}/tool-calls"), Instant::now() + PATIENCE);
        loop {
            let call = self.persist(Method::POST, &path, request, &on_setback).await;
            if call["actionId"].is_string() {
                return call;
            }
            assert!(Instant::now() < give_up, "a write never reached the journal: {call:#}");
            if call["status"] == "awaiting_approval" {
                let path = format!("/v1/approvals/{}/approve", text(&call["approvalId"]));
                self.post(&path, &json!({})).await;
            } else {
                self.note(&call);
                on_setback();
                sleep(RETRY_PAUSE).await;
            }
        }
    }

    async fn post(&self, path: &str, body: &Value) -> Value {
        self.persist(Method::POST, path, body, || ()).await
    }

    /// Tries the nodes in turn, as a load balancer would, until one gives an answer below 500.
    async fn persist(
        &self,
        method: Method,
        path: &str,
        body: &Value,
        on_setback: impl Fn(),
    ) -> Value {
        let give_up = Instant::now() + PATIENCE;
        loop {
            let node = {
                let urls = self.urls.borrow();
                urls[self.requests.fetch_add(1, Relaxed) % urls.len()].clone()
            };
            if !node.is_empty() {
                let request = self.admin.request(method.clone(), &format!("{node}{path}"));
                let request = if body.is_null() { request } else { request.json(body) };
                match self.admin.try_send(request).await {
                    Ok(reply) if reply.status < 500 => return reply.ok(),
                    Ok(reply) => self.note(&reply.json),
                    Err(_) => {}
                }
                on_setback();
            }
            assert!(Instant::now() < give_up, "no node answered {method} {path}");
            sleep(RETRY_PAUSE).await;
        }
    }

    fn note(&self, setback: &Value) {
        let is_storage = setback["error"]["code"] == "storage_unavailable";
        self.storage_refusals.fetch_add(is_storage.into(), Relaxed);
    }
}
