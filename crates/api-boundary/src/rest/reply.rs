//! Builds the caller's reply from GitHub's.

use bytes::Bytes;
use novo_tool_catalog::github::{Media, Response};
use novo_tools::ToolError;
use serde_json::Value;

use super::{Addresses, Confined, Place, filter::Filter, routes};
use crate::{Node, NodeKind, Rights, Sighting, read_json};

/// The reply to a `GET`.
#[derive(Debug)]
pub struct Filtered {
    pub status: u16,
    pub content_type: &'static str,
    /// The `Link` header, which leads to the gateway.
    pub links: Option<String>,
    pub body: Bytes,
    pub sightings: Vec<Sighting>,
}

impl Confined {
    pub fn filter(
        &self,
        response: Response,
        rights: &dyn Rights,
        addresses: &Addresses,
    ) -> Result<Filtered, ToolError> {
        let json = match self.get.media {
            Media::Json | Media::TextMatches if !response.body.is_empty() => {
                Some(read_json(&response)?)
            }
            Media::Raw => description_in_place_of_file(&response),
            _ => None,
        };
        let mut filtered = Filtered {
            status: response.status,
            content_type: match self.get.media {
                _ if json.is_some() => "application/json; charset=utf-8",
                Media::Archive => "application/zip",
                Media::Raw => "application/vnd.github.raw; charset=utf-8",
                _ => "text/plain; charset=utf-8",
            },
            links: self.links(&response, &addresses.gateway),
            body: response.body,
            sightings: Vec::new(),
        };
        if let Some(mut json) = json {
            match self.get.place {
                Place::IssueSearch | Place::CodeSearch => self.keep_granted_hits(&mut json),
                Place::Named { .. } | Place::Id(_) => withhold_pull_requests(&mut json, rights)?,
                Place::RateLimit => {}
            }
            let filter = Filter { rights, addresses };
            match (self.get.route.pattern, &mut json) {
                (routes::EVENTS | routes::TIMELINE, Value::Array(events)) => {
                    events.retain(|event| !filter.leads_outside(event));
                }
                (routes::PULLS_OF_COMMIT, Value::Array(pulls)) => {
                    filter.keep_granted_pull_requests(pulls);
                }
                _ => {}
            }
            filter.apply(&mut json);
            filtered.sightings.extend(self.pull_request_in(&json));
            filtered.body = json.to_string().into();
        }
        Ok(filtered)
    }

    fn keep_granted_hits(&self, reply: &mut Value) {
        let is_granted = |hit: &Value| {
            self.repositories.iter().any(|repository| match hit["repository_url"].as_str() {
                Some(link) => link
                    .rsplit_once("/repos/")
                    .is_some_and(|(_, name)| name.eq_ignore_ascii_case(repository.name.as_str())),
                None => hit["repository"]["id"] == repository.id.0,
            })
        };
        let given = reply.get_mut("items").map(Value::take);
        let mut hits = if let Some(Value::Array(hits)) = given { hits } else { Vec::new() };
        let found = hits.len();
        hits.retain(is_granted);
        // GitHub's total can count hits outside the grant, unless one repository proved to be ours.
        let is_exact = self.repositories.len() == 1 && found > 0 && hits.len() == found;
        let seen = (self.get.page - 1) * self.get.page_size + hits.len() as u64;
        let total = reply["total_count"].as_u64().filter(|_| is_exact).unwrap_or(seen);
        let is_incomplete = reply["incomplete_results"] == true;
        *reply = serde_json::json!({"total_count": total, "incomplete_results": is_incomplete});
        reply["items"] = hits.into();
    }

    /// GitHub's own links are not passed on: pages are counted here, and only its cursor is kept.
    fn links(&self, response: &Response, gateway: &str) -> Option<String> {
        let link = |(relation, page, after): (&str, u64, Option<&str>)| {
            let mut query = url::form_urlencoded::Serializer::new(String::new());
            query.extend_pairs(
                self.get.parameters.iter().filter(|(name, _)| !matches!(*name, "page" | "after")),
            );
            query.extend_pairs(after.map(|cursor| ("after", cursor)));
            query.append_pair("page", &page.to_string());
            format!("<{gateway}{}?{}>; rel=\"{relation}\"", self.get.path, query.finish())
        };
        let takes_cursor = self.get.route.parameters.split(' ').any(|name| name == "after");
        let (page, after) =
            (self.get.page, response.next_after.as_deref().filter(|_| takes_cursor));
        let pages = [
            response.has_next_page.then_some(("next", page + 1, after)),
            (page > 1).then_some(("prev", page - 1, None)),
        ];
        let links: Vec<_> = pages.into_iter().flatten().map(link).collect();
        (!links.is_empty()).then(|| links.join(", "))
    }

    fn pull_request_in(&self, reply: &Value) -> Option<Sighting> {
        let number =
            reply["number"].as_u64().filter(|_| self.get.route.pattern == routes::PULL_REQUEST)?;
        Some(Sighting {
            id: reply["node_id"].as_str()?.into(),
            node: Node { repository: self.repositories[0].id, kind: NodeKind::PullRequest(number) },
            head: reply["head"]["sha"].as_str().map(String::from),
        })
    }
}

/// GitHub's routes for issues give pull requests too.
fn withhold_pull_requests(reply: &mut Value, rights: &dyn Rights) -> Result<(), ToolError> {
    let is_pull_request = |item: &Value| item["pull_request"].is_object();
    match (rights.check_tool(routes::PULL), reply) {
        (Err(_), Value::Array(items)) => items.retain(|item| !is_pull_request(item)),
        (Err(refusal), item) if is_pull_request(item) => return Err(refusal),
        _ => {}
    }
    Ok(())
}

/// Asked for the bytes of a folder or a link, GitHub describes it in JSON, with download tokens.
fn description_in_place_of_file(response: &Response) -> Option<Value> {
    let is_entry =
        |entry: &Value| entry.get("download_url").is_some() && entry.get("git_url").is_some();
    let json = read_json(response).ok()?;
    is_entry(json.get(0).unwrap_or(&json)).then_some(json)
}
