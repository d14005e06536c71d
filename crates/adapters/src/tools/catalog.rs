//! The tools of one tool server or HTTP connection. Building one takes long, so it is done off the
//! request threads.

use std::{
    collections::{HashMap, HashSet, hash_map::Entry},
    mem::take,
    sync::{Arc, atomic::AtomicBool},
};

use novo_journal::ToolUse;
use novo_tools::{Effect, ToolSpec, visible};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::{
    description::compute,
    held::Definition,
    naming,
    shape::{self, Shape},
};
use crate::{
    HttpConnection, RemoteTool, ToolServer, ToolServerSession,
    openapi::{Api, Operation, Reachable},
    schema::{BUDGET_BYTES, shortened, size_within},
    secrets::Credential,
};

const MAX_DESCRIPTION_BYTES: usize = 2_000;
const MAX_QUOTED_NAME_BYTES: usize = 200;
/// What a tool is taken to cost in memory, beside the text of its schema.
const TOOL_WEIGHT: usize = 8_000;
/// About how many bytes of memory an expanded schema takes for each byte of its budget.
const SCHEMA_WEIGHT: usize = 20;

#[derive(Default)]
pub(crate) struct Catalog {
    tools: Vec<Arc<Tool>>,
    /// The tools as they are listed, in the same order.
    listed: Vec<Arc<Shape>>,
    by_name: HashMap<String, usize>,
    pub(super) skipped: Vec<Skipped>,
    /// Roughly its size in memory.
    pub(super) weight: usize,
    /// None for an API.
    pub(super) listing: Option<Listing>,
    /// The tools that are left out because they have changed.
    pub(super) held: Vec<String>,
    pub(super) is_hold_reported: AtomicBool,
}

/// Where a tool server's list came from.
pub(super) struct Listing {
    pub(super) session: Arc<dyn ToolServerSession>,
    /// The session's count of changes before the list was asked for.
    pub(super) changes: u64,
    /// Set once another listing has found that a tool on this one has changed.
    pub(super) is_overtaken: AtomicBool,
}

/// A tool or an operation that is not offered, and why.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}

pub(super) struct Tool {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) effect: Effect,
    pub(super) target: Target,
}

pub(super) enum Target {
    Operation {
        operation: Box<Operation>,
        definitions: Arc<Reachable>,
    },
    Remote {
        tool: Arc<RemoteTool>,
        /// The server's name for the tool, as it may be shown.
        label: String,
        /// What it is remembered under. That follows its name for agents, which rules go by, but
        /// is not shortened to make room for the server's name.
        key: String,
        /// The digest of what an untrusted server says of it.
        revision: Option<String>,
        session: Arc<dyn ToolServerSession>,
    },
}

impl Catalog {
    pub(super) fn of_api(connection: &HttpConnection, api: Api) -> Self {
        let mut catalog = Self { weight: api.size, ..Self::default() };
        let mut allowed = Allowed::new(connection.allowed_operations.as_deref());
        let mut operations = Vec::new();
        for operation in api.operations {
            match operation {
                Ok(operation) => operations.push((operation.route(), operation)),
                Err(each) if allowed.admits(&[each.id.as_deref(), Some(&each.route)]) => {
                    catalog.skip(each.id.as_ref().unwrap_or(&each.route), &each.reason);
                }
                Err(_) => {}
            }
        }
        // Named before the filter, so that changing the filter renames nothing.
        let stems: Vec<_> = (operations.iter())
            .map(|(route, operation)| operation.id.clone().unwrap_or_else(|| route.to_lowercase()))
            .collect();
        let identities =
            stems.iter().zip(&operations).map(|(stem, (route, _))| (&**stem, &**route));
        let prefix = naming::prefix(naming::HTTP_CONNECTION, &connection.name);
        let names = naming::names(&prefix, &identities.collect::<Vec<_>>());
        let shared = Arc::new(api.definitions);
        for (name, (route, operation)) in names.into_iter().zip(operations) {
            if allowed.admits(&[operation.id.as_deref(), Some(&route), Some(&name)]) {
                let (description, effect) = (operation.description.clone(), operation.effect());
                let target =
                    Target::Operation { operation: operation.into(), definitions: shared.clone() };
                catalog.add(Tool { name, description, effect, target });
            }
        }
        catalog
            .skip_unmatched(allowed, "`allowedOperations` names it, but the description does not");
        catalog.with_listing()
    }

    pub(super) fn of_server(
        server: &ToolServer,
        listing: Listing,
        tools: Vec<RemoteTool>,
        credential: &Credential,
    ) -> Self {
        let session = listing.session.clone();
        let mut catalog = Self { listing: Some(listing), ..Self::default() };
        let mut allowed = Allowed::new(server.allowed_tools.as_deref());
        let labels: Vec<_> = tools.iter().map(|tool| credential.hidden_in(&*tool.name)).collect();
        let identities: Vec<_> = labels.iter().map(|label| (&**label, &**label)).collect();
        let names = naming::names(&naming::prefix(naming::TOOL_SERVER, &server.name), &identities);
        let names = names.into_iter().zip(naming::names("", &identities));
        for (((name, key), label), mut tool) in names.zip(labels).zip(tools) {
            if allowed.admits(&[Some(&tool.name), Some(&name)]) {
                if let Some(fault) = tool.fault {
                    catalog.skip(&label, fault);
                    continue;
                }
                let is_read = server.trusted && tool.annotations["readOnlyHint"] == true;
                let effect = if is_read { Effect::Read } else { Effect::Write };
                // Before anything is shortened, which could leave a part that is not recognised.
                credential.hide_in_json(&mut tool.input_schema);
                let description = tool.description.take().map(|text| credential.hidden_in(text));
                let description =
                    shortened(description.as_deref().unwrap_or(&label), MAX_DESCRIPTION_BYTES);
                catalog.weight += size_within(&tool.input_schema, usize::MAX).unwrap_or_default();
                let revision = (!server.trusted)
                    .then(|| Definition::new(&description, &tool.input_schema).digest(&key));
                let session = session.clone();
                let target = Target::Remote { tool: tool.into(), label, key, revision, session };
                catalog.add(Tool { name, description, effect, target });
            }
        }
        catalog.skip_unmatched(allowed, "`allowedTools` names it, but the server does not list it");
        catalog.with_listing()
    }

    /// What a tool server says of each tool, by the tool's key.
    pub(super) fn definitions(&self) -> Vec<(String, Definition)> {
        let all = self.tools.iter().filter_map(|each| {
            let Target::Remote { tool, key, .. } = &each.target else { return None };
            let definition = Definition::new(&each.description, &tool.input_schema);
            Some((key.clone(), definition))
        });
        all.collect()
    }

    pub(super) fn offers_any(&self, keys: &HashSet<String>) -> bool {
        self.tools.iter().filter_map(|tool| tool.key()).any(|key| keys.contains(key))
    }

    /// Leaves out the tools with these keys.
    pub(super) fn holding(mut self, keys: &HashSet<String>) -> Self {
        self.by_name.clear();
        for (tool, shape) in take(&mut self.tools).into_iter().zip(take(&mut self.listed)) {
            if let Some(key) = tool.key().filter(|&key| keys.contains(key)) {
                self.skip(key, "it is new or has changed, and is held until an admin accepts it");
                self.held.push(tool.name.clone());
            } else {
                self.by_name.insert(tool.name.clone(), self.tools.len());
                self.tools.push(tool);
                self.listed.push(shape);
            }
        }
        self
    }

    pub(super) fn tools(&self) -> &[Arc<Tool>] {
        &self.tools
    }

    /// What a tool list shows. The schemas of a very large source are shallower here than in
    /// [`shape_of`](Self::shape_of).
    pub(super) fn specs(&self) -> impl Iterator<Item = Arc<ToolSpec>> {
        self.listed.iter().map(|shape| shape.spec.clone())
    }

    /// One of this catalog's tools, with its schema as deep as one tool's may be.
    pub(super) async fn shape_of(&self, name: &str) -> Option<Arc<Shape>> {
        let index = *self.by_name.get(name)?;
        if self.listed[index].is_full {
            return Some(self.listed[index].clone());
        }
        let tool = self.tools[index].clone();
        Some(compute(move || Shape::of(&tool, BUDGET_BYTES)).await.into())
    }

    pub(super) fn find(&self, name: &str) -> Option<&Arc<Tool>> {
        self.by_name.get(name).map(|&index| &self.tools[index])
    }

    /// The read that is most likely to show whether a write happened.
    pub(super) fn verifying_read(
        &self,
        write: &Tool,
        input: &Map<String, Value>,
    ) -> Option<ToolUse> {
        let write = write.operation()?;
        self.tools.iter().find_map(|tool| {
            let input = tool.operation()?.reading_back(write, input)?;
            Some(ToolUse { name: tool.name.clone(), input })
        })
    }

    /// Names a credential that some of its operations require, and `auth` does not send.
    pub(super) fn missing_credential(&self) -> Option<String> {
        let mut lacking = self
            .tools
            .iter()
            .filter_map(|tool| Some((&tool.name, tool.operation()?.missing_credential.as_ref()?)));
        let (name, credential) = lacking.next()?;
        let others = match lacking.count() {
            0 => String::new(),
            count => format!(" Other tools that lack a credential: {count}."),
        };
        Some(format!(
            "`{name}` requires {credential}, which `auth` does not send.{others} Add it to `auth`, \
             or leave such tools out with `allowedOperations`"
        ))
    }

    fn with_listing(mut self) -> Self {
        self.listed = shape::listing(&self.tools);
        self.weight += SCHEMA_WEIGHT * self.listed.iter().map(|shape| shape.bytes).sum::<usize>();
        self
    }

    fn add(&mut self, tool: Tool) {
        if let Entry::Vacant(entry) = self.by_name.entry(tool.name.clone()) {
            entry.insert(self.tools.len());
            self.tools.push(tool.into());
            self.weight += TOOL_WEIGHT;
        } else {
            self.skip(&tool.name, "an earlier tool has the same name");
        }
    }

    fn skip(&mut self, name: &str, reason: &str) {
        let name = visible(name, MAX_QUOTED_NAME_BYTES).into();
        self.skipped.push(Skipped { name, reason: reason.into() });
    }

    fn skip_unmatched(&mut self, allowed: Allowed<'_>, reason: &str) {
        let Allowed { entries, matched } = allowed;
        let mut unmatched: Vec<_> =
            entries.unwrap_or_default().difference(&matched).copied().collect();
        unmatched.sort_unstable();
        for name in unmatched {
            self.skip(name, reason);
        }
    }
}

/// An allow-list that notes which of its entries were used, so that a misspelt one is reported.
struct Allowed<'a> {
    entries: Option<HashSet<&'a str>>,
    matched: HashSet<&'a str>,
}

impl<'a> Allowed<'a> {
    fn new(entries: Option<&'a [String]>) -> Self {
        let entries = entries.map(|entries| entries.iter().map(String::as_str).collect());
        Self { entries, matched: HashSet::new() }
    }

    fn admits(&mut self, names: &[Option<&str>]) -> bool {
        let Some(entries) = &self.entries else { return true };
        let found: Vec<_> = names.iter().flatten().filter_map(|&name| entries.get(name)).collect();
        self.matched.extend(found.iter().copied());
        !found.is_empty()
    }
}

impl Tool {
    pub(super) fn operation(&self) -> Option<&Operation> {
        match &self.target {
            Target::Operation { operation, .. } => Some(operation),
            Target::Remote { .. } => None,
        }
    }

    fn key(&self) -> Option<&str> {
        match &self.target {
            Target::Operation { .. } => None,
            Target::Remote { key, .. } => Some(key),
        }
    }

    pub(super) fn revision(&self) -> Option<&str> {
        match &self.target {
            Target::Operation { .. } => None,
            Target::Remote { revision, .. } => revision.as_deref(),
        }
    }
}
