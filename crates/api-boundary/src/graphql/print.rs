//! Writes the document that GitHub gets, and holds each field in it to the agent's tools.

use std::fmt::Write as _;

use novo_tools::ToolError;
use serde_json::{Map, Value};

use super::{
    arguments,
    check::{Fetched, fetched},
    schema::Type,
};
use crate::{Node, Rights};

pub(super) struct Printer<'a> {
    pub(super) rights: &'a dyn Rights,
    pub(super) text: String,
}

impl Printer<'_> {
    pub(super) fn field(
        &mut self,
        field: &Fetched,
        given: &Map<String, Value>,
    ) -> Result<(), ToolError> {
        let Fetched { alias, definition, .. } = field;
        if let Some(tool) = &definition.tool {
            self.rights.check_tool(tool).map_err(|refusal| ToolError {
                message: format!("`{}` cannot be read: {}", definition.name, refusal.message),
                ..refusal
            })?;
        }
        if *alias != definition.name {
            let _ = write!(self.text, "{alias}:");
        }
        let _ = write!(self.text, "{}{}", definition.name, arguments::print(definition, given)?);
        match definition.target() {
            Some(target) => self.selection(field, target)?,
            None => self.text.push(' '),
        }
        Ok(())
    }

    fn selection(&mut self, parent: &Fetched, target: &'static Type) -> Result<(), ToolError> {
        self.text.push('{');
        let start = self.text.len();
        if target.is_abstract() {
            self.text.push_str("__typename ");
            self.fields_on(parent, target)?;
        }
        for object in target.objects() {
            // Such an object is refused if it turns up, so its fields need not be judged.
            let is_withheld = check_type(self.rights, parent, object).is_err();
            let is_selected = fetched(&parent.selection).any(|(field, _)| field.on == object);
            if !is_selected && !object.is_proven {
                continue;
            }
            if target.is_abstract() {
                let _ = write!(self.text, "...on {}{{", object.github_name);
            }
            if object.is_proven {
                let _ = write!(self.text, "{} ", Node::proof(&object.github_name));
            }
            if !is_withheld {
                self.fields_on(parent, object)?;
            }
            if target.is_abstract() {
                self.text.push('}');
            }
        }
        // GraphQL has no empty selection.
        if self.text.len() == start {
            self.text.push_str("__typename");
        }
        self.text.push('}');
        Ok(())
    }

    fn fields_on(&mut self, parent: &Fetched, on: &Type) -> Result<(), ToolError> {
        let mut fields = fetched(&parent.selection).filter(|(field, _)| field.on == on);
        fields.try_for_each(|(_, field)| self.field(field, &field.arguments))
    }
}

/// Fails if `field` can find objects of several kinds, and the agent lacks the tool for this one.
pub(super) fn check_type(
    rights: &dyn Rights,
    field: &Fetched,
    object: &Type,
) -> Result<(), ToolError> {
    let tool = object.read_by.as_ref().filter(|_| field.definition.is_by_type);
    tool.map_or(Ok(()), |tool| rights.check_tool(tool))
}
