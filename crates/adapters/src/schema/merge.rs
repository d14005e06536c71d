//! Joins expanded schemas that must all hold, and takes out what only a server may write.

use serde_json::{Map, Value};

use super::{Expander, is_file, list, size_within};

/// Marks a property until all the parts that may require it have been joined.
pub(super) const READ_ONLY: &str = "readOnly";

impl Expander<'_> {
    /// Adds the constraints of `part` to `schema`. Where they contradict, `schema` wins.
    pub(super) fn fold(
        &mut self,
        schema: &mut Map<String, Value>,
        part: Map<String, Value>,
    ) -> Option<()> {
        let is_extended = schema.contains_key("properties");
        if is_extended
            && part.contains_key("properties")
            && schema.get("additionalProperties").is_some_and(Value::is_boolean)
        {
            schema.shift_remove("additionalProperties");
        }
        for (keyword, value) in part {
            match (keyword.as_str(), schema.get_mut(&keyword), value) {
                ("properties", Some(Value::Object(own)), Value::Object(more)) => {
                    for (name, property) in more {
                        match (own.get_mut(&name), property) {
                            (Some(Value::Object(own)), Value::Object(more)) => {
                                self.fold(own, more)?;
                            }
                            (_, property) => drop(own.insert(name, property)),
                        }
                    }
                }
                (
                    "items" | "additionalProperties",
                    Some(Value::Object(own)),
                    Value::Object(more),
                ) => {
                    self.fold(own, more)?;
                }
                ("required", Some(Value::Array(own)), Value::Array(mut more)) => {
                    more.retain(|name| !own.contains(name));
                    own.append(&mut more);
                }
                ("anyOf", Some(own), more) if *own != more => *own = self.pairings(own, &more)?,
                ("enum", Some(Value::Array(own)), Value::Array(more))
                    if own.iter().any(|each| more.contains(each)) =>
                {
                    own.retain(|each| more.contains(each));
                }
                ("type", Some(own), more) if *own == "number" && more == "integer" => *own = more,
                // A closed part would otherwise shut out the properties that it is merged with.
                ("additionalProperties", _, Value::Bool(false)) if is_extended => {}
                (_, Some(own), more) if is_tighter(&keyword, &more, own) => *own = more,
                (_, None, value) => drop(schema.insert(keyword, value)),
                _ => {}
            }
        }
        Some(())
    }

    /// One choice for each way to take one of `first` and one of `second`.
    fn pairings(&mut self, first: &Value, second: &Value) -> Option<Value> {
        let mut choices = Vec::new();
        for one in list(first).iter().filter_map(Value::as_object) {
            for other in list(second) {
                let (mut joined, other) = (one.clone(), other.as_object()?);
                let types = (one.get("type"), other.get("type"));
                let is_impossible = matches!(types, (Some(Value::String(a)), Some(Value::String(b)))
                    if a != b && a != "number" && b != "number");
                self.fold(&mut joined, other.clone())?;
                let joined = Value::Object(joined);
                self.spend(size_within(&joined, self.budget)?)?;
                if !is_impossible {
                    choices.push(joined);
                }
            }
        }
        Some(if choices.is_empty() { first.clone() } else { choices.into() })
    }
}

fn is_tighter(keyword: &str, bound: &Value, than: &Value) -> bool {
    let (Some(bound), Some(than)) = (bound.as_f64(), than.as_f64()) else { return false };
    let side = keyword.trim_start_matches("exclusive").to_ascii_lowercase();
    (side.starts_with("min") && bound > than) || (side.starts_with("max") && bound < than)
}

/// Takes read-only properties out of a whole schema, and out of each list that requires them.
/// `inherited` names those of the object that `schema` is a choice for.
pub(super) fn drop_read_only(schema: &mut Value, inherited: &[String]) {
    let is_file = is_file(schema);
    let Value::Object(schema) = schema else { return };
    schema.shift_remove(READ_ONLY);
    // A file may be given as an object, whatever type its description gives it.
    if is_file {
        schema.shift_remove("type");
    }
    let mut dropped = inherited.to_vec();
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        let marked = properties.iter().filter(|(_, property)| property[READ_ONLY] == true);
        dropped.extend(marked.map(|(name, _)| name.clone()));
        properties.retain(|name, _| !dropped.contains(name));
        for property in properties.values_mut() {
            drop_read_only(property, &[]);
        }
    }
    for keyword in ["items", "additionalProperties"] {
        if let Some(child) = schema.get_mut(keyword) {
            drop_read_only(child, &[]);
        }
    }
    if let Some(Value::Array(choices)) = schema.get_mut("anyOf") {
        let of_choices: Vec<_> = choices.iter().flat_map(read_only_names).collect();
        for choice in choices {
            drop_read_only(choice, &dropped);
        }
        dropped.extend(of_choices);
    }
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|name| !dropped.iter().any(|each| name == each));
        if required.is_empty() {
            schema.shift_remove("required");
        }
    }
}

fn read_only_names(schema: &Value) -> impl Iterator<Item = String> {
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.filter(|(_, property)| property[READ_ONLY] == true).map(|(name, _)| name.clone())
}
