//! The agents of one run, and the record of each step that they take.

use std::time::{Duration, Instant};

use anyhow::{anyhow, ensure};
use serde_json::{Value, json};

use crate::{
    Options, Report, Verdict,
    api::{Api, items, text},
};

/// GitHub takes a while to show a new run, and to work out whether a pull request can merge.
const PATIENCE: Duration = Duration::from_mins(2);
const POLL_INTERVAL: Duration = Duration::from_secs(2);

pub(crate) struct Tour<'a> {
    pub(crate) api: Api,
    pub(crate) options: &'a Options,
    /// In the name of all that the run makes.
    pub(crate) name: String,
    pub(crate) report: Report,
    connection: String,
    agents: Vec<String>,
    /// The latest is the one that calls go to.
    runs: Vec<Value>,
    /// Every GitHub tool, each with the reason if the agent lacks it.
    catalog: Vec<Value>,
}

impl<'a> Tour<'a> {
    pub(crate) async fn start(api: Api, options: &'a Options) -> anyhow::Result<Self> {
        let version = api.get("/openapi.json").await?["info"]["version"].take();
        let connections = api.get("/v1/github-connections?limit=100").await?;
        let mut tour = Self {
            api,
            options,
            name: format!("live-{:08x}", fastrand::u32(..)),
            report: Report {
                setting: vec![format!("Novo {}", text(&version))],
                ..Report::default()
            },
            connection: String::new(),
            agents: Vec::new(),
            runs: Vec::new(),
            catalog: Vec::new(),
        };
        let mut probe =
            Err(anyhow!("the gateway has no GitHub connection. Make one in its console"));
        for connection in items(&connections) {
            text(&connection["id"]).clone_into(&mut tour.connection);
            probe = tour.create_agent("local").await;
            if probe.is_ok() {
                break;
            }
        }
        if let Err(error) = tour.equip(probe).await {
            tour.finish().await;
            return Err(error);
        }
        Ok(tour)
    }

    /// An agent gets some tools only by their names, which another agent's list gives.
    async fn equip(&mut self, local: anyhow::Result<String>) -> anyhow::Result<()> {
        self.read_catalog(&local?).await?;
        let managed = self.create_agent("managed").await?;
        self.read_catalog(&managed).await?;
        self.start_thread().await
    }

    async fn read_catalog(&mut self, agent: &str) -> anyhow::Result<()> {
        self.catalog = items(&self.api.get(&format!("/v1/agents/{agent}/tools")).await?).to_vec();
        Ok(())
    }

    async fn create_agent(&mut self, workspace: &str) -> anyhow::Result<String> {
        let mut github = json!({
            "connectionId": self.connection,
            "repositories": [self.options.repository],
            "approval": "never",
            "git": {"branchPrefix": format!("{}/", self.name), "merge": {"requiredChecks": []}},
        });
        if !self.catalog.is_empty() {
            github["allowedTools"] = self.catalog.iter().map(|tool| tool["name"].clone()).collect();
        }
        let agent = json!({
            "name": format!("{}-{workspace}", self.name),
            "workspace": {"type": workspace},
            "capabilities": {"github": github},
        });
        let id = text(&self.api.post("/v1/agents", agent).await?["id"]).to_owned();
        self.agents.push(id.clone());
        Ok(id)
    }

    pub(crate) async fn local_key(&self) -> anyhow::Result<String> {
        let request = json!({"role": "agent", "agentId": self.agents.first()});
        Ok(text(&self.api.post("/v1/keys", request).await?["key"]).to_owned())
    }

    pub(crate) async fn start_thread(&mut self) -> anyhow::Result<()> {
        let run = self.api.post("/v1/runs", json!({"agentId": self.agents.last()})).await?;
        self.runs.push(run);
        Ok(())
    }

    pub(crate) fn note(&mut self, step: &str, verdict: Verdict, started: Instant) {
        eprintln!("{step}");
        self.report.steps.push((step.to_owned(), verdict, started.elapsed()));
    }

    /// Calls a tool and returns its output, or null if it did not complete.
    pub(crate) async fn call(&mut self, tool: &str, input: Value) -> Value {
        self.call_until(tool, input, |_| true).await
    }

    /// The same for a read, which must come to show `expected` in its output.
    pub(crate) async fn expect(&mut self, tool: &str, input: Value, expected: &str) -> Value {
        self.call_until(tool, input, |output| output.to_string().contains(expected)).await
    }

    /// Repeats a read until its output `is_ready`.
    pub(crate) async fn call_until(
        &mut self,
        tool: &str,
        input: Value,
        is_ready: impl Fn(&Value) -> bool,
    ) -> Value {
        let (tool, started) = (self.full_name(tool), Instant::now());
        if let Some(reason) = self.reason_to_skip(&tool, &input) {
            self.note(&tool, Verdict::Skipped(reason), started);
            return Value::Null;
        }
        let (verdict, output) = loop {
            match self.send(&tool, &input).await {
                Ok(output) if is_ready(&output) => break (Verdict::Passed, output),
                Ok(_) if started.elapsed() < PATIENCE => tokio::time::sleep(POLL_INTERVAL).await,
                Ok(output) => {
                    break (Verdict::Failed(format!("unexpected: {output}")), Value::Null);
                }
                Err(error) => break (Verdict::Failed(format!("{error:#}")), Value::Null),
            }
        };
        self.note(&tool, verdict, started);
        output
    }

    pub(crate) fn skip(&mut self, tools: &[&str], reason: &str) {
        for tool in tools {
            self.note(&self.full_name(tool), Verdict::Skipped(reason.to_owned()), Instant::now());
        }
    }

    fn full_name(&self, tool: &str) -> String {
        let prefixed = format!("github_{tool}");
        if self.entry(&prefixed).is_some() { prefixed } else { tool.to_owned() }
    }

    fn entry(&self, tool: &str) -> Option<&Value> {
        self.catalog.iter().find(|entry| entry["name"] == tool)
    }

    fn reason_to_skip(&self, tool: &str, input: &Value) -> Option<String> {
        if let Some(reason) = self.entry(tool).and_then(|entry| entry["reason"].as_str()) {
            return Some(reason.to_owned());
        }
        let (lacking, _) = input.as_object()?.iter().find(|(_, value)| value.is_null())?;
        Some(format!("no earlier step gave it `{lacking}`"))
    }

    /// Some writes go to a person whatever the agent's mode, and the admin key approves those.
    async fn send(&self, tool: &str, input: &Value) -> anyhow::Result<Value> {
        let run = self.runs.last().map_or("", |run| text(&run["id"]));
        let path = format!("/v1/runs/{run}/tool-calls");
        let request =
            json!({"id": format!("{:x}", fastrand::u64(..)), "name": tool, "input": input});
        let mut call = self.api.post(&path, request.clone()).await?;
        if call["status"] == "awaiting_approval" {
            let approval = format!("/v1/approvals/{}/approve", text(&call["approvalId"]));
            self.api.post(&approval, json!({})).await?;
            call = self.api.post(&path, request).await?;
        }
        let has_failed_command = call["output"]["exitCode"].as_i64().is_some_and(|code| code != 0);
        ensure!(call["status"] == "completed" && !has_failed_command, "{}", text(&call["text"]));
        Ok(call["output"].take())
    }

    pub(crate) fn note_interruption(&mut self) {
        self.catalog.clear();
        self.note("the remaining steps", Verdict::Failed("interrupted".into()), Instant::now());
        self.report.left_behind.push(format!("whatever else has {} in its name", self.name));
    }

    /// Removes the workspaces and the agents with their keys. The audit trail stays.
    pub(crate) async fn finish(mut self) -> Report {
        let untried = self.catalog.iter().map(|entry| text(&entry["name"]).to_owned());
        let untried =
            untried.filter(|tool| self.report.steps.iter().all(|(step, ..)| step != tool));
        for tool in untried.collect::<Vec<_>>() {
            self.skip(&[&tool], "no step of this program calls it");
        }
        let threads = self.runs.iter().map(|run| format!("/v1/threads/{}", text(&run["threadId"])));
        let agents = self.agents.iter().map(|agent| format!("/v1/agents/{agent}"));
        for path in threads.chain(agents).collect::<Vec<_>>() {
            if let Err(error) = self.api.delete(&path).await {
                self.note("clean up", Verdict::Failed(format!("{error:#}")), Instant::now());
            }
        }
        self.report
    }
}
