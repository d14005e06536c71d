//! `gh`'s commands of two writes, as the requests that it sends. Like a person, it runs a command
//! again from its start after any failure.

use std::time::Duration;

use fastrand::Rng;
use futures_util::{StreamExt, stream};
use github_sim::{Fault, Issue, Repository};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::{
    sync::watch,
    time::{Instant, sleep},
};

use super::{
    Plan,
    script::{REPORTER, fault_on},
};
use crate::{Client, World};

const WRITES_PER_COMMAND: usize = 10;
/// More would only run after the breakdowns are over.
const MAX_COMMANDS: usize = 100;
const COMMANDS_AT_ONCE: usize = 8;
const RETRY_PAUSE: Duration = Duration::from_millis(150);
const PATIENCE: Duration = Duration::from_mins(2);

pub(super) struct Commands {
    /// Where issues are opened.
    other: Repository,
    admin: Client,
    all: Vec<Command>,
}

/// `gh issue close --comment`, or `gh issue create --assignee`.
struct Command {
    /// The text of its first write, which no other write has. It also names its thread.
    marker: String,
    key: Client,
    closes: Option<Issue>,
    fault: Option<Fault>,
}

enum Setback {
    /// Only the journal's later look at GitHub can end it.
    Unknown,
    Approval(String),
    /// With what the command was told.
    Other(String),
}

impl Commands {
    /// Also opens the issues that they close. The world's own server must still be running.
    pub(super) async fn new(plan: Plan, world: &World) -> Self {
        // Clients that do not search each reply for secrets, which grow with each start.
        let unwatched = |client: &Client| {
            Client::new("").with_key(client.bearer.as_deref().unwrap_or_default())
        };
        let mut keys = Vec::new();
        for approval in ["never", "always"] {
            let github = json!({"approval": approval, "repositories": ["acme/app", "acme/other"]});
            keys.push(unwatched(&world.agent_key(&world.local_agent(github).await).await));
        }
        let mut dice = Rng::with_seed(plan.seed);
        let command = |index| {
            let marker = format!("Command {index} of the script.");
            Command {
                key: keys[usize::from(dice.u8(..4) == 0)].in_thread(&marker),
                closes: dice.bool().then(|| world.app.open_issue(REPORTER, "It is fixed", "")),
                fault: (dice.u8(..4) == 0).then(|| fault_on(&marker, &mut dice)),
                marker,
            }
        };
        let all = (0..MAX_COMMANDS.min(plan.writes / WRITES_PER_COMMAND)).map(command).collect();
        Self { other: world.other.clone(), admin: unwatched(&world.admin), all }
    }

    /// Runs each command until it has succeeded, or its outcome is unknown. Returns the markers of
    /// the latter.
    pub(super) async fn play(
        &self,
        world: &World,
        nodes: &watch::Receiver<Vec<String>>,
    ) -> Vec<String> {
        let play = async |command: &Command| {
            if let Some(fault) = &command.fault {
                world.github.inject(fault.clone());
            }
            (!self.see_through(command, nodes).await).then(|| command.marker.clone())
        };
        let ends = stream::iter(&self.all).map(play).buffer_unordered(COMMANDS_AT_ONCE);
        ends.collect::<Vec<_>>().await.into_iter().flatten().collect()
    }

    /// Runs the `unknown` ones again, once the journal has settled. Returns how many commands have
    /// succeeded in all, and the markers of those of which GitHub lacks a step.
    pub(super) async fn finish(
        &self,
        unknown: &[String],
        nodes: &watch::Receiver<Vec<String>>,
    ) -> (usize, Vec<String>) {
        let (mut succeeded, mut incomplete) = (0, Vec::new());
        for command in &self.all {
            if !unknown.contains(&command.marker) || self.see_through(command, nodes).await {
                succeeded += 1;
                incomplete.extend((!self.is_complete(command)).then(|| command.marker.clone()));
            }
        }
        (succeeded, incomplete)
    }

    fn is_complete(&self, Command { marker, closes, .. }: &Command) -> bool {
        match closes {
            Some(issue) => !issue.is_open() && issue.comments().iter().any(|it| it.body == *marker),
            None => (self.other.issues().iter())
                .any(|issue| issue.body() == *marker && issue.assignees() == ["owner"]),
        }
    }

    async fn see_through(&self, command: &Command, nodes: &watch::Receiver<Vec<String>>) -> bool {
        let (mut nodes, mut told) = (nodes.clone(), String::new());
        let mut give_up = Instant::now() + PATIENCE;
        for turn in 0.. {
            // A command takes several requests in a row, which close kills may never leave room for.
            if nodes.has_changed().unwrap_or_default() {
                give_up = Instant::now() + PATIENCE;
            }
            assert!(Instant::now() < give_up, "{} never ended: {told}", command.marker);
            let node = {
                let urls = nodes.borrow_and_update();
                urls[turn % urls.len()].clone()
            };
            match self.run(command, &node).await {
                Ok(()) => return true,
                Err(Setback::Unknown) => break,
                Err(Setback::Approval(id)) => {
                    told = format!("it waits for {id}");
                    let url = format!("{node}/v1/approvals/{id}/approve");
                    let request = self.admin.request(Method::POST, &url).json(&json!({}));
                    // If this fails, the next run asks again.
                    drop(self.admin.try_send(request).await);
                }
                Err(Setback::Other(said)) => {
                    told = said;
                    sleep(RETRY_PAUSE).await;
                }
            }
        }
        false
    }

    async fn run(&self, command: &Command, node: &str) -> Result<(), Setback> {
        let Command { marker, key, closes, .. } = command;
        let mutate = async |name: &str, input: Value, selection: &str| {
            let query =
                format!("mutation($input: Input!) {{ {name}(input: $input) {{ {selection} }} }}");
            send(key, node, &query, json!({"input": input})).await
        };
        let Some(issue) = closes else {
            let input =
                json!({"repositoryId": self.other.node_id(), "title": "Noted", "body": marker});
            let opened = mutate("createIssue", input, "issue { id url }").await?;
            let input = json!({"assignableId": opened["createIssue"]["issue"]["id"], "actorLogins": ["owner"]});
            return mutate("replaceActorsForAssignable", input, "__typename").await.map(drop);
        };
        let id = issue.node_id();
        let state = "query($id: ID!) { node(id: $id) { ...on Issue { state } } }";
        if send(key, node, state, json!({"id": id})).await?["node"]["state"] == "CLOSED" {
            return Ok(());
        }
        mutate(
            "addComment",
            json!({"subjectId": id, "body": marker}),
            "commentEdge { node { url } }",
        )
        .await?;
        mutate("closeIssue", json!({"issueId": id}), "issue { id }").await.map(drop)
    }
}

/// A node's URL is empty while it is down.
async fn send(key: &Client, node: &str, query: &str, variables: Value) -> Result<Value, Setback> {
    if node.is_empty() {
        return Err(Setback::Other("the node is down".into()));
    }
    let request = key.request(Method::POST, &format!("{node}/api/graphql"));
    let request = request.json(&json!({"query": query, "variables": variables}));
    let mut reply =
        key.try_send(request).await.map_err(|error| Setback::Other(error.to_string()))?.json;
    if reply["data"].is_object() && reply["errors"].is_null() {
        return Ok(reply["data"].take());
    }
    let error = &reply["errors"][0];
    let link = error["message"].as_str().and_then(|message| message.split_once("/approvals/"));
    Err(match link.and_then(|(_, rest)| rest.split(' ').next()) {
        Some(id) => Setback::Approval(id.to_owned()),
        None if error["extensions"]["code"] == "github_action_outcome_unknown" => Setback::Unknown,
        None => Setback::Other(reply.to_string()),
    })
}
