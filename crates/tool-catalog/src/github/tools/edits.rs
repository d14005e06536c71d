//! What edits of issues and of pull requests share.

use crate::github::prelude::*;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(super) enum State {
    Open,
    Closed,
}

/// The fields of `input` that an edit sends. It must have some.
pub(super) fn changes(input: &impl Serialize) -> Result<Value, ToolError> {
    let Value::Object(mut fields) = json!(input) else { unreachable!("an input is a struct") };
    fields.retain(|name, value| name != "number" && !value.is_null());
    if fields.is_empty() {
        return Err(ToolError::invalid_input("title", "give this or another field to change"));
    }
    Ok(fields.into())
}
