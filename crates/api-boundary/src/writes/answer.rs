//! A write's reply, in the shape that GitHub would give it.

use novo_tool_catalog::github::{ReadRequest, Response, Route};
use novo_tools::ToolError;
use serde_json::{Value, json};

use super::{Facts, Placed};
use crate::{graphql::Field, read_json};

#[derive(Debug)]
pub(super) enum Answer {
    Payload(Payload),
    Rest(Rest),
}

/// What a mutation selects of its payload.
#[derive(Debug)]
pub(super) struct Payload {
    field: Field,
    /// The payload's field that holds the result.
    holds: &'static str,
    client_id: Option<String>,
}

#[derive(Debug, Clone, Copy)]
pub(super) enum Rest {
    /// This status, with the object as it now stands.
    Object(u16, Made),
    Labels,
    Merged,
    Drafted,
    Started,
    Empty(u16),
}

/// What a write made or changed.
#[derive(Debug, Clone, Copy)]
pub(super) enum Made {
    Issue,
    PullRequest,
    Comment,
    Review,
    ReviewComment,
}

/// A write whose calls have all completed.
#[derive(Debug)]
pub struct Done {
    pub placed: Placed,
    pub facts: Facts,
    /// That of the last call, or null if none was needed.
    pub output: Value,
}

#[derive(Debug)]
pub struct RestReply {
    pub status: u16,
    /// The path and query of the read that gives the whole body.
    pub whole: Option<String>,
    /// What the tool's own result says, for an agent that cannot make that read.
    pub body: Option<Value>,
}

impl Answer {
    pub(super) fn is_graphql(&self) -> bool {
        matches!(self, Self::Payload(_))
    }
}

impl Payload {
    /// Fails now, before anything is sent, if the selection asks for what a reply would lack.
    pub(super) fn new(
        field: Field,
        holds: &'static str,
        client_id: Option<String>,
    ) -> Result<Self, ToolError> {
        let payload = Self { field, holds, client_id };
        for is_pull_request in [false, true] {
            payload.pick(is_pull_request, json!({"id": null, "number": null, "url": null}))?;
        }
        Ok(payload)
    }

    /// `known` has the result's `number` and `url`, and its `id` unless that must still be read.
    fn pick(&self, is_pull_request: bool, mut known: Value) -> Result<Value, ToolError> {
        let (type_name, number_is) = match self.holds {
            "commentEdge" => ("IssueComment", "databaseId"),
            "pullRequestReview" => ("PullRequestReview", "databaseId"),
            "comment" => ("PullRequestReviewComment", "databaseId"),
            "thread" => ("PullRequestReviewThread", ""),
            "pullRequest" => ("PullRequest", "number"),
            "labelable" | "assignable" if is_pull_request => ("PullRequest", "number"),
            _ => ("Issue", "number"),
        };
        let mut object = json!({"__typename": type_name});
        if let Some(id) = known.get_mut("id") {
            object["id"] = id.take();
        }
        if self.holds == "thread" {
            object["isResolved"] = true.into();
        } else {
            object[number_is] = known["number"].take();
            object["url"] = known["url"].take();
        }
        if self.holds == "commentEdge" {
            object = json!({"__typename": "IssueCommentEdge", "node": object});
        }
        let (first, rest) = self.field.name.split_at(1);
        let name = format!("{}{rest}Payload", first.to_uppercase());
        let mut payload = json!({"__typename": name, "clientMutationId": self.client_id});
        payload[self.holds] = object;
        let mut data = json!({});
        data[&self.field.key] = self.field.pick(&payload)?;
        Ok(json!({"data": data}))
    }

    /// What the mutation made, if its result is not its subject.
    fn made(&self, placed: &Placed) -> Option<Made> {
        match (self.holds, placed.number) {
            ("commentEdge", _) => Some(Made::Comment),
            ("pullRequestReview", _) => Some(Made::Review),
            ("comment", _) => Some(Made::ReviewComment),
            ("issue", None) => Some(Made::Issue),
            ("pullRequest", None) => Some(Made::PullRequest),
            _ => None,
        }
    }
}

impl Done {
    /// The reply to a mutation. None if the selection needs the `id` of something new, and
    /// `node_id` is not given.
    pub fn graphql(&self, node_id: Option<&str>) -> Option<Value> {
        let Answer::Payload(payload) = &self.placed.answer else { return None };
        let (item, output) = (self.facts.item(), &self.output);
        let mut known = match payload.made(&self.placed) {
            Some(_) => {
                json!({"number": output.get("id").or(output.get("number")), "url": output["url"]})
            }
            None if item.is_null() => json!({"id": output["threadId"]}),
            None => json!({"id": item["id"], "number": self.placed.number, "url": item["url"]}),
        };
        if let Some(id) = node_id {
            known["id"] = id.into();
        }
        payload.pick(self.facts.is_pull_request(), known).ok()
    }

    /// Asks for the `id` of what a mutation made.
    pub fn id_lookup(&self) -> Option<ReadRequest> {
        let Answer::Payload(payload) = &self.placed.answer else { return None };
        let path = self.path_of(payload.made(&self.placed)?);
        let root = Route::repository(&self.placed.repository);
        path.split('/').try_fold(root, |route, word| route.named("id", word)).ok().map(Route::get)
    }

    /// Reads the reply to that lookup.
    pub fn node_id(response: &Response) -> Option<String> {
        read_json(response).ok()?["node_id"].as_str().map(String::from)
    }

    /// The reply to a REST write.
    pub fn rest(&self) -> Option<RestReply> {
        let Answer::Rest(rest) = self.placed.answer else { return None };
        let output = &self.output;
        let (status, below, body) = match rest {
            Rest::Object(status, made) => {
                let url = output.get("url").unwrap_or(&self.facts.item()["url"]);
                let mut body = json!({"html_url": url});
                match made {
                    Made::Issue | Made::PullRequest => body["number"] = self.number().into(),
                    _ => body["id"] = output["id"].clone(),
                }
                (status, Some(self.path_of(made)), Some(body))
            }
            Rest::Labels => {
                let names = output["labels"].as_array().into_iter().flatten();
                let labels = names.map(|name| json!({"name": name})).collect::<Value>();
                let path = format!("issues/{}/labels?per_page=100", self.number());
                (200, Some(path), Some(labels))
            }
            Rest::Merged => {
                let message = "Pull Request successfully merged";
                (200, None, Some(json!({"sha": output["sha"], "merged": true, "message": message})))
            }
            // A read on a read-only token does not find a draft.
            Rest::Drafted => {
                let release = json!({"id": output["id"], "tag_name": output["tag"], "draft": output["draft"], "html_url": output["url"]});
                (201, None, Some(release))
            }
            Rest::Started if !output["runId"].is_null() => {
                let run = json!({"workflow_run_id": output["runId"], "html_url": output["url"]});
                (200, None, Some(run))
            }
            Rest::Started | Rest::Empty(204) => (204, None, None),
            Rest::Empty(status) => (status, None, Some(json!({}))),
        };
        let whole =
            below.map(|below| format!("/repositories/{}/{below}", self.placed.repository.id));
        Some(RestReply { status, whole, body })
    }

    fn number(&self) -> u64 {
        self.placed.number.or(self.output["number"].as_u64()).unwrap_or_default()
    }

    fn path_of(&self, made: Made) -> String {
        let (number, id) = (self.number(), &self.output["id"]);
        match made {
            Made::Issue => format!("issues/{number}"),
            Made::PullRequest => format!("pulls/{number}"),
            Made::Comment => format!("issues/comments/{id}"),
            Made::Review => format!("pulls/{number}/reviews/{id}"),
            Made::ReviewComment => format!("pulls/comments/{id}"),
        }
    }
}
