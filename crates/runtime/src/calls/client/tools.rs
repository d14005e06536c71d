//! The two tools that only a model's client has.

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use novo_tools::{
    Call, CallContext, ErrorCode, InputSchema, Read, Reply, Text, ToolError, ToolFamily, ToolSpec,
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{AgentSetup, Gateway, GatewayError, RunAccess, ToolProvider};

pub(super) const GET_INSTRUCTIONS: &str = "get_instructions";
pub(super) const READ_MORE: &str = "read_more";
/// Of each family's text, such as a repository's instruction file.
const MAX_INSTRUCTIONS_BYTES: usize = 512 * 1024;

static NO_INPUT: LazyLock<InputSchema> = LazyLock::new(InputSchema::of::<GetInstructions>);
static READ_MORE_INPUT: LazyLock<InputSchema> = LazyLock::new(InputSchema::of::<ReadMore>);

#[derive(Deserialize, JsonSchema)]
struct GetInstructions {}

#[derive(Deserialize, JsonSchema)]
struct ReadMore {
    cursor: String,
}

pub(super) fn is_own(name: &str) -> bool {
    [GET_INSTRUCTIONS, READ_MORE].contains(&name)
}

pub(super) fn specs() -> [Arc<ToolSpec>; 2] {
    let instructions = "Read your instructions whole, with the repository's AGENTS.md and the \
                        names of the granted repositories. Call it before you start work.";
    let more = "Read the next part of a result that came in parts.";
    [
        ToolSpec::read(GET_INSTRUCTIONS, instructions, &NO_INPUT).into(),
        ToolSpec::read(READ_MORE, more, &READ_MORE_INPUT).into(),
    ]
}

#[derive(Clone)]
pub(super) struct ClientTools {
    pub(super) gateway: Gateway,
    pub(super) access: RunAccess,
}

impl ToolProvider for ClientTools {
    fn tools_for(&self, _: &AgentSetup<'_>) -> Option<Arc<dyn ToolFamily>> {
        Some(Arc::new(self.clone()))
    }
}

#[async_trait]
impl ToolFamily for ClientTools {
    fn owns(&self, name: &str) -> bool {
        is_own(name)
    }

    async fn list(&self, _: &CallContext) -> Vec<Arc<ToolSpec>> {
        specs().into()
    }

    async fn bind(
        &self,
        _: &CallContext,
        name: &str,
        input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        let tools = self.clone();
        let read = if name == READ_MORE {
            let ReadMore { cursor } = READ_MORE_INPUT.read(input)?;
            Read::new(async move { tools.read_more(cursor) })
        } else {
            let GetInstructions {} = NO_INPUT.read(input)?;
            Read::new(async move { tools.instructions().await.map_err(as_tool_error) })
        };
        Ok(Call::Read(Read { is_exempt: true, ..read }))
    }
}

impl ClientTools {
    fn read_more(&self, cursor: String) -> Result<Reply, ToolError> {
        let part = self.gateway.0.kept_parts.part(self.access.state.run.thread_id, cursor);
        let gone = "this node keeps no such part. Repeat a read, and ask for less. Do not repeat a \
                    write, which has been made";
        Ok(self.reply(&part.ok_or_else(|| ToolError::invalid_input("cursor", gone))?))
    }

    async fn instructions(&self) -> Result<Reply, GatewayError> {
        let calls = self.gateway.calls();
        let (text, failures) =
            calls.gather_instructions(&self.access, MAX_INSTRUCTIONS_BYTES).await?;
        let mut sections: Vec<_> = failures
            .iter()
            .map(|error| format!("A part could not be read, so call this again later: {error}"))
            .collect();
        sections.extend(Some(text).filter(|text| !text.is_empty()));
        if let Ok(grant) = &self.access.state.live(calls.ambient().now())?.grant {
            let names = match self.gateway.0.services.github.api.within_reach(grant).await {
                Ok(grant) => grant.repositories().map(|each| each.name.to_string()).collect(),
                Err(error) => vec![format!("Call this again later for their names: {error}")],
            };
            sections.push(format!("# Granted repositories\n\n{}", names.join("\n")));
        }
        let text = sections.join("\n\n");
        Ok(self.reply(if text.is_empty() { "There are no instructions." } else { &text }))
    }

    /// The text is whole, since it is split into parts on its way out. The events keep its size.
    fn reply(&self, text: &str) -> Reply {
        let empty = Text::new(Text::MIN_CAP, self.gateway.ambient());
        Reply { text: text.to_owned(), ..empty.reply(&json!({"bytes": text.len()})) }
    }
}

fn as_tool_error(error: GatewayError) -> ToolError {
    match error {
        GatewayError::Store(error) => error.into(),
        other => ToolError::new(ErrorCode::ToolNotAvailable, other),
    }
}
