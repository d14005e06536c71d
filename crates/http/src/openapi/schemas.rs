//! The named schemas. A type with defaults looks different going in and coming out.

use std::collections::BTreeSet;

use schemars::{Schema, SchemaGenerator, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Map, Value};

const COMPONENTS: &str = "#/components/schemas/";
/// Where inputs are referred to until it is known which of them need a name of their own.
const INPUTS: &str = "#/inputs/";

pub(super) struct Schemas {
    pub(super) inputs: SchemaGenerator,
    pub(super) outputs: SchemaGenerator,
}

impl Schemas {
    pub(super) fn new() -> Self {
        let under = |path: &'static str| {
            SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = path.into())
        };
        Self {
            inputs: under(INPUTS)
                .for_deserialize()
                .with_transform(RecursiveTransform(allow_repeats))
                .into_generator(),
            outputs: under(COMPONENTS).for_serialize().into_generator(),
        }
    }

    /// An input that differs from the output of the same name gets the suffix `Input`.
    pub(super) fn add_to(mut self, document: &mut Value) {
        let inputs = self.inputs.take_definitions(true);
        let mut schemas = self.outputs.take_definitions(true);
        let distinct = distinct_inputs(&inputs, &schemas);
        schemas
            .extend(inputs.into_iter().map(|(name, input)| (public_name(&name, &distinct), input)));
        schemas.sort_keys();
        document["components"]["schemas"] = schemas.into();
        name_inputs(document, &distinct);
    }
}

/// A set takes a repeated item and keeps it once, so only outputs promise unique items.
fn allow_repeats(schema: &mut Schema) {
    schema.remove("uniqueItems");
}

/// One difference makes every input that refers to it different too, so this goes in rounds.
fn distinct_inputs(inputs: &Map<String, Value>, outputs: &Map<String, Value>) -> BTreeSet<String> {
    let mut distinct = BTreeSet::new();
    loop {
        let differs = |&(name, input): &(&String, &Value)| {
            let mut input = input.clone();
            name_inputs(&mut input, &distinct);
            outputs.get(name).is_some_and(|output| *output != input)
        };
        let found = inputs.iter().filter(differs).map(|(name, _)| name.clone()).collect();
        if found == distinct {
            return distinct;
        }
        distinct = found;
    }
}

fn public_name(input: &str, distinct: &BTreeSet<String>) -> String {
    if distinct.contains(input) { format!("{input}Input") } else { input.to_owned() }
}

fn name_inputs(value: &mut Value, distinct: &BTreeSet<String>) {
    match value {
        Value::String(text) => {
            if let Some(input) = text.strip_prefix(INPUTS) {
                *text = format!("{COMPONENTS}{}", public_name(input, distinct));
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| name_inputs(item, distinct)),
        Value::Object(fields) => fields.values_mut().for_each(|field| name_inputs(field, distinct)),
        _ => {}
    }
}
