//! Tools as a model is told of them, within a budget for each tool and one for each source.

use std::{collections::HashMap, sync::Arc};

use novo_tools::{Effect, RETRY_OF, ToolSpec};
use serde_json::{Map, Value, json};

use super::catalog::{Target, Tool};
use crate::schema::{self, BUDGET_BYTES, Binary, Expanded, arguments, list};

/// Roughly how large all the schemas in one source's tool list may be. References let a small
/// description stand for gigabytes, and no model reads even this much.
const MAX_LISTING_BYTES: usize = 3 * 1024 * 1024;
/// How often the room that small schemas leave over is handed on to the others.
const SHARING_ROUNDS: usize = 3;

/// A tool with its schema expanded.
pub(super) struct Shape {
    pub(super) spec: Arc<ToolSpec>,
    /// How much of its budget it took.
    pub(super) bytes: usize,
    /// Whether it is what the whole budget of one tool gives.
    pub(super) is_full: bool,
    /// The server's own names for the arguments that the model knows by safer ones.
    original_names: HashMap<String, String>,
}

impl Shape {
    pub(super) fn of(tool: &Tool, budget: usize) -> Self {
        let Expanded { schemas: (mut schema, original_names), bytes, is_whole } = match &tool.target
        {
            Target::Operation { operation, definitions } => {
                operation.input_schema(definitions, budget).map(|schema| (schema, HashMap::new()))
            }
            Target::Remote { tool, .. } => {
                let declared = &tool.input_schema;
                let expanded = schema::expand(declared, &[(declared, Binary::String)], budget);
                expanded.map(|schemas| with_safe_names(&schemas[0]))
            }
        };
        if tool.effect == Effect::Write {
            schema["properties"][RETRY_OF] = json!({"type": "string"});
        }
        let (name, description) = (tool.name.clone(), tool.description.clone());
        let spec = ToolSpec { name, description, input_schema: schema.into(), effect: tool.effect };
        Self {
            spec: spec.into(),
            bytes,
            is_full: is_whole || budget >= BUDGET_BYTES,
            original_names,
        }
    }

    /// `input` under the names that the tool server knows.
    pub(super) fn with_original_names(&self, input: Map<String, Value>) -> Map<String, Value> {
        let renamed =
            |(name, value)| (self.original_names.get(&name).cloned().unwrap_or(name), value);
        input.into_iter().map(renamed).collect()
    }
}

/// The shapes of a source's tools, which share [`MAX_LISTING_BYTES`]. Small schemas take what they
/// need, and the others equal parts of the rest.
pub(super) fn listing(tools: &[Arc<Tool>]) -> Vec<Arc<Shape>> {
    let mut shapes: Vec<Option<Shape>> = tools.iter().map(|_| None).collect();
    let is_settled = |shape: &Option<Shape>| shape.as_ref().is_some_and(|shape| shape.is_full);
    let mut last_share = None;
    for _ in 0..SHARING_ROUNDS {
        let (settled, open): (Vec<_>, Vec<_>) = shapes.iter().partition(|shape| is_settled(shape));
        let taken: usize = settled.into_iter().flatten().map(|shape| shape.bytes).sum();
        let share = (MAX_LISTING_BYTES.saturating_sub(taken) / open.len().max(1)).min(BUDGET_BYTES);
        if last_share.replace(share) == Some(share) {
            break;
        }
        for (tool, shape) in tools.iter().zip(&mut shapes).filter(|(_, shape)| !is_settled(shape)) {
            *shape = Some(Shape::of(tool, share));
        }
    }
    shapes.into_iter().flatten().map(Arc::new).collect()
}

/// A tool server's schema with safe names for its arguments, and their original names.
fn with_safe_names(expanded: &Value) -> (Map<String, Value>, HashMap<String, String>) {
    let declared = arguments::all_properties(expanded);
    let names: Vec<_> = declared.keys().map(|name| (name.as_str(), "argument")).collect();
    let (mut properties, mut required, mut original_names) =
        (Map::new(), Vec::new(), HashMap::new());
    for (name, (original, property)) in arguments::safe_names(&names).into_iter().zip(declared) {
        if list(&expanded["required"]).iter().any(|each| *each == original) {
            required.push(name.clone());
        }
        if name != original {
            original_names.insert(name.clone(), original);
        }
        properties.insert(name, property);
    }
    let mut root = arguments::root(properties, required);
    if let Some(more) = expanded.get("additionalProperties") {
        root.insert("additionalProperties".into(), more.clone());
    }
    (root, original_names)
}
