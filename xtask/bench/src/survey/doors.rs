//! The ways in to a tool call.

use std::collections::HashMap;

use reqwest::Method;
use serde_json::{Value, json};
use system_tests::{Client, Run, text};
use tokio::process::Command;

use super::{cases::CASES, scene::Scene};
use crate::{
    Stage,
    contender::{mcp_request, text_of},
    measure::{millis, next_turn},
    pipe::Pipe,
};

/// Enough for Node to compile the SDK's hot code.
const WARMING_CALLS: usize = 500;

pub(super) enum Door {
    Rest(Client),
    Mcp(Client),
    /// A `novo mcp` for each run, by the run's id.
    Stdio(HashMap<String, Pipe>),
    /// A program that makes the call itself, and says how long that took.
    Program(Box<Pipe>),
}

pub(super) struct Answer {
    pub(super) millis: f64,
    pub(super) is_completed: bool,
    pub(super) text: String,
}

impl Door {
    /// The embedder is last, since it takes the server's place.
    pub(super) const NAMES: [&str; 5] = ["REST", "MCP", "stdio", "SDK", "Embedded"];

    pub(super) async fn open(name: &str, stage: &mut Stage, scenes: &[Scene]) -> Self {
        let server = &mut stage.world.server;
        let door = match name {
            "REST" => Self::Rest(stage.pool.clone()),
            "MCP" => Self::Mcp(stage.pool.clone()),
            "stdio" => {
                let mut bridges = HashMap::new();
                for run in scenes.iter().flat_map(|scene| &scene.runs) {
                    let mut bridge = server.settings.command(&["mcp"]);
                    bridge.env("NOVO_URL", &server.url).env("NOVO_API_KEY", run.token());
                    bridges.insert(run.id.clone(), Pipe::open_mcp(&mut bridge).await);
                }
                Self::Stdio(bridges)
            }
            "SDK" => {
                let mut node = Command::new("node");
                node.arg(crate::own_path("survey/sdk.mjs")).env("NOVO_URL", &server.url);
                Self::Program(Pipe::open(&mut node).into())
            }
            _ => {
                server.stop().await;
                let own = std::env::current_exe().expect("a program has a path");
                let mut embedder = server.settings.command_of(&own.with_file_name("embedder"));
                Self::Program(Pipe::open(&mut embedder).into())
            }
        };
        for _ in 0..WARMING_CALLS {
            CASES[0].time(&door, &scenes[0]).await;
        }
        door
    }

    pub(super) async fn close(self) {
        if let Self::Program(pipe) = self {
            pipe.close().await;
        }
    }

    /// MCP clients send no call id, and the others do.
    pub(super) async fn call(&self, run: &Run, tool: &str, input: Value) -> Answer {
        let params = json!({"name": tool, "arguments": input});
        let call = json!({"id": format!("call-{}", next_turn()), "name": tool, "input": input});
        match self {
            Self::Rest(pool) => {
                let request = pool.request(Method::POST, &run.path("/tool-calls"));
                let request = request.bearer_auth(run.token()).json(&call);
                let (millis, reply) = millis(text_of(request)).await;
                Answer::of_call(millis, &parse(&reply))
            }
            Self::Mcp(pool) => {
                let request = mcp_request(&pool.with_key(run.token()), "tools/call", &params);
                Answer::of_mcp(millis(text_of(request)).await)
            }
            Self::Stdio(bridges) => {
                Answer::of_mcp(millis(bridges[&run.id].request("tools/call", params)).await)
            }
            Self::Program(pipe) => {
                let params = json!({"token": run.token(), "run": run.id, "call": call});
                let reply = parse(&pipe.request("call", params).await);
                Answer::of_call(reply["millis"].as_f64().expect("a time"), &reply["call"])
            }
        }
    }
}

impl Answer {
    fn of_call(millis: f64, call: &Value) -> Self {
        assert_eq!(call["replayed"], false, "{call}");
        Self {
            millis,
            is_completed: call["status"] == "completed",
            text: text(&call["text"]).into(),
        }
    }

    fn of_mcp((millis, reply): (f64, String)) -> Self {
        let result = &parse(&reply)["result"];
        let text = text(&result["content"][0]["text"]).to_owned();
        assert!(!text.contains("Replayed"), "{text}");
        Self { millis, is_completed: result["isError"] != true, text }
    }
}

fn parse(reply: &str) -> Value {
    serde_json::from_str(reply).expect("the reply is JSON")
}
