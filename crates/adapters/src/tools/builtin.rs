//! The gateway's own tools for skills, artifacts and archived results.

use std::sync::{Arc, LazyLock};

use novo_journal::Outcome;
use novo_primitives::Name;
use novo_tools::{
    Call, CallContext, Effect, ErrorCode, InputSchema, Plan, Read, Text, ToolError, ToolSpec,
    Write, no_such_tool, visible,
};
use novo_workspace_tools::WorkspaceTools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    AdapterTools, MAX_SUMMARY_BYTES,
    deferred::{CALL_TOOL, FIND_TOOLS, unresolved},
};
use crate::{Skill, resource::Gates, results::Results};

const LOAD_SKILL: &str = "load_skill";
const EXPORT_ARTIFACT: &str = "export_artifact";
pub(super) const READ_TOOL_RESULT: &str = "read_tool_result";
pub(super) const NAMES: [&str; 5] =
    [LOAD_SKILL, EXPORT_ARTIFACT, READ_TOOL_RESULT, FIND_TOOLS, CALL_TOOL];

/// In base64, it still fits in an environment's reply.
const MAX_ARTIFACT_BYTES: usize = 5 * 1024 * 1024;

static SKILL_INPUT: LazyLock<InputSchema> = LazyLock::new(InputSchema::of::<LoadSkill>);
static EXPORT_INPUT: LazyLock<InputSchema> = LazyLock::new(InputSchema::of::<ExportArtifact>);
static RECOVER_INPUT: LazyLock<InputSchema> = LazyLock::new(InputSchema::of::<ReadToolResult>);

#[derive(Deserialize, JsonSchema)]
struct LoadSkill {
    name: String,
}

#[derive(Deserialize, JsonSchema)]
struct ExportArtifact {
    path: String,
}

#[derive(Deserialize, JsonSchema)]
struct ReadToolResult {
    r#ref: String,
    /// The byte to start at
    #[serde(default)]
    offset: usize,
}

pub(super) fn spec(
    name: &str,
    description: impl Into<String>,
    input: &InputSchema,
    effect: Effect,
) -> Arc<ToolSpec> {
    let (description, input_schema) = (description.into(), input.as_map().clone());
    ToolSpec { name: name.into(), description, input_schema, effect }.into()
}

impl AdapterTools {
    pub(super) fn builtin_specs(&self) -> Vec<Arc<ToolSpec>> {
        let mut specs = Vec::new();
        if self.exporter().is_some() {
            let description = "Deliver a workspace file as a lasting artifact.";
            specs.push(spec(EXPORT_ARTIFACT, description, &EXPORT_INPUT, Effect::Write));
        }
        if self.results(|artifacts| artifacts.overflow).is_some() {
            let description = "Read on in a result that was cut and archived.";
            specs.push(spec(READ_TOOL_RESULT, description, &RECOVER_INPUT, Effect::Read));
        }
        if !self.attachments.skills.is_empty() {
            let mut description =
                "Load a skill's instructions before work that it covers.".to_owned();
            for skill in &self.attachments.skills {
                description.extend(["\n- ", skill.name.as_str(), ": ", &skill.description]);
            }
            specs.push(spec(LOAD_SKILL, description, &SKILL_INPUT, Effect::Read));
        }
        specs
    }

    pub(super) fn bind_builtin(
        &self,
        context: &CallContext,
        name: &str,
        input: Map<String, Value>,
    ) -> Result<Call, ToolError> {
        let context = context.clone();
        match name {
            FIND_TOOLS => self.bind_find_tools(context, input),
            CALL_TOOL => Err(unresolved(input)),
            LOAD_SKILL if !self.attachments.skills.is_empty() => {
                self.bind_load_skill(context, &SKILL_INPUT.read::<LoadSkill>(input)?.name)
            }
            EXPORT_ARTIFACT => {
                let needs = "`artifacts.export` and a workspace";
                let (results, workspace) = self.exporter().ok_or_else(|| off(name, needs))?;
                let ExportArtifact { path } = EXPORT_INPUT.read(input)?;
                Ok(export(results, workspace, context, path))
            }
            READ_TOOL_RESULT => {
                let results = self.results(|artifacts| artifacts.overflow);
                let results = results.ok_or_else(|| off(name, "`artifacts.overflow`"))?;
                let ReadToolResult { r#ref, offset } = RECOVER_INPUT.read(input)?;
                let reply = async move { results.recover(&context, &r#ref, offset).await };
                Ok(Call::Read(Read::new(reply)))
            }
            _ => Err(no_such_tool(name)),
        }
    }

    pub(super) async fn require_skill(
        &self,
        context: &CallContext,
        gates: Gates<'_>,
    ) -> Result<(), ToolError> {
        let Some(skill) = gates.required_skill else { return Ok(()) };
        let message = if self.skill(skill.as_str()).is_none() {
            format!(
                "this tool needs the skill `{skill}`. An admin must add it to the agent's `skills`"
            )
        } else if self.log.has_flag(context, &skill_flag(skill)).await? {
            return Ok(());
        } else {
            format!("first call {LOAD_SKILL} with the name `{skill}`, then repeat this call")
        };
        Err(ToolError::new(ErrorCode::SkillRequired, message).with("skill", skill))
    }

    fn bind_load_skill(&self, context: CallContext, name: &str) -> Result<Call, ToolError> {
        let skill = self.skill(name).cloned().ok_or_else(|| {
            let names: Vec<_> =
                self.attachments.skills.iter().map(|each| each.name.as_str()).collect();
            ToolError::invalid_input("name", format_args!("expected one of {}", names.join(", ")))
        })?;
        let log = self.log.clone();
        Ok(Call::Read(Read::new(async move {
            log.set_flag(&context, &skill_flag(&skill.name)).await?;
            // An admin wrote the instructions, and a part of them would mislead.
            let mut text = Text::new(Text::DEFAULT_CAP, &context.ambient);
            text.line(&skill.instructions);
            Ok(text.reply(&skill))
        })))
    }

    fn skill(&self, name: &str) -> Option<&Skill> {
        self.attachments.skills.iter().find(|skill| skill.name.as_str() == name)
    }

    fn exporter(&self) -> Option<(Results, WorkspaceTools)> {
        self.results(|artifacts| artifacts.export).zip(self.workspace.clone())
    }
}

/// Like the other workspace tools, an export needs no approval and is never matched by content.
fn export(results: Results, workspace: WorkspaceTools, context: CallContext, path: String) -> Call {
    let input = Map::from_iter([("path".to_owned(), json!(path))]);
    let summary = format!("Export {}", visible(&path, MAX_SUMMARY_BYTES));
    let ready = async move {
        let bytes = workspace.read_bytes(&context, &path, MAX_ARTIFACT_BYTES).await?;
        Ok(async move {
            let exported = results.export(&context, &path, &bytes).await;
            exported.map_or_else(Outcome::Failed, Outcome::Completed)
        })
    };
    Call::Write(Write::internal(input, Plan::after(summary, ready)))
}

fn skill_flag(skill: &Name) -> String {
    format!("skill:{skill}")
}

fn off(tool: &str, needs: &str) -> ToolError {
    let message = format!("{tool} needs an agent with {needs}. An admin can set that up");
    ToolError::new(ErrorCode::ToolNotAvailable, message)
}
