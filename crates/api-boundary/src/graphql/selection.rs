//! What a document selects, once its fragments, variables and directives are resolved.

use novo_tools::ToolError;
use serde_json::{Map, Value};

use crate::invalid;

pub(super) const TYPENAME: &str = "__typename";

#[derive(Debug, Clone, PartialEq)]
pub enum Selected {
    Field(Field),
    /// What applies only to objects of the type `on`, or to all if it names none.
    Fragment {
        on: Option<String>,
        selection: Vec<Selected>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Field {
    /// Its key in the reply: the alias, or else the name.
    pub key: String,
    pub name: String,
    /// An enum's value is a string here, as it is in variables.
    pub arguments: Map<String, Value>,
    pub selection: Vec<Selected>,
}

impl Field {
    /// Answers this field from `value`, whose keys are field names. It fails if the selection asks
    /// for a field that `value` lacks. A fragment applies unless `__typename` names another type.
    pub fn pick(&self, value: &Value) -> Result<Value, ToolError> {
        match value {
            Value::Array(items) => items.iter().map(|item| self.pick(item)).collect(),
            Value::Object(object) => {
                let mut picked = Map::new();
                self.pick_into(&mut picked, &self.selection, object)?;
                Ok(picked.into())
            }
            scalar => Ok(scalar.clone()),
        }
    }

    fn pick_into(
        &self,
        picked: &mut Map<String, Value>,
        selection: &[Selected],
        object: &Map<String, Value>,
    ) -> Result<(), ToolError> {
        for selected in selection {
            match selected {
                Selected::Field(field) => {
                    let value = object.get(&field.name).ok_or_else(|| self.lacks(field, object))?;
                    picked.insert(field.key.clone(), field.pick(value)?);
                }
                Selected::Fragment { on, selection } => {
                    if on.as_ref().zip(object.get(TYPENAME)).is_none_or(|(on, is)| is == on) {
                        self.pick_into(picked, selection, object)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn lacks(&self, asked: &Self, object: &Map<String, Value>) -> ToolError {
        let offered: Vec<_> = object.keys().map(String::as_str).collect();
        invalid(format_args!(
            "the gateway does not offer `{}` on `{}`. It offers {}",
            asked.name,
            self.name,
            offered.join(", ")
        ))
    }
}
