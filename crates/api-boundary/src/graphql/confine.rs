//! Ties each root field of a query to a granted repository.

use std::fmt::Write;

use novo_grants::{Repository, RepositoryId};
use novo_tool_catalog::github::{GrantedSearch, ReadRequest};
use novo_tools::ToolError;
use serde_json::{Map, json};

use super::{
    Query,
    check::{Fetched, fetched},
    print::Printer,
};
use crate::{Node, Rights, invalid, search::without_brackets};

/// A query that stays within one agent's rights.
#[derive(Debug)]
pub struct Confined {
    pub(super) query: Query,
    document: String,
    repositories: Vec<Repository>,
    /// Root fields that find a repository by its name, and the id that each must show. A name can
    /// pass to another repository.
    pub(super) anchors: Vec<(String, RepositoryId)>,
    /// The aliases of root fields that name a repository outside the grant, and were left out.
    pub(super) refused: Vec<(String, ToolError)>,
}

impl Confined {
    /// `nodes` says what the query's [node ids](Query::node_ids) stand for.
    pub fn new(
        query: Query,
        rights: &dyn Rights,
        nodes: &[(String, Node)],
    ) -> Result<Self, ToolError> {
        rights.check_tool(query.tool())?;
        let mut printer = Printer { rights, text: "query{".into() };
        let (mut repositories, mut anchors, mut refused) = (Vec::new(), Vec::new(), Vec::new());
        let mut searched = Vec::new();
        for (_, root) in fetched(&query.roots) {
            let mut arguments = root.arguments.clone();
            let repository = match root.definition.name.as_str() {
                "repository" => match rights.repository(root.text("owner"), root.text("name")) {
                    Ok(repository) => {
                        arguments.insert("owner".into(), repository.name.owner().into());
                        arguments.insert("name".into(), repository.name.name().into());
                        anchors.push((root.alias.clone(), repository.id));
                        repository.clone()
                    }
                    // `gh` asks for all of a clone's remotes at once, and takes those that it gets.
                    Err(refusal) => {
                        refused.push((root.alias.clone(), refusal));
                        continue;
                    }
                },
                "search" => {
                    let (repository, text) = confine_search(root, rights)?;
                    arguments.insert("query".into(), text.into());
                    searched.push(repository.clone());
                    repository
                }
                _ => locate(root.text("id"), rights, nodes)?,
            };
            printer.field(root, &arguments)?;
            if !repositories.contains(&repository) {
                repositories.push(repository);
            }
        }
        if repositories.is_empty() {
            let refusal = refused.into_iter().next().map(|(_, refusal)| refusal);
            return Err(refusal.unwrap_or_else(|| invalid("the query asks GitHub for nothing")));
        }

        let mut document = printer.text;
        for Repository { id, name, .. } in searched {
            if anchors.iter().all(|(_, anchored)| *anchored != id) {
                let is_first = anchors.is_empty() && refused.is_empty();
                let alias = if is_first { "repository".into() } else { format!("searched_{id}") };
                let (owner, name) = (json!(name.owner()), json!(name.name()));
                let _ =
                    write!(document, "{alias}:repository(owner:{owner},name:{name}){{databaseId}}");
                anchors.push((alias, id));
            }
        }
        document.push('}');
        Ok(Self { query, document, repositories, anchors, refused })
    }

    /// What the token must cover. There is at least one.
    pub fn repositories(&self) -> &[Repository] {
        &self.repositories
    }

    pub fn document(&self) -> &str {
        &self.document
    }

    pub fn request(&self) -> ReadRequest {
        ReadRequest::graphql(&self.document, &Map::new())
    }
}

/// One repository at a time, since a wider search would count hits outside the grant.
fn confine_search(root: &Fetched, rights: &dyn Rights) -> Result<(Repository, String), ToolError> {
    let search = GrantedSearch::of_issues(&without_brackets(root.text("query")), rights.grant())?;
    let [repository] = <[_; 1]>::try_from(search.repositories)
        .map_err(|_| invalid("name one repository in the search, as `repo:OWNER/NAME`"))?;
    Ok((repository, search.query))
}

fn locate(
    id: &str,
    rights: &dyn Rights,
    nodes: &[(String, Node)],
) -> Result<Repository, ToolError> {
    let node = nodes.iter().find(|(known, _)| known == id);
    let repository = node.and_then(|(_, node)| rights.grant().repository_by_id(node.repository));
    repository.cloned().ok_or_else(|| Node::not_found(id))
}
