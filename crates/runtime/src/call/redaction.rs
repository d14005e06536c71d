//! The git tools quote a workspace's file names and messages, where a command may have left one of
//! its projected secrets. The workspace's own tools redact for themselves.

use novo_journal::ToolError;
use novo_workspaces::{Cut, ProjectedSecrets, Redactor, WorkspaceConfig};
use serde_json::Value;

use super::{Calling, answer::Answer};

impl Calling {
    /// None unless the tool quotes a workspace that has secrets.
    pub(super) async fn redactor(&self) -> Result<Option<Redactor>, ToolError> {
        let workspace = self.profile.agent.config.workspace.as_ref();
        let contexts = workspace.map(WorkspaceConfig::secret_context_ids).unwrap_or_default();
        if contexts.is_empty() || !novo_tool_catalog::github::quotes_workspace(&self.name) {
            return Ok(None);
        }
        let organization = self.access.session.run.organization;
        let variables = self.gateway.adapters().variables(organization, contexts).await?;
        Ok(Some(Redactor::new(variables.iter().map(|variable| &variable.value))))
    }
}

impl Answer {
    pub(super) fn redact(&mut self, redactor: &Redactor) {
        hide(redactor, &mut self.text);
        if let Some(error) = &mut self.error {
            hide(redactor, &mut error.message);
            error.details.values_mut().for_each(|detail| hide_within(redactor, detail));
        }
        self.output = self.output.take().and_then(|output| {
            let mut output = serde_json::from_str(output.get()).ok()?;
            hide_within(redactor, &mut output);
            serde_json::value::to_raw_value(&output).ok()
        });
    }
}

fn hide(redactor: &Redactor, text: &mut String) {
    *text = redactor.text(std::mem::take(text), Cut::default());
}

fn hide_within(redactor: &Redactor, value: &mut Value) {
    match value {
        Value::String(text) => hide(redactor, text),
        Value::Array(items) => items.iter_mut().for_each(|item| hide_within(redactor, item)),
        Value::Object(fields) => fields.values_mut().for_each(|field| hide_within(redactor, field)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
