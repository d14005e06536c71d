use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use crate::{Client, Reply, text};

/// An open run. Its client holds the run's token.
#[derive(Clone)]
pub struct Run {
    pub id: String,
    pub thread: String,
    pub agent: String,
    pub client: Client,
    /// The reply that opened it.
    pub opened: Value,
}

impl Run {
    pub async fn open(client: &Client, request: Value) -> Self {
        Self::of(client, client.post("/v1/runs", request).await.ok())
    }

    /// The run that `opened`, a reply to `POST /v1/runs`, describes.
    pub fn of(client: &Client, opened: Value) -> Self {
        let field = |name: &str| text(&opened[name]).to_owned();
        Self {
            id: field("id"),
            thread: field("threadId"),
            agent: field("agentId"),
            client: client.with_key(&field("token")),
            opened,
        }
    }

    /// The same run, through another node.
    pub fn at(&self, url: &str) -> Self {
        Self { client: self.client.at(url), ..self.clone() }
    }

    pub fn token(&self) -> &str {
        text(&self.opened["token"])
    }

    pub fn path(&self, rest: &str) -> String {
        format!("/v1/runs/{}{rest}", self.id)
    }

    pub async fn tools(&self) -> Vec<Value> {
        self.client.get(&self.path("/tools")).await.items()
    }

    pub async fn tool_names(&self) -> Vec<String> {
        self.tools().await.iter().map(|tool| text(&tool["name"]).to_owned()).collect()
    }

    pub async fn send(&self, id: &str, name: &str, input: Value) -> Reply {
        self.client
            .post(&self.path("/tool-calls"), json!({"id": id, "name": name, "input": input}))
            .await
    }

    /// The tool call, whatever became of it.
    pub async fn call_as(&self, id: &str, name: &str, input: Value) -> Value {
        self.send(id, name, input).await.ok()
    }

    /// The same, under a new id.
    pub async fn call(&self, name: &str, input: Value) -> Value {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        self.call_as(&format!("call-{}", COUNT.fetch_add(1, Ordering::Relaxed)), name, input).await
    }

    /// A call that must complete.
    pub async fn completed(&self, name: &str, input: Value) -> Value {
        let call = self.call(name, input).await;
        assert_eq!(call["status"], "completed", "{call:#}");
        call
    }

    /// The error of a call that must fail with `code`.
    pub async fn failed(&self, name: &str, input: Value, code: &str) -> Value {
        let mut call = self.call(name, input).await;
        assert_eq!(
            (&call["status"], &call["error"]["code"]),
            (&json!("failed"), &json!(code)),
            "{call:#}"
        );
        call["error"].take()
    }

    /// What a workspace command that must succeed prints, without the last line break.
    pub async fn shell(&self, command: &str) -> String {
        let output = &self.completed("shell", json!({"command": command})).await["output"];
        assert_eq!(output["exitCode"], 0, "{command}: {output:#}");
        text(&output["stdout"]).trim_end().to_owned()
    }

    pub async fn events(&self) -> Vec<Value> {
        self.client.get(&self.path("/events?limit=1000")).await.items()
    }
}

/// What a model gets from a call over MCP.
#[derive(Debug)]
pub struct McpResult {
    pub is_error: bool,
    pub text: String,
}

impl McpResult {
    /// The first id with this prefix in the text, as a model would pick it out.
    #[track_caller]
    pub fn id(&self, prefix: &str) -> &str {
        let mut words = self.text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words
            .find(|word| word.starts_with(prefix))
            .unwrap_or_else(|| panic!("no {prefix} in {}", self.text))
    }
}

impl From<Reply> for McpResult {
    fn from(reply: Reply) -> Self {
        let result = &reply.ok()["result"];
        assert_eq!(result["content"].as_array().map(Vec::len), Some(1), "{result:#}");
        Self {
            is_error: result["isError"] == true,
            text: text(&result["content"][0]["text"]).to_owned(),
        }
    }
}
