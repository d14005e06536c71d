//! `find_tools` and `call_tool`, which stand in the tool list for tools that are too many to list.

use std::{
    cmp::Reverse,
    sync::{Arc, LazyLock},
};

use novo_tools::{
    Call, CallContext, Effect, InputSchema, RETRY_OF, Read, Reply, ToolError, ToolSpec,
    no_such_tool,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    AdapterTools,
    builtin::spec,
    catalog::{Catalog, Tool},
    naming,
    source::Source,
};

pub(super) const FIND_TOOLS: &str = "find_tools";
pub(super) const CALL_TOOL: &str = "call_tool";

const DEFAULT_MATCHES: usize = 5;
const MAX_MATCHES: usize = 50;
const MAX_QUERY_WORDS: usize = 16;
/// How much more a word counts in a tool's name than in its description.
const NAME_WEIGHT: usize = 3;

static FIND_INPUT: LazyLock<InputSchema> = LazyLock::new(InputSchema::of::<FindTools>);
static CALL_INPUT: LazyLock<InputSchema> =
    LazyLock::new(|| InputSchema::of::<CallTool>().with_argument(RETRY_OF, None));

#[derive(Deserialize, JsonSchema)]
struct FindTools {
    /// A few words on what you want to do, or a tool's name
    #[serde(default)]
    query: String,
    /// Default 5
    limit: Option<usize>,
    cursor: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CallTool {
    name: String,
    /// The arguments, as the tool's inputSchema describes them
    #[serde(default)]
    input: Map<String, Value>,
    #[schemars(skip)]
    retry_of: Option<String>,
}

pub(super) fn specs(deferred: &[Source]) -> Vec<Arc<ToolSpec>> {
    if deferred.is_empty() {
        return Vec::new();
    }
    let names: Vec<_> = deferred.iter().map(|source| source.gates().name.as_str()).collect();
    let find = format!(
        "Search the tools of: {}. Gives each match's name and inputSchema.",
        names.join(", ")
    );
    vec![
        spec(FIND_TOOLS, find, &FIND_INPUT, Effect::Read),
        spec(CALL_TOOL, "Call a tool that find_tools gave.", &CALL_INPUT, Effect::Write),
    ]
}

/// Why a `call_tool` call stands for no other.
pub(super) fn unresolved(input: Map<String, Value>) -> ToolError {
    let fault = CALL_INPUT.read::<CallTool>(input).err();
    fault.unwrap_or_else(|| ToolError::invalid_input("name", "use a name that find_tools gave"))
}

/// Replaces a `call_tool` call with the call that it stands for. A malformed one stays, for `bind`
/// to refuse.
pub(super) fn resolve(name: &mut String, input: &mut Map<String, Value>) {
    if name == CALL_TOOL
        && let Ok(call) = CALL_INPUT.read::<CallTool>(input.clone())
        && naming::is_imported(&call.name)
    {
        (*name, *input) = (call.name, call.input);
        input.extend(call.retry_of.map(|action| (RETRY_OF.to_owned(), action.into())));
    }
}

impl AdapterTools {
    pub(super) fn bind_find_tools(
        &self,
        context: CallContext,
        input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        let FindTools { query, limit, cursor } = FIND_INPUT.read(input)?;
        let skip = cursor.map_or(Ok(0), |cursor| cursor.parse());
        let skip = skip.map_err(|_| {
            ToolError::invalid_input("cursor", "use the previous result's, or none")
        })?;
        let limit = limit.unwrap_or(DEFAULT_MATCHES).clamp(1, MAX_MATCHES);
        let tools = self.clone();
        Ok(Call::Read(Read::new(async move {
            let mut sources = tools.sources(&context).await?;
            sources.retain(|source| source.gates().is_deferred);
            if sources.is_empty() {
                return Err(no_such_tool(FIND_TOOLS));
            }
            let catalogs = tools.catalogs(&context, &sources).await;
            let candidates = catalogs.iter().flat_map(|catalog| catalog.tools());
            let missing = sources.len() - catalogs.len();
            let matches = ranked(candidates.map(Arc::as_ref), &query);
            Ok(page(&context, &catalogs, &matches, skip, limit, missing).await)
        })))
    }
}

/// The tools that match, best first. Among equals, a shorter name is the more general tool.
fn ranked<'a>(tools: impl Iterator<Item = &'a Tool>, query: &str) -> Vec<&'a Tool> {
    let lowered = query.to_lowercase();
    let words = lowered.split(|character: char| !character.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).take(MAX_QUERY_WORDS).collect();
    let score = |tool: &Tool| {
        if tool.name == query.trim() {
            return usize::MAX;
        }
        let (name, description) = (tool.name.to_lowercase(), tool.description.to_lowercase());
        let count = |text: &str| words.iter().filter(|&word| text.contains(word)).count();
        NAME_WEIGHT * count(&name) + count(&description)
    };
    let scored = tools.map(|tool| (score(tool), tool));
    let mut matches: Vec<_> = scored.filter(|(score, _)| *score > 0 || words.is_empty()).collect();
    matches.sort_by_key(|(score, tool)| (Reverse(*score), tool.name.len()));
    matches.into_iter().map(|(_, tool)| tool).collect()
}

async fn page(
    context: &CallContext,
    catalogs: &[Arc<Catalog>],
    matches: &[&Tool],
    skip: usize,
    limit: usize,
    missing_sources: usize,
) -> Reply {
    let mut text = context.text();
    if missing_sources > 0 {
        text.line(format_args!("Sources that have failed in this run: {missing_sources}."));
    }
    text.line(format_args!("Tools that match: {}. Use them with {CALL_TOOL}.", matches.len()));
    let mut shown = Vec::new();
    let mut fence = text.fence("tool descriptions");
    for tool in matches.iter().skip(skip).take(limit) {
        let Some(own) = catalogs.iter().find(|each| each.find(&tool.name).is_some()) else {
            continue;
        };
        let Some(shape) = own.shape_of(&tool.name).await else { continue };
        let spec = shape.spec.clone();
        let entry = json!(spec).to_string();
        // The first is shown even if it must be cut, so that the cursor always moves.
        if entry.len() > fence.room() && !shown.is_empty() {
            break;
        }
        fence.prose(&entry);
        shown.push(spec);
    }
    drop(fence);
    let next = skip.saturating_add(shown.len());
    let next_cursor = (next < matches.len()).then(|| next.to_string());
    if let Some(next) = &next_cursor {
        text.line(format_args!("More: cursor \"{next}\"."));
    }
    text.reply(&json!({"tools": shown, "nextCursor": next_cursor}))
}
